/* Top-N tables: a number for each combination of some fields' values, largest first; or several columns. */
#ifndef SINSP_TOP_H
#define SINSP_TOP_H

#include <sinsp/pipeline.h>

#define SINSP_TOP_FIELD_LIMIT 16
/* Of rows, and of the values told apart in a distinct count. Events that need more are left out and counted.
 */
#define SINSP_TOP_ENTRY_LIMIT 2000000

struct sinsp_top;

#define SINSP_TOP_COLUMN_LIMIT 32

/* How a column's values become one. Text keeps its first value under all but SINSP_LAST. */
enum sinsp_aggregation {
    SINSP_FIRST,
    SINSP_LAST,
    SINSP_SUM,
    SINSP_MEAN,
    SINSP_MIN,
    SINSP_MAX,
};

struct sinsp_top_column {
    size_t size;
    const char *field;
    const char *filter;   /* NULL for every event that the table counts */
    uint32_t aggregation; /* enum sinsp_aggregation */
    uint32_t merging;     /* the same, for the rows that share the value of the column with `is_group` */
    bool is_group;
    bool is_required; /* an event that lacks the field counts in no column */
    bool is_sampled;  /* a fact about a thread, read at its samples (procinfo) and not at each call */
};

/* The lists end in NULL. Give one of `sum`, `distinct` and `columns`. */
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
    const struct sinsp_top_column *const *columns;
    uint64_t row_limit; /* with columns: fewer than SINSP_TOP_ENTRY_LIMIT */
    /*
     * With columns: sinsp_top_end_interval() counts a sample of every thread, so that idle ones have rows. If
     * the keys and filters are about threads, only the events that the columns' filters name are then read.
     */
    bool samples_threads;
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

/*
 * For a table with columns in a pipeline: call it once before the cells are read. The times are the events'.
 * False if memory ran out.
 */
SCAP_API bool sinsp_top_end_interval(struct sinsp_top *top, uint64_t start, uint64_t end);

/* A cell is a number, or a SINSP_STRING as in a row's keys. One that has had no value is NULL. */
typedef void sinsp_cells_visitor(void *context, const struct sinsp_value *const *cells);

/* Visits the rows, or their groups, in the order in which they came. False if memory ran out. */
SCAP_API bool sinsp_top_visit_cells(const struct sinsp_top *top, sinsp_cells_visitor *visit, void *context);

/* How many events were left out for lack of room. */
SCAP_API uint64_t sinsp_top_overflow(const struct sinsp_top *top);
/* Forgets every row and the overflow, and keeps the room. */
SCAP_API void sinsp_top_clear(struct sinsp_top *top);

#endif
