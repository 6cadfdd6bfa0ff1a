/* The life of a handle and of its source. */
#include "model/containers/lookup.h"
#include "model/state/memory.h"
#include "model/state/snapshot.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

bool sinsp_configure(struct sinsp *sinsp, const struct sinsp_options *options, struct scap_error *error)
{
    struct sinsp_options whole;
    if (!scap_options_copy(&whole, sizeof whole, options, error))
        return false;
    if (whole.buffer_mode > SINSP_BUFFER_BASE64 || whole.time_mode > SINSP_TIME_SINCE_PREVIOUS)
        return scap_fail(error, "a buffer or time mode is newer than this library: upgrade the library");
    sinsp->options = whole;
    return true;
}

struct sinsp *sinsp_new(const struct sinsp_options *options, struct scap_error *error)
{
    struct sinsp *sinsp = calloc(1, sizeof *sinsp);
    if (!sinsp || !(sinsp->tables = tables_new(sinsp))) {
        free(sinsp);
        scap_fail(error, "out of memory");
        return NULL;
    }
    sinsp->ancestry_generation = next_serial(sinsp);
    stream_prepare_handling(sinsp->handling);
    stream_reset(sinsp);
    if (sinsp_configure(sinsp, options, error))
        return sinsp;
    sinsp_free(sinsp);
    return NULL;
}

static void free_slot(struct sinsp_slot *slot)
{
    if (slot->free)
        slot->free(slot->data);
    *slot = (struct sinsp_slot){0};
}

static void close_source(struct sinsp *sinsp)
{
    free_slot(&sinsp->plan);
    stream_reset(sinsp);
    gaps_close(sinsp);
    stacks_close_source(sinsp);
    if (sinsp->lookup)
        container_lookup_free(sinsp->lookup);
    scap_close(sinsp->scap);
    tables_free(sinsp->tables);
    containers_trim(sinsp, 0);
    free(sinsp->origin.stated);
    sinsp->origin = (struct origin){.snap_length = SCAP_DEFAULT_SNAP_LENGTH};
    sinsp->shedding = (struct shedding){0};
    sinsp->lookup = NULL;
    sinsp->scap = NULL;
    sinsp->tables = NULL;
    sinsp->first_time = sinsp->last_time = sinsp->schedule_start = 0;
    sinsp->has_schedule = false;
    sinsp->has_tables = sinsp->selective = sinsp->out_of_memory = false;
    sinsp->paired_since = 0;
    memset(sinsp->lapsed_classes, 0, sizeof sinsp->lapsed_classes);
    sinsp->told_of_eviction = false;
    sinsp->uring = (struct uring_state){0};
}

void sinsp_free(struct sinsp *sinsp)
{
    if (!sinsp)
        return;
    close_source(sinsp);
    free_slot(&sinsp->stack_choice);
    free_slot(&sinsp->filters);
    free_slot(&sinsp->fields);
    text_map_free(&sinsp->containers);
    state_free_spares(sinsp);
    free(sinsp);
}

bool sinsp_open(struct sinsp *sinsp, struct scap *scap, struct scap_error *error)
{
    struct tables *empty = tables_new(sinsp);
    if (!empty) {
        scap_close(scap);
        return scap_fail(error, "out of memory");
    }
    close_source(sinsp);
    sinsp->tables = empty;
    sinsp->scap = scap;
    sinsp->ancestry_generation = sinsp->source_generation = next_serial(sinsp);
    return scap != NULL;
}

bool sinsp_open_file(struct sinsp *sinsp, const char *path, struct scap_error *error)
{
    return sinsp_open(sinsp, scap_open_file(path, error), error);
}

bool sinsp_open_files(struct sinsp *sinsp, const struct scap_files_options *options, struct scap_error *error)
{
    if (!sinsp_open(sinsp, scap_open_files(options, error), error))
        return false;
    sinsp->stream.begin_time = options->from;
    return true;
}

bool sinsp_open_live(struct sinsp *sinsp, const struct scap_live_options *options, struct scap_error *error)
{
    if (!sinsp_open(sinsp, scap_open_live(options, error), error))
        return false;
    struct scap_live_options whole;
    if (scap_options_copy(&whole, sizeof whole, options, NULL))
        sinsp->origin.scope_pid = whole.scope_pid;
    sinsp->lookup = container_lookup_new(scap_host_root());
    return true;
}

static bool has_source(const struct sinsp *sinsp, struct scap_error *error)
{
    return sinsp->scap || scap_fail(error, "no source is open: call sinsp_open_file() or sinsp_open_live()");
}

bool sinsp_set_snap_length(struct sinsp *sinsp, uint32_t bytes, struct scap_error *error)
{
    if (!has_source(sinsp, error) || !scap_set_snap_length(sinsp->scap, bytes, error))
        return false;
    sinsp->origin.snap_length = bytes;
    return true;
}

bool sinsp_start(struct sinsp *sinsp, struct scap_error *error)
{
    if (!has_source(sinsp, error))
        return false;
    if (sinsp->has_tables)
        return scap_fail(error, "this source has already been started");
    if (!scap_start(sinsp->scap, error))
        return false;
    if (scap_is_live(sinsp->scap))
        sinsp->first_time = sinsp->last_time = scap_clock(sinsp->scap);
    return stream_begin(sinsp, error);
}

void sinsp_stop(struct sinsp *sinsp)
{
    if (sinsp->scap)
        scap_stop(sinsp->scap);
}

bool sinsp_is_live(const struct sinsp *sinsp)
{
    return sinsp->scap && scap_is_live(sinsp->scap);
}

void sinsp_stats(struct sinsp *sinsp, struct scap_stats *stats)
{
    if (sinsp->scap)
        scap_stats(sinsp->scap, stats);
    else if (stats->size > sizeof stats->size)
        memset((char *)stats + sizeof stats->size, 0, stats->size - sizeof stats->size);
}

uint64_t sinsp_clock(const struct sinsp *sinsp)
{
    return sinsp->scap ? scap_clock(sinsp->scap) : 0;
}

const struct scap_machine *sinsp_machine(const struct sinsp *sinsp)
{
    return sinsp->has_tables ? &sinsp->tables->machine : NULL;
}

uint64_t sinsp_first_time(const struct sinsp *sinsp)
{
    return sinsp->first_time;
}

uint64_t sinsp_last_time(const struct sinsp *sinsp)
{
    return sinsp->last_time;
}

void sinsp_notice(struct sinsp *sinsp, const char *format, ...)
{
    if (!sinsp->options.notice)
        return;
    struct scap_error line;
    va_list values;
    va_start(values, format);
    vsnprintf(line.message, sizeof line.message, format, values);
    va_end(values);
    sinsp->options.notice(sinsp->options.notice_context, line.message);
}
