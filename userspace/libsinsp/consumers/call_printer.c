/* One line for each call, when it returns, and one before that if it blocks. */
#include "consumers/printer.h"
#include "consumers/waiting_calls.h"
#include "ground/text/append.h"
#include "pipeline/pipeline.h"
#include "questions/format/call_line.h"
#include "questions/plan/plan.h"

#include <stdlib.h>

/* A call that has lasted this long gets a line that says it is unfinished. */
#define BLOCKED_NS (SCAP_NS_PER_SECOND / 10)
/* With no timer at all the pipeline lets its clock fall behind, and a new call would seem old. */
#define IDLE_TIMER (UINT64_MAX - 1)
#define LINUX_SIGKILL 9

struct call_printer {
    struct printer printer;
    struct sinsp_pipeline *pipeline;
    struct sinsp_consumer *consumer;
    struct sinsp_field *call_field;
    struct sinsp_format *suffix; /* these two may be NULL */
    struct sinsp_filter *suffixed;
    struct waiting_calls waiting; /* the timer is for the oldest */
    struct waiting_calls blocked; /* those that have been printed as unfinished */
};

static enum sinsp_intake declare(void *context, struct sinsp_plan *plan)
{
    const struct call_printer *calls = context;
    struct sinsp_reader *reader = sinsp_plan_reader(plan, "the printed calls");
    sinsp_reader_format(reader, calls->printer.format);
    sinsp_reader_field(reader, calls->call_field);
    reader_follow_calls(reader);
    if (calls->suffix) {
        reader = sinsp_plan_reader(plan, "the printed calls");
        sinsp_reader_filter(reader, calls->suffixed);
        sinsp_reader_format(reader, calls->suffix);
    }
    return SINSP_PASSING_EVENTS;
}

static bool on_start(void *context, struct scap_error *error)
{
    const struct call_printer *calls = context;
    (void)error;
    sinsp_consumer_set_timer(calls->consumer, IDLE_TIMER);
    return true;
}

static bool print_line(struct call_printer *calls, struct sinsp_event *event, const char *lead,
                       struct scap_error *error)
{
    struct sinsp_text *lines = &calls->printer.lines;
    if (!sinsp_format_event(calls->printer.format, event, lines))
        return true;
    text_string(lines, lead);
    call_line_render(event, lines);
    if (calls->suffix && sinsp_filter_matches(calls->suffixed, event))
        sinsp_format_event(calls->suffix, event, lines);
    return printer_end_line(&calls->printer, error);
}

static bool await_exit(struct call_printer *calls, const struct sinsp_event *event, struct scap_error *error)
{
    const struct waiting_call call = {event->raw->tid, event->number,
                                      steady_clock_at(&calls->pipeline->clock, event->raw->time)};
    if (!waiting_calls_oldest(&calls->waiting))
        sinsp_consumer_set_timer(calls->consumer, call.since + BLOCKED_NS);
    return waiting_calls_add(&calls->waiting, event->sinsp, call) || scap_fail(error, "out of memory");
}

/* The child's return from a clone is no call of its own. */
static bool is_birth(const struct sinsp_event *event)
{
    int64_t result;
    return event->info->effect == SCAP_EFFECT_CLONE && event_result(event, &result) && result == 0;
}

/* The kernel ends each thread of a dying process with a SIGKILL that nobody sent. The +++ line has the cause.
 */
static bool is_final_signal(const struct sinsp_event *event)
{
    int64_t signal;
    return event->raw->type == SCAP_SIGNALDELIVER_ENTER && event_named_integer(event, SCAP_P_sig, &signal) &&
           signal == LINUX_SIGKILL;
}

static bool on_event(void *context, struct sinsp_event *event, struct scap_error *error)
{
    struct call_printer *calls = context;
    unsigned type = event->raw->type, flags = event->info->flags;
    if (!type_has_call_line(type) || is_birth(event) || is_final_signal(event))
        return true;
    if ((flags & SCAP_TYPE_SYSCALL) && !scap_type_is_exit(type) && !(flags & SCAP_TYPE_NEVER_RETURNS))
        return await_exit(calls, event, error);
    if (event->raw->flags & SCAP_EVENT_URING)
        return print_line(calls, event, " [io_uring] ", error);
    bool resumes = event_enter(event) && waiting_calls_have(&calls->blocked, event->thread->enter_number);
    return print_line(calls, event, resumes ? " <... resumed> " : " ", error);
}

/* `current` has been applied to the tables but not delivered. If it is the exit, the call was still blocked.
 */
static bool print_unfinished(struct call_printer *calls, const struct waiting_call *call,
                             const struct sinsp_event *current, struct scap_error *error)
{
    struct sinsp *sinsp = calls->pipeline->sinsp;
    struct sinsp_thread *thread = waiting_call_thread(call, sinsp);
    const struct scap_event *enter = thread ? thread->enter : NULL;
    if (!thread && current->enter && current->thread->enter_number == call->enter_number) {
        thread = current->thread;
        enter = current->enter;
    }
    /* The exit may be among the events that were lost. */
    if (!thread || call->enter_number <= sinsp->stream.gap_number)
        return true;
    if (!waiting_calls_add(&calls->blocked, sinsp, *call))
        return scap_fail(error, "out of memory");
    struct sinsp_event event = {.raw = enter,
                                .info = scap_type_info(enter->type),
                                .thread = thread,
                                .number = call->enter_number,
                                .stamp = next_serial(sinsp),
                                .sinsp = sinsp};
    return print_line(calls, &event, " ", error);
}

static bool on_tick(void *context, uint64_t now, struct sinsp_event *event, struct scap_error *error)
{
    struct call_printer *calls = context;
    sinsp_consumer_set_timer(calls->consumer, IDLE_TIMER);
    for (const struct waiting_call *call; (call = waiting_calls_oldest(&calls->waiting));) {
        if (call->since + BLOCKED_NS > now && waiting_call_thread(call, calls->pipeline->sinsp)) {
            sinsp_consumer_set_timer(calls->consumer, call->since + BLOCKED_NS);
            break;
        }
        calls->waiting.first++;
        if (call->since + BLOCKED_NS <= now && !print_unfinished(calls, call, event, error))
            return false;
    }
    return true;
}

static bool on_end(void *context, uint64_t now, struct sinsp_event *row, struct scap_error *error)
{
    struct call_printer *calls = context;
    (void)now;
    bool printed = on_tick(calls, UINT64_MAX, row, error) && printer_flush(calls, true, error);
    calls->blocked.first = calls->blocked.end; /* the next source numbers its events afresh */
    return printed;
}

static bool on_close(void *context, struct scap_error *error)
{
    struct call_printer *calls = context;
    free(calls->waiting.items);
    free(calls->blocked.items);
    sinsp_filter_free(calls->suffixed);
    if (calls->suffix)
        sinsp_format_free(calls->suffix);
    return printer_close(context, error);
}

struct sinsp_consumer *sinsp_pipeline_add_call_printer(struct sinsp_pipeline *pipeline,
                                                       const struct sinsp_printer_options *options,
                                                       struct scap_error *error)
{
    static const struct sinsp_consumer_calls table = {
        sizeof table,    .declare = declare,     .start = on_start, .event = on_event,
        .tick = on_tick, .flush = printer_flush, .end = on_end,     .close = on_close};
    struct sinsp_field *call_field = sinsp_field(pipeline->sinsp, "evt.call", error);
    struct sinsp_consumer *consumer =
        call_field ? printer_add(pipeline, options, &table, sizeof(struct call_printer), error) : NULL;
    if (!consumer)
        return NULL;
    struct call_printer *calls = consumer->context;
    calls->pipeline = pipeline;
    calls->consumer = consumer;
    calls->call_field = call_field;
    const char *suffix = calls->printer.options.suffix;
    if (suffix && !((calls->suffixed =
                         sinsp_filter_new(pipeline->sinsp, "evt.dir=< or evt.type=signaldeliver", error)) &&
                    (calls->suffix = sinsp_format_new(pipeline->sinsp, suffix, false, error)))) {
        sinsp_consumer_remove(consumer);
        on_close(calls, NULL);
        return NULL;
    }
    return consumer;
}
