/* The analyses count for a moment at a time. Each rendering moves what they have into the series. */
#include <sinsp/metrics.h>

#include "consumers/metrics/family.h"
#include "pipeline/pipeline.h"

#include <sinsp/requests.h>
#include <sinsp/top.h>
#include <sinsp/waits.h>

#include <stdlib.h>

/* So that names which come and go cannot take up the limit for good. */
#define SERIES_IDLE_SECONDS 3600
#define KEY_LIMIT 8
#define IO "evt.is_io=true and evt.dir=< and "

enum metric {
    NETWORK_BYTES,
    FILE_BYTES,
    ERRORS,
    SUM_COUNT,
    WAITS = SUM_COUNT,
    REQUESTS,
    FAILED_REQUESTS,
    REQUEST_DURATIONS,
    ALERTS,
    METRIC_COUNT,
};

static const struct family families[METRIC_COUNT] = {
    [NETWORK_BYTES] = {.name = "sysdrill_network_bytes_total",
                       .help = "Bytes sent and received on IP sockets."},
    [FILE_BYTES] = {.name = "sysdrill_file_bytes_total", .help = "Bytes read from and written to files."},
    [ERRORS] = {.name = "sysdrill_call_errors_total", .help = "System calls that failed."},
    [WAITS] = {.name = "sysdrill_thread_seconds_total",
               .help = "The time of threads, by what they ran or waited on.",
               .is_in_ns = true},
    [REQUESTS] = {.name = "sysdrill_requests_total", .help = "Requests."},
    [FAILED_REQUESTS] = {.name = "sysdrill_request_failures_total",
                         .help = "Requests that failed or got no reply."},
    [REQUEST_DURATIONS] = {.name = "sysdrill_request_duration_seconds",
                           .help = "From a request to its reply.",
                           .is_histogram = true},
    [ALERTS] = {.name = "sysdrill_rule_alerts_total", .help = "Alerts of each rule."},
};

struct label {
    const char *name, *field;
};

static const struct {
    unsigned bit;
    struct label label;
} owners[] = {
    {SINSP_METRICS_BY_PROCESS, {"process", "proc.name"}},
    {SINSP_METRICS_BY_UNIT, {"unit", "proc.unit"}},
    {SINSP_METRICS_BY_CONTAINER, {"container", "container.name"}},
    {SINSP_METRICS_BY_POD, {"namespace", "k8s.ns.name"}},
    {SINSP_METRICS_BY_POD, {"pod", "k8s.pod.name"}},
};

/* The first is what the kernel can add up by itself, which is why it has no direction. */
static const struct {
    unsigned subject;
    const char *amount, *filter;
    struct label label;
} sums[SUM_COUNT] = {
    [NETWORK_BYTES] = {SINSP_METRICS_OF_NETWORK, "evt.io_bytes", IO "fd.type in (ipv4, ipv6)", {NULL, NULL}},
    [FILE_BYTES] = {SINSP_METRICS_OF_FILES, "evt.io_bytes", IO "fd.type=file", {"direction", "evt.io_dir"}},
    [ERRORS] = {SINSP_METRICS_OF_ERRORS, "evt.count", "evt.dir=< and evt.failed=true", {"error", "evt.res"}},
};

/* Each list ends in NULL. */
struct keys {
    const char *names[KEY_LIMIT + 1], *fields[KEY_LIMIT + 1];
    size_t count;
};

struct sinsp_metrics {
    struct sinsp_pipeline *pipeline;
    size_t series_limit;
    struct family families[METRIC_COUNT];
    struct keys keys[METRIC_COUNT];
    struct sinsp_top *tops[SUM_COUNT];
    struct sinsp_waits *waits;
    struct sinsp_requests *requests;
    uint64_t alerts, expired_at;
    struct sinsp_text labels;
    enum metric visited;
};

static void set_labels(struct sinsp_metrics *metrics, enum metric metric, const struct scap_bytes *values)
{
    const struct keys *keys = &metrics->keys[metric];
    metrics->labels.size = 0;
    for (size_t i = 0; i < keys->count; i++)
        labels_add(&metrics->labels, keys->names[i], values[i]);
}

static uint64_t *totals_of(struct sinsp_metrics *metrics, enum metric metric)
{
    uint64_t *totals = family_totals(&metrics->families[metric], &metrics->labels, metrics->series_limit,
                                     metrics->pipeline->clock.now);
    metrics->pipeline->sinsp->out_of_memory |= !totals;
    return totals;
}

static void add(struct sinsp_metrics *metrics, enum metric metric, uint64_t amount)
{
    uint64_t *totals = totals_of(metrics, metric);
    if (totals)
        *totals += amount;
}

static void take_sum(void *context, const struct sinsp_top_row *row)
{
    struct sinsp_metrics *metrics = context;
    set_labels(metrics, metrics->visited, row->keys);
    add(metrics, metrics->visited, (uint64_t)row->value);
}

static void take_waits(void *context, const struct sinsp_waits_row *row)
{
    struct sinsp_metrics *metrics = context;
    for (unsigned kind = 0; sinsp_wait_kind_name(kind); kind++) {
        if (!row->times[kind])
            continue;
        set_labels(metrics, WAITS, row->keys);
        labels_add(&metrics->labels, "kind", bytes_of(sinsp_wait_kind_name(kind)));
        add(metrics, WAITS, row->times[kind]);
    }
}

static void take_requests(void *context, const struct sinsp_requests_row *row)
{
    struct sinsp_metrics *metrics = context;
    set_labels(metrics, REQUESTS, row->keys);
    add(metrics, REQUESTS, row->count);
    add(metrics, FAILED_REQUESTS, row->failed);
    uint64_t *totals = totals_of(metrics, REQUEST_DURATIONS);
    if (!totals)
        return;
    for (size_t i = 0; i < HISTOGRAM_BOUNDS; i++)
        totals[i] += sinsp_durations_below(row->durations, histogram_bounds[i]);
    totals[HISTOGRAM_COUNT] += row->timed;
    totals[HISTOGRAM_SUM] += row->total_time;
}

static bool take_totals(struct sinsp_metrics *metrics)
{
    for (metrics->visited = 0; metrics->visited < SUM_COUNT; metrics->visited++) {
        struct sinsp_top *top = metrics->tops[metrics->visited];
        if (top && !sinsp_top_visit(top, 0, take_sum, metrics))
            return false;
        if (top)
            sinsp_top_clear(top);
    }
    if (metrics->waits && !sinsp_waits_visit(metrics->waits, 0, take_waits, metrics))
        return false;
    if (metrics->waits)
        sinsp_waits_clear(metrics->waits);
    if (metrics->requests &&
        !sinsp_requests_visit(metrics->requests, SINSP_REQUESTS_BY_COUNT, 0, take_requests, metrics))
        return false;
    if (metrics->requests)
        sinsp_requests_clear(metrics->requests);
    return true;
}

void sinsp_metrics_alert(struct sinsp_metrics *metrics, const struct sinsp_rule *rule)
{
    metrics->alerts++;
    metrics->labels.size = 0;
    labels_add(&metrics->labels, "rule", bytes_of(sinsp_rule_name(rule)));
    add(metrics, ALERTS, 1);
}

void sinsp_metrics_render(struct sinsp_metrics *metrics, struct sinsp_text *text)
{
    const uint64_t idle = SERIES_IDLE_SECONDS * SCAP_NS_PER_SECOND, now = metrics->pipeline->clock.now;
    bool expires = metrics->pipeline->is_live && now > metrics->expired_at + idle / 10;
    text->failed |= !take_totals(metrics);
    for (struct family *family = metrics->families; family < metrics->families + METRIC_COUNT; family++) {
        if (expires)
            family_expire(family, now - idle);
        family_render(family, text);
    }
    if (expires)
        metrics->expired_at = now;
    sinsp_metrics_render_one(text, "sysdrill_alerts_total", "Alerts of all rules.", (double)metrics->alerts);
}

static bool on_close(void *context, struct scap_error *error)
{
    struct sinsp_metrics *metrics = context;
    (void)error;
    for (size_t i = 0; i < SUM_COUNT; i++)
        sinsp_top_free(metrics->tops[i]);
    sinsp_waits_free(metrics->waits);
    sinsp_requests_free(metrics->requests);
    for (size_t i = 0; i < METRIC_COUNT; i++)
        family_expire(&metrics->families[i], UINT64_MAX);
    sinsp_text_free(&metrics->labels);
    free(metrics);
    return true;
}

static void add_key(struct keys *keys, struct label label)
{
    keys->names[keys->count] = label.name;
    keys->fields[keys->count] = label.field;
    keys->count += label.name != NULL;
}

static bool add_sum(struct sinsp_metrics *metrics, enum metric metric, struct scap_error *error)
{
    add_key(&metrics->keys[metric], sums[metric].label);
    const struct sinsp_top_options options = {.size = sizeof options,
                                              .keys = metrics->keys[metric].fields,
                                              .sum = sums[metric].amount,
                                              .filter = sums[metric].filter,
                                              .optional_keys = (1U << metrics->keys[metric].count) - 1,
                                              .sums_transfers = metric != ERRORS};
    return (metrics->tops[metric] = sinsp_top_new(metrics->pipeline->sinsp, &options, error)) &&
           sinsp_pipeline_add_top(metrics->pipeline, metrics->tops[metric], families[metric].name, NULL,
                                  error);
}

static bool add_waits(struct sinsp_metrics *metrics, struct scap_error *error)
{
    const struct sinsp_waits_options options = {.size = sizeof options,
                                                .name = families[WAITS].name,
                                                .cause_limit = 1,
                                                .keys = metrics->keys[WAITS].fields};
    return (metrics->waits = sinsp_waits_new(metrics->pipeline, &options, NULL, error));
}

static bool add_requests(struct sinsp_metrics *metrics, struct scap_error *error)
{
    struct keys *keys = &metrics->keys[REQUESTS];
    add_key(keys, (struct label){"protocol", "req.proto"});
    add_key(keys, (struct label){"side", "req.side"});
    const struct sinsp_requests_options options = {.size = sizeof options, .keys = keys->fields};
    return (metrics->requests = sinsp_requests_new(metrics->pipeline->sinsp, &options, error)) &&
           sinsp_pipeline_add_requests(metrics->pipeline, metrics->requests, NULL, error);
}

static bool add_subjects(struct sinsp_metrics *metrics, const struct sinsp_metrics_options *options,
                         struct scap_error *error)
{
    for (size_t metric = 0; metric < METRIC_COUNT; metric++) {
        metrics->families[metric] = families[metric];
        for (size_t i = 0; i < sizeof owners / sizeof *owners; i++)
            if ((options->labels ? options->labels : SINSP_METRICS_BY_PROCESS) & owners[i].bit)
                add_key(&metrics->keys[metric], owners[i].label);
        if (metric < SUM_COUNT && (options->subjects & sums[metric].subject) &&
            !add_sum(metrics, metric, error))
            return false;
    }
    return (!(options->subjects & SINSP_METRICS_OF_WAITS) || add_waits(metrics, error)) &&
           (!(options->subjects & SINSP_METRICS_OF_REQUESTS) || add_requests(metrics, error));
}

struct sinsp_metrics *sinsp_pipeline_add_metrics(struct sinsp_pipeline *pipeline,
                                                 const struct sinsp_metrics_options *given,
                                                 struct scap_error *error)
{
    static const struct sinsp_consumer_calls calls = {sizeof calls, .close = on_close};
    struct sinsp_metrics_options options;
    if (!scap_options_copy(&options, sizeof options, given, error))
        return NULL;
    struct sinsp_metrics *metrics = calloc(1, sizeof *metrics);
    if (!metrics || !sinsp_pipeline_add(pipeline, &calls, metrics, NULL, error)) {
        free(metrics);
        scap_fail(error, "out of memory");
        return NULL;
    }
    metrics->pipeline = pipeline;
    metrics->series_limit = options.series_limit ? options.series_limit : SINSP_METRICS_DEFAULT_SERIES;
    return add_subjects(metrics, &options, error) ? metrics : NULL;
}
