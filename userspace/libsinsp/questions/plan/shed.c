/* What each step of a budget takes out of a plan. */
#include "questions/plan/plan.h"

#define QUICK_NS (SCAP_NS_PER_SECOND / 1000)

static struct condition slow_or_failed(unsigned type)
{
    struct term slow = term_always, failed = term_always;
    slow.least_duration = QUICK_NS;
    failed.outcomes = SCAP_FAILED;
    struct condition condition = condition_of_term(&slow);
    /* An enter has no outcome, so that test would let every one through. */
    if (scap_type_is_exit(type))
        condition_add(&condition, &failed);
    return condition;
}

/* Of the events that are no calls, those that come with every context switch or page fault. */
static bool is_frequent(unsigned type)
{
    return type == SCAP_SWITCH_ENTER || type == SCAP_OFFCPU_ENTER || type == SCAP_TCPINFO_ENTER ||
           type == SCAP_PAGE_FAULT_ENTER;
}

static void shed_type(struct decision *decision, unsigned type, enum sinsp_shedding step)
{
    const struct scap_type_info *info = scap_type_info(type);
    const struct condition never = {0};
    bool is_call = info->flags & SCAP_TYPE_SYSCALL;
    bool is_io = info->flags & (SCAP_TYPE_READS_FD | SCAP_TYPE_WRITES_FD);
    decision->payload = never;
    if (is_call ? step >= SINSP_SHED_CALLS : step >= SINSP_SHED_QUICK_CALLS && is_frequent(type)) {
        decision->deliver = never;
    } else if (is_call && step >= (is_io ? SINSP_SHED_QUICK_IO : SINSP_SHED_QUICK_CALLS)) {
        const struct condition kept = slow_or_failed(type);
        decision->deliver = condition_both(&decision->deliver, &kept);
    }
}

void plan_shed(struct sinsp_plan *plan, enum sinsp_shedding step)
{
    for (unsigned type = 0; type < SCAP_TYPE_LIMIT; type++)
        if (plan_has_type(type))
            shed_type(&plan->decisions[type], type, step);
}
