/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* A thread's control groups. */
#ifndef SD_PROBES_CGROUPS_H
#define SD_PROBES_CGROUPS_H

#include "files.h"

#define SD_CONTROLLER_LIMIT 16
#define SD_CGROUP_DEPTH_LIMIT 32
#define SD_CGROUP_PATH_LIMIT 1024

/* The state of a controller, if it has a v1 hierarchy. */
SD_INLINE struct cgroup_subsys_state *sd_v1_controller(struct css_set *set, int index)
{
    struct cgroup_subsys_state *state = sd_controller_state(set, index);

    if (!state || SD_READ(SD_READ(state, cgroup), root) == SD_READ(SD_READ(set, dfl_cgrp), root))
        return NULL;
    return state;
}

SD_FILLER sd_place sd_fill_cgroup(sd_place place, __u64 cgroup_address, __u64 controller_name)
{
    struct sd_item *item = sd_open_item(place, SD_ITEM_CGROUP);
    struct kernfs_node *node = SD_READ((struct cgroup *)cgroup_address, kn);
    int depth;

    if (!sd_exists(item))
        return place;
    sd_bytes(item)[0] = '\0';
    if (controller_name)
        sd_append_name(item, (const char *)controller_name, SD_CGROUP_PATH_LIMIT);
    else
        item->size = 1;
    SD_LOOP
    for (depth = 0; depth < SD_CGROUP_DEPTH_LIMIT; depth++) {
        struct kernfs_node *parent = sd_kernfs_parent(node);

        if (!parent)
            return sd_after(place, item);
        if (!sd_append_name(item, sd_kernfs_name(node), SD_CGROUP_PATH_LIMIT))
            break;
        node = parent;
    }
    item->marks |= SD_TRUNCATED;
    return sd_after(place, item);
}

SD_FILLER sd_place sd_fill_cgroups(sd_place place, __u64 set_address)
{
    struct css_set *set = (struct css_set *)set_address;
    int index;

    place = sd_fill_cgroup(place, (__u64)SD_READ(set, dfl_cgrp), 0);
    SD_LOOP
    for (index = 0; index < SD_CONTROLLER_LIMIT; index++) {
        struct cgroup_subsys_state *state = sd_v1_controller(set, index);

        if (state)
            place = sd_fill_cgroup(place, (__u64)SD_READ(state, cgroup),
                                   (__u64)SD_READ(SD_READ(state, ss), legacy_name));
    }
    return place;
}

#endif
