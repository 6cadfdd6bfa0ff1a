/* The typed tree of a filter. Macros make it a graph with shared nodes; its size as a tree is bounded too. */
#ifndef SINSP_QUESTIONS_FILTER_EXPR_H
#define SINSP_QUESTIONS_FILTER_EXPR_H

#include "questions/fields/field.h"

#include <sinsp/filter.h>

/* The order counts: equalities come first, then orderings, then tests of text, of which patterns are last. */
enum check_op {
    OP_EXISTS,
    OP_EQUAL, /* also `in`, and a chain of equalities joined by `or` */
    OP_DIFFERENT,
    OP_LESS,
    OP_AT_MOST,
    OP_GREATER,
    OP_AT_LEAST,
    OP_CONTAINS,
    OP_ICONTAINS,
    OP_STARTSWITH,
    OP_ENDSWITH,
    OP_GLOB,
    OP_IGLOB,
    OP_PMATCH,
    OP_REGEX,
    OP_SUBSET,     /* every member of a list field is among the constants */
    OP_INTERSECTS, /* some member is */
};

/* For how many of the constants the operator has to hold. A plain != has ALL_OF, other plain checks ANY_OF.
 */
enum check_quantifier {
    ANY_OF,
    ALL_OF,
    ONE_OF,
};

struct regex;

struct constant {
    /*
     * SINSP_STRING for strings and buffers, SINSP_ADDRESS, or a number: SINSP_REAL, SINSP_UNSIGNED above
     * INT64_MAX, and SINSP_SIGNED for all others, booleans and ports included.
     */
    struct sinsp_value value;
    struct scap_bytes last; /* of an address: the last one of its network, which starts at `value` */
    struct regex *regex;
};

/* False on an event that lacks the field, whatever the operator. */
struct check {
    /* A transformer call is a field too, whose row is named after it and needs what its inputs need. */
    struct sinsp_field *field;
    struct sinsp_field *other; /* the right side if that is a field, and then there are no constants */
    struct constant *constants;
    uint32_t constant_count;
    uint8_t op;         /* enum check_op */
    uint8_t quantifier; /* enum check_quantifier */
};

enum expr_kind {
    EXPR_CHECK,
    EXPR_AND,
    EXPR_OR,
    EXPR_NOT,  /* one child */
    EXPR_ONCE, /* one child, which it equals on every type for which expr_verdict() is not VERDICT_NEVER */
};

struct expr {
    enum expr_kind kind;
    uint32_t child_count;
    struct expr **children;
    struct check check;
    uint32_t id;      /* from 0, within its pool */
    uint32_t weight;  /* nodes, were it written out as a tree */
    uint32_t choices; /* of those nodes, the ors that are parts of an and */
    uint16_t depth;
    bool stateful;       /* it reads a FIELD_STATEFUL field, so it must see every event, in written order */
    bool uses_direction; /* it mentions evt.dir */
};

enum verdict {
    VERDICT_NEVER,
    VERDICT_MAYBE,
    VERDICT_ALWAYS,
};

/* What the expression gives on events of this type. */
enum verdict expr_verdict(const struct expr *expr, unsigned type);

const struct expr *filter_expr(const struct sinsp_filter *filter);

#endif
