#include "questions/plan/asking.h"

static bool names_type(const struct expr *expr, unsigned type, bool negated)
{
    if (expr->kind == EXPR_CHECK && !negated && field_asks_for(expr->check.field, type))
        return true;
    if (expr->kind == EXPR_CHECK)
        return expr->check.field->row->flags & FIELD_TYPE_NAME &&
               expr->check.op == (negated ? OP_DIFFERENT : OP_EQUAL) &&
               expr_verdict(expr, type) == (negated ? VERDICT_NEVER : VERDICT_ALWAYS);
    for (uint32_t i = 0; i < expr->child_count; i++)
        if (names_type(expr->children[i], type, negated != (expr->kind == EXPR_NOT)))
            return true;
    return false;
}

bool filter_asks_for(const struct expr *filter, unsigned type)
{
    return names_type(filter, type, false);
}
