/* The command line, parsed. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include <sinsp/recorder.h>
#include <sinsp/text.h>

struct chisels;

enum action {
    ACTION_CAPTURE,
    ACTION_EXPLAIN,
    ACTION_VALIDATE,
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
};

enum color_choice {
    COLOR_AUTO,
    COLOR_ALWAYS,
    COLOR_NEVER,
};

/* The line that -pc, -pk and -pm choose. Any but the plain one also gives chisels their container columns. */
enum line_style {
    LINE_PLAIN,
    LINE_CONTAINER,
    LINE_KUBERNETES,
};

enum log_level {
    LOG_LEVEL_TRACE,
    LOG_LEVEL_DEBUG,
    LOG_LEVEL_INFO,
    LOG_LEVEL_NOTICE,
    LOG_LEVEL_WARNING,
    LOG_LEVEL_ERROR,
    LOG_LEVEL_CRITICAL,
    LOG_LEVEL_FATAL,
    LOG_LEVEL_OFF,
};

/* Borrowed words, followed by a NULL once there is one. */
struct words {
    const char **items;
    size_t count;
};

bool words_add(struct words *words, const char *word, struct scap_error *error);

struct options {
    enum action action;
    const char *described_chisel;

    struct words inputs; /* none for a live capture */
    struct scap_live_options live;
    char *const *command; /* of --run; ends in NULL */
    uint64_t snap_length;
    bool no_pushdown;

    struct words filter_words, filter_files, suppressed_names;
    bool filter_only_display;
    uint64_t event_limit, seconds_limit;

    struct sinsp_options rendering;
    const char *format; /* NULL for the standard line */
    enum line_style line_style;
    enum color_choice color;
    bool print_format, json, quiet, unbuffered;
    enum log_level log_level; /* the least that is logged to stderr */
    bool debug, verbose, summary, progress, stats;

    struct sinsp_recorder_options recording;
    bool compress, filter_process_list;

    struct words rule_paths;
    const char *min_priority;
    bool syslog;
};

/*
 * `words` ends in NULL. Each -c is added to `chisels`, whose declarations decide if the next word is theirs.
 * Free the options whatever the result.
 */
bool options_parse(struct options *options, char *const *words, struct chisels *chisels,
                   struct scap_error *error);
void options_free(struct options *options);

static inline bool options_are_live(const struct options *options)
{
    return options->inputs.count == 0;
}

#endif
