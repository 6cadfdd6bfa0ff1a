/* Compiled filters. docs/filters.md has the language. */
#ifndef SINSP_FILTER_H
#define SINSP_FILTER_H

#include <sinsp/sinsp.h>
#include <sinsp/text.h>

struct sinsp_filter;

/* NULL on a mistake, and the error then shows the text with a caret under it. Free it before its handle. */
SCAP_API struct sinsp_filter *sinsp_filter_new(struct sinsp *sinsp, const char *text,
                                               struct scap_error *error);
SCAP_API void sinsp_filter_free(struct sinsp_filter *filter);

SCAP_API bool sinsp_filter_matches(struct sinsp_filter *filter, struct sinsp_event *event);

/* True if the text starts as a filter does (a dotted name and an operator), even if it does not compile. */
SCAP_API bool sinsp_filter_resembles(const char *text);

/* The first field that is about an event and not about a thread or a descriptor, or NULL if there is none. */
SCAP_API const char *sinsp_filter_event_field(const struct sinsp_filter *filter);

/* Appends the filter that a file holds, with its comment lines blanked, and a NUL that `size` leaves out. */
SCAP_API bool sinsp_filter_read_file(const char *path, struct sinsp_text *text, struct scap_error *error);

#endif
