/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Why threads are off their CPUs. A thread leaves a CPU, may sleep until it is woken, is queued, and arrives
 * on a CPU again. One record then tells all of that, if either part was long.
 *
 * Short waits are sampled by time. Each thread adds them up, and the one that brings the sum to
 * SD_LONG_WAIT_NS is reported as if it had lasted that long. So the totals are right, a cause is named in
 * proportion to its time, and a thread makes a bounded number of records a second however often it switches.
 */
#ifndef SD_PROBES_SCHEDULE_H
#define SD_PROBES_SCHEDULE_H

#include "connections.h"
#include "gate.h"
#include "rivals.h"
#include "scope.h"
#include "throttles.h"

SD_INLINE __u64 sd_schedule_gate(struct sd_capture *capture)
{
    return SD_LOAD(sd_settings_of(capture)->gates[SD_RECORD_OFFCPU]);
}

SD_INLINE bool sd_is_followed(struct sd_capture *capture, __u64 gate, struct task_struct *task)
{
    return !(SD_FIELD(task, flags) & PF_KTHREAD) && sd_sees(capture, task) &&
           sd_thread_passes(capture, gate, task);
}

SD_INLINE struct sd_waiter *sd_waiter_at(struct sd_capture *capture, __u64 index)
{
    struct sd_waiter *waiter;

    SD_OPAQUE(index);
    waiter = &sd_settings_of(capture)->schedule.waiters[index % SD_WAITER_COUNT];
    SD_KEEP(waiter);
    return waiter;
}

SD_INLINE void sd_give_waiter(struct sd_capture *capture, __u64 index, __u32 tid)
{
    SD_OPAQUE(index);
    sd_settings_of(capture)
        ->schedule.owners[index % SD_WAITER_SETS][index / SD_WAITER_SETS % SD_WAITER_WAYS] = tid;
}

/* The index of a thread's waiter. Unless it `may_take` a new one, that is SD_WAITER_COUNT if it has none. */
SD_CAPTURE_FILLER(__u32, sd_waiter_index, __u32 tid, __u32 may_take)
{
    const struct sd_schedule *schedule = &sd_settings_of(capture)->schedule;
    __u32 index = sd_find_waiter(schedule, tid, tid);

    if (index < SD_WAITER_COUNT || !may_take)
        return index;
    index = sd_find_waiter(schedule, tid, 0);
    if (index >= SD_WAITER_COUNT) /* another thread loses its own */
        index = tid % SD_WAITER_COUNT;
    sd_give_waiter(capture, index, tid);
    *sd_waiter_at(capture, index) = (struct sd_waiter){.phase = SD_ASLEEP};
    return index;
}

SD_INLINE void sd_describe_sleep(struct sd_capture *capture, struct task_struct *task, __u32 state,
                                 struct sd_sleep_cause *sleep)
{
    const struct pt_regs *regs = sd_user_registers(task);
    struct sd_call call = {regs, task, .number = sd_call_number(regs)};
    bool is_compat = sd_is_compat_call(task, regs);
    const struct sd_plan *plan;

    *sleep = (struct sd_sleep_cause){.fd = -1, .reason = SD_SLEEP_STOPPED};
    if (state & (__TASK_STOPPED | __TASK_TRACED))
        return;
    if (call.number == ~0U) { /* any way into the kernel but a call leaves that */
        if (!sd_is_frozen(task))
            sleep->reason = SD_SLEEP_IN_FAULT;
        return;
    }
    sleep->reason =
        state & TASK_UNINTERRUPTIBLE && sd_is_in_iowait(task) ? SD_SLEEP_ON_DISK : SD_SLEEP_IN_CALL;
    sd_identify(capture, &call, is_compat);
    plan = sd_copy_plan_of(capture, call.slot);
    if (plan->role == SD_ROLE_SOCKETCALL)
        return;
    sleep->type = plan->type;
    sleep->first = sd_register(regs, is_compat, 0);
    sleep->second = sd_register(regs, is_compat, 1);
    sleep->third = sd_register(regs, is_compat, 2);
    if (plan->descriptors[0] == 0)
        sleep->fd = sleep->first;
}

/* Runs in the waker's context, while the thread still has the state in which it slept. */
SD_INLINE void sd_on_waking(struct sd_capture *capture, struct task_struct *task)
{
    __u64 gate = sd_schedule_gate(capture);
    struct sd_waiter *waiter;

    if (!gate || !sd_is_followed(capture, gate, task))
        return;
    waiter = sd_waiter_at(capture, SD_WITH_CAPTURE(sd_waiter_index, SD_FIELD(task, pid), true));
    waiter->waker_tid = SD_FIELD(sd_current(), pid);
    if (SD_RARELY(!waiter->left_at))
        sd_describe_sleep(capture, task, sd_task_state(task), &waiter->sleep);
}

/* Runs once the thread is queued, perhaps on another CPU than the waker's. */
SD_INLINE void sd_on_woken(struct sd_capture *capture, struct task_struct *task, bool is_new)
{
    __u64 gate = sd_schedule_gate(capture), now;
    struct sd_waiter *waiter;
    __u32 index;

    if (!gate || (is_new && !sd_is_followed(capture, gate, task)))
        return;
    index = SD_WITH_CAPTURE(sd_waiter_index, SD_FIELD(task, pid), is_new);
    waiter = sd_waiter_at(capture, index);
    if (index >= SD_WAITER_COUNT || (!is_new && waiter->phase != SD_ASLEEP))
        return;
    now = sd_now();
    if (is_new)
        *waiter = (struct sd_waiter){.left_at = now};
    waiter->ready_at = now;
    waiter->phase = SD_QUEUED;
    sd_observe_groups(capture, task, true, now, &waiter->groups);
}

SD_INLINE struct sd_runs *sd_runs_here(struct sd_capture *capture)
{
    return &sd_settings_of(capture)->schedule.cpus[sd_cpu() % SD_CPU_COUNT];
}

/* For the current thread. Any thread's leaving can show a quota that holds back a followed one too. */
SD_CAPTURE_FILLER(int, sd_note_leaving, struct sd_groups *groups, __u64 gate, __u32 is_preempted, __u64 now)
{
    struct task_struct *task = sd_current();
    __u32 state = is_preempted ? 0 : sd_task_state(task), pid = SD_FIELD(task, tgid), index;
    struct sd_waiter *waiter;
    bool is_followed;

    if (!sd_exists(groups))
        return 0;
    sd_note_run(sd_runs_here(capture), pid == sd_settings_of(capture)->own_pid ? SD_NO_PID : pid, now);
    sd_observe_groups(capture, task, !state, now, groups);
    is_followed = !SD_FIELD(task, exit_state) && sd_is_followed(capture, gate, task);
    index = SD_WITH_CAPTURE(sd_waiter_index, SD_FIELD(task, pid), is_followed);
    if (!is_followed) {
        if (index < SD_WAITER_COUNT)
            sd_give_waiter(capture, index, 0);
        return 0;
    }
    waiter = sd_waiter_at(capture, index);
    waiter->left_at = waiter->ready_at = now;
    waiter->phase = state ? SD_ASLEEP : SD_QUEUED;
    if (state)
        sd_describe_sleep(capture, task, state, &waiter->sleep);
    else
        waiter->groups = *groups;
    return 0;
}

/* How much of a wait to report now. */
SD_INLINE __u64 sd_weigh_wait(__u64 length, struct sd_sampler *sampler, __u32 *count)
{
    *count = length != 0;
    if (length >= SD_LONG_WAIT_NS)
        return length;
    sampler->sum += length;
    sampler->count += *count;
    *count = 0;
    if (sampler->sum < SD_LONG_WAIT_NS)
        return 0;
    *count = sampler->count;
    *sampler = (struct sd_sampler){sampler->sum - SD_LONG_WAIT_NS, 0};
    return SD_LONG_WAIT_NS;
}

SD_CAPTURE_FILLER(int, sd_note_arriving, __u32 tid, __u64 now)
{
    __u32 index = SD_WITH_CAPTURE(sd_waiter_index, tid, false), sleep_count = 1, queue_count;
    struct sd_waiter *waiter = sd_waiter_at(capture, index);
    __u64 ready_at = sd_min(waiter->ready_at, now), asleep = SD_UNKNOWN_SLEEP, queued;
    bool was_queued = waiter->phase == SD_QUEUED;
    struct sd_offcpu_record *record;
    struct sd_writer writer;

    if (index >= SD_WAITER_COUNT)
        return 0;
    waiter->phase = SD_RUNNING;
    if (!was_queued)
        return 0;
    if (waiter->left_at)
        asleep =
            sd_weigh_wait(ready_at - sd_min(waiter->left_at, ready_at), &waiter->short_sleeps, &sleep_count);
    queued = sd_weigh_wait(now - ready_at, &waiter->short_queues, &queue_count);
    if (!(asleep | queued) || !sd_reserve(capture, &writer, SD_RECORD_OFFCPU, tid, false))
        return 0;
    if (asleep >= SD_SLOW_ANSWER_NS)
        *sd_checks_left(capture, tid) = SD_CONNECTION_CHECKS;
    record = (struct sd_offcpu_record *)writer.record;
    record->header.time = now;
    record->asleep = asleep;
    record->queued = queued;
    record->sleep = waiter->sleep;
    record->sleep_count = sleep_count;
    record->queue_count = queue_count;
    record->waker_tid = waiter->waker_tid;
    record->rival_pid = sd_rival_since(sd_runs_here(capture), ready_at, now);
    record->is_ongoing = false;
    SD_WITH_CAPTURE(sd_measure_throttling, record, &waiter->groups);
    sd_commit(capture, &writer, writer.start + sizeof *record);
    return 0;
}

/* The current thread gives its CPU to `next`. */
SD_INLINE void sd_on_handover(struct sd_capture *capture, bool is_preempted, struct task_struct *next)
{
    __u64 gate = sd_schedule_gate(capture), now;
    struct sd_groups groups = {0};

    if (!gate)
        return;
    now = sd_now();
    SD_WITH_CAPTURE(sd_note_leaving, &groups, gate, is_preempted, now);
    if (!SD_FIELD(next, pid)) /* the idle thread */
        return;
    sd_observe_groups(capture, next, false, now, &groups);
    SD_WITH_CAPTURE(sd_note_arriving, SD_FIELD(next, pid), now);
}

#endif
