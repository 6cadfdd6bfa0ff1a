/*
 * Totals of requests, with the spread of their durations. A request is an event of the type `request`, which
 * a pipeline makes from payloads for any consumer that asks; docs/requests.md has its fields.
 */
#ifndef SINSP_REQUESTS_H
#define SINSP_REQUESTS_H

#include <sinsp/pipeline.h>

#define SINSP_REQUEST_KEY_LIMIT 8

struct sinsp_requests;
struct sinsp_durations;

struct sinsp_requests_options {
    size_t size;
    /* The fields that tell rows apart, ending in NULL. By default: proc.name, req.proto, req.side, req.method
     * and req.target. */
    const char *const *keys;
    const char *filter; /* NULL for every request */
    /*
     * 10,000 by default, of which a quarter may differ only in their last key. Past either, a request that
     * needs a new row is counted with "(other)" as its last key, and past a tenth more as every key.
     */
    size_t row_limit;
};

struct sinsp_requests_row {
    /* As a format prints them, except that strings are as traced. Empty where the requests lack
     * the field, and with no value past the last key. */
    struct scap_bytes keys[SINSP_REQUEST_KEY_LIMIT];
    uint64_t count;
    uint64_t failed;     /* by req.failed, which includes the unanswered */
    uint64_t unanswered; /* the connection or the wait ended with no reply */
    uint64_t pending;    /* still without a reply when the capture ended */
    uint64_t unknown;    /* the capture lacks what it takes to tell their status */
    uint64_t request_bytes, reply_bytes;
    /* Of those that have a req.duration, in nanoseconds. */
    uint64_t timed, total_time, longest;
    const struct sinsp_durations *durations;
};

enum sinsp_requests_order {
    SINSP_REQUESTS_BY_TIME, /* total_time */
    SINSP_REQUESTS_BY_COUNT,
    SINSP_REQUESTS_BY_FAILED,
    SINSP_REQUESTS_BY_LONGEST,
    SINSP_REQUESTS_BY_BYTES,
};

/* NULL on a mistake. Free it before its handle. */
SCAP_API struct sinsp_requests *sinsp_requests_new(struct sinsp *sinsp,
                                                   const struct sinsp_requests_options *options,
                                                   struct scap_error *error);
SCAP_API void sinsp_requests_free(struct sinsp_requests *totals);

/*
 * Has it count the requests that pass the pipeline's filter. It is borrowed until the consumer is removed or
 * the pipeline closed. `before` is as for sinsp_pipeline_add(). NULL on failure. The requests that are still
 * open when a source ends are counted before any consumer's `end`.
 */
SCAP_API struct sinsp_consumer *sinsp_pipeline_add_requests(struct sinsp_pipeline *pipeline,
                                                            struct sinsp_requests *totals,
                                                            struct sinsp_consumer *before,
                                                            struct scap_error *error);

/*
 * Visits the first `limit` rows, or all for 0: largest first, and equal ones by their keys. A row is borrowed
 * for the call. False if memory ran out.
 */
SCAP_API bool sinsp_requests_visit(const struct sinsp_requests *totals, enum sinsp_requests_order order,
                                   size_t limit,
                                   void (*visit)(void *context, const struct sinsp_requests_row *row),
                                   void *context);
SCAP_API void sinsp_requests_clear(struct sinsp_requests *totals);

/*
 * Durations are kept to their first three decimal digits, and to fewer once a table holds a million different
 * ones. This gives the first after the shortest `percent` of them, or 0 if there is none.
 */
SCAP_API uint64_t sinsp_durations_percentile(const struct sinsp_durations *durations, double percent);
/* How many are shorter. It is exact for a bound of no more digits than are kept, as a histogram's are. */
SCAP_API uint64_t sinsp_durations_below(const struct sinsp_durations *durations, uint64_t nanoseconds);

#endif
