/* A field's value as text and as JSON. */
#ifndef SINSP_QUESTIONS_FORMAT_VALUE_H
#define SINSP_QUESTIONS_FORMAT_VALUE_H

#include "questions/fields/field.h"

/* False if the event lacks the field, and then nothing is appended. */
typedef bool field_printer(struct sinsp_field *field, struct sinsp_event *event, struct sinsp_text *text);

/* The quickest way to print this field. */
field_printer *field_text_printer(const struct sinsp_field *field);
field_printer *field_json_printer(const struct sinsp_field *field);

/* Items that each end in `end`, as an array of strings. */
void list_render_json(struct sinsp_text *text, struct scap_bytes items, char end);

#endif
