/* What the scheduler has said of a thread's time off its CPUs. Times are in nanoseconds. */
#ifndef SINSP_MODEL_STATE_SCHEDULE_H
#define SINSP_MODEL_STATE_SCHEDULE_H

#include <stdbool.h>
#include <stdint.h>

struct off_cpu {
    uint64_t asleep, on_disk; /* the second is a part of the first */
    uint64_t runnable, throttled;
};

struct schedule {
    struct off_cpu latest; /* from the latest offcpu event */
    bool has_waited;       /* one has told of a wait that is over */
    uint64_t entered_at;   /* of a call that has been under way since before the present tables, or 0 */

    /* Sums for the call whose enter has this number. */
    uint64_t enter_number;
    struct off_cpu in_call;
    int64_t waker_tid; /* who ended its latest sleep, or 0 */
};

#endif
