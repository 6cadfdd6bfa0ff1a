#include "consumers/rules/conditions.h"

#include "model/handle.h"
#include "questions/filter/ascii.h"

/* The farthest that a word may be from the name of a list for a notice to say so. */
#define LIST_NAME_EDITS 2
#define NAME_COMPARISON_LIMIT 200000

static struct definition *find(const struct compiler *compiler, enum definition_kind kind,
                               struct scap_bytes name)
{
    return text_map_get(&compiler->definitions->tables[kind].by_name, name);
}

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

/* Expands the lists that it holds, and counts its values. */
static bool measure_list(struct compiler *compiler, struct definition *list)
{
    list->literal_count = 0;
    for (size_t i = 0; i < list->items.count; i++) {
        const struct node *item = list->items.nodes[i];
        struct definition *inner = find(compiler, DEFINES_LIST, item->text);
        if (inner && inner->expanding) {
            compiler->placed = true;
            return node_fail(item, list->subject, compiler->error,
                             "the list %s holds itself, in a cycle; the word itself is written '\"%s\"'",
                             item->text.data, item->text.data);
        }
        if (inner && compiler->nesting > FILTER_NESTING_LIMIT)
            return refuse_list(compiler, list, item, "levels of lists", FILTER_NESTING_LIMIT);
        if (inner && !compile_list(compiler, inner))
            return false;
        list->literal_count += inner ? inner->literal_count : 1;
        if (compiler->literal_count + list->literal_count > POOL_CONSTANT_LIMIT)
            return refuse_list(compiler, list, item, "values in all", POOL_CONSTANT_LIMIT);
    }
    return true;
}

bool compile_list(struct compiler *compiler, struct definition *list)
{
    if (list->literals)
        return true;
    list->expanding = true;
    compiler->nesting++;
    bool measured = measure_list(compiler, list);
    compiler->nesting--;
    list->expanding = false;
    if (!measured)
        return false;

    compiler->literal_count += list->literal_count;
    struct literal *end = arena_take(&compiler->definitions->arena, (list->literal_count + 1) * sizeof *end);
    if (!end)
        return scap_fail(compiler->error, "out of memory");
    list->literals = end;
    for (size_t i = 0; i < list->items.count; i++) {
        struct scap_bytes text = list->items.nodes[i]->text;
        const struct definition *inner = find(compiler, DEFINES_LIST, text);
        if (!inner)
            *end++ = literal_of(text);
        for (size_t j = 0; inner && j < inner->literal_count; j++)
            *end++ = inner->literals[j];
    }
    return true;
}

/* The mistyped name of a list is a valid value, so it gets only a notice. */
static void warn_if_near_a_list(struct compiler *compiler, struct scap_bytes word)
{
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
    struct scap_error notice;
    scap_fail(&notice, "%s '%.*s': %.*s names no list and is taken as a value; did you mean %s?",
              compiler->subject.noun, SHOWN(compiler->subject.name), SHOWN(word), suggestion.best);
    fail_printably(&notice, bytes_of(notice.message));
    sinsp_notice(compiler->definitions->sinsp, "%s", notice.message);
}

static bool resolve_list(struct parser *parser, struct scap_bytes name, const struct literal **items,
                         size_t *count)
{
    struct compiler *compiler = parser->names->context;
    struct definition *list = find(compiler, DEFINES_LIST, name);
    if (!list) {
        warn_if_near_a_list(compiler, name);
        return true;
    }
    if (!compile_list(compiler, list))
        return false;
    *items = list->literals;
    *count = list->literal_count;
    return true;
}

static void refuse_macro_name(struct compiler *compiler, struct scanner *scanner, struct scap_bytes name)
{
    struct sinsp_suggestion suggestion = {.word = name};
    if (find(compiler, DEFINES_LIST, name)) {
        scanner_fail(scanner, scanner->at, "%.*s is a list, not a macro; test it as in proc.name in (%.*s)",
                     SHOWN(name), SHOWN(name));
        return;
    }
    definitions_suggest(compiler->definitions, DEFINES_MACRO, &suggestion);
    scanner_fail(scanner, scanner->at, "no macro is named %.*s", SHOWN(name));
    scanner_suggest(scanner, &suggestion);
}

static struct expr *resolve_macro(struct parser *parser, struct scap_bytes name)
{
    struct compiler *compiler = parser->names->context;
    struct scanner *scanner = &parser->scanner;
    struct definition *macro = find(compiler, DEFINES_MACRO, name);
    if (!macro) {
        refuse_macro_name(compiler, scanner, name);
        return NULL;
    }
    if (macro->expanding) {
        scanner_fail(scanner, scanner->at, "the macro %.*s uses itself, in a cycle", SHOWN(name));
        return NULL;
    }
    if (!scanner_descend(scanner))
        return NULL;
    unsigned outer_nesting = compiler->nesting;
    compiler->nesting = scanner->nesting--;
    struct expr *expr = compile_macro(compiler, macro);
    compiler->nesting = outer_nesting;
    return expr;
}

static void place_error(struct compiler *compiler, const struct scanner *scanner, struct pieces origin)
{
    size_t offset = scanner->at, piece = 0;
    while (piece + 1 < origin.count && offset > origin.nodes[piece]->text.size)
        offset -= origin.nodes[piece++]->text.size + 1;
    const struct node *node = origin.nodes[piece];
    bool is_as_written = origin.count > 1 || node->text.data == scanner->text.data;
    struct node place = is_as_written ? node_at_offset(node, offset) : *node;
    node_fail(&place, compiler->subject, compiler->error, "%s", compiler->error->message);
    scanner_show_place(scanner);
    compiler->placed = true;
    compiler->unknown_field = scanner->unknown_field;
}

struct expr *compile_text(struct compiler *compiler, struct scap_bytes text, struct pieces origin)
{
    if (!text.data) {
        scap_fail(compiler->error, "out of memory");
        return NULL;
    }
    struct parser_names names = {resolve_macro, resolve_list, compiler};
    struct parser parser = {.scanner = {.sinsp = compiler->definitions->sinsp,
                                        .text = text,
                                        .nesting = compiler->nesting,
                                        .error = compiler->error},
                            .pool = compiler->pool,
                            .names = &names,
                            .hosts = compiler->hosts};
    struct expr *expr = parse_filter(&parser);
    if (!expr && !compiler->placed)
        place_error(compiler, &parser.scanner, origin);
    return expr;
}

static struct expr *compile_condition(struct compiler *compiler, const struct definition *definition)
{
    struct subject outer = compiler->subject;
    compiler->subject = definition->subject;
    struct expr *expr = compile_text(
        compiler, pieces_join(definition->condition, &compiler->definitions->arena), definition->condition);
    compiler->subject = outer;
    return expr;
}

struct expr *compile_macro(struct compiler *compiler, struct definition *macro)
{
    if (!macro->expr) {
        macro->expanding = true;
        macro->expr = compile_condition(compiler, macro);
        macro->expanding = false;
    }
    return macro->expr;
}

/* If the mistake lies in a macro or a list, the message goes on to name the rule. */
static void name_rule(struct compiler *compiler, const struct definition *rule)
{
    struct scap_error mistake = *compiler->error, user;
    node_fail(rule->item, rule->subject, &user, "%s", "");
    if (!strstr(mistake.message, strstr(user.message, ": rule '")))
        scap_fail(compiler->error, "%s\n%sthis rule uses it", mistake.message, user.message);
}

static struct expr *with_exceptions(struct compiler *compiler, const struct definition *rule,
                                    struct expr *condition)
{
    struct pool *pool = compiler->pool;
    struct expr **parts = arena_take(&pool->arena, (rule->exception_count + 1) * sizeof(struct expr *));
    struct expr *whole = NULL;
    if (parts) {
        size_t count = 0;
        parts[count++] = condition;
        for (size_t i = 0; i < rule->exception_count; i++) {
            struct expr *excepted = NULL;
            if (!compile_exception(compiler, &rule->exceptions[i], &excepted))
                return NULL;
            if (excepted)
                parts[count++] = expr_around(pool, EXPR_NOT, excepted);
        }
        whole = expr_joining(pool, EXPR_AND, parts, count);
    }
    if (!condition->uses_direction)
        whole = expr_around(pool, EXPR_ONCE, whole);
    struct parser parser = {.scanner = {.error = compiler->error}, .pool = pool};
    if (parser_accept(&parser, whole))
        return whole;
    node_fail(rule->item, rule->subject, compiler->error, "%s", compiler->error->message);
    return NULL;
}

struct expr *compile_rule(struct compiler *compiler, const struct definition *rule)
{
    compiler->subject = rule->subject;
    struct expr *condition = compile_condition(compiler, rule);
    struct expr *whole = condition ? with_exceptions(compiler, rule, condition) : NULL;
    if (!whole)
        name_rule(compiler, rule);
    return whole;
}
