/* From a filter's text to its typed tree. */
#ifndef SINSP_QUESTIONS_FILTER_PARSER_H
#define SINSP_QUESTIONS_FILTER_PARSER_H

#include "questions/filter/pool.h"
#include "questions/filter/scanner.h"

/* Of one expression with its macros written out, and of one pool. */
#define EXPR_WEIGHT_LIMIT 100000
#define EXPR_DEPTH_LIMIT 400
/* Each may stay open until the last field is read, so past this no state of the automaton is small. */
#define EXPR_CHOICE_LIMIT 2000
#define POOL_CONSTANT_LIMIT 500000

struct parser;

/* The macros and lists of a rule set. */
struct parser_names {
    /* Gives the macro that is named at the scanner's place, or fails there. */
    struct expr *(*macro)(struct parser *parser, struct scap_bytes name);
    /* Gives the values of a list; or leaves `items` NULL if no list has the name. False on failure. */
    bool (*list)(struct parser *parser, struct scap_bytes name, const struct literal **items, size_t *count);
    /* Takes what parser_notice() has to tell. */
    void (*notice)(struct parser *parser, const char *kind, const char *message);
    void *context;
};

enum host_policy {
    HOSTS_LOCAL_ONLY, /* another host has no address, and gets a notice */
    HOSTS_OPTIONAL,   /* ask the resolver; a host that it does not know gets a notice */
    HOSTS_REQUIRED,   /* ask the resolver; a host that it does not know is a mistake */
};

struct parser {
    struct scanner scanner;
    struct pool *pool;
    const struct parser_names *names; /* or NULL */
    enum host_policy hosts;
};

/* The whole text. NULL on a mistake, which the scanner then holds. */
struct expr *parse_filter(struct parser *parser);

/* A field, an operator and a right side. */
struct expr *parse_check(struct parser *parser);

/* Whether an operator comes next. */
bool operator_comes(struct scanner *scanner);

/* Passes on what a pool gave, and fails if that is NULL for lack of memory or is past a limit. */
struct expr *parser_accept(struct parser *parser, struct expr *expr);

#endif
