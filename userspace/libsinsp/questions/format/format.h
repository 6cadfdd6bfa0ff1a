/* What push-down and rules need of formats, beyond the public calls. */
#ifndef SINSP_QUESTIONS_FORMAT_FORMAT_H
#define SINSP_QUESTIONS_FORMAT_FORMAT_H

#include <sinsp/format.h>

#include "questions/fields/field.h"

/* Without the caches that speed up a line for every event. They take 32 KiB each, too much for thousands of
 * rules. */
struct sinsp_format *format_new_uncached(struct sinsp *sinsp, const char *text, bool json,
                                         struct scap_error *error);

/* The fields that it prints, from 0; NULL after the last. A transformer call is one field. */
const struct sinsp_field *format_field(const struct sinsp_format *format, size_t index);

#endif
