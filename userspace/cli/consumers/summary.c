/* -S: a count of each kind of event. */
#include "chisel/chisel.h"
#include "consumers.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define ROW_LIMIT 100
#define RULE "----------------------\n"

struct summary {
    enum sinsp_intake intake;
    bool counts_nothing; /* as in sysdig, beside a chisel */
    bool has_started;
    uint64_t counts[SCAP_TYPE_LIMIT];
};

struct row {
    const char *name;
    bool is_exit;
    uint64_t count;
};

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    int by_name = strcmp(a->name, b->name);
    return by_name ? by_name : a->is_exit - b->is_exit;
}

static void print_summary(const struct summary *summary)
{
    struct row rows[SCAP_TYPE_LIMIT];
    size_t count = 0;
    for (unsigned type = 0; type < SCAP_TYPE_LIMIT; type++) {
        if (!summary->counts[type])
            continue;
        /* Several types can share a name, as the versions of execve do. */
        struct row row = {scap_type_info(type)->name, scap_type_is_exit(type), 0};
        size_t at = 0;
        while (at < count && (rows[at].is_exit != row.is_exit || strcmp(rows[at].name, row.name) != 0))
            at++;
        if (at == count)
            rows[count++] = row;
        rows[at].count += summary->counts[type];
    }
    qsort(rows, count, sizeof rows[0], compare_rows);

    printf(RULE "%-16s#Calls\n" RULE, "Event");
    for (size_t i = 0; i < count && i < ROW_LIMIT; i++)
        printf("%c %-16.16s%" PRIu64 "\n", rows[i].is_exit ? '<' : '>', rows[i].name, rows[i].count);
}

static enum sinsp_intake declare(void *context, struct sinsp_plan *plan)
{
    const struct summary *summary = context;
    sinsp_plan_reader(plan, "the count of events");
    return summary->intake;
}

static bool on_start(void *context, struct scap_error *error)
{
    struct summary *summary = context;
    (void)error;
    summary->has_started = true;
    return true;
}

static bool on_event(void *context, struct sinsp_event *event, struct scap_error *error)
{
    struct summary *summary = context;
    (void)error;
    summary->counts[sinsp_event_raw(event)->type] += !summary->counts_nothing;
    return true;
}

static bool on_close(void *context, struct scap_error *error)
{
    struct summary *summary = context;
    (void)error;
    if (summary->has_started)
        print_summary(summary);
    free(summary);
    return true;
}

bool add_summary(struct session *session, struct scap_error *error)
{
    static const struct sinsp_consumer_calls calls = {sizeof calls, .declare = declare, .start = on_start,
                                                      .event = on_event, .close = on_close};
    if (!session->options.summary)
        return true;
    struct summary *summary = calloc(1, sizeof *summary);
    if (!summary)
        return scap_fail(error, "out of memory");
    summary->intake = session->options.filter_only_display ? SINSP_UNFILTERED_EVENTS : SINSP_PASSING_EVENTS;
    summary->counts_nothing = chisels_count(session->chisels) > 0;
    if (sinsp_pipeline_add(session->pipeline, &calls, summary, NULL, error))
        return true;
    free(summary);
    return false;
}
