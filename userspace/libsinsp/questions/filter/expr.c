#include "questions/filter/expr.h"

#include "model/event.h"
#include "questions/filter/check.h"
#include "questions/filter/pool.h"
#include "questions/filter/transform.h"

static enum verdict check_verdict(const struct check *check, unsigned type)
{
    if (!transform_may_exist(check->field, type) ||
        (check->other && !transform_may_exist(check->other, type)))
        return VERDICT_NEVER;
    struct sinsp_value value;
    if (check->other || transform_is_call(check->field) || !field_type_value(check->field, type, &value))
        return VERDICT_MAYBE;
    return check_holds_for(check, &value) ? VERDICT_ALWAYS : VERDICT_NEVER;
}

static bool has_exit(unsigned enter_type)
{
    const struct scap_type_info *enter = scap_type_info(enter_type);
    return enter && enter->flags & SCAP_TYPE_SYSCALL && scap_type_info(enter_type + 1) &&
           !(enter->flags & SCAP_TYPE_NEVER_RETURNS);
}

/* A call is judged at its exit. Its enter stands in if it never returns, or if no exit of it could match. */
static enum verdict verdict_once_per_call(const struct expr *expr, unsigned type)
{
    enum verdict verdict = expr_verdict(expr, type);
    if (verdict == VERDICT_NEVER || scap_type_is_exit(type) || !has_exit(type))
        return verdict;
    return expr_verdict(expr, type + 1) == VERDICT_NEVER ? verdict : VERDICT_NEVER;
}

static enum verdict opposite(enum verdict verdict)
{
    return VERDICT_ALWAYS - verdict;
}

enum verdict expr_verdict(const struct expr *expr, unsigned type)
{
    if (expr->kind == EXPR_CHECK)
        return check_verdict(&expr->check, type);
    if (expr->kind == EXPR_NOT)
        return opposite(expr_verdict(expr->children[0], type));
    if (expr->kind == EXPR_ONCE)
        return verdict_once_per_call(expr->children[0], type);

    enum verdict decisive = expr->kind == EXPR_AND ? VERDICT_NEVER : VERDICT_ALWAYS;
    enum verdict verdict = opposite(decisive);
    for (uint32_t i = 0; i < expr->child_count; i++) {
        enum verdict child = expr_verdict(expr->children[i], type);
        if (child == decisive)
            return decisive;
        if (child == VERDICT_MAYBE)
            verdict = VERDICT_MAYBE;
    }
    return verdict;
}

bool expr_holds(const struct expr *expr, struct sinsp_event *event)
{
    if (expr->kind == EXPR_CHECK)
        return check_holds(&expr->check, event);
    if (expr->kind == EXPR_NOT)
        return !expr_holds(expr->children[0], event);
    if (expr->kind == EXPR_ONCE)
        return expr_verdict(expr, sinsp_event_raw(event)->type) != VERDICT_NEVER &&
               expr_holds(expr->children[0], event);

    bool decisive = expr->kind == EXPR_OR;
    for (uint32_t i = 0; i < expr->child_count; i++)
        if (expr_holds(expr->children[i], event) == decisive)
            return decisive;
    return !decisive;
}
