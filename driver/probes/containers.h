/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Which clauses hold for a thread's container or unit. This has to recognise every cgroup path in which
 * libsinsp's containers/cgroup.c can find one.
 */
#ifndef SD_PROBES_CONTAINERS_H
#define SD_PROBES_CONTAINERS_H

#include "cgroups.h"
#include "thread_tests.h"

#define SD_CONTAINER_ID_LENGTH 64
#define SD_SHORT_ID_LENGTH 12
/* Seven characters, padded with NULs, as one word. x86-64 and arm64 are both little-endian. */
#define SD_WORD(text)                                                                                        \
    ((__u64)(text)[0] | (__u64)(text)[1] << 8 | (__u64)(text)[2] << 16 | (__u64)(text)[3] << 24 |            \
     (__u64)(text)[4] << 32 | (__u64)(text)[5] << 40 | (__u64)(text)[6] << 48)
#define SD_SEVEN_BYTES(word) ((word) << 8 >> 8)

/* In pieces, because all the frames of an eBPF program share 512 bytes of stack. */
SD_FILLER __u64 sd_name_length(__u64 name)
{
    char piece[64 + 1];
    __u64 length = 0, size = sizeof piece;
    int index;

    SD_LOOP
    for (index = 0; index < SD_NAME_LIMIT / (sizeof piece - 1) && size == sizeof piece; index++) {
        size = sd_peek_string(piece, (const char *)(name + length), sizeof piece);
        length += size ? size - 1 : 0;
    }
    return length;
}

/*
 * The clauses that a container id in this group's name would satisfy. Runtimes put the id last, or before
 * ".scope". Userspace decides whether those characters really are an id.
 */
SD_CAPTURE_FILLER(__u32, sd_test_group_name, __u64 gate, __u64 node)
{
    const char *name = sd_kernfs_name((struct kernfs_node *)node);
    __u64 key[2] = {0, 0}, length = sd_name_length((__u64)name);
    char dot = 0;

    if (length >= SD_CONTAINER_ID_LENGTH && sd_peek(&dot, name + length - (sizeof ".scope" - 1), 1) &&
        dot == '.')
        length -= sizeof ".scope" - 1;
    if (length >= SD_CONTAINER_ID_LENGTH &&
        !sd_peek(key, name + length - SD_CONTAINER_ID_LENGTH, SD_SHORT_ID_LENGTH))
        length = 0;
    if (sd_was_renamed((struct kernfs_node *)node, name))
        return ~0U;
    return length < SD_CONTAINER_ID_LENGTH
               ? 0
               : SD_WITH_CAPTURE(sd_search, gate, SD_BY_CONTAINER, key[0], key[1]);
}

/*
 * The clauses that ask for a unit which starts as this group's name does. Any group on the path may be the
 * unit. All clauses if it may belong to LXC, whose ids are names.
 */
SD_CAPTURE_FILLER(__u32, sd_test_start_of_name, __u64 gate, __u64 node)
{
    const char *name = sd_kernfs_name((struct kernfs_node *)node);
    __u64 key[2] = {0, 0};
    char first = 0;

    sd_peek(&first, name, 1);
    sd_peek_string((char *)key, name + (first == '_'), sizeof key);
    key[0] = sd_bytes_before_nul(key[0]);
    key[1] = key[0] >> 56 ? sd_bytes_before_nul(key[1]) : 0;
    if (sd_was_renamed((struct kernfs_node *)node, name) || key[0] == SD_WORD("lxc\0\0\0\0") ||
        SD_SEVEN_BYTES(key[0]) == SD_WORD("lxc.pay") ||
        (SD_SEVEN_BYTES(key[0]) == SD_WORD("machine") && (__u32)key[1] == (__u32)SD_WORD("lxc\\\0\0\0")))
        return ~0U;
    return SD_WITH_CAPTURE(sd_search, gate, SD_BY_CONTAINER, key[0], key[1]) &
           ~sd_table_of(capture, gate, SD_BY_CONTAINER)->otherwise;
}

/* Whether a path that starts with these two groups may be containerd's /NAMESPACE/NAME, or libvirt's. */
SD_FILLER int sd_may_name_container(__u64 top, __u64 second)
{
    const char *name = sd_kernfs_name((struct kernfs_node *)top);
    __u64 length = sd_name_length((__u64)name), start = 0, end = 0;

    if (length >= sizeof "kubepod" - 1) {
        sd_peek(&start, name, sizeof "kubepod" - 1);
        sd_peek(&end, name + length - (sizeof ".slice" - 1), sizeof ".slice" - 1);
    }
    if (sd_was_renamed((struct kernfs_node *)top, name))
        return true;
    if (start == SD_WORD("kubepod") || end == SD_WORD(".slice\0"))
        return false;
    name = sd_kernfs_name((struct kernfs_node *)second);
    return sd_name_length((__u64)name) != SD_CONTAINER_ID_LENGTH ||
           sd_was_renamed((struct kernfs_node *)second, name);
}

/* The clauses for one hierarchy. A container whose id is a name passes them all, and userspace decides. */
SD_CAPTURE_FILLER(__u32, sd_test_cgroup, __u64 gate, __u64 node)
{
    __u64 top = 0, second = 0;
    __u32 clauses = 0;
    int depth;

    SD_LOOP
    for (depth = 0; depth < SD_CGROUP_DEPTH_LIMIT / 2; depth++) {
        __u64 parent = (__u64)sd_kernfs_parent((struct kernfs_node *)node);

        if (!parent)
            return second && sd_may_name_container(top, second) ? ~0U : clauses;
        clauses |= SD_WITH_CAPTURE(sd_test_group_name, gate, node);
        clauses |= SD_WITH_CAPTURE(sd_test_start_of_name, gate, node);
        second = top;
        top = node;
        node = parent;
    }
    return ~0U;
}

/*
 * A thread's container clauses. Those for "host" always count, since userspace may find that no group is a
 * container's.
 */
SD_CAPTURE_FILLER(__u32, sd_test_container, __u64 gate, __u64 set)
{
    __u32 clauses = SD_WITH_CAPTURE(sd_search, gate, SD_BY_CONTAINER, SD_WORD("host\0\0\0"), 0);
    int index;

    clauses |= SD_WITH_CAPTURE(sd_test_cgroup, gate, sd_cgroup_node(set, 0));
    SD_LOOP
    for (index = 0; index < SD_CONTROLLER_LIMIT; index++) {
        __u64 state = sd_v1_controller(set, index);

        if (state)
            clauses |= SD_WITH_CAPTURE(sd_test_cgroup, gate, sd_cgroup_node(set, state));
    }
    return clauses;
}

SD_INLINE __u32 sd_retest_container(struct sd_capture *capture, __u64 gate, struct task_struct *task)
{
    __u64 key = sd_container_key(task);
    __u32 clauses;

    sd_pin();
    clauses = SD_WITH_CAPTURE(sd_test_container, gate, (__u64)sd_cgroups_of(task));
    sd_unpin();
    SD_STORE(
        sd_tests_of(capture, gate)->container_cache[(__u32)SD_FIELD(task, pid) % SD_CONTAINER_CACHE_SIZE],
        key << 32 | clauses);
    return clauses;
}

/* At a thread's birth and at its exec. */
SD_INLINE void sd_forget_container(struct sd_capture *capture, __u32 tid)
{
    SD_STORE(sd_settings_of(capture)->banks[0].tests.container_cache[tid % SD_CONTAINER_CACHE_SIZE], 0);
    SD_STORE(sd_settings_of(capture)->banks[1].tests.container_cache[tid % SD_CONTAINER_CACHE_SIZE], 0);
}

#endif
