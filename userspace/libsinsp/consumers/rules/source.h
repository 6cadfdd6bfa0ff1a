/* A rules file as a tree of YAML nodes, and messages that say where in it something is wrong. */
#ifndef SINSP_CONSUMERS_RULES_SOURCE_H
#define SINSP_CONSUMERS_RULES_SOURCE_H

#include "questions/filter/arena.h"

#define RULES_FILE_SIZE_LIMIT (16 * (size_t)1024 * 1024)

struct source {
    const char *name;
    struct scap_bytes text; /* as it was saved */
    bool is_utf8;           /* otherwise it is UTF-16, in which no place is looked up */
};

enum node_kind {
    NODE_TEXT,
    NODE_SEQUENCE,
    NODE_MAPPING, /* its children are keys, which are texts, each followed by its value */
};

struct node {
    const struct source *source;
    struct scap_bytes text; /* ends in a NUL */
    const struct node **children;
    uint32_t count;
    uint32_t line, column; /* from 0 */
    uint8_t kind;
    bool is_block, is_quoted;
};

/* What a message is about, such as the rule of some name. */
struct subject {
    const char *noun; /* NULL for the file as a whole */
    struct scap_bytes name;
};

/* A sequence of the file's documents, all in the arena. NULL on a mistake. */
const struct node *source_parse(struct arena *arena, const char *name, struct scap_bytes text,
                                struct scap_error *error);

/* The first value of the key, or NULL if the mapping lacks it. */
const struct node *node_get(const struct node *mapping, const char *key);
/* Whether nothing was written, as after the colon of `tags:`. */
bool node_is_null(const struct node *node);
/* A copy of a text node that is placed on the line where the byte at this offset was written. */
struct node node_at_offset(const struct node *node, size_t offset);

/* Sets "FILE:LINE: rule 'NAME': ...", fit for a terminal, and returns false. */
bool node_fail(const struct node *node, struct subject subject, struct scap_error *error, const char *format,
               ...) SCAP_PRINTF(4, 5);

#endif
