/* Which parameter a field such as evt.arg.fd stands for. */
#ifndef SINSP_QUESTIONS_FIELDS_PARAMS_H
#define SINSP_QUESTIONS_FIELDS_PARAMS_H

#include "questions/fields/field.h"

static inline bool has_param(const struct scap_type_info *info, unsigned name_id)
{
    return scap_param_index(info, name_id) != SCAP_NO_PARAM;
}

/* Its index in events of this type, or SCAP_NO_PARAM. */
unsigned field_param_search(const struct sinsp_field *field, const struct scap_type_info *info);

/* The enum field_need of a parameter's value, or of its rendered text. */
unsigned param_needs(const struct scap_param_info *param, bool rendered);

#endif
