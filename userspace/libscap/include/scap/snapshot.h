/*
 * The state of a machine at one moment, as a stream of items. A /proc scan and a file's metadata produce it,
 * and a writer takes it. Everything that an item points to is borrowed for the length of the call.
 */
#ifndef SCAP_SNAPSHOT_H
#define SCAP_SNAPSHOT_H

#include <scap/base.h>

#define SCAP_NO_ID UINT32_MAX /* an unknown uid or gid */

struct scap_machine {
    char hostname[129];
    uint32_t cpus;
    uint64_t memory_bytes;
    uint64_t max_pid;
    uint64_t boot_time; /* ns since the epoch; 0 if unknown */
};

struct scap_interface {
    struct scap_bytes name;
    bool is_ipv6;
    uint8_t address[16], netmask[16], broadcast[16]; /* network order; IPv4 uses the first four bytes */
    uint64_t link_speed;
};

struct scap_user {
    uint32_t uid, gid;
    struct scap_bytes name, home, shell;
};

struct scap_group {
    uint32_t gid;
    struct scap_bytes name;
};

/* Older captures lack these, and a field that needs one is then absent. */
enum scap_thread_fact {
    SCAP_THREAD_HAS_CAPABILITIES = 1 << 0,
    SCAP_THREAD_HAS_EXE_WRITABLE = 1 << 1,
    SCAP_THREAD_HAS_EXE_INODE = 1 << 2,
    SCAP_THREAD_HAS_EXE_ORIGIN = 1 << 3, /* overlay layer and memfd */
    SCAP_THREAD_HAS_TTY = 1 << 4,
    /* The text went on past a capture limit. */
    SCAP_THREAD_EXE_IS_CUT = 1 << 5,
    SCAP_THREAD_ARGS_ARE_CUT = 1 << 6,
    SCAP_THREAD_ENV_IS_CUT = 1 << 7,
};

struct scap_thread {
    int64_t tid, pid, ptid;
    int64_t vtid, vpid, sid, vpgid, pgid; /* -1 if unknown */
    int64_t fd_limit;
    struct scap_bytes comm, exe, exe_path, cwd, root;
    struct scap_bytes args, env, cgroups; /* items that each end in a NUL; the last NUL may be missing */
    uint32_t facts;                       /* enum scap_thread_fact */
    uint32_t clone_flags;                 /* the format's */
    uint32_t exe_flags;                   /* the format's execve_flags */
    uint32_t uid, gid, login_uid, tty;
    uint32_t vm_size_kb, vm_rss_kb, vm_swap_kb;
    uint64_t major_faults, minor_faults;
    uint64_t cap_inheritable, cap_permitted, cap_effective;
    uint64_t exe_inode, exe_ctime, exe_mtime;
    uint64_t start_time, pidns_start_time; /* ns since the epoch; 0 if unknown */

    /*
     * Threads with the same id above 0 share descriptors, or cwd and root. With 0, a thread has its leader's.
     */
    uint64_t fd_table_id, directories_id;

    /* What only a program that has followed the events knows. /proc and other writers give 0. */
    uint64_t exec_time;
    uint32_t marks; /* that program's own */
};

/* The format's numbers. */
enum scap_fd_kind {
    SCAP_FD_UNKNOWN = 0,
    SCAP_FD_DIRECTORY = 2,
    SCAP_FD_IPV4 = 3,
    SCAP_FD_IPV6 = 4,
    SCAP_FD_IPV4_LISTENER = 5,
    SCAP_FD_IPV6_LISTENER = 6,
    SCAP_FD_PIPE = 7,
    SCAP_FD_UNIX = 8,
    SCAP_FD_EVENT = 9,
    SCAP_FD_UNSUPPORTED = 10,
    SCAP_FD_SIGNAL = 11,
    SCAP_FD_EPOLL = 12,
    SCAP_FD_INOTIFY = 13,
    SCAP_FD_TIMER = 14,
    SCAP_FD_NETLINK = 15,
    SCAP_FD_FILE = 16,
    SCAP_FD_BPF = 17,
    SCAP_FD_USERFAULT = 18,
    SCAP_FD_IO_URING = 19,
    SCAP_FD_MEMFD = 20,
    SCAP_FD_PIDFD = 21,
};

enum scap_protocol {
    SCAP_PROTOCOL_UNKNOWN,
    SCAP_PROTOCOL_NONE,
    SCAP_PROTOCOL_TCP,
    SCAP_PROTOCOL_UDP,
    SCAP_PROTOCOL_ICMP,
    SCAP_PROTOCOL_RAW,
    SCAP_PROTOCOL_SCTP, /* these two are not the format's, and other readers show no protocol */
    SCAP_PROTOCOL_UDPLITE,
};

/* Without a role, either end may come first, and the reader of the snapshot works it out. */
enum scap_role {
    SCAP_ROLE_UNKNOWN,
    SCAP_ROLE_CLIENT, /* with a role, the source is the client and the destination the server */
    SCAP_ROLE_SERVER,
};

/* Linux's numbers, which it uses for other protocols than TCP too. */
enum scap_socket_state {
    SCAP_SOCKET_STATE_UNKNOWN,
    SCAP_SOCKET_ESTABLISHED,
    SCAP_SOCKET_SYN_SENT,
    SCAP_SOCKET_SYN_RECV,
    SCAP_SOCKET_FIN_WAIT1,
    SCAP_SOCKET_FIN_WAIT2,
    SCAP_SOCKET_TIME_WAIT,
    SCAP_SOCKET_UNCONNECTED,
    SCAP_SOCKET_CLOSE_WAIT,
    SCAP_SOCKET_LAST_ACK,
    SCAP_SOCKET_LISTEN,
    SCAP_SOCKET_CLOSING,
};

/* The bits of an IP socket's marks from this one up hold its state. /proc gives those too. */
#define SCAP_SOCKET_STATE_SHIFT 28

struct scap_endpoint {
    uint8_t address[16]; /* network order; IPv4 uses the first four bytes */
    uint16_t port;
};

struct scap_fd {
    int64_t tid; /* a thread that has already been given */
    int64_t number;
    uint64_t inode;
    struct scap_bytes name; /* all but IP sockets */
    uint8_t kind;           /* enum scap_fd_kind */
    uint8_t protocol;       /* enum scap_protocol */
    uint8_t role;           /* enum scap_role */
    bool close_on_exec;
    uint32_t open_flags; /* the format's file_flags */
    uint32_t device;
    struct scap_endpoint source, destination; /* a listener has only a source */
    uint64_t unix_source, unix_destination;

    /* As a thread's last members. */
    uint64_t identity;          /* descriptors with the same identity above 0 are one open file */
    struct scap_bytes raw_name; /* the path as the program gave it */
    uint32_t marks;
};

/* Any member may be NULL. One that returns false has run out of memory, and ends the visit. */
struct scap_snapshot_visitor {
    size_t size;
    void *context;
    bool (*machine)(void *context, const struct scap_machine *machine);
    bool (*interface)(void *context, const struct scap_interface *interface);
    bool (*user)(void *context, const struct scap_user *user);
    bool (*group)(void *context, const struct scap_group *group);
    bool (*thread)(void *context, const struct scap_thread *thread);
    bool (*fd)(void *context, const struct scap_fd *fd);
};

#endif
