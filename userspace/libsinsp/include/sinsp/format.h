/* Turns events into lines of text or JSON. docs/output.md has the format strings. */
#ifndef SINSP_FORMAT_H
#define SINSP_FORMAT_H

#include <sinsp/sinsp.h>
#include <sinsp/text.h>

struct sinsp_format;

/* NULL on a mistake. Free it before its handle. */
SCAP_API struct sinsp_format *sinsp_format_new(struct sinsp *sinsp, const char *text, bool json,
                                               struct scap_error *error);
SCAP_API void sinsp_format_free(struct sinsp_format *format);

/* Appends the line, with no newline. False, with nothing appended, if an absent field skips the line. */
SCAP_API bool sinsp_format_event(struct sinsp_format *format, struct sinsp_event *event,
                                 struct sinsp_text *text);

/* Whether the format's own text holds an ESC, so that the terminal needs a reset at the end. */
SCAP_API bool sinsp_format_has_escape(const struct sinsp_format *format);

#endif
