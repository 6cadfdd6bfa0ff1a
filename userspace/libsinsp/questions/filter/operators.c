/* The syntax of a check: its operator, and the value, list or field on its right. */
#include "questions/filter/ascii.h"
#include "questions/filter/call.h"
#include "questions/filter/check.h"
#include "questions/filter/leniency.h"
#include "questions/filter/transform.h"
#include "questions/filter/written.h"

/* A symbol comes before those that it starts with. */
static const struct spelling spellings[] = {
    {"==", OP_EQUAL, TAKES_VALUE, "nfsba"},
    {"=", OP_EQUAL, TAKES_VALUE, "nfsba"},
    {"!=", OP_DIFFERENT, TAKES_VALUE, "nfsba"},
    {"<=", OP_AT_MOST, TAKES_VALUE, "nfs"},
    {"<", OP_LESS, TAKES_VALUE, "nfs"},
    {">=", OP_AT_LEAST, TAKES_VALUE, "nfs"},
    {">", OP_GREATER, TAKES_VALUE, "nfs"},
    {"in", OP_EQUAL, TAKES_LIST, "nfsbal"},
    {"intersects", OP_INTERSECTS, TAKES_LIST, "nfsbal"},
    {"exists", OP_EXISTS, TAKES_NOTHING, "nfsbal"},
    {"contains", OP_CONTAINS, TAKES_VALUE, "sb"},
    {"icontains", OP_ICONTAINS, TAKES_VALUE, "s"},
    {"bcontains", OP_CONTAINS, TAKES_HEX, "sb"},
    {"startswith", OP_STARTSWITH, TAKES_VALUE, "sb"},
    {"bstartswith", OP_STARTSWITH, TAKES_HEX, "sb"},
    {"endswith", OP_ENDSWITH, TAKES_VALUE, "sb"},
    {"glob", OP_GLOB, TAKES_VALUE, "s"},
    {"iglob", OP_IGLOB, TAKES_VALUE, "s"},
    {"pmatch", OP_PMATCH, TAKES_LIST, "s"},
    {"regex", OP_REGEX, TAKES_VALUE, "s"},
    {0},
};

static const struct {
    const char *foreign, *meant;
} foreign_spellings[] = {{"like", "glob"}, {"matches", "regex"}, {"match", "regex"}, {"has", "contains"},
                         {"is", "="},      {"eq", "="},          {"equals", "="},    {"ne", "!="}};

static const struct spelling *take_operator(struct scanner *scanner)
{
    struct scap_bytes rest = scanner_rest(scanner);
    for (const struct spelling *spelling = spellings; spelling->text && rest.size; spelling++) {
        const char *text = spelling->text;
        if (text[0] == rest.data[0] &&
            (is_letter(text[0]) ? scanner_take_word(scanner, text) : scanner_take(scanner, text)))
            return spelling;
    }
    return NULL;
}

bool operator_comes(struct scanner *scanner)
{
    struct scanner ahead = *scanner;
    scanner_take_word(&ahead, "not");
    return take_operator(&ahead) != NULL;
}

static bool refuse_operator(struct scanner *scanner, const struct sinsp_field *field)
{
    struct sinsp_suggestion suggestion = {.word = scanner_peek_word(scanner)};
    if (field->kind == SINSP_BOOL)
        return scanner_fail(scanner, scanner->at, "expected an operator; did you mean %s=true?", field->text);
    for (const struct spelling *spelling = spellings; spelling->text; spelling++)
        if (is_letter(spelling->text[0]) && !bytes_are(suggestion.word, "or"))
            sinsp_suggest(&suggestion, spelling->text);
    for (size_t i = 0; i < sizeof foreign_spellings / sizeof *foreign_spellings; i++)
        if (bytes_equal_in_any_case(suggestion.word, bytes_of(foreign_spellings[i].foreign)))
            suggestion.best = foreign_spellings[i].meant;
    scanner_fail(scanner, scanner->at, "expected an operator after %s, such as =, in, contains or exists",
                 field->text);
    return scanner_suggest(scanner, &suggestion);
}

static bool check_applies(struct scanner *scanner, const struct written_check *written, size_t at)
{
    static const struct {
        char letter;
        const char *noun, *remedy;
    } kinds[] = {
        [SINSP_BOOL] = {'f', "true or false", "= or !="},
        [SINSP_STRING] = {'s', "a string", ""},
        [SINSP_BUFFER] = {'b', "raw bytes", "=, contains, startswith or endswith, or test evt.arg.data"},
        [SINSP_ADDRESS] = {'a', "an address", "=, != or in, or give a network to fd.net"},
        [SINSP_LIST] = {'l', "a list", "in, intersects or exists"},
        [SINSP_SIGNED] = {'n', "a number", "=, !=, <, <=, >, >= or in"},
    };
    unsigned kind = written->field->kind;
    if (kind == SINSP_VARYING)
        return true;
    if (!kinds[kind].letter)
        kind = SINSP_SIGNED;
    if (strchr(written->spelling->applies_to, kinds[kind].letter))
        return true;
    scanner->wrong_type = true;
    return scanner_fail(scanner, at, "%s is %s, which %s does not apply to; use %s", written->field->text,
                        kinds[kind].noun, written->spelling->text, kinds[kind].remedy);
}

static bool add_literal(struct parser *parser, struct arena *arena, struct written_check *written,
                        struct literal literal)
{
    if (written->literal_count >= POOL_CONSTANT_LIMIT)
        return scanner_fail(&parser->scanner, literal.at, "this expands to more than %d values",
                            POOL_CONSTANT_LIMIT);
    written->literals = arena_extend(arena, written->literals, written->literal_count, sizeof literal);
    if (!written->literals)
        return scanner_out_of_memory(&parser->scanner);
    written->literals[written->literal_count++] = literal;
    return true;
}

/* Adds a value, or all those of the list that it names. */
static bool add_member(struct parser *parser, struct arena *arena, struct written_check *written,
                       struct literal member)
{
    const struct literal *items = NULL;
    size_t count = 0;
    if (parser->names && !member.quote && !parser->names->list(parser, member.text, &items, &count))
        return false;
    if (!items)
        return add_literal(parser, arena, written, member);
    for (size_t i = 0; i < count; i++) {
        struct literal item = items[i];
        item.at = member.at;
        if (!add_literal(parser, arena, written, item))
            return false;
    }
    return true;
}

/* Falco pastes a list wherever its name stands, so a list of one item can be the value of any operator. */
static bool add_lone_value(struct parser *parser, struct arena *arena, struct written_check *written,
                           struct literal value)
{
    if (!add_member(parser, arena, written, value))
        return false;
    if (written->literal_count == 1)
        return true;
    parser_notice(
        parser, NULL,
        "%s takes one value, so %.*s is taken as a word and not as the list; did you mean in (%.*s)?",
        written->spelling->text, SHOWN(value.text), SHOWN(value.text));
    written->literal_count = 0;
    return add_literal(parser, arena, written, value);
}

static bool parse_list(struct parser *parser, struct arena *arena, struct written_check *written)
{
    struct scanner *scanner = &parser->scanner;
    if (!scanner_take(scanner, "("))
        return scanner_fail(scanner, scanner->at, "expected values in parentheses, as in %s %s (a, b)",
                            written->field->text, written->spelling->text);
    size_t opening = scanner->at - 1;
    if (scanner_take(scanner, ")"))
        return true;
    do {
        struct literal member;
        if (!scanner_literal(scanner, true, &member) || !add_member(parser, arena, written, member))
            return false;
    } while (scanner_take(scanner, ","));
    if (scanner_take(scanner, ")"))
        return true;
    if (!scanner_rest(scanner).size)
        return scanner_fail(scanner, opening, "this parenthesis is never closed");
    return scanner_fail(scanner, scanner->at,
                        "expected a comma or ); a value that holds a space needs quotes");
}

static bool take_quantifier(struct scanner *scanner, enum check_quantifier *quantifier)
{
    static const char *const names[] = {[ANY_OF] = "anyof", [ALL_OF] = "allof", [ONE_OF] = "oneof"};
    for (unsigned i = 0; i < sizeof names / sizeof *names; i++) {
        struct scanner ahead = *scanner;
        if (scanner_take_word(&ahead, names[i]) && scanner_take(&ahead, "(")) {
            scanner->at = ahead.at - 1;
            *quantifier = i;
            return true;
        }
    }
    return false;
}

static bool parse_value(struct parser *parser, struct arena *arena, struct written_check *written)
{
    struct scanner *scanner = &parser->scanner;
    if (scanner_take(scanner, "(")) {
        bool is_equality = written->spelling->op == OP_EQUAL || written->spelling->op == OP_DIFFERENT;
        const char *set = written->spelling->op == OP_EQUAL ? "in" : "not in";
        return scanner_fail(scanner, scanner->at - 1, "%s takes one value; did you mean %s%s (...)?",
                            written->spelling->text, is_equality ? set : written->spelling->text,
                            is_equality ? "" : " anyof");
    }
    struct literal value;
    if (!scanner_literal(scanner, false, &value))
        return false;
    if (!value.quote && !value.text.size)
        return scanner_fail(scanner, value.at, "expected a value after %s; the empty text is written \"\"",
                            written->spelling->text);
    if (!value.quote && value.text.data[0] == '=')
        return scanner_fail(scanner, value.at, "a value that starts with = needs quotes");
    return add_lone_value(parser, arena, written, value);
}

static struct sinsp_field *parse_owned_operand(struct parser *parser)
{
    struct sinsp_field *field = parse_operand(&parser->scanner);
    if (!field || !transform_is_call(field) || pool_own_field(parser->pool, field))
        return field;
    scanner_out_of_memory(&parser->scanner);
    return NULL;
}

static bool parse_other_field(struct parser *parser, struct check *check)
{
    struct scanner *scanner = &parser->scanner;
    if (!scanner_take(scanner, "val(")) {
        check->other = parse_owned_operand(parser);
        return check->other != NULL;
    }
    check->other = scanner_field(scanner);
    return check->other && (scanner_take(scanner, ")") || scanner_fail(scanner, scanner->at, "expected )"));
}

static bool check_comparable(struct scanner *scanner, const struct written_check *written,
                             const struct sinsp_field *other, size_t at)
{
    const struct spelling *spelling = written->spelling;
    if (spelling->op == OP_REGEX || spelling->op == OP_PMATCH || spelling->shape == TAKES_HEX)
        return scanner_fail(scanner, at, "%s needs a constant, not a field", spelling->text);
    enum family left = family_of(written->field->kind), right = family_of(other->kind);
    if (spelling->shape == TAKES_LIST ? right == FAMILY_LIST && (left == FAMILY_LIST || left == FAMILY_TEXT)
                                      : left == right)
        return true;
    return scanner_fail(scanner, at, "the types of %s and %s cannot be compared with %s",
                        written->field->text, other->text, spelling->text);
}

static struct expr *parse_against_field(struct parser *parser, const struct written_check *written,
                                        size_t field_at)
{
    struct scanner *scanner = &parser->scanner;
    struct check check = {.field = written->field, .op = (uint8_t)written->spelling->op};
    size_t at = scanner->at;
    if (!require_plain_value(scanner, check.field, field_at) || !parse_other_field(parser, &check) ||
        !require_plain_value(scanner, check.other, at) ||
        !check_comparable(scanner, written, check.other, at))
        return NULL;
    if (check.field->kind == SINSP_LIST && check.op == OP_EQUAL)
        check.op = OP_SUBSET;
    return parser_accept(parser, expr_of_check(parser->pool, &check));
}

static struct expr *parse_right_side(struct parser *parser, struct written_check *written, size_t field_at)
{
    struct scanner *scanner = &parser->scanner;
    enum operand_shape shape = written->spelling->shape;
    if (shape == TAKES_NOTHING)
        return type_check(parser, written);
    struct scap_bytes rest = scanner_rest(scanner);
    if (bytes_start_with(rest, bytes_of("val(")) || transform_starts(rest))
        return parse_against_field(parser, written, field_at);

    struct arena arena = {0};
    bool is_list = shape == TAKES_LIST || take_quantifier(scanner, &written->quantifier);
    bool parsed = is_list ? parse_list(parser, &arena, written) : parse_value(parser, &arena, written);
    struct expr *expr = parsed ? type_check(parser, written) : NULL;
    scanner->wrong_type = parsed && !expr && parser->pool->constant_count <= POOL_CONSTANT_LIMIT;
    arena_free(&arena);
    return expr;
}

/* Like any operator, `not in` is false where the field is absent. */
static struct expr *not_in(struct parser *parser, struct sinsp_field *field, struct expr *in)
{
    struct expr *parts[] = {expr_of_check(parser->pool, &(struct check){.field = field, .op = OP_EXISTS}),
                            expr_around(parser->pool, EXPR_NOT, in)};
    /* A stateful field must be read once, and it is never absent. */
    return parser_accept(parser, in->stateful ? parts[1] : expr_joining(parser->pool, EXPR_AND, parts, 2));
}

/* From the operator on. */
static struct expr *parse_test(struct parser *parser, struct sinsp_field *field, size_t field_at)
{
    struct scanner *scanner = &parser->scanner;
    struct written_check written = {.field = field};
    if (!field)
        return NULL;
    bool negated = scanner_take_word(scanner, "not");
    scanner_rest(scanner);
    size_t operator_at = scanner->at;
    written.spelling = take_operator(scanner);
    if (!written.spelling) {
        refuse_operator(scanner, written.field);
        return NULL;
    }
    if (negated && strcmp(written.spelling->text, "in") != 0) {
        scanner_fail(scanner, operator_at, "only in can follow not here; did you mean not %s %s?",
                     written.field->text, written.spelling->text);
        return NULL;
    }
    if (!check_applies(scanner, &written, operator_at))
        return NULL;
    written.quantifier = written.spelling->op == OP_DIFFERENT ? ALL_OF : ANY_OF;
    struct expr *expr = parse_right_side(parser, &written, field_at);
    return expr && negated ? not_in(parser, field, expr) : expr;
}

/* The test is read as one of a text, which takes every operator. An empty set, which never holds, replaces
 * it. */
static struct expr *parse_absent(struct parser *parser, struct scap_bytes name)
{
    struct scanner *scanner = &parser->scanner;
    size_t field_at = scanner->at;
    scanner->at += name.size;
    parser_notice(parser, NULL, "no event has %.*s, so every test of it is false", SHOWN(name));
    if (!parse_test(parser, sinsp_field(scanner->sinsp, "proc.cmdline", scanner->error), field_at))
        return NULL;
    struct check never = {.field = sinsp_field(scanner->sinsp, "evt.type", scanner->error), .op = OP_EQUAL};
    return parser_accept(parser, never.field ? expr_of_check(parser->pool, &never) : NULL);
}

struct expr *parse_check(struct parser *parser)
{
    struct scanner *scanner = &parser->scanner;
    struct scap_bytes name = scanner_rest(scanner);
    size_t field_at = scanner->at;
    name.size = parser->names ? absent_field_size(scanner->sinsp, name) : 0;
    struct expr *expr =
        name.size ? parse_absent(parser, name) : parse_test(parser, parse_owned_operand(parser), field_at);
    struct scap_bytes text = {scanner->text.data + field_at, scanner->at - field_at};
    return expr ? pool_share(parser->pool, text, expr) : NULL;
}
