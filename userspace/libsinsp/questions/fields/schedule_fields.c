#include "model/locks.h"
#include "questions/fields/rows.h"

/* Below this, the sampling of short waits would be most of the answer. */
#define SHORTEST_SPLIT_NS 1000000

enum share {
    SHARE_CPU,
    SHARE_RUNNABLE,
    SHARE_THROTTLED,
    SHARE_ASLEEP,
    SHARE_DISK,
};

/* Takes up to `wanted` from what is left, so that the shares add up to the latency. */
static uint64_t take(uint64_t *left, uint64_t wanted)
{
    uint64_t taken = wanted < *left ? wanted : *left;
    *left -= taken;
    return taken;
}

static bool has_waited(const struct sinsp_event *event)
{
    return event_enter(event) && event->thread->schedule.enter_number == event->thread->enter_number;
}

EXTRACTOR(share)
{
    uint64_t left = event_latency(event), shares[SHARE_DISK + 1];
    if (left < SHORTEST_SPLIT_NS || !event->sinsp->has_schedule)
        return false;
    struct off_cpu off = has_waited(event) ? event->thread->schedule.in_call : (struct off_cpu){0};
    shares[SHARE_ASLEEP] = take(&left, off.asleep);
    shares[SHARE_THROTTLED] = take(&left, off.throttled);
    shares[SHARE_RUNNABLE] = take(&left, off.runnable);
    shares[SHARE_CPU] = left;
    shares[SHARE_DISK] = off.on_disk < shares[SHARE_ASLEEP] ? off.on_disk : shares[SHARE_ASLEEP];
    return give_number(field, value, (int64_t)shares[field->row->variant]);
}

/* An interrupt ends most other waits, and the thread that it happens to interrupt is a bystander. */
EXTRACTOR(waker)
{
    int64_t result;
    return has_waited(event) && event->thread->schedule.waker_tid &&
           lock_call_of(event->info) != LOCK_CALL_NONE && event_result(event, &result) && result >= 0 &&
           give_number(field, value, event->thread->schedule.waker_tid);
}

#define SHARE_FIELD(name, which, help)                                                                       \
    FIELD(name, DURATION, EVENT, share, help, .variant = (which), .kernel_test = KERNEL_DURATION)

static const struct field_row ROWS[] = {
    SHARE_FIELD("evt.latency.cpu", SHARE_CPU, "The part of a call's latency that it spent on a CPU."),
    SHARE_FIELD("evt.latency.runnable", SHARE_RUNNABLE, "The part spent waiting for a CPU that others had."),
    SHARE_FIELD("evt.latency.throttled", SHARE_THROTTLED, "The part in which a cgroup's CPU quota held it."),
    SHARE_FIELD("evt.latency.asleep", SHARE_ASLEEP, "The rest: it slept until something woke it."),
    SHARE_FIELD("evt.latency.disk", SHARE_DISK, "The part of that sleep in which it waited for a disk."),
    FIELD("evt.waker", SIGNED, EVENT, waker,
          "The id of the thread that ended a wait for a futex, a file lock or a semaphore."),
};

const struct field_class SCHEDULE_FIELDS = {
    .title = "Where a call's time went",
    .about = "From the scheduler, on the exits of calls that took at least 1 ms, to about 0.5 ms. They are "
             "absent in captures that lack its facts, such as sysdig's.",
    ROWS_OF(ROWS),
    .needs = NEED_ENTER | NEED_SCHEDULE,
    .presence = ON_EXIT,
};
