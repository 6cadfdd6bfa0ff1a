/* Requests that fail or are slow. */
#include "consumers/findings/finder.h"
#include "pipeline/pipeline.h"

#include <sinsp/requests.h>

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#define ROW_LIMIT 100
#define TARGET_LIMIT 80
/* The same as in the finding's command. */
#define SLOW_NS SCAP_NS_PER_SECOND

enum {
    NAME,
    CONTAINER,
    PROTOCOL,
    SIDE,
    METHOD,
    TARGET,
    STATUS
};
#define REQUEST "proc.name", "container.name", "req.proto", "req.side", "req.method", "req.target"

static void tell_request(struct report *report, const struct subject *subject,
                         const struct sinsp_requests_row *row)
{
    struct scap_bytes method = row->keys[METHOD], target = row->keys[TARGET];
    bool is_long = target.size > TARGET_LIMIT;
    target.size = is_long ? TARGET_LIMIT : target.size;
    /* A statement starts with its method. */
    if (target.size > method.size && !strncasecmp(target.data, method.size ? method.data : "", method.size))
        method.size = 0;
    report_subject(report, subject);
    text_string(&report->text, bytes_equal(row->keys[SIDE], bytes_of("server")) ? " served" : " sent");
    const struct scap_bytes words[] = {row->keys[PROTOCOL], method, target,
                                       bytes_of(method.size || target.size ? "" : "of unknown content")};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (words[i].size)
            sinsp_text_printf(&report->text, " %.*s", PRINTED(words[i]));
    text_string(&report->text, is_long ? "..., which " : ", which ");
}

static void tell_failures(void *context, const struct sinsp_requests_row *row)
{
    struct report *report = context;
    const struct subject subject = {0, row->keys[NAME], row->keys[CONTAINER]};
    /* The client's own mistakes, such as a 404, are daily fare. */
    bool is_mild = bytes_start_with(row->keys[PROTOCOL], bytes_of("http")) &&
                   bytes_start_with(row->keys[STATUS], bytes_of("4"));
    tell_request(report, &subject, row);
    if (row->unanswered)
        text_string(&report->text, "had no reply");
    else
        sinsp_text_printf(&report->text, "failed with status %.*s", PRINTED(row->keys[STATUS]));
    if (row->count == 1)
        text_string(&report->text, ", once");
    else
        sinsp_text_printf(&report->text, ", %" PRIu64 " times", row->count);
    report_add(report, FINDING_FAILED_REQUESTS, is_mild ? SINSP_NOTE : SINSP_WARNING, &subject,
               (double)row->count, NULL);
}

static void tell_delays(void *context, const struct sinsp_requests_row *row)
{
    struct report *report = context;
    const struct subject subject = {0, row->keys[NAME], row->keys[CONTAINER]};
    if (row->longest <= SLOW_NS || row->unanswered == row->count)
        return;
    tell_request(report, &subject, row);
    text_string(&report->text, row->pending == row->count ? "has had no reply for "
                               : row->timed > 1           ? "took up to "
                                                          : "took ");
    text_duration(&report->text, row->longest);
    if (row->timed > 1) {
        sinsp_text_printf(&report->text, ". The median of %" PRIu64 " is ", row->timed);
        text_duration(&report->text, sinsp_durations_percentile(row->durations, 50));
    }
    report_add(report, FINDING_SLOW_REQUESTS, SINSP_WARNING, &subject, (double)row->longest, NULL);
}

static const struct {
    const char *filter;
    const char *keys[STATUS + 2];
    enum sinsp_requests_order order;
    void (*tell)(void *context, const struct sinsp_requests_row *row);
} QUESTIONS[] = {
    /* A resolver tries each of its search domains, and expects most to fail. */
    {"req.failed=true and req.status!=NXDOMAIN",
     {REQUEST, "req.status"},
     SINSP_REQUESTS_BY_COUNT,
     tell_failures},
    {NULL, {REQUEST}, SINSP_REQUESTS_BY_LONGEST, tell_delays},
};
#define QUESTION_COUNT (sizeof QUESTIONS / sizeof *QUESTIONS)

struct tables_of_requests {
    struct sinsp_requests *totals[QUESTION_COUNT];
    struct sinsp_consumer *consumers[QUESTION_COUNT];
};

static bool find(void *state, struct report *report)
{
    const struct tables_of_requests *tables = state;
    bool whole = true;
    for (size_t i = 0; whole && i < QUESTION_COUNT; i++)
        whole =
            sinsp_requests_visit(tables->totals[i], QUESTIONS[i].order, ROW_LIMIT, QUESTIONS[i].tell, report);
    return whole;
}

static void clear(void *state)
{
    const struct tables_of_requests *tables = state;
    for (size_t i = 0; i < QUESTION_COUNT; i++)
        sinsp_requests_clear(tables->totals[i]);
}

static void close_finder(void *state)
{
    struct tables_of_requests *tables = state;
    for (size_t i = 0; i < QUESTION_COUNT && tables->totals[i]; i++) {
        sinsp_consumer_remove(tables->consumers[i]);
        sinsp_requests_free(tables->totals[i]);
    }
    free(tables);
}

static void *open_finder(struct sinsp_pipeline *pipeline, struct sinsp_consumer *before,
                         struct scap_error *error)
{
    struct tables_of_requests *tables = finder_state(sizeof *tables, error);
    for (size_t i = 0; tables && i < QUESTION_COUNT; i++) {
        const struct sinsp_requests_options options = {
            .size = sizeof options, .keys = QUESTIONS[i].keys, .filter = QUESTIONS[i].filter};
        if (!(tables->totals[i] = sinsp_requests_new(pipeline->sinsp, &options, error)) ||
            !(tables->consumers[i] =
                  sinsp_pipeline_add_requests(pipeline, tables->totals[i], before, error))) {
            close_finder(tables);
            return NULL;
        }
    }
    return tables;
}

const struct finder REQUEST_FINDER = {open_finder, close_finder, clear, find};
