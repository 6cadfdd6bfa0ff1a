/* A check as it was written, before its values have a type. */
#ifndef SINSP_QUESTIONS_FILTER_WRITTEN_H
#define SINSP_QUESTIONS_FILTER_WRITTEN_H

#include "questions/filter/parser.h"

enum operand_shape {
    TAKES_NOTHING,
    TAKES_VALUE,
    TAKES_HEX, /* a value in hex digits */
    TAKES_LIST,
};

struct spelling {
    const char *text;
    enum check_op op;
    enum operand_shape shape;
    /* The kinds of field that it applies to: n numbers, f flags, s strings, b buffers, a addresses, l lists.
     */
    const char *applies_to;
};

struct written_check {
    struct sinsp_field *field;
    const struct spelling *spelling;
    enum check_quantifier quantifier;
    struct literal *literals;
    size_t literal_count;
};

/* Gives the values the field's type. It may take several checks to say what one written check means. */
struct expr *type_check(struct parser *parser, const struct written_check *written);

/* For a check of evt.type: turns it into a test of the set of types that it names. */
bool resolve_event_types(struct parser *parser, const struct written_check *written, struct check *check);

/* Refuses a value that the field never has, or gives a notice if it very likely never has it. */
bool check_vocabulary(struct parser *parser, const struct sinsp_field *field, const struct literal *literal,
                      struct scap_bytes value);

/* Appends a constant to a check under construction. */
bool add_constant(struct parser *parser, struct check *check, struct constant constant);

#endif
