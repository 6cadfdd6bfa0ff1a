#include "handle.h"
#include "state/snapshot.h"

#include <inttypes.h>

#define INTERVAL SCAP_NS_PER_SECOND
/* On a machine where a scan is slow, scans take a tenth of the time at most. */
#define REST_PER_SCAN_TIME 9

static void tell(struct sinsp *sinsp, uint64_t time)
{
    struct gaps *gaps = &sinsp->gaps;
    if (!gaps->untold_count)
        return;
    sinsp_notice(sinsp, "%" PRIu64 " %s lost because the rings were full; %s", gaps->untold_count,
                 gaps->untold_count == 1 ? "event was" : "events were",
                 scap_is_live(sinsp->scap) ? "use a larger --buffer-size or a narrower filter"
                                           : "totals from this capture are too low");
    gaps->untold_count = 0;
    gaps->next_notice_time = time + INTERVAL;
}

void gaps_add(struct sinsp *sinsp, uint64_t time, uint64_t count)
{
    struct gaps *gaps = &sinsp->gaps;
    gaps->untold_count += count;
    if (time >= gaps->next_notice_time)
        tell(sinsp, time);
    if (scap_is_live(sinsp->scap))
        gaps->is_scan_due = true;
}

void sinsp_request_rescan(struct sinsp *sinsp)
{
    if (sinsp->has_tables && scap_is_live(sinsp->scap))
        sinsp->gaps.is_scan_due = true;
}

static void rescan(struct sinsp *sinsp, uint64_t now)
{
    struct gaps *gaps = &sinsp->gaps;
    struct scap_error error;
    gaps->scanned = snapshot_load(sinsp, &error);
    gaps->scan_start = now;
    gaps->is_scan_due = false;
    if (!gaps->scanned)
        sinsp_notice(sinsp, "names may be wrong after the lost events: %s", error.message);
    uint64_t end = wall_clock();
    uint64_t rest = end > now ? (end - now) * REST_PER_SCAN_TIME : 0;
    gaps->next_scan_time = end + (rest > INTERVAL ? rest : INTERVAL);
}

/* They all ended before the scan did, so the end of any that is left was lost. The next scan drops it. */
static void check_on_missed(struct sinsp *sinsp)
{
    const struct id_entry *entry;
    for (size_t cursor = 0; (entry = id_map_next(&sinsp->tables->threads, &cursor));)
        sinsp->gaps.is_scan_due |= ((const struct sinsp_thread *)entry->value)->missed_by_scan;
    sinsp->gaps.awaits_missed = false;
}

struct tables *gaps_attend(struct sinsp *sinsp, enum scap_status status, uint64_t reached)
{
    struct gaps *gaps = &sinsp->gaps;
    bool is_over = status == SCAP_END || status == SCAP_ERROR;
    if (is_over || reached >= gaps->next_notice_time)
        tell(sinsp, reached);
    if (is_over)
        return NULL;
    if (gaps->awaits_missed && status == SCAP_IDLE && reached > sinsp->tables->scan_end)
        check_on_missed(sinsp);
    if (gaps->is_scan_due && !gaps->scanned) {
        uint64_t now = wall_clock();
        /* The second test catches a clock that was set back. */
        if (now >= gaps->next_scan_time || now < gaps->scan_start)
            rescan(sinsp, now);
    }
    if (!gaps->scanned || reached < gaps->scan_start)
        return NULL;
    struct tables *scanned = gaps->scanned;
    gaps->scanned = NULL;
    gaps->awaits_missed = snapshot_keep_missed(scanned, sinsp->tables);
    return scanned;
}

void gaps_close(struct sinsp *sinsp)
{
    tell(sinsp, 0);
    tables_free(sinsp->gaps.scanned);
    sinsp->gaps = (struct gaps){0};
}
