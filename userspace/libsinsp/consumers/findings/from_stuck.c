/* Deadlocks, and threads that are stuck or have long awaited input. */
#include "consumers/findings/finder.h"
#include "ground/map.h"

#include <sinsp/stuck.h>

#include <stdlib.h>

/* Threads that wait for the same thing make one finding, told of the one that has waited longest. */
struct crowd {
    size_t count;
    bool is_told;
};

struct search {
    struct report *report;
    struct id_map crowds;
    bool out_of_memory;
};

static bool is_fault(const struct sinsp_stuck_row *row)
{
    return row->level == SINSP_STUCK_STUCK || row->awaits_reply;
}

/* All who merely await input are one crowd, and so are the threads of a process that await no object. */
static int64_t key_of(const struct sinsp_stuck_row *row)
{
    bool is_shared_object = row->object.size && row->fd >= 0;
    if (!is_fault(row))
        return 0;
    return (int64_t)((text_hash(row->object) ^ text_hash(bytes_of(row->awaits))) + row->has_ended +
                     (is_shared_object ? 0 : 2 * (uint64_t)row->who.pid));
}

static bool joins_crowd(const struct sinsp_stuck_row *row)
{
    /* Once such a wait is over, the finder of waits can say who ended it. */
    if (row->has_ended && !row->other_count && !strcmp(row->awaits, "file_lock"))
        return false;
    return row->level == SINSP_STUCK_STUCK || row->level == SINSP_STUCK_WAITING;
}

static void count_row(void *context, const struct sinsp_stuck_row *row)
{
    struct search *search = context;
    if (!joins_crowd(row))
        return;
    struct crowd *crowd = id_map_get(&search->crowds, key_of(row));
    if (!crowd && (!(crowd = calloc(1, sizeof *crowd)) || !id_map_put(&search->crowds, key_of(row), crowd))) {
        free(crowd);
        search->out_of_memory = true;
        return;
    }
    crowd->count++;
}

static void tell_deadlock(struct report *report, const struct sinsp_stuck_row *row,
                          const struct subject *subject)
{
    text_string(&report->text,
                row->has_ended ? "A deadlock lasted at least " : "A deadlock has lasted at least ");
    text_duration(&report->text, row->duration);
    text_string(&report->text, ": ");
    text_bytes(&report->text, row->circle.data, row->circle.size);
    report_add(report, FINDING_DEADLOCK, SINSP_CRITICAL, subject, (double)row->duration, "");
}

static void tell_row(void *context, const struct sinsp_stuck_row *row)
{
    struct search *search = context;
    struct report *report = search->report;
    const struct subject subject = {row->who.pid, row->who.name, row->container_name};
    struct crowd *crowd = joins_crowd(row) ? id_map_get(&search->crowds, key_of(row)) : NULL;
    if (row->circle.size)
        tell_deadlock(report, row, &subject);
    if (!crowd || crowd->is_told)
        return;
    crowd->is_told = true;
    report_subject(report, &(struct subject){row->who.tid, row->who.name, row->container_name});
    if (strcmp(row->state, "sleeping") != 0 && *row->state)
        sinsp_text_printf(&report->text, " %s %s, and", row->has_ended ? "was" : "is", row->state);
    text_string(&report->text, row->has_ended ? " waited at least " : " has waited at least ");
    text_duration(&report->text, row->duration);
    text_string(&report->text, " for ");
    text_bytes(&report->text, row->summary.data, row->summary.size);
    if (crowd->count > 1)
        sinsp_text_printf(&report->text, ". Threads that wait %s: %zu",
                          is_fault(row) ? "for that" : "like that", crowd->count);
    report_add(report, row->level == SINSP_STUCK_STUCK ? FINDING_STUCK : FINDING_WAITING,
               is_fault(row) ? SINSP_WARNING : SINSP_NOTE, &subject, (double)row->duration,
               crowd->count > 1 ? "" : NULL);
}

static bool find(void *stuck, struct report *report)
{
    struct search search = {.report = report};
    bool whole = sinsp_stuck_visit(stuck, count_row, &search) && sinsp_stuck_visit(stuck, tell_row, &search);
    const struct id_entry *entry;
    for (size_t cursor = 0; (entry = id_map_next(&search.crowds, &cursor));)
        free(entry->value);
    id_map_free(&search.crowds);
    return whole && !search.out_of_memory;
}

static void *open_finder(struct sinsp_pipeline *pipeline, struct sinsp_consumer *before,
                         struct scap_error *error)
{
    return sinsp_stuck_new(pipeline, before, error);
}

static void close_finder(void *stuck)
{
    sinsp_stuck_free(stuck);
}

const struct finder STUCK_FINDER = {.open = open_finder, .close = close_finder, .find = find};
