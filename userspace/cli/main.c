#include "chisel/chisel.h"
#include "consumers/consumers.h"
#include "destination.h"
#include "help.h"
#include "output.h"
#include "streams.h"
#include "top/top.h"

#include <sinsp/field.h>
#include <sinsp/redaction.h>

#include <stdio.h>
#include <stdlib.h>

static void print_listing(void (*list)(enum sinsp_listing, struct sinsp_text *), enum sinsp_listing style)
{
    struct sinsp_text text = {0};
    list(style, &text);
    output_text(&text);
    sinsp_text_free(&text);
}

static bool print_file_info(const struct options *options, struct scap_error *error)
{
    if (options->filter_words.count || options->filter_files.count)
        return scap_fail(error, "--info describes whole files, and takes no filter: check the files' names");
    struct sinsp_text text = {0};
    bool described = true;
    size_t failures = 0;
    for (size_t i = 0; i < options->inputs.count; i++) {
        if (!described)
            output_message("%s", error->message);
        sinsp_text_append(&text, "\n", i && !options->display.json);
        described = sinsp_file_info(options->inputs.items[i], options->display.json, &text, error);
        output_text(&text);
        failures += !described;
    }
    sinsp_text_free(&text);
    return !failures || (described && scap_fail(error, "not every file could be read"));
}

static bool act(struct session *session, struct scap_error *error)
{
    const struct options *options = &session->options;
    if (options->action == ACTION_CAPTURE && !options->print_format)
        return session_capture(session, error);
    if (!destination_take_over(options, error))
        return false;
    switch (options->action) {
    case ACTION_CAPTURE:
        puts(options_format(options));
        break;
    case ACTION_EXPLAIN:
        return session_explain(session, error);
    case ACTION_VALIDATE:
        return options->flight.window_ns ? flight_validate(session, error) : alerts_validate(session, error);
    case ACTION_INFO:
        return print_file_info(options, error);
    case ACTION_LIST_CHISELS:
        return chisels_list(session->chisels, error);
    case ACTION_DESCRIBE_CHISEL:
        return chisels_describe(session->chisels, options->described_chisel, error);
    case ACTION_LIST_VIEWS:
        return top_list_views(&session->chisel_host, error);
    case ACTION_HELP:
        help_print(options->is_csysdrill);
        break;
    case ACTION_LIST_OPTIONS:
        help_print_rows();
        break;
    case ACTION_VERSION:
        puts("sysdrill version " SYSDRILL_VERSION);
        break;
    case ACTION_LIBS_VERSION:
        fputs("sysdrill libscap and libsinsp version " SYSDRILL_VERSION, stdout);
        break;
    case ACTION_LIST_FIELDS:
        print_listing(sinsp_list_fields, options->verbose ? SINSP_LIST_WITH_TYPES : SINSP_LIST_PLAIN);
        break;
    case ACTION_LIST_FIELDS_MARKDOWN:
        print_listing(sinsp_list_fields, SINSP_LIST_MARKDOWN);
        break;
    case ACTION_LIST_EVENTS:
        print_listing(sinsp_list_events, SINSP_LIST_PLAIN);
        break;
    case ACTION_LIST_EVENTS_MARKDOWN:
        print_listing(sinsp_list_events, SINSP_LIST_MARKDOWN);
        break;
    }
    return true;
}

/* Returns the exit status. A chisel may leave the arguments of a further run in `next_run`. */
static int run(char *const *words, struct word_list *next_run)
{
    struct session session;
    struct scap_error error;
    bool succeeded = session_open(&session, words, &error) && act(&session, &error);
    session_close(&session);
    *next_run = session.chisel_host.next_run;
    int status = session.command.status;
    if (succeeded && output_finish(&error))
        return status;
    output_message("%s", error.message);
    streams_drain(NULL);
    return status ? status : EXIT_FAILURE;
}

/* Sysdig Inspect knows it as csysdig. */
static bool is_called_csysdrill(const char *path)
{
    const char *slash = strrchr(path, '/');
    return strncmp(slash ? slash + 1 : path, "csysd", strlen("csysd")) == 0;
}

int main(int count, char **words)
{
    static char dialect[] = "--as-csysdrill";
    output_open();
    if (count > 0 && is_called_csysdrill(words[0]))
        words[0] = dialect;
    else
        words += count > 0;
    struct word_list next_run;
    int status = run(words, &next_run);
    while (status == EXIT_SUCCESS && next_run.count) {
        struct word_list this_run = next_run;
        status = run(this_run.items, &next_run);
        word_list_clear(&this_run);
    }
    word_list_clear(&next_run);
    return status;
}
