/* Describing a plan. */
#include "questions/plan/plan.h"

#include "questions/format/format.h"
#include "questions/plan/asking.h"
#include "questions/plan/sums.h"

#include <stdlib.h>

struct sinsp_plan *sinsp_plan_new(struct sinsp *sinsp)
{
    struct sinsp_plan *plan = calloc(1, sizeof *plan);
    if (plan) {
        plan->sinsp = sinsp;
        plan->last_reader = &plan->readers;
    }
    return plan;
}

void sinsp_plan_free(struct sinsp_plan *plan)
{
    if (!plan)
        return;
    for (struct sinsp_reader *reader = plan->readers, *next; reader; reader = next) {
        next = reader->next;
        free(reader->filters.items);
        free(reader->fields.items);
        free(reader);
    }
    free(plan->filters.items);
    free(plan->decisions);
    free(plan);
}

struct sinsp_reader *sinsp_plan_reader(struct sinsp_plan *plan, const char *name)
{
    if (!plan)
        return NULL;
    size_t name_size = strlen(name) + 1;
    struct sinsp_reader *reader = calloc(1, sizeof *reader + name_size);
    if (!reader) {
        plan->out_of_memory = true;
        return NULL;
    }
    reader->plan = plan;
    memcpy(reader->name, name, name_size);
    *plan->last_reader = reader;
    plan->last_reader = &reader->next;
    return reader;
}

static void add_pointer(struct sinsp_plan *plan, struct pointers *list, const void *pointer)
{
    const void **items = realloc(list->items, (list->count + 1) * sizeof *items);
    if (!items) {
        plan->out_of_memory = true;
        return;
    }
    items[list->count++] = pointer;
    list->items = items;
}

void sinsp_plan_filter(struct sinsp_plan *plan, const struct sinsp_filter *filter)
{
    if (plan && filter)
        add_pointer(plan, &plan->filters, filter_expr(filter));
}

void sinsp_plan_recording(struct sinsp_plan *plan)
{
    if (plan)
        plan->recording = true;
}

void sinsp_reader_filter(struct sinsp_reader *reader, const struct sinsp_filter *filter)
{
    if (reader && filter)
        add_pointer(reader->plan, &reader->filters, filter_expr(filter));
}

void reader_put_filter_first(struct sinsp_reader *reader, const struct sinsp_filter *filter)
{
    struct pointers *filters = &reader->filters;
    size_t others = filters->count;
    sinsp_reader_filter(reader, filter);
    if (filters->count == others)
        return;
    memmove(filters->items + 1, filters->items, others * sizeof *filters->items);
    filters->items[0] = filter_expr(filter);
}

static bool any_asks_for(const struct pointers *filters, unsigned type)
{
    for (size_t i = 0; i < filters->count; i++)
        if (filter_asks_for(filters->items[i], type))
            return true;
    return false;
}

static uint32_t bit_of_private_type(unsigned type)
{
    return type >= SCAP_PRIVATE_BASE && type < SCAP_TYPE_LIMIT ? 1U << (type - SCAP_PRIVATE_BASE) / 2 : 0;
}

void sinsp_reader_ask_for(struct sinsp_reader *reader, unsigned type)
{
    if (reader)
        reader->asked_types |= bit_of_private_type(type);
}

bool reader_covers(const struct sinsp_reader *reader, unsigned type)
{
    if (type == SCAP_NETBYTES_ENTER) /* no filter can ask for it */
        return false;
    if (!(scap_type_info(type)->flags & SCAP_TYPE_PRIVATE))
        return !reader->only_asks;
    for (size_t i = 0; i < reader->fields.count; i++)
        if (field_asks_for(reader->fields.items[i], type))
            return true;
    return (reader->asked_types & bit_of_private_type(type)) || any_asks_for(&reader->plan->filters, type) ||
           any_asks_for(&reader->filters, type);
}

bool reader_may_see(const struct sinsp_reader *reader, unsigned type)
{
    if (type == SCAP_NETBYTES_ENTER)
        return reader_takes_sums(reader);
    if (!reader_covers(reader, type))
        return false;
    const struct pointers *in_order[] = {&reader->plan->filters, &reader->filters};
    for (size_t list = 0; list < sizeof in_order / sizeof(struct pointers *); list++) {
        for (size_t i = 0; i < in_order[list]->count; i++) {
            const struct expr *expr = in_order[list]->items[i];
            if (expr->stateful) /* it has to see whatever reaches it */
                return true;
            if (expr_verdict(expr, type) == VERDICT_NEVER)
                return false;
        }
    }
    return !(reader->skips_internal && (scap_type_info(type)->flags & SCAP_TYPE_INTERNAL));
}

void sinsp_reader_field(struct sinsp_reader *reader, const struct sinsp_field *field)
{
    if (reader && field)
        add_pointer(reader->plan, &reader->fields, field);
}

void sinsp_reader_format(struct sinsp_reader *reader, const struct sinsp_format *format)
{
    const struct sinsp_field *field;
    for (size_t i = 0; format && (field = format_field(format, i)); i++)
        sinsp_reader_field(reader, field);
}

void sinsp_reader_skip_internal(struct sinsp_reader *reader)
{
    if (reader)
        reader->skips_internal = true;
}

void sinsp_reader_never_shed(struct sinsp_reader *reader)
{
    if (reader)
        reader->is_vital = true;
}

void reader_follow_calls(struct sinsp_reader *reader)
{
    if (reader)
        reader->follows_calls = true;
}

void sinsp_reader_anything(struct sinsp_reader *reader)
{
    if (reader)
        reader->reads_anything = true;
}
