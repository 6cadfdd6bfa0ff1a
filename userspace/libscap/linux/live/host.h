/* What a live capture needs to know about the machine that it runs on. */
#ifndef SCAP_LIVE_HOST_H
#define SCAP_LIVE_HOST_H

#include <scap/base.h>

enum lockdown {
    LOCKDOWN_NONE,
    LOCKDOWN_INTEGRITY,
    LOCKDOWN_CONFIDENTIALITY,
};

enum lockdown host_lockdown(void);
/* One more than the highest number that a CPU can ever have. */
uint32_t host_cpu_limit(void);
bool host_is_in_pid_namespace(void);

/* The records' clock, and how to get from it to the wall clock. */
struct host_clock {
    uint64_t namespace_offset; /* what our time namespace adds to CLOCK_MONOTONIC */
    uint64_t wall_offset;
};

void host_clock_init(struct host_clock *clock);
uint64_t host_clock_now(const struct host_clock *clock);
/* As host_clock_now(), and follows a step of the wall clock or a suspension. */
uint64_t host_clock_refresh(struct host_clock *clock);

#endif
