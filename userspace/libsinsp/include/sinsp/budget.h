/* Caps what a live capture takes of the machine, by asking the kernel for less while it costs too much. */
#ifndef SINSP_BUDGET_H
#define SINSP_BUDGET_H

#include <sinsp/pipeline.h>

/*
 * Each step also sheds what those before it do. None sheds what the tables need, or what a reader with
 * sinsp_reader_never_shed() does. Recordings hold these numbers.
 */
enum sinsp_shedding {
    SINSP_SHED_NOTHING,
    SINSP_SHED_PAYLOADS,
    SINSP_SHED_QUICK_IO,    /* reads and writes that succeed within a millisecond */
    SINSP_SHED_QUICK_CALLS, /* any call that does; and context switches and page faults */
    SINSP_SHED_CALLS,
};

/* What a step leaves out, in words. */
SCAP_API const char *sinsp_shedding_text(unsigned step);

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
