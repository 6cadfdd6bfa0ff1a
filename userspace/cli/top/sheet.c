#include "sheet.h"

#include <stdlib.h>

double cell_number(const struct sinsp_value *cell)
{
    if (cell->kind == SINSP_REAL)
        return cell->real;
    if (cell->kind == SINSP_STRING || cell_is_absent(cell))
        return 0;
    return cell->kind == SINSP_SIGNED ? (double)cell->number : (double)(uint64_t)cell->number;
}

static bool make_room(struct sheet *sheet)
{
    if (sheet->count < sheet->capacity)
        return true;
    size_t capacity = sheet->capacity ? 2 * sheet->capacity : 256;
    struct row **rows = realloc(sheet->rows, capacity * sizeof(struct row *));
    if (!rows)
        return false;
    sheet->rows = rows;
    sheet->capacity = capacity;
    return true;
}

struct row *sheet_add(struct sheet *sheet, const struct sinsp_value *const *cells, unsigned count)
{
    size_t size = sizeof(struct row) + count * sizeof(struct sinsp_value);
    for (unsigned i = 0; i < count; i++)
        size += cells[i] && cells[i]->kind == SINSP_STRING ? cells[i]->bytes.size : 0;
    struct row *row = make_room(sheet) ? malloc(size) : NULL;
    if (!row) {
        sheet->failed = true;
        return NULL;
    }
    *row = (struct row){.place = sheet->count};
    char *texts = (char *)(row->cells + count);
    for (unsigned i = 0; i < count; i++) {
        struct sinsp_value *cell = &row->cells[i];
        *cell = cells[i] ? *cells[i] : (struct sinsp_value){.kind = SINSP_VARYING};
        if (cell->kind != SINSP_STRING)
            continue;
        if (cell->bytes.size)
            memcpy(texts, cell->bytes.data, cell->bytes.size);
        cell->bytes.data = texts;
        texts += cell->bytes.size;
    }
    return sheet->rows[sheet->count++] = row;
}

void sheet_drop_first(struct sheet *sheet, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(sheet->rows[i]);
    sheet->count -= count;
    if (count)
        memmove(sheet->rows, sheet->rows + count, sheet->count * sizeof(struct row *));
}

void sheet_free(struct sheet *sheet)
{
    sheet_drop_first(sheet, sheet->count);
    free(sheet->rows);
    sheet->rows = NULL;
    sheet->capacity = 0;
}

/* Numbers fall, and then text rises. An absent value counts as 0. */
static int compare_cells(const struct sinsp_value *a, const struct sinsp_value *b)
{
    if ((a->kind == SINSP_STRING) != (b->kind == SINSP_STRING))
        return a->kind == SINSP_STRING ? 1 : -1;
    if (a->kind == SINSP_STRING) {
        int order = memcmp(a->bytes.data, b->bytes.data,
                           a->bytes.size < b->bytes.size ? a->bytes.size : b->bytes.size);
        return order ? order : (a->bytes.size > b->bytes.size) - (a->bytes.size < b->bytes.size);
    }
    double x = cell_number(a), y = cell_number(b);
    if (x == y && a->kind == SINSP_TIME && b->kind == SINSP_TIME) /* too long for a double */
        return (a->number < b->number) - (a->number > b->number);
    return (x < y) - (x > y);
}

/* Standard qsort() gives its comparison no context. */
static struct {
    uint32_t columns; /* bit n stands for column n */
    bool is_reversed;
} order;

static int compare_columns(const void *first, const void *second)
{
    const struct row *a = *(struct row *const *)first, *b = *(struct row *const *)second;
    for (uint32_t left = order.columns; left; left &= left - 1) {
        int column = __builtin_ctz(left), result = compare_cells(&a->cells[column], &b->cells[column]);
        if (result)
            return order.is_reversed ? -result : result;
    }
    return 0;
}

static int compare_rows(const void *first, const void *second)
{
    const struct row *a = *(struct row *const *)first, *b = *(struct row *const *)second;
    int result = compare_columns(first, second);
    return result ? result : (a->place > b->place) - (a->place < b->place);
}

static void sort_by(struct sheet *sheet, uint32_t columns, bool is_reversed)
{
    order.columns = columns;
    order.is_reversed = is_reversed;
    if (sheet->count)
        qsort(sheet->rows, sheet->count, sizeof(struct row *), compare_rows);
}

void sheet_sort(struct sheet *sheet, unsigned column, bool is_reversed)
{
    sort_by(sheet, 1U << column, is_reversed);
}

static void shorten_history(float history[HISTORY_LENGTH], bool joins_pairs)
{
    for (size_t i = 0; i < HISTORY_LENGTH; i++) {
        if (joins_pairs)
            history[i] = 2 * i < HISTORY_LENGTH ? history[2 * i] + history[2 * i + 1] : 0;
        else
            history[i] = i + 1 < HISTORY_LENGTH ? history[i + 1] : 0;
    }
}

bool sheet_extend_histories(struct sheet *sheet, struct sheet *before, bool are_running_totals)
{
    const struct view *view = sheet->view;
    unsigned column = view_sorting_column(view), place = before->history_length;
    bool is_full = place == HISTORY_LENGTH;
    if (is_full)
        place = are_running_totals ? HISTORY_LENGTH / 2 : HISTORY_LENGTH - 1;
    uint32_t keys = 0;
    for (unsigned i = 0; i < view->column_count; i++)
        keys |= (uint32_t)view_is_row_key(view, i) << i;
    sort_by(before, keys, false);

    for (struct row **each = sheet->rows; each < sheet->rows + sheet->count; each++) {
        struct row *row = *each;
        struct row **old =
            before->count ? bsearch(each, before->rows, before->count, sizeof(struct row *), compare_columns)
                          : NULL;
        double value = cell_number(&row->cells[column]);
        if (old)
            memcpy(row->history, (*old)->history, sizeof row->history);
        if (is_full)
            shorten_history(row->history, are_running_totals);
        if (are_running_totals)
            value -= old ? cell_number(&(*old)->cells[column]) : 0;
        else if (view->columns[column].aggregation == SINSP_SUM && sheet->span)
            value *= SCAP_NS_PER_SECOND / (double)sheet->span; /* intervals can differ in length */
        row->history[place] = (float)value;
    }
    sheet->history_length = place + 1;
    return is_full && are_running_totals;
}
