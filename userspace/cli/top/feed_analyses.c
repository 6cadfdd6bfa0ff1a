/* The analyses of libsinsp as tables. Each has values of its own, which a view's columns name as fields. */
#include "feed.h"

#include <sinsp/findings.h>
#include <sinsp/requests.h>
#include <sinsp/waits.h>

#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

struct named_value {
    const char *name;
    enum sinsp_kind kind;
};

struct analysis {
    struct sheet *sheet;
    unsigned places[VIEW_COLUMN_LIMIT]; /* of each column's value, among those that the analysis gives */
    struct sinsp_findings *findings;
    struct sinsp_waits *waits;
    struct sinsp_requests *requests;
    struct sinsp_consumer *consumer;
    struct sinsp_text text;
};

static bool open_analysis(struct feed *feed, const struct named_value *values, size_t count,
                          struct scap_error *error)
{
    struct analysis *analysis = feed->state = calloc(1, sizeof *analysis);
    if (!analysis)
        return scap_fail(error, "out of memory");
    analysis->sheet = &feed->sheet;
    for (unsigned column = 0; column < feed->view->column_count; column++) {
        const char *field = feed->view->columns[column].field;
        unsigned place = 0;
        while (place < count && strcmp(values[place].name, field) != 0)
            place++;
        if (place == count) {
            scap_fail(error, "it has no value named %s, but only", field);
            for (size_t i = 0; i < count; i++)
                scap_fail(error, "%s %s", error->message, values[i].name);
            return false;
        }
        analysis->places[column] = place;
        feed->sheet.kinds[column] = values[place].kind;
    }
    return true;
}

static void close_analysis(struct feed *feed)
{
    struct analysis *analysis = feed->state;
    sinsp_consumer_remove(analysis->consumer);
    sinsp_requests_free(analysis->requests);
    sinsp_waits_free(analysis->waits);
    sinsp_findings_free(analysis->findings);
    sinsp_text_free(&analysis->text);
    free(analysis);
}

/* A value of the kind SINSP_VARYING is unknown. Any other takes the kind of its column. */
static void add_row(struct analysis *analysis, struct sinsp_value *values)
{
    struct sheet *sheet = analysis->sheet;
    const struct sinsp_value *cells[VIEW_COLUMN_LIMIT];
    for (unsigned i = 0; i < sheet->view->column_count; i++) {
        struct sinsp_value *value = &values[analysis->places[i]];
        cells[i] = cell_is_absent(value) ? NULL : value;
        value->kind = cells[i] ? sheet->kinds[i] : value->kind;
    }
    sheet_add(sheet, cells, sheet->view->column_count);
}

static struct sinsp_value number(uint64_t value)
{
    return (struct sinsp_value){.number = (int64_t)value};
}

static struct sinsp_value string(struct scap_bytes bytes)
{
    return (struct sinsp_value){bytes.size ? SINSP_STRING : SINSP_VARYING, .bytes = bytes};
}

static struct sinsp_value word(const char *text)
{
    return string((struct scap_bytes){text, strlen(text)});
}

static const struct sinsp_value UNKNOWN = {.kind = SINSP_VARYING};

static const struct named_value FINDING_VALUES[] = {
    {"finding.order", SINSP_SIGNED}, {"finding.severity", SINSP_STRING}, {"finding.kind", SINSP_STRING},
    {"finding.text", SINSP_STRING},  {"finding.command", SINSP_STRING},  {"proc.pid", SINSP_SIGNED},
    {"proc.name", SINSP_STRING},     {"container.name", SINSP_STRING}};

static bool open_findings(struct feed *feed, struct scap_error *error)
{
    if (!open_analysis(feed, FINDING_VALUES, COUNT_OF(FINDING_VALUES), error))
        return false;
    struct analysis *analysis = feed->state;
    analysis->findings = sinsp_findings_new(feed->host->chisels->pipeline, NULL, error);
    return analysis->findings != NULL;
}

static void add_finding(void *context, const struct sinsp_finding *finding)
{
    static const char *const severities[] = {
        [SINSP_NOTE] = "note", [SINSP_WARNING] = "warning", [SINSP_CRITICAL] = "critical"};
    struct analysis *analysis = context;
    analysis->text.size = 0;
    sinsp_text_printf(&analysis->text, *finding->filter ? "-c %s '%s'" : "-c %s%s", finding->chisel,
                      finding->filter);
    struct sinsp_value values[COUNT_OF(FINDING_VALUES)] = {
        number(-(uint64_t)analysis->sheet->count), /* numbers are sorted falling */
        word(severities[finding->severity]),
        word(finding->kind),
        string(finding->text),
        string((struct scap_bytes){analysis->text.data, analysis->text.size}),
        finding->pid > 0 ? number((uint64_t)finding->pid) : UNKNOWN,
        string(finding->process_name),
        string(finding->container_name)};
    add_row(analysis, values);
}

static bool collect_findings(struct feed *feed, bool is_final)
{
    struct analysis *analysis = feed->state;
    (void)is_final;
    return sinsp_findings_visit(analysis->findings, add_finding, analysis);
}

const struct feed_type FINDINGS_FEED = {open_findings, close_analysis, .collect = collect_findings};

/* The times come last, in the order of enum sinsp_wait_kind. */
static const struct named_value WAIT_VALUES[] = {
    {"proc.pid", SINSP_SIGNED},         {"proc.name", SINSP_STRING},
    {"container.name", SINSP_STRING},   {"waits.on", SINSP_STRING},
    {"waits.held_up", SINSP_DURATION},  {"waits.cpu", SINSP_DURATION},
    {"waits.file", SINSP_DURATION},     {"waits.network", SINSP_DURATION},
    {"waits.locks", SINSP_DURATION},    {"waits.sleep", SINSP_DURATION},
    {"waits.other", SINSP_DURATION},    {"waits.idle", SINSP_DURATION},
    {"waits.runnable", SINSP_DURATION}, {"waits.throttled", SINSP_DURATION},
    {"waits.faults", SINSP_DURATION}};
#define FIRST_WAIT_TIME 5

static bool open_waits(struct feed *feed, struct scap_error *error)
{
    const struct sinsp_waits_options options = {.size = sizeof options, .name = feed->view->id};
    if (!open_analysis(feed, WAIT_VALUES, COUNT_OF(WAIT_VALUES), error))
        return false;
    struct analysis *analysis = feed->state;
    analysis->waits = sinsp_waits_new(feed->host->chisels->pipeline, &options, NULL, error);
    return analysis->waits != NULL;
}

static bool holds_up(unsigned kind)
{
    return kind != SINSP_WAIT_CPU && kind != SINSP_WAIT_SLEEP && kind != SINSP_WAIT_IDLE &&
           kind != SINSP_WAIT_OTHER;
}

static void add_waits(void *context, const struct sinsp_waits_row *row)
{
    struct sinsp_value values[COUNT_OF(WAIT_VALUES)] = {number((uint64_t)row->pid), string(row->name),
                                                        string(row->container_name), UNKNOWN};
    for (size_t i = row->cause_count; i-- > 0;)
        if (holds_up(row->causes[i]->kind))
            values[FIRST_WAIT_TIME - 2] = string(row->causes[i]->on);
    for (unsigned kind = 0; FIRST_WAIT_TIME + kind < COUNT_OF(WAIT_VALUES); kind++) {
        values[FIRST_WAIT_TIME + kind] = number(row->times[kind]);
        values[FIRST_WAIT_TIME - 1].number += holds_up(kind) ? (int64_t)row->times[kind] : 0;
    }
    add_row(context, values);
}

static bool collect_waits(struct feed *feed, bool is_final)
{
    struct analysis *analysis = feed->state;
    (void)is_final;
    return sinsp_waits_visit(analysis->waits, 0, add_waits, analysis);
}

static void clear_waits(struct feed *feed)
{
    if (top_is_live(feed->host))
        sinsp_waits_clear(((struct analysis *)feed->state)->waits);
}

const struct feed_type WAITS_FEED = {open_waits, close_analysis, .collect = collect_waits,
                                     .clear = clear_waits};

/* The view's keys, which can be any fields, follow these. */
static const struct named_value REQUEST_VALUES[] = {
    {"requests.count", SINSP_UNSIGNED},  {"requests.failed", SINSP_UNSIGNED},
    {"requests.bytes", SINSP_UNSIGNED},  {"requests.time", SINSP_DURATION},
    {"requests.p50", SINSP_DURATION},    {"requests.p99", SINSP_DURATION},
    {"requests.longest", SINSP_DURATION}};

static bool open_requests(struct feed *feed, struct scap_error *error)
{
    const struct view *view = feed->view;
    const struct chisel_host *host = feed->host->chisels;
    struct named_value values[COUNT_OF(REQUEST_VALUES) + VIEW_COLUMN_LIMIT];
    const char *keys[VIEW_COLUMN_LIMIT + 1] = {0};
    size_t count = COUNT_OF(REQUEST_VALUES);
    memcpy(values, REQUEST_VALUES, sizeof REQUEST_VALUES);
    for (unsigned i = 0; i < view->column_count; i++) {
        if (view->columns[i].is_key) {
            keys[count - COUNT_OF(REQUEST_VALUES)] = view->columns[i].field;
            values[count++] = (struct named_value){view->columns[i].field, SINSP_STRING};
        }
    }
    const struct sinsp_requests_options options = {
        .size = sizeof options, .keys = keys, .filter = *view->filter ? view->filter : NULL};
    if (!open_analysis(feed, values, count, error))
        return false;
    struct analysis *analysis = feed->state;
    return (analysis->requests = sinsp_requests_new(host->sinsp, &options, error)) &&
           (analysis->consumer =
                sinsp_pipeline_add_requests(host->pipeline, analysis->requests, NULL, error));
}

static void add_requests(void *context, const struct sinsp_requests_row *row)
{
    struct sinsp_value values[COUNT_OF(REQUEST_VALUES) + SINSP_REQUEST_KEY_LIMIT] = {
        number(row->count),
        number(row->failed),
        number(row->request_bytes + row->reply_bytes),
        number(row->total_time),
        row->timed ? number(sinsp_durations_percentile(row->durations, 50)) : UNKNOWN,
        row->timed ? number(sinsp_durations_percentile(row->durations, 99)) : UNKNOWN,
        row->timed ? number(row->longest) : UNKNOWN};
    for (unsigned i = 0; i < SINSP_REQUEST_KEY_LIMIT; i++)
        values[COUNT_OF(REQUEST_VALUES) + i] = string(row->keys[i]);
    add_row(context, values);
}

static bool collect_requests(struct feed *feed, bool is_final)
{
    struct analysis *analysis = feed->state;
    (void)is_final;
    return sinsp_requests_visit(analysis->requests, SINSP_REQUESTS_BY_TIME, 0, add_requests, analysis);
}

static void clear_requests(struct feed *feed)
{
    sinsp_requests_clear(((struct analysis *)feed->state)->requests);
}

const struct feed_type REQUESTS_FEED = {open_requests, close_analysis, .collect = collect_requests,
                                        .clear = clear_requests};
