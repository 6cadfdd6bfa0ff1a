/* An exception is a table of values. Each row is written out as a condition, and compiled as any other. */
#include "consumers/rules/conditions.h"
#include "ground/text/append.h"
#include "questions/filter/ascii.h"
#include "questions/filter/transform.h"

static bool refuse(struct compiler *compiler, const struct exception *exception, const struct node *node,
                   const char *problem)
{
    return node_fail(node, compiler->subject, compiler->error, "in the exception %.*s, %s",
                     SHOWN(exception->name->text), problem);
}

static bool is_single(const struct exception *exception)
{
    return exception->fields->kind == NODE_TEXT;
}

/* A text stands for a sequence of itself. */
static uint32_t length_of(const struct node *node)
{
    return node->kind == NODE_TEXT ? 1 : node->count;
}

static const struct node *nth_of(const struct node *node, uint32_t index)
{
    return node->kind == NODE_TEXT ? node : node->children[index];
}

static bool holds_texts(const struct node *node)
{
    for (uint32_t i = 0; i < node->count; i++)
        if (node->children[i]->kind != NODE_TEXT)
            return false;
    return node->kind != NODE_MAPPING;
}

static struct scap_bytes comparison_of(const struct exception *exception, uint32_t column)
{
    if (exception->comps && length_of(exception->comps) && !node_is_null(exception->comps))
        return bytes_trimmed(nth_of(exception->comps, column)->text);
    return bytes_of(is_single(exception) ? "in" : "=");
}

static bool takes_list(struct scap_bytes comparison)
{
    return bytes_are(comparison, "in") || bytes_are(comparison, "not in") ||
           bytes_are(comparison, "intersects") || bytes_are(comparison, "pmatch") ||
           bytes_end_with(comparison, bytes_of("of"));
}

static void write_value(struct compiler *compiler, struct scap_bytes value, bool in_list,
                        struct sinsp_text *text)
{
    bool is_syntax = compiler_find(compiler, DEFINES_LIST, value) ||
                     (!in_list && (bytes_start_with(value, bytes_of("val(")) || transform_starts(value)));
    if (is_syntax || has_inner_quotes(value)) {
        text_bytes(text, value.data, value.size);
        return;
    }
    text_char(text, '"');
    for (size_t i = 0; i < value.size; i++) {
        if (value.data[i] == '"' || value.data[i] == '\\')
            text_char(text, '\\');
        text_char(text, value.data[i]);
    }
    text_char(text, '"');
}

static void write_list(struct compiler *compiler, const struct node *cell, struct sinsp_text *text)
{
    if (bytes_start_with(cell->text, bytes_of("(")) && bytes_end_with(cell->text, bytes_of(")"))) {
        text_bytes(text, cell->text.data, cell->text.size);
        return;
    }
    text_char(text, '(');
    for (uint32_t i = 0; i < length_of(cell); i++) {
        struct scap_bytes item = nth_of(cell, i)->text;
        for (struct scap_bytes rest = item; rest.data;) {
            text_string(text, i || rest.data != item.data ? ", " : "");
            write_value(compiler, item_take_value(item, &rest), true, text);
        }
    }
    text_char(text, ')');
}

static bool write_row(struct compiler *compiler, const struct exception *exception, const struct node *row,
                      struct sinsp_text *text)
{
    uint32_t width = length_of(exception->fields);
    if (!is_single(exception) && (row->kind == NODE_MAPPING || length_of(row) != width))
        return refuse(compiler, exception, row, "each row of values needs one value for each field");
    for (uint32_t column = 0; column < width; column++) {
        struct scap_bytes comparison = comparison_of(exception, column);
        const struct node *cell = is_single(exception) ? row : nth_of(row, column);
        if (!holds_texts(cell) || (cell->kind != NODE_TEXT && !takes_list(comparison)))
            return refuse(compiler, exception, cell,
                          "expected one value here; only in, intersects and pmatch take several");
        sinsp_text_printf(text, "%s%s %.*s ", column ? " and " : "",
                          nth_of(exception->fields, column)->text.data, SHOWN(comparison));
        if (takes_list(comparison))
            write_list(compiler, cell, text);
        else
            write_value(compiler, cell->text, false, text);
    }
    return true;
}

static struct expr *compile_written(struct compiler *compiler, struct sinsp_text *text,
                                    const struct node *origin)
{
    struct expr *expr =
        compile_text(compiler, text->failed ? NO_BYTES : text_since(text, 0), (struct pieces){&origin, 1});
    sinsp_text_free(text);
    return expr;
}

static bool check_heading(struct compiler *compiler, const struct exception *exception)
{
    const struct node *fields = exception->fields, *comps = exception->comps;
    if (!holds_texts(fields) || !length_of(fields))
        return refuse(compiler, exception, fields, "fields must be a field or a sequence of them");
    if (comps && length_of(comps) && !node_is_null(comps) &&
        (!holds_texts(comps) || length_of(comps) != length_of(fields)))
        return refuse(compiler, exception, comps, "comps needs one operator for each field");
    for (uint32_t i = 0; i < length_of(fields); i++) {
        struct sinsp_text text = {0};
        sinsp_text_printf(&text, "%s exists", nth_of(fields, i)->text.data);
        if (!compile_written(compiler, &text, nth_of(fields, i)))
            return false;
    }
    return true;
}

static struct expr *compile_row(struct compiler *compiler, const struct exception *exception,
                                const struct node *row)
{
    struct sinsp_text text = {0};
    if (write_row(compiler, exception, row, &text))
        return compile_written(compiler, &text, row);
    sinsp_text_free(&text);
    return NULL;
}

bool compile_exception(struct compiler *compiler, const struct exception *exception, struct expr **result)
{
    struct pieces rows = exception->values;
    if (!check_heading(compiler, exception))
        return false;
    if (!rows.count)
        return true;

    /* A lone field's values are the members of one list. */
    const struct node *first = rows.nodes[0];
    struct node all = {.source = first->source,
                       .text = bytes_of(""),
                       .children = rows.nodes,
                       .count = (uint32_t)rows.count,
                       .line = first->line,
                       .kind = NODE_SEQUENCE};
    if (is_single(exception) && takes_list(comparison_of(exception, 0)))
        return (*result = compile_row(compiler, exception, &all)) != NULL;

    struct expr **parts = arena_take(&compiler->pool->arena, rows.count * sizeof(struct expr *));
    for (size_t i = 0; parts && i < rows.count; i++)
        if (!(parts[i] = compile_row(compiler, exception, rows.nodes[i])))
            return false;
    *result = parts ? expr_joining(compiler->pool, EXPR_OR, parts, rows.count) : NULL;
    return *result || scap_fail(compiler->error, "out of memory");
}
