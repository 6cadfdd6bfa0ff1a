/*
 * Decides when to save, and what. An ordinary recorder, the consumer after this one, fills the window. Times
 * are on the pipeline's clock, unless they are called an event's.
 */
#include "consumers/flight/save.h"
#include "consumers/flight/triggers.h"
#include "consumers/rules/alert.h"
#include "model/state/snapshot.h"
#include "pipeline/pipeline.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define TRIGGER_NOTIFICATION "sysdrill.trigger"
#define MARK_LIMIT 100 /* in one file */
#define SAVE_LIMIT 2   /* one is being written, and one waits for it */
#define LEAST_MEMORY (64U << 10)
#define LONGEST_SPAN (24 * 3600 * SCAP_NS_PER_SECOND)
/* The clock can be this far ahead of a trigger's event. */
#define DISORDER SCAP_NS_PER_SECOND
#define NEVER UINT64_MAX

/* A save that has been triggered, and still takes events. */
struct incident {
    struct save *save; /* NULL if there is none */
    uint64_t time, deadline;
    uint64_t position; /* of the window, at the trigger */
};

struct sinsp_flight {
    struct sinsp_pipeline *pipeline;
    struct sinsp_consumer *consumer;
    struct sinsp_flight_options options;
    struct sinsp_recorder_options recording;
    char *folder;
    struct triggers triggers;
    struct text_map allowances;

    struct window window;
    uint64_t clock_offset, stepped_at; /* when the events' time last stepped, and by how much in all */
    uint64_t filter_changes;           /* the pipeline's count of them, at the latest section */
    const char *request;               /* the name given to sinsp_flight_trigger(), until it is met */
    uint64_t request_time;
    struct incident incident;
    struct save *saves[SAVE_LIMIT];
    size_t save_count;

    struct sinsp_flight_stats stats;
    uint64_t untold_suppressed;
};

struct cause {
    const char *name, *text;
    bool is_limited;
    uint64_t extension; /* how long it wants the save to go on, even one that it only joins; or 0 */
};

static uint64_t before(uint64_t time, uint64_t span)
{
    return time > span ? time - span : 0;
}

/* It is past every event that has been recorded, those in packs too. */
static uint64_t clock_now(struct sinsp_flight *flight)
{
    const struct steady_clock *clock = &flight->pipeline->clock;
    const struct sinsp *sinsp = flight->pipeline->sinsp;
    uint64_t latest = steady_clock_at(clock, sinsp->last_time),
             packed = steady_clock_at(clock, sinsp->stream.packed_until);
    latest = packed > latest ? packed : latest;
    uint64_t now = latest > clock->now ? latest : clock->now;
    if (flight->clock_offset != clock->offset) {
        flight->clock_offset = clock->offset;
        flight->stepped_at = now;
    }
    return now;
}

static void set_timer(struct sinsp_flight *flight)
{
    uint64_t due = flight->incident.save ? flight->incident.deadline : NEVER;
    if (flight->request && flight->save_count < SAVE_LIMIT && flight->request_time < due)
        due = flight->request_time;
    sinsp_consumer_set_timer(flight->consumer, due);
}

static void free_save(struct sinsp_flight *flight, struct save *save)
{
    if (save)
        window_release(&flight->window, &save->excerpt);
    free(save);
}

/* Tells of the saves that are done, and starts the next. */
static void tend_saves(struct sinsp_flight *flight, bool waits)
{
    while (flight->save_count) {
        struct save *save = flight->saves[0];
        if (!waits)
            save_start(save);
        if ((flight->pipeline->is_saving = !waits && save_would_wait(save)))
            return;
        save_finish(save);
        ++*(save->outcome.path ? &flight->stats.saves : &flight->stats.failed_saves);
        if (flight->options.saved)
            flight->options.saved(flight->options.context, &save->outcome);
        free_save(flight, save);
        memmove(flight->saves, flight->saves + 1, --flight->save_count * sizeof(struct save *));
        set_timer(flight);
    }
}

/* A file has no events to lose, so its saves are made one at a time. */
static bool close_incident(struct sinsp_flight *flight, uint64_t end, struct scap_error *error)
{
    struct save *save = flight->incident.save;
    uint64_t start = before(flight->incident.time, flight->window.span);
    clock_now(flight);
    if (!window_excerpt(&flight->window, start, &save->excerpt, error))
        return false;
    /* Across a step of the events' time, no one time parts the window from what came before it. */
    const struct piece *opening = save->excerpt.pieces[0];
    uint64_t opened =
        opening->time + (opening->kind == PIECE_CHECKPOINT); /* which follows the event of its time */
    bool has_stepped = flight->stepped_at && flight->stepped_at >= opened;
    save->outcome.start = has_stepped ? 0 : (start > opened ? start : opened) - flight->clock_offset;
    if (save->outcome.start > save->outcome.time)
        save->outcome.start = save->outcome.time;
    save->outcome.end = end - flight->clock_offset;
    save->outcome.is_shortened |= flight->window.lost_until > start;
    save->has_packs = flight->pipeline->sinsp->stream.packed_count;
    save->recording = flight->recording;
    save->disk_limit = flight->options.disk_limit;
    save->began = flight->window.recorder->began;
    snprintf(save->folder, sizeof save->folder, "%s", flight->folder);
    flight->saves[flight->save_count++] = save;
    flight->incident.save = NULL;
    set_timer(flight);
    tend_saves(flight, !flight->pipeline->is_live);
    return true;
}

static bool may_save(struct sinsp_flight *flight, const struct cause *cause, uint64_t now)
{
    struct sinsp *sinsp = flight->pipeline->sinsp;
    if (flight->save_count == SAVE_LIMIT) {
        if (!flight->untold_suppressed)
            sinsp_notice(sinsp, "triggers are being suppressed until the disk has taken the last two saves");
        return false;
    }
    uint64_t limit = flight->options.saves_per_hour;
    enum allowance_verdict verdict =
        cause->is_limited ? allowances_take(&flight->allowances, cause->name, now, limit) : ALLOWED;
    if (verdict == NEWLY_SPENT)
        sinsp_notice(sinsp, "a trigger is being suppressed, past its limit of %" PRIu64 " saves an hour: %s",
                     limit, cause->name);
    return verdict == ALLOWED;
}

static bool open_incident(struct sinsp_flight *flight, const struct cause *cause, uint64_t now,
                          uint64_t event_time)
{
    struct save *save = calloc(1, sizeof *save);
    if (!save)
        return false;
    snprintf(save->name, sizeof save->name, "%s", cause->name);
    snprintf(save->cause, sizeof save->cause, "%s", cause->text);
    save->outcome.time = event_time;
    save->outcome.suppressed = flight->untold_suppressed;
    flight->untold_suppressed = 0;
    uint64_t after = cause->extension ? cause->extension : flight->options.after_ns;
    flight->incident = (struct incident){save, now, now + after, flight->window.position};
    set_timer(flight);
    return true;
}

/* Alerts that never stop must not put the save off for ever. */
static void extend_incident(struct sinsp_flight *flight, uint64_t now, uint64_t extension)
{
    struct incident *incident = &flight->incident;
    if (extension && now <= incident->time + flight->window.span && now + extension > incident->deadline) {
        incident->deadline = now + extension;
        set_timer(flight);
    }
}

/* The mark takes the time and the thread of `about`, and comes just before it. */
static bool trigger(struct sinsp_flight *flight, const struct cause *cause, const struct scap_event *about,
                    struct scap_error *error)
{
    uint64_t event_time = about->time;
    steady_clock_advance(&flight->pipeline->clock, event_time, event_time);
    uint64_t now = steady_clock_at(&flight->pipeline->clock, event_time);
    flight->stats.triggers++;
    if (flight->incident.save) {
        extend_incident(flight, now, cause->extension);
    } else if (!may_save(flight, cause, now)) {
        flight->stats.suppressed_triggers++;
        flight->untold_suppressed++;
        return true;
    } else if (!open_incident(flight, cause, now, event_time)) {
        return scap_fail(error, "out of memory");
    }
    sinsp_pipeline_mark(flight->pipeline); /* the recorder keeps the event, even if the filter rejects it */
    if (++flight->incident.save->outcome.trigger_count > MARK_LIMIT && cause->is_limited)
        return true;
    char text[TRIGGER_TEXT_SIZE];
    snprintf(text, sizeof text, "%s", cause->text);
    return recorder_save_note(flight->window.recorder, about, TRIGGER_NOTIFICATION, text, error);
}

void sinsp_flight_alert(struct sinsp_flight *flight, const struct sinsp_rule *rule, struct sinsp_event *event)
{
    const struct cause cause = {sinsp_rule_name(rule), sinsp_rule_name(rule), true,
                                rule->definition->capture_ns};
    if (rule->captures && !trigger(flight, &cause, event->raw, flight->pipeline->error))
        flight->pipeline->has_failed = true;
}

/* Live, the events up to this moment are still on their way. */
void sinsp_flight_trigger(struct sinsp_flight *flight, const char *name)
{
    if (flight->request)
        return;
    flight->request = name;
    flight->request_time = flight->pipeline->is_live ? wall_clock() + flight->pipeline->clock.offset : 0;
    set_timer(flight);
}

static bool meet_request(struct sinsp_flight *flight, uint64_t event_time, struct scap_error *error)
{
    const struct cause cause = {flight->request, flight->request, false, 0};
    flight->request = NULL;
    return trigger(flight, &cause, &(struct scap_event){.time = event_time, .tid = -1}, error);
}

static enum sinsp_intake declare(void *context, struct sinsp_plan *plan)
{
    const struct sinsp_flight *flight = context;
    triggers_declare(&flight->triggers, plan);
    return SINSP_UNFILTERED_EVENTS;
}

static bool on_event(void *context, struct sinsp_event *event, struct scap_error *error)
{
    struct sinsp_flight *flight = context;
    if (event->info->flags & SCAP_TYPE_INTERNAL)
        return true;
    struct trigger *each = flight->triggers.items;
    for (const struct trigger *end = each + flight->triggers.count; each < end; each++)
        if (sinsp_filter_matches(each->filter, event) &&
            !trigger(flight, &(struct cause){each->name, each->text, true, 0}, event->raw, error))
            return false;
    return true;
}

static bool on_tables(void *context, struct scap_error *error)
{
    struct sinsp_flight *flight = context;
    return window_expect_section(&flight->window, clock_now(flight), error);
}

static bool on_start(void *context, struct scap_error *error)
{
    struct sinsp_flight *flight = context;
    flight->clock_offset = flight->stepped_at = 0;
    flight->filter_changes = flight->pipeline->filter_changes;
    allowances_clear(&flight->allowances);
    /* The tables are true of the source's start, which the clock has yet to see in a file. */
    uint64_t start = flight->pipeline->sinsp->first_time;
    steady_clock_advance(&flight->pipeline->clock, start, start);
    bool started = folder_prepare(flight->folder, error) &&
                   window_expect_section(&flight->window, flight->pipeline->clock.now, error);
    window_clear(&flight->window); /* of an earlier source */
    return started;
}

/* What follows a trigger may take half of the memory from what came before it. */
static bool needs_oldest_stretch(const struct sinsp_flight *flight)
{
    const struct window *window = &flight->window;
    return flight->incident.save && (window->first->next_opening->position > flight->incident.position ||
                                     window->position - flight->incident.position > window->memory_limit / 2);
}

/* A section states the filter of its events, so a new filter needs a new one. */
static bool follow_filter(struct sinsp_flight *flight, struct scap_error *error)
{
    struct sinsp_pipeline *pipeline = flight->pipeline;
    if (flight->filter_changes == pipeline->filter_changes || pipeline->must_replan)
        return true;
    flight->filter_changes = pipeline->filter_changes;
    pipeline->sinsp->stream.tables_number = pipeline->sinsp->event.number; /* enters are given again */
    flight->window.recorder->is_selective = pipeline->filter || pipeline->unsuppressed;
    return on_tables(flight, error) && recorder_save_tables(flight->window.recorder, error);
}

static bool on_end_of_batch(void *context, struct scap_error *error)
{
    struct sinsp_flight *flight = context;
    struct window *window = &flight->window;
    uint64_t now = clock_now(flight);
    if (!flight->consumer->has_started)
        return true;
    if (!follow_filter(flight, error) || !window_grow(window, now, now - flight->clock_offset, error))
        return false;
    window_forget_before(
        window, before(flight->incident.save ? flight->incident.time : now, window->span + DISORDER));
    for (; window_is_too_large(window); window_shorten(window)) {
        if (!needs_oldest_stretch(flight))
            continue;
        flight->incident.save->outcome.is_shortened = true;
        if (!close_incident(flight, now, error))
            return false;
    }
    return true;
}

static bool on_tick(void *context, uint64_t now, struct sinsp_event *event, struct scap_error *error)
{
    struct sinsp_flight *flight = context;
    if (flight->incident.save && now >= flight->incident.deadline &&
        !close_incident(flight, flight->incident.deadline, error))
        return false;
    if (flight->request && now >= flight->request_time && flight->save_count < SAVE_LIMIT &&
        !meet_request(flight, event->raw->time, error))
        return false;
    set_timer(flight);
    return true;
}

static bool on_flush(void *context, bool is_idle, struct scap_error *error)
{
    (void)is_idle, (void)error;
    tend_saves(context, false);
    return true;
}

static bool on_end(void *context, uint64_t now, struct sinsp_event *row, struct scap_error *error)
{
    struct sinsp_flight *flight = context;
    tend_saves(flight, true);
    bool ended = (!flight->request || meet_request(flight, row->raw->time, error)) &&
                 (!flight->incident.save || close_incident(flight, now, error));
    tend_saves(flight, true);
    return ended;
}

static bool on_close(void *context, struct scap_error *error)
{
    struct sinsp_flight *flight = context;
    (void)error;
    free_save(flight, flight->incident.save);
    window_clear(&flight->window);
    triggers_free(&flight->triggers);
    allowances_clear(&flight->allowances);
    free(flight->folder);
    free(flight);
    return true;
}

static bool check_options(const struct sinsp_flight_options *options,
                          const struct sinsp_recorder_options *recording, struct scap_error *error)
{
    if (!recording->path || !*recording->path || strcmp(recording->path, "-") == 0)
        return scap_fail(error, "a flight recorder needs a folder to save in");
    if (recording->rotate_bytes || recording->rotate_seconds || recording->rotate_events ||
        recording->thread_filter || recording->compression > SCAP_ZSTD)
        return scap_fail(error, "a flight recorder's files do not rotate, and take no thread filter");
    if (!options->window_ns || options->window_ns > LONGEST_SPAN || options->after_ns > LONGEST_SPAN)
        return scap_fail(error, "a flight recorder's window is more than nothing, and at most a day");
    return (options->memory_limit >= LEAST_MEMORY && options->memory_limit <= INT64_MAX) ||
           scap_fail(error, "a flight recorder's memory must be at least %uK", LEAST_MEMORY >> 10);
}

bool sinsp_flight_configure(struct sinsp_flight *flight, const struct sinsp_flight_options *given,
                            struct scap_error *error)
{
    struct sinsp_flight_options options;
    struct sinsp_recorder_options recording;
    if (!scap_options_copy(&options, sizeof options, given, error) ||
        !scap_options_copy(&recording, sizeof recording, options.recording, error))
        return false;
    options.memory_limit = options.memory_limit ? options.memory_limit : SINSP_FLIGHT_DEFAULT_MEMORY;
    options.disk_limit = options.disk_limit ? options.disk_limit : SINSP_FLIGHT_DEFAULT_DISK;
    options.saves_per_hour = options.saves_per_hour ? options.saves_per_hour : SINSP_FLIGHT_DEFAULT_RATE;

    struct triggers triggers = {0};
    char *folder = NULL;
    if (!check_options(&options, &recording, error) ||
        !triggers_compile(&triggers, flight->pipeline->sinsp, options.triggers, error) ||
        (flight->pipeline->source && !folder_prepare(recording.path, error)) ||
        !((folder = strdup(recording.path)) || scap_fail(error, "out of memory"))) {
        triggers_free(&triggers);
        return false;
    }
    sinsp_pipeline_replan(flight->pipeline);
    triggers_free(&flight->triggers);
    free(flight->folder);
    flight->triggers = triggers;
    flight->folder = folder;
    flight->options = options;
    flight->recording = recording;
    flight->window.span = options.window_ns;
    flight->window.memory_limit = options.memory_limit;
    return true;
}

/* A recorder that already has a writer makes no file. */
static struct sinsp_recorder *add_recorder_into_memory(struct sinsp_pipeline *pipeline,
                                                       struct scap_error *error)
{
    const struct sinsp_recorder_options options = {.size = sizeof options, .path = "-"};
    struct scap_writer *writer = scap_writer_open_memory(error);
    struct sinsp_consumer *consumer =
        writer ? sinsp_pipeline_add_recorder(pipeline, &options, SINSP_PASSING_EVENTS, error) : NULL;
    if (!consumer) {
        scap_writer_close(writer, NULL);
        return NULL;
    }
    struct sinsp_recorder *recorder = consumer->context;
    recorder->writer = writer;
    consumer->also_takes_marked = consumer->takes_packs = true;
    return recorder;
}

struct sinsp_flight *sinsp_pipeline_add_flight(struct sinsp_pipeline *pipeline,
                                               const struct sinsp_flight_options *options,
                                               struct scap_error *error)
{
    static const struct sinsp_consumer_calls calls = {
        .size = sizeof calls,
        .declare = declare,
        .start = on_start,
        .event = on_event,
        .end_of_batch = on_end_of_batch,
        .new_tables = on_tables,
        .tick = on_tick,
        .flush = on_flush,
        .end = on_end,
        .close = on_close,
    };
    struct sinsp_flight *flight = calloc(1, sizeof *flight);
    if (!flight) {
        scap_fail(error, "out of memory");
        return NULL;
    }
    flight->pipeline = pipeline;
    if (sinsp_flight_configure(flight, options, error) &&
        (flight->consumer = sinsp_pipeline_add(pipeline, &calls, flight, NULL, error)) &&
        (flight->window.recorder = add_recorder_into_memory(pipeline, error)))
        return flight;
    sinsp_consumer_remove(flight->consumer);
    on_close(flight, NULL);
    return NULL;
}

void sinsp_flight_stats(const struct sinsp_flight *flight, struct sinsp_flight_stats *stats)
{
    const struct window *window = &flight->window;
    struct sinsp_flight_stats whole = flight->stats;
    uint64_t held = window->first ? before(flight->pipeline->clock.now, window->first->time) : 0;
    whole.size = stats->size;
    whole.memory = window->size + window->lent_size;
    whole.window_ns = held < window->span ? held : window->span;
    memcpy(stats, &whole, stats->size < sizeof whole ? stats->size : sizeof whole);
}
