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

/* Adds a group's name. Returns the address of its parent, or 0 once the path is finished. */
SD_FILLER __u64 sd_climb_cgroup(sd_place place, __u64 node_address)
{
    struct kernfs_node *node = (struct kernfs_node *)node_address;
    struct kernfs_node *parent = sd_kernfs_parent(node);
    struct sd_item *item = sd_memory_at(place);

    if (!sd_exists(item) || !parent || !sd_append_name(item, sd_kernfs_name(node), SD_CGROUP_PATH_LIMIT))
        return 0;
    return (__u64)parent;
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
