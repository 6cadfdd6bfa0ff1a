#include "support/plain_evaluator.h"

#include "ground/bytes.h"
#include "questions/filter/regex.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>

/* The C library stops at a NUL, so each becomes a byte that no test uses. */
static char *string_of(struct scap_bytes bytes)
{
    char *string = calloc(1, bytes.size + 1);
    if (!string)
        abort();
    for (size_t i = 0; i < bytes.size; i++)
        string[i] = (char)(bytes.data[i] ? bytes.data[i] : '\xfe');
    return string;
}

static bool path_starts_with(char *path, char *prefix)
{
    for (char *wanted; (wanted = strtok_r(prefix, "/", &prefix));) {
        const char *found = strtok_r(path, "/", &path);
        if (!found || (strcmp(wanted, found) != 0 && fnmatch(wanted, found, 0) != 0))
            return false;
    }
    return true;
}

static bool pattern_holds(enum check_op op, struct scap_bytes value, struct scap_bytes wanted)
{
    char *text = string_of(value), *pattern = string_of(wanted);
    bool holds;
    if (op == OP_ICONTAINS)
        holds = strcasestr(text, pattern) != NULL;
    else if (op == OP_PMATCH)
        holds = path_starts_with(text, pattern);
    else
        holds = !fnmatch(pattern, text, op == OP_IGLOB ? FNM_CASEFOLD : 0);
    free(text);
    free(pattern);
    return holds;
}

static bool is_text(const struct sinsp_value *value)
{
    return value->kind == SINSP_STRING || value->kind == SINSP_BUFFER;
}

static __int128 integer_of(const struct sinsp_value *value)
{
    return value->kind == SINSP_UNSIGNED ? (__int128)(uint64_t)value->number : value->number;
}

static double real_of(const struct sinsp_value *value)
{
    return value->kind == SINSP_REAL ? value->real : (double)integer_of(value);
}

static int compare(const struct sinsp_value *one, const struct sinsp_value *other)
{
    if (is_text(one)) {
        for (size_t i = 0; i < one->bytes.size && i < other->bytes.size; i++)
            if (one->bytes.data[i] != other->bytes.data[i])
                return (uint8_t)one->bytes.data[i] - (uint8_t)other->bytes.data[i];
        return (int)one->bytes.size - (int)other->bytes.size;
    }
    if (one->kind == SINSP_REAL || other->kind == SINSP_REAL)
        return (real_of(one) > real_of(other)) - (real_of(one) < real_of(other));
    return (integer_of(one) > integer_of(other)) - (integer_of(one) < integer_of(other));
}

static bool is_in_network(struct scap_bytes address, const struct constant *constant)
{
    struct scap_bytes first = constant->value.bytes, last = constant->last.data ? constant->last : first;
    return address.size == first.size && memcmp(address.data, first.data, first.size) >= 0 &&
           memcmp(address.data, last.data, last.size) <= 0;
}

static bool op_holds(enum check_op op, const struct sinsp_value *value, const struct constant *constant)
{
    struct scap_bytes text = value->bytes, wanted = constant->value.bytes;
    if (value->kind == SINSP_ADDRESS)
        return is_in_network(text, constant) == (op == OP_EQUAL);
    if (is_text(value) != is_text(&constant->value))
        return op == OP_DIFFERENT;
    switch (op) {
    case OP_EQUAL:
        return compare(value, &constant->value) == 0;
    case OP_DIFFERENT:
        return compare(value, &constant->value) != 0;
    case OP_LESS:
        return compare(value, &constant->value) < 0;
    case OP_AT_MOST:
        return compare(value, &constant->value) <= 0;
    case OP_GREATER:
        return compare(value, &constant->value) > 0;
    case OP_AT_LEAST:
        return compare(value, &constant->value) >= 0;
    case OP_CONTAINS:
        return !wanted.size || (text.size && memmem(text.data, text.size, wanted.data, wanted.size));
    case OP_STARTSWITH:
        return bytes_start_with(text, wanted);
    case OP_ENDSWITH:
        return bytes_end_with(text, wanted);
    case OP_REGEX:
        return regex_matches(constant->regex, text);
    default:
        return pattern_holds(op, text, wanted);
    }
}

static bool is_in_set(const struct check *check, const struct sinsp_value *other, struct scap_bytes text)
{
    struct scap_bytes list = check->other ? other->bytes : NO_BYTES, member;
    bool found = false;
    while (bytes_next_item(&list, '\0', &member))
        found |= bytes_equal(member, text);
    for (uint32_t i = 0; i < check->constant_count; i++)
        found |= bytes_equal(check->constants[i].value.bytes, text);
    return found;
}

static bool value_passes(const struct check *check, const struct sinsp_value *value,
                         struct sinsp_event *event)
{
    struct constant other = {0};
    if (check->other && !check->other->row->extract(check->other, event, &other.value))
        return false;
    if (check->op == OP_EXISTS)
        return true;
    size_t held = 0, count = 0;
    if (value->kind == SINSP_LIST) {
        for (struct scap_bytes list = value->bytes, member; bytes_next_item(&list, '\0', &member); count++)
            held += is_in_set(check, &other.value, member);
        return check->op == OP_SUBSET ? held == count : held > 0;
    }
    if (check->other)
        return other.value.kind == SINSP_LIST ? is_in_set(check, &other.value, value->bytes)
                                              : op_holds(check->op, value, &other);
    for (; count < check->constant_count; count++)
        held += op_holds(check->op, value, &check->constants[count]);
    if (check->quantifier == ANY_OF)
        return held > 0;
    return held == (check->quantifier == ALL_OF ? count : 1);
}

static bool check_plainly_holds(const struct check *check, struct sinsp_event *event)
{
    struct sinsp_field *field = check->field;
    unsigned held = 0, count = 0;
    for (; !count || field->plurality != FIELD_ONE_VALUE; count++) {
        struct sinsp_value value;
        field->nth = count;
        if (!field->row->extract(field, event, &value))
            break;
        held += value_passes(check, &value, event);
    }
    field->nth = 0;
    if (field->plurality == FIELD_EITHER_END && check->op == OP_DIFFERENT)
        return count && held == count;
    return held > 0;
}

bool plainly_holds(const struct expr *expr, struct sinsp_event *event)
{
    switch (expr->kind) {
    case EXPR_CHECK:
        return check_plainly_holds(&expr->check, event);
    case EXPR_NOT:
        return !plainly_holds(expr->children[0], event);
    case EXPR_ONCE:
        return plainly_holds(expr->children[0], event) &&
               expr_verdict(expr, sinsp_event_raw(event)->type) != VERDICT_NEVER;
    case EXPR_AND:
        for (uint32_t i = 0; i < expr->child_count; i++)
            if (!plainly_holds(expr->children[i], event))
                return false;
        return true;
    default:
        for (uint32_t i = 0; i < expr->child_count; i++)
            if (plainly_holds(expr->children[i], event))
                return true;
        return false;
    }
}
