/* Gives the values of a written check the type of its field. */
#include "questions/fields/params.h"
#include "questions/fields/services.h"
#include "questions/filter/address.h"
#include "questions/filter/ascii.h"
#include "questions/filter/check.h"
#include "questions/filter/leniency.h"
#include "questions/filter/number.h"
#include "questions/filter/regex.h"
#include "questions/filter/written.h"

#include <scap/schema.h>

#include <stdio.h>

#define PATTERN_SIZE_LIMIT 4096

static const struct number_style styles_of_units[] = {
    [UNIT_MILLISECONDS] = {.ns_per_unit = 1000000},
    [UNIT_SECONDS] = {.ns_per_unit = SCAP_NS_PER_SECOND},
    [UNIT_KIB] = {.bytes_per_unit = 1024},
};

bool add_constant(struct parser *parser, struct check *check, struct constant constant)
{
    check->constants =
        arena_extend(&parser->pool->arena, check->constants, check->constant_count, sizeof constant);
    if (!check->constants)
        return scanner_out_of_memory(&parser->scanner);
    check->constants[check->constant_count++] = constant;
    parser->pool->constant_count++;
    return true;
}

static bool add_integer(struct parser *parser, struct check *check, int64_t number)
{
    return add_constant(parser, check, (struct constant){.value = {.kind = SINSP_SIGNED, .number = number}});
}

static struct number_style style_of(const struct sinsp_field *field)
{
    if (field->row->unit != UNIT_OF_KIND)
        return styles_of_units[field->row->unit];
    if (field->kind == SINSP_DURATION || field->kind == SINSP_TIME)
        return (struct number_style){.ns_per_unit = 1};
    if (field->kind == SINSP_REAL)
        return (struct number_style){.is_real = true};
    return (struct number_style){.bytes_per_unit = 1};
}

static bool refuse_number(struct parser *parser, const struct sinsp_field *field,
                          const struct literal *literal)
{
    bool names_error =
        literal->text.size > 1 && literal->text.data[0] == 'E' && field->row->flags & FIELD_RESULT;
    return scanner_fail(&parser->scanner, literal->at, "%s is numeric, and \"%.*s\" %s%s", field->text,
                        SHOWN(literal->text), parser->scanner.error->message,
                        names_error ? "; did you mean evt.res?" : "");
}

static bool add_number(struct parser *parser, struct check *check, const struct literal *literal)
{
    struct constant constant = {0};
    if (!number_parse(literal->text, style_of(check->field), &constant.value, parser->scanner.error))
        return refuse_number(parser, check->field, literal);
    size_t resume_at = parser->scanner.at;
    if (check->field->kind == SINSP_UNSIGNED && constant.value.kind == SINSP_SIGNED &&
        constant.value.number < 0) {
        scanner_fail(&parser->scanner, literal->at, "%s is never negative", check->field->text);
        if (!parser_forgive(parser, resume_at))
            return false;
    }
    return add_constant(parser, check, constant);
}

static bool add_port(struct parser *parser, struct check *check, const struct literal *literal)
{
    struct sinsp_value number;
    uint16_t port;
    if (number_parse(literal->text, (struct number_style){0}, &number, parser->scanner.error)) {
        if (number.number < 0 || number.number > UINT16_MAX)
            return scanner_fail(&parser->scanner, literal->at, "a port is from 0 to 65535");
        return add_integer(parser, check, number.number);
    }
    if (service_port(parser->scanner.sinsp, literal->text, &port))
        return add_integer(parser, check, port);
    return scanner_fail(&parser->scanner, literal->at,
                        "\"%.*s\" is neither a port number nor the name of a service, such as http",
                        SHOWN(literal->text));
}

static bool add_flag(struct parser *parser, struct check *check, const struct literal *literal)
{
    struct scap_bytes text = literal->text;
    if (bytes_are(text, "true") || bytes_are(text, "false"))
        return add_integer(parser, check, text.data[0] == 't');
    struct sinsp_suggestion suggestion = {.word = text};
    sinsp_suggest(&suggestion, "true");
    sinsp_suggest(&suggestion, "false");
    scanner_fail(&parser->scanner, literal->at, "%s is true or false", check->field->text);
    return scanner_suggest(&parser->scanner, &suggestion);
}

static bool decode_hex(struct parser *parser, const struct literal *literal, struct scap_bytes *bytes)
{
    struct scap_bytes digits = literal->text;
    char *decoded = arena_take(&parser->pool->arena, digits.size / 2 + 1);
    if (!decoded)
        return scanner_out_of_memory(&parser->scanner);
    for (size_t i = 0; i < digits.size; i++) {
        if (digits.size % 2 || digit_value(digits.data[i]) > 15)
            return scanner_fail(&parser->scanner, literal->at, "expected pairs of hex digits, such as 0d0a");
        decoded[i / 2] = (char)((unsigned)(uint8_t)decoded[i / 2] << 4 | digit_value(digits.data[i]));
    }
    *bytes = (struct scap_bytes){decoded, digits.size / 2};
    return true;
}

static bool decode(struct parser *parser, const struct written_check *written, const struct literal *literal,
                   struct scap_bytes *bytes)
{
    if (written->spelling->shape == TAKES_HEX)
        return decode_hex(parser, literal, bytes);
    return literal_decode(literal, written->spelling->op == OP_REGEX, &parser->pool->arena, bytes) ||
           scanner_out_of_memory(&parser->scanner);
}

static bool compile_regex(struct parser *parser, const struct literal *literal, struct constant *constant)
{
    struct scanner *scanner = &parser->scanner;
    size_t offset;
    constant->regex = regex_new(scanner->sinsp, constant->value.bytes, &offset, scanner->error);
    if (!constant->regex)
        return scanner_fail(scanner, literal->at + (literal->quote != 0) + offset, "%s",
                            scanner->error->message);
    return pool_own_regex(parser->pool, constant->regex) || scanner_out_of_memory(scanner);
}

static bool add_text(struct parser *parser, const struct written_check *written, struct check *check,
                     const struct literal *literal)
{
    struct constant constant = {.value = {.kind = SINSP_STRING}};
    if (!decode(parser, written, literal, &constant.value.bytes))
        return false;
    if (check->op >= OP_GLOB && check->op <= OP_REGEX && constant.value.bytes.size > PATTERN_SIZE_LIMIT)
        return scanner_fail(&parser->scanner, literal->at, "a pattern is limited to %d bytes",
                            PATTERN_SIZE_LIMIT);
    if (check->op == OP_REGEX && !compile_regex(parser, literal, &constant))
        return false;
    bool is_equality = check->op == OP_EQUAL || check->op == OP_DIFFERENT;
    if (is_equality && !check_vocabulary(parser, check->field, literal, constant.value.bytes))
        return false;
    return add_constant(parser, check, constant);
}

static bool add_typed(struct parser *parser, const struct written_check *written, struct check *check,
                      const struct literal *literal)
{
    struct scap_bytes text;
    switch (check->field->kind) {
    case SINSP_BOOL:
        return add_flag(parser, check, literal);
    case SINSP_PORT:
        return add_port(parser, check, literal);
    case SINSP_ADDRESS:
        return decode(parser, written, literal, &text) && add_addresses(parser, check, text, literal->at);
    default:
        if (family_of(check->field->kind) == FAMILY_NUMBER)
            return add_number(parser, check, literal);
        return add_text(parser, written, check, literal);
    }
}

/* What the parameters that go by one name or index are, over all event types. */
struct parameter_types {
    bool has_count, has_time, has_mode, has_text;
};

static struct parameter_types parameter_types_of(const struct sinsp_field *field)
{
    struct parameter_types types = {0};
    for (unsigned type = 0; type < SCAP_TYPE_LIMIT; type++) {
        const struct scap_type_info *info = scap_type_info(type);
        unsigned index = info ? field_param_search(field, info) : SCAP_NO_PARAM;
        if (index == SCAP_NO_PARAM)
            continue;
        const struct scap_param_info *param = &info->params[index];
        bool is_time = param->type == SCAP_RELTIME || param->type == SCAP_ABSTIME;
        types.has_time |= is_time;
        types.has_count |= (param->size && !is_time) || param->type == SCAP_DYN;
        types.has_text |= !param->size;
        types.has_mode |= param->type == SCAP_MODE || param->base == SCAP_BASE_OCT;
    }
    return types;
}

/* A time gets a unit only where all parameters of its name count nanoseconds: poll's timeout does not. */
static struct number_style style_of_parameter(struct parameter_types types)
{
    return (struct number_style){.ns_per_unit = types.has_time && !types.has_count,
                                 .bytes_per_unit = types.has_count,
                                 .zero_means_octal = types.has_mode};
}

/* evt.rawarg: one name may be a number in one type of event and a text in another. */
static bool add_raw_arguments(struct parser *parser, const struct written_check *written, struct check *check)
{
    struct parameter_types types = parameter_types_of(check->field);
    bool compares = check->op <= OP_AT_LEAST, has_number = types.has_count || types.has_time;
    for (size_t i = 0; i < written->literal_count; i++) {
        const struct literal *literal = &written->literals[i];
        struct constant number = {0};
        if (!compares && !types.has_text)
            return scanner_fail(&parser->scanner, literal->at, "%s is a number; did you mean %s%s?",
                                check->field->text, check->field->row->twin,
                                check->field->text + strlen(check->field->row->name));
        if (compares && has_number &&
            number_parse(literal->text, style_of_parameter(types), &number.value, parser->scanner.error)) {
            if (!add_constant(parser, check, number))
                return false;
        } else if (!types.has_text) {
            return refuse_number(parser, check->field, literal);
        }
        if (types.has_text && !add_text(parser, written, check, literal))
            return false;
    }
    return true;
}

static struct sinsp_field *raw_twin(const struct sinsp_field *argument)
{
    char name[128];
    struct scap_error ignored;
    size_t used;
    snprintf(name, sizeof name, "%s%s", argument->row->twin, argument->text + strlen(argument->row->name));
    return field_parse(argument->sinsp, bytes_of(name), &used, &ignored);
}

static struct expr *join_two(struct pool *pool, enum expr_kind kind, struct expr *first, struct expr *second)
{
    return expr_joining(pool, kind, (struct expr *[]){first, second}, 2);
}

/* The order of a parameter that is a number is numeric. Equality also holds for the text as it is printed. */
static struct expr *combine_argument_checks(struct parser *parser, struct check *text, struct check *numeric,
                                            bool has_text)
{
    struct pool *pool = parser->pool;
    if (text->op == OP_EQUAL)
        return join_two(pool, EXPR_OR, expr_of_check(pool, numeric), expr_of_check(pool, text));
    if (text->op == OP_DIFFERENT) {
        numeric->op = OP_EQUAL;
        numeric->quantifier = ANY_OF;
        return join_two(pool, EXPR_AND, expr_around(pool, EXPR_NOT, expr_of_check(pool, numeric)),
                        expr_of_check(pool, text));
    }
    if (!has_text)
        return expr_of_check(pool, numeric);
    struct check is_number = {.field = numeric->field, .op = OP_AT_LEAST};
    if (!add_integer(parser, &is_number, INT64_MIN))
        return NULL;
    struct expr *is_text = expr_around(pool, EXPR_NOT, expr_of_check(pool, &is_number));
    return join_two(pool, EXPR_OR, expr_of_check(pool, numeric),
                    join_two(pool, EXPR_AND, is_text, expr_of_check(pool, text)));
}

static bool may_be_numeric(const struct written_check *written, const struct check *check)
{
    if (check->op >= OP_LESS && check->op <= OP_AT_LEAST)
        return true;
    if ((check->op != OP_EQUAL || check->quantifier != ANY_OF) &&
        (check->op != OP_DIFFERENT || check->quantifier != ALL_OF))
        return false;
    for (size_t i = 0; i < written->literal_count; i++) {
        struct scap_bytes text = written->literals[i].text;
        if (text.size && (is_digit(text.data[0]) || text.data[0] == '-' || text.data[0] == '+'))
            return true;
    }
    return false;
}

/* evt.arg is text, but a number on the right is compared with the parameter's own value. */
static struct expr *type_argument(struct parser *parser, const struct written_check *written,
                                  struct check *text)
{
    struct check numeric = {.field = raw_twin(text->field), .op = text->op, .quantifier = text->quantifier};
    struct parameter_types types = parameter_types_of(text->field);
    bool has_number = numeric.field && (types.has_count || types.has_time);
    for (size_t i = 0; has_number && i < written->literal_count; i++) {
        const struct literal *literal = &written->literals[i];
        struct constant number = {0};
        if (number_parse(literal->text, style_of_parameter(types), &number.value, parser->scanner.error)) {
            if (!add_constant(parser, &numeric, number))
                return NULL;
        } else if (text->op >= OP_LESS &&
                   (!types.has_text || (literal->text.size && is_digit(*literal->text.data)))) {
            refuse_number(parser, text->field, literal);
            return NULL;
        }
    }
    return parser_accept(parser, numeric.constant_count
                                     ? combine_argument_checks(parser, text, &numeric, types.has_text)
                                     : expr_of_check(parser->pool, text));
}

static bool settle_operator(struct parser *parser, const struct written_check *written, struct check *check)
{
    const struct sinsp_field *field = check->field;
    size_t at = written->literal_count ? written->literals[0].at : parser->scanner.at;
    if (field->kind == SINSP_LIST && check->op == OP_EQUAL)
        check->op = OP_SUBSET;
    if (field->kind != SINSP_LIST && check->op == OP_INTERSECTS)
        check->op = OP_EQUAL;
    bool is_plain = check->quantifier == (check->op == OP_DIFFERENT ? ALL_OF : ANY_OF);
    if (!is_plain && (field->kind == SINSP_VARYING || field->row->flags & FIELD_HOST_NAME))
        return scanner_fail(&parser->scanner, at, "join several tests of %s with and and or", field->text);
    if (field->row->argument == ARGUMENT_TIME) {
        if (check->op != OP_EQUAL)
            return scanner_fail(&parser->scanner, at, "%s takes = and a distance in milliseconds",
                                field->text);
        check->op = OP_AT_MOST;
    }
    return true;
}

/* Falco gives a failed open the descriptor -1, where fd.num is minus the error number. */
static void adapt_failed_descriptor(struct check *check)
{
    if (check->op <= OP_DIFFERENT && check->constant_count == 1 &&
        check->field->row->flags & FIELD_FD_OR_ERRNO && check->constants->value.number == -1)
        check->op = check->op == OP_EQUAL ? OP_AT_MOST : OP_GREATER;
}

struct expr *type_check(struct parser *parser, const struct written_check *written)
{
    struct check check = {.field = written->field,
                          .op = (uint8_t)written->spelling->op,
                          .quantifier = (uint8_t)written->quantifier};
    if (!settle_operator(parser, written, &check))
        return NULL;
    if (check.field->kind == SINSP_VARYING)
        return add_raw_arguments(parser, written, &check)
                   ? parser_accept(parser, expr_of_check(parser->pool, &check))
                   : NULL;
    for (size_t i = 0; i < written->literal_count; i++)
        if (!add_typed(parser, written, &check, &written->literals[i]))
            return NULL;
    if (check.field->row->twin && may_be_numeric(written, &check))
        return type_argument(parser, written, &check);
    if (parser->names)
        adapt_failed_descriptor(&check);
    if (check.field->row->flags & FIELD_TYPE_NAME && !resolve_event_types(parser, written, &check))
        return NULL;
    return parser_accept(parser, expr_of_check(parser->pool, &check));
}
