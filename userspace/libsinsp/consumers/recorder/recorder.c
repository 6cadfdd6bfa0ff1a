/* Chooses what to save of each event, and when to start a new file. */
#include "consumers/recorder/file_names.h"
#include "consumers/recorder/section.h"
#include "model/built_event.h"

#include <stdlib.h>

struct sinsp_recorder {
    struct sinsp *sinsp;
    struct sinsp_recorder_options options;
    struct file_names *names;
    struct scap_writer *writer; /* NULL after a failure */
    struct scap_error failure;
    /* Events of the batch that are saved as they are, but not yet written: the writer is cheapest on a run.
     */
    const struct scap_event *run, *run_end;

    bool rotates;
    bool follows_threads_only;
    uint64_t kept_count;     /* in this file */
    uint64_t period_end;     /* in whole seconds */
    uint64_t section_number; /* of the last event before this section */
};

/* The handle cannot pass on a failure, so it waits for the caller's next call. */
static bool give_up(struct sinsp_recorder *recorder)
{
    if (recorder->writer)
        scap_writer_close(recorder->writer, NULL);
    recorder->writer = NULL;
    return false;
}

static bool report(const struct sinsp_recorder *recorder, struct scap_error *error)
{
    return scap_fail(error, "%s", recorder->failure.message);
}

/* Comes before any other use of the writer. */
static bool write_run(struct sinsp_recorder *recorder)
{
    const struct scap_event *run = recorder->run;
    recorder->run = recorder->run_end;
    return run == recorder->run_end ||
           scap_writer_events(recorder->writer, run, (size_t)(recorder->run_end - run), &recorder->failure);
}

static inline bool add_to_run(struct sinsp_recorder *recorder, const struct scap_event *raw)
{
    if (raw != recorder->run_end) {
        if (!write_run(recorder))
            return false;
        recorder->run = raw;
    }
    recorder->run_end = raw + 1;
    return true;
}

static bool start_section(struct sinsp_recorder *recorder, uint64_t time, struct sinsp_event *first_event)
{
    struct sinsp *sinsp = recorder->sinsp;
    struct section section = {sinsp,
                              recorder->writer,
                              recorder->options.thread_filter,
                              time,
                              first_event ? 0 : sinsp->stream.initial_count,
                              first_event};
    recorder->section_number = sinsp->event.number - (first_event != NULL);
    return write_run(recorder) && section_write(&section, &recorder->failure);
}

static void start_period(struct sinsp_recorder *recorder, uint64_t time)
{
    uint64_t start = time / SCAP_NS_PER_SECOND, length = recorder->options.rotate_seconds;
    recorder->period_end = length && length < UINT64_MAX - start ? start + length : UINT64_MAX;
}

static bool start_file(struct sinsp_recorder *recorder, enum rotation cause, uint64_t time,
                       struct sinsp_event *first_event)
{
    struct scap_writer *finished = recorder->writer;
    if (!write_run(recorder))
        return false;
    recorder->writer = NULL;
    if (finished && !scap_writer_close(finished, &recorder->failure))
        return false;
    const char *name = file_names_next(recorder->names, cause, time, &recorder->failure);
    if (!name ||
        !(recorder->writer = scap_writer_open(name, recorder->options.compression, &recorder->failure)))
        return false;
    recorder->kept_count = 0;
    if (cause != ROTATION_FULL)
        start_period(recorder, time);
    return start_section(recorder, time, first_event);
}

static __attribute__((noinline)) bool rotate_if_due(struct sinsp_recorder *recorder,
                                                    struct sinsp_event *event, bool keep)
{
    const struct sinsp_recorder_options *options = &recorder->options;
    uint64_t time = event->raw->time;
    enum rotation cause = ROTATION_NONE;
    if (time / SCAP_NS_PER_SECOND >= recorder->period_end) {
        if (file_names_would_differ(recorder->names, time))
            cause = ROTATION_TIME;
        else
            start_period(recorder, time);
    }
    if (options->rotate_bytes && !write_run(recorder))
        return false;
    if (!cause && ((keep && options->rotate_events && recorder->kept_count >= options->rotate_events) ||
                   (options->rotate_bytes && scap_writer_size(recorder->writer) > options->rotate_bytes &&
                    recorder->section_number + 1 < event->number)))
        cause = ROTATION_FULL;
    if (cause && !start_file(recorder, cause, time, event))
        return false;
    recorder->kept_count += keep;
    return true;
}

/* What a rejected event read or wrote is no part of state, and stays out of the file. */
static __attribute__((noinline)) bool write_hidden(struct sinsp_recorder *recorder,
                                                   const struct scap_event *raw, int64_t tid)
{
    struct scap_event hidden = *raw;
    struct built_event *emptied = NULL;
    unsigned data_param = recorder->sinsp->rules[raw->type].data_param;
    if (scap_event_param(raw, data_param).size) {
        struct scap_bytes values[SCAP_PARAM_LIMIT];
        for (unsigned i = 0; i < raw->param_count; i++)
            values[i] = i == data_param ? NO_BYTES : scap_event_param(raw, i);
        if (!(emptied = built_event_new(raw->type, values, raw->param_count)))
            return scap_fail(&recorder->failure, "out of memory");
        hidden.params = emptied->event.params;
        hidden.params_size = emptied->event.params_size;
        hidden.flags = (hidden.flags & ~SCAP_EVENT_WIDE) | emptied->event.flags;
    }
    hidden.tid = tid;
    hidden.flags |= SCAP_EVENT_STATE_ONLY;
    bool written = write_run(recorder) && scap_writer_event(recorder->writer, &hidden, &recorder->failure);
    free(emptied);
    return written;
}

static inline bool has_saved_enter(const struct sinsp_recorder *recorder, const struct sinsp_thread *thread)
{
    return thread->enter_number == thread->recorded_enter_number &&
           thread->enter_number > recorder->section_number;
}

/* An exit needs its enter in the same section: the real one for its latency, or else an invented one. */
static __attribute__((noinline)) bool supply_enter(struct sinsp_recorder *recorder,
                                                   const struct sinsp_event *event, bool is_shown)
{
    const struct scap_event *enter = event_enter(event);
    if (enter)
        return write_hidden(recorder, enter, event->raw->tid);
    struct scap_event exit = *event->raw;
    exit.flags |= is_shown ? 0 : SCAP_EVENT_STATE_ONLY;
    return write_run(recorder) && scap_writer_invent_enter(recorder->writer, &exit, &recorder->failure);
}

/* Takes note of an enter that is about to be saved. True for an exit that needs supply_enter(). */
static inline bool lacks_enter(const struct sinsp_recorder *recorder, struct sinsp_event *event)
{
    if (!(event->info->flags & SCAP_TYPE_SYSCALL))
        return false;
    if (scap_type_is_exit(event->raw->type))
        return !event_enter(event) || !has_saved_enter(recorder, event->thread);
    if (event->thread)
        event->thread->recorded_enter_number = event->number;
    return false;
}

static inline bool save(struct sinsp_recorder *recorder, struct sinsp_event *event, bool keep)
{
    const struct scap_event *raw = event->raw;
    /* Internal events are not printed anyway, and chisels such as topprocs_cpu live on them. */
    bool is_shown =
        keep || ((event->info->flags & SCAP_TYPE_INTERNAL) && !(raw->flags & SCAP_EVENT_STATE_ONLY));
    if ((recorder->rotates && !rotate_if_due(recorder, event, keep)) ||
        (lacks_enter(recorder, event) && !supply_enter(recorder, event, is_shown)))
        return false;
    return is_shown ? add_to_run(recorder, raw) : write_hidden(recorder, raw, raw->tid);
}

static __attribute__((cold, noinline)) bool fail(struct sinsp_recorder *recorder, struct scap_error *error)
{
    give_up(recorder);
    return report(recorder, error);
}

static inline bool is_needed_anyway(const struct sinsp_event *event)
{
    return (event->marks & EVENT_CHANGED_STATE) || (event->info->flags & SCAP_TYPE_INTERNAL);
}

bool sinsp_recorder_event(struct sinsp_recorder *recorder, struct sinsp_event *event, bool keep,
                          struct scap_error *error)
{
    return (recorder->writer && (!(keep || is_needed_anyway(event)) || save(recorder, event, keep))) ||
           fail(recorder, error);
}

/* Saves as much of the batch as needs no work between its events. The run ends where the stream stands. */
static __attribute__((flatten)) bool copy_run(struct sinsp_recorder *recorder)
{
    struct sinsp *sinsp = recorder->sinsp;
    while (stream_skip(sinsp)) {
        struct sinsp_event *event;
        sinsp_next(sinsp, &event, NULL);
        recorder->run_end = event->raw;
        if (lacks_enter(recorder, event) && !supply_enter(recorder, event, true))
            return false;
    }
    recorder->run_end = sinsp->stream.next;
    return true;
}

/* Only a live source keeps its events in the order of their times. */
static bool are_all_before(const struct sinsp *sinsp, uint64_t until)
{
    return until == UINT64_MAX || (scap_is_live(sinsp->scap) && sinsp->stream.end[-1].time < until);
}

enum scap_status sinsp_recorder_copy(struct sinsp_recorder *recorder, uint64_t until, uint64_t *count,
                                     struct scap_error *error)
{
    const struct stream *stream = &recorder->sinsp->stream;
    /* Without rotation, no file starts from the tables as events have left them. */
    if (!recorder->rotates && !recorder->follows_threads_only) {
        recorder->follows_threads_only = true;
        stream_follow_threads_only(recorder->sinsp);
    }
    do {
        struct sinsp_event *event;
        enum scap_status status = sinsp_next(recorder->sinsp, &event, error);
        if (status != SCAP_EVENTS)
            return status;
        if (event->raw->time >= until)
            return SCAP_END;
        if (!sinsp_recorder_event(recorder, event, true, error))
            return SCAP_ERROR;
        const struct scap_event *first = event->raw;
        if (recorder->follows_threads_only && are_all_before(recorder->sinsp, until) && !copy_run(recorder)) {
            fail(recorder, error);
            return SCAP_ERROR;
        }
        *count += (uint64_t)(stream->next - first);
    } while (stream->next != stream->end);
    return SCAP_EVENTS;
}

/* These are saved whatever they did, since they have a number. */
static void observe_hidden_event(void *context, struct sinsp_event *event)
{
    struct sinsp_recorder *recorder = context;
    if (recorder->writer && !save(recorder, event, false))
        give_up(recorder);
}

static void observe_end_of_batch(void *context)
{
    struct sinsp_recorder *recorder = context;
    if (recorder->writer && !write_run(recorder))
        give_up(recorder);
}

/* A replay takes the time of its first event, hidden or not, for the start. */
static uint64_t section_time(const struct sinsp *sinsp)
{
    return sinsp->event.number > sinsp->stream.initial_count ? sinsp->last_time : sinsp->first_time;
}

static void observe_new_tables(void *context)
{
    struct sinsp_recorder *recorder = context;
    if (recorder->writer && !start_section(recorder, section_time(recorder->sinsp), NULL))
        give_up(recorder);
    if (recorder->follows_threads_only)
        stream_follow_threads_only(recorder->sinsp);
}

static bool may_record(const struct sinsp *sinsp, const struct sinsp_recorder_options *options,
                       struct scap_error *error)
{
    if (!options->path)
        return scap_fail(error, "the recorder's options have no path");
    if (options->compression > SCAP_ZSTD)
        return scap_fail(error, "that compression is newer than this library: upgrade the library");
    if (!sinsp->has_tables)
        return scap_fail(error, "there is nothing to record yet: call sinsp_start() first");
    return !sinsp->observer.context ||
           scap_fail(error, "this handle has a recorder already: close that first");
}

struct sinsp_recorder *sinsp_recorder_new(struct sinsp *sinsp, const struct sinsp_recorder_options *given,
                                          struct scap_error *error)
{
    struct sinsp_recorder_options options;
    if (!scap_options_copy(&options, sizeof options, given, error) || !may_record(sinsp, &options, error))
        return NULL;
    struct sinsp_recorder *recorder = calloc(1, sizeof *recorder);
    if (!recorder) {
        scap_fail(error, "out of memory");
        return NULL;
    }
    recorder->sinsp = sinsp;
    recorder->options = options;
    recorder->rotates = options.rotate_bytes || options.rotate_seconds || options.rotate_events;
    recorder->names = file_names_new(&options, &recorder->failure);
    if (!recorder->names || !start_file(recorder, ROTATION_NONE, section_time(sinsp), NULL)) {
        give_up(recorder);
        sinsp_recorder_close(recorder, error);
        return NULL;
    }
    sinsp->observer =
        (struct observer){recorder, observe_hidden_event, observe_end_of_batch, observe_new_tables};
    return recorder;
}

bool sinsp_recorder_flush(struct sinsp_recorder *recorder, struct scap_error *error)
{
    return (recorder->writer && write_run(recorder) &&
            scap_writer_flush(recorder->writer, &recorder->failure)) ||
           fail(recorder, error);
}

bool sinsp_recorder_close(struct sinsp_recorder *recorder, struct scap_error *error)
{
    if (!recorder)
        return true;
    observe_end_of_batch(recorder);
    bool closed = recorder->writer ? scap_writer_close(recorder->writer, error) : report(recorder, error);
    recorder->sinsp->observer = (struct observer){0};
    if (recorder->follows_threads_only)
        stream_make_rules(recorder->sinsp->rules);
    file_names_free(recorder->names);
    free(recorder);
    return closed;
}
