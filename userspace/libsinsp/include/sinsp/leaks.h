/* Descriptors that were opened during a capture and never closed, by the code that opened them. */
#ifndef SINSP_LEAKS_H
#define SINSP_LEAKS_H

#include <sinsp/pipeline.h>

struct sinsp_leaks;

/* One code path of one program. A descriptor belongs to the process that made it, whoever inherits it. */
struct sinsp_leak {
    struct scap_bytes process, call;
    struct scap_bytes stack, lines; /* evt.stack and evt.stack.lines; empty if the calls had no stack */
    uint64_t opened;
    uint64_t unclosed; /* still open, or open when their process ended */
    /* Of the process that has the most of those. */
    uint64_t most;
    int64_t pid;
    bool has_ended;
    uint64_t oldest_time;
    struct scap_bytes oldest_name, container_id, container_name;
};

/*
 * Follows the descriptors whose making passes the pipeline's filter, afresh for each source. The pipeline
 * owns the result. `before` is as for sinsp_pipeline_add(). NULL on failure.
 */
SCAP_API struct sinsp_leaks *sinsp_pipeline_add_leaks(struct sinsp_pipeline *pipeline, bool with_stacks,
                                                      struct sinsp_consumer *before,
                                                      struct scap_error *error);
/* Takes it out of its pipeline, and frees it. */
SCAP_API void sinsp_leaks_remove(struct sinsp_leaks *leaks);

/* Visits the paths that have any unclosed, by falling `most`. A row is borrowed. False if memory ran out. */
SCAP_API bool sinsp_leaks_visit(struct sinsp_leaks *leaks,
                                void (*visit)(void *context, const struct sinsp_leak *leak), void *context);
/* How many descriptors were not followed for lack of room. */
SCAP_API uint64_t sinsp_leaks_overflow(const struct sinsp_leaks *leaks);

#endif
