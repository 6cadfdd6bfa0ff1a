#include "questions/filter/transform.h"

#include "questions/filter/ascii.h"
#include "questions/filter/call.h"

#include <stdlib.h>

/* With the limit on nesting, this also bounds how much longer a result is than its inputs. */
#define CALL_SIZE_LIMIT 4096

static bool extract_call(struct sinsp_field *field, struct sinsp_event *event, struct sinsp_value *value)
{
    struct call *call = (struct call *)field;
    field->scratch.size = 0;
    value->kind = field->kind;
    return call->transformer->apply(call, event, value);
}

bool transform_is_call(const struct sinsp_field *field)
{
    return field->row->extract == extract_call;
}

void transform_free(struct sinsp_field *field)
{
    if (!field || !transform_is_call(field))
        return;
    struct call *call = (struct call *)field;
    for (size_t i = 0; i < call->input_count; i++)
        transform_free(call->inputs[i].field);
    sinsp_text_free(&field->scratch);
    sinsp_text_free(&call->list);
    arena_free(&call->arena);
    free(call);
}

bool transform_may_exist(const struct sinsp_field *field, unsigned type)
{
    if (!transform_is_call(field))
        return field_may_exist(field, type);
    const struct call *call = (const struct call *)field;
    for (size_t i = 0; i < call->input_count; i++)
        if (call->inputs[i].field && !transform_may_exist(call->inputs[i].field, type))
            return false;
    return true;
}

static bool is_of_threads(unsigned scope)
{
    return scope == FIELD_OF_THREAD || scope == FIELD_OF_ANCESTRY;
}

unsigned transform_joint_scope(unsigned one, unsigned other)
{
    if (one == other && one != FIELD_OF_TYPE)
        return one;
    return is_of_threads(one) && is_of_threads(other) ? FIELD_OF_ANCESTRY : FIELD_OF_EVENT;
}

bool require_plain_value(struct scanner *scanner, const struct sinsp_field *field, size_t at)
{
    if (field->plurality == FIELD_ONE_VALUE && field->kind != SINSP_VARYING &&
        !(field->row->flags & FIELD_FILTER_ONLY))
        return true;
    return scanner_fail(scanner, at,
                        "%s has no single value of one type, and can only be compared with constants",
                        field->text);
}

static bool misuse(struct scanner *scanner, const struct call *call, size_t at, const char *problem)
{
    return scanner_fail(scanner, at, "%s %s; for example %s", call->transformer->name, problem,
                        call->transformer->example);
}

static bool check_input(struct scanner *scanner, const struct call *call, char wanted,
                        const struct sinsp_field *field, size_t at)
{
    if (!require_plain_value(scanner, field, at))
        return false;
    unsigned kind = field->kind;
    if (wanted == 'l')
        return kind == SINSP_LIST || (field->row->flags & FIELD_WORDS && field->index == FIELD_NO_INDEX) ||
               misuse(scanner, call, at, "needs a list here");
    if (wanted == 'a')
        return kind == SINSP_STRING || kind == SINSP_BUFFER || kind == SINSP_LIST ||
               misuse(scanner, call, at, "needs a string, a buffer or a list");
    if (wanted == 'b')
        return kind == SINSP_STRING || kind == SINSP_BUFFER ||
               misuse(scanner, call, at, "needs a string or a buffer");
    return kind == SINSP_STRING || misuse(scanner, call, at, "needs a string here");
}

static bool parse_input(struct scanner *scanner, struct call *call, char wanted, bool is_member)
{
    struct input *inputs = arena_extend(&call->arena, call->inputs, call->input_count, sizeof *inputs);
    if (!inputs)
        return scanner_out_of_memory(scanner);
    call->inputs = inputs;
    struct input *input = &inputs[call->input_count++];
    input->is_member = is_member;

    bool is_quoted = scanner_at_quote(scanner);
    size_t at = scanner->at;
    if (is_quoted ? wanted != 'q' && wanted != 't' : wanted == 'q')
        return misuse(scanner, call, at, is_quoted ? "needs a field here" : "needs a text in quotes here");
    if (is_quoted) {
        struct literal literal;
        return scanner_literal(scanner, true, &literal) &&
               (literal_decode(&literal, false, &call->arena, &input->text) ||
                scanner_out_of_memory(scanner));
    }
    input->field = parse_operand(scanner);
    return input->field && check_input(scanner, call, wanted, input->field, at);
}

static bool parse_members(struct scanner *scanner, struct call *call)
{
    do {
        if (!parse_input(scanner, call, 't', true))
            return false;
    } while (scanner_take(scanner, ","));
    return scanner_take(scanner, ")") || scanner_fail(scanner, scanner->at, "expected a comma or )");
}

static bool parse_inputs(struct scanner *scanner, struct call *call)
{
    for (const char *wanted = call->transformer->inputs;;) {
        bool is_written_list = *wanted == 'l' && scanner_take(scanner, "(");
        if (!(is_written_list ? parse_members(scanner, call) : parse_input(scanner, call, *wanted, false)))
            return false;
        bool repeats = wanted[1] == '+', may_end = repeats || !wanted[1];
        if (may_end && scanner_take(scanner, ")"))
            return true;
        if (!wanted[1])
            return misuse(scanner, call, scanner->at, "needs ) here");
        if (!scanner_take(scanner, ","))
            return misuse(scanner, call, scanner->at,
                          may_end ? "needs a comma or ) here" : "needs another input");
        wanted += !repeats;
    }
}

static bool parse_option(struct scanner *scanner, struct call *call)
{
    struct scap_bytes rest = bytes_after(scanner->text, scanner->at);
    if (!call->transformer->takes_option || !bytes_start_with(rest, bytes_of("[")))
        return true;
    struct scap_bytes inside = bytes_before(bytes_after(rest, 1), ']');
    bool is_quoted = inside.size == 3 && inside.data[0] == inside.data[2] && strchr("\"'", inside.data[0]);
    if (inside.size + 1 == rest.size || (inside.size != 1 && !is_quoted))
        return scanner_fail(scanner, scanner->at, "expected one option letter in brackets, such as [t]");
    call->option = (struct scap_bytes){arena_copy(&call->arena, bytes_after(inside, is_quoted)), 1};
    scanner->at += inside.size + 2;
    return call->option.data || scanner_out_of_memory(scanner);
}

/* Makes the row say of the call all that is true of its inputs. */
static void inherit_from_inputs(struct call *call)
{
    struct field_row *row = &call->row;
    bool first = true;
    row->flags = FIELD_OF_TABLES;
    for (size_t i = 0; i < call->input_count; i++) {
        if (!call->inputs[i].field)
            continue;
        const struct field_row *input = call->inputs[i].field->row;
        row->scope = (uint8_t)transform_joint_scope(first ? input->scope : row->scope, input->scope);
        row->needs |= input->needs;
        if (input->presence >= ON_DEATH) /* or the call would not ask for that field's type */
            row->presence = input->presence;
        row->flags |= input->flags & (FIELD_STATEFUL | FIELD_DIRECTION);
        if (!(input->flags & FIELD_OF_TABLES))
            row->flags &= ~FIELD_OF_TABLES;
        first = false;
    }
    row->kind = call->option.size ? SINSP_STRING : call->transformer->kind;
    if (row->kind == SINSP_VARYING && call->inputs[0].field)
        row->kind = call->inputs[0].field->kind;
    call->field.kind = row->kind;
}

static const struct transformer *find_transformer(struct scap_bytes name)
{
    for (const struct transformer *transformer = transformers; transformer->name; transformer++)
        if (bytes_are(name, transformer->name))
            return transformer;
    return NULL;
}

static bool refuse_name(struct scanner *scanner, struct scap_bytes name)
{
    if (bytes_are(name, "val"))
        return scanner_fail(scanner, scanner->at,
                            "val() stands only on the right of an operator, around a field");
    struct sinsp_suggestion suggestion = {.word = name};
    for (const struct transformer *transformer = transformers; transformer->name; transformer++)
        sinsp_suggest(&suggestion, transformer->name);
    scanner_fail(scanner, scanner->at, "no transformer is named %.*s", SHOWN(name));
    return scanner_suggest(scanner, &suggestion);
}

static bool parse_call(struct scanner *scanner, struct call *call)
{
    struct scap_bytes name = scanner_peek_word(scanner);
    size_t start = scanner->at;
    call->transformer = find_transformer(name);
    if (!call->transformer)
        return refuse_name(scanner, name);
    scanner->at += name.size + 1;
    if (!scanner_descend(scanner) || !parse_inputs(scanner, call) || !parse_option(scanner, call))
        return false;
    scanner->nesting--;
    if (scanner->at - start > CALL_SIZE_LIMIT)
        return scanner_fail(scanner, start, "a transformer call is limited to %d bytes", CALL_SIZE_LIMIT);
    call->row.name = call->transformer->name;
    call->field.text = arena_copy(&call->arena, (struct scap_bytes){name.data, scanner->at - start});
    inherit_from_inputs(call);
    return call->field.text || scanner_out_of_memory(scanner);
}

bool call_comes(struct scanner *scanner)
{
    struct scap_bytes name = scanner_peek_word(scanner);
    return name.size && !memchr(name.data, '.', name.size) &&
           bytes_start_with(bytes_after(scanner->text, scanner->at + name.size), bytes_of("("));
}

struct sinsp_field *parse_operand(struct scanner *scanner)
{
    if (!call_comes(scanner))
        return scanner_field(scanner);
    struct call *call = calloc(1, sizeof *call);
    if (!call) {
        scanner_out_of_memory(scanner);
        return NULL;
    }
    call->row.extract = extract_call;
    call->field.row = &call->row;
    call->field.sinsp = scanner->sinsp;
    if (parse_call(scanner, call))
        return &call->field;
    transform_free(&call->field);
    return NULL;
}

bool transform_starts(struct scap_bytes text)
{
    struct scanner scanner = {.text = text};
    return call_comes(&scanner) && !scanner.at && find_transformer(scanner_peek_word(&scanner));
}

struct sinsp_field *transform_parse(struct sinsp *sinsp, struct scap_bytes text, size_t *used,
                                    struct scap_error *error)
{
    struct scanner scanner = {.sinsp = sinsp, .text = text, .error = error};
    struct sinsp_field *field = parse_operand(&scanner);
    *used = scanner.at;
    return field;
}
