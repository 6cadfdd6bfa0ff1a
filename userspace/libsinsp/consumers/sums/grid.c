#include "grid.h"

#include "ground/bytes.h"

#include <stdlib.h>

static bool make_room(struct grid *grid)
{
    if (grid->rows.count < grid->capacity)
        return true;
    size_t capacity = grid->capacity ? grid->capacity * 2 : 64;
    struct cell *cells = realloc(grid->cells, capacity * grid->width * sizeof *cells);
    if (!cells)
        return false;
    grid->cells = cells;
    grid->capacity = capacity;
    return true;
}

uint32_t grid_find(struct grid *grid, const struct sinsp_text *key)
{
    uint32_t number = key_set_find(&grid->rows, key);
    if (number != KEY_SET_ABSENT || grid->rows.count == grid->row_limit || !make_room(grid))
        return number;
    number = key_set_add(&grid->rows, key);
    if (number != KEY_SET_ABSENT)
        memset(grid_row(grid, number), 0, grid->width * sizeof *grid->cells);
    return number;
}

static struct scap_bytes text_of(const struct grid *grid, const struct cell *cell)
{
    return (struct scap_bytes){cell->count ? grid->texts.data + cell->offset : "", cell->count};
}

/* A text that is read again and again, as a command is, keeps its room. */
static void set_text(struct grid *grid, struct cell *cell, struct scap_bytes text)
{
    if (text.size <= cell->count) {
        if (text.size)
            memcpy(grid->texts.data + cell->offset, text.data, text.size);
    } else {
        cell->offset = grid->texts.size;
        sinsp_text_append(&grid->texts, text.data, text.size);
    }
    cell->count = grid->texts.failed ? 0 : text.size;
}

static bool is_less(const struct sinsp_value *value, const struct cell *cell)
{
    if (value->kind == SINSP_REAL)
        return value->real < cell->real;
    return value->kind == SINSP_SIGNED ? value->number < cell->number
                                       : (uint64_t)value->number < (uint64_t)cell->number;
}

void grid_fold(struct grid *grid, struct cell *cell, enum sinsp_aggregation how,
               const struct sinsp_value *value)
{
    bool is_first = !cell->has_value;
    if (is_first)
        *cell = (struct cell){.kind = value->kind, .has_value = true};
    /* A parameter's name can stand for a number in one type of event, and for text in another. */
    if ((value->kind == SINSP_STRING) != (cell->kind == SINSP_STRING))
        return;
    if (value->kind == SINSP_STRING) {
        if (is_first || how == SINSP_LAST)
            set_text(grid, cell, value->bytes);
        return;
    }
    cell->count++;
    if (is_first || how == SINSP_LAST || (how == SINSP_MIN && is_less(value, cell)) ||
        (how == SINSP_MAX && !is_less(value, cell)))
        cell->number = value->number;
    else if ((how == SINSP_SUM || how == SINSP_MEAN) && value->kind == SINSP_REAL)
        cell->real += value->real;
    else if (how == SINSP_SUM || how == SINSP_MEAN)
        cell->number = (int64_t)((uint64_t)cell->number + (uint64_t)value->number);
}

bool grid_value(const struct grid *grid, const struct cell *cell, enum sinsp_aggregation how,
                struct sinsp_value *value)
{
    *value = (struct sinsp_value){.kind = cell->kind, .number = cell->number};
    if (cell->kind == SINSP_STRING) {
        value->bytes = text_of(grid, cell);
    } else if (how == SINSP_MEAN && cell->has_value) {
        value->real = (cell->kind == SINSP_REAL ? cell->real : (double)cell->number) / (double)cell->count;
        value->kind = SINSP_REAL;
    }
    return cell->has_value;
}

void grid_clear(struct grid *grid)
{
    key_set_clear(&grid->rows);
    grid->texts.size = 0;
    grid->texts.failed = false;
}

void grid_free(struct grid *grid)
{
    key_set_free(&grid->rows);
    sinsp_text_free(&grid->texts);
    free(grid->cells);
}
