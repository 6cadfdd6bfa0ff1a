#include "questions/plan/stacks.h"

#include "model/handle.h"

#include <sinsp/stacks.h>

#include <stdlib.h>

static void free_choice(void *data)
{
    struct stack_choice *choice = data;
    sinsp_filter_free(choice->filter);
    free(choice);
}

bool sinsp_choose_stacks(struct sinsp *sinsp, const struct sinsp_stack_options *given,
                         struct scap_error *error)
{
    struct sinsp_stack_options options;
    if (!scap_options_copy(&options, sizeof options, given, error))
        return false;
    struct stack_choice *choice = malloc(sizeof *choice);
    if (!choice)
        return scap_fail(error, "out of memory");
    *choice = (struct stack_choice){NULL, sinsp_filter_matches, options.filter != NULL, options.rate};
    if (options.filter && options.filter[strspn(options.filter, " ")] &&
        !(choice->filter = sinsp_filter_new(sinsp, options.filter, error))) {
        free(choice);
        return false;
    }
    if (sinsp->stack_choice.data)
        free_choice(sinsp->stack_choice.data);
    sinsp->stack_choice = (struct sinsp_slot){choice, free_choice};
    return true;
}

void sinsp_stack_counts(const struct sinsp *sinsp, uint64_t *taken, uint64_t *left_out)
{
    *taken = sinsp->stacks.given;
    *left_out = sinsp->stacks.left_out;
}

static unsigned needs_of_field(const struct sinsp_field *field)
{
    return field && field->row->needs & NEED_STACK ? field->row->needs & (NEED_STACK | NEED_ENTER) : 0;
}

static unsigned needs_of_expr(const struct expr *expr)
{
    unsigned needs =
        expr->kind == EXPR_CHECK ? needs_of_field(expr->check.field) | needs_of_field(expr->check.other) : 0;
    for (uint32_t i = 0; i < expr->child_count; i++)
        needs |= needs_of_expr(expr->children[i]);
    return needs;
}

unsigned reader_stack_needs(const struct sinsp_reader *reader)
{
    const struct sinsp_plan *plan = reader->plan;
    const struct stack_choice *choice = plan->sinsp->stack_choice.data;
    unsigned needs = plan->recording && choice && choice->is_for_recordings ? NEED_STACK | NEED_ENTER : 0;
    for (size_t i = 0; i < reader->fields.count; i++)
        needs |= needs_of_field(reader->fields.items[i]);
    for (size_t i = 0; i < reader->filters.count; i++)
        needs |= needs_of_expr(reader->filters.items[i]);
    for (size_t i = 0; i < plan->filters.count; i++)
        needs |= needs_of_expr(plan->filters.items[i]);
    return needs && plan_stack_filter(plan) ? needs | needs_of_expr(plan_stack_filter(plan)) : needs;
}

bool plan_takes_stacks(const struct sinsp_plan *plan)
{
    const struct sinsp_reader *reader = plan->readers;
    while (reader && !reader_stack_needs(reader))
        reader = reader->next;
    return reader;
}

const struct expr *plan_stack_filter(const struct sinsp_plan *plan)
{
    const struct stack_choice *choice = plan->sinsp->stack_choice.data;
    return choice && choice->filter ? filter_expr(choice->filter) : NULL;
}

uint32_t plan_stack_rate(const struct sinsp_plan *plan)
{
    const struct stack_choice *choice = plan->sinsp->stack_choice.data;
    if (!plan->stack_needs)
        return 0;
    return choice && choice->rate ? choice->rate : SINSP_DEFAULT_STACK_RATE;
}
