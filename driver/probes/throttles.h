/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * How long CPU quotas hold a thread back.
 *
 * The scheduler has no tracepoint for that, and keeps its run queues from modules. But it throttles a cgroup
 * by taking the group's entity off its parent's queue, which otherwise happens only to an empty group. So
 * whatever time a group spends off that queue while a thread waits in it is throttled time. A group counts as
 * off from when that is seen until one of its threads is next queued or run.
 */
#ifndef SD_PROBES_THROTTLES_H
#define SD_PROBES_THROTTLES_H

#include "numbers.h"

SD_INLINE struct sd_throttle *sd_throttle_of(struct sd_capture *capture, __u32 key)
{
    struct sd_throttle *throttle =
        &sd_settings_of(capture)->schedule.throttles[key * SD_HASH_FACTOR >> (64 - SD_THROTTLE_BITS)];

    SD_KEEP(throttle);
    return throttle;
}

SD_INLINE __u64 sd_time_off(const struct sd_throttle *throttle, __u64 now)
{
    return throttle->total + (throttle->off_since ? now - throttle->off_since : 0);
}

/* Only a group that has been seen held gets an entry, so that the others cannot crowd it out. */
SD_CAPTURE_FILLER(__u32, sd_mark_group, __u32 key, __u32 is_off, __u32 is_held, __u64 now)
{
    struct sd_throttle *throttle = sd_throttle_of(capture, key);

    if (throttle->key != key) {
        if (!is_held)
            return 0;
        *throttle = (struct sd_throttle){.key = key};
    }
    throttle->total = sd_time_off(throttle, now);
    throttle->off_since = is_off ? now : 0;
    return throttle->total / SD_MARK_NS;
}

/* Notes which of the groups above a thread are off their queues, and describes them in `groups`. */
SD_INLINE void sd_observe_groups(struct sd_capture *capture, struct task_struct *task, bool is_queued,
                                 __u64 now, struct sd_groups *groups)
{
    struct sched_entity *entity = &task->se;
    __u32 may_be_held;
    int step;

    groups->depth = 0;
    groups->held_level = 0;
    groups->is_held_alone = sd_is_throttled_alone(task);
    if (!sd_has_cpu_groups())
        return;
    groups->depth = sd_group_count(entity);
    may_be_held = is_queued && SD_FIELD(entity, on_rq);
    SD_LOOP
    for (step = 0; step < SD_GROUP_LIMIT; step++) {
        __u32 key = sd_group_key(entity), is_off;

        entity = sd_group_of(entity);
        if (!entity)
            return;
        is_off = !SD_FIELD(entity, on_rq);
        groups->keys[step] = key;
        groups->marks[step] = SD_WITH_CAPTURE(sd_mark_group, key, is_off, is_off & may_be_held, now);
        if (SD_RARELY(is_off & may_be_held)) {
            groups->held_level = sd_group_count(entity) + 1;
            may_be_held = 0; /* the groups above it may just be empty */
        }
    }
}

/* Sets the record's `throttled` and `level`. The thread may have been moved to another CPU since. */
SD_CAPTURE_FILLER(int, sd_measure_throttling, struct sd_offcpu_record *record, const struct sd_groups *groups)
{
    __u32 step, most = 0;

    if (!sd_exists(record) || !sd_exists(groups))
        return 0;
    record->level = 0;
    SD_LOOP
    for (step = 0; step < SD_GROUP_LIMIT && step < groups->depth; step++) {
        const struct sd_throttle *throttle = sd_throttle_of(capture, groups->keys[step]);
        __s32 rise = sd_time_off(throttle, record->header.time) / SD_MARK_NS - groups->marks[step];

        if (throttle->key == groups->keys[step] && rise > (__s32)most) {
            most = rise;
            record->level = groups->depth - step;
        }
    }
    record->throttled =
        groups->is_held_alone ? record->queued : sd_min((__u64)most * SD_MARK_NS, record->queued);
    return 0;
}

#endif
