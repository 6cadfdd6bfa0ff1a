#include "option_table.h"

#include "chisel/chisel.h"
#include "option_value.h"
#include "output.h"
#include "redaction.h"

#include <stdlib.h>

#define MEMBER(name) offsetof(struct options, name)
#define BYTES_PER_MB 1000000
/* Such a count of seconds or megabytes still fits in 64 bits as nanoseconds or bytes. */
#define SPAN_LIMIT UINT32_MAX

static void *member_of(const struct option_use *use)
{
    return (char *)use->options + use->row->argument;
}

static bool set_flag(struct option_use *use)
{
    *(bool *)member_of(use) = true;
    return true;
}

static bool set_text(struct option_use *use)
{
    *(const char **)member_of(use) = use->value;
    return true;
}

static bool add_word(struct option_use *use)
{
    return words_add(member_of(use), use->value, use->error);
}

static bool set_count(struct option_use *use)
{
    return option_number(use, 1, INT64_MAX, member_of(use));
}

static bool set_span(struct option_use *use)
{
    return option_number(use, 1, SPAN_LIMIT, member_of(use));
}

static bool set_size(struct option_use *use)
{
    return option_size(use, member_of(use));
}

static bool set_duration(struct option_use *use)
{
    return option_duration(use, member_of(use));
}

static bool set_window(struct option_use *use)
{
    return set_duration(use) &&
           (use->options->flight.window_ns || scap_fail(use->error, "--flight needs a window longer than 0"));
}

static bool set_percent(struct option_use *use)
{
    return option_percent(use, member_of(use));
}

static bool set_action(struct option_use *use)
{
    use->options->action = (enum action)use->row->argument;
    return true;
}

static bool ignore(struct option_use *use)
{
    (void)use;
    return true;
}

static bool refuse(struct option_use *use)
{
    return scap_fail(use->error, "%s is not supported: %s", use->spelling, use->row->help);
}

static bool set_command(struct option_use *use)
{
    char *const *command = use->following;
    if (*command && strcmp(*command, "--") == 0)
        command++;
    if (!*command)
        return scap_fail(use->error, "--run needs a command, and takes the rest of the line for it");
    use->options->command = command;
    while (use->following[use->taken])
        use->taken++;
    return true;
}

static bool set_pid(struct option_use *use)
{
    uint64_t pid;
    if (use->options->live.scope_pid)
        return scap_fail(use->error, "--pid takes one process: give their common ancestor, or use a filter");
    if (!option_number(use, 1, INT32_MAX, &pid))
        return false;
    use->options->live.scope_pid = (int64_t)pid;
    return true;
}

static bool set_engine(struct option_use *use)
{
    static const char *const engines[] = {
        [SCAP_ENGINE_AUTO] = "auto", [SCAP_ENGINE_KMOD] = "kmod", [SCAP_ENGINE_BPF] = "bpf", NULL};
    int engine;
    if (!option_choice(use, engines, &engine))
        return false;
    use->options->live.engine = (uint32_t)engine;
    return true;
}

bool option_engine_from_environment(struct options *options, struct scap_error *error)
{
    struct option_use use = {.spelling = "SYSDRILL_ENGINE", .options = options, .error = error};
    use.value = getenv(use.spelling);
    if (use.value && *use.value)
        return set_engine(&use);
    if (getenv("SYSDIG_BPF_PROBE"))
        options->live.engine = SCAP_ENGINE_BPF;
    return true;
}

static bool choose_bpf(struct option_use *use)
{
    if (use->value && *use->value)
        output_message("%s is not needed: the eBPF program is built in", use->value);
    use->options->live.engine = SCAP_ENGINE_BPF;
    return true;
}

static bool set_snap_length(struct option_use *use)
{
    return option_number(use, 0, UINT32_MAX, &use->options->snap_length);
}

static bool set_stacks(struct option_use *use)
{
    if (use->options->display.stack_filter)
        return scap_fail(use->error, "--stacks takes one filter: join the two with or");
    if (use->value[0] == '-')
        return scap_fail(use->error,
                         "--stacks needs a filter, such as 'evt.latency>100ms', or '' for every event");
    use->options->display.stack_filter = use->value;
    return true;
}

static bool add_chisel(struct option_use *use)
{
    if (strcmp(use->value, "l") == 0) {
        use->options->action = ACTION_LIST_CHISELS;
        return true;
    }
    bool took_word = false;
    if (!chisels_add(use->chisels, use->value, use->following, &took_word, use->error))
        return false;
    use->taken = took_word;
    return true;
}

static bool describe_chisel(struct option_use *use)
{
    use->options->described_chisel = use->value;
    return set_action(use);
}

static bool list_fields(struct option_use *use)
{
    if (use->value && strcmp(use->value, "syscall") != 0)
        return scap_fail(use->error, "'%s' is no event source: without plugins the only one is syscall",
                         use->value);
    return set_action(use);
}

static bool list_as_markdown(struct option_use *use)
{
    if (!use->value || strcmp(use->value, "events") != 0)
        return list_fields(use);
    use->options->action = ACTION_LIST_EVENTS_MARKDOWN;
    return true;
}

static bool set_format(struct option_use *use)
{
    static const char *const container[] = {"c", "container", NULL};
    static const char *const kubernetes[] = {"k", "kubernetes", NULL};
    static const char *const mesos[] = {"m", "mesos", NULL};

    struct options *options = use->options;
    if (option_find_choice(use->value, mesos) >= 0)
        return scap_fail(use->error, "-pm is not supported: there is no Mesos client; use -pc");
    if (strcmp(use->value, "p") == 0) {
        options->print_format = true;
        return true;
    }
    options->format = NULL;
    if (option_find_choice(use->value, container) >= 0)
        options->display.line_style = LINE_CONTAINER;
    else if (option_find_choice(use->value, kubernetes) >= 0)
        options->display.line_style = LINE_KUBERNETES;
    else
        options->format = use->value;
    return true;
}

static bool set_time_mode(struct option_use *use)
{
    static const char *const modes[] = {
        [SINSP_TIME_OF_DAY] = "h",  [SINSP_TIME_EPOCH] = "a",          [SINSP_TIME_SINCE_START] = "r",
        [SINSP_TIME_LATENCY] = "d", [SINSP_TIME_SINCE_PREVIOUS] = "D", NULL};
    int mode;
    if (!option_choice(use, modes, &mode))
        return false;
    use->options->display.rendering.time_mode = (uint32_t)mode;
    use->options->has_time_mode = true;
    return true;
}

static bool set_buffer_mode(struct option_use *use)
{
    uint32_t *mode = &use->options->display.rendering.buffer_mode;
    if (*mode != SINSP_BUFFER_DOTS && *mode != use->row->argument)
        return scap_fail(use->error, "-A, -x, -X and -b each choose how data is shown: give only one");
    *mode = (uint32_t)use->row->argument;
    return true;
}

static bool set_color(struct option_use *use)
{
    /* The second three are how later sysdig releases spell the first. */
    static const char *const choices[] = {"auto", "always", "never", "true", "force", "false", NULL};
    static const enum color_choice meanings[] = {COLOR_AUTO, COLOR_ALWAYS, COLOR_NEVER};

    if (!use->value && use->following[0] && option_find_choice(use->following[0], choices) >= 0)
        use->value = use->following[use->taken++];
    int choice = COLOR_ALWAYS;
    if (use->value && !option_choice(use, choices, &choice))
        return false;
    use->options->color = meanings[choice % 3];
    return true;
}

static bool set_log_level(struct option_use *use)
{
    static const char *const levels[] = {"trace", "debug",    "info",  "notice", "warning",
                                         "error", "critical", "fatal", NULL};
    int level;
    if (!option_choice(use, levels, &level))
        return false;
    use->options->display.log_level = (enum log_level)level;
    return true;
}

static bool set_rule_matching(struct option_use *use)
{
    static const char *const choices[] = {[SINSP_MATCH_ALL] = "all", [SINSP_MATCH_FIRST] = "first", NULL};
    int choice;
    if (!option_choice(use, choices, &choice))
        return false;
    use->options->rule_matching = (enum sinsp_rule_matching)choice;
    return true;
}

static bool choose_metric_subjects(struct option_use *use)
{
    /* In the order of enum sinsp_metric_subject, and then two more. */
    static const char *const choices[] = {"network",  "files", "errors", "waits",
                                          "requests", "bytes", "none",   NULL};
    const uint32_t bytes = SINSP_METRICS_OF_REQUESTS << 1;
    uint32_t chosen = 0;
    if (!option_choices(use, choices, &chosen))
        return false;
    use->options->has_metric_subjects = true;
    use->options->metrics.subjects |=
        (chosen & (bytes - 1)) | (chosen & bytes ? SINSP_METRICS_OF_NETWORK | SINSP_METRICS_OF_FILES : 0);
    return true;
}

static bool choose_metric_labels(struct option_use *use)
{
    static const char *const choices[] = {"process", "unit", "container", "pod",
                                          NULL}; /* enum sinsp_metric_label */
    return option_choices(use, choices, &use->options->metrics.labels);
}

static bool set_file_size(struct option_use *use)
{
    if (!set_span(use))
        return false;
    use->options->recording.rotate_bytes *= BYTES_PER_MB;
    return true;
}

static bool set_file_limit(struct option_use *use)
{
    uint64_t files;
    if (!option_number(use, 1, INT32_MAX, &files))
        return false;
    use->options->recording.file_limit = (uint32_t)files;
    return true;
}

static bool set_first_row(struct option_use *use)
{
    return option_number(use, 0, INT64_MAX, &use->options->top.first_row);
}

static bool set_last_row(struct option_use *use)
{
    if (!option_number(use, 0, INT64_MAX, &use->options->top.row_end))
        return false;
    use->options->top.row_end++;
    return true;
}

#define HEADING(text)                                                                                        \
    {                                                                                                        \
        0, NULL, NULL, NULL, 0, 0, text                                                                      \
    }
#define REFUSED(letter, name, reason)                                                                        \
    {                                                                                                        \
        letter, name, "", refuse, 0, OPTION_VALUE_OPTIONAL | OPTION_UNLISTED, reason                         \
    }
#define OF_FLIGHT (OPTION_SINCE_0_2 | OPTION_RELOADS | OPTION_NEEDS_FLIGHT)
#define OF_TOP (OPTION_SINCE_0_2 | OPTION_IMPLIES_TOP)
#define NO_PLUGINS "there are no plugins"
#define NO_GVISOR "gVisor is no event source"
#define NO_RUNTIME_CLIENT "container and pod names are read from the runtime's state on disk, so leave it out"

/* clang-format off */
const struct option_row option_table[] = {
    HEADING("Source"),
    {'r', "readfile", "FILE", add_word, MEMBER(inputs), 0,
     "Read a capture (plain, gzip or zstd; - is standard input) instead of tracing. A folder, or several files in a "
     "row, are one recording. Repeatable."},
    {0, "from", "TIME", set_text, MEMBER(from), OPTION_SINCE_0_2,
     "Read from this time on: 14:05:30, '2026-03-01 14:05', +90s from the start or -5m from the end."},
    {0, "to", "TIME", set_text, MEMBER(to), OPTION_SINCE_0_2, "Read up to this time."},
    {0, "info", NULL, set_action, ACTION_INFO, OPTION_SINCE_0_2,
     "Say how each file was made and which kinds of sensitive data it holds. Also with -j."},
    {0, "run", NULL, set_command, 0, OPTION_SINCE_0_1,
     "Start the command in the rest of the line, trace it and its descendants, and exit with its status."},
    {0, "pid", "PID", set_pid, 0, OPTION_SINCE_0_1, "Trace a running process and its descendants, until it exits."},
    {0, "engine", "auto|kmod|bpf", set_engine, 0, OPTION_SINCE_0_1,
     "Capture with the kernel module or with eBPF. auto takes the module if it loads."},
    {'B', "bpf", "PATH", choose_bpf, 0, OPTION_VALUE_OPTIONAL, "The same as --engine bpf. PATH is ignored."},
    {0, "modern-bpf", NULL, choose_bpf, 0, 0, "The same as --engine bpf."},
    {'s', "snaplen", "BYTES", set_snap_length, 0, 0, "Keep this much of each call's data: 80 unless given."},
    {0, "buffer-size", "SIZE", set_size, MEMBER(live.ring_size), OPTION_SINCE_0_1,
     "The size of each CPU's ring, such as 32M. Larger rings ride out longer bursts."},
    {0, "stacks", "FILTER", set_stacks, 0, OPTION_SINCE_0_2,
     "Print or save the stack of each event that matches, as in --stacks 'evt.latency>100ms'. '' is every event."},
    {0, "stack-rate", "N", set_span, MEMBER(stack_rate), OPTION_SINCE_0_2,
     "Take at most N stacks a second, 1000 unless given, and count the rest."},
    {0, "page-faults", NULL, set_flag, MEMBER(live.page_faults), 0, "Capture page faults too."},
    {0, "large-environment", NULL, set_flag, MEMBER(live.large_environment), 0,
     "Fetch environments over 4 KiB from /proc."},
    {'E', "exclude-users", NULL, set_flag, MEMBER(display.rendering.exclude_users), 0,
     "Neither load nor save the names of users and groups."},
    {0, "cpus-for-each-buffer", "N", ignore, 0, OPTION_UNLISTED, "Each CPU always has a ring of its own."},

    HEADING("Choosing events"),
    {0, "filter-file", "FILE", add_word, MEMBER(filter_files), OPTION_SINCE_0_1 | OPTION_RELOADS,
     "Read a filter from a file. Events must pass every filter that is given."},
    {'U', "suppress-comm", "NAME", add_word, MEMBER(suppressed_names), 0,
     "Leave out the processes with this name. Repeatable."},
    {'d', "displayflt", NULL, set_flag, MEMBER(filter_only_display), 0,
     "Let the filter decide only what is shown: -w, -n and -S then get every event."},
    {'n', "numevents", "N", set_count, MEMBER(event_limit), 0, "Stop after N events."},
    {'M', NULL, "SECONDS", set_span, MEMBER(seconds_limit), 0, "Stop after this long."},
    {0, "explain", NULL, set_action, ACTION_EXPLAIN, OPTION_SINCE_0_1,
     "Print what this command would ask of the kernel, and why, instead of running it."},
    {0, "no-pushdown", NULL, set_flag, MEMBER(no_pushdown), OPTION_SINCE_0_1,
     "Take every event from the kernel. The results are the same; the cost is higher."},

    HEADING("Output"),
    {'p', "print", "FORMAT", set_format, 0, 0,
     "Print events like this, as in -p '%proc.name %fd.name'. -pc adds the container to the standard line, "
     "-pk the pod, and -pp shows the format in force."},
    {0, "strace", NULL, set_flag, MEMBER(strace), OPTION_SINCE_0_2,
     "Print one line for each call, as name(arguments) = result <duration>. With --run it goes to stderr."},
    {'o', "output", "FILE", set_text, MEMBER(output_path), OPTION_SINCE_0_2,
     "Send all that is printed to this file. - is standard output."},
    {'j', "json", NULL, set_flag, MEMBER(display.json), 0, "Print one JSON object per event."},
    {'t', "timetype", "h|a|r|d|D", set_time_mode, 0, 0,
     "Show the time of day (h), epoch seconds (a), the time since the start (r), the call's duration (d) or the "
     "time since the line before (D)."},
    {'A', "print-ascii", NULL, set_buffer_mode, SINSP_BUFFER_ASCII, 0, "Show data as text with its line breaks."},
    {'x', "print-hex", NULL, set_buffer_mode, SINSP_BUFFER_HEX, 0, "Show data as a hex dump."},
    {'X', "print-hex-ascii", NULL, set_buffer_mode, SINSP_BUFFER_HEX_ASCII, 0,
     "Show data as a hex dump with a text column."},
    {'b', "print-base64", NULL, set_buffer_mode, SINSP_BUFFER_BASE64, 0, "Show data as base64."},
    {'R', "resolve-ports", NULL, set_flag, MEMBER(display.rendering.resolve_ports), 0, "Show service names for ports."},
    {'N', NULL, NULL, ignore, 0, 0, "Show ports as numbers, which is the default."},
    {0, "color", "auto|always|never", set_color, 0, OPTION_VALUE_OPTIONAL | OPTION_SINCE_0_1,
     "When to use colour. auto means on a terminal, unless NO_COLOR is set."},
    {'q', "quiet", NULL, set_flag, MEMBER(quiet), 0, "Print no events."},
    {0, "unbuffered", NULL, set_flag, MEMBER(unbuffered), 0, "Flush after every event, not within 100 ms."},
    {'S', "summary", NULL, set_flag, MEMBER(summary), 0, "End with a count of each kind of event."},
    {0, "stats", NULL, set_flag, MEMBER(stats), OPTION_SINCE_0_1,
     "Report each CPU's events per second and drops on stderr, every second and at the end."},
    {'P', "progress", NULL, set_flag, MEMBER(progress), 0, "Show on stderr how much of the file has been read."},
    {'v', "verbose", NULL, set_flag, MEMBER(verbose), 0, "Show data in full, and end with totals on stderr."},
    {'D', "debug", NULL, set_flag, MEMBER(debug), 0,
     "Also show internal events and the tracer's own calls, and log to stderr."},
    {0, "log-level", "LEVEL", set_log_level, 0, 0,
     "Log to stderr from this level: trace, debug, info, notice, warning, error, critical or fatal."},

    HEADING("The screen"),
    {0, "top", NULL, ignore, 0, OF_TOP,
     "Show tables on the whole terminal, and drill down into them. The options below imply it."},
    {0, "view", "ID", set_text, MEMBER(top.view), OF_TOP, "Start at this view, and not at procs."},
    {0, "delay", "MS", set_span, MEMBER(top.delay_ms), OF_TOP, "The interval of a live view: 2000 unless given."},
    {0, "raw", NULL, set_flag, MEMBER(top.raw), OF_TOP, "Print the view's rows in place of the screen. -j prints JSON."},
    {0, "sortingcol", "N", set_count, MEMBER(top.sorting_column), OF_TOP, "Sort by this column, counted from 1."},
    {0, "list-views", NULL, set_action, ACTION_LIST_VIEWS, OF_TOP, "List the views."},
    {0, "logfile", "FILE", set_text, MEMBER(top.log_path), OF_TOP, "Also append the screen's notices to a file."},
    {0, "force-term-compat", NULL, set_flag, MEMBER(top.plain_terminal), OF_TOP, "Use only ASCII, and no mouse."},
    {0, "as-csysdrill", NULL, set_flag, MEMBER(is_csysdrill), OF_TOP | OPTION_UNLISTED,
     "Read the rest of the line as csysdrill does. A program of that name starts with it."},
    {0, "interactive", NULL, refuse, 0, OPTION_SINCE_0_2 | OPTION_UNLISTED,
     "there are no commands on standard input; run csysdrill -j once for each view"},

    HEADING("Recording"),
    {'w', "writefile", "FILE", set_text, MEMBER(recording.path), OPTION_RELOADS,
     "Save events instead of printing them. - is standard output, and a name ending in .zst selects zstd."},
    {'z', "compress", NULL, set_flag, MEMBER(compress), OPTION_RELOADS, "Compress the file with gzip."},
    {'C', "file-size", "MB", set_file_size, MEMBER(recording.rotate_bytes), 0,
     "Start a new file after this many million bytes."},
    {'G', "seconds", "SECONDS", set_span, MEMBER(recording.rotate_seconds), 0,
     "Start a new file this often. The name may hold strftime conversions."},
    {'e', "event-limit", "N", set_count, MEMBER(recording.rotate_events), 0, "Start a new file every N events."},
    {'W', "limit", "N", set_file_limit, 0, OPTION_RELOADS, "Keep only the last N files."},
    {0, "redact", "LIST", redaction_choose, 0, OPTION_VALUE_OPTIONAL | OPTION_SINCE_0_2,
     "Save no payloads, environments or arguments. LIST chooses among those, and may add paths, addresses and names, "
     "which get stand-ins; or it is all."},
    {0, "redact-key", "FILE", redaction_read_key, 0, OPTION_SINCE_0_2,
     "Derive the stand-ins from the secret in this file, so that they are the same in every run."},
    {'F', "fatfile", NULL, ignore, 0, 0, "Save the state that the kept events need, which is always done."},
    {0, "filter-proclist", NULL, set_flag, MEMBER(filter_process_list), 0,
     "With -r and a filter, save only the processes that match it."},

    HEADING("Staying on"),
    {0, "flight", "SECONDS", set_window, MEMBER(flight.window_ns), OF_FLIGHT,
     "Keep this much of the past in memory, and save it in the folder of -w at a trigger, an alert or SIGUSR1."},
    {0, "trigger", "FILTER", add_word, MEMBER(triggers), OF_FLIGHT,
     "Save when any event matches this. 'NAME: FILTER' names it and its files. Repeatable."},
    {0, "after", "SECONDS", set_duration, MEMBER(flight.after_ns), OF_FLIGHT,
     "Go on for this long after a trigger, before saving: 2 unless given."},
    {0, "flight-memory", "SIZE", set_size, MEMBER(flight.memory_limit), OF_FLIGHT,
     "Shorten the window to fit in this much memory: 64M unless given."},
    {0, "flight-disk", "SIZE", set_size, MEMBER(flight.disk_limit), OF_FLIGHT,
     "Delete the oldest saves past this total: 1G unless given. -W limits their number."},
    {0, "flight-rate", "N", set_span, MEMBER(flight.saves_per_hour), OF_FLIGHT,
     "Let each trigger and each rule make N saves an hour: 10 unless given."},
    {0, "budget", "PERCENT", set_percent, MEMBER(budget), OPTION_SINCE_0_2 | OPTION_RELOADS,
     "Leave out payloads, and then calls, while tracing takes more than this share of all CPUs."},
    {0, "settings", "FILE", options_read_settings, 0, OPTION_SINCE_0_2,
     "Take options from a file, one to a line. A flight recorder reads it again at SIGHUP."},

    HEADING("Fleets"),
    {0, "metrics", "ADDRESS", set_text, MEMBER(metrics_address), OPTION_SINCE_0_2,
     "Serve Prometheus metrics at PORT on loopback, or at HOST:PORT. - prints them at the end."},
    {0, "metrics-of", "LIST", choose_metric_subjects, 0, OPTION_SINCE_0_2,
     "What to count: some of network, files, errors, waits and requests, or none. network unless given."},
    {0, "metrics-by", "LIST", choose_metric_labels, 0, OPTION_SINCE_0_2,
     "The labels: some of process, unit, container and pod. process unless given."},
    {0, "metrics-limit", "N", set_span, MEMBER(metrics.series_limit), OPTION_SINCE_0_2,
     "The most sets of labels in each metric: 500 unless given."},
    {0, "export", "FOLDER", set_text, MEMBER(export_folder), OPTION_SINCE_0_2,
     "Write events, connections, requests and processes as JSON Lines, for DuckDB or Spark."},

    HEADING("Chisels and rules"),
    {'c', "chisel", "NAME", add_chisel, 0, 0,
     "Run a chisel, with its arguments in the next word, instead of printing events. Repeatable."},
    {0, "list-chisels", NULL, set_action, ACTION_LIST_CHISELS, 0, "List the chisels. The same as -cl."},
    {'i', "chisel-info", "NAME", describe_chisel, ACTION_DESCRIBE_CHISEL, 0,
     "Describe a chisel and its arguments."},
    {0, "rules", "PATH", add_word, MEMBER(rule_paths), OPTION_SINCE_0_1 | OPTION_RELOADS,
     "Print alerts from a Falco rules file, or a folder of them. With -w, save the matching events. Repeatable."},
    {0, "min-priority", "PRIORITY", set_text, MEMBER(min_priority), OPTION_SINCE_0_1 | OPTION_RELOADS,
     "Leave out the rules below this priority, such as warning."},
    {0, "rule-matching", "all|first", set_rule_matching, 0, OPTION_SINCE_0_2 | OPTION_RELOADS,
     "Alert on all the rules that an event matches, or only on the first, as Falco does."},
    {0, "syslog", NULL, set_flag, MEMBER(syslog), OPTION_SINCE_0_1, "Send alerts to syslog too."},
    {0, "validate", NULL, set_action, ACTION_VALIDATE, OPTION_SINCE_0_1, "Check the rules and triggers, and exit."},

    HEADING("Reference"),
    {'l', "list", "SOURCE", list_fields, ACTION_LIST_FIELDS, OPTION_VALUE_OPTIONAL | OPTION_LONG_VALUE_ONLY,
     "List the fields; -lv adds their types."},
    {0, "list-markdown", "events", list_as_markdown, ACTION_LIST_FIELDS_MARKDOWN, OPTION_VALUE_OPTIONAL,
     "List the fields, or the events, as Markdown."},
    {'L', "list-events", NULL, set_action, ACTION_LIST_EVENTS, 0, "List the events and their parameters."},
    {'h', "help", NULL, set_action, ACTION_HELP, 0, "Print this help."},
    {0, "version", NULL, set_action, ACTION_VERSION, 0, "Print the version."},
    {0, "libs-version", NULL, set_action, ACTION_LIBS_VERSION, 0, "Print the libraries' version."},
    {0, "list-options", NULL, set_action, ACTION_LIST_OPTIONS, OPTION_SINCE_0_1 | OPTION_UNLISTED,
     "The options as tab-separated rows, for the manual page and shell completion."},

    REFUSED('H', "plugin", NO_PLUGINS),
    REFUSED('I', "input", NO_PLUGINS),
    REFUSED(0, "plugin-config-file", NO_PLUGINS),
    REFUSED(0, "plugin-info", NO_PLUGINS),
    REFUSED('g', "gvisor-config", NO_GVISOR),
    REFUSED(0, "gvisor-generate-config", NO_GVISOR),
    REFUSED(0, "gvisor-root", NO_GVISOR),
    REFUSED('k', "k8s-api", NO_RUNTIME_CLIENT),
    REFUSED('K', "k8s-api-cert", NO_RUNTIME_CLIENT),
    REFUSED(0, "node-name", NO_RUNTIME_CLIENT),
    REFUSED(0, "cri", NO_RUNTIME_CLIENT),
    REFUSED(0, "cri-timeout", NO_RUNTIME_CLIENT),
    REFUSED('m', "mesos-api", "there is no Mesos client"),
    REFUSED('u', "udig", "events come from the kernel; --run traces a single command"),
    REFUSED('T', "force-tracers-capture", "tracer spans are not decoded; -s keeps more of each write"),
};

const struct option_row csysdrill_options[] = {
    {'v', "view", "ID", set_text, MEMBER(top.view), 0, "Start at this view. With -j or --raw, also echo or dig."},
    {'d', "delay", "MS", set_span, MEMBER(top.delay_ms), 0, "The interval of a live view."},
    {0, "from", "N", set_first_row, 0, 0, "With -j or --raw, start at this row, counted from 0."},
    {0, "to", "N", set_last_row, 0, 0, "With -j or --raw, end with this row."},
    {0},
};
/* clang-format on */

const size_t option_count = sizeof option_table / sizeof option_table[0];
