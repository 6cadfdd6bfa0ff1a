/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* A thread's control groups. */
#ifndef SD_PROBES_CGROUPS_H
#define SD_PROBES_CGROUPS_H

#include "files.h"

#define SD_CONTROLLER_LIMIT 16
#define SD_CGROUP_DEPTH_LIMIT 32
#define SD_CGROUP_PATH_LIMIT 1024

/* The address of a controller's state, if it has a v1 hierarchy; otherwise 0. */
SD_FILLER __u64 sd_v1_controller(__u64 set_address, int index)
{
    struct css_set *set = (struct css_set *)set_address;
    struct cgroup_subsys_state *state = sd_controller_state(set, index);

    if (!state || SD_READ(SD_READ(state, cgroup), root) == SD_READ(SD_READ(set, dfl_cgrp), root))
        return 0;
    return (__u64)state;
}

/* The address of the directory of a v1 controller's group, or with 0 of the v2 group. */
SD_FILLER __u64 sd_cgroup_node(__u64 set_address, __u64 state_address)
{
    struct cgroup *group = state_address ? SD_READ((struct cgroup_subsys_state *)state_address, cgroup)
                                         : SD_READ((struct css_set *)set_address, dfl_cgrp);

    return (__u64)SD_READ(group, kn);
}

/*
 * Before Linux 6.15, renaming a v1 group frees its old name with no grace period, under a lock that a probe
 * cannot take. So a name is only ever peeked at, and what was read counts only if this then returns false.
 */
SD_INLINE bool sd_was_renamed(struct kernfs_node *node, const char *name)
{
    sd_order_reads(); /* pairs with the unlock between kernfs_rename_ns()'s store of the name and its free */
    return sd_kernfs_name(node) != name;
}

/* Adds a group's name. Returns the address of the group to go on with, or 0 once the path is finished. */
SD_FILLER __u64 sd_climb_cgroup(sd_place place, __u64 node_address)
{
    struct kernfs_node *node = (struct kernfs_node *)node_address;
    struct kernfs_node *parent = sd_kernfs_parent(node);
    const char *name = sd_kernfs_name(node);
    struct sd_item *item = sd_memory_at(place);
    __u64 size;

    if (!sd_exists(item) || !parent)
        return 0;
    size = sd_peek_string(sd_end_of_path(item), name, SD_NAME_LIMIT);
    if (sd_was_renamed(node, name))
        return node_address;
    return sd_extend_path(item, size, SD_CGROUP_PATH_LIMIT) ? (__u64)parent : 0;
}

/* For a v1 controller's state, or with 0 for the v2 hierarchy. */
SD_FILLER sd_place sd_fill_cgroup(sd_place place, __u64 set_address, __u64 state_address)
{
    struct cgroup_subsys_state *state = (struct cgroup_subsys_state *)state_address;
    struct sd_item *item = sd_open_item(place, SD_ITEM_CGROUP);
    __u64 node = sd_cgroup_node(set_address, state_address);
    int depth;

    if (!sd_exists(item))
        return place;
    sd_bytes(item)[0] = '\0';
    if (state)
        sd_append_name(item, SD_READ(SD_READ(state, ss), legacy_name), SD_CGROUP_PATH_LIMIT);
    else
        item->size = 1;
    SD_LOOP
    for (depth = 0; depth < SD_CGROUP_DEPTH_LIMIT && node; depth++)
        node = sd_climb_cgroup(place, node);
    if (node)
        item->marks |= SD_TRUNCATED;
    return sd_after(place, item);
}

SD_FILLER sd_place sd_fill_cgroups(sd_place place, __u64 set)
{
    int index;

    place = sd_fill_cgroup(place, set, 0);
    SD_LOOP
    for (index = 0; index < SD_CONTROLLER_LIMIT; index++) {
        __u64 state = sd_v1_controller(set, index);

        if (state)
            place = sd_fill_cgroup(place, set, state);
    }
    return place;
}

#endif
