/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Which threads a capture sees, and which clauses of its selection hold for one. */
#ifndef SD_PROBES_GATE_H
#define SD_PROBES_GATE_H

#include "cgroups.h"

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
    return sd_membership(capture, SD_FIELD(task, tgid)) == SD_INSIDE;
}

SD_INLINE void sd_set_membership(struct sd_capture *capture, __u32 pid, __u8 membership)
{
    __u8 *member = sd_scope_byte(capture, pid);

    if (sd_exists(member))
        SD_STORE(*member, membership);
}

SD_INLINE struct sd_tests *sd_tests_of(struct sd_capture *capture, __u64 gate)
{
    struct sd_tests *tests =
        (struct sd_tests *)((char *)sd_settings_of(capture)->banks + (gate & SD_GATE_BANK));

    SD_KEEP(tests);
    return tests;
}

SD_INLINE const struct sd_table *sd_table_of(struct sd_capture *capture, __u64 gate, __u32 property)
{
    return &sd_tests_of(capture, gate)->tables[sd_bounded(property, SD_PROPERTY_COUNT - 1)];
}

SD_CAPTURE_FILLER(__u32, sd_search, __u64 gate, __u32 property, __u64 first, __u64 second)
{
    const struct sd_table *table = sd_table_of(capture, gate, property);
    const struct sd_bucket *bucket = &table->buckets[sd_home_bucket(first, second)];
    int probe;

    SD_LOOP
    for (probe = 0; probe < SD_PROBE_LIMIT && bucket->used; probe++, bucket++) {
        if (bucket->key[0] == first && bucket->key[1] == second)
            return bucket->clauses;
    }
    return table->otherwise;
}

/* Most threads are in no set, and find an empty bucket. */
SD_INLINE __u32 sd_look_up(struct sd_capture *capture, __u64 gate, __u32 property, __u64 first, __u64 second)
{
    const struct sd_table *table = &sd_tests_of(capture, gate)->tables[property];

    if (!table->buckets[sd_home_bucket(first, second)].used)
        return table->otherwise;
    return SD_WITH_CAPTURE(sd_search, gate, property, first, second);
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

/* Those of a gate's clauses that the hints leave. It calls nothing. */
SD_INLINE __u32 sd_glance_at_thread(struct sd_capture *capture, __u64 gate, struct task_struct *task)
{
    const struct sd_tests *tests = sd_tests_of(capture, gate);
    __u32 clauses = sd_clauses_of(gate);
    __u64 word;

    if (clauses & tests->testing[SD_BY_PID])
        clauses &= tests->pid_hints[sd_hint_of_pid(SD_FIELD(task, tgid))];
    if (!(clauses & tests->testing[SD_BY_NAME]))
        return clauses;
    word = sd_name_word(task, 0);
    return clauses &
           tests->name_hints[sd_hint_of_name(sd_names_are_padded() ? word : sd_bytes_before_nul(word))];
}

#define SD_CONTAINER_ID_LENGTH 64
#define SD_SHORT_ID_LENGTH 12
#define SD_HOST_KEY 0x74736f68ULL /* "host" */

/*
 * The clauses that a container id in this group's name would satisfy. Runtimes put it last, or before
 * ".scope". Whether it really is one is left to userspace.
 */
SD_CAPTURE_FILLER(__u32, sd_test_group_name, __u64 gate, __u64 node)
{
    const char *name = sd_kernfs_name((struct kernfs_node *)node);
    __u64 key[2] = {0, 0}, length = sd_name_length(name);
    char dot = 0;

    if (length < SD_CONTAINER_ID_LENGTH)
        return 0;
    if (sd_peek(&dot, name + length - (sizeof ".scope" - 1), 1) && dot == '.')
        length -= sizeof ".scope" - 1;
    if (length < SD_CONTAINER_ID_LENGTH ||
        !sd_peek(key, name + length - SD_CONTAINER_ID_LENGTH, SD_SHORT_ID_LENGTH))
        return 0;
    return SD_WITH_CAPTURE(sd_search, gate, SD_BY_CONTAINER, key[0], key[1]);
}

SD_CAPTURE_FILLER(__u32, sd_test_cgroup, __u64 gate, __u64 node)
{
    __u32 clauses = 0;
    int depth;

    SD_LOOP
    for (depth = 0; depth < SD_CGROUP_DEPTH_LIMIT / 2 && node; depth++) {
        clauses |= SD_WITH_CAPTURE(sd_test_group_name, gate, node);
        node = (__u64)sd_kernfs_parent((struct kernfs_node *)node);
    }
    return node ? ~0U : clauses;
}

/*
 * Works out a thread's container clauses and remembers them until its next exec, which is also when userspace
 * looks again. Any thread might turn out to be the host's.
 */
SD_CAPTURE_FILLER(__u32, sd_test_container, __u64 gate, __u32 tid, __u64 set)
{
    struct sd_tests *tests = sd_tests_of(capture, gate);
    __u32 clauses = SD_WITH_CAPTURE(sd_search, gate, SD_BY_CONTAINER, SD_HOST_KEY, 0);
    int index;

    clauses |= SD_WITH_CAPTURE(sd_test_cgroup, gate, sd_cgroup_node(set, 0));
    SD_LOOP
    for (index = 0; index < SD_CONTROLLER_LIMIT; index++) {
        __u64 state = sd_v1_controller(set, index);

        if (state)
            clauses |= SD_WITH_CAPTURE(sd_test_cgroup, gate, sd_cgroup_node(set, state));
    }
    SD_STORE(tests->container_cache[tid % SD_CONTAINER_CACHE_SIZE], (__u64)tid << 32 | clauses);
    return clauses;
}

SD_INLINE __u32 sd_retest_container(struct sd_capture *capture, __u64 gate, struct task_struct *task)
{
    __u32 clauses;

    sd_pin();
    clauses = SD_WITH_CAPTURE(sd_test_container, gate, SD_FIELD(task, pid), (__u64)sd_cgroups_of(task));
    sd_unpin();
    return clauses;
}

/* At a thread's birth and at its exec. */
SD_INLINE void sd_forget_container(struct sd_capture *capture, __u32 tid)
{
    SD_STORE(sd_settings_of(capture)->banks[0].tests.container_cache[tid % SD_CONTAINER_CACHE_SIZE], 0);
    SD_STORE(sd_settings_of(capture)->banks[1].tests.container_cache[tid % SD_CONTAINER_CACHE_SIZE], 0);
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
SD_INLINE bool sd_passes(struct sd_capture *capture, __u64 gate)
{
    struct task_struct *task = sd_current();

    return gate & SD_GATE_OPEN || (sd_glance_at_thread(capture, gate, task) &&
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
