/* An inspection is one look at an event that settles a group of checks: usually all those of one field. */
#ifndef SINSP_QUESTIONS_FILTER_INSPECTION_H
#define SINSP_QUESTIONS_FILTER_INSPECTION_H

#include "questions/filter/classifier.h"

/* Inspections are made in this order, so that what can be cached comes first. */
enum stage {
    STAGE_THREAD,
    STAGE_FD,
    STAGE_ANCESTRY,
    STAGE_EVENT,
    STAGE_SETTLED,
};

struct inspection {
    enum stage stage;
    unsigned cost;
    struct sinsp_field *field;
    const struct expr **checks;
    size_t check_count;
    bool is_group;                 /* else it has one check, which no classifier covers */
    struct classifier *classifier; /* made on first use */
};

struct inspections {
    struct inspection *items;    /* in the order in which they are made */
    struct inspection *end;      /* after the last, an inspection of STAGE_SETTLED */
    struct inspection **of_expr; /* by the id of a check */
};

/* For the checks in these expressions, whose ids are below `expr_count`. False when memory runs out. */
bool inspections_build(struct inspections *inspections, struct arena *arena, const struct expr *const *roots,
                       size_t root_count, size_t expr_count);

#endif
