#include "pipeline/clock.h"

#include <time.h>

/* Events from different CPUs and tools can be out of order by a little. More than this is a step. */
#define DISORDER_LIMIT SCAP_NS_PER_SECOND
/* The clock is moved at least this often, and so loses no more than this at a step. */
#define RESOLUTION (SCAP_NS_PER_SECOND / 100)
/* A filtered recording has silences, so a gap shorter than this is believed even if nothing confirms it. */
#define PLAUSIBLE_SILENCE (3600 * SCAP_NS_PER_SECOND)

uint64_t monotonic_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * SCAP_NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

void steady_clock_reset(struct steady_clock *clock, uint64_t live_start)
{
    *clock = (struct steady_clock){.now = live_start};
    if (live_start)
        clock->live_origin = live_start - monotonic_clock();
}

static uint64_t distance(uint64_t one, uint64_t other)
{
    return one > other ? one - other : other - one;
}

/* Whether a file's event is far from the clock, and the next one does not bear it out. */
static bool is_stray(struct steady_clock *clock, uint64_t time, uint64_t next_time)
{
    uint64_t expected = clock->now - clock->offset;
    bool is_second_opinion = clock->awaits_second_opinion;
    clock->awaits_second_opinion = false;
    if (distance(time, expected) <= DISORDER_LIMIT)
        return false;
    if (next_time)
        return distance(next_time, expected) < distance(next_time, time);
    clock->awaits_second_opinion = !is_second_opinion && time - expected > PLAUSIBLE_SILENCE;
    return clock->awaits_second_opinion;
}

int64_t steady_clock_advance(struct steady_clock *clock, uint64_t time, uint64_t next_time)
{
    if (!clock->now)
        clock->now = time;
    if (!time || (!clock->live_origin && is_stray(clock, time, next_time)))
        return 0;

    uint64_t expected = clock->now - clock->offset;
    int64_t step = 0;
    if (time < expected) {
        if (expected - time <= DISORDER_LIMIT)
            return 0;
        step = (int64_t)(time - expected);
    } else if (clock->live_origin && time - expected > DISORDER_LIMIT) {
        /* No live event can be from the future, so the excess is a step. */
        int64_t excess = (int64_t)(time + clock->offset - (clock->live_origin + monotonic_clock()));
        step = excess > (int64_t)DISORDER_LIMIT ? excess : 0;
    }
    clock->offset -= (uint64_t)step;
    if (time + clock->offset > clock->now)
        clock->now = time + clock->offset;
    return step;
}

void steady_clock_watch(struct steady_clock *clock, uint64_t due)
{
    uint64_t time = clock->now - clock->offset;
    uint64_t behind = time < DISORDER_LIMIT ? time : DISORDER_LIMIT;
    clock->window_start = time - behind;
    if (!clock->now || due <= clock->now || clock->awaits_second_opinion)
        clock->window_span = 0;
    else
        clock->window_span = behind + (due - clock->now < RESOLUTION ? due - clock->now : RESOLUTION);
}

uint64_t steady_clock_at(const struct steady_clock *clock, uint64_t time)
{
    return distance(time + clock->offset, clock->now) <= DISORDER_LIMIT ? time + clock->offset : clock->now;
}
