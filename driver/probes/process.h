/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Facts about a thread: the current one, or a child of it that has not run yet. */
#ifndef SD_PROBES_PROCESS_H
#define SD_PROBES_PROCESS_H

#include "cgroups.h"

#define SD_RELATIVE_LIMIT 32 /* of the threads and ancestors that the search for a reaper looks at */

SD_INLINE void sd_describe_memory(struct sd_memory *facts, struct task_struct *task)
{
    struct mm_struct *mm = SD_FIELD(task, mm);
    __s64 pages[NR_MM_COUNTERS];

    *facts = (struct sd_memory){0};
    facts->major_faults = SD_FIELD(task, maj_flt);
    facts->minor_faults = SD_FIELD(task, min_flt);
    if (!mm)
        return;
    facts->size_kb = sd_saturated(SD_FIELD(mm, total_vm) * sd_page_kb());
    sd_count_pages(mm, pages);
    facts->rss_kb = sd_saturated(
        sd_not_negative(pages[MM_FILEPAGES] + pages[MM_ANONPAGES] + pages[MM_SHMEMPAGES]) * sd_page_kb());
    facts->swap_kb = sd_saturated(sd_not_negative(pages[MM_SWAPENTS]) * sd_page_kb());
}

/* A capability set was two 32-bit words before Linux 6.3, with the same bytes. */
struct sd_word {
    __u64 value;
};

SD_INLINE void sd_describe_credentials(struct sd_credentials *facts, struct task_struct *task)
{
    const struct cred *cred = SD_FOLLOW(task, cred);

    sd_peek(&facts->cap_inheritable, &cred->cap_inheritable, sizeof(__u64));
    sd_peek(&facts->cap_permitted, &cred->cap_permitted, sizeof(__u64));
    sd_peek(&facts->cap_effective, &cred->cap_effective, sizeof(__u64));
    facts->uid = SD_FIELD(cred, euid.val);
    facts->gid = SD_FIELD(cred, egid.val);
}

SD_FILLER sd_place sd_fill_memory(sd_place place)
{
    struct sd_item *item = sd_open_item(place, SD_ITEM_MEMORY);

    if (!sd_exists(item))
        return place;
    sd_describe_memory((struct sd_memory *)sd_bytes(item), sd_current());
    item->size = sizeof(struct sd_memory);
    return sd_after(place, item);
}

SD_FILLER sd_place sd_fill_credentials(sd_place place)
{
    struct sd_item *item = sd_open_item(place, SD_ITEM_CREDENTIALS);

    if (!sd_exists(item))
        return place;
    sd_describe_credentials((struct sd_credentials *)sd_bytes(item), sd_current());
    item->size = sizeof(struct sd_credentials);
    return sd_after(place, item);
}

SD_INLINE struct upid *sd_upid(struct pid *pid, __u64 level)
{
    return (struct upid *)((char *)pid + SD_OFFSET_OF(struct pid, numbers) + level * SD_SIZE_OF(struct upid));
}

/* The number of `pid` in the namespace at `level`, or 0 if it has none there. */
SD_INLINE __u32 sd_pid_number(struct pid *pid, __u32 level)
{
    return pid && SD_READ(pid, level) >= level ? SD_READ(sd_upid(pid, level), nr) : 0;
}

/* The same in `space`. A namespace beside it has the same level, and other numbers. */
SD_INLINE __u32 sd_pid_number_in(struct pid *pid, struct pid_namespace *space)
{
    __u32 level = SD_READ(space, level), number = sd_pid_number(pid, level);

    return number && SD_READ(sd_upid(pid, level), ns) == space ? number : 0;
}

SD_INLINE struct pid_namespace *sd_pid_namespace(struct task_struct *task)
{
    struct pid *pid = SD_READ(task, thread_pid);

    return pid ? SD_READ(sd_upid(pid, SD_READ(pid, level)), ns) : NULL;
}

SD_INLINE void sd_describe_ids(struct sd_process *facts, struct task_struct *task)
{
    struct task_struct *parent = SD_FOLLOW(task, real_parent);
    struct signal_struct *signal = SD_FIELD(task, signal);
    struct nsproxy *namespaces = SD_FIELD(task, nsproxy);
    struct pid_namespace *space = sd_pid_namespace(task);
    __u32 level = SD_READ(space, level);

    facts->tid = SD_FIELD(task, pid);
    facts->pid = SD_FIELD(task, tgid);
    facts->parent_tid = SD_FIELD(parent, pid);
    facts->parent_pid = SD_FIELD(parent, tgid);
    facts->virtual_tid = sd_pid_number(SD_READ(task, thread_pid), level);
    facts->virtual_pid = sd_pid_number(SD_READ(signal, pids[PIDTYPE_TGID]), level);
    facts->virtual_pgid = sd_pid_number_in(SD_READ(signal, pids[PIDTYPE_PGID]), space);
    facts->pgid = sd_pid_number(SD_READ(signal, pids[PIDTYPE_PGID]), 0);
    facts->sid = sd_pid_number(SD_READ(signal, pids[PIDTYPE_SID]), 0);
    facts->pidns_start_time = SD_PEEK(SD_READ(space, child_reaper), start_boottime);
    if (level)
        facts->flags |= SD_IN_PID_NAMESPACE;
    if (namespaces && SD_READ(namespaces, pid_ns_for_children) != space)
        facts->flags |= SD_CHILDREN_IN_PID_NAMESPACE;
}

/* We have no reference to the terminal, which may be freed meanwhile. */
SD_INLINE __u32 sd_terminal_number(struct signal_struct *signal)
{
    struct tty_struct *tty = SD_READ(signal, tty);
    struct tty_driver *driver = tty ? SD_PEEK(tty, driver) : NULL;
    __u32 minor;

    if (!driver)
        return 0;
    minor = SD_PEEK(driver, minor_start) + SD_PEEK(tty, index);
    return (minor & 0xff) | (__u32)SD_PEEK(driver, major) << 8 | (minor & ~0xffU) << 12;
}

/*
 * Whether the thread may write to its executable. It goes by the mode bits alone, because a real permission
 * check can sleep.
 */
SD_INLINE bool sd_may_write(const struct sd_process *facts, struct inode *inode)
{
    if (facts->credentials.uid == SD_READ(inode, i_uid.val) ||
        facts->credentials.cap_effective & (1U << CAP_DAC_OVERRIDE | 1U << CAP_FOWNER))
        return true;
    return facts->exe.mode & (facts->credentials.gid == SD_READ(inode, i_gid.val) ? S_IWGRP : S_IWOTH);
}

SD_INLINE void sd_describe_executable(struct sd_process *facts, struct sd_held_file held)
{
    struct inode *inode = SD_READ(held.file, f_inode);

    sd_describe_file(&facts->exe, held, -1, facts + 1);
    facts->exe_ctime = sd_inode_ctime(inode);
    facts->exe_mtime = sd_inode_mtime(inode);
    if (sd_may_write(facts, inode))
        facts->flags |= SD_EXE_WRITABLE;
}

SD_INLINE __u32 sd_shared_with_creator(struct task_struct *child)
{
    struct task_struct *creator = sd_current();

    return (SD_READ(child, mm) == SD_READ(creator, mm) ? SD_SHARES_MEMORY : 0) |
           (SD_READ(child, files) == SD_READ(creator, files) ? SD_SHARES_FILES : 0) |
           (SD_READ(child, fs) == SD_READ(creator, fs) ? SD_SHARES_FS : 0);
}

SD_INLINE void sd_describe_process(struct sd_process *facts, struct task_struct *task, __u32 caller_tid)
{
    struct signal_struct *signal = SD_FIELD(task, signal);

    *facts = (struct sd_process){0};
    sd_describe_memory(&facts->memory, task);
    sd_describe_credentials(&facts->credentials, task);
    sd_describe_ids(facts, task);
    facts->caller_tid = caller_tid;
    facts->start_time = SD_FIELD(task, start_boottime);
    facts->fd_limit = SD_FIELD(signal, rlim[RLIMIT_NOFILE].rlim_cur);
    facts->login_uid = sd_login_uid(task);
    facts->tty = sd_terminal_number(signal);
    sd_peek(facts->name, &task->comm, sizeof facts->name);
    if (SD_FIELD(task, flags) & PF_KTHREAD)
        facts->flags |= SD_KERNEL_THREAD;
    if (facts->tid != (__u32)SD_FIELD(sd_current(), pid))
        facts->flags |= sd_shared_with_creator(task);
}

/* Reads the current thread's memory. That also serves for a new child, whose memory is still the same. */
SD_INLINE sd_place sd_fill_strings_between(sd_place place, __u64 start, __u64 end)
{
    return sd_fill_bytes(place, start, sd_not_negative(end - start), SD_TEXT_LIMIT);
}

SD_INLINE __u64 sd_end_of_title(struct mm_struct *mm)
{
    return SD_FIELD(mm, env_start) == SD_FIELD(mm, arg_end) ? SD_FIELD(mm, env_end) : SD_FIELD(mm, arg_end);
}

/* As /proc/PID/cmdline: if the arguments' last NUL is overwritten, they are one string, and may run on. */
SD_FILLER sd_place sd_fill_arguments(sd_place place, __u64 start, __u64 end, __u64 title_end)
{
    char last;

    if (start < end && sd_read_user(&last, end - 1, 1) && last)
        return sd_fill_string(place, start, title_end - start + 1);
    return sd_fill_strings_between(place, start, end);
}

SD_INLINE sd_place sd_fill_title(sd_place place, struct mm_struct *mm)
{
    if (!mm)
        return sd_fill_empty(place, SD_ITEM_BYTES, 0);
    return sd_fill_arguments(place, SD_FIELD(mm, arg_start), SD_FIELD(mm, arg_end), sd_end_of_title(mm));
}

SD_SUBROUTINE sd_place sd_fill_process(sd_place place, struct task_struct *task, __u32 caller_tid, __u32 how)
{
    struct sd_item *item = sd_open_item(place, SD_ITEM_PROCESS);
    struct mm_struct *mm = SD_FIELD(task, mm);
    struct sd_held_file executable;
    struct sd_process *facts;

    if (!sd_exists(item))
        return place;
    executable = sd_hold_executable(mm);
    facts = (struct sd_process *)sd_bytes(item);
    sd_describe_process(facts, task, caller_tid);
    if (executable.file)
        sd_describe_executable(facts, executable);
    item->size = sizeof *facts;
    place = sd_after(place, item);

    place = sd_fill_title(place, mm);
    if (mm && how & SD_WITH_ENVIRONMENT)
        place = sd_fill_strings_between(place, SD_FIELD(mm, env_start), SD_FIELD(mm, env_end));
    else
        place = sd_fill_empty(place, SD_ITEM_BYTES, SD_SKIPPED);
    place = sd_fill_file_path(place, executable.file);
    sd_release_file(executable);
    place = sd_fill_cwd(place, task);
    return sd_fill_cgroups(place, (__u64)sd_cgroups_of(task));
}

SD_FILLER sd_place sd_fill_own_process(sd_place place, __u32 how)
{
    struct task_struct *task = sd_current();

    return sd_fill_process(place, task, SD_FIELD(task, pid), how);
}

/* The tid of the thread at this node of a process's list, or 0 if it is exiting. */
SD_FILLER __u32 sd_tid_if_living(__u64 node)
{
    struct task_struct *thread = (struct task_struct *)(node - SD_OFFSET_OF(struct task_struct, thread_node));

    return SD_READ(thread, flags) & PF_EXITING ? 0 : SD_READ(thread, pid);
}

/* The first thread of a process that is not exiting, or 0. */
SD_FILLER __u32 sd_living_thread(__u64 task_address)
{
    __u64 head = (__u64)SD_READ((struct task_struct *)task_address, signal) +
                 SD_OFFSET_OF(struct signal_struct, thread_head);
    __u64 node = head;
    __u32 tid = 0;
    int index;

    SD_LOOP
    for (index = 0; index < SD_RELATIVE_LIMIT && !tid; index++) {
        node = (__u64)SD_READ((struct list_head *)node, next);
        if (node == head)
            break;
        tid = sd_tid_if_living(node);
    }
    return tid;
}

/* The tid that adopts orphans if this ancestor is a subreaper or lies outside the namespace; otherwise 0. */
SD_FILLER __u32 sd_adopter_at(__u64 task_address, __u64 space_address)
{
    struct task_struct *task = (struct task_struct *)task_address;
    struct pid_namespace *space = (struct pid_namespace *)space_address;

    if (!SD_READ(task, pid) || sd_pid_namespace(task) != space)
        return SD_PEEK(SD_READ(space, child_reaper), pid);
    return sd_is_subreaper(SD_READ(task, signal)) ? sd_living_thread(task_address) : 0;
}

/* Whom the kernel is about to give an exiting thread's children to: a sibling, a subreaper, or init. */
SD_FILLER __u32 sd_reaper_of(__u64 task_address)
{
    struct task_struct *task = (struct task_struct *)task_address;
    struct pid_namespace *space = sd_pid_namespace(task);
    __u32 reaper;
    int depth;

    if ((__u64)SD_READ(task, children.next) == task_address + SD_OFFSET_OF(struct task_struct, children))
        return 0;
    reaper = sd_living_thread(task_address);
    SD_LOOP
    for (depth = 0; depth < SD_RELATIVE_LIMIT && !reaper; depth++) {
        task = SD_READ_FOLLOW(task, real_parent);
        reaper = sd_adopter_at((__u64)task, (__u64)space);
    }
    return reaper ? reaper : SD_PEEK(SD_READ(space, child_reaper), pid);
}

#endif
