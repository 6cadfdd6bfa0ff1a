/* --flight: its settings, SIGUSR1, and the line that tells of each save. */
#include "consumers.h"
#include "output.h"
#include "supervisor.h"

#include <inttypes.h>
#include <stdio.h>

static double seconds_between(uint64_t from, uint64_t to)
{
    return to > from ? (double)(to - from) / SCAP_NS_PER_SECOND : 0;
}

static void describe_in_json(struct sinsp_text *line, const struct sinsp_flight_save *save)
{
    sinsp_text_printf(line, "{\"file\":");
    sinsp_text_append_json(line, save->path, strlen(save->path));
    sinsp_text_printf(line, ",\"trigger\":");
    sinsp_text_append_json(line, save->trigger, strlen(save->trigger));
    sinsp_text_printf(line,
                      ",\"time\":%" PRIu64 ",\"start\":%" PRIu64 ",\"end\":%" PRIu64 ",\"events\":%" PRIu64
                      ",\"bytes\":%" PRIu64 ",\"triggers\":%" PRIu64 ",\"suppressed\":%" PRIu64
                      ",\"shed\":%" PRIu64 ",\"shortened\":%s}",
                      save->time, save->start, save->end, save->event_count, save->size, save->trigger_count,
                      save->suppressed, save->shedding, save->is_shortened ? "true" : "false");
}

static void describe(struct sinsp_text *line, const struct sinsp_flight_save *save)
{
    sinsp_text_printf(line, "saved ");
    sinsp_text_append_printable(line, save->path, strlen(save->path));
    sinsp_text_printf(line, " (%" PRIu64 " events, %.1f s before and %.1f s after", save->event_count,
                      seconds_between(save->start, save->time), seconds_between(save->time, save->end));
    if (save->is_shortened)
        sinsp_text_printf(line, "; shortened by --flight-memory");
    if (save->shedding)
        sinsp_text_printf(line, "; thinned by --budget");
    if (save->trigger_count > 1)
        sinsp_text_printf(line, "; %" PRIu64 " triggers", save->trigger_count);
    if (save->suppressed)
        sinsp_text_printf(line, "; %" PRIu64 " suppressed since the last save", save->suppressed);
    sinsp_text_printf(line, ") for ");
    sinsp_text_append_printable(line, save->trigger, strlen(save->trigger));
}

static void tell_of_save(void *context, const struct sinsp_flight_save *save)
{
    const struct session *session = context;
    if (!save->path) {
        output_message("the save for %s is lost, and recording goes on: %s", save->trigger, save->failure);
        return;
    }
    struct sinsp_text line = {0};
    (session->options.display.json ? describe_in_json : describe)(&line, save);
    sinsp_text_append(&line, "\n", 1);
    output_text(&line);
    output_flush();
    sinsp_text_free(&line);
}

static struct sinsp_flight_options flight_options(struct session *session, const struct options *options,
                                                  const struct sinsp_recorder_options *recording)
{
    struct sinsp_flight_options flight = options->flight;
    flight.size = sizeof flight;
    flight.recording = recording;
    flight.triggers = options->triggers.items;
    flight.saved = tell_of_save;
    flight.context = session;
    return flight;
}

static bool on_flush(void *context, bool is_idle, struct scap_error *error)
{
    const struct session *session = context;
    (void)is_idle, (void)error;
    if (supervisor_take(REQUEST_SAVE))
        sinsp_flight_trigger(session->flight, "SIGUSR1");
    return true;
}

/* A live recorder has told of each lost save when it happened, and has not failed by going on. */
static bool on_end(void *context, uint64_t now, struct sinsp_event *row, struct scap_error *error)
{
    const struct session *session = context;
    (void)now, (void)row;
    struct sinsp_flight_stats stats = {.size = sizeof stats};
    sinsp_flight_stats(session->flight, &stats);
    if (stats.suppressed_triggers)
        output_message("%" PRIu64 " of %" PRIu64 " triggers were suppressed; --flight-rate sets the limit",
                       stats.suppressed_triggers, stats.triggers);
    return !stats.failed_saves || options_are_live(&session->options) ||
           scap_fail(error, "%" PRIu64 " of %" PRIu64 " saves were lost", stats.failed_saves,
                     stats.failed_saves + stats.saves);
}

bool add_flight(struct session *session, struct scap_error *error)
{
    static const struct sinsp_consumer_calls calls = {sizeof calls, .flush = on_flush, .end = on_end};
    const struct options *options = &session->options;
    if (!options->flight.window_ns)
        return true;
    const struct sinsp_flight_options flight = flight_options(session, options, &options->recording);
    supervisor_listen_for(REQUEST_SAVE);
    return (session->flight = sinsp_pipeline_add_flight(session->pipeline, &flight, error)) &&
           sinsp_pipeline_add(session->pipeline, &calls, session, NULL, error);
}

/* The files are redacted as before, with the same stand-ins. */
bool flight_configure(struct session *session, const struct options *options, struct scap_error *error)
{
    struct sinsp_recorder_options recording = session->options.recording;
    recording.path = options->recording.path;
    recording.compression = options->recording.compression;
    recording.file_limit = options->recording.file_limit;
    const struct sinsp_flight_options flight = flight_options(session, options, &recording);
    return sinsp_flight_configure(session->flight, &flight, error);
}

bool flight_validate(struct session *session, struct scap_error *error)
{
    if (!add_alerts(session, error) || !add_flight(session, error))
        return false;
    printf("valid: %zu triggers, %zu rules enabled\n", session->options.triggers.count,
           session->rules ? sinsp_rules_count(session->rules, SINSP_RULES_ENABLED) : 0);
    return true;
}
