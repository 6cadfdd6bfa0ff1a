/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Why a process died. By the time that a fatal signal is delivered, the kernel has turned it into a SIGKILL
 * from nobody. So its source is noted when it is sent, and looked up at the delivery and at the death.
 */
#ifndef SD_PROBES_DEATHS_H
#define SD_PROBES_DEATHS_H

#include "process.h"
#include "ring.h"
#include "scope.h"

/* Signal numbers are the same on x86 and arm. */
#define SD_SIGNAL_BIT(number) (1ULL << ((number)-1))
#define SD_HARMLESS_SIGNALS 0x087f0000ULL /* CHLD, CONT, STOP, TSTP, TTIN, TTOU, URG, WINCH */
#define SD_CORE_SIGNALS 0x418004fcULL     /* QUIT, ILL, TRAP, ABRT, BUS, FPE, SEGV, XCPU, XFSZ, SYS */
#define SD_FAULT_SIGNALS 0x000004d8ULL    /* ILL, TRAP, BUS, FPE, SEGV */
#define SD_SIGNAL_OF_STATUS(status) ((status)&0x7f)

#define SD_OOM_GROUP_KILL_NS 1000000000ULL

SD_INLINE bool sd_is_among(__u64 signals, int signal)
{
    return signal > 0 && signal <= 64 && signals & SD_SIGNAL_BIT(signal);
}

/* The start time tells a process from an earlier one with its pid. */
SD_INLINE __u64 sd_signal_key(struct task_struct *task, int signal)
{
    struct task_struct *leader = SD_FIELD(task, group_leader);

    return (SD_FIELD(leader, start_boottime) + SD_FIELD(task, tgid)) << 8 | (__u8)signal;
}

SD_INLINE struct sd_sent_signal *sd_sent_signal_of(struct sd_capture *capture, struct task_struct *task,
                                                   int signal)
{
    __u64 index = ((__u32)SD_FIELD(task, tgid) + (__u32)signal * 331) % SD_SENT_SIGNAL_COUNT;

    return &sd_settings_of(capture)->deaths.sent[index];
}

SD_INLINE void sd_name_process(__u64 *name, struct task_struct *task)
{
    struct task_struct *leader = SD_FIELD(task, group_leader);

    name[0] = sd_name_word(leader, 0);
    name[1] = sd_name_word(leader, 1);
}

SD_INLINE void sd_describe_sender(struct sd_capture *capture, struct sd_signal_source *source)
{
    struct task_struct *task = sd_current(), *parent = SD_FOLLOW(task, real_parent);

    source->origin = SD_FROM_PROCESS;
    source->tid = SD_FIELD(task, pid);
    source->pid = SD_FIELD(task, tgid);
    source->uid = SD_READ(SD_READ_FOLLOW(task, cred), euid.val);
    source->parent_pid = SD_FIELD(parent, tgid);
    if (sd_sees(capture, task))
        sd_name_process(source->name, task);
    if (sd_sees(capture, parent))
        sd_name_process(source->parent_name, parent);
}

/*
 * No tracepoint says whose limit an OOM kill is for. But the kernel has just counted an OOM event in that
 * cgroup, which holds the victim and is still full, unless this kill is one of a series for the whole group.
 */
SD_INLINE void sd_find_full_cgroup(struct sd_deaths *deaths, struct sd_signal_source *source,
                                   struct task_struct *victim)
{
    __u64 group = sd_memory_cgroup_of(victim), least_room = ~0ULL, killer = SD_FIELD(sd_current(), pid);
    int level;

    source->oom_origin = SD_FROM_OOM_OF_MACHINE;
    SD_LOOP
    for (level = 0; level < SD_CGROUP_DEPTH_LIMIT && group; level++) {
        __u64 room = sd_room_after_oom(group);

        if (room < least_room) {
            least_room = room;
            source->oom_origin = SD_FROM_OOM;
            source->oom_level = level;
            source->oom_limit_kb = sd_memory_limit(group) * sd_page_kb();
        }
        group = sd_parent_cgroup(group);
    }
    if (source->oom_origin == SD_FROM_OOM_OF_MACHINE ||
        (least_room * sd_page_kb() > source->oom_limit_kb / 8 &&
         (deaths->last_oom_killer != killer || sd_now() - deaths->last_oom_time > SD_OOM_GROUP_KILL_NS)))
        return;
    source->oom_origin = SD_FROM_OOM_OF_CGROUP;
    deaths->last_oom_killer = killer;
    deaths->last_oom_time = sd_now();
}

/* `info_address` is that of a siginfo, or SEND_SIG_NOINFO or SEND_SIG_PRIV, which are 0 and 1. */
SD_INLINE void sd_note_signal(struct sd_capture *capture, int signal, __u64 info_address,
                              struct task_struct *task, bool is_for_group)
{
    struct kernel_siginfo *info = (struct kernel_siginfo *)info_address;
    struct sd_sent_signal *sent = sd_sent_signal_of(capture, task, signal);
    bool is_own = SD_FIELD(sd_current(), tgid) == SD_FIELD(task, tgid), is_from_process;
    __u64 key = sd_signal_key(task, signal);
    int code = SI_KERNEL;

    /*
     * With no siginfo, the kernel acts for the current process, as in cgroup.kill and in later kernels'
     * kill(). But one that is for the current thread alone, such as SIGPIPE, was not asked for.
     */
    if (info_address > 1)
        code = SD_READ(info, si_code);
    else if (!info_address && (!is_own || is_for_group))
        code = SI_USER;
    is_from_process = code == SI_USER || code == SI_QUEUE || code == SI_TKILL;
    /* A handler that cleans up and raises its signal again is not the cause. */
    if (is_from_process && is_own && SD_LOAD(sent->key) == key)
        return;

    sd_exchange(&sent->key, 0); /* orders the writes below; pairs with the barriers in sd_recall_signal() */
    __builtin_memset(&sent->source, 0, sizeof sent->source);
    sent->source.origin = SD_FROM_KERNEL;
    if (is_from_process) {
        struct signal_struct *sender = SD_FIELD(sd_current(), signal);

        sd_describe_sender(capture, &sent->source);
        sent->source.virtual_pid =
            sd_pid_number_in(SD_READ(sender, pids[PIDTYPE_TGID]), sd_pid_namespace(task));
    } else if (sd_is_among(SD_FAULT_SIGNALS, signal) && code > 0 && code != SI_KERNEL) {
        sent->source.origin = SD_FROM_FAULT;
        sent->source.tid = SD_FIELD(task, pid);
        sent->source.address = (__force __u64)SD_READ(info, _sifields._sigfault._addr);
    } else if (signal == SIGKILL) {
        sd_find_full_cgroup(&sd_settings_of(capture)->deaths, &sent->source, task);
    }
    sd_store_release(&sent->key, key); /* pairs with the same */
}

/* In the sender's context or an interrupt, under the lock that the receiver needs to take the signal. */
SD_INLINE void sd_on_signal_sent(struct sd_capture *capture, int signal, struct kernel_siginfo *info,
                                 struct task_struct *task, bool is_for_group, int outcome)
{
    if (sd_is_among(SD_HARMLESS_SIGNALS, signal) || outcome == TRACE_SIGNAL_IGNORED ||
        outcome == TRACE_SIGNAL_ALREADY_PENDING || !sd_sees(capture, task))
        return;
    sd_pin();
    sd_note_signal(capture, signal, SD_ADDRESS(info), task, is_for_group);
    sd_unpin();
}

/* Gives what was noted of a signal to the current process, or zeros. */
SD_INLINE void sd_recall_signal(struct sd_capture *capture, int signal, struct sd_signal_source *source)
{
    const struct sd_sent_signal *sent = sd_sent_signal_of(capture, sd_current(), signal);
    __u64 key = sd_signal_key(sd_current(), signal), before = SD_LOAD(sent->key);

    sd_order_reads();
    *source = sent->source;
    sd_order_reads();
    if (!signal || before != key || SD_LOAD(sent->key) != key)
        __builtin_memset(source, 0, sizeof *source);
}

/*
 * The kernel ends a process by giving each thread a SIGKILL with no information. If that is for another
 * signal, this puts that one in the record. One that dumps core has been delivered as itself.
 */
SD_INLINE void sd_unmask_fatal_signal(struct sd_capture *capture, struct sd_signal_record *record)
{
    struct task_struct *task = sd_current();
    struct signal_struct *shared = SD_FIELD(task, signal);
    int signal = SD_SIGNAL_OF_STATUS(SD_FIELD(shared, group_exit_code));
    const struct sd_sent_signal *sent = sd_sent_signal_of(capture, task, signal);

    if (!(SD_FIELD(shared, flags) & SIGNAL_GROUP_EXIT) || !signal || sd_is_among(SD_CORE_SIGNALS, signal))
        return;
    record->signal = signal;
    if (SD_LOAD(sent->key) == sd_signal_key(task, signal))
        record->sender_pid = sent->source.virtual_pid;
}

SD_INLINE sd_place sd_fill_full_cgroup(sd_place place, struct task_struct *task, __u32 level)
{
    __u64 group = sd_memory_cgroup_of(task);
    __u32 step;

    SD_LOOP
    for (step = 0; step < SD_CGROUP_DEPTH_LIMIT && step < level && group; step++)
        group = sd_parent_cgroup(group);
    return group ? sd_fill_cgroup(place, 0, group) : place;
}

/* At the exit of each thread. Several can find that none is left alive, and the first of them writes. */
SD_INLINE void sd_record_death(struct sd_capture *capture, struct task_struct *task)
{
    struct sd_settings *settings = sd_settings_of(capture);
    struct signal_struct *shared = SD_FIELD(task, signal);
    struct task_struct *leader = SD_FIELD(task, group_leader);
    __u32 pid = SD_FIELD(task, tgid);
    struct sd_death_record *record;
    struct sd_writer writer;
    sd_place end;
    __u64 key;

    if (!SD_LOAD(settings->gates[SD_RECORD_DEATH]) || SD_FIELD(shared, live.counter) ||
        SD_FIELD(task, flags) & PF_KTHREAD)
        return;
    key = sd_signal_key(task, 0);
    if (sd_exchange(&settings->deaths.reported[pid % SD_SENT_SIGNAL_COUNT], key) == key ||
        !sd_begin(capture, &writer, SD_RECORD_DEATH, pid, true))
        return;
    sd_confine_items(capture, writer.ring);
    record = (struct sd_death_record *)writer.record;
    if (SD_FIELD(shared, flags) & SIGNAL_GROUP_EXIT)
        record->status = SD_FIELD(shared, group_exit_code);
    else
        record->status = SD_FIELD(leader, exit_code);
    sd_name_process(record->name, task);
    sd_recall_signal(capture, SD_SIGNAL_OF_STATUS(record->status), &record->source);

    /* The OOM killer also marks a process that was dying already, which then has another source. */
    if (SD_SIGNAL_OF_STATUS(record->status) == SIGKILL && SD_FIELD(shared, oom_mm) &&
        record->source.origin != SD_FROM_PROCESS)
        record->source.origin = record->source.oom_origin ?: SD_FROM_OOM;
    end = writer.start + sizeof *record;
    if (record->source.origin == SD_FROM_OOM_OF_CGROUP)
        end = sd_fill_full_cgroup(end, task, record->source.oom_level);
    sd_commit(capture, &writer, end);
}

#endif
