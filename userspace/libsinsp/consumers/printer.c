#include "consumers/printer.h"

#include "pipeline/pipeline.h"

#include <stdlib.h>

/* Lines are gathered up to here, since a call into stdio for each would cost a tenth of making it. */
#define BATCH_SIZE ((size_t)256 * 1024)

static enum sinsp_intake declare(void *context, struct sinsp_plan *plan)
{
    const struct printer *printer = context;
    struct sinsp_reader *reader = sinsp_plan_reader(plan, "the printed lines");
    sinsp_reader_format(reader, printer->format);
    if (!printer->options.shows_internal)
        sinsp_reader_skip_internal(reader);
    return SINSP_PASSING_EVENTS;
}

static bool write_lines(struct printer *printer, struct scap_error *error)
{
    if (printer->lines.failed)
        return scap_fail(error, "out of memory; what was written is incomplete");
    if (printer->lines.size)
        printer->options.write(printer->options.context, &printer->lines);
    printer->lines.size = 0;
    return true;
}

bool printer_end_line(struct printer *printer, struct scap_error *error)
{
    sinsp_text_append(&printer->lines, "\n", 1);
    return printer->lines.size < printer->batch_size || write_lines(printer, error);
}

static bool on_event(void *context, struct sinsp_event *event, struct scap_error *error)
{
    struct printer *printer = context;
    if (((event->info->flags & SCAP_TYPE_INTERNAL) && !printer->options.shows_internal) ||
        !sinsp_format_event(printer->format, event, &printer->lines))
        return true;
    return printer_end_line(printer, error);
}

bool printer_flush(void *context, bool is_idle, struct scap_error *error)
{
    (void)is_idle;
    return write_lines(context, error);
}

static bool on_end(void *context, uint64_t now, struct sinsp_event *row, struct scap_error *error)
{
    (void)now, (void)row;
    return write_lines(context, error);
}

static void free_printer(struct printer *printer)
{
    if (printer->format)
        sinsp_format_free(printer->format);
    sinsp_text_free(&printer->lines);
    free(printer);
}

bool printer_close(void *context, struct scap_error *error)
{
    struct printer *printer = context;
    if (sinsp_format_has_escape(printer->format))
        sinsp_text_printf(&printer->lines, "\033[00m");
    bool written = write_lines(printer, error);
    free_printer(printer);
    return written;
}

static bool set_up(struct printer *printer, struct sinsp *sinsp, const struct sinsp_printer_options *given,
                   struct scap_error *error)
{
    const struct sinsp_printer_options *options = &printer->options;
    if (!scap_options_copy(&printer->options, sizeof printer->options, given, error))
        return false;
    if (!options->format || !options->write)
        return scap_fail(error, "a printer needs both a format and a function that writes");
    printer->batch_size = options->unbuffered ? 0 : BATCH_SIZE;
    printer->format = sinsp_format_new(sinsp, options->format, options->json, error);
    return printer->format != NULL;
}

struct sinsp_consumer *printer_add(struct sinsp_pipeline *pipeline,
                                   const struct sinsp_printer_options *options,
                                   const struct sinsp_consumer_calls *calls, size_t size,
                                   struct scap_error *error)
{
    struct printer *printer = calloc(1, size);
    if (!printer) {
        scap_fail(error, "out of memory");
        return NULL;
    }
    struct sinsp_consumer *consumer = NULL;
    if (!set_up(printer, pipeline->sinsp, options, error) ||
        !(consumer = sinsp_pipeline_add(pipeline, calls, printer, NULL, error)))
        free_printer(printer);
    return consumer;
}

struct sinsp_consumer *sinsp_pipeline_add_printer(struct sinsp_pipeline *pipeline,
                                                  const struct sinsp_printer_options *options,
                                                  struct scap_error *error)
{
    static const struct sinsp_consumer_calls calls = {sizeof calls,      .declare = declare,
                                                      .event = on_event, .flush = printer_flush,
                                                      .end = on_end,     .close = printer_close};
    return printer_add(pipeline, options, &calls, sizeof(struct printer), error);
}
