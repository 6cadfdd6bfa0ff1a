#include "printer.h"

#include "chisel/chisel.h"
#include "output.h"

/* Lines are gathered up to here, since a call into stdio for each would cost a tenth of making it. */
#define BATCH_SIZE ((size_t)256 * 1024)

bool printer_open(struct printer *printer, const struct session *session, struct scap_error *error)
{
    const struct options *options = &session->options;
    bool prints = !options->quiet && !options->recording.path && !options->rule_paths.count &&
                  !chisels_count(session->chisels);
    if (!prints && !options->format)
        return true;
    struct sinsp_format *format =
        sinsp_format_new(session->sinsp, session_format(session), options->json, error);
    if (!format)
        return false;
    if (prints)
        printer->format = format;
    else
        sinsp_format_free(format);
    return true;
}

void printer_event(struct printer *printer, struct sinsp_event *event)
{
    if (!sinsp_format_event(printer->format, event, &printer->lines))
        return;
    sinsp_text_append(&printer->lines, "\n", 1);
    if (printer->lines.size >= BATCH_SIZE)
        output_text(&printer->lines);
}

void printer_close(struct printer *printer)
{
    if (!printer->format)
        return;
    if (sinsp_format_has_escape(printer->format))
        sinsp_text_printf(&printer->lines, "\033[00m");
    output_text(&printer->lines);
    sinsp_text_free(&printer->lines);
    sinsp_format_free(printer->format);
}
