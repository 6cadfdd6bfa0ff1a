#include "cells.h"

#include <inttypes.h>
#include <math.h>

bool cells_are_numbers(const struct sheet *sheet, unsigned column)
{
    enum sinsp_kind kind = sheet->kinds[column];
    return kind == SINSP_SIGNED || kind == SINSP_UNSIGNED || kind == SINSP_DURATION || kind == SINSP_REAL;
}

bool cells_are_ids(const struct sheet *sheet, unsigned column)
{
    static const char *const endings[] = {"id", ".num", "evt.cpu", ".ino", ".tty"};
    const char *field = sheet->view->columns[column].field;
    size_t size = strcspn(field, "[");
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++)
        if (size >= strlen(endings[i]) &&
            strncmp(field + size - strlen(endings[i]), endings[i], strlen(endings[i])) == 0)
            return cells_are_numbers(sheet, column);
    return false;
}

void duration_append(struct sinsp_text *text, double ns)
{
    double unit = ns >= 1e9 ? 1e9 : ns >= 1e6 ? 1e6 : ns >= 1e3 ? 1e3 : 1;
    const char *name = ns >= 1e9 ? "s" : ns >= 1e6 ? "ms" : ns >= 1e3 ? "us" : "ns";
    if (ns >= 1e9 || (ns >= 1e3 && ns < 10 * unit))
        sinsp_text_printf(text, "%.2f%s", floor(100 * ns / unit) / 100, name);
    else
        sinsp_text_printf(text, "%.0f%s", floor(ns / unit), name);
}

static void append_amount(struct sinsp_text *text, double amount, bool has_fraction)
{
    static const char *const units[] = {"", "K", "M", "G", "T", "P", "E"};
    size_t unit = 0;
    for (; amount > 1024 && unit + 1 < sizeof units / sizeof *units; unit++)
        amount /= 1024;
    if (has_fraction)
        sinsp_text_printf(text, "%.2f%s", amount, units[unit]);
    else
        sinsp_text_printf(text, "%.0f%s", round(amount), units[unit]);
}

void cell_append_exact(struct sinsp_text *text, const struct sinsp_value *cell)
{
    if (cell->kind == SINSP_STRING)
        sinsp_text_append(text, cell->bytes.data, cell->bytes.size);
    else if (cell->kind == SINSP_BOOL)
        sinsp_text_printf(text, cell->number ? "true" : "false");
    else if (cell->kind == SINSP_REAL)
        sinsp_text_printf(text, "%.15g", isfinite(cell->real) ? cell->real : 0);
    else if (cell->kind == SINSP_SIGNED)
        sinsp_text_printf(text, "%" PRId64, cell->number);
    else if (!cell_is_absent(cell))
        sinsp_text_printf(text, "%" PRIu64, (uint64_t)cell->number);
}

static double per_second(const struct sheet *sheet, const struct sinsp_value *cell)
{
    return sheet->span ? cell_number(cell) * SCAP_NS_PER_SECOND / (double)sheet->span : 0;
}

static double percent(const struct sheet *sheet, const struct sinsp_value *cell)
{
    return 100 * per_second(sheet, cell) / SCAP_NS_PER_SECOND;
}

void cell_append(struct sinsp_text *text, const struct sheet *sheet, const struct row *row, unsigned column)
{
    const struct sinsp_value *cell = &row->cells[column];
    enum column_rate rate = sheet->view->columns[column].rate;
    enum sinsp_kind kind = sheet->kinds[column];
    double number = rate ? per_second(sheet, cell) : cell_number(cell);
    if (cell->kind == SINSP_STRING)
        sinsp_text_append_printable(text, cell->bytes.data, cell->bytes.size);
    else if (!cells_are_numbers(sheet, column))
        cell_append_exact(text, cell);
    else if (cell_is_absent(cell) &&
             (rate == RATE_PERCENT || cells_are_ids(sheet, column) ||
              (kind == SINSP_DURATION && sheet->view->columns[column].aggregation != SINSP_SUM)))
        sinsp_text_append(text, "-", 1); /* unknown, where a count or a sum of nothing is 0 */
    else if (rate == RATE_PERCENT)
        sinsp_text_printf(text, "%.2f", percent(sheet, cell));
    else if (kind == SINSP_DURATION)
        duration_append(text, number);
    else if (cells_are_ids(sheet, column))
        sinsp_text_printf(text, "%.0f", number);
    else
        append_amount(text, number, rate || kind == SINSP_REAL);
}

/* A column of rates gives its total. */
void cell_append_json(struct sinsp_text *text, const struct sheet *sheet, const struct row *row,
                      unsigned column)
{
    const struct sinsp_value *cell = &row->cells[column];
    if (cell->kind == SINSP_STRING) {
        sinsp_text_append_json(text, cell->bytes.data, cell->bytes.size);
    } else if (sheet->view->columns[column].rate == RATE_PERCENT) {
        sinsp_text_printf(text, "%.6f", percent(sheet, cell));
    } else if (sheet->kinds[column] == SINSP_DURATION) {
        struct sinsp_text duration = {0};
        duration_append(&duration, cell_number(cell));
        sinsp_text_printf(text, "\"%*s%.*s\"", duration.size < 10 ? 10 - (int)duration.size : 0, "",
                          (int)duration.size, duration.data);
        sinsp_text_free(&duration);
    } else if (!cell_is_absent(cell)) {
        cell_append_exact(text, cell);
    } else {
        sinsp_text_printf(text, cells_are_ids(sheet, column)       ? "null"
                                : cells_are_numbers(sheet, column) ? "0"
                                                                   : "\"\"");
    }
}
