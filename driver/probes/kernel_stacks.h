/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The kernel stack at a call's exit says nothing. So it is saved when a thread comes back to a CPU after a
 * long sleep, and the exit takes that of its call's longest.
 */
#ifndef SD_PROBES_KERNEL_STACKS_H
#define SD_PROBES_KERNEL_STACKS_H

#include "gate.h"
#include "scope.h"
#include "stack_rate.h"

SD_INLINE struct sd_thread_times *sd_times_of(struct sd_capture *capture, __u32 tid)
{
    return &sd_stacks_of(capture)->times[tid % SD_THREAD_TIMES_COUNT];
}

SD_INLINE struct sd_sleep *sd_sleep_of(struct sd_capture *capture, __u32 tid)
{
    return &sd_stacks_of(capture)->sleeps[tid % SD_SLEEP_COUNT];
}

/* For an enter that is recorded at once, and so has no stopwatch. */
SD_INLINE void sd_note_call_start(struct sd_capture *capture, __u32 tid)
{
    struct sd_thread_times *times = sd_times_of(capture, tid);
    struct sd_sleep *sleep = sd_sleep_of(capture, tid);

    times->entered_at = sd_now();
    times->entered_tid = tid;
    if (SD_LOAD(sleep->tid) == tid) /* another thread may take `times` before the exit */
        SD_STORE(sleep->tid, 0);
}

/* When the thread's call began, or some earlier time. */
SD_INLINE __u64 sd_call_start(struct sd_capture *capture, __u32 tid)
{
    const struct sd_thread_times *times = sd_times_of(capture, tid);
    const struct sd_stopwatch *watch = sd_stopwatch_of(capture, tid);
    __u64 recorded = times->entered_tid == tid ? times->entered_at : 0;
    __u64 held = watch->owner == tid ? watch->start : 0;

    return recorded > held ? recorded : held;
}

/* Returns the number of frames: 0 if the thread's call has no saved sleep. */
SD_INLINE __u32 sd_take_sleep(struct sd_capture *capture, __u64 *frames, __u32 tid)
{
    struct sd_sleep *sleep = sd_sleep_of(capture, tid);
    __u32 count = SD_LOAD(sleep->frame_count);

    if (SD_LOAD(sleep->tid) != tid || sleep->woke_at < sd_call_start(capture, tid))
        return 0;
    sd_peek(frames, sleep->frames, sizeof sleep->frames);
    sd_order_reads(); /* pairs with sd_save_sleep(), which another thread may be running on this entry */
    if (SD_LOAD(sleep->tid) != tid)
        return 0;
    SD_STORE(sleep->tid, 0);
    return count;
}

SD_INLINE bool sd_exit_may_get_stack(struct sd_capture *capture, struct task_struct *task)
{
    const struct pt_regs *regs = sd_user_registers(task);
    __u64 number = sd_call_number(regs), gate;

    if (number >= SD_NUMBER_LIMIT) /* as it is outside any call */
        return false;
    number += sd_is_compat_call(task, regs) ? SD_SLOT(SD_ABI_COMPAT, 0) : 0;
    gate = SD_LOAD(sd_stacks_of(capture)->call_gates[1][sd_valid_slot(number)]);
    return gate && sd_thread_passes(capture, gate, task);
}

/* The thread has yet to run again, so its kernel stack is still that of its sleep. */
SD_INLINE void sd_save_sleep(struct sd_capture *capture, struct task_struct *task, __u64 now)
{
    const struct sd_stacks *stacks = sd_stacks_of(capture);
    __u32 tid = SD_FIELD(task, pid);
    const struct sd_thread_times *times = sd_times_of(capture, tid);
    struct sd_sleep *sleep = sd_sleep_of(capture, tid);
    __u64 start = sd_call_start(capture, tid);
    __u64 length = now - (times->left_tid == tid ? times->left_at : start);

    if (length < stacks->least_sleep && now - start < stacks->least_duration)
        return;
    if (sleep->tid == tid && sleep->woke_at > start && sleep->length >= length)
        return;
    if (!sd_exit_may_get_stack(capture, task) ||
        !sd_can_pay_for_stack(capture, sd_is_rare_site(capture, task, now), now))
        return;
    SD_STORE(sleep->tid, tid);
    sd_order_writes(); /* pairs with sd_take_sleep() */
    sleep->frame_count = sd_save_kernel_stack(task, sleep->frames, SD_KERNEL_FRAMES);
    sleep->woke_at = now;
    sleep->length = length;
}

/* At a switch from the current thread to `next`. */
SD_INLINE void sd_watch_sleeps(struct sd_capture *capture, struct task_struct *next)
{
    struct task_struct *task;
    __u64 now;

    if (!SD_LOAD(sd_settings_of(capture)->gates[SD_RECORD_STACK_COPY]))
        return;
    task = sd_current();
    now = sd_now();
    if (SD_FIELD(task, mm) && sd_sees(capture, task)) {
        struct sd_thread_times *times = sd_times_of(capture, SD_FIELD(task, pid));

        times->left_tid = SD_FIELD(task, pid);
        times->left_at = now;
    }
    if (SD_FIELD(next, mm) && sd_sees(capture, next))
        sd_save_sleep(capture, next, now);
}

#endif
