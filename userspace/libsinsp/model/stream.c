#include "model/accounts/watch.h"
#include "model/built_event.h"
#include "model/containers/lookup.h"
#include "model/lookahead.h"
#include "model/parsers/parsers.h"
#include "model/state/memory.h"
#include "model/state/snapshot.h"
#include "model/state/succession.h"

#include <stdlib.h>

#define HIDDEN (SCAP_EVENT_STATE_ONLY | SCAP_EVENT_INVENTED)
#define UNUSUAL (HIDDEN | SCAP_EVENT_URING) /* only next_slowly() takes these */
#define IDLE_CONTAINER_LIMIT 2048
#define FIRST_LOOKUP_MILLISECONDS 2000

void stream_prepare_handling(struct type_handling handling[SCAP_TYPE_LIMIT])
{
    for (unsigned type = 0; type < SCAP_TYPE_LIMIT; type++) {
        const struct scap_type_info *info = scap_type_info(type);
        if (!info)
            continue;
        handling[type] = (struct type_handling){info,
                                                parser_for(type),
                                                PAIRING_NONE,
                                                SCAP_NO_PARAM,
                                                (uint8_t)scap_param_index(info, SCAP_P_tuple),
                                                false};
        if (info->flags & SCAP_TYPE_SYSCALL)
            handling[type].pairing = scap_type_is_exit(type) ? PAIRING_EXIT : PAIRING_ENTER;
        if (info->flags & (SCAP_TYPE_READS_FD | SCAP_TYPE_WRITES_FD))
            handling[type].data_param = (uint8_t)scap_param_index(info, SCAP_P_data);
    }
}

void stream_follow_descriptors(struct sinsp *sinsp, bool follows)
{
    if (follows != sinsp->stream.ignores_descriptors)
        return;
    sinsp->stream.ignores_descriptors = !follows;
    for (unsigned type = 0; type < SCAP_TYPE_LIMIT; type++)
        if (sinsp->handling[type].info)
            sinsp->handling[type].parse = follows ? parser_for(type) : thread_parser_for(type);
    if (follows)
        sinsp_request_rescan(sinsp);
}

/* Those that are not followed go stale, and a rescan would keep them for the processes that it misses. */
static void forget_descriptors(struct sinsp *sinsp)
{
    const struct id_entry *entry;
    for (size_t cursor = 0; (entry = id_map_next(&sinsp->tables->threads, &cursor));)
        fd_table_close(sinsp->tables, ((struct sinsp_thread *)entry->value)->fds, 0, INT64_MAX);
    sinsp->stream.has_snapshot_descriptors = false;
}

bool stream_parses(const struct sinsp *sinsp, unsigned type)
{
    return sinsp->handling[type].parse != NULL;
}

void stream_allow_skipping(struct sinsp *sinsp, unsigned enter_type, bool allowed)
{
    sinsp->handling[enter_type].may_skip = allowed && !stream_parses(sinsp, enter_type + 1);
}

bool stream_lacks_enter(const struct sinsp_event *event)
{
    return event->sinsp->handling[event->raw->type].pairing == PAIRING_EXIT &&
           (!event_enter(event) || event->thread->enter_number <= event->sinsp->stream.tables_number);
}

void stream_add_observer(struct sinsp *sinsp, struct observer *observer)
{
    observer->next = sinsp->stream.observers;
    sinsp->stream.observers = observer;
}

void stream_remove_observer(struct sinsp *sinsp, struct observer *observer)
{
    struct observer **link = &sinsp->stream.observers;
    while (*link && *link != observer)
        link = &(*link)->next;
    if (*link)
        *link = observer->next;
}

void stream_tell_of_hidden_event(struct sinsp *sinsp, struct sinsp_event *event)
{
    for (const struct observer *observer = sinsp->stream.observers; observer; observer = observer->next)
        observer->hidden_event(observer->context, event);
}

void stream_insert(struct sinsp *sinsp, struct built_event *built, bool is_told)
{
    if (!built)
        return;
    built->event.time = sinsp->last_time;
    built->event.flags |= SCAP_EVENT_STATE_ONLY;
    sinsp->event.number += is_told;
    struct sinsp_event event = {.raw = &built->event,
                                .info = scap_type_info(built->event.type),
                                .number = sinsp->event.number,
                                .stamp = next_serial(sinsp),
                                .sinsp = sinsp};
    parser_for(built->event.type)(&event);
    if (is_told)
        stream_tell_of_hidden_event(sinsp, &event);
    free(built);
}

void stream_hold_fd(struct sinsp *sinsp, struct sinsp_fd *fd)
{
    fd_release(sinsp->tables, sinsp->stream.held_fd);
    sinsp->stream.held_fd = fd;
}

void stream_end_thread(struct sinsp *sinsp, struct sinsp_thread *thread, int64_t reaper_tid)
{
    sinsp->stream.ending_thread = thread;
    sinsp->stream.reaper_tid = reaper_tid;
    interrupt_stream(sinsp);
}

static __attribute__((noinline)) struct sinsp_thread *add_unknown_thread(struct sinsp *sinsp,
                                                                         const struct scap_event *raw)
{
    bool is_call = sinsp->handling[raw->type].pairing != PAIRING_NONE;
    return is_call && raw->tid > 0 ? thread_new(sinsp->tables, raw->tid, NULL, NULL, 0) : NULL;
}

static inline struct sinsp_thread *thread_of(struct sinsp *sinsp, const struct scap_event *raw)
{
    struct stream *stream = &sinsp->stream;
    if (SCAP_LIKELY(stream->thread && stream->thread->tid == raw->tid))
        return stream->thread;
    struct sinsp_thread *thread = tables_thread(sinsp->tables, raw->tid);
    if (!thread && !(thread = add_unknown_thread(sinsp, raw)))
        return NULL;
    if (thread->last_batch != stream->batch_number) {
        thread->last_batch = stream->batch_number;
        stream->active_tids[stream->active_count++] = raw->tid;
    }
    return stream->thread = thread;
}

/* Makes `raw` the current event, and brings state up to it. */
static inline __attribute__((always_inline)) void apply(struct sinsp *sinsp, const struct scap_event *raw)
{
    struct sinsp_event *event = &sinsp->event;
    const struct type_handling *handling = &sinsp->handling[raw->type];
    struct sinsp_thread *thread = thread_of(sinsp, raw);

    event->raw = raw;
    event->info = handling->info;
    event->thread = thread;
    event->enter = NULL;
    event->stamp = next_serial(sinsp);
    event->marks = 0;
    if (handling->pairing != PAIRING_NONE) {
        if (!thread)
            return;
        if (handling->pairing == PAIRING_ENTER) {
            thread->enter = raw;
            thread->enter_number = event->number;
            return;
        }
        event->enter = thread->enter;
        thread->enter = NULL;
        if (!event->enter)
            thread->schedule.entered_at = 0;
    }
    if (handling->parse)
        handling->parse(event);
}

static inline __attribute__((always_inline)) void count_and_apply(struct sinsp *sinsp,
                                                                  const struct scap_event *raw)
{
    sinsp->event.number++;
    sinsp->last_time = raw->time;
    apply(sinsp, raw);
}

const struct scap_event *stream_peek(const struct sinsp *sinsp)
{
    const struct scap_event *raw = sinsp->stream.next;
    if (raw == sinsp->stream.stop || (raw->flags & UNUSUAL))
        return NULL;
    return raw;
}

struct sinsp_event *stream_take(struct sinsp *sinsp, const struct scap_event *raw)
{
    sinsp->stream.next = raw + 1;
    count_and_apply(sinsp, raw);
    return &sinsp->event;
}

bool stream_skip_call(struct sinsp *sinsp, const struct scap_event *enter)
{
    struct stream *stream = &sinsp->stream;
    const struct scap_event *exit = enter + 1;
    if (!sinsp->handling[enter->type].may_skip || exit == stream->stop || exit->type != enter->type + 1 ||
        exit->tid != enter->tid || (exit->flags & UNUSUAL))
        return false;
    struct sinsp_thread *thread = thread_of(sinsp, enter);
    if (thread)
        thread->enter = NULL;
    sinsp->event.number += 2;
    sinsp->last_time = exit->time;
    stream->next = exit + 1;
    return true;
}

/* An invented event is not counted. It restates what a writer knew, or stands in for a missing enter. */
static void apply_invented(struct sinsp *sinsp, const struct scap_event *raw)
{
    if (sinsp->handling[raw->type].pairing == PAIRING_NONE) {
        apply(sinsp, raw);
        return;
    }
    struct sinsp_thread *thread = tables_thread(sinsp->tables, raw->tid);
    if (thread)
        thread->enter = NULL;
}

/* The thread's own call stays under way. */
static void apply_operation(struct sinsp *sinsp, const struct scap_event *exit)
{
    struct sinsp_thread *thread = thread_of(sinsp, exit);
    const struct scap_event *call = thread ? thread->enter : NULL;
    if (thread)
        thread->enter = uring_take_enter(&sinsp->uring, exit);
    count_and_apply(sinsp, exit);
    if (thread)
        thread->enter = call;
}

/* Applies an event of any kind. False if it does not become the current one. */
static bool apply_any(struct sinsp *sinsp, const struct scap_event *raw)
{
    bool is_operation = raw->flags & SCAP_EVENT_URING && sinsp->handling[raw->type].pairing != PAIRING_NONE;
    if (is_operation && !scap_type_is_exit(raw->type)) {
        uring_keep_enter(&sinsp->uring, raw);
        return false;
    }
    if (type_serves_stacks(raw->type)) {
        stacks_take(sinsp, raw);
        return false;
    }
    if (raw->flags & SCAP_EVENT_INVENTED)
        apply_invented(sinsp, raw);
    else if (is_operation)
        apply_operation(sinsp, raw);
    else
        count_and_apply(sinsp, raw);
    if (sinsp->stacks.waiting.count && !(raw->flags & SCAP_EVENT_INVENTED))
        stacks_attach(&sinsp->event);
    return !(raw->flags & SCAP_EVENT_INVENTED);
}

static void trim_state(struct sinsp *sinsp)
{
    if (sinsp->idle_containers > IDLE_CONTAINER_LIMIT)
        containers_trim(sinsp, IDLE_CONTAINER_LIMIT / 2);
    if (!state_is_full(sinsp))
        return;
    if (!sinsp->told_of_eviction)
        sinsp_notice(sinsp,
                     "the process and descriptor tables passed their limit of %d MiB: the quietest threads "
                     "are being forgotten, and their names will be missing",
                     STATE_LIMIT_MIB);
    sinsp->told_of_eviction = true;
    while (state_is_full(sinsp) && sinsp->tables->threads.count && !sinsp->out_of_memory) {
        tables_evict(sinsp->tables);
        containers_trim(sinsp, 0);
    }
    if (state_is_full(sinsp)) {
        containers_trim(sinsp, 0);
        accounts_free(sinsp, &sinsp->tables->accounts);
    }
}

static void finish_event(struct sinsp *sinsp)
{
    struct stream *stream = &sinsp->stream;
    if (stream->held_fd) {
        fd_release(sinsp->tables, stream->held_fd);
        stream->held_fd = NULL;
    }
    if (stream->ending_thread) {
        thread_end(sinsp->tables, stream->ending_thread, stream->reaper_tid);
        stream->ending_thread = NULL;
    }
    if (state_is_full(sinsp) || sinsp->idle_containers > IDLE_CONTAINER_LIMIT)
        trim_state(sinsp);
    stream->stop = stream->end;
}

static void finish_batch(struct sinsp *sinsp)
{
    struct stream *stream = &sinsp->stream;
    for (const struct observer *observer = stream->observers; observer; observer = observer->next)
        observer->end_of_batch(observer->context);
    for (size_t i = 0; i < stream->active_count; i++) {
        struct sinsp_thread *thread = tables_thread(sinsp->tables, stream->active_tids[i]);
        if (thread && thread->enter)
            thread_keep_enter(sinsp->tables, thread);
    }
    stream->active_count = 0;
    stream->batch_number++;
    stream->thread = NULL;
    stream->next = stream->end = stream->stop = stream->batch;
    free(stream->injected);
    stream->injected = NULL;
}

void stream_reset(struct sinsp *sinsp)
{
    finish_event(sinsp);
    finish_batch(sinsp);
    sinsp->stream.has_status = false;
    sinsp->stream.packed_count = sinsp->stream.packed_until = 0;
    sinsp->stream.gap_number = sinsp->stream.begin_time = 0;
    sinsp->event = (struct sinsp_event){.sinsp = sinsp};
}

static void replace_tables(struct sinsp *sinsp, struct tables *tables)
{
    if (sinsp->has_tables)
        tables_take_over(tables, sinsp->tables);
    tables_free(sinsp->tables);
    sinsp->tables = tables;
    sinsp->has_tables = true;
    sinsp->stream.initial_count = 0;
    sinsp->stream.tables_number = sinsp->event.number;
    sinsp->stream.has_snapshot_descriptors = true;
    sinsp->ancestry_generation = next_serial(sinsp);
    stacks_note_tables(sinsp);
}

static void announce_tables(struct sinsp *sinsp)
{
    for (const struct observer *observer = sinsp->stream.observers; observer; observer = observer->next)
        observer->new_tables(observer->context);
}

/* An answer from a runtime enters the stream as a container event, so that a replay learns it just as late.
 */
static bool inject_container(struct sinsp *sinsp)
{
    struct stream *stream = &sinsp->stream;
    char *json = container_lookup_take(sinsp->lookup);
    if (!json)
        return false;
    struct scap_bytes text = {json, strlen(json) + 1};
    stream->injected = built_event_new(SCAP_CONTAINER_ENTER, &text, 1);
    free(json);
    if (!stream->injected)
        return false;
    stream->batch[0] = stream->injected->event;
    stream->batch[0].time = sinsp->last_time;
    stream->stop = stream->end = stream->batch + 1;
    return true;
}

static bool is_account(const struct scap_event *raw)
{
    return parser_for(raw->type) == parse_account;
}

static enum scap_status next_batch(struct sinsp *sinsp, struct scap_error *error)
{
    struct stream *stream = &sinsp->stream;
    finish_batch(sinsp);
    if (stream->has_status) {
        stream->has_status = false;
        if (stream->status == SCAP_ERROR)
            scap_fail(error, "%s", stream->error.message);
        return stream->status;
    }
    if (sinsp->lookup && inject_container(sinsp))
        return SCAP_EVENTS;

    size_t count;
    enum scap_status status = scap_next(sinsp->scap, stream->batch, BATCH_CAPACITY, &count, error);
    stream->stop = stream->end = stream->batch + count;
    for (size_t i = 0; !sinsp->first_time && i < count; i++) {
        if (!scap_event_is_description(&stream->batch[i]))
            sinsp->first_time = stream->batch[i].time;
    }
    if (gaps_are_open(&sinsp->gaps)) {
        uint64_t reached = count ? stream->batch[count - 1].time : scap_clock(sinsp->scap);
        struct tables *rescanned = gaps_attend(sinsp, status, reached);
        if (rescanned) {
            replace_tables(sinsp, rescanned);
            accounts_check_all(sinsp);
            announce_tables(sinsp);
        }
    }
    if (status == SCAP_IDLE && sinsp->lookup && sinsp->has_tables)
        accounts_check_stalest(sinsp);
    look_ahead(sinsp, stream->batch, count);
    return status;
}

static bool is_initial_state(const struct scap_event *raw)
{
    return scap_event_is_description(raw) ||
           (raw->type == SCAP_NOTIFICATION_ENTER && (raw->flags & HIDDEN)) ||
           ((raw->type == SCAP_PROCINFO_ENTER || raw->type == SCAP_BLOCKED_ENTER ||
             raw->type == SCAP_OFFCPU_ENTER) &&
            (raw->flags & SCAP_EVENT_INVENTED));
}

/* A section may open with events that are part of its snapshot: none is shown, and as in sysdig those about
 * users are not counted. */
static void read_initial_state(struct sinsp *sinsp)
{
    struct stream *stream = &sinsp->stream;
    sinsp->has_schedule = false; /* unless one of them says so */
    for (;; finish_event(sinsp)) {
        if (stream->next == stream->end) {
            stream->status = next_batch(sinsp, &stream->error);
            stream->has_status = stream->status != SCAP_EVENTS;
        }
        if (stream->next == stream->end || !is_initial_state(stream->next))
            return;
        const struct scap_event *raw = stream->next++;
        if ((raw->flags & SCAP_EVENT_INVENTED) || is_account(raw)) {
            apply_invented(sinsp, raw);
        } else {
            count_and_apply(sinsp, raw);
            stream->initial_count++;
        }
        /* The recorder's own marker comes last. */
        if (raw->type == SCAP_NOTIFICATION_ENTER && (raw->flags & SCAP_EVENT_INVENTED))
            return;
    }
}

static void await_containers(struct sinsp *sinsp)
{
    container_lookup_settle(sinsp->lookup, FIRST_LOOKUP_MILLISECONDS);
    for (char *json; (json = container_lookup_take(sinsp->lookup)); free(json))
        container_describe(sinsp, bytes_of(json));
    accounts_check_all(sinsp);
}

static bool load_section(struct sinsp *sinsp, struct scap_error *error)
{
    struct tables *tables = snapshot_load(sinsp, error);
    if (!tables)
        return false;
    replace_tables(sinsp, tables);
    free(sinsp->origin.stated);
    sinsp->origin.stated = NULL;
    sinsp->shedding.stated = SINSP_SHED_NOTHING;
    if (!scap_is_live(sinsp->scap))
        read_initial_state(sinsp);
    else if (sinsp->lookup)
        await_containers(sinsp);
    uring_check_tables(sinsp);
    announce_tables(sinsp);
    return true;
}

/* Brings the tables up to the time at which the source is to begin, as if they had been loaded there. */
static bool skip_to_beginning(struct sinsp *sinsp, struct scap_error *error)
{
    struct stream *stream = &sinsp->stream;
    for (;; finish_event(sinsp)) {
        const struct scap_event *raw = stream->next;
        if (raw == stream->end) {
            enum scap_status status = next_batch(sinsp, error);
            if (status == SCAP_END)
                return scap_fail(error,
                                 "the recording has no event in the span that is asked for: see its --info");
            if (status == SCAP_ERROR || (status == SCAP_SNAPSHOT && !load_section(sinsp, error)))
                return false;
        } else if (raw->time >= stream->begin_time && !scap_event_is_description(raw)) {
            break;
        } else {
            apply_any(sinsp, stream->next++);
        }
    }
    sinsp->first_time = sinsp->last_time = stream->begin_time;
    stream->initial_count = 0;
    stream->tables_number = sinsp->event.number;
    return true;
}

bool stream_begin(struct sinsp *sinsp, struct scap_error *error)
{
    enum scap_status status;
    while ((status = next_batch(sinsp, error)) == SCAP_IDLE)
        continue;
    if (status != SCAP_SNAPSHOT)
        return status != SCAP_ERROR && scap_fail(error, "the source ended before its process tables");
    struct stream *stream = &sinsp->stream;
    bool loaded = load_section(sinsp, error);
    if (loaded && sinsp->first_time < stream->begin_time) {
        bool follows = !stream->ignores_descriptors;
        stream_follow_descriptors(sinsp, true);
        loaded = skip_to_beginning(sinsp, error);
        stream_follow_descriptors(sinsp, follows);
    }
    stream->opening_time = stream->next != stream->end ? stream->next->time : 0;
    return loaded;
}

static __attribute__((noinline)) enum scap_status next_slowly(struct sinsp *sinsp, struct scap_error *error)
{
    struct stream *stream = &sinsp->stream;
    if (!sinsp->has_tables) {
        scap_fail(error, "the capture has not started: open a source and call sinsp_start() first");
        return SCAP_ERROR;
    }
    for (;;) {
        finish_event(sinsp);
        if (stream->ignores_descriptors && stream->has_snapshot_descriptors)
            forget_descriptors(sinsp);
        if (sinsp->out_of_memory) {
            scap_fail(error, "out of memory for the process and descriptor tables: free some, and try again");
            return SCAP_ERROR;
        }
        if (stream->next == stream->end) {
            enum scap_status status = next_batch(sinsp, error);
            if (status == SCAP_SNAPSHOT && !load_section(sinsp, error))
                return SCAP_ERROR;
            if (status != SCAP_SNAPSHOT && status != SCAP_EVENTS)
                return status;
            continue;
        }
        const struct scap_event *raw = stream->next++;
        if (!apply_any(sinsp, raw))
            continue;
        if (!(raw->flags & SCAP_EVENT_STATE_ONLY))
            return SCAP_EVENTS;
        stream_tell_of_hidden_event(sinsp, &sinsp->event);
    }
}

enum scap_status sinsp_next(struct sinsp *sinsp, struct sinsp_event **event, struct scap_error *error)
{
    *event = &sinsp->event;
    const struct scap_event *raw = stream_peek(sinsp);
    if (!raw)
        return next_slowly(sinsp, error);
    stream_take(sinsp, raw);
    return SCAP_EVENTS;
}
