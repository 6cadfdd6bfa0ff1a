#include "engine.h"

#include <scap/clip.h>

void scap_close(struct scap *scap)
{
    if (scap)
        scap->engine->close(scap);
}

bool scap_is_live(const struct scap *scap)
{
    return scap->engine->start != NULL;
}

bool scap_select(struct scap *scap, const struct scap_selection *selection, struct scap_error *error)
{
    return !scap_is_live(scap) || scap->engine->select(scap, selection, error);
}

bool scap_set_snap_length(struct scap *scap, uint32_t bytes, struct scap_error *error)
{
    if (!scap_is_live(scap))
        return true;
    if (bytes > SCAP_SNAP_LENGTH_LIMIT)
        return scap_fail(error, "a snap length of %u does not fit in an event: use at most %u", bytes,
                         SCAP_SNAP_LENGTH_LIMIT);
    return scap->engine->set_snap_length(scap, bytes, error);
}

void scap_pack_calls(struct scap *scap, const uint64_t quick_ns[SCAP_TYPE_LIMIT])
{
    if (scap_is_live(scap))
        scap->engine->pack_calls(scap, quick_ns);
}

bool scap_start(struct scap *scap, struct scap_error *error)
{
    return !scap_is_live(scap) || scap->engine->start(scap, error);
}

void scap_stop(struct scap *scap)
{
    if (scap_is_live(scap))
        scap->engine->stop(scap);
}

enum scap_status scap_next(struct scap *scap, struct scap_event *events, size_t capacity, size_t *count,
                           struct scap_error *error)
{
    *count = 0;
    return scap->engine->next(scap, events, capacity, count, error);
}

bool scap_snapshot(struct scap *scap, const struct scap_snapshot_visitor *visitor, struct scap_error *error)
{
    struct scap_snapshot_visitor whole;
    return scap_options_copy(&whole, sizeof whole, visitor, error) &&
           scap->engine->snapshot(scap, &whole, error);
}

void scap_stats(struct scap *scap, struct scap_stats *stats)
{
    struct scap_stats whole = {.size = stats->size};
    scap->engine->stats(scap, &whole);
    memcpy(stats, &whole, stats->size < sizeof whole ? stats->size : sizeof whole);
}

uint64_t scap_clock(const struct scap *scap)
{
    return scap_is_live(scap) ? scap->engine->clock(scap) : 0;
}
