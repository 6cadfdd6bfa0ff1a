/* What the printers share: a format, and lines that are written in batches. */
#ifndef SINSP_CONSUMERS_PRINTER_H
#define SINSP_CONSUMERS_PRINTER_H

#include <sinsp/printer.h>

struct printer {
    struct sinsp_printer_options options;
    struct sinsp_format *format;
    struct sinsp_text lines; /* not yet written */
    size_t batch_size;
};

/*
 * Adds a consumer whose context has `size` bytes, all zero but for the struct printer that it starts with.
 * NULL on a mistake.
 */
struct sinsp_consumer *printer_add(struct sinsp_pipeline *pipeline,
                                   const struct sinsp_printer_options *options,
                                   const struct sinsp_consumer_calls *calls, size_t size,
                                   struct scap_error *error);

bool printer_end_line(struct printer *printer, struct scap_error *error);

/* These serve as a consumer's calls. The last frees the context. */
bool printer_flush(void *context, bool is_idle, struct scap_error *error);
bool printer_close(void *context, struct scap_error *error);

#endif
