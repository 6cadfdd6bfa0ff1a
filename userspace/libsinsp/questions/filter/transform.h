/* Transformer calls, such as tolower(basename(fd.name)). A call is a field, and is read like any other. */
#ifndef SINSP_QUESTIONS_FILTER_TRANSFORM_H
#define SINSP_QUESTIONS_FILTER_TRANSFORM_H

#include "questions/fields/field.h"

/* Whether the text starts with a transformer's name and a parenthesis. */
bool transform_starts(struct scap_bytes text);

/* The call at the start of `text`, and in `used` its length. On a mistake NULL, and `used` is where it lies.
 */
struct sinsp_field *transform_parse(struct sinsp *sinsp, struct scap_bytes text, size_t *used,
                                    struct scap_error *error);

/* These take any field. Those that are no call belong to the handle, and are not freed. */
bool transform_is_call(const struct sinsp_field *field);
void transform_free(struct sinsp_field *field);
bool transform_may_exist(const struct sinsp_field *field, unsigned type);

/* The enum field_scope of a value that is made of two. */
unsigned transform_joint_scope(unsigned one, unsigned other);

#endif
