#include "trail.h"

#include "cells.h"

void trail_start(struct trail *trail, const struct view *view, const char *filter)
{
    *trail = (struct trail){.levels = {{.key_field = "", .parent_filter = ""}}};
    sinsp_text_printf(&trail->levels[0].test, "%s", filter);
    trail_show(trail, view);
}

void trail_show(struct trail *trail, const struct view *view)
{
    struct level *level = trail_level(trail);
    level->view = view;
    level->sorting_column = view_sorting_column(view);
    level->is_reversed = false;
    level->selected.size = level->text_filter.size = 0;
}

bool trail_push(struct trail *trail, const struct view *view, const struct sinsp_text *test)
{
    if (trail->depth + 1 == TRAIL_DEPTH_LIMIT)
        return false;
    const struct level *parent = trail_level(trail);
    int key = test->size ? view_key_column(parent->view) : -1;
    struct level *level = &trail->levels[++trail->depth];
    *level = (struct level){.key_field = key < 0 ? parent->key_field : parent->view->columns[key].field,
                            .parent_filter = parent->view->propagates_filter ? parent->view->filter : "",
                            .test_ends_here = key >= 0 && parent->view->columns[key].is_for_child_only};
    sinsp_text_append(&level->test, test->data, test->size);
    trail_show(trail, view);
    return true;
}

static void free_level(struct level *level)
{
    sinsp_text_free(&level->selected);
    sinsp_text_free(&level->text_filter);
    sinsp_text_free(&level->typed_filter);
    sinsp_text_free(&level->test);
}

void trail_pop(struct trail *trail)
{
    if (trail->depth)
        free_level(&trail->levels[trail->depth--]);
}

void trail_free(struct trail *trail)
{
    while (trail->depth)
        trail_pop(trail);
    free_level(trail_level(trail));
}

/* A term needs brackets only if it might hold an `or`. */
static void append_term(struct sinsp_text *text, size_t start, const char *term, size_t size)
{
    bool needs_brackets = false;
    for (size_t i = 1; i + 1 < size; i++)
        needs_brackets |= term[i] == 'o' && term[i + 1] == 'r' && strchr(" \t\r\n)\"'", term[i - 1]);
    if (size)
        sinsp_text_printf(text, needs_brackets ? "%s(%.*s)" : "%s%.*s", text->size > start ? " and " : "",
                          (int)size, term);
}

void trail_append_filter(const struct trail *trail, struct sinsp_text *text)
{
    size_t start = text->size;
    for (unsigned depth = 0; depth <= trail->depth; depth++) {
        const struct level *level = &trail->levels[depth];
        append_term(text, start, level->parent_filter, strlen(level->parent_filter));
        if (!level->test_ends_here || depth == trail->depth)
            append_term(text, start, level->test.data, level->test.size);
        append_term(text, start, level->typed_filter.data, level->typed_filter.size);
    }
    sinsp_text_append(text, "", 1);
    text->size -= !text->failed;
}

static void append_quoted(struct sinsp_text *text, struct scap_bytes bytes)
{
    sinsp_text_append(text, "\"", 1);
    for (size_t i = 0; i < bytes.size; i++) {
        unsigned char byte = (unsigned char)bytes.data[i];
        if (byte < ' ' || byte > '~' || strchr("\"'\\", byte))
            sinsp_text_printf(text, "\\x%02x", byte);
        else
            sinsp_text_append(text, &byte, 1);
    }
    sinsp_text_append(text, "\"", 1);
}

void row_append_test(struct sinsp_text *text, const struct view *view, const struct row *row)
{
    const char *joiner = "";
    for (unsigned i = 0; i < view->column_count && view_key_column(view) >= 0; i++) {
        const struct sinsp_value *cell = &row->cells[i];
        const char *field = view->columns[i].filter_field;
        if (!view_is_row_key(view, i) || !*field)
            continue;
        sinsp_text_printf(text, cell_is_absent(cell) ? "%snot %s exists" : "%s%s=", joiner, field);
        if (cell->kind == SINSP_STRING)
            append_quoted(text, cell->bytes);
        else
            cell_append_exact(text, cell);
        joiner = " and ";
    }
}
