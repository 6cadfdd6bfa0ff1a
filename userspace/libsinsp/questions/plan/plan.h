/* A plan: its readers, and what has been decided for each type of event. */
#ifndef SINSP_QUESTIONS_PLAN_PLAN_H
#define SINSP_QUESTIONS_PLAN_PLAN_H

#include "model/parsers/effects.h"
#include "questions/plan/condition.h"

#include <sinsp/plan.h>
#include <sinsp/shedding.h>

struct pointers {
    const void **items;
    size_t count;
};

struct sinsp_reader {
    struct sinsp_plan *plan;
    struct sinsp_reader *next;
    struct pointers filters;          /* struct expr */
    struct pointers fields;           /* struct sinsp_field */
    const struct expr *filter_of_sum; /* see reader_adds_up() */
    uint32_t asked_types;             /* bit n: the private type of number n */
    bool skips_internal, reads_anything;
    bool follows_calls; /* see reader_follow_calls() */
    bool only_triggers; /* its events are saved, but nobody will ask about their processes */
    bool is_vital;      /* a budget sheds none of its events */
    bool only_asks;     /* it counts only for the private types that it asks for */
    char name[];
};

struct tracking {
    struct condition whose; /* never holds if the part is not tracked */
    const char *cause;      /* the first field or reader that needs it */
};

struct decision {
    struct condition deliver, payload, stack;
    const char *reader; /* the first that may want such an event; NULL if none does */
    bool several_readers;
    bool for_exit;    /* an enter that a reader of the exit needs */
    unsigned tracked; /* bit n: it is delivered to keep part n of the tables true */
};

struct sinsp_plan {
    struct sinsp *sinsp;
    struct sinsp_reader *readers, **last_reader;
    struct pointers filters; /* struct expr: those of every reader */
    bool recording, out_of_memory;

    bool sums_files;
    struct tracking tracking[TRACKED_COUNT];
    struct decision *decisions; /* by type, once solved */
    unsigned stack_needs;       /* see reader_stack_needs() */
};

/* Only what a live engine can produce is planned. */
static inline bool plan_has_type(unsigned type)
{
    const struct scap_type_info *info = scap_type_info(type);
    return info && (info->flags & SCAP_TYPE_LIVE);
}

/*
 * The reader has to know when each call whose enter it takes has returned, even if the exit fails its
 * filters. It also reads the kernel's paths of descriptors.
 */
void reader_follow_calls(struct sinsp_reader *reader);
/* NULL adds none. */
void reader_put_filter_first(struct sinsp_reader *reader, const struct sinsp_filter *filter);
/* Whether the reader has a say on this type: a private one has to be asked for. */
bool reader_covers(const struct sinsp_reader *reader, unsigned type);
/* False if the reader's filters rule out every event of this type, from a file or live. */
bool reader_may_see(const struct sinsp_reader *reader, unsigned type);

/* Fills `tracking` and `decisions`. False if memory ran out, now or while the plan was described. */
bool plan_solve(struct sinsp_plan *plan);

/* Takes out of `decisions` what a budget's step sheds. */
void plan_shed(struct sinsp_plan *plan, enum sinsp_shedding step);

/* Adds to `decisions` the events that `tracking` takes. */
void plan_add_state_events(struct sinsp_plan *plan);

/* False before the tables are loaded. */
bool plan_knows_is_dead(const struct sinsp *sinsp, int64_t pid);

/* The clause of a selection that tests nothing. */
#define ALWAYS_CLAUSE 0

/* For the caller to free; NULL if memory ran out. */
struct scap_selection *plan_selection(const struct sinsp_plan *plan);

#endif
