/* The longest system calls, with their enter and exit lines. */
#ifndef SINSP_SLOWEST_H
#define SINSP_SLOWEST_H

#include <sinsp/pipeline.h>

#define SINSP_SLOWEST_LIMIT 1000

struct sinsp_slow_call {
    size_t size;
    uint64_t latency;
    const char *type;
    int64_t tid;
    struct scap_bytes process, container_id, container_name; /* as traced */
    uint64_t enter_number, exit_number;                      /* the first is 0 if the enter did not pass */
    struct scap_bytes enter_arguments, exit_arguments;       /* as evt.args */
};

struct sinsp_slowest_options {
    size_t size;
    const char *name;   /* for --explain; borrowed */
    const char *filter; /* NULL for every call */
    uint32_t count;     /* how many to keep; 10 by default */
};

struct sinsp_slowest;

/*
 * Follows the calls that pass the pipeline's filter too, through all its sources, as a consumer in front of
 * `before`, or last if that is NULL. NULL on failure. Free it before the pipeline is closed.
 */
SCAP_API struct sinsp_slowest *sinsp_slowest_new(struct sinsp_pipeline *pipeline,
                                                 const struct sinsp_slowest_options *options,
                                                 struct sinsp_consumer *before, struct scap_error *error);
SCAP_API void sinsp_slowest_free(struct sinsp_slowest *slowest);

/* Longest first. A call is borrowed for the visit. */
SCAP_API void sinsp_slowest_visit(const struct sinsp_slowest *slowest,
                                  void (*visit)(void *context, const struct sinsp_slow_call *call),
                                  void *context);

#endif
