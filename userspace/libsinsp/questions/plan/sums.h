/*
 * Which readers can do with the kernel's sums of each thread's network bytes, the netbytes events, in place
 * of the calls that moved them.
 */
#ifndef SINSP_QUESTIONS_PLAN_SUMS_H
#define SINSP_QUESTIONS_PLAN_SUMS_H

#include "questions/plan/plan.h"

/*
 * The reader only adds up `amount`, for each side of a transfer, over the events that pass `filter`. Both are
 * among those that it has declared. It tests its other filters on a sum, but not this one.
 */
void reader_adds_up(struct sinsp_reader *reader, const struct sinsp_field *amount,
                    const struct sinsp_filter *filter);

/* Whether all of its fields are steady. */
bool expr_is_steady(const struct expr *expr);
/* Makes on a sum those tests of its reader's own filter that are of the thread. */
bool kernel_sum_passes(const struct expr *filter, struct sinsp_event *event);

bool reader_takes_sums(const struct sinsp_reader *reader);

enum kernel_sum {
    SUM_OF_NOTHING,
    SUM_OF_NETWORK,
    SUM_OF_FILES,
};

/* Which part of a `netbytes` event can stand for `amount`, added up over the events that pass `filter`. */
enum kernel_sum kernel_sum_for(const struct sinsp_field *amount, const struct sinsp_filter *filter);
enum kernel_sum kernel_sum_of(const struct expr *filter);
int64_t kernel_sum_amount(enum kernel_sum sum, const struct sinsp_event *event);

/* Whether it reads only facts about a thread that last as long as a sum grows: see driver/probes/sums.h. */
bool field_is_steady(const struct sinsp_field *field);
bool filter_is_steady(const struct sinsp_filter *filter);

/* Whether the plan delivers the exit of any call that a sum could stand for. */
bool plan_delivers_io(const struct sinsp_plan *plan);

#endif
