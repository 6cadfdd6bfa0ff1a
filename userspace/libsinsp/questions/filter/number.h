/* Numbers as filters write them: decimal, 0x or 0o, with a sign, a fraction and a unit. */
#ifndef SINSP_QUESTIONS_FILTER_NUMBER_H
#define SINSP_QUESTIONS_FILTER_NUMBER_H

#include <sinsp/field.h>

struct number_style {
    uint64_t ns_per_unit;    /* what the field counts in, if it is a time; else 0 */
    uint64_t bytes_per_unit; /* the same for a size */
    bool is_real;
    bool zero_means_octal;
};

/* Gives a value as struct constant holds it, or says what is wrong in words that follow the number. */
bool number_parse(struct scap_bytes text, struct number_style style, struct sinsp_value *value,
                  struct scap_error *problem);

#endif
