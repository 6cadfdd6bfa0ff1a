#include "consumers/waits/choice.h"
#include "model/parsers/parsers.h"
#include "questions/filter/expr.h"

static void each_field(const struct expr *expr, void (*visit)(void *, const struct sinsp_field *),
                       void *context)
{
    if (expr->kind == EXPR_CHECK)
        visit(context, expr->check.field);
    if (expr->kind == EXPR_CHECK && expr->check.other)
        visit(context, expr->check.other);
    for (uint32_t i = 0; i < expr->child_count; i++)
        each_field(expr->children[i], visit, context);
}

static void note_field(void *context, const struct sinsp_field *field)
{
    struct choice *choice = context;
    const struct field_row *row = field->row;
    choice->is_by_event |= row->scope != FIELD_OF_THREAD && row->scope != FIELD_OF_ANCESTRY;
    choice->reads_ancestry |= row->scope == FIELD_OF_ANCESTRY;
    choice->reads_name |= row->kernel_test == KERNEL_THREAD_NAME;
}

void choice_refresh(struct choice *choice)
{
    *choice = (struct choice){choice->pipeline, .is_by_event = false};
    if (choice->pipeline->filter)
        each_field(filter_expr(choice->pipeline->filter), note_field, choice);
}

static void declare_field(void *reader, const struct sinsp_field *field)
{
    sinsp_reader_field(reader, field);
}

/* The kernel would test each thread's own name, and leave out a process's threads that have another. */
void choice_narrow(const struct choice *choice, struct sinsp_reader *reader)
{
    const struct sinsp_filter *filter = choice->pipeline->filter;
    if (choice->is_by_event || choice->reads_name)
        each_field(filter_expr(filter), declare_field, reader);
    else
        sinsp_reader_filter(reader, filter);
}

struct sinsp_event row_of_thread(struct sinsp *sinsp, struct sinsp_thread *thread, struct scap_event *raw)
{
    *raw = (struct scap_event){.time = sinsp->last_time, .tid = thread->tid, .type = SCAP_PROCINFO_ENTER};
    struct sinsp_event row = {.raw = raw,
                              .info = scap_type_info(raw->type),
                              .thread = thread,
                              .stamp = next_serial(sinsp),
                              .marks = EVENT_OF_TABLES,
                              .sinsp = sinsp};
    event_set_fd(&row, NULL, NO_FD_NUMBER);
    return row;
}

static bool passes_as(struct sinsp_filter *filter, struct sinsp *sinsp, const struct sinsp_thread *thread,
                      struct scap_bytes name)
{
    struct sinsp_thread renamed = *thread;
    renamed.comm = name;
    renamed.generation = next_serial(sinsp);
    renamed.memo = (struct memo){0};
    struct scap_event raw;
    struct sinsp_event row = row_of_thread(sinsp, &renamed, &raw);
    return sinsp_filter_matches(filter, &row);
}

/* A row is a process's, so its name stands for all its threads. A filter can still pick one by its own. */
bool choice_takes_thread(const struct choice *choice, const struct sinsp_thread *thread)
{
    struct sinsp *sinsp = choice->pipeline->sinsp;
    struct sinsp_filter *filter = choice->pipeline->filter, *unsuppressed = choice->pipeline->unsuppressed;
    struct scap_bytes process_name = thread->process->leader->comm;
    if (unsuppressed && !passes_as(unsuppressed, sinsp, thread, thread->comm))
        return false;
    if (!filter || choice->is_by_event || passes_as(filter, sinsp, thread, process_name))
        return true;
    return !bytes_equal(thread->comm, process_name) && passes_as(filter, sinsp, thread, thread->comm) &&
           !passes_as(filter, sinsp, thread, bytes_of("?"));
}
