/* The values that a list's name stands for. */
#include "consumers/rules/conditions.h"
#include "questions/filter/ascii.h"
#include "questions/filter/leniency.h"

/* The farthest that a word may be from the name of a list for a notice to say so. */
#define LIST_NAME_EDITS 2
#define NAME_COMPARISON_LIMIT 200000

bool has_inner_quotes(struct scap_bytes text)
{
    return text.size >= 2 && (text.data[0] == '"' || text.data[0] == '\'') &&
           text.data[text.size - 1] == text.data[0];
}

static struct literal literal_of(struct scap_bytes text)
{
    if (has_inner_quotes(text))
        return (struct literal){.text = {text.data + 1, text.size - 2}, .quote = text.data[0]};
    return (struct literal){.text = text, .verbatim = true};
}

static bool refuse_list(struct compiler *compiler, const struct definition *list, const struct node *item,
                        const char *problem, int limit)
{
    compiler->placed = true;
    return node_fail(item, list->subject, compiler->error, "this expands to more than %d %s", limit, problem);
}

/* The size of the quoted or bare value at the start, which is 0 if there is none. */
static size_t value_size(struct scap_bytes text)
{
    bool is_quoted = text.size && (text.data[0] == '"' || text.data[0] == '\'');
    size_t size = is_quoted;
    for (; size < text.size; size++) {
        char byte = text.data[size];
        if (is_quoted && byte == text.data[0])
            return size + 1;
        if (!is_quoted && (is_space(byte) || strchr(",()\"'", byte)))
            break;
        size += is_quoted && byte == '\\';
    }
    return is_quoted ? 0 : size;
}

static bool is_values_with_commas(struct scap_bytes rest)
{
    for (size_t size; (size = value_size(rest));) {
        rest = bytes_trimmed(bytes_after(rest, size));
        if (!bytes_start_with(rest, bytes_of(",")))
            return !rest.size;
        rest = bytes_trimmed(bytes_after(rest, 1));
    }
    return false;
}

struct scap_bytes item_take_value(struct scap_bytes item, struct scap_bytes *rest)
{
    struct scap_bytes value = *rest;
    if (rest->data != item.data || is_values_with_commas(item))
        value.size = value_size(value);
    *rest = bytes_trimmed(bytes_after(*rest, value.size));
    *rest = rest->size ? bytes_trimmed(bytes_after(*rest, 1)) : NO_BYTES;
    return value;
}

/* The list that an item names, or NULL if the item is a word. So a list can hold its own name. */
static struct definition *inner_list(struct compiler *compiler, const struct definition *list,
                                     const struct node *item)
{
    struct definition *inner = compiler_find(compiler, DEFINES_LIST, item->text);
    return inner && inner->index < list->earlier_count && !inner->expanding ? inner : NULL;
}

static size_t count_values(struct scap_bytes item)
{
    size_t count = 0;
    for (struct scap_bytes rest = item; rest.data; count++)
        item_take_value(item, &rest);
    return count;
}

/* Expands the lists that it holds, and counts its values. */
static bool measure_list(struct compiler *compiler, struct definition *list)
{
    list->literal_count = 0;
    for (size_t i = 0; i < list->items.count; i++) {
        const struct node *item = list->items.nodes[i];
        struct definition *inner = inner_list(compiler, list, item),
                          *named = compiler_find(compiler, DEFINES_LIST, item->text);
        if (!inner && named && named != list)
            notices_add(&compiler->definitions->notices, NULL, item, list->subject,
                        "%.*s is taken as a word, since the list of that name comes later",
                        SHOWN(item->text));
        if (inner && compiler->nesting > FILTER_NESTING_LIMIT)
            return refuse_list(compiler, list, item, "levels of lists", FILTER_NESTING_LIMIT);
        if (inner && !compile_list(compiler, inner))
            return false;
        list->literal_count += inner ? inner->literal_count : count_values(item->text);
        if (compiler->literal_count + list->literal_count > POOL_CONSTANT_LIMIT)
            return refuse_list(compiler, list, item, "values in all", POOL_CONSTANT_LIMIT);
    }
    return true;
}

static bool fill_list(struct compiler *compiler, struct definition *list)
{
    compiler->literal_count += list->literal_count;
    struct literal *end = arena_take(&compiler->definitions->arena, (list->literal_count + 1) * sizeof *end);
    if (!end)
        return scap_fail(compiler->error, "out of memory");
    list->literals = end;
    for (size_t i = 0; i < list->items.count; i++) {
        const struct node *item = list->items.nodes[i];
        const struct definition *inner = inner_list(compiler, list, item);
        for (struct scap_bytes rest = item->text; !inner && rest.data;)
            *end++ = literal_of(item_take_value(item->text, &rest));
        for (size_t j = 0; inner && j < inner->literal_count; j++)
            *end++ = inner->literals[j];
    }
    return true;
}

bool compile_list(struct compiler *compiler, struct definition *list)
{
    if (list->literals)
        return true;
    list->expanding = true;
    compiler->nesting++;
    bool compiled = measure_list(compiler, list) && fill_list(compiler, list);
    compiler->nesting--;
    list->expanding = false;
    return compiled;
}

/* The mistyped name of a list is a valid value, so it gets only a notice. */
static void warn_if_near_a_list(struct parser *parser, struct scap_bytes word)
{
    struct compiler *compiler = parser->names->context;
    const struct definition_table *lists = &compiler->definitions->tables[DEFINES_LIST];
    if (bytes_before(word, '_').size == word.size || compiler->names_compared > NAME_COMPARISON_LIMIT)
        return;
    compiler->names_compared += lists->count;
    struct sinsp_suggestion suggestion = {.word = word};
    for (size_t i = 0; i < lists->count; i++) {
        struct scap_bytes name = lists->items[i]->subject.name;
        if (name.data[0] == word.data[0] && name.size <= word.size + LIST_NAME_EDITS &&
            word.size <= name.size + LIST_NAME_EDITS)
            sinsp_suggest(&suggestion, name.data);
    }
    if (!suggestion.best || suggestion.distance > LIST_NAME_EDITS)
        return;
    parser_notice(parser, NULL, "%.*s names no list and is taken as a value; did you mean %s?", SHOWN(word),
                  suggestion.best);
}

bool resolve_list(struct parser *parser, struct scap_bytes name, const struct literal **items, size_t *count)
{
    struct compiler *compiler = parser->names->context;
    struct definition *list = compiler_find(compiler, DEFINES_LIST, name);
    if (!list) {
        warn_if_near_a_list(parser, name);
        return true;
    }
    if (!compile_list(compiler, list))
        return false;
    *items = list->literals;
    *count = list->literal_count;
    return true;
}
