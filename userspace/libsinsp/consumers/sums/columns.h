/* The rows of a table that has several columns. top.c makes their keys. */
#ifndef SINSP_CONSUMERS_SUMS_COLUMNS_H
#define SINSP_CONSUMERS_SUMS_COLUMNS_H

#include <sinsp/top.h>

struct columns;

struct columns *columns_new(struct sinsp *sinsp, const struct sinsp_top_options *options,
                            struct scap_error *error);
void columns_free(struct columns *columns);

/* What the readers of one table have in common. Either filter may be NULL. */
struct column_readers {
    struct sinsp_plan *plan;
    const char *name;
    const struct sinsp_filter *pipeline_filter, *filter;
    struct sinsp_field *const *keys;
    unsigned key_count;
    bool is_live;
};

/* Adds readers for the least that the columns need. Gives whether a thread has to be sampled as it exits. */
bool columns_declare(struct columns *columns, const struct column_readers *readers);
/* For one reader that takes every event of the table. */
void columns_declare_fields(const struct columns *columns, struct sinsp_reader *reader);

/* False if the event needs a row and there is no room. */
bool columns_count(struct columns *columns, const struct sinsp_text *key, struct sinsp_event *event);

/* These enclose the samples that end an interval. The first gives whether the table wants any. */
bool columns_begin_sampling(struct columns *columns, uint64_t start, uint64_t end);
void columns_end_sampling(struct columns *columns);

bool columns_visit(const struct columns *columns, sinsp_cells_visitor *visit, void *context);
void columns_clear(struct columns *columns);

#endif
