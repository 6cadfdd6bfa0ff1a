/* Which parameters show each argument of a call. The tables are generated from the schema's `call` lines. */
#ifndef SINSP_QUESTIONS_FORMAT_SIGNATURE_H
#define SINSP_QUESTIONS_FORMAT_SIGNATURE_H

#include "model/param.h"

#include <sinsp/text.h>

/* It applies where the bits of `mask` equal `value`. An empty name is for bits that are not Linux's. */
struct constant_name {
    const char *name;
    uint32_t value, mask;
};

struct name_set {
    const struct constant_name *names;
    unsigned count;
    bool is_enum;
};

/* A parameter that has a value, and where it is to be written. */
struct call_value {
    struct sinsp_event *event;
    struct sinsp_text *text;
    struct param param;
    uint64_t bits;  /* of an integer */
    int64_t number; /* the same, extended by its sign */
    bool is_cut;
};

/* Appends the value, or nothing if it has no meaning in this call. False if the call ignores the argument. */
#define FORM(name) bool show_##name(const struct call_value *value)
typedef bool call_form(const struct call_value *value);

enum part_role {
    PART_VALUE,
    PART_ADDRESS, /* the pointer to the values: shown if it is NULL, or if they are missing */
    PART_RAW,     /* the register: shown if the values are missing */
};

#define AFTER_RESULT 6

struct part {
    uint8_t argument; /* its position, or AFTER_RESULT */
    uint8_t role;     /* enum part_role */
    uint8_t enter_param, exit_param;
    bool joins; /* it completes the part before it, as further flags do */
    bool has_stand_in;
    int64_t stand_in;  /* the value that it is also given when the argument is NULL */
    const char *label; /* if it is one of several members of a struct */
    const struct name_set *names;
    call_form *form;
};

struct signature {
    const char *name;
    const struct part *parts; /* by argument, and within one the values come last */
    uint8_t part_count, argument_count;
    call_form *result_form;
};

#endif
