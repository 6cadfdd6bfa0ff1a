/* Threads, and what several of them can share. Ids are global unless their name starts with v. */
#ifndef SINSP_STATE_THREAD_H
#define SINSP_STATE_THREAD_H

#include "state/fd_table.h"

#include <scap/event.h>

/* A walk up the parents that stops here ends, whatever a file holds. */
#define ANCESTRY_LIMIT 1024
#define COMM_LIMIT 63

/* What an exec loaded. It never changes, and a fork shares it. Every text has a value. */
struct program {
    struct scap_bytes exe, exe_path;
    struct scap_bytes args, env; /* items that each end in a NUL; `args` starts at argv[1] */
    uint32_t facts;              /* enum scap_thread_fact: EXE_WRITABLE, EXE_INODE and EXE_ORIGIN */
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
    int64_t fd_limit;
    uint64_t start_time, exec_time, pidns_start_time; /* ns since the epoch; 0 if unknown */

    struct sinsp_process *first_child, *next_sibling, *previous_sibling;
};

enum thread_origin {
    THREAD_UNKNOWN,     /* only its id has been seen: its comm and exe are "<NA>" */
    THREAD_SCANNED,     /* from a snapshot */
    THREAD_FROM_PARENT, /* from the parent's return from clone, with its own still to come */
    THREAD_FROM_CHILD,  /* the other way round */
    THREAD_ESTABLISHED,
};

/*
 * The memo's generation covers the ids, comm, credentials, program, cgroups, container and user names, and
 * the process's own members but for `parent`, `ppid` and `thread_count`, which the ancestry generation
 * covers. It does not cover the directories, the descriptors or the counters.
 */
struct sinsp_thread {
    int64_t tid;
    const struct scap_event *enter; /* of the call in progress, or NULL */
    uint64_t enter_number;
    uint64_t last_number; /* of its latest event */
    struct memo memo;

    struct sinsp_process *process; /* these five are never NULL */
    struct program *program;
    struct fd_table *fds;
    struct directories *directories;
    struct cgroups *cgroups;
    struct sinsp_container *container; /* NULL on the host */

    int64_t vtid;
    int64_t ptid;           /* the parent as the capture gave it, which may be any thread of that process */
    struct scap_bytes comm; /* lies in `comm_storage` */
    uint32_t uid, gid, login_uid; /* effective ids; SCAP_NO_ID if unknown */
    uint32_t clone_flags;
    bool has_capabilities;
    bool exited;
    uint8_t origin; /* enum thread_origin */
    uint64_t cap_inheritable, cap_permitted, cap_effective;
    uint64_t start_time; /* 0 if unknown */

    /* Counters. */
    uint32_t vm_size_kb, vm_rss_kb, vm_swap_kb;
    uint64_t major_faults, minor_faults;
    /* Left to the fields that keep running figures, such as thread.cpu; zero at first. */
    uint64_t total_run_time, last_user_time, last_system_time, last_sample_time;

    struct sinsp_thread *next_in_process, *previous_in_process; /* a ring */
    uint64_t recorded_enter_number;
    struct scap_event kept_enter; /* where `enter` moves when its batch ends */
    uint8_t *kept_params;
    char comm_storage[COMM_LIMIT + 1];
};

/* The leader of the parent process, or NULL. */
static inline struct sinsp_thread *thread_parent(const struct sinsp_thread *thread)
{
    return thread->process->parent ? thread->process->parent->leader : NULL;
}

#endif
