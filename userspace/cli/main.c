#include "capture.h"
#include "chisel/chisel.h"
#include "help.h"
#include "output.h"

#include <sinsp/field.h>

#include <stdio.h>
#include <stdlib.h>

static void print_listing(void (*list)(enum sinsp_listing, struct sinsp_text *), enum sinsp_listing style)
{
    struct sinsp_text text = {0};
    list(style, &text);
    output_text(&text);
    sinsp_text_free(&text);
}

static bool act(struct session *session, int *status, struct scap_error *error)
{
    const struct options *options = &session->options;
    switch (options->action) {
    case ACTION_CAPTURE:
        if (!options->print_format)
            return capture_run(session, status, error);
        puts(session_format(session));
        break;
    case ACTION_EXPLAIN:
        return capture_explain(session, error);
    case ACTION_VALIDATE:
        return alerts_validate(session, error);
    case ACTION_LIST_CHISELS:
        return chisels_list(session->chisels, error);
    case ACTION_DESCRIBE_CHISEL:
        return chisels_describe(session->chisels, options->described_chisel, error);
    case ACTION_HELP:
        help_print();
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
static int run(char *const *words, struct words *next_run)
{
    struct session session;
    struct scap_error error;
    int status = EXIT_SUCCESS;
    bool succeeded = session_open(&session, words, &error) && act(&session, &status, &error);
    session_close(&session);
    *next_run = session.next_run;
    if (succeeded && output_finish(&error))
        return status;
    output_message("%s", error.message);
    return status ? status : EXIT_FAILURE;
}

static void free_words(struct words *words)
{
    for (size_t i = 0; i < words->count; i++)
        free((char *)words->items[i]);
    free(words->items);
}

int main(int count, char **words)
{
    output_open();
    struct words next_run;
    int status = run(words + (count > 0), &next_run);
    while (status == EXIT_SUCCESS && next_run.count) {
        struct words this_run = next_run;
        status = run((char *const *)this_run.items, &next_run);
        free_words(&this_run);
    }
    free_words(&next_run);
    return status;
}
