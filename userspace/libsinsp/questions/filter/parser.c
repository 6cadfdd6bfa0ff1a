#include "questions/filter/parser.h"

#include "questions/filter/ascii.h"
#include "questions/filter/call.h"

static struct expr *parse_joined(struct parser *parser, enum expr_kind kind);

struct expr *parser_accept(struct parser *parser, struct expr *expr)
{
    struct scanner *scanner = &parser->scanner;
    if (!expr)
        scanner_out_of_memory(scanner);
    else if (expr->weight > EXPR_WEIGHT_LIMIT)
        scanner_fail(scanner, scanner->at, "this expands to more than %d terms; use sets, as in a in (b, c)",
                     EXPR_WEIGHT_LIMIT);
    else if (expr->choices > EXPR_CHOICE_LIMIT)
        scanner_fail(scanner, scanner->at,
                     "this joins more than %d groups like (a or b) with and; use sets, as in a in (b, c)",
                     EXPR_CHOICE_LIMIT);
    else if (expr->depth > EXPR_DEPTH_LIMIT)
        scanner_fail(scanner, scanner->at, "this expands to more than %d levels; make it flatter",
                     EXPR_DEPTH_LIMIT);
    else if (parser->pool->constant_count > POOL_CONSTANT_LIMIT)
        scanner_fail(scanner, scanner->at, "this expands to more than %d values in all", POOL_CONSTANT_LIMIT);
    else
        return expr;
    return NULL;
}

/* What other languages write for a keyword. */
static const char *meant_keyword(struct scanner *scanner)
{
    struct scap_bytes rest = scanner_rest(scanner), word = scanner_peek_word(scanner);
    if (bytes_start_with(rest, bytes_of("&")) || bytes_equal_in_any_case(word, bytes_of("and")))
        return "and";
    if (bytes_start_with(rest, bytes_of("|")) || bytes_equal_in_any_case(word, bytes_of("or")))
        return "or";
    if (bytes_start_with(rest, bytes_of("!")) || bytes_equal_in_any_case(word, bytes_of("not")))
        return "not";
    return NULL;
}

static void refuse_continuation(struct scanner *scanner, const char *ending)
{
    struct sinsp_suggestion suggestion = {.word = scanner_peek_word(scanner), .best = meant_keyword(scanner)};
    if (!suggestion.best) {
        sinsp_suggest(&suggestion, "and");
        sinsp_suggest(&suggestion, "or");
    } else if (!strcmp(suggestion.best, "not")) {
        suggestion.best = "and not";
    }
    scanner_fail(scanner, scanner->at, "expected and, or, or %s%s", ending,
                 suggestion.best ? "" : "; a value that holds a space needs quotes");
    scanner_suggest(scanner, &suggestion);
}

static struct expr *parse_parenthesised(struct parser *parser)
{
    struct scanner *scanner = &parser->scanner;
    size_t opening = scanner->at - 1;
    struct expr *expr = scanner_descend(scanner) ? parse_joined(parser, EXPR_OR) : NULL;
    if (!expr)
        return NULL;
    scanner->nesting--;
    if (scanner_take(scanner, ")"))
        return expr;
    if (scanner_rest(scanner).size)
        refuse_continuation(scanner, ")");
    else
        scanner_fail(scanner, opening, "this parenthesis is never closed");
    return NULL;
}

/* A word with no dot is no field. */
static struct expr *parse_lone_word(struct parser *parser, struct scap_bytes word)
{
    struct scanner *scanner = &parser->scanner, ahead = *scanner;
    ahead.at += word.size;
    if (operator_comes(&ahead))
        return parse_check(parser);
    if (!parser->names) {
        scanner_fail(scanner, scanner->at, "expected a field and a test, as in proc.name=%.*s", SHOWN(word));
        return NULL;
    }
    struct expr *macro = parser->names->macro(parser, word);
    if (macro)
        scanner->at += word.size;
    return macro;
}

static struct expr *parse_unnegated(struct parser *parser)
{
    struct scanner *scanner = &parser->scanner;
    if (scanner_take(scanner, "("))
        return parse_parenthesised(parser);
    const char *keyword = meant_keyword(scanner);
    if (keyword) {
        scanner_fail(scanner, scanner->at, "expected a field, such as proc.name%s",
                     strcmp(keyword, "not") ? "" : "; did you mean not?");
        return NULL;
    }
    struct scap_bytes word = scanner_peek_word(scanner);
    if (word.size && !memchr(word.data, '.', word.size) && !call_comes(scanner))
        return parse_lone_word(parser, word);
    return parse_check(parser);
}

static struct expr *parse_term(struct parser *parser)
{
    bool negated = false;
    while (scanner_take_word(&parser->scanner, "not"))
        negated = !negated;
    struct expr *expr = parse_unnegated(parser);
    return expr && negated ? parser_accept(parser, expr_around(parser->pool, EXPR_NOT, expr)) : expr;
}

static struct expr *parse_joined(struct parser *parser, enum expr_kind kind)
{
    struct expr **parts = NULL;
    for (size_t count = 0;; count++) {
        struct expr *part = kind == EXPR_OR ? parse_joined(parser, EXPR_AND) : parse_term(parser);
        if (!part)
            return NULL;
        bool continues = scanner_take_word(&parser->scanner, kind == EXPR_OR ? "or" : "and");
        if (!continues && !count)
            return part;
        parts = arena_extend(&parser->pool->arena, parts, count, sizeof(struct expr *));
        if (!parts)
            return parser_accept(parser, NULL);
        parts[count] = part;
        if (!continues)
            return parser_accept(parser, expr_joining(parser->pool, kind, parts, count + 1));
    }
}

struct expr *parse_filter(struct parser *parser)
{
    struct scanner *scanner = &parser->scanner;
    if (scanner->text.size > FILTER_SIZE_LIMIT) {
        scanner_fail(scanner, 0, "a filter is limited to %zu bytes, and this one has %zu", FILTER_SIZE_LIMIT,
                     scanner->text.size);
        return NULL;
    }
    struct expr *expr = parse_joined(parser, EXPR_OR);
    if (!expr || !scanner_rest(scanner).size)
        return expr;
    if (scanner_take(scanner, ")"))
        scanner_fail(scanner, scanner->at - 1, "this parenthesis closes nothing");
    else
        refuse_continuation(scanner, "the end");
    return NULL;
}
