/* The rows of a view, copied out of whatever added them up. */
#ifndef CLI_TOP_SHEET_H
#define CLI_TOP_SHEET_H

#include "views.h"

#define HISTORY_LENGTH 12

/* What a line of echo stands for. */
enum tone {
    TONE_PLAIN,
    TONE_READ,
    TONE_WRITE,
};

struct row {
    size_t place; /* in the order of arrival */
    enum tone tone;
    float history[HISTORY_LENGTH]; /* of the view's sorting column, oldest first */
    struct sinsp_value cells[];    /* numbers and strings; SINSP_VARYING where there is no value */
};

/* Set the view and zero the rest. */
struct sheet {
    const struct view *view;
    enum sinsp_kind kinds[VIEW_COLUMN_LIMIT]; /* of the columns' fields */
    struct row **rows;
    size_t count, capacity;
    uint64_t span; /* the nanoseconds that the rows cover */
    unsigned history_length;
    bool failed; /* memory ran out, and rows are missing */
};

static inline bool cell_is_absent(const struct sinsp_value *cell)
{
    return cell->kind == SINSP_VARYING;
}

/* 0 for text, and where there is no value. */
double cell_number(const struct sinsp_value *cell);

/* Adds a copy of the cells, of which any may be NULL. NULL if memory ran out. */
struct row *sheet_add(struct sheet *sheet, const struct sinsp_value *const *cells, unsigned count);
void sheet_drop_first(struct sheet *sheet, size_t count);
void sheet_free(struct sheet *sheet);

/* Numbers fall and text rises, unless that is reversed. Equal rows go by their order of arrival. */
void sheet_sort(struct sheet *sheet, unsigned column, bool is_reversed);

/*
 * Gives each row the history of the row with its key in `before`, and one more entry. That is its value, or
 * for running totals what it has gained. A full history forgets its oldest entry, but one of running totals
 * joins its entries in pairs, so that it always covers the whole time. Gives whether it did that.
 */
bool sheet_extend_histories(struct sheet *sheet, struct sheet *before, bool are_running_totals);

#endif
