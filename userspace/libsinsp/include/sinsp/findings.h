/* What is wrong on a machine, worst first and in plain words. docs/overview.md lists the findings. */
#ifndef SINSP_FINDINGS_H
#define SINSP_FINDINGS_H

#include <sinsp/pipeline.h>

enum sinsp_severity {
    SINSP_NOTE, /* worth knowing, but no fault in itself */
    SINSP_WARNING,
    SINSP_CRITICAL,
};

struct sinsp_finding {
    uint32_t severity; /* enum sinsp_severity */
    const char *kind;  /* one word, such as "deadlock" or "throttled" */

    /* The process that it is about, or the first of several. The texts are as traced, and may be empty. */
    int64_t pid;
    struct scap_bytes process_name, container_name;

    /* One sentence, with the figure in it. It holds traced text, control characters included. */
    struct scap_bytes text;
    double figure;
    const char *unit; /* of the figure: "ns", "bytes", "percent" or "count" */

    /* The chisel that goes deeper with its argument, and a filter for it, which may be "". They hold no
     * traced text. */
    const char *chisel, *filter;
};

struct sinsp_findings;

/*
 * Looks at what passes the pipeline's filter, through consumers in front of `before`, or last if that is
 * NULL. Each source starts from nothing. NULL on failure. Free it before the pipeline is closed.
 */
SCAP_API struct sinsp_findings *sinsp_findings_new(struct sinsp_pipeline *pipeline,
                                                   struct sinsp_consumer *before, struct scap_error *error);
SCAP_API void sinsp_findings_free(struct sinsp_findings *findings);

/*
 * Visits the findings since the start, worst first. Call it from a consumer's `tick`, `flush` or `end`. A
 * finding is borrowed for the call. False if memory ran out.
 */
SCAP_API bool sinsp_findings_visit(struct sinsp_findings *findings,
                                   void (*visit)(void *context, const struct sinsp_finding *finding),
                                   void *context);

#endif
