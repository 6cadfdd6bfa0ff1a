/* The scheduler's facts. */
#include "model/parsers/parsers.h"

#define UNKNOWN_SLEEP UINT64_MAX
/* No true wait is this long, and sums of shorter ones are far from overflowing. */
#define WAIT_LIMIT (SCAP_NS_PER_SECOND * 3600 * 24 * 365)

static uint64_t later(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static uint64_t length_of(const struct sinsp_event *event, unsigned name_id)
{
    uint64_t length = (uint64_t)integer_or(event, name_id, 0);
    return length < WAIT_LIMIT ? length : 0;
}

/* A sleep whose start the probes did not see began before they did, unless they lost track of the thread. */
static uint64_t unseen_sleep(const struct sinsp_event *event, uint64_t queued)
{
    const struct sinsp_thread *thread = event->thread;
    uint64_t entered_at = thread_call_start(thread);
    if (!entered_at && thread->schedule.has_waited)
        return 0;
    /* A birth may be seen a moment before these probes begin. */
    uint64_t since = later(later(event->sinsp->first_time, event->sinsp->schedule_start),
                           later(entered_at, thread->cpu.born_at));
    return event->raw->time > since + queued ? event->raw->time - since - queued : 0;
}

static void add_to_call(struct sinsp_thread *thread, int64_t waker_tid)
{
    struct schedule *schedule = &thread->schedule;
    if (schedule->enter_number != thread->enter_number) {
        schedule->enter_number = thread->enter_number;
        schedule->in_call = (struct off_cpu){0};
        schedule->waker_tid = 0;
    }
    schedule->in_call.asleep += schedule->latest.asleep;
    schedule->in_call.on_disk += schedule->latest.on_disk;
    schedule->in_call.runnable += schedule->latest.runnable;
    schedule->in_call.throttled += schedule->latest.throttled;
    if (schedule->latest.asleep)
        schedule->waker_tid = waker_tid;
}

void parse_offcpu(struct sinsp_event *event)
{
    event->sinsp->has_schedule |= (event->raw->flags & SCAP_EVENT_INVENTED) != 0;
    if (!event->thread)
        return;
    uint64_t queued = length_of(event, SCAP_P_queued), throttled = length_of(event, SCAP_P_throttled);
    bool is_unseen = (uint64_t)integer_or(event, SCAP_P_asleep, 0) == UNKNOWN_SLEEP;
    uint64_t asleep = is_unseen ? unseen_sleep(event, queued) : length_of(event, SCAP_P_asleep);
    bool is_on_disk = integer_or(event, SCAP_P_reason, 0) == SCAP_SLEEP_REASONS_ON_DISK;
    if (throttled > queued)
        throttled = queued;
    struct schedule *schedule = &event->thread->schedule;
    schedule->latest = (struct off_cpu){asleep, is_on_disk ? asleep : 0, queued - throttled, throttled};
    if (integer_or(event, SCAP_P_ongoing, 0))
        return;
    schedule->has_waited = true;
    if (event->thread->enter)
        add_to_call(event->thread, integer_or(event, SCAP_P_waker, 0));
}
