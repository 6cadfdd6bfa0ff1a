/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Which process held a CPU while a thread was queued for it. */
#ifndef SD_PROBES_RIVALS_H
#define SD_PROBES_RIVALS_H

#include "numbers.h"

/* The process `pid` leaves the CPU. The idle thread is 0. */
SD_INLINE void sd_note_run(struct sd_runs *runs, __u32 pid, __u64 now)
{
    runs->leaving_pid = pid;
    if (pid && now - runs->switched_at >= SD_LONG_WAIT_NS) {
        __u32 index = ++runs->count % SD_RUN_COUNT;

        runs->ends[index] = now;
        runs->pids[index] = pid;
    }
    runs->switched_at = now;
}

/*
 * Whose long run held the CPU at a random moment of the wait, so that each is named in proportion to its
 * time. Only the latest runs are known, and of the oldest of them only its end.
 */
SD_INLINE __u32 sd_rival_since(const struct sd_runs *runs, __u64 since, __u64 now)
{
    __u32 last = runs->count % SD_RUN_COUNT, age;
    __u64 known = sd_min(now - since, now - SD_LOAD(runs->ends[(last + 1) % SD_RUN_COUNT]));
    __u64 moment = now - (now * SD_HASH_FACTOR >> 16) % (known | 1);
    __u32 pid = runs->ends[last] > since ? runs->pids[last] : runs->leaving_pid;

    SD_UNROLL
    for (age = 1; age < SD_RUN_COUNT - 1; age++) {
        __u32 index = (last - age) % SD_RUN_COUNT;

        if (runs->ends[index] > moment)
            pid = runs->pids[index];
    }
    return pid;
}

#endif
