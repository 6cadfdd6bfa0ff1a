#include "consumers/rules/definitions.h"

#include "consumers/rules/priority.h"
#include "questions/filter/ascii.h"

enum change {
    CHANGE_REPLACE,
    CHANGE_APPEND,
};

/* One item of a file, on its way into the tables. */
struct reading {
    struct definitions *definitions;
    enum definition_kind kind;
    const struct node *item;
    struct subject subject;
    struct definition *definition;
    struct scap_error *error;
};

struct key {
    const char *name;
    unsigned kinds; /* bit n: definitions of kind n have it */
    bool required, appendable;
    /* NULL for a key that is accepted and means nothing here. */
    bool (*apply)(struct reading *reading, const struct node *value, enum change change);
};

static const char *const nouns[DEFINITION_KINDS] = {"rule", "macro", "list"};
static const char *const requirement_keys[] = {"required_engine_version", "required_plugin_versions"};

#define REFUSE(reading, node, ...) node_fail(node, (reading)->subject, (reading)->error, __VA_ARGS__)
#define NOTICE(reading, node, ...)                                                                           \
    notices_add(&(reading)->definitions->notices, NULL, node, (reading)->subject, __VA_ARGS__)

/* Of each kind. */
#define DEFINITION_LIMIT 100000

static bool add_piece(struct reading *reading, struct pieces *pieces, const struct node *node)
{
    pieces->nodes =
        arena_extend(&reading->definitions->arena, pieces->nodes, pieces->count, sizeof(struct node *));
    if (!pieces->nodes)
        return scap_fail(reading->error, "out of memory");
    pieces->nodes[pieces->count++] = node;
    return true;
}

static bool require_text(struct reading *reading, const struct node *node)
{
    return node->kind == NODE_TEXT ||
           REFUSE(reading, node,
                  "expected a text; put quotes around one that holds \": \" or starts with [ or {");
}

static bool require_sequence(struct reading *reading, const struct node *node)
{
    return node->kind == NODE_SEQUENCE || node_is_null(node) ||
           REFUSE(reading, node, "expected a sequence, such as [a, b]");
}

static bool change_text(struct reading *reading, struct pieces *pieces, const struct node *value,
                        enum change change)
{
    if (change == CHANGE_REPLACE)
        *pieces = (struct pieces){0};
    return require_text(reading, value) && add_piece(reading, pieces, value);
}

static bool change_texts(struct reading *reading, struct pieces *pieces, const struct node *value,
                         enum change change)
{
    if (change == CHANGE_REPLACE)
        *pieces = (struct pieces){0};
    for (uint32_t i = 0; i < value->count && value->kind == NODE_SEQUENCE; i++)
        if (!change_text(reading, pieces, value->children[i], CHANGE_APPEND))
            return false;
    return require_sequence(reading, value);
}

static bool read_flag(struct reading *reading, const struct node *value, bool *flag)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "n", "y"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        *flag = i % 2;
        if (bytes_equal_in_any_case(bytes_trimmed(value->text), bytes_of(words[i])))
            return true;
    }
    return REFUSE(reading, value, "expected true or false");
}

static bool apply_condition(struct reading *reading, const struct node *value, enum change change)
{
    return change_text(reading, &reading->definition->condition, value, change);
}

static bool apply_output(struct reading *reading, const struct node *value, enum change change)
{
    return change_text(reading, &reading->definition->output, value, change);
}

static bool apply_items(struct reading *reading, const struct node *value, enum change change)
{
    reading->definition->earlier_count = reading->definitions->tables[DEFINES_LIST].count;
    return change_texts(reading, &reading->definition->items, value, change);
}

static bool apply_tags(struct reading *reading, const struct node *value, enum change change)
{
    return change_texts(reading, &reading->definition->tags, value, change);
}

static bool apply_priority(struct reading *reading, const struct node *value, enum change change)
{
    (void)change;
    return priority_parse(value->text, &reading->definition->severity, reading->error) ||
           REFUSE(reading, value, "%s", reading->error->message);
}

static bool apply_enabled(struct reading *reading, const struct node *value, enum change change)
{
    (void)change;
    bool enabled;
    if (!read_flag(reading, value, &enabled))
        return false;
    reading->definition->disabled = !enabled;
    return true;
}

static bool apply_skip(struct reading *reading, const struct node *value, enum change change)
{
    (void)change;
    return read_flag(reading, value, &reading->definition->skip_if_unknown);
}

static bool apply_capture(struct reading *reading, const struct node *value, enum change change)
{
    (void)change;
    reading->definition->has_capture_key = true;
    return read_flag(reading, value, &reading->definition->captures);
}

static bool apply_capture_duration(struct reading *reading, const struct node *value, enum change change)
{
    (void)change;
    struct scap_bytes digits = bytes_trimmed(value->text);
    uint64_t milliseconds = 0;
    size_t at = 0;
    for (; at < digits.size && digits.data[at] >= '0' && digits.data[at] <= '9' && milliseconds <= UINT32_MAX;
         at++)
        milliseconds = 10 * milliseconds + (uint64_t)(digits.data[at] - '0');
    reading->definition->capture_ns = milliseconds * (SCAP_NS_PER_SECOND / 1000);
    return (at && at == digits.size && milliseconds <= UINT32_MAX) ||
           REFUSE(reading, value, "expected a whole number of milliseconds, such as 5000");
}

static bool apply_source(struct reading *reading, const struct node *value, enum change change)
{
    (void)change;
    reading->definition->source = node_is_null(value) ? NULL : value;
    return require_text(reading, value);
}

/* As in Falco, a key that is unknown or repeated is no mistake. `suggestion` has been offered the known ones.
 */
static void check_key(struct reading *reading, const struct node *mapping, uint32_t index,
                      const struct sinsp_suggestion *suggestion)
{
    const struct node *key = mapping->children[index];
    if (!suggestion->best)
        NOTICE(reading, key, "ignoring the unknown key %.*s", SHOWN(key->text));
    else if (!bytes_are(key->text, suggestion->best))
        NOTICE(reading, key, "ignoring the unknown key %.*s; did you mean %s?", SHOWN(key->text),
               suggestion->best);
    else if (node_get(mapping, key->text.data) != mapping->children[index + 1])
        NOTICE(reading, key, "%.*s is given twice, and the first counts; a new item starts with a dash",
               SHOWN(key->text));
}

/* Like sinsp_suggest(), but the word itself beats its spellings in other cases. */
static void offer(struct sinsp_suggestion *suggestion, const char *name)
{
    if (bytes_are(suggestion->word, name))
        *suggestion = (struct sinsp_suggestion){.word = suggestion->word, .best = name};
    else if (!suggestion->best || suggestion->distance)
        sinsp_suggest(suggestion, name);
}

static bool check_exception_keys(struct reading *reading, const struct node *written)
{
    static const char *const known[] = {"name", "fields", "comps", "values"};
    if (written->kind != NODE_MAPPING || !node_get(written, "name"))
        return REFUSE(reading, written, "an exception needs a name, fields and values");
    for (uint32_t i = 0; i < written->count; i += 2) {
        struct sinsp_suggestion suggestion = {.word = written->children[i]->text};
        for (size_t j = 0; j < sizeof known / sizeof *known; j++)
            offer(&suggestion, known[j]);
        check_key(reading, written, i, &suggestion);
    }
    return true;
}

#define EXCEPTION_LIMIT 1000

/* The exception of this name if `may_exist` and there is one, or else a new one. */
static struct exception *find_exception(struct reading *reading, const struct node *name, bool may_exist)
{
    struct definition *rule = reading->definition;
    for (size_t i = 0; may_exist && i < rule->exception_count; i++)
        if (bytes_equal(rule->exceptions[i].name->text, name->text))
            return &rule->exceptions[i];
    if (rule->exception_count == EXCEPTION_LIMIT) {
        REFUSE(reading, name, "a rule is limited to %d exceptions; give one of them many values",
               EXCEPTION_LIMIT);
        return NULL;
    }
    rule->exceptions = arena_extend(&reading->definitions->arena, rule->exceptions, rule->exception_count,
                                    sizeof *rule->exceptions);
    if (!rule->exceptions) {
        scap_fail(reading->error, "out of memory");
        return NULL;
    }
    rule->exceptions[rule->exception_count] = (struct exception){.name = name};
    return &rule->exceptions[rule->exception_count++];
}

static bool same_texts(const struct node *one, const struct node *other)
{
    if (!one || one->count != other->count || !bytes_equal(one->text, other->text))
        return false;
    for (uint32_t i = 0; i < one->count; i++)
        if (!bytes_equal(one->children[i]->text, other->children[i]->text))
            return false;
    return true;
}

static bool add_exception(struct reading *reading, const struct node *written, enum change change)
{
    if (!check_exception_keys(reading, written))
        return false;
    const struct node *name = node_get(written, "name"), *fields = node_get(written, "fields"),
                      *comps = node_get(written, "comps"), *values = node_get(written, "values");
    struct exception *exception = find_exception(reading, name, change == CHANGE_APPEND || !fields);
    if (!exception)
        return false;
    if (!exception->fields) {
        if (!fields)
            return REFUSE(reading, name, "the exception %.*s is new, so it needs fields", SHOWN(name->text));
        exception->fields = fields;
        exception->comps = comps;
    } else if ((fields && !same_texts(exception->fields, fields)) ||
               (comps && !same_texts(exception->comps, comps))) {
        return REFUSE(reading, name,
                      "the exception %.*s exists with other fields or comps; only values can be added",
                      SHOWN(name->text));
    }
    if (values && !require_sequence(reading, values))
        return false;
    for (uint32_t i = 0; values && i < values->count; i++)
        if (!add_piece(reading, &exception->values, values->children[i]))
            return false;
    return true;
}

static bool apply_exceptions(struct reading *reading, const struct node *value, enum change change)
{
    if (change == CHANGE_REPLACE)
        reading->definition->exception_count = 0;
    if (!require_sequence(reading, value))
        return false;
    for (uint32_t i = 0; i < value->count; i++)
        if (!add_exception(reading, value->children[i], change))
            return false;
    return true;
}

enum {
    RULES = 1 << DEFINES_RULE,
    MACROS = 1 << DEFINES_MACRO,
    LISTS = 1 << DEFINES_LIST,
};

static const struct key keys[] = {
    {"condition", RULES | MACROS, .required = true, .appendable = true, apply_condition},
    {"output", RULES, .required = true, .appendable = true, apply_output},
    {"priority", RULES, .required = true, .apply = apply_priority},
    {"items", LISTS, .required = true, .appendable = true, apply_items},
    {"tags", RULES, .appendable = true, apply_tags},
    {"exceptions", RULES, .appendable = true, apply_exceptions},
    {"enabled", RULES, .apply = apply_enabled},
    {"skip-if-unknown-filter", RULES, .apply = apply_skip},
    {"source", RULES | MACROS, .apply = apply_source},
    {"desc", RULES | MACROS | LISTS, .appendable = true},
    {"warn_evttypes", RULES, .apply = NULL},
    {"capture", RULES, .apply = apply_capture},
    {"capture_duration", RULES, .apply = apply_capture_duration},
    {0},
};

static bool has_key(enum definition_kind kind, const struct key *key)
{
    return key->kinds >> kind & 1;
}

static const struct key *find_key(enum definition_kind kind, struct scap_bytes name)
{
    for (const struct key *key = keys; key->name; key++)
        if (has_key(kind, key) && bytes_are(name, key->name))
            return key;
    return NULL;
}

static void check_keys(struct reading *reading)
{
    for (uint32_t i = 0; i < reading->item->count; i += 2) {
        struct sinsp_suggestion suggestion = {.word = reading->item->children[i]->text};
        offer(&suggestion, reading->subject.noun);
        offer(&suggestion, "append");
        offer(&suggestion, "override");
        for (const struct key *key = keys; key->name; key++)
            if (has_key(reading->kind, key))
                offer(&suggestion, key->name);
        check_key(reading, reading->item, i, &suggestion);
    }
}

static bool add_definition(struct reading *reading)
{
    struct arena *arena = &reading->definitions->arena;
    struct definition_table *table = &reading->definitions->tables[reading->kind];
    if (table->count == DEFINITION_LIMIT)
        return REFUSE(reading, reading->item, "a set is limited to %d %ss", DEFINITION_LIMIT,
                      reading->subject.noun);
    reading->definition = arena_take(arena, sizeof *reading->definition);
    table->items = arena_extend(arena, table->items, table->count, sizeof(struct definition *));
    if (!reading->definition || !table->items ||
        !text_map_put(&table->by_name, reading->subject.name, reading->definition))
        return scap_fail(reading->error, "out of memory");
    reading->definition->index = table->count;
    table->items[table->count++] = reading->definition;
    return true;
}

static bool define(struct reading *reading)
{
    if (!reading->definition && !add_definition(reading))
        return false;
    *reading->definition = (struct definition){
        .subject = reading->subject, .item = reading->item, .index = reading->definition->index};
    for (const struct key *key = keys; key->name; key++) {
        if (!has_key(reading->kind, key))
            continue;
        const struct node *value = node_get(reading->item, key->name);
        if (!value && key->required)
            return REFUSE(reading, reading->item, "the key %s is missing", key->name);
        if (value && key->apply && !key->apply(reading, value, CHANGE_REPLACE))
            return false;
    }
    return true;
}

static bool require_earlier(struct reading *reading)
{
    if (reading->definition)
        return true;
    struct sinsp_suggestion suggestion = {.word = reading->subject.name};
    definitions_suggest(reading->definitions, reading->kind, &suggestion);
    if (suggestion.best)
        return REFUSE(reading, reading->item, "no earlier %s has this name; did you mean %s?",
                      reading->subject.noun, suggestion.best);
    return REFUSE(reading, reading->item, "no earlier %s has this name; load the file that defines it first",
                  reading->subject.noun);
}

/* The older way: `append: true` extends what can be extended, and replaces the rest. */
static bool append(struct reading *reading)
{
    for (const struct key *key = keys; key->name; key++) {
        const struct node *value = has_key(reading->kind, key) ? node_get(reading->item, key->name) : NULL;
        if (value && key->apply &&
            !key->apply(reading, value, key->appendable ? CHANGE_APPEND : CHANGE_REPLACE))
            return false;
    }
    return true;
}

static bool override_key(struct reading *reading, const struct node *name, const struct node *how)
{
    const struct key *key = find_key(reading->kind, name->text);
    if (!key)
        return REFUSE(reading, name, "a %s has no %.*s to override", reading->subject.noun,
                      SHOWN(name->text));
    const struct node *value = node_get(reading->item, key->name);
    if (!value)
        return REFUSE(reading, name, "override names %s, which this item does not give", key->name);
    bool appends = key->appendable && bytes_are(how->text, "append");
    if (!appends && !bytes_are(how->text, "replace"))
        return REFUSE(reading, how, "the override of %s must be %s", key->name,
                      key->appendable ? "append or replace" : "replace");
    return !key->apply || key->apply(reading, value, appends ? CHANGE_APPEND : CHANGE_REPLACE);
}

static bool override(struct reading *reading, const struct node *overrides)
{
    if (overrides->kind != NODE_MAPPING)
        return REFUSE(reading, overrides, "expected keys under override, such as condition: append");
    for (uint32_t i = 0; i < overrides->count; i += 2)
        if (node_get(overrides, overrides->children[i]->text.data) == overrides->children[i + 1] &&
            !override_key(reading, overrides->children[i], overrides->children[i + 1]))
            return false;
    for (const struct key *key = keys; key->name; key++) {
        const struct node *value = has_key(reading->kind, key) ? node_get(reading->item, key->name) : NULL;
        if (value && key->apply && key->apply != apply_source && !node_get(overrides, key->name))
            return REFUSE(reading, value, "say under override whether to append or replace %s", key->name);
    }
    return true;
}

/* Whether the item says all that a first definition must, and appends to nothing. */
static bool stands_alone(const struct reading *reading, const struct node *overrides)
{
    for (const struct key *key = keys; key->name; key++)
        if (has_key(reading->kind, key) && key->required && !node_get(reading->item, key->name))
            return false;
    for (uint32_t i = 1; i < overrides->count; i += 2)
        if (!bytes_are(overrides->children[i]->text, "replace"))
            return false;
    return overrides->kind == NODE_MAPPING;
}

static bool only_switches(const struct reading *reading)
{
    const struct node *item = reading->item;
    return reading->kind == DEFINES_RULE && node_get(item, "enabled") && !node_get(item, "condition") &&
           !node_get(item, "output");
}

static bool read_definition(struct reading *reading, const struct node *name)
{
    if (name->kind != NODE_TEXT || !bytes_trimmed(name->text).size)
        return REFUSE(reading, name, "this %s needs a name", nouns[reading->kind]);
    reading->subject = (struct subject){nouns[reading->kind], name->text};
    reading->definition = text_map_get(&reading->definitions->tables[reading->kind].by_name, name->text);
    const struct node *append_flag = node_get(reading->item, "append");
    const struct node *overrides = node_get(reading->item, "override");
    bool appends = false;
    check_keys(reading);
    if (append_flag && !read_flag(reading, append_flag, &appends))
        return false;
    if (appends && overrides)
        return REFUSE(reading, overrides, "use either append or override, not both");
    if (overrides && (reading->definition || !stands_alone(reading, overrides)))
        return require_earlier(reading) && override(reading, overrides);
    if (appends || only_switches(reading))
        return require_earlier(reading) && append(reading);
    return define(reading);
}

static bool read_item(struct definitions *definitions, const struct node *item, struct scap_error *error)
{
    struct reading reading = {.definitions = definitions, .item = item, .error = error};
    if (node_is_null(item))
        return true;
    if (item->kind != NODE_MAPPING || !item->count)
        return REFUSE(&reading, item, "expected a rule, a macro or a list, as in \"- rule: NAME\"");
    const struct node *name = NULL;
    for (unsigned kind = 0; kind < DEFINITION_KINDS; kind++) {
        const struct node *found = node_get(item, nouns[kind]);
        if (found && name)
            return REFUSE(&reading, found, "this item is a %s already; a new item starts with a dash",
                          nouns[reading.kind]);
        if (found) {
            name = found;
            reading.kind = kind;
        }
    }
    if (name)
        return read_definition(&reading, name);

    struct sinsp_suggestion suggestion = {.word = item->children[0]->text};
    for (size_t i = 0; i < sizeof requirement_keys / sizeof *requirement_keys; i++)
        if (node_get(item, requirement_keys[i]))
            return true;
    for (unsigned kind = 0; kind < DEFINITION_KINDS; kind++)
        sinsp_suggest(&suggestion, nouns[kind]);
    if (!suggestion.best && (node_get(item, "condition") || node_get(item, "items")))
        NOTICE(&reading, item, "ignoring this item, which has no rule, macro or list key with its name");
    else
        check_key(&reading, item, 0, &suggestion);
    return true;
}

bool definitions_read(struct definitions *definitions, const char *name, struct scap_bytes text,
                      struct scap_error *error)
{
    const struct node *documents = source_parse(&definitions->arena, name, text, error);
    for (uint32_t i = 0; documents && i < documents->count; i++) {
        const struct node *document = documents->children[i];
        if (document->kind != NODE_SEQUENCE && !node_is_null(document))
            return node_fail(
                document, (struct subject){0}, error,
                "a rules file is a sequence of items that each start with a dash, as in \"- rule: "
                "NAME\"");
        for (uint32_t j = 0; j < document->count; j++)
            if (!read_item(definitions, document->children[j], error))
                return false;
    }
    return documents != NULL;
}

void definitions_tell(struct definitions *definitions)
{
    notices_tell(&definitions->notices, definitions->sinsp);
    notices_clear(&definitions->notices);
}

void definitions_free(struct definitions *definitions)
{
    for (unsigned kind = 0; kind < DEFINITION_KINDS; kind++)
        text_map_free(&definitions->tables[kind].by_name);
    notices_clear(&definitions->notices);
    arena_free(&definitions->arena);
}

void definitions_suggest(const struct definitions *definitions, enum definition_kind kind,
                         struct sinsp_suggestion *suggestion)
{
    const struct definition_table *table = &definitions->tables[kind];
    for (size_t i = 0; i < table->count; i++)
        sinsp_suggest(suggestion, table->items[i]->subject.name.data);
}

struct scap_bytes pieces_join(struct pieces pieces, struct arena *arena)
{
    if (pieces.count == 1)
        return pieces.nodes[0]->text;
    size_t size = 0;
    for (size_t i = 0; i < pieces.count; i++)
        size += pieces.nodes[i]->text.size + 1;
    char *joined = arena_take(arena, size + 1), *end = joined;
    for (size_t i = 0; joined && i < pieces.count; i++) {
        if (i)
            *end++ = ' ';
        memcpy(end, pieces.nodes[i]->text.data, pieces.nodes[i]->text.size);
        end += pieces.nodes[i]->text.size;
    }
    return (struct scap_bytes){joined, (size_t)(end - joined)};
}
