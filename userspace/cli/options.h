/* The command line, parsed. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "display.h"
#include "top/host.h"
#include "words.h"

#include <sinsp/flight.h>
#include <sinsp/metrics.h>

struct chisels;

enum action {
    ACTION_CAPTURE,
    ACTION_EXPLAIN,
    ACTION_VALIDATE,
    ACTION_INFO,
    ACTION_HELP,
    ACTION_VERSION,
    ACTION_LIBS_VERSION,
    ACTION_LIST_FIELDS,
    ACTION_LIST_FIELDS_MARKDOWN,
    ACTION_LIST_EVENTS,
    ACTION_LIST_EVENTS_MARKDOWN,
    ACTION_LIST_OPTIONS,
    ACTION_LIST_CHISELS,
    ACTION_DESCRIBE_CHISEL,
    ACTION_LIST_VIEWS,
};

enum color_choice {
    COLOR_AUTO,
    COLOR_ALWAYS,
    COLOR_NEVER,
};

struct options {
    enum action action;
    const char *described_chisel;

    struct words inputs;          /* none for a live capture */
    struct word_list input_files; /* which `inputs` borrows */
    bool inputs_are_one;          /* recording, and not one each */
    const char *from, *to;
    struct scap_live_options live;
    char *const *command; /* of --run; ends in NULL */
    uint64_t snap_length, stack_rate;
    bool no_pushdown;

    struct words filter_words, filter_files, suppressed_names;
    bool filter_only_display;
    uint64_t event_limit, seconds_limit;

    struct display display;
    const char *format; /* NULL for the standard line */
    enum color_choice color;
    const char *output_path; /* of -o */
    int output_descriptor;   /* what is to take the place of standard output */
    bool strace, has_time_mode;
    bool print_format, quiet, unbuffered;
    bool debug, verbose, summary, progress, stats;

    struct sinsp_recorder_options recording;
    bool compress, filter_process_list;
    char redaction_key[256];

    struct sinsp_flight_options flight;
    struct words triggers;
    bool has_flight_option; /* one that needs --flight */
    double budget;

    const char *settings_path;
    struct word_list settings_words; /* which the other members borrow */
    struct word_list fixed_uses;     /* each option that a reload cannot change, with its value */

    const char *export_folder, *metrics_address;
    struct sinsp_metrics_options metrics;
    bool has_metric_subjects;

    struct top_settings top;
    bool is_csysdrill;

    struct words rule_paths;
    const char *min_priority;
    enum sinsp_rule_matching rule_matching;
    bool syslog;
};

/*
 * `words` ends in NULL. Each -c is added to `chisels`, whose declarations decide if the next word is theirs.
 * Free the options whatever the result.
 */
bool options_parse(struct options *options, char *const *words, struct chisels *chisels,
                   struct scap_error *error);
void options_free(struct options *options);

/* That of -p, or else the standard line. With --strace it is only the start of each line. */
static inline const char *options_format(const struct options *options)
{
    if (options->format)
        return options->format;
    return options->strace ? display_call_prefix(&options->display, options->has_time_mode)
                           : display_standard_line(&options->display);
}

static inline bool options_record_to_stdout(const struct options *options)
{
    return options->recording.path && strcmp(options->recording.path, "-") == 0;
}

/* Whether SIGHUP has the settings read again. */
static inline bool options_reload(const struct options *options)
{
    return options->settings_path && options->flight.window_ns;
}

static inline bool options_are_live(const struct options *options)
{
    return options->inputs.count == 0;
}

#endif
