/* A transformer call, as its parser and its functions both see it. */
#ifndef SINSP_QUESTIONS_FILTER_CALL_H
#define SINSP_QUESTIONS_FILTER_CALL_H

#include "questions/filter/scanner.h"

struct input {
    struct sinsp_field *field; /* or NULL for a quoted text */
    struct scap_bytes text;
    bool is_member; /* of a list that is written in parentheses */
};

struct call {
    struct sinsp_field field;
    struct field_row row;
    const struct transformer *transformer;
    struct input *inputs;
    size_t input_count;
    struct scap_bytes option; /* getopt(...)[option] */
    struct sinsp_text list;   /* room for a list that is written in parentheses */
    struct arena arena;
};

struct transformer {
    const char *name;
    /*
     * A letter for each input: s a string, b a string or a buffer, a any of those or a list, l a list, q a
     * quoted text, t a string or a quoted text. A + lets the last one repeat.
     */
    const char *inputs;
    const char *example;
    uint8_t kind; /* of the result; SINSP_VARYING for that of the first input */
    bool takes_option;
    /* A result that is built goes into the field's scratch, which starts empty. */
    bool (*apply)(struct call *call, struct sinsp_event *event, struct sinsp_value *value);
};

/* It ends in a row with no name. */
extern const struct transformer transformers[];

/* Whether a call comes next: a name with no dot, and a parenthesis. */
bool call_comes(struct scanner *scanner);

/* A call or a plain field. Give either to transform_free(). */
struct sinsp_field *parse_operand(struct scanner *scanner);

/* Refuses, at `at`, a field that has no single value to transform or to compare with another field. */
bool require_plain_value(struct scanner *scanner, const struct sinsp_field *field, size_t at);

#endif
