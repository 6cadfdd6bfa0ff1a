/* Turns the conditions of rules into expressions, with their macros, lists and exceptions. */
#ifndef SINSP_CONSUMERS_RULES_CONDITIONS_H
#define SINSP_CONSUMERS_RULES_CONDITIONS_H

#include "consumers/rules/definitions.h"

struct compiler {
    struct definitions *definitions;
    struct pool *pool;
    enum host_policy hosts;
    struct scap_error *error;

    struct subject subject; /* what is being compiled */
    struct pieces origin;   /* and where its text was written */
    unsigned nesting;       /* of the macros and parentheses around it */
    size_t literal_count;   /* of all lists */
    size_t names_compared;  /* in search of mistyped lists */
    bool placed;            /* the error already says where it is */
    bool unknown_field;     /* and it is about a field's name */
    bool wrong_type;        /* or about what does not suit a field */
};

/* NULL if there is none. */
struct definition *compiler_find(const struct compiler *compiler, enum definition_kind kind,
                                 struct scap_bytes name);

/* These give NULL or false on a mistake. */
struct expr *compile_rule(struct compiler *compiler, const struct definition *rule);
struct expr *compile_macro(struct compiler *compiler, struct definition *macro);
bool compile_list(struct compiler *compiler, struct definition *list);

/* A text that was made of these pieces, or of things written at the only piece. */
struct expr *compile_text(struct compiler *compiler, struct scap_bytes text, struct pieces origin);

/* True where an event is excepted. `result` stays NULL for an exception that has no values. */
bool compile_exception(struct compiler *compiler, const struct exception *exception, struct expr **result);

/* A parser's `names->list`. */
bool resolve_list(struct parser *parser, struct scap_bytes name, const struct literal **items, size_t *count);

/*
 * Takes the next value off an item of a list or of an exception's set; `rest->data` is NULL after the last.
 * Falco pastes an item into the condition, so 'vi, nano' is two values. Any other item is one.
 */
struct scap_bytes item_take_value(struct scap_bytes item, struct scap_bytes *rest);

/* Whether a value of a list or an exception is itself in quotes, as in '"(systemd)"'. */
bool has_inner_quotes(struct scap_bytes text);

#endif
