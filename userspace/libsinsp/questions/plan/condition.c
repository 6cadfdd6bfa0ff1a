#include "questions/plan/condition.h"

#include "questions/plan/kernel_tests.h"

const struct term term_always = {.outcomes = SCAP_ANY_OUTCOME, .fd_classes = SCAP_ANY_CLASS};

static bool same_membership(struct membership left, struct membership right)
{
    return left.check == right.check && left.negated == right.negated;
}

bool term_covers(const struct term *wide, const struct term *narrow)
{
    for (unsigned subject = 0; subject < SUBJECT_COUNT; subject++)
        if (wide->members[subject].check &&
            !same_membership(wide->members[subject], narrow->members[subject]))
            return false;
    return !(narrow->outcomes & ~wide->outcomes) && !(narrow->fd_classes & ~wide->fd_classes) &&
           wide->least_duration <= narrow->least_duration && wide->only_changes <= narrow->only_changes;
}

bool term_tests_thread(const struct term *term)
{
    for (unsigned subject = 0; subject < SUBJECT_COUNT; subject++)
        if (term->members[subject].check)
            return true;
    return false;
}

/* Keeps only the tests that the two have in common. */
static void widen_to_cover(struct term *term, const struct term *other)
{
    for (unsigned subject = 0; subject < SUBJECT_COUNT; subject++)
        if (!same_membership(term->members[subject], other->members[subject]))
            term->members[subject] = term_always.members[subject];
    term->outcomes |= other->outcomes;
    term->fd_classes |= other->fd_classes;
    term->only_changes &= other->only_changes;
    if (other->least_duration < term->least_duration)
        term->least_duration = other->least_duration;
}

/* Whether one term can say exactly what these two do, since they differ in a single mask. */
static bool join_exactly(const struct term *left, const struct term *right)
{
    for (unsigned subject = 0; subject < SUBJECT_COUNT; subject++)
        if (!same_membership(left->members[subject], right->members[subject]))
            return false;
    return left->least_duration == right->least_duration && left->only_changes == right->only_changes &&
           (left->outcomes == right->outcomes || left->fd_classes == right->fd_classes);
}

void condition_add(struct condition *condition, const struct term *term)
{
    if (!term->outcomes || !term->fd_classes)
        return;
    struct term added = *term;
    for (unsigned at = 0; at < condition->count;) {
        const struct term *old = &condition->terms[at];
        if (term_covers(old, &added))
            return;
        bool no_room = at == TERM_LIMIT - 1;
        if (no_room || term_covers(&added, old) || join_exactly(old, &added)) {
            widen_to_cover(&added, old);
            condition->terms[at] = condition->terms[--condition->count];
            at = 0;
        } else {
            at++;
        }
    }
    condition->terms[condition->count++] = added;
}

/* A term has room for one test of each subject, and either of two that must both hold will do. */
static struct membership more_selective(struct membership left, struct membership right)
{
    if (!left.check || !right.check)
        return left.check ? left : right;
    if (left.negated != right.negated)
        return left.negated ? right : left;
    return (left.check->constant_count <= right.check->constant_count) != left.negated ? left : right;
}

struct condition condition_both(const struct condition *left, const struct condition *right)
{
    struct condition both = {0};
    for (const struct term *a = left->terms; a < left->terms + left->count; a++) {
        for (const struct term *b = right->terms; b < right->terms + right->count; b++) {
            struct term term = {.outcomes = a->outcomes & b->outcomes,
                                .fd_classes = a->fd_classes & b->fd_classes,
                                .only_changes = a->only_changes || b->only_changes};
            term.least_duration =
                a->least_duration > b->least_duration ? a->least_duration : b->least_duration;
            for (unsigned subject = 0; subject < SUBJECT_COUNT; subject++)
                term.members[subject] = more_selective(a->members[subject], b->members[subject]);
            condition_add(&both, &term);
        }
    }
    return both;
}

struct condition condition_of_term(const struct term *term)
{
    struct condition condition = {0};
    condition_add(&condition, term);
    return condition;
}

static struct condition condition_of(const struct expr *expr, unsigned type, bool negated)
{
    enum verdict verdict = expr_verdict(expr, type);
    if (verdict != VERDICT_MAYBE)
        return (verdict == VERDICT_ALWAYS) != negated ? condition_of_term(&term_always)
                                                      : (struct condition){0};
    if (expr->kind == EXPR_CHECK) {
        struct term term = kernel_test_of(&expr->check, type, negated);
        return condition_of_term(&term);
    }

    negated ^= expr->kind == EXPR_NOT;
    bool needs_all = (expr->kind == EXPR_AND) != negated;
    struct condition whole = condition_of(expr->children[0], type, negated);
    for (uint32_t i = 1; i < expr->child_count; i++) {
        struct condition part = condition_of(expr->children[i], type, negated);
        if (needs_all)
            whole = condition_both(&whole, &part);
        else
            for (unsigned at = 0; at < part.count; at++)
                condition_add(&whole, &part.terms[at]);
    }
    return whole;
}

struct condition condition_of_expr(const struct expr *expr, unsigned type)
{
    return condition_of(expr, type, false);
}
