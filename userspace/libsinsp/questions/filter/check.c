#include "questions/filter/check.h"

#include "questions/filter/ascii.h"
#include "questions/filter/glob.h"
#include "questions/filter/regex.h"

#include <stdlib.h>

#define ORDER(one, other) (((one) > (other)) - ((one) < (other)))

static double as_real(const struct sinsp_value *value)
{
    if (value->kind == SINSP_REAL)
        return value->real;
    return is_plain_integer(value) ? (double)value->number : (double)(uint64_t)value->number;
}

static int number_order(const struct sinsp_value *one, const struct sinsp_value *other)
{
    if (one->kind == SINSP_REAL || other->kind == SINSP_REAL)
        return ORDER(as_real(one), as_real(other));
    if (is_plain_integer(one) != is_plain_integer(other))
        return is_plain_integer(one) ? -1 : 1;
    return ORDER(one->number, other->number);
}

static int text_order(struct scap_bytes one, struct scap_bytes other)
{
    size_t common = one.size < other.size ? one.size : other.size;
    int order = common ? memcmp(one.data, other.data, common) : 0;
    return order ? order : ORDER(one.size, other.size);
}

/* Every IPv4 address comes before every IPv6 one, so that a network is a range. */
static int address_order(struct scap_bytes one, struct scap_bytes other)
{
    return one.size == other.size ? text_order(one, other) : ORDER(one.size, other.size);
}

int value_order(const struct sinsp_value *one, const struct sinsp_value *other)
{
    enum family family = family_of(one->kind);
    if (family != family_of(other->kind))
        return ORDER(family, family_of(other->kind));
    if (family == FAMILY_NUMBER)
        return number_order(one, other);
    if (family == FAMILY_ADDRESS)
        return address_order(one->bytes, other->bytes);
    return text_order(one->bytes, other->bytes);
}

/* A constant starts with its value, so this also compares a value with a constant. */
static int compare_constants(const void *one, const void *other)
{
    return value_order(one, other);
}

void check_sort_constants(struct check *check)
{
    if (check->constant_count > 1)
        qsort(check->constants, check->constant_count, sizeof *check->constants, compare_constants);
}

static bool contains(struct scap_bytes text, struct scap_bytes part)
{
    if (!part.size)
        return true;
    while (text.size >= part.size) {
        const char *start = memchr(text.data, part.data[0], text.size - part.size + 1);
        if (!start)
            return false;
        if (start[part.size - 1] == part.data[part.size - 1] && !memcmp(start, part.data, part.size))
            return true;
        text = bytes_after(text, (size_t)(start - text.data) + 1);
    }
    return false;
}

static bool contains_in_any_case(struct scap_bytes text, struct scap_bytes part)
{
    if (!part.size)
        return true;
    for (size_t at = 0; at + part.size <= text.size; at++)
        if (bytes_equal_in_any_case((struct scap_bytes){text.data + at, part.size}, part))
            return true;
    return false;
}

static bool text_operator_holds(enum check_op op, struct scap_bytes text, const struct constant *constant)
{
    struct scap_bytes wanted = constant->value.bytes;
    switch (op) {
    case OP_CONTAINS:
        return contains(text, wanted);
    case OP_ICONTAINS:
        return contains_in_any_case(text, wanted);
    case OP_STARTSWITH:
        return bytes_start_with(text, wanted);
    case OP_ENDSWITH:
        return bytes_end_with(text, wanted);
    case OP_GLOB:
    case OP_IGLOB:
        return glob_matches(wanted, text, op == OP_IGLOB);
    case OP_PMATCH:
        return glob_matches_path_prefix(wanted, text);
    default:
        return regex_matches(constant->regex, text);
    }
}

static bool equals(const struct sinsp_value *value, const struct constant *constant)
{
    int order = value_order(value, &constant->value);
    if (constant->last.data && value->kind == SINSP_ADDRESS)
        return order >= 0 && address_order(value->bytes, constant->last) <= 0;
    return order == 0;
}

bool operator_holds(enum check_op op, const struct sinsp_value *value, const struct constant *constant)
{
    if (op == OP_EQUAL || op == OP_DIFFERENT)
        return equals(value, constant) == (op == OP_EQUAL);
    enum family family = family_of(value->kind);
    if (family != family_of(constant->value.kind))
        return false;
    switch (op) {
    case OP_LESS:
        return value_order(value, &constant->value) < 0;
    case OP_AT_MOST:
        return value_order(value, &constant->value) <= 0;
    case OP_GREATER:
        return value_order(value, &constant->value) > 0;
    case OP_AT_LEAST:
        return value_order(value, &constant->value) >= 0;
    default:
        return family == FAMILY_TEXT && text_operator_holds(op, value->bytes, constant);
    }
}

static bool is_constant(const struct check *check, const struct sinsp_value *value)
{
    return check->constant_count && bsearch(value, check->constants, check->constant_count,
                                            sizeof *check->constants, compare_constants);
}

static bool is_member(struct scap_bytes list, struct scap_bytes text)
{
    struct scap_bytes member;
    while (bytes_next_item(&list, '\0', &member))
        if (bytes_equal(member, text))
            return true;
    return false;
}

/* The set is the other list if there is one, and else the check's constants. */
static bool list_operator_holds(const struct check *check, struct scap_bytes list,
                                const struct scap_bytes *other)
{
    struct sinsp_value member = {.kind = SINSP_STRING};
    while (bytes_next_item(&list, '\0', &member.bytes)) {
        bool in_set = other ? is_member(*other, member.bytes) : is_constant(check, &member);
        if (in_set == (check->op == OP_INTERSECTS))
            return in_set;
    }
    return check->op == OP_SUBSET;
}

bool check_holds_for(const struct check *check, const struct sinsp_value *value)
{
    if (check->op == OP_EXISTS)
        return true;
    if (check->op == OP_SUBSET || check->op == OP_INTERSECTS)
        return list_operator_holds(check, value->bytes, NULL);
    if (check->op == OP_EQUAL && check->quantifier == ANY_OF && value->kind != SINSP_ADDRESS)
        return is_constant(check, value);

    uint32_t held = 0;
    for (uint32_t i = 0; i < check->constant_count; i++) {
        bool holds = operator_holds(check->op, value, &check->constants[i]);
        if (check->quantifier == (holds ? ANY_OF : ALL_OF))
            return holds;
        held += holds;
    }
    return check->quantifier == ALL_OF || held == 1;
}

static bool holds_between_fields(const struct check *check, struct sinsp_event *event)
{
    struct sinsp_value left;
    struct constant right = {0};
    if (!extract_nth(check->field, event, 0, &left) || !extract_nth(check->other, event, 0, &right.value))
        return false;
    if (left.kind == SINSP_LIST)
        return list_operator_holds(check, left.bytes, &right.value.bytes);
    if (right.value.kind == SINSP_LIST)
        return is_member(right.value.bytes, left.bytes);
    return operator_holds(check->op, &left, &right);
}

bool check_holds(const struct check *check, struct sinsp_event *event)
{
    if (check->other)
        return holds_between_fields(check, event);
    bool needs_all = check->field->plurality == FIELD_EITHER_END && check->op == OP_DIFFERENT;
    struct sinsp_value value;
    unsigned nth = 0;
    for (; extract_nth(check->field, event, nth, &value); nth++)
        if (check_holds_for(check, &value) != needs_all)
            return !needs_all;
    return needs_all && nth > 0;
}
