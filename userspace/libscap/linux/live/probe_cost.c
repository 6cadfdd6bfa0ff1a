#include "probe_cost.h"

#include <string.h>
#include <unistd.h>

/* An event's cost in the time of an empty system call, which carries it over to this machine's speed. */
#define MODULE_EMPTY_CALLS 1.25
#define BPF_EMPTY_CALLS 2.25
#define CALLS_IN_A_TRIAL 32
#define TRIALS 8

/* The quickest trial is the one that nothing interrupted. */
static double time_of_empty_call(struct host_clock *clock)
{
    uint64_t least = UINT64_MAX;
    for (int trial = 0; trial < TRIALS; trial++) {
        uint64_t start = host_clock_now(clock);
        for (int call = 0; call < CALLS_IN_A_TRIAL; call++)
            (void)getppid();
        uint64_t time = host_clock_now(clock) - start;
        least = time < least ? time : least;
    }
    return (double)least / CALLS_IN_A_TRIAL;
}

uint64_t probe_cost_of_event(const struct driver *driver, struct host_clock *clock)
{
    bool is_module = strcmp(driver->operations->name, "kmod") == 0;
    return (uint64_t)(time_of_empty_call(clock) * (is_module ? MODULE_EMPTY_CALLS : BPF_EMPTY_CALLS));
}
