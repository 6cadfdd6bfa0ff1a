/* Caps what a live capture takes of the machine, by asking the kernel for less while it costs too much. */
#ifndef SINSP_BUDGET_H
#define SINSP_BUDGET_H

#include <sinsp/pipeline.h>
#include <sinsp/shedding.h>

struct sinsp_budget;

/* It starts with no limit, and does nothing on a file. The pipeline owns it. NULL on failure. */
SCAP_API struct sinsp_budget *sinsp_pipeline_add_budget(struct sinsp_pipeline *pipeline,
                                                        struct scap_error *error);
/* At any time. `percent` is of all the machine's processors together, and 0 is no limit. */
SCAP_API void sinsp_budget_set(struct sinsp_budget *budget, double percent);

struct sinsp_budget_stats {
    size_t size;
    uint64_t step; /* enum sinsp_shedding */
    /* Since the capture started: the processor time of this process, and an estimate of the probes'. */
    uint64_t cpu_ns, probe_ns;
};

SCAP_API void sinsp_budget_stats(const struct sinsp_budget *budget, struct sinsp_budget_stats *stats);

#endif
