#include "model/built_event.h"
#include "model/handle.h"
#include "model/state/snapshot.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

#define INTERVAL SCAP_NS_PER_SECOND
/* On a machine where a scan is slow, scans take a tenth of the time at most. */
#define REST_PER_SCAN_TIME 9

/* Where there are two causes, it gives that of most of the untold losses. */
static const char *cause_and_remedy(struct sinsp *sinsp)
{
    if (!scap_is_live(sinsp->scap))
        return "while this was captured, so its totals are too low";
    struct scap_stats stats = {.size = sizeof stats};
    scap_stats(sinsp->scap, &stats);
    uint64_t skipped = stats.skipped - sinsp->gaps.told_skipped;
    sinsp->gaps.told_skipped = stats.skipped;
    if (skipped > sinsp->gaps.untold_count / 2)
        return "because the kernel skipped an eBPF program; use the module, or mount tracefs if it is "
               "missing";
    return "because the rings were full; use a larger --buffer-size or a narrower filter";
}

static void tell(struct sinsp *sinsp, uint64_t time)
{
    struct gaps *gaps = &sinsp->gaps;
    if (!gaps->untold_count)
        return;
    sinsp_notice(sinsp, "%" PRIu64 " %s lost %s", gaps->untold_count,
                 gaps->untold_count == 1 ? "event was" : "events were", cause_and_remedy(sinsp));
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
    /* Processor time, or a reader that was stopped or starved in a scan would put off the next one. */
    clock_t before = clock();
    gaps->scanned = snapshot_load(sinsp, &error);
    gaps->scan_start = now;
    gaps->is_scan_due = false;
    if (!gaps->scanned)
        sinsp_notice(sinsp, "names may be wrong after the lost events: %s", error.message);
    uint64_t rest = (uint64_t)(clock() - before) * (SCAP_NS_PER_SECOND / CLOCKS_PER_SEC) * REST_PER_SCAN_TIME;
    gaps->next_scan_time = wall_clock() + (rest > INTERVAL ? rest : INTERVAL);
}

/* A recording gets a hidden event for it, so that a replay has the same tables. */
static void end_unseen(struct sinsp *sinsp, struct sinsp_thread *thread, struct scap_event *raw)
{
    raw->tid = thread->tid;
    struct sinsp_event event = {.raw = raw,
                                .info = scap_type_info(raw->type),
                                .thread = thread,
                                .number = ++sinsp->event.number,
                                .stamp = next_serial(sinsp),
                                .sinsp = sinsp};
    stream_tell_of_hidden_event(sinsp, &event);
    thread_end(sinsp->tables, thread, 0);
}

void gaps_end_missed(struct sinsp *sinsp)
{
    static const char zero[sizeof(int64_t)];
    const struct scap_bytes values[] = {{zero, sizeof zero}, {zero, sizeof zero}, {zero, 1}, {zero, 1}};
    struct built_event *end = built_event_new(SCAP_PROCEXIT_ENTER, values, sizeof values / sizeof *values);
    size_t count = sinsp->tables->threads.count;
    struct id_entry *entries = id_map_sorted(&sinsp->tables->threads);
    if (end && entries) {
        end->event.time = sinsp->last_time;
        end->event.flags |= SCAP_EVENT_STATE_ONLY;
        for (size_t i = 0; i < count; i++) {
            struct sinsp_thread *thread = tables_thread(sinsp->tables, entries[i].key);
            if (thread && thread->missed_by_scan && !thread->exited)
                end_unseen(sinsp, thread, &end->event);
        }
        sinsp->gaps.awaits_missed = false;
    }
    free(entries);
    free(end);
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
        gaps_end_missed(sinsp);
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
