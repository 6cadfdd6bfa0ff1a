/* What push-down has to know of a format. */
#ifndef SINSP_QUESTIONS_FORMAT_FORMAT_H
#define SINSP_QUESTIONS_FORMAT_FORMAT_H

#include <sinsp/format.h>

#include "questions/fields/field.h"

/* The fields that it prints, from 0; NULL after the last. A transformer call is one field. */
const struct sinsp_field *format_field(const struct sinsp_format *format, size_t index);

#endif
