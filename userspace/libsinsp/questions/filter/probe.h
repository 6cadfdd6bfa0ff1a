/* A probe is one look at an event that settles a group of checks: as a rule, all those of one field. */
#ifndef SINSP_QUESTIONS_FILTER_PROBE_H
#define SINSP_QUESTIONS_FILTER_PROBE_H

#include "questions/filter/classifier.h"

/* Probes are made in this order, so that what can be cached comes first. */
enum stage {
    STAGE_THREAD,
    STAGE_FD,
    STAGE_ANCESTRY,
    STAGE_EVENT,
    STAGE_SETTLED,
};

struct probe {
    enum stage stage;
    unsigned cost;
    struct sinsp_field *field;
    const struct expr **checks;
    size_t check_count;
    bool is_group;                 /* else it has one check, which no classifier covers */
    struct classifier *classifier; /* made on first use */
};

struct probes {
    struct probe *items;    /* in the order in which they are made */
    struct probe *end;      /* after the last, a probe of STAGE_SETTLED */
    struct probe **of_expr; /* by the id of a check */
};

/* For the checks in these expressions, whose ids are below `expr_count`. False when memory runs out. */
bool probes_build(struct probes *probes, struct arena *arena, const struct expr *const *roots,
                  size_t root_count, size_t expr_count);

#endif
