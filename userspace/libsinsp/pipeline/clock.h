/* The clock that timers follow: the events' time, less its steps back and its stray values. */
#ifndef SINSP_PIPELINE_CLOCK_H
#define SINSP_PIPELINE_CLOCK_H

#include <scap/base.h>

struct steady_clock {
    uint64_t now;    /* 0 until it is first set */
    uint64_t offset; /* what an event's time needs added, modulo 2^64 */
    /* An event whose time is within this window needs neither the clock moved nor a timer run. */
    uint64_t window_start, window_span;
    uint64_t live_origin; /* live: its reading when the machine's monotonic clock was 0. 0 for a file */
    bool awaits_second_opinion;
};

uint64_t monotonic_clock(void);

/* `live_start` is when a live source started, and 0 for a file. */
void steady_clock_reset(struct steady_clock *clock, uint64_t live_start);

/*
 * Moves the clock on to an event's time. `next_time` is that of the event after it, or 0 if that is not
 * known. Gives by how much the events' time has stepped, or 0.
 */
int64_t steady_clock_advance(struct steady_clock *clock, uint64_t time, uint64_t next_time);

/* Sets the window to end by `due`, the time of the next timer. */
void steady_clock_watch(struct steady_clock *clock, uint64_t due);

static inline bool steady_clock_covers(const struct steady_clock *clock, uint64_t time)
{
    return time - clock->window_start < clock->window_span;
}

/* The reading for an event that the clock has seen, which is finer than `now`. */
uint64_t steady_clock_at(const struct steady_clock *clock, uint64_t time);

#endif
