/* Running totals in Prometheus's text format. docs/fleet.md lists the metrics. */
#ifndef SINSP_METRICS_H
#define SINSP_METRICS_H

#include <sinsp/pipeline.h>
#include <sinsp/rules.h>

#define SINSP_METRICS_DEFAULT_SERIES 500

enum sinsp_metric_subject {
    SINSP_METRICS_OF_NETWORK = 1 << 0,
    SINSP_METRICS_OF_FILES = 1 << 1,
    SINSP_METRICS_OF_ERRORS = 1 << 2,
    SINSP_METRICS_OF_WAITS = 1 << 3,
    SINSP_METRICS_OF_REQUESTS = 1 << 4,
};

enum sinsp_metric_label {
    SINSP_METRICS_BY_PROCESS = 1 << 0,
    SINSP_METRICS_BY_UNIT = 1 << 1,
    SINSP_METRICS_BY_CONTAINER = 1 << 2,
    SINSP_METRICS_BY_POD = 1 << 3, /* and its namespace */
};

struct sinsp_metrics_options {
    size_t size;
    uint32_t subjects;     /* enum sinsp_metric_subject */
    uint32_t labels;       /* enum sinsp_metric_label */
    uint64_t series_limit; /* sets of labels in each metric; 0 is the default */
};

struct sinsp_metrics;

/* Counts what passes the pipeline's filter. The pipeline owns it. NULL on failure. */
SCAP_API struct sinsp_metrics *sinsp_pipeline_add_metrics(struct sinsp_pipeline *pipeline,
                                                          const struct sinsp_metrics_options *options,
                                                          struct scap_error *error);
/* For an alert's handler. */
SCAP_API void sinsp_metrics_alert(struct sinsp_metrics *metrics, const struct sinsp_rule *rule);
/* Appends the totals so far. Call it from a consumer that was added later, and often enough to bound them. */
SCAP_API void sinsp_metrics_render(struct sinsp_metrics *metrics, struct sinsp_text *text);
/* Appends a metric that has no labels. It is a counter if its name ends in _total, and otherwise a gauge. */
SCAP_API void sinsp_metrics_render_one(struct sinsp_text *text, const char *name, const char *help,
                                       double value);

#endif
