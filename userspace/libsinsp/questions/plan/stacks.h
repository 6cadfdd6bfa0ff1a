/* Which readers have a use for stacks. */
#ifndef SINSP_QUESTIONS_PLAN_STACKS_H
#define SINSP_QUESTIONS_PLAN_STACKS_H

#include "questions/plan/plan.h"

static inline bool type_can_have_stack(unsigned type)
{
    return plan_has_type(type) &&
           (scap_type_info(type)->flags & SCAP_TYPE_SYSCALL || type == SCAP_SIGNALDELIVER_ENTER);
}

/* 0 if the reader takes no stacks. Otherwise NEED_STACK, with NEED_ENTER if it takes the kernel's too. */
unsigned reader_stack_needs(const struct sinsp_reader *reader);
bool plan_takes_stacks(const struct sinsp_plan *plan);
/* What events have to pass to get a stack, or NULL. */
const struct expr *plan_stack_filter(const struct sinsp_plan *plan);
uint32_t plan_stack_rate(const struct sinsp_plan *plan);

#endif
