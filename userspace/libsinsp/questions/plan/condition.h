/* What the kernel can test of a filter: a short list of alternatives that holds whenever the filter might. */
#ifndef SINSP_QUESTIONS_PLAN_CONDITION_H
#define SINSP_QUESTIONS_PLAN_CONDITION_H

#include "questions/filter/expr.h"

/* More alternatives would cost the traced thread more than they save. */
#define TERM_LIMIT 6

enum subject {
    SUBJECT_PID,
    SUBJECT_TID,
    SUBJECT_UID,
    SUBJECT_NAME,
    SUBJECT_CONTAINER,
    SUBJECT_PORT, /* of either end of a TCP socket; the rest are the thread's */
    SUBJECT_COUNT,
};

/* Whether an id or a name is among a check's constants. With no check it always holds. */
struct membership {
    const struct check *check;
    bool negated;
};

/* Holds when all of its tests do. */
struct term {
    struct membership members[SUBJECT_COUNT];
    uint8_t outcomes;        /* enum scap_outcome */
    uint8_t fd_classes;      /* enum scap_fd_class */
    bool only_changes;       /* as in a clause */
    uint64_t least_duration; /* of the call, in nanoseconds */
};

/* Holds when any term does, and so never when it is all zero. */
struct condition {
    unsigned count;
    struct term terms[TERM_LIMIT];
};

extern const struct term term_always;

/* Whether `narrow` holding means that `wide` does. */
bool term_covers(const struct term *wide, const struct term *narrow);
bool term_tests_thread(const struct term *term);

/* Both may give a weaker condition than the exact one, to stay within TERM_LIMIT. */
void condition_add(struct condition *condition, const struct term *term);
struct condition condition_both(const struct condition *left, const struct condition *right);

struct condition condition_of_term(const struct term *term);
struct condition condition_of_expr(const struct expr *expr, unsigned type);

#endif
