#include "questions/filter/filter.h"

#include "questions/filter/ascii.h"
#include "questions/filter/call.h"
#include "questions/filter/graph.h"
#include "questions/filter/text_file.h"
#include "questions/filter/transform.h"

#include <stdlib.h>

static void name_line(struct scanner *scanner)
{
    size_t line = 1;
    for (size_t i = 0; i < scanner->at && i < scanner->text.size; i++)
        line += scanner->text.data[i] == '\n';
    if (line > 1)
        scanner_fail(scanner, scanner->at, "line %zu: %s", line, scanner->error->message);
}

static bool compile(struct sinsp_filter *filter, struct parser *parser, size_t graph_budget)
{
    if (!bytes_trimmed(parser->scanner.text).size)
        return scap_fail(parser->scanner.error, "the filter is empty; write a test, such as proc.name=nginx");
    filter->root = parse_filter(parser);
    if (!filter->root) {
        name_line(&parser->scanner);
        scanner_show_place(&parser->scanner);
        return false;
    }
    filter->graph = graph_new(&filter->pool, &filter->root, 1, graph_budget);
    return filter->graph || scanner_out_of_memory(&parser->scanner);
}

struct sinsp_filter *filter_new(struct sinsp *sinsp, struct scap_bytes text, enum host_policy hosts,
                                size_t graph_budget, struct scap_error *error)
{
    struct sinsp_filter *filter = calloc(1, sizeof *filter);
    if (!filter) {
        scap_fail(error, "out of memory");
        return NULL;
    }
    struct parser parser = {
        .scanner = {.sinsp = sinsp, .text = text, .error = error}, .pool = &filter->pool, .hosts = hosts};
    if (compile(filter, &parser, graph_budget))
        return filter;
    sinsp_filter_free(filter);
    return NULL;
}

struct sinsp_filter *sinsp_filter_new(struct sinsp *sinsp, const char *text, struct scap_error *error)
{
    return filter_new(sinsp, bytes_of(text), HOSTS_REQUIRED, GRAPH_BUDGET, error);
}

void sinsp_filter_free(struct sinsp_filter *filter)
{
    if (!filter)
        return;
    graph_free(filter->graph);
    pool_free(&filter->pool);
    free(filter);
}

bool sinsp_filter_matches(struct sinsp_filter *filter, struct sinsp_event *event)
{
    return graph_match(filter->graph, event) != 0;
}

const struct expr *filter_expr(const struct sinsp_filter *filter)
{
    return filter->root;
}

bool sinsp_filter_resembles(const char *text)
{
    struct scanner scanner = {.text = bytes_of(text)};
    while (scanner_take(&scanner, "(") || scanner_take_word(&scanner, "not"))
        continue;
    if (transform_starts(scanner_rest(&scanner)))
        return true;
    struct scap_bytes name = scanner_peek_word(&scanner), family = bytes_before(name, '.');
    if (family.size == name.size || !is_letter(name.data[0]) || memchr(family.data, '/', family.size))
        return false;
    scanner.at += name.size;
    if (scanner_take(&scanner, "[")) {
        scanner.at += bytes_before(bytes_after(scanner.text, scanner.at), ']').size;
        scanner_take(&scanner, "]");
    }
    return operator_comes(&scanner);
}

static const char *event_field_in(const struct expr *expr)
{
    const struct sinsp_field *fields[] = {expr->check.field, expr->check.other};
    for (size_t i = 0; i < sizeof fields / sizeof(struct sinsp_field *); i++)
        if (fields[i] && !(fields[i]->row->flags & FIELD_OF_TABLES))
            return fields[i]->text;
    const char *name = NULL;
    for (uint32_t i = 0; i < expr->child_count && !name; i++)
        name = event_field_in(expr->children[i]);
    return name;
}

const char *sinsp_filter_event_field(const struct sinsp_filter *filter)
{
    return event_field_in(filter->root);
}

/* A comment starts at a # that follows a space or starts a line, outside quotes. True if anything is left. */
static bool blank_comments(char *text, size_t size)
{
    bool in_comment = false, has_content = false;
    char quote = 0, previous = '\n';
    for (size_t i = 0; i < size; previous = text[i++]) {
        if (quote) {
            if (text[i] == '\\' && i + 1 < size)
                i++;
            else if (text[i] == quote)
                quote = 0;
            continue;
        }
        in_comment = in_comment ? text[i] != '\n' : text[i] == '#' && is_space(previous);
        if (in_comment)
            text[i] = ' ';
        else if ((text[i] == '"' || text[i] == '\'') && (is_space(previous) || strchr("=<>(,[", previous)))
            quote = text[i];
        has_content |= !is_space(text[i]);
    }
    return has_content;
}

bool sinsp_filter_read_file(const char *path, struct sinsp_text *text, struct scap_error *error)
{
    size_t start = text->size;
    if (!text_file_read(path, FILTER_SIZE_LIMIT, text, error))
        return false;
    if (text->size == start || !blank_comments(text->data + start, text->size - start))
        return scap_fail(error, "%s holds no filter", path);
    sinsp_text_append(text, "", 1);
    text->size--;
    return !text->failed || scap_fail(error, "out of memory");
}
