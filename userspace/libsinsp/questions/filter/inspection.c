#include "questions/filter/inspection.h"

#include "questions/filter/check.h"
#include "questions/filter/transform.h"

#include <stdlib.h>
#include <string.h>

struct collection {
    const struct expr **checks;
    size_t count;
    bool *seen; /* by id */
};

static void collect(struct collection *collection, const struct expr *expr)
{
    if (collection->seen[expr->id])
        return;
    collection->seen[expr->id] = true;
    if (expr->kind == EXPR_CHECK)
        collection->checks[collection->count++] = expr;
    for (uint32_t i = 0; i < expr->child_count; i++)
        collect(collection, expr->children[i]);
}

/* 0 for the checks of one inspection. */
static int group_order(const struct expr *first, const struct expr *second)
{
    bool first_covered = classifier_covers(&first->check), second_covered = classifier_covers(&second->check);
    if (first_covered != second_covered)
        return first_covered ? -1 : 1;
    if (!first_covered)
        return (first->id > second->id) - (first->id < second->id);
    return first->check.field == second->check.field
               ? 0
               : strcmp(first->check.field->text, second->check.field->text);
}

static int compare_checks(const void *one, const void *other)
{
    return group_order(*(const struct expr *const *)one, *(const struct expr *const *)other);
}

static enum stage stage_of(const struct check *check)
{
    unsigned scope = check->field->row->scope;
    if (check->other)
        scope = transform_joint_scope(scope, check->other->row->scope);
    switch (scope) {
    case FIELD_OF_THREAD:
        return STAGE_THREAD;
    case FIELD_OF_FD:
        return STAGE_FD;
    case FIELD_OF_ANCESTRY:
        return STAGE_ANCESTRY;
    default:
        return STAGE_EVENT;
    }
}

/* Only the order matters: a cheap inspection may make a dear one needless. */
static unsigned cost_of(const struct check *check)
{
    const struct field_row *row = check->field->row;
    if (!classifier_covers(check))
        return 3;
    if (family_of(check->field->kind) == FAMILY_NUMBER || check->field->kind == SINSP_VARYING)
        return 0;
    return row->build || row->needs & (NEED_PAYLOAD | NEED_PARAMS) ? 2 : 1;
}

static int compare_inspections(const void *one, const void *other)
{
    const struct inspection *first = one, *second = other;
    if (first->stage != second->stage)
        return (int)first->stage - (int)second->stage;
    if (first->cost != second->cost)
        return (int)first->cost - (int)second->cost;
    if (first->check_count != second->check_count)
        return first->check_count > second->check_count ? -1 : 1;
    return group_order(first->checks[0], second->checks[0]);
}

static void group(struct inspections *inspections, const struct collection *collection)
{
    inspections->end = inspections->items;
    for (size_t first = 0, next = 0; first < collection->count; first = next) {
        const struct expr **checks = collection->checks;
        while (next < collection->count && !group_order(checks[first], checks[next]))
            next++;
        const struct check *check = &checks[first]->check;
        *inspections->end++ = (struct inspection){.stage = stage_of(check),
                                                  .cost = cost_of(check),
                                                  .field = check->field,
                                                  .checks = checks + first,
                                                  .check_count = next - first,
                                                  .is_group = classifier_covers(check)};
    }
    inspections->end->stage = STAGE_SETTLED;
}

bool inspections_build(struct inspections *inspections, struct arena *arena, const struct expr *const *roots,
                       size_t root_count, size_t expr_count)
{
    struct collection collection = {.checks = arena_take(arena, expr_count * sizeof(struct expr *)),
                                    .seen = arena_take(arena, expr_count * sizeof(bool))};
    if (!collection.checks || !collection.seen)
        return false;
    for (size_t i = 0; i < root_count; i++)
        collect(&collection, roots[i]);
    qsort(collection.checks, collection.count, sizeof(struct expr *), compare_checks);

    inspections->items = arena_take(arena, (collection.count + 1) * sizeof *inspections->items);
    inspections->of_expr = arena_take(arena, expr_count * sizeof(struct inspection *));
    if (!inspections->items || !inspections->of_expr)
        return false;
    group(inspections, &collection);
    qsort(inspections->items, (size_t)(inspections->end - inspections->items), sizeof *inspections->items,
          compare_inspections);
    for (struct inspection *inspection = inspections->items; inspection < inspections->end; inspection++)
        for (size_t i = 0; i < inspection->check_count; i++)
            inspections->of_expr[inspection->checks[i]->id] = inspection;
    return true;
}
