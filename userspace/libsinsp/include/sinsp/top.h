/* Top-N tables: a number for each combination of some fields' values, largest first. */
#ifndef SINSP_TOP_H
#define SINSP_TOP_H

#include <sinsp/pipeline.h>

#define SINSP_TOP_FIELD_LIMIT 16
/* Of rows, and of the values told apart in a distinct count. Events that need more are left out and counted.
 */
#define SINSP_TOP_ENTRY_LIMIT 2000000

struct sinsp_top;

/* The lists of field names end in NULL. Give either `sum` or `distinct`. */
struct sinsp_top_options {
    size_t size;
    const char *const *keys;
    const char *sum;             /* a numeric field, whose positive values are added up */
    const char *const *distinct; /* fields whose different combinations of values are counted */
    const char *filter;          /* NULL for every event */
    uint32_t optional_keys;      /* bit n: an event that lacks key n is not skipped, and the key is empty */
    /*
     * A call such as sendfile counts for each of its two descriptors, but once if both lead to the same row.
     * With this it counts twice there too, as the bytes of a read and a write would.
     */
    bool sums_transfers;
};

struct sinsp_top_row {
    double value;
    /* As a format prints them, except that strings are as traced, control characters included. */
    struct scap_bytes keys[SINSP_TOP_FIELD_LIMIT];
};

/* NULL on a mistake. Free it before its handle. */
SCAP_API struct sinsp_top *sinsp_top_new(struct sinsp *sinsp, const struct sinsp_top_options *options,
                                         struct scap_error *error);
SCAP_API void sinsp_top_free(struct sinsp_top *top);

/*
 * Has the table count what passes the pipeline's filter. It and its name are borrowed until the consumer is
 * removed or the pipeline closed. `before` is as for sinsp_pipeline_add(). NULL on failure.
 */
SCAP_API struct sinsp_consumer *sinsp_pipeline_add_top(struct sinsp_pipeline *pipeline, struct sinsp_top *top,
                                                       const char *name, struct sinsp_consumer *before,
                                                       struct scap_error *error);

/* The next four are for a program that has a loop of its own. */

/* Tells the reader the table's filter and fields. */
SCAP_API void sinsp_reader_top(struct sinsp_reader *reader, const struct sinsp_top *top);

/* False only if no event of this type counts. */
SCAP_API bool sinsp_top_may_count(const struct sinsp_top *top, unsigned type);

/* Counts an event that has passed the caller's own filter, if it has one. */
SCAP_API void sinsp_top_event(struct sinsp_top *top, struct sinsp_event *event);
/* The same for an event with two sides, when the caller's filter may have passed only one of them. */
SCAP_API void sinsp_top_transfer(struct sinsp_top *top, struct sinsp_event *event, bool read_side,
                                 bool write_side);

/*
 * Visits the first `limit` rows, or all for 0: by falling value, and equal values by the bytes of their keys.
 * A row is borrowed for the call. False if memory ran out.
 */
SCAP_API bool sinsp_top_visit(const struct sinsp_top *top, size_t limit,
                              void (*visit)(void *context, const struct sinsp_top_row *row), void *context);

/* How many events were left out for lack of room. */
SCAP_API uint64_t sinsp_top_overflow(const struct sinsp_top *top);
/* Forgets every row and the overflow, and keeps the room. */
SCAP_API void sinsp_top_clear(struct sinsp_top *top);

#endif
