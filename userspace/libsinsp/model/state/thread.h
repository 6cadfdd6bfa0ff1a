/* Threads, and what several of them can share. Ids are global unless their name starts with v. */
#ifndef SINSP_MODEL_STATE_THREAD_H
#define SINSP_MODEL_STATE_THREAD_H

#include "ground/bytes.h"
#include "model/state/cpu_time.h"
#include "model/state/fd_table.h"
#include "model/state/schedule.h"

#include <scap/event.h>

/* Bounds every walk up the parents, since a damaged file can link them in a circle. */
#define ANCESTRY_LIMIT 1024
#define COMM_LIMIT 63

#define COMMAND_CUTS (SCAP_THREAD_EXE_IS_CUT | SCAP_THREAD_ARGS_ARE_CUT)
#define PROGRAM_FACTS                                                                                        \
    (SCAP_THREAD_HAS_EXE_WRITABLE | SCAP_THREAD_HAS_EXE_INODE | SCAP_THREAD_HAS_EXE_ORIGIN | COMMAND_CUTS |  \
     SCAP_THREAD_ENV_IS_CUT)

/* What an exec loaded. It never changes, and a fork shares it. Every text has a value. */
struct program {
    struct scap_bytes exe, exe_path;
    struct scap_bytes args, env; /* items that each end in a NUL; `args` starts at argv[1] */
    uint32_t facts;              /* enum scap_thread_fact: those of PROGRAM_FACTS */
    uint32_t exe_flags;          /* the format's execve_flags */
    uint64_t exe_inode, exe_ctime, exe_mtime;
    uint32_t references;
};

/* Shared through CLONE_FS. Both are absolute, end in no slash unless they are "/", and are empty if unknown.
 */
struct directories {
    struct scap_bytes cwd, root;
    uint32_t references;
    uint64_t serial;
    bool scanned; /* from a snapshot, and not from an event */
    char *storage;
};

struct cgroups {
    struct scap_bytes list; /* controller=path items that each end in a NUL */
    struct sinsp_container *container;
    uint32_t references;
};

struct sinsp_process {
    int64_t pid, vpid; /* here and below, -1 if unknown */
    int64_t ppid;      /* known even where the parent is not, as outside a scope */
    int64_t sid, pgid, vpgid;
    struct sinsp_process *parent; /* or NULL */
    struct sinsp_thread *leader;  /* never NULL: it stays, marked as exited, until the last thread ends */
    uint32_t thread_count;        /* of those that have not exited */
    uint32_t tty;
    bool has_tty;
    bool is_subreaper;
    bool had_death_event;
    int64_t fd_limit;
    uint64_t start_time, exec_time, pidns_start_time; /* ns since the epoch; 0 if unknown */

    /* The bits of the recorders that hold its environment, that it has matched, and that name it as a parent.
     */
    uint16_t environment_saved_by, matched_by, named_by;

    struct sinsp_process *first_child, *next_sibling, *previous_sibling;
};

enum thread_origin {
    THREAD_UNKNOWN,     /* only its id has been seen: its exe is "<NA>", as is its comm until its death */
    THREAD_SCANNED,     /* from a snapshot */
    THREAD_FROM_PARENT, /* from the parent's return from clone, with its own still to come */
    THREAD_FROM_CHILD,  /* the other way round */
    THREAD_ESTABLISHED,
};

/*
 * The generation is new to the handle whenever something that it covers changes: the ids, comm, credentials,
 * program, cgroups, container and user names, and the process's own members but for `parent`, `ppid` and
 * `thread_count`, which the ancestry generation covers. It does not cover the directories, the descriptors or
 * the counters.
 */
struct sinsp_thread {
    int64_t tid;
    const struct scap_event *enter; /* of the call in progress, or NULL */
    uint64_t enter_number;
    uint64_t last_batch; /* the latest batch of events that it had a part in */
    uint64_t generation;
    struct memo memo;

    struct sinsp_process *process; /* these five are never NULL */
    struct program *program;
    struct fd_table *fds;
    struct directories *directories;
    struct cgroups *cgroups;
    struct sinsp_container *container; /* NULL on the host, and if unknown: see thread_host_label() */

    int64_t vtid;
    int64_t ptid;           /* the parent as the capture gave it, which may be any thread of that process */
    struct scap_bytes comm; /* lies in `comm_storage` */
    uint32_t uid, gid, login_uid; /* effective ids; SCAP_NO_ID if unknown */
    uint32_t clone_flags;
    bool has_capabilities;
    bool exited;
    bool outlived_scan;  /* its end was seen, and came after the latest scan */
    bool missed_by_scan; /* it was gone by the latest rescan, and stays for its last events */
    uint8_t origin;      /* enum thread_origin */
    uint64_t cap_inheritable, cap_permitted, cap_effective;
    uint64_t start_time; /* 0 if unknown */

    /* Counters. */
    uint32_t vm_size_kb, vm_rss_kb, vm_swap_kb;
    uint64_t major_faults, minor_faults;
    uint64_t run_time, total_run_time; /* ns on a CPU before its latest switch, and before all of them */
    struct cpu_account cpu;
    struct schedule schedule;

    struct sinsp_thread *next_in_process, *previous_in_process; /* a ring */
    uint64_t recorded_enter_number;
    uint16_t counters_saved_by; /* the bits of the recorders that hold its present memory sizes and faults */
    uint16_t recorded_by;       /* the bits of the recorders that have saved that enter */
    struct scap_event kept_enter; /* where `enter` moves when its batch ends */
    uint8_t *kept_params;
    struct scap_event *blocked; /* a copy of the blocked event that holds for it now, or NULL */
    char comm_storage[COMM_LIMIT + 1];
};

/* When the call in progress was entered, or 0. */
static inline uint64_t thread_call_start(const struct sinsp_thread *thread)
{
    if (thread->enter)
        return thread->enter->time;
    return thread->enter_number ? 0 : thread->schedule.entered_at;
}

/* What stands for the container of a thread that has none. Empty for an unknown one, which may be in any. */
static inline struct scap_bytes thread_host_label(const struct sinsp_thread *thread)
{
    return bytes_of(thread->origin == THREAD_UNKNOWN ? "" : "host");
}

/* The leader of the parent process, or NULL. */
static inline struct sinsp_thread *thread_parent(const struct sinsp_thread *thread)
{
    return thread->process->parent ? thread->process->parent->leader : NULL;
}

/*
 * Adds a thread that nothing is known of, to `process` or else as the leader of a new one. The id must be
 * free. Where `model` is given, it starts with that thread's identity, and shares or copies its
 * descriptors and directories as `clone_flags` say. NULL if memory ran out.
 */
struct sinsp_thread *thread_new(struct tables *tables, int64_t tid, struct sinsp_process *process,
                                const struct sinsp_thread *model, uint32_t clone_flags);
/* Frees the thread, or marks a leader as exited. The last one takes the process along. */
void thread_end(struct tables *tables, struct sinsp_thread *thread, int64_t reaper_tid);
/* Frees the thread, and with a leader its whole process, for when the end was not seen. */
void thread_forget(struct tables *tables, struct sinsp_thread *thread);
/* Ends every other thread of the leader's process, and brings the leader back if it had exited. */
void thread_end_others(struct tables *tables, struct sinsp_thread *leader);
void thread_set_exited(struct sinsp_thread *thread, bool exited);

/* Call these after changing what the generation covers. */
void thread_changed(struct tables *tables, struct sinsp_thread *thread);
void process_changed(struct tables *tables, struct sinsp_process *process);

void thread_set_comm(struct sinsp_thread *thread, struct scap_bytes comm);
/* Copies `program`, unless the thread runs just that already. */
void thread_set_program(struct tables *tables, struct sinsp_thread *thread, const struct program *program);
/* Gives the thread's program to the others of its process. */
void process_share_program(struct tables *tables, struct sinsp_thread *thread);
void thread_set_cgroups(struct tables *tables, struct sinsp_thread *thread, struct scap_bytes list);
/* These add a reference. */
void thread_share_fds(struct tables *tables, struct sinsp_thread *thread, struct fd_table *fds);
void thread_share_directories(struct tables *tables, struct sinsp_thread *thread,
                              struct directories *directories);
/* Gives the thread its own copy of whatever CLONE_FILES and CLONE_FS in `clone_flags` name. */
void thread_unshare(struct tables *tables, struct sinsp_thread *thread, uint32_t clone_flags);
/* Whether anything changed. */
bool directories_set(struct tables *tables, struct directories *directories, struct scap_bytes cwd,
                     struct scap_bytes root);

/* Makes the process of thread `ptid` the parent. Refuses a link that would close a loop. */
void process_set_parent(struct tables *tables, struct sinsp_process *process, int64_t ptid);

/* Copies the pending enter out of its batch. */
void thread_keep_enter(struct tables *tables, struct sinsp_thread *thread);

/* Copies the event, which may be NULL. */
void thread_set_blocked(struct tables *tables, struct sinsp_thread *thread, const struct scap_event *blocked);

/* As an item of a snapshot. */
void thread_describe(const struct sinsp_thread *thread, struct scap_thread *description);

#endif
