/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Memory cgroups, each by the address of its state. A kernel may be built without them. */
#ifndef SD_COMPAT_MEMORY_CGROUPS_H
#define SD_COMPAT_MEMORY_CGROUPS_H

#include <linux/memcontrol.h>

#define sd_parent_cgroup(group) ((__u64)((struct cgroup_subsys_state *)(group))->parent)

#ifdef CONFIG_MEMCG

#define sd_memory_cgroup_of(task) ((__u64)sd_controller_state(sd_cgroups_of(task), memory_cgrp_id))
/* In pages. */
#define sd_memory_limit(group) READ_ONCE(((struct mem_cgroup *)(group))->memory.max)

/* The pages that are left below its limit; all ones if that limit has never called the OOM killer. */
SD_INLINE __u64 sd_room_after_oom(__u64 group)
{
    struct mem_cgroup *whole = (struct mem_cgroup *)group;
    __u64 limit = sd_memory_limit(group), usage = page_counter_read(&whole->memory);

    if (!atomic_long_read(&whole->memory_events_local[MEMCG_OOM]))
        return ~0ULL;
    return usage < limit ? limit - usage : 0;
}

#else

#define sd_memory_cgroup_of(task) 0
#define sd_memory_limit(group) 0
#define sd_room_after_oom(group) ~0ULL

#endif

#endif
