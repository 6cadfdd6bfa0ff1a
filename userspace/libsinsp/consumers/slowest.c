#include <sinsp/slowest.h>

#include "consumers/process_label.h"
#include "pipeline/pipeline.h"

#include <stdlib.h>

#define DEFAULT_COUNT 10
#define FIRST_SWEEP 1024

struct line {
    uint64_t number;
    struct sinsp_text arguments;
};

struct slow_call {
    uint64_t latency;
    const char *type;
    int64_t tid;
    struct process_label label;
    struct line enter, exit;
};

/* A thread's latest enter that may prove slow. */
struct kept_enter {
    uint64_t time;
    struct line line;
};

struct sinsp_slowest {
    struct sinsp *sinsp;
    struct sinsp_consumer *consumer;
    const char *name;
    struct sinsp_filter *filter;
    struct sinsp_field *arguments, *latency;
    struct id_map enters; /* by tid */
    uint32_t sweep_at;
    size_t count;
    struct slow_call calls[]; /* longest first; a latency of 0 is a free place */
};

static uint64_t latency_to_beat(const struct sinsp_slowest *slowest)
{
    return slowest->calls[slowest->count - 1].latency;
}

static bool read_line(const struct sinsp_slowest *slowest, struct sinsp_event *event, struct line *line)
{
    line->number = event->number;
    line->arguments.size = 0;
    sinsp_field_text(slowest->arguments, event, &line->arguments);
    return !line->arguments.failed;
}

/* Of the threads that have gone, or with `all` of every one. */
static void forget_enters(struct sinsp_slowest *slowest, bool all)
{
    size_t count = slowest->enters.count;
    struct id_entry *entries = id_map_sorted(&slowest->enters);
    for (size_t i = 0; entries && i < count; i++) {
        if (!all && tables_thread(slowest->sinsp->tables, entries[i].key))
            continue;
        struct kept_enter *kept = id_map_remove(&slowest->enters, entries[i].key);
        sinsp_text_free(&kept->line.arguments);
        free(kept);
    }
    free(entries);
    slowest->sweep_at = 2 * slowest->enters.count + FIRST_SWEEP;
}

/*
 * An enter's line names descriptors and processes as they were then, so it cannot wait for the exit. But the
 * exit is usually in the same batch, and shows that the line will not be needed.
 */
static bool ends_soon(const struct sinsp_slowest *slowest, const struct scap_event *enter)
{
    const struct stream *stream = &slowest->sinsp->stream;
    for (const struct scap_event *raw = stream->next; raw != stream->end; raw++)
        if (raw->tid == enter->tid && raw->type == enter->type + 1)
            return raw->time - enter->time <= latency_to_beat(slowest);
    return false;
}

static bool passes(const struct sinsp_slowest *slowest, struct sinsp_event *event)
{
    return !slowest->filter || sinsp_filter_matches(slowest->filter, event);
}

/* These two give false if memory ran out. */
static bool on_enter(struct sinsp_slowest *slowest, struct sinsp_event *event)
{
    if (ends_soon(slowest, event->raw) || !passes(slowest, event))
        return true;
    struct kept_enter *kept = id_map_get(&slowest->enters, event->raw->tid);
    if (!kept) {
        if (slowest->enters.count >= slowest->sweep_at)
            forget_enters(slowest, false);
        if (!(kept = calloc(1, sizeof *kept)) || !id_map_put(&slowest->enters, event->raw->tid, kept)) {
            free(kept);
            return false;
        }
    }
    kept->time = event->raw->time;
    return read_line(slowest, event, &kept->line);
}

static bool on_exit_of_call(struct sinsp_slowest *slowest, struct sinsp_event *event)
{
    uint64_t latency = event_latency(event);
    if (latency <= latency_to_beat(slowest) || !passes(slowest, event))
        return true;
    struct slow_call *place = &slowest->calls[slowest->count - 1], call = *place;
    for (; place > slowest->calls && place[-1].latency < latency; place--)
        *place = place[-1];
    call.latency = latency;
    call.type = event->info->name;
    call.tid = event->raw->tid;
    process_label_set(&call.label, event->thread);
    const struct kept_enter *kept = id_map_get(&slowest->enters, call.tid);
    call.enter.number = call.enter.arguments.size = 0;
    if (kept && kept->time == event->enter->time) {
        struct scap_bytes arguments = text_since(&kept->line.arguments, 0);
        call.enter.number = kept->line.number;
        text_bytes(&call.enter.arguments, arguments.data, arguments.size);
    }
    *place = call;
    return read_line(slowest, event, &place->exit) && !call.enter.arguments.failed;
}

static bool on_event(void *context, struct sinsp_event *event, struct scap_error *error)
{
    if (!(event->info->flags & SCAP_TYPE_SYSCALL) || !event->thread)
        return true;
    return (scap_type_is_exit(event->raw->type) ? on_exit_of_call : on_enter)(context, event) ||
           scap_fail(error, "out of memory");
}

static enum sinsp_intake declare(void *context, struct sinsp_plan *plan)
{
    const struct sinsp_slowest *slowest = context;
    struct sinsp_reader *reader = sinsp_plan_reader(plan, slowest->name);
    sinsp_reader_filter(reader, slowest->filter);
    sinsp_reader_field(reader, slowest->arguments);
    sinsp_reader_field(reader, slowest->latency);
    return SINSP_PASSING_EVENTS;
}

struct sinsp_slowest *sinsp_slowest_new(struct sinsp_pipeline *pipeline,
                                        const struct sinsp_slowest_options *given,
                                        struct sinsp_consumer *before, struct scap_error *error)
{
    static const struct sinsp_consumer_calls calls = {sizeof calls, .declare = declare, .event = on_event};
    struct sinsp_slowest_options options;
    if (!scap_options_copy(&options, sizeof options, given, error))
        return NULL;
    if (options.count > SINSP_SLOWEST_LIMIT) {
        scap_fail(error, "at most %d slow calls can be kept", SINSP_SLOWEST_LIMIT);
        return NULL;
    }
    size_t count = options.count ? options.count : DEFAULT_COUNT;
    struct sinsp_slowest *slowest = calloc(1, sizeof *slowest + count * sizeof *slowest->calls);
    if (!slowest) {
        scap_fail(error, "out of memory");
        return NULL;
    }
    slowest->sinsp = pipeline->sinsp;
    slowest->name = options.name ? options.name : "the slowest calls";
    slowest->count = count;
    if ((!options.filter || (slowest->filter = sinsp_filter_new(slowest->sinsp, options.filter, error))) &&
        (slowest->arguments = sinsp_field(slowest->sinsp, "evt.args", error)) &&
        (slowest->latency = sinsp_field(slowest->sinsp, "evt.latency", error)) &&
        (slowest->consumer = sinsp_pipeline_add(pipeline, &calls, slowest, before, error)))
        return slowest;
    sinsp_slowest_free(slowest);
    return NULL;
}

void sinsp_slowest_free(struct sinsp_slowest *slowest)
{
    if (!slowest)
        return;
    sinsp_consumer_remove(slowest->consumer);
    forget_enters(slowest, true);
    id_map_free(&slowest->enters);
    for (struct slow_call *call = slowest->calls; call < slowest->calls + slowest->count; call++) {
        sinsp_text_free(&call->enter.arguments);
        sinsp_text_free(&call->exit.arguments);
    }
    sinsp_filter_free(slowest->filter);
    free(slowest);
}

void sinsp_slowest_visit(const struct sinsp_slowest *slowest,
                         void (*visit)(void *context, const struct sinsp_slow_call *call), void *context)
{
    for (const struct slow_call *call = slowest->calls;
         call < slowest->calls + slowest->count && call->latency; call++)
        visit(context, &(struct sinsp_slow_call){
                           .size = sizeof(struct sinsp_slow_call),
                           .latency = call->latency,
                           .type = call->type,
                           .tid = call->tid,
                           .process = thread_name_text(&call->label.name),
                           .container_id = bytes_of(call->label.container_id),
                           .container_name = bytes_of(call->label.container_name),
                           .enter_number = call->enter.number,
                           .exit_number = call->exit.number,
                           .enter_arguments = text_since(&call->enter.arguments, 0),
                           .exit_arguments = text_since(&call->exit.arguments, 0),
                       });
}
