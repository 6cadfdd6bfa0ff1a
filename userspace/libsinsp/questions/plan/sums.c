#include "questions/plan/sums.h"

#include "model/event.h"
#include "questions/filter/pool.h"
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

bool field_is_steady(const struct sinsp_field *field)
{
    const struct field_row *row = field->row;
    return row->scope == FIELD_OF_THREAD && !(row->needs & ~NEED_CREDENTIALS) &&
           !(row->flags & FIELD_STATEFUL);
}

bool expr_is_steady(const struct expr *expr)
{
    if (expr->kind == EXPR_CHECK)
        return field_is_steady(expr->check.field) &&
               (!expr->check.other || field_is_steady(expr->check.other));
    for (uint32_t i = 0; i < expr->child_count; i++)
        if (!expr_is_steady(expr->children[i]))
            return false;
    return true;
}

bool filter_is_steady(const struct sinsp_filter *filter)
{
    return !filter || expr_is_steady(filter_expr(filter));
}

/* Whether an event of this type passes if `is_meant` holds for a test of its descriptor, and only then. */
static bool means(const struct expr *expr, unsigned type, bool (*is_meant)(const struct check *check))
{
    if (expr->stateful || expr_verdict(expr, type) != VERDICT_MAYBE || expr->kind == EXPR_NOT)
        return false;
    if (expr->kind == EXPR_CHECK)
        return is_meant(&expr->check);
    for (uint32_t i = 0; i < expr->child_count; i++)
        if (expr_verdict(expr->children[i], type) == VERDICT_MAYBE &&
            !means(expr->children[i], type, is_meant))
            return false;
    return true;
}

/* The same, but for tests of the thread that are joined to it by `and`, which kernel_sum_passes() makes. */
static bool means_for_some_threads(const struct expr *expr, unsigned type,
                                   bool (*is_meant)(const struct check *check))
{
    if (expr->kind != EXPR_AND || expr_verdict(expr, type) != VERDICT_MAYBE)
        return means(expr, type, is_meant);
    bool tests_descriptor = false;
    for (uint32_t i = 0; i < expr->child_count; i++) {
        const struct expr *part = expr->children[i];
        if (expr_is_steady(part) || (!part->stateful && expr_verdict(part, type) == VERDICT_ALWAYS))
            continue;
        if (!means_for_some_threads(part, type, is_meant))
            return false;
        tests_descriptor = true;
    }
    return tests_descriptor;
}

bool kernel_sum_passes(const struct expr *filter, struct sinsp_event *event)
{
    if (expr_is_steady(filter))
        return expr_holds(filter, event);
    for (uint32_t i = 0; filter->kind == EXPR_AND && i < filter->child_count; i++)
        if (!kernel_sum_passes(filter->children[i], event))
            return false;
    return true;
}

static bool always_means(const struct expr *filter, bool (*is_meant)(const struct check *check))
{
    for (unsigned type = 0; type < SCAP_TYPE_LIMIT; type++)
        if (is_io_exit(type) && !means_for_some_threads(filter, type, is_meant))
            return false;
    return true;
}

enum kernel_sum kernel_sum_of(const struct expr *filter)
{
    return always_means(filter, kernel_test_is_ip_socket) ? SUM_OF_NETWORK
           : always_means(filter, kernel_test_is_file)    ? SUM_OF_FILES
                                                          : SUM_OF_NOTHING;
}

enum kernel_sum kernel_sum_for(const struct sinsp_field *amount, const struct sinsp_filter *filter)
{
    return filter && amount->row->kernel_test == KERNEL_NETWORK_SUM ? kernel_sum_of(filter_expr(filter))
                                                                    : SUM_OF_NOTHING;
}

int64_t kernel_sum_amount(enum kernel_sum sum, const struct sinsp_event *event)
{
    int64_t bytes;
    unsigned name = sum == SUM_OF_FILES ? SCAP_P_file_size : SCAP_P_size;
    return sum && event_named_integer(event, name, &bytes) ? bytes : 0;
}

static bool others_are_steady(const struct pointers *filters, const struct expr *own)
{
    for (size_t i = 0; i < filters->count; i++)
        if (filters->items[i] != own && !expr_is_steady(filters->items[i]))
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
        unsteady += !field_is_steady(reader->fields.items[i]);
    /* One is the amount. */
    return unsteady <= 1 && kernel_sum_of(reader->filter_of_sum);
}

bool plan_delivers_io(const struct sinsp_plan *plan)
{
    for (unsigned type = 0; type < SCAP_TYPE_LIMIT; type++)
        if (is_io_exit(type) && plan->decisions[type].deliver.count)
            return true;
    return false;
}
