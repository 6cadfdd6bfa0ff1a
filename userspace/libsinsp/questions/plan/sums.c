#include "questions/plan/sums.h"

#include "model/event.h"
#include "questions/plan/kernel_tests.h"

void reader_adds_up(struct sinsp_reader *reader, const struct sinsp_field *amount,
                    const struct sinsp_filter *filter)
{
    if (reader && filter && amount->row->kernel_test == KERNEL_NETWORK_SUM)
        reader->filter_of_sum = filter_expr(filter);
}

static bool is_io_exit(unsigned type)
{
    return plan_has_type(type) && scap_type_is_exit(type) && scap_type_moves_bytes(scap_type_info(type));
}

/* Whether its value lasts as long as a sum grows: see driver/probes/sums.h. */
static bool is_steady(const struct sinsp_field *field)
{
    const struct field_row *row = field->row;
    return row->scope == FIELD_OF_THREAD && !(row->needs & ~NEED_CREDENTIALS) &&
           !(row->flags & FIELD_STATEFUL);
}

static bool reads_steady_fields(const struct expr *expr)
{
    if (expr->kind == EXPR_CHECK)
        return is_steady(expr->check.field) && (!expr->check.other || is_steady(expr->check.other));
    for (uint32_t i = 0; i < expr->child_count; i++)
        if (!reads_steady_fields(expr->children[i]))
            return false;
    return true;
}

/* Whether an event of this type passes if its descriptor is an IP socket, and only then. */
static bool means_ip_socket(const struct expr *expr, unsigned type)
{
    if (expr->stateful || expr_verdict(expr, type) != VERDICT_MAYBE || expr->kind == EXPR_NOT)
        return false;
    if (expr->kind == EXPR_CHECK)
        return kernel_test_is_ip_socket(&expr->check);
    for (uint32_t i = 0; i < expr->child_count; i++)
        if (expr_verdict(expr->children[i], type) == VERDICT_MAYBE &&
            !means_ip_socket(expr->children[i], type))
            return false;
    return true;
}

static bool others_are_steady(const struct pointers *filters, const struct expr *own)
{
    for (size_t i = 0; i < filters->count; i++)
        if (filters->items[i] != own && !reads_steady_fields(filters->items[i]))
            return false;
    return true;
}

bool reader_takes_sums(const struct sinsp_reader *reader)
{
    if (!reader->filter_of_sum || reader->plan->recording ||
        !others_are_steady(&reader->plan->filters, NULL) ||
        !others_are_steady(&reader->filters, reader->filter_of_sum))
        return false;
    size_t unsteady = 0;
    for (size_t i = 0; i < reader->fields.count; i++)
        unsteady += !is_steady(reader->fields.items[i]);
    if (unsteady > 1) /* one is the amount */
        return false;
    for (unsigned type = 0; type < SCAP_TYPE_LIMIT; type++)
        if (is_io_exit(type) && !means_ip_socket(reader->filter_of_sum, type))
            return false;
    return true;
}

bool plan_delivers_io(const struct sinsp_plan *plan)
{
    for (unsigned type = 0; type < SCAP_TYPE_LIMIT; type++)
        if (is_io_exit(type) && plan->decisions[type].deliver.count)
            return true;
    return false;
}
