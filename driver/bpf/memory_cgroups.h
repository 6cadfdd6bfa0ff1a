/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Memory cgroups, each by the address of its state. compat/memory_cgroups.h is the module's version. */
#ifndef SD_BPF_MEMORY_CGROUPS_H
#define SD_BPF_MEMORY_CGROUPS_H

enum cgroup_subsys_id {
    memory_cgrp_id
};
enum memcg_memory_event {
    MEMCG_OOM
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct page_counter {
    struct {
        __s64 counter;
    } usage;
    unsigned long max;
};

struct mem_cgroup {
    struct page_counter memory;
    struct {
        __s64 counter;
    } memory_events_local[1];
};

#pragma clang attribute pop

#define SD_HAS_MEMORY_CGROUPS bpf_core_enum_value_exists(enum cgroup_subsys_id, memory_cgrp_id)

SD_INLINE __u64 sd_memory_cgroup_of(struct task_struct *task)
{
    if (!SD_HAS_MEMORY_CGROUPS)
        return 0;
    return (__u64)sd_controller_state(sd_cgroups_of(task),
                                      bpf_core_enum_value(enum cgroup_subsys_id, memory_cgrp_id));
}

#define sd_parent_cgroup(group) ((__u64)SD_READ((struct cgroup_subsys_state *)(group), parent))

SD_FILLER __u64 sd_memory_limit(__u64 group)
{
    return SD_HAS_MEMORY_CGROUPS ? SD_READ((struct mem_cgroup *)group, memory.max) : 0;
}

SD_FILLER __u64 sd_room_after_oom(__u64 group)
{
    __u64 ooms = 0, limit = sd_memory_limit(group), usage;

    if (!SD_HAS_MEMORY_CGROUPS)
        return ~0ULL;
    (void)sd_peek(&ooms,
                  (char *)group + SD_OFFSET_OF(struct mem_cgroup, memory_events_local) +
                      bpf_core_enum_value(enum memcg_memory_event, MEMCG_OOM) * sizeof ooms,
                  sizeof ooms);
    usage = SD_READ((struct mem_cgroup *)group, memory.usage.counter);
    return !ooms ? ~0ULL : usage < limit ? limit - usage : 0;
}

#endif
