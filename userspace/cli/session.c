#include "session.h"

#include "chisel/chisel.h"
#include "consumers/consumers.h"
#include "inputs.h"
#include "destination.h"
#include "output.h"
#include "platform.h"
#include "streams.h"
#include "top/top.h"

#include <inttypes.h>

static void show_notice(void *context, const char *message)
{
    (void)context;
    output_message("%s", message);
}

static bool add_filter_words(struct session *session, struct scap_error *error)
{
    struct sinsp_text text = {0};
    words_join(&session->options.filter_words, &text);
    /* An empty word, as from an unset shell variable in quotes, is no filter. */
    bool added = text.failed ? scap_fail(error, "out of memory")
                             : !text.data[strspn(text.data, " ")] ||
                                   sinsp_pipeline_add_filter(session->pipeline, text.data, error);
    sinsp_text_free(&text);
    return added;
}

static bool add_filter_file(struct session *session, const char *path, struct scap_error *error)
{
    struct sinsp_text text = {0};
    bool added = sinsp_filter_read_file(path, &text, error) &&
                 (sinsp_pipeline_add_filter(session->pipeline, text.data, error) ||
                  scap_fail(error, "%s: %s", path, error->message));
    sinsp_text_free(&text);
    return added;
}

static bool configure_pipeline(struct session *session, struct scap_error *error)
{
    const struct options *options = &session->options;
    for (size_t i = 0; i < options->filter_files.count; i++)
        if (!add_filter_file(session, options->filter_files.items[i], error))
            return false;
    const struct sinsp_pipeline_options settings = {
        .size = sizeof settings,
        .event_limit = options->event_limit,
        .seconds_limit = options->seconds_limit,
        .suppressed_names = options->suppressed_names.items,
        .interrupted = &platform_stop_signal,
        .limits_count_internal = options->debug,
        .limits_ignore_filter = options->filter_only_display,
        .exact_counts = options->verbose,
        .no_pushdown = options->no_pushdown,
    };
    return add_filter_words(session, error) &&
           sinsp_pipeline_configure(session->pipeline, &settings, error) &&
           sinsp_pipeline_ask_snap_length(session->pipeline, (uint32_t)options->snap_length, error);
}

bool session_open(struct session *session, char *const *words, struct scap_error *error)
{
    struct options *options = &session->options;
    *session = (struct session){.words = words};
    if (!(session->sinsp = sinsp_new(NULL, error)) ||
        !(session->pipeline = sinsp_pipeline_new(session->sinsp, error)))
        return false;
    session->chisel_host = (struct chisel_host){.sinsp = session->sinsp,
                                                .pipeline = session->pipeline,
                                                .display = &options->display,
                                                .inputs = &options->inputs};
    if (!(session->chisels = chisels_new(&session->chisel_host)))
        return scap_fail(error, "out of memory");
    if (!options_parse(options, words, session->chisels, error))
        return false;
    options->display.rendering.notice = show_notice;
    session->chisel_host.is_open_ended =
        options_are_live(options) && !options->seconds_limit && !options->event_limit && !options->command &&
        !options->recording.path && !options->rule_paths.count && chisels_count(session->chisels) == 1;
    return sinsp_configure(session->sinsp, &options->display.rendering, error) &&
           inputs_gather(options, session->sinsp, error) && configure_pipeline(session, error);
}

/* The chisels go first, since a Lua finalizer may still use the pipeline. */
static bool close_consumers(struct session *session, struct scap_error *error)
{
    chisels_free(session->chisels);
    bool closed = sinsp_pipeline_close(session->pipeline, error);
    session->chisels = NULL;
    session->pipeline = NULL;
    return closed;
}

void session_close(struct session *session)
{
    close_consumers(session, NULL);
    sinsp_rules_free(session->rules);
    sinsp_filter_free(session->process_filter);
    sinsp_free(session->sinsp);
    options_free(&session->options);
}

static bool run_live(struct session *session, struct scap_error *error)
{
    struct scap_live_options live = session->options.live;
    if (session->command.pid)
        live.scope_pid = session->command.pid;

    /* Where `make driver` leaves the module, for a program that runs from its build folder. */
    char module_path[FILENAME_MAX];
    snprintf(module_path, sizeof module_path, "%s/driver/sysdrill.ko", platform_program_folder());
    live.module_path = module_path;
    streams_guard(session->options.recording.path || session->options.syslog);
    return sinsp_pipeline_run_live(session->pipeline, &live, error);
}

static bool run_sources(struct session *session, struct scap_error *error)
{
    const struct words *inputs = &session->options.inputs;
    platform_catch_signals();
    if (!inputs->count)
        return run_live(session, error);
    if (session->options.inputs_are_one) {
        struct scap_files_options files = {
            .size = sizeof files, .paths = inputs->items, .notice = show_notice};
        return inputs_find_span(&session->options, &files, error) &&
               sinsp_pipeline_run_files(session->pipeline, &files, error);
    }
    for (size_t i = 0; i < inputs->count && !platform_stop_signal && output_flush(); i++)
        if (!sinsp_pipeline_run_file(session->pipeline, inputs->items[i], error))
            return false;
    return true;
}

static bool read_for_top(void *session, struct scap_error *error)
{
    return run_sources(session, error);
}

static bool add_option(struct word_list *words, const char *option, const char *value)
{
    return !value ||
           (word_list_add(words, option, strlen(option)) && word_list_add(words, value, strlen(value)));
}

static bool list_source_words(const struct options *options, struct word_list *words)
{
    char pid[24], snap_length[24];
    snprintf(pid, sizeof pid, "%" PRId64, options->live.scope_pid);
    snprintf(snap_length, sizeof snap_length, "%" PRIu64, options->snap_length);
    uint32_t engine = options_are_live(options) ? options->live.engine : SCAP_ENGINE_AUTO;
    bool has_room = true;
    for (size_t i = 0; i < options->inputs.count; i++)
        has_room = has_room && add_option(words, "-r", options->inputs.items[i]);
    for (size_t i = 0; i < options->suppressed_names.count; i++)
        has_room = has_room && add_option(words, "-U", options->suppressed_names.items[i]);
    return has_room && add_option(words, "--from", options->from) && add_option(words, "--to", options->to) &&
           add_option(words, "--pid", options->live.scope_pid ? pid : NULL) &&
           add_option(words, "-s", options->snap_length != SCAP_DEFAULT_SNAP_LENGTH ? snap_length : NULL) &&
           add_option(words, "--engine",
                      !engine                     ? NULL
                      : engine == SCAP_ENGINE_BPF ? "bpf"
                                                  : "kmod");
}

static struct top_host top_host_of(struct session *session)
{
    return (struct top_host){&session->chisel_host, &session->options.top, {0}, read_for_top, session};
}

static bool run_top(struct session *session, struct scap_error *error)
{
    struct top_host host = top_host_of(session);
    bool succeeded = list_source_words(&session->options, &host.source_words)
                         ? top_run(&host, error)
                         : scap_fail(error, "out of memory");
    word_list_clear(&host.source_words);
    return succeeded;
}

static bool check_stdout(const struct session *session, struct scap_error *error)
{
    const struct options *options = &session->options;
    if (!options_record_to_stdout(options))
        return true;
    if (options->strace)
        return scap_fail(error, "-w - takes standard output, so --strace cannot print: give -w a file");
    if (options->display.is_terminal)
        return scap_fail(error,
                         "-w - would write binary data to the terminal: redirect it, or give a file name");
    if (options->summary || options->rule_paths.count || chisels_count(session->chisels))
        return scap_fail(error,
                         "-w - takes standard output, where -S, chisels and alerts print: give -w a file");
    return true;
}

bool session_capture(struct session *session, struct scap_error *error)
{
    const struct options *options = &session->options;
    bool records_to_stdout = options_record_to_stdout(options);
    /* The command is forked first, so that it inherits none of the signal handlers and open files. */
    bool succeeded = check_stdout(session, error) && consumers_add(session, error) &&
                     (!options->command ||
                      command_prepare(&session->command, options->command, records_to_stdout, error)) &&
                     destination_take_over(options, error) &&
                     (options->top.is_on ? run_top(session, error) : run_sources(session, error));
    if (!close_consumers(session, succeeded ? error : NULL))
        succeeded = false;

    /* Said now, since the command may run for long yet. */
    if (!succeeded && session->command.released)
        output_message("tracing has failed; waiting for the command to end");
    output_flush();
    command_finish(&session->command);

    /* Whoever read `-w -` has had enough, as `head` does. */
    return succeeded || (records_to_stdout && platform_reader_has_gone());
}

bool session_explain(struct session *session, struct scap_error *error)
{
    struct sinsp_text text = {0};
    struct top_host host = top_host_of(session);
    bool explained = consumers_add(session, error) &&
                     (session->options.top.is_on ? top_explain(&host, &text, error)
                                                 : sinsp_pipeline_explain(session->pipeline, &text, error));
    output_text(&text);
    sinsp_text_free(&text);
    return explained;
}
