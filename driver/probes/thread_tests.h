/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The gate's tests of a thread: its pid, name, tid, user and container. */
#ifndef SD_PROBES_THREAD_TESTS_H
#define SD_PROBES_THREAD_TESTS_H

#include "tables.h"

SD_INLINE __u32 sd_retest_container(struct sd_capture *capture, __u64 gate, struct task_struct *task);

/* Clears the first NUL of a word and all that follows it. */
SD_INLINE __u64 sd_bytes_before_nul(__u64 word)
{
    __u64 nuls = (word - 0x0101010101010101ULL) & ~word & 0x8080808080808080ULL;

    return word & (nuls ^ (nuls - 1));
}

/* Before Linux 5.17, the end of a thread's former name can remain after the NUL of a shorter one. */
SD_INLINE __u32 sd_look_up_name(struct sd_capture *capture, __u64 gate, struct task_struct *task)
{
    __u64 first = sd_bytes_before_nul(sd_name_word(task, 0));
    __u64 second = first >> 56 ? sd_bytes_before_nul(sd_name_word(task, 1)) : 0;

    return sd_look_up(capture, gate, SD_BY_NAME, first, second);
}

SD_INLINE __u64 sd_pid_hint(struct sd_capture *capture, __u64 gate, struct task_struct *task)
{
    return sd_tests_of(capture, gate)->pid_hints[sd_hint_of_pid(SD_FIELD(task, tgid))];
}

SD_INLINE __u64 sd_name_hint(struct sd_capture *capture, __u64 gate, struct task_struct *task)
{
    const struct sd_tests *tests = sd_tests_of(capture, gate);

    return tests->name_hints[sd_hint_of_name(sd_name_word(task, 0), tests->name_factor)];
}

/* Clears the gate's clauses that the hints rule out for this thread. False if no work is left. */
SD_INLINE bool sd_apply_hints(struct sd_capture *capture, __u64 *gate, struct task_struct *task)
{
    if (*gate & SD_GATE_BY_NAME && (*gate &= sd_name_hint(capture, *gate, task)) < SD_GATE_HAS_WORK)
        return false;
    return !(*gate & SD_GATE_BY_PID) || (*gate &= sd_pid_hint(capture, *gate, task)) >= SD_GATE_HAS_WORK;
}

/* Of the cache of container clauses. It changes when the thread moves to other cgroups. */
SD_INLINE __u32 sd_container_key(struct task_struct *task)
{
    return ((__u32)SD_FIELD(task, pid) * (__u32)(SD_HASH_FACTOR & 0xffffffff) + SD_LOW_HALF(task, cgroups))
               ?: 1;
}

SD_INLINE __u32 sd_test_rarer_properties(struct sd_capture *capture, __u64 gate, __u32 clauses,
                                         struct task_struct *task)
{
    struct sd_tests *tests = sd_tests_of(capture, gate);
    __u32 tid = SD_FIELD(task, pid);

    if (clauses & tests->testing[SD_BY_TID])
        clauses &= sd_look_up(capture, gate, SD_BY_TID, tid, 0);
    if (clauses & tests->testing[SD_BY_UID])
        clauses &= sd_look_up(capture, gate, SD_BY_UID, SD_FIELD(SD_FOLLOW(task, cred), euid.val), 0);
    if (clauses & tests->testing[SD_BY_CONTAINER]) {
        __u64 cached = SD_LOAD(tests->container_cache[tid % SD_CONTAINER_CACHE_SIZE]);

        clauses &=
            cached >> 32 == sd_container_key(task) ? (__u32)cached : sd_retest_container(capture, gate, task);
    }
    return clauses;
}

SD_INLINE __u32 sd_test_pid_and_name(struct sd_capture *capture, __u64 gate, __u32 clauses,
                                     struct task_struct *task)
{
    const struct sd_tests *tests = sd_tests_of(capture, gate);

    if (clauses & tests->testing[SD_BY_PID])
        clauses &= sd_look_up(capture, gate, SD_BY_PID, (__u32)SD_FIELD(task, tgid), 0);
    if (clauses & tests->testing[SD_BY_NAME])
        clauses &= sd_look_up_name(capture, gate, task);
    return clauses;
}

/* Returns those of `clauses` that hold for the current thread. */
SD_CAPTURE_FILLER(__u32, sd_test_thread, __u64 gate, __u32 clauses)
{
    struct task_struct *task = sd_current();

    clauses = sd_test_pid_and_name(capture, gate, clauses, task);
    if (SD_RARELY(clauses & sd_tests_of(capture, gate)->testing_rarely))
        clauses = sd_test_rarer_properties(capture, gate, clauses, task);
    return clauses;
}

#endif
