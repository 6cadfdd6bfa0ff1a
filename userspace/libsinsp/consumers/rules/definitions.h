/* The rules, macros and lists of a set, with every append and override applied. */
#ifndef SINSP_CONSUMERS_RULES_DEFINITIONS_H
#define SINSP_CONSUMERS_RULES_DEFINITIONS_H

#include "consumers/rules/notices.h"
#include "questions/filter/filter.h"

/* Nodes that were written one after another, perhaps in several files. */
struct pieces {
    const struct node **nodes;
    size_t count;
};

struct exception {
    const struct node *name, *fields, *comps; /* `comps` may be NULL */
    struct pieces values;
};

enum definition_kind {
    DEFINES_RULE,
    DEFINES_MACRO,
    DEFINES_LIST,
    DEFINITION_KINDS,
};

struct definition {
    struct subject subject;
    const struct node *item; /* where it was last defined in whole */
    struct pieces condition, output, tags, items;
    struct exception *exceptions;
    size_t exception_count;
    const struct node *source; /* a rule's event source, or NULL */
    unsigned severity;
    bool disabled, skip_if_unknown;
    bool has_capture_key, captures;
    uint64_t capture_ns; /* 0 if it has no capture_duration */
    /* A list's item can name only the lists that were there when the list was last written to. */
    size_t index, earlier_count;

    /* What a macro or a list expands to, once that is known. */
    bool expanding;
    struct expr *expr;
    struct literal *literals;
    size_t literal_count;
};

struct definition_table {
    struct definition **items; /* in the order of their first definitions */
    size_t count;
    struct text_map by_name;
};

struct definitions {
    struct sinsp *sinsp;
    struct arena arena;
    struct notices notices;
    struct definition_table tables[DEFINITION_KINDS];
};

/* Adds a file's text. */
bool definitions_read(struct definitions *definitions, const char *name, struct scap_bytes text,
                      struct scap_error *error);
/* Gives the handle the notices so far. */
void definitions_tell(struct definitions *definitions);
void definitions_free(struct definitions *definitions);

/* Offers every name of a kind. */
void definitions_suggest(const struct definitions *definitions, enum definition_kind kind,
                         struct sinsp_suggestion *suggestion);

/* The texts with a space between each two, and a NUL. No value when memory runs out. */
struct scap_bytes pieces_join(struct pieces pieces, struct arena *arena);

#endif
