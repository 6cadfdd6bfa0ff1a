#include "consumers/rules/source.h"

#include "ground/map.h"
#include "questions/filter/ascii.h"
#include "questions/filter/scanner.h"
#include "questions/filter/text_file.h"

#include <stdarg.h>
#include <stdio.h>
#include <yaml.h>

#define DEPTH_LIMIT 16
#define NODE_LIMIT 1000000
#define KEY_LIMIT 64
#define MERGE_KEY "<<"

struct builder {
    yaml_parser_t yaml;
    yaml_event_t event;
    struct arena *arena;
    struct source *source;
    struct text_map anchors;
    size_t weight;          /* of all that was read, with aliases written out */
    size_t text_size;       /* the same, of its texts */
    struct subject subject; /* from the first pair of the latest item */
    struct scap_error *error;
};

const struct node *node_get(const struct node *mapping, const char *key)
{
    for (uint32_t i = 0; i + 1 < mapping->count; i += 2)
        if (bytes_are(mapping->children[i]->text, key))
            return mapping->children[i + 1];
    return NULL;
}

bool node_is_null(const struct node *node)
{
    return node->kind == NODE_TEXT && !node->is_quoted &&
           (!node->text.size || bytes_are(node->text, "~") || bytes_are(node->text, "null"));
}

/* Folding changes only spaces, so the place is found by counting everything else. */
struct node node_at_offset(const struct node *node, size_t offset)
{
    if (!node->source->is_utf8)
        return *node;
    struct node placed = *node;
    size_t owed = node->is_quoted;
    for (size_t i = 0; i < offset && i + 1 < bytes_trimmed(node->text).size; i++)
        owed += !is_space(node->text.data[i]);
    struct scap_bytes rest = node->source->text, line;
    for (uint32_t number = 0; bytes_next_item(&rest, '\n', &line); number++) {
        if (number < node->line + node->is_block)
            continue;
        placed.line = number;
        for (size_t i = number == node->line ? node->column : 0; i < line.size; i++)
            if (!is_space(line.data[i]) && !owed--)
                return placed;
    }
    return *node;
}

bool node_fail(const struct node *node, struct subject subject, struct scap_error *error, const char *format,
               ...)
{
    struct sinsp_text message = {0};
    sinsp_text_printf(&message, "%s:%u: ", node->source->name, node->line + 1);
    if (subject.noun)
        sinsp_text_printf(&message, "%s '%.*s': ", subject.noun, SHOWN(subject.name));
    char problem[sizeof error->message];
    va_list values;
    va_start(values, format);
    vsnprintf(problem, sizeof problem, format, values);
    va_end(values);
    sinsp_text_printf(&message, "%s", problem);
    fail_printably(error, (struct scap_bytes){message.data, message.size});
    sinsp_text_free(&message);
    return false;
}

static bool refuse(struct builder *builder, size_t line, const char *problem)
{
    struct node place = {.source = builder->source, .line = (uint32_t)line};
    return node_fail(&place, builder->subject, builder->error, "%s", problem);
}

static const char *remedy_for(const char *problem, const struct source *source, struct scap_bytes line)
{
    if (bytes_before(line, '\t').size < line.size)
        return "; indent with spaces, not tabs";
    if (bytes_start_with(line, bytes_of("```")))
        return "; remove this line, which is Markdown";
    if (strstr(source->text.data, NO_BREAK_SPACE))
        return "; the file holds no-break spaces (U+00A0), so replace them with plain ones";
    if (source->text.size && strstr(source->text.data + 1, UTF8_MARK))
        return "; the file holds a byte order mark (U+FEFF) after its start, so remove that";
    if (strstr(problem, "mapping values") || strstr(problem, "cannot start any token"))
        return "; put quotes around a text that holds \": \" or starts with a symbol";
    if (strstr(problem, "did not find expected"))
        return "; check the indentation, quotes and brackets up to here";
    return "";
}

/* libyaml decodes ahead of what it parses, so the latest item says nothing about the place. */
static bool refuse_encoding(struct builder *builder)
{
    struct node place = {.source = builder->source};
    for (size_t i = 0; i < builder->yaml.problem_offset && i < builder->source->text.size; i++)
        place.line += builder->source->text.data[i] == '\n';
    return node_fail(&place, (struct subject){0}, builder->error, "bad YAML: %s; save the file as UTF-8 text",
                     builder->yaml.problem);
}

static bool refuse_syntax(struct builder *builder)
{
    const yaml_parser_t *yaml = &builder->yaml;
    struct scap_bytes rest = builder->source->text, line = {0};
    size_t number = yaml->problem_mark.line;
    if (yaml->error == YAML_READER_ERROR)
        return refuse_encoding(builder);
    for (size_t i = 0; i <= number; i++)
        bytes_next_item(&rest, '\n', &line);
    const char *problem = yaml->problem ? yaml->problem : "out of memory";
    struct node place = {.source = builder->source, .line = (uint32_t)number};
    return node_fail(&place, builder->subject, builder->error, "bad YAML: %s%s", problem,
                     remedy_for(problem, builder->source, line));
}

static bool advance(struct builder *builder)
{
    yaml_event_delete(&builder->event);
    return yaml_parser_parse(&builder->yaml, &builder->event) || refuse_syntax(builder);
}

static bool add_child(struct builder *builder, struct node *parent, const struct node *child)
{
    parent->children = arena_extend(builder->arena, parent->children, parent->count, sizeof(struct node *));
    if (!parent->children)
        return scap_fail(builder->error, "out of memory");
    parent->children[parent->count++] = child;
    return true;
}

static bool add_pair(struct builder *builder, struct node *mapping, const struct node *key,
                     const struct node *value)
{
    if (mapping->count >= 2 * KEY_LIMIT)
        return node_fail(key, builder->subject, builder->error, "a mapping is limited to %d keys", KEY_LIMIT);
    return add_child(builder, mapping, key) && add_child(builder, mapping, value);
}

/* `<<: *other` brings in the keys that the mapping does not have itself. */
static bool merge(struct builder *builder, struct node *mapping, const struct node *other)
{
    if (other->kind != NODE_MAPPING)
        return refuse(builder, other->line, "only one mapping can be merged with " MERGE_KEY);
    for (uint32_t i = 0; i < other->count; i += 2)
        if (!node_get(mapping, other->children[i]->text.data) &&
            !add_pair(builder, mapping, other->children[i], other->children[i + 1]))
            return false;
    return true;
}

static const struct node *read_node(struct builder *builder, unsigned depth);

static bool read_mapping(struct builder *builder, struct node *mapping, unsigned depth)
{
    const struct node *merged = NULL;
    while (advance(builder)) {
        if (builder->event.type == YAML_MAPPING_END_EVENT)
            return !merged || merge(builder, mapping, merged);
        const struct node *key = read_node(builder, depth + 1);
        const struct node *value = key && advance(builder) ? read_node(builder, depth + 1) : NULL;
        if (!value)
            return false;
        if (key->kind != NODE_TEXT)
            return refuse(builder, key->line, "a key must be a plain word");
        if (depth == 1 && !mapping->count && value->kind == NODE_TEXT)
            builder->subject = (struct subject){key->text.data, value->text};
        if (bytes_are(key->text, MERGE_KEY) && !merged)
            merged = value;
        else if (!add_pair(builder, mapping, key, value))
            return false;
    }
    return false;
}

static bool read_sequence(struct builder *builder, struct node *sequence, unsigned depth)
{
    while (advance(builder)) {
        if (builder->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        if (!depth)
            builder->subject.noun = NULL;
        const struct node *item = read_node(builder, depth + 1);
        if (!item || !add_child(builder, sequence, item))
            return false;
    }
    return false;
}

static bool read_text(struct builder *builder, struct node *node)
{
    const yaml_event_t *event = &builder->event;
    yaml_scalar_style_t style = event->data.scalar.style;
    struct scap_bytes text = {(const char *)event->data.scalar.value, event->data.scalar.length};
    if (memchr(text.data, '\0', text.size))
        return refuse(builder, node->line, "a text cannot hold a NUL; in a condition write \\x00");
    node->text = (struct scap_bytes){arena_copy(builder->arena, text), text.size};
    node->is_block = style == YAML_LITERAL_SCALAR_STYLE || style == YAML_FOLDED_SCALAR_STYLE;
    node->is_quoted = !node->is_block && style != YAML_PLAIN_SCALAR_STYLE;
    return node->text.data || scap_fail(builder->error, "out of memory");
}

static bool count_node(struct builder *builder, const struct node *node)
{
    builder->text_size += node->text.size;
    if (++builder->weight > NODE_LIMIT || builder->text_size > RULES_FILE_SIZE_LIMIT) {
        struct node place = {.source = builder->source, .line = (uint32_t)builder->event.start_mark.line};
        return node_fail(&place, builder->subject, builder->error,
                         "the file expands to more than %d values or %zu MiB", NODE_LIMIT,
                         RULES_FILE_SIZE_LIMIT >> 20);
    }
    return true;
}

static bool count_tree(struct builder *builder, const struct node *node, unsigned depth)
{
    if (depth > DEPTH_LIMIT)
        return refuse(builder, builder->event.start_mark.line, "this alias nests the file too deeply");
    for (uint32_t i = 0; i < node->count; i++)
        if (!count_tree(builder, node->children[i], depth + 1))
            return false;
    return count_node(builder, node);
}

/* An anchor counts only from the end of its node, so no node can hold itself. */
static const struct node *read_alias(struct builder *builder, unsigned depth)
{
    const struct node *node =
        text_map_get(&builder->anchors, bytes_of((const char *)builder->event.data.alias.anchor));
    if (!node)
        refuse(builder, builder->event.start_mark.line,
               "this alias names no earlier anchor; put quotes around a text that starts with *");
    return node && count_tree(builder, node, depth) ? node : NULL;
}

static const char *anchor_of(const yaml_event_t *event)
{
    if (event->type == YAML_SCALAR_EVENT)
        return (const char *)event->data.scalar.anchor;
    return (const char *)(event->type == YAML_SEQUENCE_START_EVENT ? event->data.sequence_start.anchor
                                                                   : event->data.mapping_start.anchor);
}

static bool fill_node(struct builder *builder, struct node *node, unsigned depth)
{
    if (depth > DEPTH_LIMIT)
        return node_fail(node, builder->subject, builder->error, "nested more than %d levels deep",
                         DEPTH_LIMIT);
    if (builder->event.type == YAML_SCALAR_EVENT)
        return read_text(builder, node);
    node->kind = builder->event.type == YAML_SEQUENCE_START_EVENT ? NODE_SEQUENCE : NODE_MAPPING;
    return node->kind == NODE_SEQUENCE ? read_sequence(builder, node, depth)
                                       : read_mapping(builder, node, depth);
}

/* The node that starts at the current event. */
static const struct node *read_node(struct builder *builder, unsigned depth)
{
    if (builder->event.type == YAML_ALIAS_EVENT)
        return read_alias(builder, depth);
    struct scap_bytes anchor = bytes_of(anchor_of(&builder->event));
    struct node *node = arena_take(builder->arena, sizeof *node);
    if (!node || (anchor.size && !(anchor.data = arena_copy(builder->arena, anchor)))) {
        scap_fail(builder->error, "out of memory");
        return NULL;
    }
    *node = (struct node){.source = builder->source,
                          .text = bytes_of(""),
                          .line = (uint32_t)builder->event.start_mark.line,
                          .column = (uint32_t)builder->event.start_mark.column};
    if (!fill_node(builder, node, depth) || !count_node(builder, node))
        return NULL;
    if (!anchor.size || text_map_put(&builder->anchors, anchor, node))
        return node;
    scap_fail(builder->error, "out of memory");
    return NULL;
}

static bool read_documents(struct builder *builder, struct node *documents)
{
    while (advance(builder)) {
        if (builder->event.type == YAML_STREAM_END_EVENT)
            return true;
        if (builder->event.type == YAML_STREAM_START_EVENT)
            builder->source->is_utf8 = builder->event.data.stream_start.encoding == YAML_UTF8_ENCODING;
        if (builder->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        const struct node *document = advance(builder) ? read_node(builder, 0) : NULL;
        if (!document || !add_child(builder, documents, document))
            return false;
    }
    return false;
}

const struct node *source_parse(struct arena *arena, const char *name, struct scap_bytes text,
                                struct scap_error *error)
{
    struct builder builder = {
        .arena = arena, .source = arena_take(arena, sizeof(struct source)), .error = error};
    struct node *documents = arena_take(arena, sizeof *documents);
    struct source source = {.name = arena_copy(arena, bytes_of(name)),
                            .text = {arena_copy(arena, text), text.size}};
    if (!builder.source || !documents || !source.name || !source.text.data ||
        !yaml_parser_initialize(&builder.yaml)) {
        scap_fail(error, "out of memory");
        return NULL;
    }
    *builder.source = source;
    yaml_parser_set_input_string(&builder.yaml, (const unsigned char *)source.text.data, source.text.size);
    bool read = read_documents(&builder, documents);
    yaml_event_delete(&builder.event);
    yaml_parser_delete(&builder.yaml);
    text_map_free(&builder.anchors);
    return read ? documents : NULL;
}
