/* Reads the command line as GNU getopt_long would, except that -c and --run may take further words. */
#include "options.h"

#include "chisel/chisel.h"
#include "destination.h"
#include "option_table.h"
#include "output.h"
#include "platform.h"
#include "redaction.h"

#include <sinsp/filter.h>

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

/* Up to here -s is what people type for "everything", and is lowered to the limit. Beyond, it is a mistake.
 */
#define CUSTOMARY_SNAP_LENGTH 262144

struct parser {
    char *const *next; /* the first word that has not been read */
    struct options *options;
    struct chisels *chisels;
    struct scap_error *error;
};

static bool note_use(const struct option_use *use)
{
    struct options *options = use->options;
    options->has_flight_option |= (use->row->traits & OPTION_NEEDS_FLIGHT) != 0;
    options->top.is_on |= (use->row->traits & OPTION_IMPLIES_TOP) != 0;
    if (use->row->traits & OPTION_RELOADS)
        return true;
    struct sinsp_text text = {0};
    if (use->row->name)
        sinsp_text_printf(&text, "--%s", use->row->name);
    else
        sinsp_text_printf(&text, "%s", use->spelling);
    if (use->value)
        sinsp_text_printf(&text, " %s", use->value);
    bool noted = !text.failed && word_list_add(&options->fixed_uses, text.data, text.size);
    sinsp_text_free(&text);
    return noted || scap_fail(use->error, "out of memory");
}

/* `attached` is the value that came in the option's own word, or NULL. */
static bool apply_option(struct parser *parser, const struct option_row *row, const char *spelling,
                         const char *attached)
{
    struct option_use use = {.row = row,
                             .spelling = spelling,
                             .value = attached,
                             .options = parser->options,
                             .chisels = parser->chisels,
                             .error = parser->error};
    if (attached && !row->value)
        return scap_fail(parser->error, "%s takes no value after '='", spelling);
    if (!attached && row->value && !(row->traits & OPTION_VALUE_OPTIONAL)) {
        if (!*parser->next)
            return scap_fail(parser->error, "%s needs a value: %s %s", spelling, spelling, row->value);
        use.value = *parser->next++;
    }
    use.following = parser->next;
    bool applied = row->apply(&use) && note_use(&use);
    parser->next += use.taken;
    return applied;
}

/* `letter` is 0 for an option that was given by its name. */
static const struct option_row *in_dialect(const struct parser *parser, const struct option_row *row,
                                           char letter)
{
    for (const struct option_row *own = csysdrill_options; parser->options->is_csysdrill && own->apply; own++)
        if (letter ? own->letter == letter : strcmp(own->name, row->name) == 0)
            return own;
    return row;
}

static bool parse_letters(struct parser *parser, const char *letters)
{
    for (; *letters; letters++) {
        const struct option_row *row = option_table;
        while (row < option_table + option_count && row->letter != *letters)
            row++;
        if (row == option_table + option_count)
            return scap_fail(parser->error, "there is no option -%c: sysdrill -h lists the options",
                             *letters);

        row = in_dialect(parser, row, *letters);
        const char spelling[] = {'-', *letters, '\0'};
        if (row->value && !(row->traits & OPTION_LONG_VALUE_ONLY))
            return apply_option(parser, row, spelling, letters[1] ? letters + 1 : NULL);
        if (!apply_option(parser, row, spelling, NULL))
            return false;
    }
    return true;
}

static bool has_prefix(const struct option_row *row, struct scap_bytes name)
{
    return row->name && strncmp(row->name, name.data, name.size) == 0;
}

/* The only row that starts with `name`, among those that have none of the `excluded` traits. */
static const struct option_row *find_by_prefix(struct scap_bytes name, unsigned excluded)
{
    const struct option_row *found = NULL;
    size_t matches = 0;
    for (const struct option_row *row = option_table; row < option_table + option_count; row++) {
        if (!has_prefix(row, name) || (row->traits & excluded))
            continue;
        if (row->name[name.size] == '\0')
            return row;
        found = row;
        matches++;
    }
    return matches == 1 ? found : NULL;
}

static bool refuse_long_option(struct scap_bytes name, struct scap_error *error)
{
    struct sinsp_suggestion suggestion = {.word = name};
    size_t matches = 0;
    scap_fail(error, "--%.*s could mean", (int)name.size, name.data);
    for (const struct option_row *row = option_table; row < option_table + option_count; row++) {
        if (has_prefix(row, name))
            scap_fail(error, "%s%s --%s", error->message, matches++ ? " or" : "", row->name);
        if (row->name && !(row->traits & OPTION_UNLISTED))
            sinsp_suggest(&suggestion, row->name);
    }
    if (matches)
        return scap_fail(error, "%s: write it out", error->message);
    scap_fail(error, "there is no option --%.*s", (int)name.size, name.data);
    if (suggestion.best)
        return scap_fail(error, "%s: did you mean --%s?", error->message, suggestion.best);
    return scap_fail(error, "%s: sysdrill -h lists the options", error->message);
}

static bool parse_long_option(struct parser *parser, const char *text)
{
    struct scap_bytes name = {text, strcspn(text, "=")};
    const struct option_row *row = find_by_prefix(name, 0);
    if (!row)
        row = find_by_prefix(name, OPTION_SINCE_0_2);
    if (!row)
        row = find_by_prefix(name, OPTION_SINCE_0_2 | OPTION_SINCE_0_1);
    if (!row)
        return refuse_long_option(name, parser->error);

    char spelling[64];
    snprintf(spelling, sizeof spelling, "--%s", row->name);
    return apply_option(parser, in_dialect(parser, row, 0), spelling,
                        text[name.size] ? text + name.size + 1 : NULL);
}

static bool parse_words(struct parser *parser)
{
    bool options_ended = false;
    while (*parser->next) {
        const char *word = *parser->next++;
        bool parsed = true;
        if (options_ended || word[0] != '-' || word[1] == '\0')
            parsed = words_add(&parser->options->filter_words, word, parser->error);
        else if (word[1] != '-')
            parsed = parse_letters(parser, word + 1);
        else if (word[2])
            parsed = parse_long_option(parser, word + 2);
        else
            options_ended = true;
        if (!parsed)
            return false;
    }
    return true;
}

/* A line is an option and its value, which needs no quotes; or else a part of the filter. */
static bool parse_line(const struct parser *parser, const char *line)
{
    struct word_list *kept = &parser->options->settings_words;
    size_t first = kept->count, name_size = line[0] == '-' ? strcspn(line, " \t=") : strlen(line);
    const char *value = line + name_size + strspn(line + name_size, " \t=");
    size_t value_size = strlen(value);
    if (value_size > 1 && strchr("'\"", *value) && strchr(value + 1, *value) == value + value_size - 1)
        value++, value_size -= 2; /* as pasted from a shell */
    struct sinsp_text word = {0};
    sinsp_text_printf(&word, "%.*s%s%.*s", (int)name_size, line, value_size && line[1] == '-' ? "=" : "",
                      (int)value_size, value);
    bool is_kept = !word.failed && word_list_add(kept, word.data, word.size);
    sinsp_text_free(&word);
    if (!is_kept)
        return scap_fail(parser->error, "out of memory");
    struct parser of_line = *parser;
    of_line.next = (char *const[]){kept->items[first], NULL};
    return parse_words(&of_line);
}

bool options_read_settings(struct option_use *use)
{
    if (use->options->settings_path)
        return scap_fail(use->error, "there can be only one --settings: join the files");
    use->options->settings_path = use->value;
    struct parser parser = {NULL, use->options, use->chisels, use->error};
    struct sinsp_text text = {0};
    bool parsed = sinsp_filter_read_file(use->value, &text, use->error) ||
                  scap_fail(use->error, "cannot take settings from this file: %s", use->error->message);
    char *next = text.data;
    for (size_t number = 1; parsed && *next; number++) {
        char *line = next + strspn(next, " \t"), *end = line + strcspn(line, "\n");
        next = end + (*end != '\0');
        while (end > line && strchr(" \t", end[-1]))
            end--;
        *end = '\0';
        parsed = !*line || parse_line(&parser, line) ||
                 scap_fail(use->error, "%s:%zu: %s", use->value, number, use->error->message);
    }
    sinsp_text_free(&text);
    return parsed;
}

static bool check_flight(const struct options *options, struct scap_error *error)
{
    const struct sinsp_recorder_options *recording = &options->recording;
    if (options->budget && !options_are_live(options))
        return scap_fail(error, "--budget limits a live capture: with -r, leave it out");
    if (!options->flight.window_ns)
        return !options->has_flight_option ||
               scap_fail(error, "--trigger, --after and the --flight- options are a flight recorder's: add "
                                "--flight SECONDS");
    if (!recording->path || options_record_to_stdout(options))
        return scap_fail(error, "--flight needs a folder to save in: add -w FOLDER");
    if (recording->rotate_bytes || recording->rotate_seconds || recording->rotate_events)
        return scap_fail(error, "--flight makes one file for each trigger, so -C, -G and -e do not apply: "
                                "-W and --flight-disk limit the folder");
    if (options->filter_only_display || options->filter_process_list)
        return scap_fail(
            error, "--flight keeps the events that pass the filter: leave out -d and --filter-proclist");
    return options_are_live(options) || options->triggers.count || options->rule_paths.count ||
           scap_fail(error,
                     "with -r, --flight saves only at a trigger: add --trigger FILTER or --rules FILE");
}

static bool check_top(const struct options *options, bool has_chisels, struct scap_error *error)
{
    if (!options->top.is_on)
        return true;
    if (has_chisels || options->recording.path || options->rule_paths.count || options->strace ||
        options->format || options->summary || options->export_folder || options->metrics_address)
        return scap_fail(
            error,
            "a view takes the place of -c, -p, -w, -S, --rules, --strace, --metrics and --export: run those "
            "apart, or press w on the screen to save");
    if (options->top.raw || options->display.json || options->action != ACTION_CAPTURE)
        return true;
    if (options->command)
        return scap_fail(error, "the command of --run would share the screen's terminal: add --raw, or start "
                                "it elsewhere and use --pid");
    if (options->output_path ||
        ((options->progress || options->stats || options->verbose) && platform_is_terminal(STDERR_FILENO)))
        return scap_fail(error, "-o, -P, -v and --stats would write over the screen: add --raw or -j");
    for (size_t i = 0; i < options->inputs.count; i++) {
        struct stat file;
        const char *path = options->inputs.items[i];
        if (strcmp(path, "-") == 0 || (stat(path, &file) == 0 && S_ISFIFO(file.st_mode)))
            return scap_fail(error,
                             "the screen reads its file again for each view, so it cannot take a pipe: "
                             "save the capture first, or add --raw or -j");
    }
    return true;
}

static bool check_source(const struct options *options, struct scap_error *error)
{
    int sources = !options_are_live(options) + (options->command != NULL) + (options->live.scope_pid != 0);
    if (sources > 1)
        return scap_fail(error, "-r, --run and --pid each choose where events come from: give only one");
    if (options_are_live(options) && (options->from || options->to || options->action == ACTION_INFO))
        return scap_fail(error, "--from, --to and --info are about a recording: add -r FILE");
    if (options->action == ACTION_INFO && (options->from || options->to || options->recording.path))
        return scap_fail(error,
                         "--info describes whole files as they are: write the new one first, then ask");
    if (!options_are_live(options)) {
        if (options->stats)
            return scap_fail(error, "--stats reports on a live capture's rings: with -r, use -v or -S");
        return true;
    }
    if (options->progress)
        return scap_fail(error, "-P shows progress through a file: add -r FILE, or use --stats when live");
    if (options->snap_length > CUSTOMARY_SNAP_LENGTH)
        return scap_fail(error, "-s is more than an event can hold: use at most %d", SCAP_SNAP_LENGTH_LIMIT);
    return true;
}

static bool check_combinations(const struct options *options, struct scap_error *error)
{
    const struct sinsp_recorder_options *recording = &options->recording;
    bool has_filter = options->filter_words.count || options->filter_files.count;
    if (options->filter_process_list && (!has_filter || options_are_live(options)))
        return scap_fail(error, "--filter-proclist needs both a filter and -r FILE");
    if (!recording->path &&
        (recording->rotate_bytes || recording->rotate_seconds || recording->rotate_events))
        return scap_fail(error, "-C, -G and -e rotate a recording: add -w FILE");
    if (!options->rule_paths.count && (options->min_priority || options->syslog))
        return scap_fail(error, "--min-priority and --syslog are about alerts: add --rules FILE");
    if (!options->rule_paths.count && options->rule_matching)
        return scap_fail(error, "--rule-matching is about alerts: add --rules FILE");
    if (!options->rule_paths.count && !options->flight.window_ns && !options->settings_path &&
        options->action == ACTION_VALIDATE)
        return scap_fail(error, "--validate needs rules to check: sysdrill --validate --rules FILE");
    if (options->strace && options->display.json)
        return scap_fail(error,
                         "--strace prints text: for its lines in JSON, use -j -p %%evt.call evt.dir='<'");
    if (options->strace && options->quiet)
        return scap_fail(error, "--strace prints each call, and -q prints none: give only one");
    return check_flight(options, error) && check_source(options, error);
}

static bool ends_with(const char *text, const char *ending)
{
    size_t text_size = strlen(text), ending_size = strlen(ending);
    return text_size >= ending_size && strcmp(text + text_size - ending_size, ending) == 0;
}

static bool wants_color(const struct options *options)
{
    const char *refusal = getenv("NO_COLOR");
    if (options->color != COLOR_AUTO)
        return options->color == COLOR_ALWAYS;
    return options->display.is_terminal && !(refusal && *refusal) && !options->display.json;
}

/* Fills in what one option implies for others. */
static void settle(struct options *options, bool has_chisels)
{
    struct display *display = &options->display;
    display->is_terminal = platform_is_terminal(options->output_descriptor);
    display->color = wants_color(options);
    display->rendering.whole_buffers = options->verbose || display->json || has_chisels;

    struct sinsp_recorder_options *recording = &options->recording;
    if (recording->path) {
        if (ends_with(recording->path, ".zst"))
            recording->compression = SCAP_ZSTD;
        else if (options->compress)
            recording->compression = SCAP_GZIP;
        options->progress |= !options_are_live(options) && platform_is_terminal(STDERR_FILENO);
    }
    options->inputs_are_one |= options->top.is_on && options->inputs.count > 1;
    if (options->debug && options->display.log_level == LOG_LEVEL_OFF)
        options->display.log_level = LOG_LEVEL_DEBUG;
    options->live.own_events = options->debug;
    options->live.scope_from_exec = options->command != NULL;
    if (options_are_live(options) && options->snap_length > SCAP_SNAP_LENGTH_LIMIT) {
        output_message("-s is lowered to %d, the most that an event holds", SCAP_SNAP_LENGTH_LIMIT);
        options->snap_length = SCAP_SNAP_LENGTH_LIMIT;
    }
}

bool options_parse(struct options *options, char *const *words, struct chisels *chisels,
                   struct scap_error *error)
{
    *options = (struct options){
        .live.size = sizeof options->live,
        .display.rendering.size = sizeof options->display.rendering,
        .recording.size = sizeof options->recording,
        .flight.after_ns = 2 * SCAP_NS_PER_SECOND,
        .snap_length = SCAP_DEFAULT_SNAP_LENGTH,
        .output_descriptor = STDOUT_FILENO,
        .display.log_level = LOG_LEVEL_OFF,
        .display.is_terminal = platform_is_terminal(STDOUT_FILENO),
    };
    struct parser parser = {words, options, chisels, error};
    if (!option_engine_from_environment(options, error) || !parse_words(&parser) ||
        !check_combinations(options, error) || !check_top(options, chisels_count(chisels) > 0, error) ||
        !redaction_settle(options, error) || !destination_open(options, error))
        return false;
    if (options_reload(options) && chisels_count(chisels))
        return scap_fail(error, "a chisel cannot follow a reload of --settings: run it on the saves instead");
    settle(options, chisels_count(chisels) > 0);
    return true;
}

void options_free(struct options *options)
{
    destination_close(options);
    free(options->inputs.items);
    word_list_clear(&options->input_files);
    free(options->filter_words.items);
    free(options->filter_files.items);
    free(options->suppressed_names.items);
    free(options->rule_paths.items);
    free(options->triggers.items);
    word_list_clear(&options->settings_words);
    word_list_clear(&options->fixed_uses);
}
