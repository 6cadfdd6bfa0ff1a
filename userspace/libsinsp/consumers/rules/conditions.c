#include "consumers/rules/conditions.h"

struct definition *compiler_find(const struct compiler *compiler, enum definition_kind kind,
                                 struct scap_bytes name)
{
    return text_map_get(&compiler->definitions->tables[kind].by_name, name);
}

static void refuse_macro_name(struct compiler *compiler, struct scanner *scanner, struct scap_bytes name)
{
    struct sinsp_suggestion suggestion = {.word = name};
    if (compiler_find(compiler, DEFINES_LIST, name)) {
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
    struct definition *macro = compiler_find(compiler, DEFINES_MACRO, name);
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
    compiler->wrong_type = scanner->wrong_type;
}

static void take_notice(struct parser *parser, const char *kind, const char *message)
{
    struct compiler *compiler = parser->names->context;
    notices_add(&compiler->definitions->notices, kind, compiler->origin.nodes[0], compiler->subject, "%s",
                message);
}

struct expr *compile_text(struct compiler *compiler, struct scap_bytes text, struct pieces origin)
{
    if (!text.data) {
        scap_fail(compiler->error, "out of memory");
        return NULL;
    }
    struct parser_names names = {resolve_macro, resolve_list, take_notice, compiler};
    struct parser parser = {.scanner = {.sinsp = compiler->definitions->sinsp,
                                        .text = text,
                                        .nesting = compiler->nesting,
                                        .error = compiler->error},
                            .pool = compiler->pool,
                            .names = &names,
                            .hosts = compiler->hosts};
    struct pieces outer = compiler->origin;
    compiler->origin = origin;
    struct expr *expr = parse_filter(&parser);
    compiler->origin = outer;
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
