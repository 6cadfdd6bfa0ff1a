/* Events as lines, unless the options ask for something else. */
#include "chisel/chisel.h"
#include "consumers.h"
#include "output.h"

#include <sinsp/printer.h>

#include <stdio.h>

#define STACK_LINES "%evt.kstack.lines%evt.stack.lines"

static void write_lines(void *context, struct sinsp_text *lines)
{
    (void)context;
    output_text(lines);
}

/* A mistake in -p is refused even when nothing will be printed. */
static bool check_format(const struct session *session, struct scap_error *error)
{
    const struct options *options = &session->options;
    struct sinsp_format *format =
        sinsp_format_new(session->sinsp, options->format, options->display.json, error);
    if (format)
        sinsp_format_free(format);
    return format != NULL;
}

bool add_printer(struct session *session, struct scap_error *error)
{
    const struct options *options = &session->options;
    if (!options->strace &&
        (options->quiet || options->top.is_on || options->recording.path || options->rule_paths.count ||
         chisels_count(session->chisels) || options->export_folder || options->metrics_address))
        return !options->format || check_format(session, error);
    char with_stacks[512];
    snprintf(with_stacks, sizeof with_stacks, "%s%s", display_standard_line(&options->display),
             options->display.json ? "%evt.stack%evt.kstack" : STACK_LINES);
    bool has_stacks = options->display.stack_filter;
    const char *format =
        has_stacks && !options->format && !options->strace ? with_stacks : options_format(options);
    const struct sinsp_printer_options printer = {.size = sizeof printer,
                                                  .format = format,
                                                  .write = write_lines,
                                                  .json = options->display.json,
                                                  .shows_internal = options->debug,
                                                  .unbuffered = options->unbuffered,
                                                  .suffix = has_stacks ? STACK_LINES : NULL};
    return options->strace ? sinsp_pipeline_add_call_printer(session->pipeline, &printer, error)
                           : sinsp_pipeline_add_printer(session->pipeline, &printer, error);
}
