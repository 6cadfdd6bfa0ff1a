/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Which threads a capture sees, and which clauses of its selection hold for one. */
#ifndef SD_PROBES_GATE_H
#define SD_PROBES_GATE_H

#include "containers.h"

SD_INLINE __u8 sd_membership(struct sd_capture *capture, __u32 pid)
{
    __u8 *member;

    if (!sd_is_scoped(capture))
        return pid == sd_settings_of(capture)->own_pid ? SD_OUTSIDE : SD_INSIDE;
    member = sd_scope_byte(capture, pid);
    return sd_exists(member) && pid != sd_settings_of(capture)->own_pid ? SD_LOAD(*member) : SD_OUTSIDE;
}

SD_INLINE bool sd_sees(struct sd_capture *capture, struct task_struct *task)
{
    __u32 pid = SD_FIELD(task, tgid);

    if (!sd_is_scoped(capture))
        return pid != sd_settings_of(capture)->own_pid;
    return sd_membership(capture, pid) == SD_INSIDE;
}

SD_INLINE void sd_set_membership(struct sd_capture *capture, __u32 pid, __u8 membership)
{
    __u8 *member = sd_scope_byte(capture, pid);

    if (sd_exists(member))
        SD_STORE(*member, membership);
}

/* Before Linux 5.17 a name that replaced a longer one kept the end of that after its NUL. */
SD_INLINE __u64 sd_bytes_before_nul(__u64 word)
{
    __u64 nuls = (word - 0x0101010101010101ULL) & ~word & 0x8080808080808080ULL;

    return word & ((nuls - 1) & ~nuls);
}

SD_INLINE void sd_name_key(struct task_struct *task, __u64 *key)
{
    key[0] = sd_name_word(task, 0);
    key[1] = sd_name_word(task, 1);
    if (sd_names_are_padded())
        return;
    key[0] = sd_bytes_before_nul(key[0]);
    key[1] = key[0] >> 56 ? sd_bytes_before_nul(key[1]) : 0;
}

SD_INLINE __u32 sd_look_up_name(struct sd_capture *capture, __u64 gate, struct task_struct *task)
{
    __u64 key[2];

    sd_name_key(task, key);
    return sd_look_up(capture, gate, SD_BY_NAME, key[0], key[1]);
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

/* Takes from a gate the clauses that the hints rule out. False if that leaves no work. It calls nothing. */
SD_INLINE bool sd_glance_at_thread(struct sd_capture *capture, __u64 *gate, struct task_struct *task)
{
    if (*gate & SD_GATE_BY_NAME && (*gate &= sd_name_hint(capture, *gate, task)) < SD_GATE_STAYS)
        return false;
    return !(*gate & SD_GATE_BY_PID) || (*gate &= sd_pid_hint(capture, *gate, task)) >= SD_GATE_STAYS;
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

        clauses &= cached >> 32 == tid && tid ? (__u32)cached : sd_retest_container(capture, gate, task);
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

/* Those of the clauses that hold for the current thread. */
SD_CAPTURE_FILLER(__u32, sd_test_thread, __u64 gate, __u32 clauses)
{
    struct task_struct *task = sd_current();

    clauses = sd_test_pid_and_name(capture, gate, clauses, task);
    if (SD_RARELY(clauses & sd_tests_of(capture, gate)->testing_rarely))
        clauses = sd_test_rarer_properties(capture, gate, clauses, task);
    return clauses;
}

/* For a record that is no call. These are few, so the rarer tests are left to userspace. */
SD_INLINE bool sd_passes(struct sd_capture *capture, __u64 gate, struct task_struct *task)
{
    return gate & SD_GATE_OPEN || (sd_glance_at_thread(capture, &gate, task) &&
                                   sd_test_pid_and_name(capture, gate, sd_clauses_of(gate), task));
}

SD_INLINE void sd_leave_note(struct sd_capture *capture, __u32 tid, __u32 fact)
{
    SD_STORE(sd_settings_of(capture)->notes[tid % SD_NOTE_COUNT].tid_and_fact, (__u64)tid << 32 | fact);
}

SD_INLINE __u32 sd_take_note(struct sd_capture *capture, __u32 tid, __u32 otherwise)
{
    __u64 *note = &sd_settings_of(capture)->notes[tid % SD_NOTE_COUNT].tid_and_fact;
    __u64 found = SD_LOAD(*note);

    if (found >> 32 != tid)
        return otherwise;
    SD_STORE(*note, 0);
    return found;
}

#endif
