/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The records in a ring. They are private to one version of the driver and libscap. Records and items start
 * at multiples of 8 bytes, and padding holds no meaning. Ids are those of the initial namespaces unless they
 * are called virtual, and flags are the kernel's own.
 */
#ifndef SD_ABI_RECORD_H
#define SD_ABI_RECORD_H

#include "plan.h"

enum sd_record_kind {
    SD_RECORD_ENTER, /* struct sd_call_record, then the items that its copy plan lists */
    /*
     * The same. Two exits come from scheduler tracepoints, with a result of 0, and never from sys_exit:
     * - a child's return from clone: the parent's arguments, a leading STRUCT copy if the copy plan has one,
     * and PROCESS facts about the child;
     * - a successful exec: no arguments. Its first STRING copy gives the kernel's own copy of the file name,
     *   and every other copy but PROCESS is skipped.
     */
    SD_RECORD_EXIT,
    SD_RECORD_SWITCH,
    SD_RECORD_SIGNAL,
    SD_RECORD_THREAD_EXIT,
    SD_RECORD_PAGE_FAULT,
    SD_RECORD_RENAME,
    SD_RECORD_CPU_TIME, /* after an exec, and before a THREAD_EXIT */
    /* The same struct, each time that an exiting thread leaves its CPU. It makes no event: see cpu_records.c.
     */
    SD_RECORD_LATE_CPU_TIME,
    SD_RECORD_ATTRIBUTES,
    SD_RECORD_SUM,
    /*
     * As SD_RECORD_ENTER, for one that was held back until its exit, which follows. It has the time of the
     * enter in place of a result.
     */
    SD_RECORD_LATE_ENTER,
    SD_RECORD_DEATH, /* deaths.h */
    /*
     * These three are a struct sd_call_record about an io_uring operation (uring.h), with its marks in `abi`
     * and its handle in `number`. The first comes at the submission, with only the early copies of the exit's
     * copy plan. The second is like a late enter.
     */
    SD_RECORD_URING_NAMES,
    SD_RECORD_URING_ENTER,
    SD_RECORD_URING_EXIT,
    SD_RECORD_URING_FILE,
    SD_RECORD_URING_GAP,
    SD_RECORD_STACK,      /* these three are in stacks.h */
    SD_RECORD_STACK_COPY, /* its gate opens the watch for kernel stacks */
    SD_RECORD_MAPPING,
    SD_RECORD_OFFCPU, /* these two are in schedule.h */
    SD_RECORD_TCPINFO,
    SD_RECORD_KIND_COUNT,
};

struct sd_record {
    __u64 time; /* CLOCK_MONOTONIC */
    __u32 tid;
    __u32 size; /* of the whole record; a multiple of 8 */
    __u8 kind;  /* enum sd_record_kind */
    /* The rest is for calls only. */
    __u8 abi;     /* enum sd_abi */
    __u16 slot;   /* SD_SLOT(abi, ...): the copy plan that was followed */
    __s32 number; /* as the caller gave it */
};

struct sd_call_record {
    struct sd_record header;
    /*
     * As many arguments as the copy plan counts, and last the result (0 in an enter).
     * For SD_ABI_COMPAT all are zero-extended from 32 bits, except a result that is an error, which is
     * sign-extended.
     */
    __u64 values[SD_ARG_COUNT + 1];
};

enum sd_item_kind {
    SD_ITEM_BYTES,
    /*
     * The names along a path, LAST FIRST, each with a NUL, up to the thread's root: "c\0b\0a\0" is /a/b/c and
     * no bytes at all is /. If SD_TRUNCATED, the start of the path is unknown.
     */
    SD_ITEM_PATH,
    /* A controller's name with a NUL (a lone NUL for the v2 hierarchy, which is first), then as a path. */
    SD_ITEM_CGROUP,
    SD_ITEM_FILE,   /* struct sd_file */
    SD_ITEM_SOCKET, /* struct sd_socket, then for AF_UNIX the bytes of sun_path: its own, or its peer's */
    SD_ITEM_MEMORY, /* struct sd_memory */
    SD_ITEM_CREDENTIALS, /* struct sd_credentials */
    SD_ITEM_PROCESS,     /* struct sd_process */
};

enum sd_item_mark {
    SD_TRUNCATED = 1 << 0,
    SD_UNREADABLE = 1 << 1,     /* a bad or NULL pointer, a page that is not in memory, no such descriptor */
    SD_SKIPPED = 1 << 2,        /* by the copy's condition, or because nobody wants the payload */
    SD_PSEUDO = 1 << 3,         /* PATH: in no directory (a pipe, a memfd, "[eventfd]"); at most one name */
    SD_DELETED = 1 << 4,        /* PATH */
    SD_UNREACHABLE = 1 << 5,    /* PATH: it starts at the top of a tree that is not below the thread's root */
    SD_COPIED_EARLIER = 1 << 6, /* at an io_uring operation's submission */
};

/* Followed by `size` bytes and padding. An item that is unreadable or skipped is empty. */
struct sd_item {
    __u16 size;
    __u8 kind;   /* enum sd_item_kind */
    __u8 marks;  /* enum sd_item_mark */
    __u32 total; /* see the kind of copy; saturates */
};

#define SD_ALIGN(size) (((size) + 7) & ~7U)
#define SD_ITEM_SPAN(size) ((__u32)sizeof(struct sd_item) + SD_ALIGN(size))

enum sd_file_flag {
    SD_FILE_CREATED = 1 << 0, /* by the call that opened it */
    SD_FILE_UPPER_LAYER = 1 << 1,
    SD_FILE_LOWER_LAYER = 1 << 2,
    SD_FILE_CLOSE_ON_EXEC = 1 << 3, /* only for a descriptor that a message brought */
};

#define SD_MINOR_BITS 20

struct sd_file {
    __u64 inode;
    __s32 fd;
    __u32 device;     /* as stat gives it, or 0: major << SD_MINOR_BITS | minor */
    __u32 open_flags; /* f_flags */
    __u32 fs_magic;   /* 0 on a block device */
    __u16 mode;       /* i_mode */
    __u16 flags;      /* enum sd_file_flag */
    __u32 unused;
};

struct sd_socket {
    __u16 family, type, protocol;
    __u8 state; /* sk_state */
    __u8 unused;
    __u16 local_port, peer_port;     /* host order */
    __u32 queue_length, queue_limit; /* of a listener; a passed socket has the limit that it inherited */
    __u32 unused2;
    union {
        struct {
            __u8 local_address[16], peer_address[16]; /* network order; IPv4 uses the first four bytes */
        };
        struct {
            __u64 id, peer_id; /* AF_UNIX: opaque; 0 for no peer */
        };
    };
};

struct sd_memory {
    __u64 major_faults, minor_faults;
    __u32 size_kb, rss_kb, swap_kb;
    __u32 unused;
};

struct sd_credentials {
    __u64 cap_inheritable, cap_permitted, cap_effective;
    __u32 uid, gid; /* effective */
};

enum sd_process_flag {
    /* In a child's return from clone: what it shares with the calling thread, whatever the arguments say. */
    SD_SHARES_MEMORY = 1 << 0,
    SD_SHARES_FILES = 1 << 1,
    SD_SHARES_FS = 1 << 2,
    SD_IN_PID_NAMESPACE = 1 << 3,
    SD_CHILDREN_IN_PID_NAMESPACE = 1 << 4, /* its children get another pid namespace than its own */
    SD_KERNEL_THREAD = 1 << 5,
    SD_EXE_WRITABLE = 1 << 6, /* it may write to its executable, or owns it */
};

#define SD_NAME_SIZE 16

struct sd_process {
    struct sd_memory memory;
    struct sd_credentials credentials;
    struct sd_file exe;                 /* all zero without one */
    __u64 exe_ctime, exe_mtime;         /* ns since the epoch */
    __u64 start_time, pidns_start_time; /* ns since boot; the second is of the namespace's first process */
    __u64 fd_limit;
    __u32 tid, pid;
    __u32 parent_tid, parent_pid; /* real_parent */
    __u32 caller_tid; /* the thread that called clone, or the tid that this one had before its exec */
    __u32 virtual_tid, virtual_pid, virtual_pgid;
    __u32 pgid, sid;
    __u32 login_uid;
    __u32 tty;   /* as tty_nr in /proc/PID/stat */
    __u32 flags; /* enum sd_process_flag */
    __u32 unused;
    char name[SD_NAME_SIZE];
};

/* A switch from a thread outside the capture to one inside it has tid 0 and no counters. */
struct sd_switch_record {
    struct sd_record header;
    struct sd_memory memory;
    __u32 next_tid;
    __u32 unused;
};

struct sd_signal_record {
    struct sd_record header;
    __u32 signal;
    __u32 sender_pid; /* as the receiver sees it; 0 if no process sent it */
    __u32 has_info;   /* the kernel gave a siginfo, which the rest is from */
    __s32 code;
    __u64 detail; /* of a code from 1 to 127: a child's status for SIGCHLD, and otherwise an address */
};

struct sd_thread_exit_record {
    struct sd_record header;
    __u32 status;     /* as wait() gives it */
    __u32 reaper_tid; /* who inherits its children; 0 if it has none */
};

struct sd_cpu_time_record {
    struct sd_record header;
    __u64 runtime;      /* ns on a CPU, up to the last tick or switch */
    __u64 user, system; /* ns, as ticks have sampled them; only their ratio is of use */
    __u32 has_exited;   /* it is a zombie, or has been reaped */
    __u32 is_exiting;
};

struct sd_page_fault_record {
    struct sd_record header;
    __u64 address, ip;
    __u64 error; /* x86's error code */
};

/* The thread's name changed other than by exec: through prctl, or a write to its comm file by a sibling. */
struct sd_rename_record {
    struct sd_record header;
    char name[SD_NAME_SIZE];
};

#define SD_SUM_SPAN_NS 1000000
#define SD_SUM_READ (1ULL << 63)

/* The bytes that a thread moved, within SD_SUM_SPAN_NS of the record's time (probes/sums.h). */
struct sd_sum_record {
    struct sd_record header;
    __u64 identity;   /* a hash of the thread's name and attributes */
    __u64 until;      /* the end of the wall clock's millisecond, when it stops growing */
    __u64 bytes;      /* on IP sockets. It grows once it is published, until libscap adds SD_SUM_READ */
    __u64 file_bytes; /* the same, for files */
};

/* Some of these have changed, or may have. */
struct sd_attributes_record {
    struct sd_record header;
    struct sd_credentials credentials;
    __u64 fd_limit;
    __u32 login_uid, tty, pgid, virtual_pgid, sid; /* as in struct sd_process */
    __u32 unused;
    __u8 items[]; /* BYTES with the title, and a CGROUP for each hierarchy */
};

#endif
