/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * A thread's attributes can change with no call that shows it: a write to /proc sets its login uid or its
 * cgroup, an open gives it a terminal, another process sets its limits, and a plain store rewrites its title.
 * So before a record about a thread, the probes compare them with what they last reported, and report again.
 *
 * A fingerprint, which is a sum of a few words, makes that cheap. It holds the epoch too, so that the dearer
 * digests, which also cover the title, are compared a few times a second at most.
 *
 * Threads share some attributes. One may report a change that is undone before another looks, so each also
 * compares those with what its process last reported.
 */
#ifndef SD_PROBES_ATTRIBUTES_H
#define SD_PROBES_ATTRIBUTES_H

#include "process.h"
#include "ring.h"

#define SD_TITLE_PIECES 8 /* a change past these pieces of 64 bytes goes unseen */

SD_INLINE struct sd_reported *sd_reported_of(struct sd_capture *capture, __u32 tid)
{
    return &sd_settings_of(capture)->reported[tid % SD_REPORTED_COUNT];
}

SD_INLINE __u32 sd_fingerprint(struct sd_capture *capture, struct task_struct *task)
{
    struct signal_struct *signal = SD_FIELD(task, signal);

    return sd_settings_of(capture)->epoch + SD_FIELD(task, pid) + sd_login_uid(task) +
           SD_LOW_HALF(task, cred) + SD_LOW_HALF(task, cgroups) + SD_LOW_HALF(signal, tty) +
           SD_LOW_HALF(signal, pids[PIDTYPE_PGID]) + SD_LOW_HALF(signal, pids[PIDTYPE_SID]) +
           (__u32)signal->rlim[RLIMIT_NOFILE].rlim_cur;
}

SD_INLINE __u64 sd_mix(__u64 digest, __u64 word)
{
    digest = (digest ^ word) * SD_HASH_FACTOR;
    return digest ^ digest >> 32;
}

/* Never 0, unless the current thread's memory there cannot be read. */
SD_FILLER __u32 sd_digest_memory(__u64 start, __u64 end)
{
    __u64 piece[8] = {0}, digest = end - start;
    int count, index;

    SD_LOOP
    for (count = 0; count < SD_TITLE_PIECES && start < end; count++, start += sizeof piece) {
        if (!sd_read_user(piece, start, sd_bounded(sd_min(end - start, sizeof piece), sizeof piece)))
            return 0;
        SD_UNROLL
        for (index = 0; index < 8; index++)
            digest = sd_mix(digest, piece[index]);
    }
    return digest | 1;
}

/* A title that is longer than the arguments runs on into the environment. */
SD_INLINE __u32 sd_digest_title(struct task_struct *task)
{
    struct mm_struct *mm = SD_FIELD(task, mm);

    return mm ? sd_digest_memory(SD_FIELD(mm, arg_start),
                                 sd_min(sd_end_of_title(mm), SD_FIELD(mm, arg_end) + 128))
              : 0;
}

/* These digest values where the fingerprint has addresses, since those change for less and are used again. */
SD_FILLER __u32 sd_digest_thread(__u64 task_address)
{
    struct task_struct *task = (struct task_struct *)task_address;
    const struct cred *cred = SD_READ_FOLLOW(task, cred);
    __u64 digest = sd_mix(SD_READ(task, pid), (__u64)sd_cgroups_of(task));

    digest = sd_mix(digest, SD_READ((const struct sd_word *)&cred->cap_inheritable, value));
    digest = sd_mix(digest, SD_READ((const struct sd_word *)&cred->cap_permitted, value));
    digest = sd_mix(digest, SD_READ((const struct sd_word *)&cred->cap_effective, value));
    return sd_mix(digest, (__u64)SD_READ(cred, euid.val) << 32 | SD_READ(cred, egid.val));
}

SD_FILLER __u32 sd_digest_process(__u64 task_address)
{
    struct task_struct *task = (struct task_struct *)task_address;
    struct signal_struct *signal = SD_READ(task, signal);
    __u64 digest = sd_mix(0, SD_READ(task, tgid));

    digest = sd_mix(digest, sd_pid_number(SD_READ(signal, pids[PIDTYPE_PGID]), 0));
    digest = sd_mix(digest, sd_pid_number(SD_READ(signal, pids[PIDTYPE_SID]), 0));
    digest = sd_mix(digest, SD_READ(signal, rlim[RLIMIT_NOFILE].rlim_cur));
    return sd_mix(digest, sd_terminal_number(signal));
}

/* Taken before the record that reports them, so that a change in between is reported again. */
SD_INLINE struct sd_reported sd_sum_up(struct sd_capture *capture, struct task_struct *task, __u64 address)
{
    struct sd_reported now = {.fingerprint = sd_fingerprint(capture, task)};

    now.title_digest = sd_digest_title(task);
    if (!now.title_digest)
        now.title_digest = sd_reported_of(capture, SD_FIELD(task, tgid))->title_digest;
    now.process_digest = sd_digest_process(address) + now.title_digest;
    now.digest = sd_digest_thread(address) + sd_login_uid(task) + now.process_digest;
    now.fingerprint += now.process_digest;
    return now;
}

SD_INLINE void sd_remember_reported(struct sd_capture *capture, struct task_struct *task,
                                    struct sd_reported now)
{
    struct sd_reported *thread = sd_reported_of(capture, SD_FIELD(task, pid));
    struct sd_reported *process = sd_reported_of(capture, SD_FIELD(task, tgid));

    thread->fingerprint = now.fingerprint;
    thread->digest = now.digest;
    process->process_digest = now.process_digest;
    process->title_digest = now.title_digest;
}

SD_FILLER int sd_describe_attributes(struct sd_attributes_record *record)
{
    struct task_struct *task = sd_current();
    struct signal_struct *signal = SD_FIELD(task, signal);
    struct pid *group = SD_READ(signal, pids[PIDTYPE_PGID]);

    if (!sd_exists(record))
        return 0;
    sd_describe_credentials(&record->credentials, task);
    record->fd_limit = SD_FIELD(signal, rlim[RLIMIT_NOFILE].rlim_cur);
    record->login_uid = sd_login_uid(task);
    record->tty = sd_terminal_number(signal);
    record->pgid = sd_pid_number(group, 0);
    record->virtual_pgid = sd_pid_number_in(group, sd_pid_namespace(task));
    record->sid = sd_pid_number(SD_READ(signal, pids[PIDTYPE_SID]), 0);
    return 0;
}

SD_CAPTURE_FILLER(int, sd_report_attributes, __u64 task_address)
{
    struct task_struct *task = sd_current();
    struct sd_reported now;
    struct sd_writer writer;
    sd_place end;

    sd_pin();
    now = sd_sum_up(capture, task, task_address);
    sd_unpin();
    if (now.digest != sd_reported_of(capture, SD_FIELD(task, pid))->digest ||
        now.process_digest != sd_reported_of(capture, SD_FIELD(task, tgid))->process_digest) {
        if (!sd_begin(capture, &writer, SD_RECORD_ATTRIBUTES, SD_FIELD(task, pid), true))
            return 0;
        sd_describe_attributes((struct sd_attributes_record *)writer.record);
        end = sd_fill_title(writer.start + sizeof(struct sd_attributes_record), SD_FIELD(task, mm));
        sd_commit(capture, &writer, sd_fill_cgroups(end, (__u64)sd_cgroups_of(task)));
    }
    sd_remember_reported(capture, task, now);
    return 0;
}

/* For the current thread, before another record about it. */
SD_INLINE void sd_check_attributes(struct sd_capture *capture, struct task_struct *task)
{
    __u32 now = sd_fingerprint(capture, task) + sd_reported_of(capture, SD_FIELD(task, tgid))->process_digest;

    if (SD_RARELY(sd_reported_of(capture, SD_FIELD(task, pid))->fingerprint != now))
        SD_WITH_CAPTURE(sd_report_attributes, sd_current_address());
}

/* Before the record of a birth or an exec, which holds them all. */
SD_INLINE void sd_note_attributes(struct sd_capture *capture, struct task_struct *task)
{
    sd_remember_reported(capture, task, sd_sum_up(capture, task, SD_ADDRESS(task)));
}

#endif
