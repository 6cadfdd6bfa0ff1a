#include "capture.h"

#include "chisel/chisel.h"
#include "event_loop.h"
#include "output.h"
#include "platform.h"

#include <stdlib.h>

/* Keeps the first failure of steps that must all be taken. */
struct outcome {
    bool failed;
    struct scap_error *first, later;
};

static struct scap_error *next_error(struct outcome *outcome)
{
    return outcome->failed ? &outcome->later : outcome->first;
}

static void add_step(struct outcome *outcome, bool succeeded)
{
    outcome->failed |= !succeeded;
}

/* Whether something counts the events that pass the filter, whoever else reads them. */
static bool counts_events(const struct capture *capture)
{
    const struct options *options = &capture->session->options;
    bool has_consumer = capture->printer.format || capture->alerts.rules || options->recording.path ||
                        chisels_count(capture->session->chisels);
    return !has_consumer || options->event_limit || options->summary ||
           ((options->seconds_limit || options->verbose) && !options_are_live(options));
}

bool capture_feeds_only_chisels(const struct capture *capture)
{
    const struct options *options = &capture->session->options;
    return chisels_count(capture->session->chisels) && !counts_events(capture) && !capture->alerts.rules &&
           !options->recording.path && !options->no_pushdown && !options_are_live(options);
}

static struct sinsp_plan *make_plan(struct capture *capture)
{
    struct session *session = capture->session;
    const struct options *options = &session->options;
    const struct sinsp_filter *unless_display = options->filter_only_display ? NULL : session->filter;
    struct sinsp_plan *plan = sinsp_plan_new(session->sinsp);

    if (options->no_pushdown) {
        sinsp_reader_anything(sinsp_plan_reader(plan, "--no-pushdown"));
        return plan;
    }
    if (!options->verbose) /* which counts the suppressed events */
        sinsp_plan_filter(plan, session->unsuppressed);
    if (capture->printer.format) {
        struct sinsp_reader *reader = sinsp_plan_reader(plan, "the printed lines");
        sinsp_reader_filter(reader, session->filter);
        sinsp_reader_format(reader, capture->printer.format);
        if (!options->debug)
            sinsp_reader_skip_internal(reader);
    }
    if (counts_events(capture))
        sinsp_reader_filter(sinsp_plan_reader(plan, "the count of events"), unless_display);
    if (capture->alerts.rules)
        sinsp_rules_plan(capture->alerts.rules, plan, session->filter);
    else if (options->recording.path)
        sinsp_reader_filter(sinsp_plan_reader(plan, "the recording"), unless_display);
    if (options->recording.path)
        sinsp_plan_recording(plan);
    chisels_plan(session->chisels, plan);
    return plan;
}

bool capture_push_down(struct capture *capture, struct scap_error *error)
{
    struct sinsp_plan *plan = make_plan(capture);
    bool applied = sinsp_plan_apply(plan, error);
    sinsp_plan_free(plan);
    capture->session->plan_stale = false;
    return applied;
}

static bool open_live(struct capture *capture, struct scap_error *error)
{
    struct session *session = capture->session;
    struct scap_live_options live = session->options.live;
    if (capture->command.pid)
        live.scope_pid = capture->command.pid;

    /* Where `make driver` leaves the module, for a program that runs from its build folder. */
    char module_path[FILENAME_MAX];
    snprintf(module_path, sizeof module_path, "%s/driver/sysdrill.ko", platform_program_folder());
    live.module_path = module_path;
    return sinsp_open_live(session->sinsp, &live, error);
}

/* Scripts wait for this line: nothing that happens after it is missed. */
static void announce_start(const struct session *session)
{
    struct scap_stats stats = {.size = sizeof stats};
    sinsp_stats(session->sinsp, &stats);
    char message[64];
    snprintf(message, sizeof message, "capturing with the %s engine", stats.engine);
    session_log(session, LOG_LEVEL_INFO, message);
}

static bool open_recorder(struct capture *capture, struct scap_error *error)
{
    struct session *session = capture->session;
    struct sinsp_recorder_options recording = session->options.recording;
    if (capture->recorder || !recording.path)
        return true;
    if (session->options.filter_process_list)
        recording.thread_filter = session->filter;
    capture->recorder = sinsp_recorder_new(session->sinsp, &recording, error);
    return capture->recorder != NULL;
}

/* `input` is NULL for a live capture. */
static bool open_source(struct capture *capture, const char *input, struct scap_error *error)
{
    struct session *session = capture->session;
    if (!(input ? sinsp_open_file(session->sinsp, input, error) : open_live(capture, error)))
        return false;
    session->source_name = input ? input : "";
    return session_set_snap_length(session, 0, error) && capture_push_down(capture, error) &&
           sinsp_start(session->sinsp, error) && open_recorder(capture, error);
}

static bool start_consumers(struct capture *capture, struct scap_error *error)
{
    struct session *session = capture->session;
    if (!chisels_start(session->chisels, error))
        return false;
    /* The chisels may have asked for more, and the tables may show that a pid in the filter is not alive. */
    if ((session->plan_stale || sinsp_plan_has_expired(session->sinsp)) && !capture_push_down(capture, error))
        return false;
    if (options_are_live(&session->options))
        announce_start(session);
    command_release(&capture->command);
    return true;
}

static bool run_source(struct capture *capture, const char *input, struct scap_error *error)
{
    struct session *session = capture->session;
    session->source_name = NULL;
    if (!chisels_init(session->chisels, error) || !open_source(capture, input, error))
        return false;

    report_start(&capture->report, session);
    struct outcome outcome = {.first = error};
    add_step(&outcome, start_consumers(capture, error) && event_loop_run(capture, error));
    sinsp_stop(session->sinsp);
    output_text(&capture->printer.lines);
    add_step(&outcome, chisels_end(session->chisels, next_error(&outcome)));
    report_end(&capture->report);
    return !outcome.failed;
}

static bool run_sources(struct capture *capture, struct scap_error *error)
{
    const struct words *inputs = &capture->session->options.inputs;
    if (!inputs->count)
        return run_source(capture, NULL, error);
    for (size_t i = 0; i < inputs->count && !platform_stop_signal && output_flush(); i++) {
        capture->session->end_requested = false;
        if (!run_source(capture, inputs->items[i], error))
            return false;
    }
    return true;
}

static bool records_to_stdout(const struct options *options)
{
    return options->recording.path && strcmp(options->recording.path, "-") == 0;
}

static bool check_stdout(const struct session *session, struct scap_error *error)
{
    const struct options *options = &session->options;
    if (!records_to_stdout(options))
        return true;
    if (session->is_terminal)
        return scap_fail(error,
                         "-w - would write binary data to the terminal: redirect it, or give a file name");
    if (options->summary || options->rule_paths.count || chisels_count(session->chisels))
        return scap_fail(error,
                         "-w - takes standard output, where -S, chisels and alerts print: give -w a file");
    return true;
}

static bool open_consumers(struct capture *capture, struct scap_error *error)
{
    struct session *session = capture->session;
    if (session->options.summary && !(capture->summary = calloc(1, sizeof *capture->summary)))
        return scap_fail(error, "out of memory");
    return printer_open(&capture->printer, session, error) && alerts_open(&capture->alerts, session, error);
}

static void close_consumers(struct capture *capture)
{
    printer_close(&capture->printer);
    alerts_close(&capture->alerts);
    free(capture->summary);
}

bool capture_run(struct session *session, int *status, struct scap_error *error)
{
    const struct options *options = &session->options;
    struct capture capture = {.session = session};
    struct outcome outcome = {.first = error};

    /* The command is forked first, so that it inherits none of the signal handlers and open files. */
    add_step(&outcome, check_stdout(session, error) && open_consumers(&capture, error) &&
                           (!options->command || command_prepare(&capture.command, options->command,
                                                                 records_to_stdout(options), error)));
    if (!outcome.failed) {
        platform_catch_signals();
        add_step(&outcome, run_sources(&capture, error));
    }
    if (capture.recorder)
        add_step(&outcome, sinsp_recorder_close(capture.recorder, next_error(&outcome)));
    if (capture.summary && session->source_name)
        summary_print(capture.summary);
    close_consumers(&capture);

    /* Said now, since the command may run for long yet. */
    if (outcome.failed && capture.command.released)
        output_message("tracing has failed; waiting for the command to end");
    output_flush();
    command_finish(&capture.command);
    *status = capture.command.status;

    /* Whoever read `-w -` has had enough, as `head` does. */
    return !outcome.failed || (records_to_stdout(options) && platform_reader_has_gone());
}

bool capture_explain(struct session *session, struct scap_error *error)
{
    struct capture capture = {.session = session};
    bool ready = open_consumers(&capture, error) && chisels_init(session->chisels, error);
    if (ready) {
        struct sinsp_plan *plan = make_plan(&capture);
        struct sinsp_text text = {0};
        sinsp_plan_explain(plan, &text);
        output_text(&text);
        sinsp_text_free(&text);
        sinsp_plan_free(plan);
    }
    close_consumers(&capture);
    return ready;
}
