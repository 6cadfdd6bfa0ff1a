/* Rows of cells, found by key. A cell folds the values that it is given into one. */
#ifndef SINSP_CONSUMERS_SUMS_GRID_H
#define SINSP_CONSUMERS_SUMS_GRID_H

#include "key_set.h"

#include <sinsp/top.h>

struct cell {
    union {
        int64_t number;
        double real;
        size_t offset; /* in the grid's `texts` */
    };
    uint64_t count : 56; /* of the numbers that it has been given; or the size of its text */
    uint8_t kind : 7;    /* enum sinsp_kind */
    bool has_value : 1;
};

/* Set the first two members, and zero the rest. */
struct grid {
    unsigned width;
    uint32_t row_limit;
    struct key_set rows;
    struct cell *cells;
    size_t capacity; /* in rows */
    struct sinsp_text texts;
};

static inline struct cell *grid_row(const struct grid *grid, uint32_t number)
{
    return grid->cells + (size_t)number * grid->width;
}

/* The number of the key's row, which is made if need be. KEY_SET_ABSENT if there is no room. */
uint32_t grid_find(struct grid *grid, const struct sinsp_text *key);
/* The value is a number or a SINSP_STRING. */
void grid_fold(struct grid *grid, struct cell *cell, enum sinsp_aggregation how,
               const struct sinsp_value *value);
/* False if the cell has had no value. Text is borrowed until the next fold. */
bool grid_value(const struct grid *grid, const struct cell *cell, enum sinsp_aggregation how,
                struct sinsp_value *value);
void grid_clear(struct grid *grid);
void grid_free(struct grid *grid);

#endif
