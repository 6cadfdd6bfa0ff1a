/* A consumer that turns events into lines. */
#ifndef SINSP_PRINTER_H
#define SINSP_PRINTER_H

#include <sinsp/pipeline.h>

struct sinsp_printer_options {
    size_t size;
    const char *format; /* as for sinsp_format_new() */
    /* Is given whole lines, many at a time. They are borrowed for the call. */
    void (*write)(void *context, struct sinsp_text *lines);
    void *context;
    bool json;
    bool shows_internal;
    bool unbuffered; /* write each line at once */
    const char
        *suffix; /* for the call printer: a format that follows an exit or a signal, such as its stack */
};

/* NULL on a mistake. If the format holds an escape, closing the pipeline writes a reset for the terminal. */
SCAP_API struct sinsp_consumer *sinsp_pipeline_add_printer(struct sinsp_pipeline *pipeline,
                                                           const struct sinsp_printer_options *options,
                                                           struct scap_error *error);

/*
 * Prints one line for each system call, signal and end of a thread: the format, a space, and evt.call. A call
 * is printed at its exit, and also as unfinished once it has lasted 100 ms. `json` must not be set.
 */
SCAP_API struct sinsp_consumer *sinsp_pipeline_add_call_printer(struct sinsp_pipeline *pipeline,
                                                                const struct sinsp_printer_options *options,
                                                                struct scap_error *error);

#endif
