/* What the operators mean. */
#ifndef SINSP_QUESTIONS_FILTER_CHECK_H
#define SINSP_QUESTIONS_FILTER_CHECK_H

#include "questions/filter/expr.h"

/* Values of one family can be compared with each other. */
enum family {
    FAMILY_NUMBER,
    FAMILY_TEXT,
    FAMILY_ADDRESS,
    FAMILY_LIST,
    FAMILY_VARYING,
};

static inline enum family family_of(unsigned kind)
{
    switch (kind) {
    case SINSP_STRING:
    case SINSP_BUFFER:
        return FAMILY_TEXT;
    case SINSP_ADDRESS:
        return FAMILY_ADDRESS;
    case SINSP_LIST:
        return FAMILY_LIST;
    case SINSP_VARYING:
        return FAMILY_VARYING;
    default:
        return FAMILY_NUMBER;
    }
}

/* Whether a number is exactly its `number` member. */
static inline bool is_plain_integer(const struct sinsp_value *value)
{
    return value->kind != SINSP_REAL && (value->number >= 0 || value->kind != SINSP_UNSIGNED);
}

/* With `nth` from 0, until it fails: each value of a field, be there one or several. */
static inline bool extract_nth(struct sinsp_field *field, struct sinsp_event *event, unsigned nth,
                               struct sinsp_value *value)
{
    if (field->plurality == FIELD_ONE_VALUE)
        return !nth && field->row->extract(field, event, value);
    field->nth = nth;
    bool found = field->row->extract(field, event, value);
    field->nth = 0;
    return found;
}

/* A total order, as for qsort: by family, then by value. */
int value_order(const struct sinsp_value *one, const struct sinsp_value *other);

/* Once a check has all its constants, and before it is used. */
void check_sort_constants(struct check *check);

bool operator_holds(enum check_op op, const struct sinsp_value *value, const struct constant *constant);
/* For one value of the check's field. The right side must be constants. */
bool check_holds_for(const struct check *check, const struct sinsp_value *value);
bool check_holds(const struct check *check, struct sinsp_event *event);

#endif
