/* Prints events in the session's format. */
#ifndef CLI_PRINTER_H
#define CLI_PRINTER_H

#include "session.h"

#include <sinsp/format.h>

struct printer {
    struct sinsp_format *format; /* NULL if the run prints no events */
    struct sinsp_text lines;     /* not yet handed to stdout */
};

/* A mistake in -p is refused even when nothing will be printed. */
bool printer_open(struct printer *printer, const struct session *session, struct scap_error *error);
void printer_event(struct printer *printer, struct sinsp_event *event);
void printer_close(struct printer *printer);

#endif
