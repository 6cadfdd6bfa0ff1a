/* Chooses what to save of each event, and when to start a new file. */
#include "consumers/recorder/recorder.h"

#include "consumers/recorder/bystanders.h"
#include "consumers/recorder/file_names.h"
#include "consumers/recorder/restating.h"
#include "consumers/recorder/section.h"
#include "consumers/redaction/redactor.h"

#include <stdlib.h>

#define RECORDER_LIMIT 16
/* In a file, with the event's extension and any enter that the writer invents for it. */
#define MOST_BYTES_OF(raw) (4 * (int64_t)(raw)->params_size + 2048)

/* The cause is in `failure`. */
static __attribute__((cold, noinline)) bool fail(struct sinsp_recorder *recorder, struct scap_error *error)
{
    if (recorder->writer)
        scap_writer_close(recorder->writer, NULL);
    recorder->writer = NULL;
    recorder->has_failed = true;
    return scap_fail(error, "%s", recorder->failure.message);
}

/* Comes before any other use of the writer. */
static bool write_run(struct sinsp_recorder *recorder)
{
    const struct scap_event *run = recorder->run;
    recorder->run = recorder->run_end;
    recorder->room = -1;
    return run == recorder->run_end ||
           scap_writer_events(recorder->writer, run, (size_t)(recorder->run_end - run), &recorder->failure);
}

static inline bool add_to_run(struct sinsp_recorder *recorder, const struct scap_event *raw, size_t count)
{
    if (raw != recorder->run_end) {
        if (!write_run(recorder))
            return false;
        recorder->run = raw;
    }
    recorder->run_end = raw + count;
    return true;
}

static struct section section_at(struct sinsp_recorder *recorder, uint64_t time,
                                 struct sinsp_event *first_event)
{
    struct sinsp *sinsp = recorder->sinsp;
    struct sinsp_filter *filter = recorder->filter ? *recorder->filter : NULL;
    if (!recorder->began)
        recorder->began = time;
    return (struct section){
        .sinsp = sinsp,
        .writer = recorder->writer,
        .thread_filter = recorder->options.thread_filter,
        .hides_environments = recorder->is_selective,
        /* Other readers skip the event that gives an environment later, so they find only these. */
        .known_matches = filter && !sinsp_filter_event_field(filter) ? filter : NULL,
        .origin = {recorder->filter_text ? *recorder->filter_text : NULL, recorder->options.trigger,
                   recorder->is_selective, recorder->began},
        .recorder_bit = recorder->bit,
        .time = time,
        .hidden_count = first_event ? 0 : sinsp->stream.initial_count,
        .first_event = first_event,
    };
}

static bool start_section(struct sinsp_recorder *recorder, uint64_t time, struct sinsp_event *first_event)
{
    struct section section = section_at(recorder, time, first_event);
    recorder->section_number = recorder->sinsp->event.number - (first_event != NULL);
    recorder->last_raw_number = 0;
    return write_run(recorder) && section_write(&section, &recorder->failure);
}

static void start_period(struct sinsp_recorder *recorder, uint64_t time)
{
    uint64_t start = time / SCAP_NS_PER_SECOND, length = recorder->options.rotate_seconds;
    recorder->period_start = start;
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
    if (recorder->redactor)
        scap_writer_edit(recorder->writer, &recorder->redactor->editor);
    recorder->kept_count = recorder->size_limit = 0;
    recorder->has_event = false;
    if (cause != ROTATION_FULL)
        start_period(recorder, time);
    return start_section(recorder, time, first_event);
}

/* A clock that was set back also ends a period. Events that are a moment out of order do not. */
static bool is_outside_period(const struct sinsp_recorder *recorder, uint64_t time)
{
    uint64_t second = time / SCAP_NS_PER_SECOND;
    return recorder->options.rotate_seconds &&
           (second >= recorder->period_end || second + 1 < recorder->period_start);
}

/* The tables do not count, or on a host where they pass the limit each file would get a single event. */
static bool is_past_size_limit(struct sinsp_recorder *recorder)
{
    uint64_t size = scap_writer_size(recorder->writer);
    /* The writer holds them back until the first event. */
    if (!recorder->size_limit && recorder->has_event)
        recorder->size_limit = size + recorder->options.rotate_bytes;
    if (!recorder->size_limit || size <= recorder->size_limit)
        return false;
    /* A compressed size is a guess until the flush. A failure comes up again when the file is closed. */
    return !scap_writer_flush(recorder->writer, NULL) ||
           scap_writer_size(recorder->writer) > recorder->size_limit;
}

static __attribute__((noinline)) bool weigh_rotation(struct sinsp_recorder *recorder,
                                                     struct sinsp_event *event, bool keep)
{
    const struct sinsp_recorder_options *options = &recorder->options;
    uint64_t time = event->raw->time;
    enum rotation cause = ROTATION_NONE;
    if (is_outside_period(recorder, time)) {
        if (file_names_would_differ(recorder->names, time))
            cause = ROTATION_TIME;
        else
            start_period(recorder, time);
    }
    if (options->rotate_bytes && !write_run(recorder))
        return false;
    if (!cause && ((keep && options->rotate_events && recorder->kept_count >= options->rotate_events) ||
                   (options->rotate_bytes && is_past_size_limit(recorder))))
        cause = ROTATION_FULL;
    if (cause && !start_file(recorder, cause, time, event))
        return false;
    if (!options->rotate_bytes)
        recorder->room = INT64_MAX;
    else if (recorder->size_limit)
        recorder->room = (int64_t)(recorder->size_limit - scap_writer_size(recorder->writer));
    return true;
}

/* Measuring the file ends the run, so that waits until the events in it could have filled the file. */
static inline bool rotate_if_due(struct sinsp_recorder *recorder, struct sinsp_event *event, bool keep)
{
    uint64_t most_events = recorder->options.rotate_events;
    if ((recorder->room < 0 || is_outside_period(recorder, event->raw->time) ||
         (most_events && recorder->kept_count >= most_events)) &&
        !weigh_rotation(recorder, event, keep))
        return false;
    recorder->room -= MOST_BYTES_OF(event->raw);
    recorder->kept_count += keep;
    recorder->has_event = true;
    return true;
}

bool recorder_write_built(struct sinsp_recorder *recorder, struct built_event *built)
{
    bool written =
        built ? write_run(recorder) && scap_writer_event(recorder->writer, &built->event, &recorder->failure)
              : scap_fail(&recorder->failure, "out of memory");
    free(built);
    return written;
}

static __attribute__((noinline)) bool write_hidden(struct sinsp_recorder *recorder,
                                                   const struct scap_event *raw, int64_t tid)
{
    struct scap_event hidden = *raw;
    hidden.tid = tid;
    hidden.flags |= SCAP_EVENT_STATE_ONLY;
    struct built_event *copy;
    if (!event_without_secrets(recorder->sinsp, &hidden, recorder->is_selective, &copy) || copy)
        return recorder_write_built(recorder, copy);
    return write_run(recorder) && scap_writer_event(recorder->writer, &hidden, &recorder->failure);
}

static inline bool has_saved_enter(const struct sinsp_recorder *recorder, const struct sinsp_thread *thread)
{
    return thread->enter_number > recorder->section_number &&
           (thread->enter_number <= recorder->last_raw_number ||
            (thread->enter_number == thread->recorded_enter_number && (thread->recorded_by & recorder->bit)));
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
        return !event_enter(event) || (event->raw->flags & SCAP_EVENT_URING) ||
               !has_saved_enter(recorder, event->thread);
    struct sinsp_thread *thread = event->thread;
    if (thread) {
        thread->recorded_by =
            recorder->bit | (thread->recorded_enter_number == event->number ? thread->recorded_by : 0);
        thread->recorded_enter_number = event->number;
    }
    return false;
}

static __attribute__((noinline)) bool write_stack(struct sinsp_recorder *recorder,
                                                  const struct sinsp_event *event)
{
    const struct scap_event *stack = event_stack(event);
    return !stack || write_hidden(recorder, stack, stack->tid);
}

static inline bool write_event(struct sinsp_recorder *recorder, struct sinsp_event *event, bool keep)
{
    const struct scap_event *raw = event->raw;
    /* Internal events are not printed anyway, and chisels such as topprocs_cpu live on them. */
    bool is_shown =
        keep || ((event->info->flags & SCAP_TYPE_INTERNAL) && !(raw->flags & SCAP_EVENT_STATE_ONLY));
    if (keep && event->info->category == SCAP_CATEGORY_SCHEDULER && event->thread)
        event->thread->cpu.is_awaited = true;
    if (lacks_enter(recorder, event) && !supply_enter(recorder, event, is_shown))
        return false;
    if (keep && (event->marks & EVENT_HAS_STACK) && !write_stack(recorder, event))
        return false;
    return is_shown ? add_to_run(recorder, raw, 1) : write_hidden(recorder, raw, raw->tid);
}

/* Of a process that the thread filter has not matched, only the end is saved, where a replay knows of it. */
static bool ends_known_process(const struct sinsp_recorder *recorder, const struct sinsp_event *event)
{
    const struct sinsp_process *process = event->thread->process;
    return event->info->effect == SCAP_EFFECT_PROCEXIT &&
           ((process->named_by | (process->parent ? process->parent->matched_by : 0)) & recorder->bit);
}

/* For an event that may change what the file holds of its process. */
static __attribute__((noinline)) bool save_with_care(struct sinsp_recorder *recorder,
                                                     struct sinsp_event *event, bool keep)
{
    struct sinsp_process *process = event->thread->process;
    bool is_new_match = recorder->options.thread_filter && !(process->matched_by & recorder->bit);
    if (is_new_match && !keep)
        return !ends_known_process(recorder, event) || write_event(recorder, event, false);
    if (is_new_match) {
        process->matched_by |= recorder->bit;
        process->environment_saved_by |= recorder->bit;
    } else if (!keep && type_sets_environment(event->info) && (event->marks & EVENT_CHANGED_STATE)) {
        process->environment_saved_by &= (uint16_t)~recorder->bit;
    }
    if (recorder->rotates && !rotate_if_due(recorder, event, keep))
        return false;
    /* Only a section can bring in a whole process, with its descriptors. */
    if (is_new_match && !start_section(recorder, event->raw->time, event))
        return false;
    return (!keep || restate_thread(recorder, event)) && write_event(recorder, event, keep);
}

static inline bool save(struct sinsp_recorder *recorder, struct sinsp_event *event, bool keep)
{
    if (recorder->is_selective && event->thread && event->raw->tid > 0 &&
        !(keep && needs_no_restating(recorder, event->thread)))
        return save_with_care(recorder, event, keep);
    return (!recorder->rotates || rotate_if_due(recorder, event, keep)) && write_event(recorder, event, keep);
}

bool recorder_save(struct sinsp_recorder *recorder, struct sinsp_event *event, bool keep,
                   struct scap_error *error)
{
    return (recorder->writer && save(recorder, event, keep)) || fail(recorder, error);
}

bool recorder_save_raw(struct sinsp_recorder *recorder, const struct scap_event *events, size_t count,
                       struct scap_error *error)
{
    recorder->last_raw_number = recorder->sinsp->event.number;
    return (recorder->writer && add_to_run(recorder, events, count)) || fail(recorder, error);
}

bool recorder_save_span(struct sinsp_recorder *recorder, uint64_t time, struct scap_error *error)
{
    const struct scap_event span = {.time = time, .tid = -1, .type = SCAP_SPAN_ENTER};
    return (recorder->writer && write_hidden(recorder, &span, span.tid)) || fail(recorder, error);
}

bool recorder_end_batch(struct sinsp_recorder *recorder, struct scap_error *error)
{
    return (!recorder->has_failed && write_run(recorder)) || fail(recorder, error);
}

/* A replay takes the time of its first event, hidden or not, for the start. */
static uint64_t section_time(const struct sinsp *sinsp)
{
    return sinsp->event.number > sinsp->stream.initial_count ? sinsp->last_time : sinsp->first_time;
}

bool recorder_save_tables(struct sinsp_recorder *recorder, struct scap_error *error)
{
    uint64_t time = section_time(recorder->sinsp);
    if (recorder->writer)
        return start_section(recorder, time, NULL) || fail(recorder, error);
    file_names_resume(recorder->names, sinsp_is_live(recorder->sinsp));
    return (!recorder->has_failed && start_file(recorder, ROTATION_NONE, time, NULL)) ||
           fail(recorder, error);
}

bool recorder_start_at(struct sinsp_recorder *recorder, uint64_t time, struct sinsp_event *first_event,
                       struct scap_error *error)
{
    return start_file(recorder, ROTATION_NONE, time, first_event) || fail(recorder, error);
}

bool recorder_save_checkpoint(struct sinsp_recorder *recorder, uint64_t time, struct scap_error *error)
{
    const struct sinsp *sinsp = recorder->sinsp;
    struct section section = section_at(recorder, time, NULL);
    section.is_checkpoint = true;
    section.hidden_count = 0;
    bool saved = recorder->writer && write_run(recorder) && section_write(&section, &recorder->failure);
    const struct id_entry *entry;
    for (size_t cursor = 0; saved && (entry = id_map_next(&sinsp->tables->threads, &cursor));) {
        const struct sinsp_thread *thread = entry->value;
        if (thread->enter && thread->enter_number > sinsp->stream.gap_number &&
            has_saved_enter(recorder, thread))
            saved = write_hidden(recorder, thread->enter, thread->tid);
    }
    return saved || fail(recorder, error);
}

bool recorder_save_note(struct sinsp_recorder *recorder, const struct scap_event *about, const char *id,
                        const char *text, struct scap_error *error)
{
    const struct scap_bytes values[] = {with_nul(bytes_of(id)), with_nul(bytes_of(text))};
    struct built_event *note = built_event_new(SCAP_NOTIFICATION_ENTER, values, 2);
    if (note) {
        note->event.time = about->time;
        note->event.tid = about->tid;
        note->event.cpu = about->cpu;
    }
    if (!recorder->writer)
        free(note);
    return (recorder->writer && recorder_write_built(recorder, note)) || fail(recorder, error);
}

static bool may_record(const struct sinsp *sinsp, const struct sinsp_recorder_options *options,
                       struct scap_error *error)
{
    if (!options->path)
        return scap_fail(error, "the recorder's options have no path");
    if (options->compression > SCAP_ZSTD)
        return scap_fail(error, "that compression is newer than this library: upgrade the library");
    if (options->redaction >= 2 * SINSP_OTHER_TEXT)
        return scap_fail(error, "that redaction is newer than this library: upgrade the library");
    if ((options->redaction & SINSP_KINDS_WITH_STAND_INS) && !options->redaction_key.size)
        return scap_fail(error, "stand-ins need a secret: give the recorder a redaction_key");
    return sinsp->recorder_bits != (1U << RECORDER_LIMIT) - 1 ||
           scap_fail(error, "a handle has at most %d recorders: close one first", RECORDER_LIMIT);
}

struct sinsp_recorder *recorder_new(struct sinsp *sinsp, const struct sinsp_recorder_options *given,
                                    struct scap_error *error)
{
    struct sinsp_recorder_options options;
    if (!scap_options_copy(&options, sizeof options, given, error) || !may_record(sinsp, &options, error))
        return NULL;
    struct sinsp_recorder *recorder = calloc(1, sizeof *recorder);
    if (!recorder || (options.redaction &&
                      !(recorder->redactor = redactor_new(options.redaction, options.redaction_key)))) {
        free(recorder);
        scap_fail(error, "out of memory");
        return NULL;
    }
    if (!(recorder->names = file_names_new(&options, error))) {
        redactor_free(recorder->redactor);
        free(recorder);
        return NULL;
    }
    recorder->sinsp = sinsp;
    recorder->options = options;
    recorder->is_selective = options.thread_filter != NULL;
    recorder->rotates = options.rotate_bytes || options.rotate_seconds || options.rotate_events;
    recorder->bit = (uint16_t)(1U << __builtin_ctz(~(unsigned)sinsp->recorder_bits));
    sinsp->recorder_bits |= recorder->bit;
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
    bool closed = recorder_end_batch(recorder, error) &&
                  (!recorder->writer || scap_writer_close(recorder->writer, error));
    forget_what_was_restated(recorder);
    stream_remove_observer(recorder->sinsp, &recorder->observer);
    recorder->sinsp->recorder_bits &= (uint16_t)~recorder->bit;
    file_names_free(recorder->names);
    redactor_free(recorder->redactor);
    free(recorder);
    return closed;
}
