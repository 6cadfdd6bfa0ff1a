/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The probes of a thread's life: birth, exec, renaming, switches, signals, page faults and death. */
#ifndef SD_PROBES_THREADS_H
#define SD_PROBES_THREADS_H

#include "call_records.h"
#include "containers.h"
#include "deaths.h"
#include "gate.h"
#include "scope.h"

/* The flags of the PROCESS copy that ends an exit's copy plan. */
SD_INLINE __u32 sd_process_flags(const struct sd_plan *plan)
{
    __u32 flags = 0;
    int index;

    SD_UNROLL
    for (index = 0; index < SD_COPY_LIMIT; index++) {
        if (plan->copies[1][index].kind == SD_COPY_PROCESS)
            flags = plan->copies[1][index].flags;
    }
    return flags;
}

/* For a thread that no call made, and for an exec, which has wiped the registers. */
SD_INLINE void sd_describe_call_without_arguments(struct sd_record *header, __u32 slot)
{
    struct sd_call_record *record = (struct sd_call_record *)header;

    header->abi = SD_ABI_NATIVE;
    header->slot = slot;
    header->number = slot;
    __builtin_memset(record->values, 0, sizeof record->values);
}

/* Finds the call with which the current thread is making a child. False if it is in no such call. */
SD_INLINE bool sd_identify_fork(struct sd_capture *capture, struct sd_call *call)
{
    __u8 role;

    if (SD_FIELD(call->task, flags) & PF_KTHREAD)
        return false;
    call->number = sd_call_number(call->regs);
    sd_identify(capture, call, sd_is_compat_call(call->task, call->regs));
    role = sd_copy_plan_of(capture, call->slot)->role;
    return role == SD_ROLE_CLONE || role == SD_ROLE_FORK;
}

/* The copies before PROCESS: clone3 has its arguments in a struct. */
SD_INLINE sd_place sd_fill_fork_copies(sd_place place, const struct sd_plan *plan,
                                       const struct sd_named_call *record)
{
    const struct sd_copy *copy = &plan->copies[1][0];

    if (copy->kind != SD_COPY_STRUCT)
        return place;
    place = sd_fill_array(place, sd_recorded_value(record, copy->value), copy->limit, 1, copy->limit);
    /* A second STRUCT copy is the pidfd, which only the parent gets. */
    return copy[1].kind == SD_COPY_STRUCT ? sd_fill_empty(place, SD_ITEM_BYTES, SD_SKIPPED) : place;
}

SD_INLINE void sd_on_fork(struct sd_capture *capture, struct task_struct *child)
{
    struct task_struct *creator = sd_current();
    struct sd_call call = {sd_user_registers(creator), creator, .is_exit = true};
    __u32 tid = SD_FIELD(child, pid);
    const struct sd_plan *plan;
    struct sd_writer writer;
    sd_place end;

    /*
     * Every new tid is put in or out of the scope, so a reused one never keeps a dead process's membership.
     */
    if (sd_is_scoped(capture)) {
        bool joins = tid == (__u32)SD_FIELD(child, tgid) && sd_sees(capture, creator);

        sd_set_membership(capture, tid, joins ? SD_INSIDE : SD_OUTSIDE);
    }
    if (!sd_sees(capture, child))
        return;
    sd_forget_container(capture, tid);
    if (!sd_begin(capture, &writer, SD_RECORD_EXIT, tid, true))
        return;
    sd_note_attributes(capture, child);
    if (sd_identify_fork(capture, &call))
        sd_describe_call(writer.record, &call, sd_copy_plan_of(capture, call.slot));
    else
        sd_describe_call_without_arguments(writer.record,
                                           sd_settings_of(capture)->role_slots[SD_ABI_NATIVE][SD_ROLE_CLONE]);
    plan = sd_copy_plan_of(capture, writer.record->slot);
    end = sd_fill_fork_copies(writer.start + sizeof(struct sd_call_record), plan,
                              (struct sd_named_call *)writer.record);
    end = sd_fill_process(end, child, SD_FIELD(creator, pid), sd_process_flags(plan));
    sd_commit(capture, &writer, end);
}

/* Every thread's is taken, whatever the gate would test: a later sample counts from this one. */
SD_INLINE void sd_record_cpu_time(struct sd_capture *capture, struct task_struct *task, __u8 kind)
{
    struct sd_cpu_time_record *record;
    struct sd_writer writer;

    if (!SD_LOAD(sd_settings_of(capture)->gates[SD_RECORD_CPU_TIME]) || !sd_sees(capture, task) ||
        !sd_begin(capture, &writer, kind, SD_FIELD(task, pid), true))
        return;
    record = (struct sd_cpu_time_record *)writer.record;
    record->runtime = SD_FIELD(task, se.sum_exec_runtime);
    record->user = SD_FIELD(task, utime);
    record->system = SD_FIELD(task, stime);
    record->has_exited = SD_FIELD(task, exit_state);
    record->is_exiting = SD_FIELD(task, flags) & PF_EXITING;
    sd_commit(capture, &writer, writer.start + sizeof *record);
}

/* The copies before PROCESS. The exec has unmapped what they point to, so only the file name is given. */
SD_INLINE sd_place sd_fill_exec_copies(sd_place place, const struct sd_plan *plan, const char *file_name)
{
    int index;

    SD_LOOP
    for (index = 0; index < SD_COPY_LIMIT; index++) {
        __u8 kind = plan->copies[1][index].kind;

        if (kind == SD_COPY_END || kind == SD_COPY_PROCESS)
            break;
        if (kind == SD_COPY_STRING && file_name) {
            place = sd_fill_kernel_string(place, (__u64)file_name);
            file_name = NULL;
        } else {
            place = sd_fill_empty(place, SD_ITEM_BYTES, SD_SKIPPED);
        }
    }
    return place;
}

SD_INLINE void sd_on_exec(struct sd_capture *capture, __u32 old_tid, const char *file_name)
{
    const __u16 *slots = sd_settings_of(capture)->role_slots[SD_ABI_NATIVE];
    struct task_struct *task = sd_current();
    const struct sd_plan *plan;
    struct sd_writer writer;
    bool is_execveat;
    sd_place end;

    if (sd_membership(capture, SD_FIELD(task, tgid)) == SD_INSIDE_FROM_EXEC) /* no enter was hooked */
        sd_set_membership(capture, SD_FIELD(task, tgid), SD_INSIDE);
    if (!sd_sees(capture, task))
        return;
    sd_forget_container(capture, SD_FIELD(task, pid));
    sd_release_stopwatch(capture, old_tid);
    is_execveat = sd_unstash(capture, old_tid) == SD_STASHED_EXECVEAT;
    if (!sd_begin(capture, &writer, SD_RECORD_EXIT, SD_FIELD(task, pid), true))
        return;
    sd_note_attributes(capture, task);
    sd_describe_call_without_arguments(writer.record,
                                       is_execveat ? slots[SD_ROLE_EXECVEAT] : slots[SD_ROLE_EXECVE]);
    plan = sd_copy_plan_of(capture, writer.record->slot);
    end = sd_fill_exec_copies(writer.start + sizeof(struct sd_call_record), plan, file_name);
    sd_commit(capture, &writer, sd_fill_process(end, task, old_tid, sd_process_flags(plan)));
    sd_record_cpu_time(capture, task, SD_RECORD_CPU_TIME);
    sd_write_program_mapping(capture);
}

SD_INLINE void sd_on_thread_exit(struct sd_capture *capture)
{
    struct task_struct *task = sd_current();
    struct signal_struct *signal = SD_FIELD(task, signal);
    struct sd_thread_exit_record *record;
    struct sd_writer writer;

    sd_release_stopwatch(capture, SD_FIELD(task, pid));
    sd_record_cpu_time(capture, task, SD_RECORD_CPU_TIME);
    if (!sd_sees(capture, task))
        return;
    sd_check_attributes(capture, task);
    sd_record_death(capture, task);
    if (!sd_begin(capture, &writer, SD_RECORD_THREAD_EXIT, SD_FIELD(task, pid), true))
        return;
    record = (struct sd_thread_exit_record *)writer.record;
    if (SD_FIELD(signal, flags) & SIGNAL_GROUP_EXIT)
        record->status = SD_FIELD(signal, group_exit_code);
    else
        record->status = SD_FIELD(task, exit_code);
    record->reaper_tid = sd_reaper_of(sd_current_address());
    sd_commit(capture, &writer, writer.start + sizeof *record);
}

SD_INLINE void sd_on_rename(struct sd_capture *capture, struct task_struct *task, const char *name)
{
    struct sd_rename_record *record;
    struct sd_writer writer;

    if (SD_FIELD(task, flags) & PF_KTHREAD || sd_is_in_exec(task) || !sd_sees(capture, task) ||
        !sd_begin(capture, &writer, SD_RECORD_RENAME, SD_FIELD(task, pid), true))
        return;
    record = (struct sd_rename_record *)writer.record;
    __builtin_memset(record->name, 0, sizeof record->name);
    sd_read_name(record->name, name, sizeof record->name);
    sd_commit(capture, &writer, writer.start + sizeof *record);
}

/* The current thread is the one that gives up the CPU. */
SD_INLINE void sd_on_switch(struct sd_capture *capture, struct task_struct *next)
{
    __u64 gate = SD_LOAD(sd_settings_of(capture)->gates[SD_RECORD_SWITCH]);
    struct sd_switch_record *record;
    struct task_struct *task;
    struct sd_writer writer;
    __u32 tid, next_tid;

    sd_watch_sleeps(capture, next);
    if (SD_LOAD(sd_settings_of(capture)->gates[SD_RECORD_CPU_TIME])) {
        task = sd_current();
        if (SD_RARELY(SD_FIELD(task, flags) & PF_EXITING))
            sd_record_cpu_time(capture, task, SD_RECORD_LATE_CPU_TIME);
    }
    if (!gate)
        return;
    task = sd_current();
    if (!sd_thread_passes(capture, gate, task))
        return;
    tid = SD_FIELD(task, pid);
    next_tid = SD_FIELD(next, pid);
    if (!sd_sees(capture, task))
        tid = 0;
    /* Switches between the idle thread and the reader would keep the reader awake for ever. */
    if (!tid && !(next_tid && sd_sees(capture, next)))
        return;
    if (!sd_begin(capture, &writer, SD_RECORD_SWITCH, tid, false))
        return;
    record = (struct sd_switch_record *)writer.record;
    if (tid)
        sd_describe_memory(&record->memory, task);
    else
        record->memory = (struct sd_memory){0};
    record->next_tid = next_tid;
    sd_commit(capture, &writer, writer.start + sizeof *record);
}

/* Starts a record about the current thread if its gate lets it through. */
SD_INLINE bool sd_begin_if_wanted(struct sd_capture *capture, struct sd_writer *writer, __u8 kind)
{
    __u64 gate = SD_LOAD(sd_settings_of(capture)->gates[kind]);
    struct task_struct *task = sd_current();

    if (!gate || !sd_sees(capture, task) || !sd_thread_passes(capture, gate, task))
        return false;
    if (kind == SD_RECORD_SIGNAL) {
        sd_check_attributes(capture, task);
        sd_consider_signal_stack(capture);
    }
    return sd_begin(capture, writer, kind, SD_FIELD(task, pid), false);
}

SD_INLINE void sd_describe_signal(struct sd_signal_record *record, int signal, struct kernel_siginfo *info)
{
    int code = SD_READ(info, si_code);
    bool is_of_child = signal == SIGCHLD && code > 0 && code != SI_KERNEL;

    record->has_info = true;
    record->code = code;
    if (code == SI_USER || code == SI_QUEUE || code == SI_TKILL || code == SI_MESGQ || is_of_child)
        record->sender_pid = SD_READ(info, _sifields._kill._pid);
    if (is_of_child)
        record->detail = SD_READ(info, _sifields._sigchld._status);
    else if (code > 0 && code != SI_KERNEL)
        record->detail = (unsigned long)SD_READ(info, _sifields._sigfault._addr);
}

SD_INLINE void sd_on_signal(struct sd_capture *capture, int signal, struct kernel_siginfo *info)
{
    struct sd_signal_record *record;
    struct sd_writer writer;

    if (!sd_begin_if_wanted(capture, &writer, SD_RECORD_SIGNAL))
        return;
    record = (struct sd_signal_record *)writer.record;
    record->signal = signal;
    record->sender_pid = 0;
    record->has_info = false;
    record->code = 0;
    record->detail = 0;
    /* SEND_SIG_NOINFO and SEND_SIG_PRIV are 0 and 1. */
    if ((__u64)info > 1)
        sd_describe_signal(record, signal, info);
    if (signal == SIGKILL)
        sd_unmask_fatal_signal(capture, record);
    sd_commit(capture, &writer, writer.start + sizeof *record);
}

SD_INLINE void sd_on_page_fault(struct sd_capture *capture, __u64 address, __u64 ip, __u64 error)
{
    struct sd_page_fault_record *record;
    struct sd_writer writer;

    /*
     * With faults disabled, as in a probe's own reads, no page is brought in, so the fault is not recorded.
     */
    if (SD_FIELD(sd_current(), pagefault_disabled) ||
        !sd_begin_if_wanted(capture, &writer, SD_RECORD_PAGE_FAULT))
        return;
    record = (struct sd_page_fault_record *)writer.record;
    record->address = address;
    record->ip = ip;
    record->error = error;
    sd_commit(capture, &writer, writer.start + sizeof *record);
}

#endif
