/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * From Linux 7.0 a raw tracepoint's program can be preempted, and the kernel then skips it for every other
 * thread on that CPU. perf still runs its programs with preemption off, so libscap prefers these to their
 * namesakes in probes.c. Each gets the trace event's record. They are attached in the same order as those.
 */
#ifndef SD_BPF_UNPREEMPTIBLE_H
#define SD_BPF_UNPREEMPTIBLE_H

/* With any other result, other users of perf would lose the event. */
#define SD_PASS_ON 1

extern struct task_struct *bpf_task_from_pid(int tid) __ksym;
extern void bpf_task_release(struct task_struct *task) __ksym;

/* The event's address as what the verifier takes for a plain number, which can be passed to a filler. */
SD_INLINE const char *sd_untyped(void *event)
{
    const char *record;

    sd_peek(&record, &event, sizeof record);
    return record;
}

SEC("tracepoint/sched/sched_process_fork") int on_perf_fork(struct trace_event_raw_sched_process_fork *event)
{
    /* The child has not run yet, so it cannot have exited. */
    struct task_struct *child = bpf_task_from_pid(event->child_pid);

    if (child) {
        sd_on_fork(capture, child);
        bpf_task_release(child);
    }
    return SD_PASS_ON;
}

SEC("tracepoint/sched/sched_process_exec") int on_perf_exec(struct trace_event_raw_sched_process_exec *event)
{
    sd_on_exec(capture, event->old_pid, sd_untyped(event) + (__u16)event->__data_loc_filename);
    return SD_PASS_ON;
}

SEC("tracepoint/sched/sched_process_exit") int on_perf_thread_exit(void *event)
{
    sd_on_thread_exit(capture);
    return SD_PASS_ON;
}

SEC("tracepoint/task/task_rename") int on_perf_rename(struct trace_event_raw_task_rename *event)
{
    const char *name = sd_untyped(event) + SD_OFFSET_OF(struct trace_event_raw_task_rename, newcomm);
    struct task_struct *task = bpf_task_from_pid(event->pid);

    if (task) {
        sd_on_rename(capture, task, name);
        bpf_task_release(task);
    }
    return SD_PASS_ON;
}

SEC("tracepoint/raw_syscalls/sys_exit") int on_perf_exit(struct trace_event_raw_sys_exit *event)
{
    sd_on_exit(capture, sd_user_registers(sd_current()), event->id, event->ret);
    return SD_PASS_ON;
}

SEC("tracepoint/raw_syscalls/sys_enter") int on_perf_enter(struct trace_event_raw_sys_enter *event)
{
    sd_on_enter(capture, sd_user_registers(sd_current()), event->id);
    return SD_PASS_ON;
}

#endif
