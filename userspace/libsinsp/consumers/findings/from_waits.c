/* Processes that lose much of their working time to one kind of wait, and the one that has the most CPU. */
#include "consumers/findings/finder.h"

#include <sinsp/waits.h>

#include <inttypes.h>

#define MS 1000000ULL
/* A wait counts from this share of the process's working time, and this one of the whole capture. */
#define LEAST_PERCENT_OF_WORK 33
#define LEAST_PERCENT_OF_SPAN 2
#define LEAST_BUSY_PERCENT 50
/* Linux retransmits after 200 ms at the soonest, but for a probe. One segment may be from long ago. */
#define RETRANSMISSION_TIMEOUT (200 * MS)
#define LEAST_RETRANSMISSIONS 2

static const struct hindrance {
    enum sinsp_wait_kind wait;
    enum finding_kind kind;
    uint64_t least_time;
    uint64_t slow_call; /* it is only a note unless one wait took this long */
    const char *phrase, *link;
} HINDRANCES[] = {
    {SINSP_WAIT_THROTTLED, FINDING_THROTTLED, 200 * MS, 0, "held back", " by "},
    {SINSP_WAIT_RUNNABLE, FINDING_STARVED, 500 * MS, 0, "waiting for a CPU", ", behind "},
    {SINSP_WAIT_FILE, FINDING_SLOW_DISK, 200 * MS, 20 * MS, "waiting for files", ", most for "},
    {SINSP_WAIT_FAULTS, FINDING_PAGING, 200 * MS, 0, "waiting for pages of its memory to be read in", NULL},
    {SINSP_WAIT_NETWORK, FINDING_SLOW_NETWORK, 200 * MS, 800 * MS, "waiting for the network", ", most for "},
    {SINSP_WAIT_LOCKS, FINDING_CONTENDED, 200 * MS, 100 * MS, "waiting for locks", ", most for "},
};
#define HINDRANCES_END (HINDRANCES + sizeof HINDRANCES / sizeof *HINDRANCES)

struct search {
    struct report *report;
    uint64_t most_cpu;
};

static struct subject subject_of(const struct sinsp_waits_row *row)
{
    return (struct subject){row->pid, row->name, row->container_name};
}

static const struct sinsp_wait_cause *longest_cause(const struct sinsp_waits_row *row, unsigned wait)
{
    for (size_t i = 0; i < row->cause_count; i++)
        if (row->causes[i]->kind == wait)
            return row->causes[i];
    return NULL;
}

static enum finding_kind kind_of(const struct hindrance *hindrance, const struct sinsp_waits_row *row,
                                 const struct sinsp_wait_cause *cause)
{
    if (cause && cause->retransmissions >= LEAST_RETRANSMISSIONS && cause->longest >= RETRANSMISSION_TIMEOUT)
        return FINDING_PACKET_LOSS;
    if (hindrance->kind != FINDING_STARVED || !cause)
        return hindrance->kind;
    /* The neighbour is "NAME (PID)" or "several processes named NAME". A crowd's victims come before it. */
    struct scap_bytes on = cause->on;
    bool is_own_kind = on.size > row->name.size &&
                       ((bytes_end_with(on, row->name) && on.data[on.size - row->name.size - 1] == ' ') ||
                        (bytes_start_with(on, row->name) && on.data[row->name.size] == ' '));
    return is_own_kind || bytes_equal(on, bytes_of("its own threads")) ? FINDING_CROWDED : FINDING_STARVED;
}

static void tell_cause(struct sinsp_text *text, const struct hindrance *hindrance,
                       const struct sinsp_wait_cause *cause)
{
    if (hindrance->link && cause->on.size)
        sinsp_text_printf(text, "%s%.*s", hindrance->link, PRINTED(cause->on));
    if (cause->waker_tid)
        sinsp_text_printf(text, ", released by %.*s%s(%" PRId64 ")", PRINTED(cause->waker_name),
                          cause->waker_name.size ? " " : "thread ", cause->waker_tid);
    if (hindrance->slow_call && cause->count > 1) {
        sinsp_text_printf(text, ". The longest of %" PRIu64 " waits took ", cause->count);
        text_duration(text, cause->longest);
    }
    if (cause->retransmissions) {
        sinsp_text_printf(text, ". Segments sent again: %" PRIu64 ", with a round trip of ",
                          cause->retransmissions);
        text_duration(text, cause->round_trip);
    }
}

static void tell_hindrance(struct report *report, const struct hindrance *hindrance,
                           const struct sinsp_waits_row *row, double percent)
{
    const struct subject subject = subject_of(row);
    const struct sinsp_wait_cause *cause = longest_cause(row, hindrance->wait);
    enum finding_kind kind = kind_of(hindrance, row, cause);
    uint64_t time = row->times[hindrance->wait];
    bool is_slow = kind == FINDING_PACKET_LOSS || (cause ? cause->longest : 0) >= hindrance->slow_call;
    report_subject(report, &subject);
    sinsp_text_printf(&report->text, " spent %.0f%% of its working time, ", percent);
    text_duration(&report->text, time);
    sinsp_text_printf(&report->text, ", %s", hindrance->phrase);
    if (cause)
        tell_cause(&report->text, hindrance, cause);
    report_add(report, kind, is_slow ? SINSP_WARNING : SINSP_NOTE, &subject, (double)time, NULL);
}

/* In a capture without the scheduler's facts, this is all that shows of a quota. */
static void tell_absence(struct report *report, const struct sinsp_waits_row *row, double work)
{
    const struct sinsp_wait_cause *cause = longest_cause(row, SINSP_WAIT_OTHER);
    const struct subject subject = subject_of(row);
    if (!cause || !bytes_start_with(cause->on, bytes_of("off an idle CPU")) || cause->time < 500 * MS ||
        (double)cause->time < work)
        return;
    report_subject(report, &subject);
    text_string(&report->text, " spent ");
    text_duration(&report->text, cause->time);
    sinsp_text_printf(&report->text, " %.*s", PRINTED(cause->on));
    report_add(report, FINDING_THROTTLED, SINSP_WARNING, &subject, (double)cause->time, NULL);
}

static bool is_told_as_blocked(const struct report *report, int64_t pid)
{
    return report_has(report, FINDING_DEADLOCK, pid) || report_has(report, FINDING_STUCK, pid) ||
           report_has(report, FINDING_WAITING, pid);
}

static void visit_row(void *context, const struct sinsp_waits_row *row)
{
    struct search *search = context;
    struct report *report = search->report;
    double work = (double)row->times[SINSP_WAIT_CPU];
    for (const struct hindrance *each = HINDRANCES; each < HINDRANCES_END; each++)
        work += (double)row->times[each->wait];
    for (const struct hindrance *each = HINDRANCES; each < HINDRANCES_END; each++) {
        uint64_t time = row->times[each->wait];
        if (time < each->least_time || time < report->span / 100 * LEAST_PERCENT_OF_SPAN ||
            100 * (double)time < LEAST_PERCENT_OF_WORK * work)
            continue;
        if (!each->slow_call || !is_told_as_blocked(report, row->pid))
            tell_hindrance(report, each, row, 100 * (double)time / work);
    }
    tell_absence(report, row, work);
    if (row->times[SINSP_WAIT_CPU] > search->most_cpu)
        search->most_cpu = row->times[SINSP_WAIT_CPU];
}

static void visit_busiest(void *context, const struct sinsp_waits_row *row)
{
    struct search *search = context;
    const struct subject subject = subject_of(row);
    if (row->times[SINSP_WAIT_CPU] < search->most_cpu)
        return;
    double percent = 100 * (double)row->times[SINSP_WAIT_CPU] / (double)search->report->span;
    search->most_cpu = UINT64_MAX;
    report_subject(search->report, &subject);
    sinsp_text_printf(&search->report->text, " used the most CPU: %.0f%% of one", percent);
    report_add(search->report, FINDING_BUSY, SINSP_NOTE, &subject, percent, "");
}

static bool find(void *waits, struct report *report)
{
    struct search search = {.report = report};
    if (!sinsp_waits_visit(waits, 0, visit_row, &search))
        return false;
    bool is_busy = search.most_cpu >= 100 * MS && search.most_cpu >= report->span / 100 * LEAST_BUSY_PERCENT;
    return !is_busy || sinsp_waits_visit(waits, 0, visit_busiest, &search);
}

static void *open_finder(struct sinsp_pipeline *pipeline, struct sinsp_consumer *before,
                         struct scap_error *error)
{
    const struct sinsp_waits_options options = {.size = sizeof options, .name = "the findings"};
    return sinsp_waits_new(pipeline, &options, before, error);
}

static void close_finder(void *waits)
{
    sinsp_waits_free(waits);
}

const struct finder WAIT_FINDER = {.open = open_finder, .close = close_finder, .find = find};
