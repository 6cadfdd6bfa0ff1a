/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The gate's test of how long a call took. The enter writes no record, and only notes the time in its
 * thread's stopwatch. If the exit proves slow and is recorded, a LATE_ENTER record goes just before it.
 *
 * A thread whose stopwatch belongs to another writes its enters at once, and its exits pass this test.
 */
#ifndef SD_PROBES_DURATIONS_H
#define SD_PROBES_DURATIONS_H

#include "call.h"
#include "tables.h"

/* The factor keeps neighbouring tids, which often run at the same time, out of one cache line. */
SD_INLINE struct sd_stopwatch *sd_stopwatch_of(struct sd_capture *capture, __u32 tid)
{
    struct sd_stopwatch *watch = &sd_settings_of(capture)->stopwatches[tid * 5 % SD_STOPWATCH_COUNT];

    SD_KEEP(watch);
    return watch;
}

/* False if the enter has to be recorded now. */
SD_INLINE bool sd_start_stopwatch(struct sd_capture *capture, const struct sd_call *call)
{
    __u64 tid = (__u32)SD_FIELD(call->task, pid);
    struct sd_stopwatch *watch = sd_stopwatch_of(capture, tid);

    if (SD_RARELY(SD_LOAD(watch->owner) != tid)) {
        if (SD_LOAD(watch->owner) || !sd_claim(&watch->owner, tid))
            return false;
        watch->has_paired = false;
    }
    watch->running_slot = call->slot + 1;
    watch->start = sd_now();
    return true;
}

/* Returns the gate without the clauses that need a slow call, or else with SD_GATE_OWES_ENTER. */
SD_INLINE __u64 sd_stop_stopwatch(struct sd_capture *capture, const struct sd_call *call, __u64 gate)
{
    __u64 tid = (__u32)SD_FIELD(call->task, pid);
    struct sd_stopwatch *watch = sd_stopwatch_of(capture, tid);
    const struct sd_tests *tests;

    if (SD_RARELY(SD_LOAD(watch->owner) != tid || watch->running_slot != call->slot + 1))
        return gate;
    watch->running_slot = 0;
    tests = sd_tests_of(capture, gate);
    if (SD_RARELY(!watch->has_paired || sd_now() - watch->start >= tests->least_duration))
        return gate | SD_GATE_OWES_ENTER;
    return gate & ~((__u64)tests->testing_duration << 32);
}

/* At a thread's death. */
SD_INLINE void sd_release_stopwatch(struct sd_capture *capture, __u32 tid)
{
    struct sd_stopwatch *watch = sd_stopwatch_of(capture, tid);

    if (SD_LOAD(watch->owner) == tid)
        sd_store_release(&watch->owner, 0); /* pairs with sd_claim() */
}

#endif
