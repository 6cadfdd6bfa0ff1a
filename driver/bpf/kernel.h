/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The parts of the kernel's types that the probes use. libbpf finds each field by name in the running kernel,
 * so order and omissions do not matter. A name with ___ in it is another release's form of the same type.
 */
#ifndef SD_BPF_KERNEL_H
#define SD_BPF_KERNEL_H

#include <linux/types.h>

#define AF_UNIX 1
#define AF_INET 2
#define AF_INET6 10
#define AT_FDCWD (-100)
#define BTRFS_SUPER_MAGIC 0x9123683E
#define CAP_DAC_OVERRIDE 1
#define CAP_FOWNER 3
#define ENOSYS 38
#define FMODE_CREATED 0x100000
#define IPPROTO_MPTCP 262
#define IPPROTO_TCP 6
#define MSG_FASTOPEN 0x20000000
#define NR_OPEN_DEFAULT 64
#define OVERLAYFS_SUPER_MAGIC 0x794c7630
#define PF_EXITING 0x4
#define PF_KTHREAD 0x200000
#define RLIMIT_NOFILE 7
#define S_IFDIR 0040000
#define S_IFIFO 0010000
#define S_IFMT 0170000
#define MNT_INTERNAL 0x4000
#define S_IWGRP 020
#define S_IWOTH 02
#define SCM_RIGHTS 1
#define SI_KERNEL 0x80
#define SI_MESGQ (-3)
#define SI_QUEUE (-1)
#define SI_TKILL (-6)
#define SI_USER 0
#define SIGCHLD 17
#define SIGKILL 9
#define SIGNAL_GROUP_EXIT 0x4
#define SOCK_DGRAM 2
#define SOCK_PACKET 10
#define SOCK_STREAM 1
#define SOL_SOCKET 1
#define TASK_UNINTERRUPTIBLE 0x2
#define TCP_LISTEN 10
#define TRACE_SIGNAL_ALREADY_PENDING 2
#define TRACE_SIGNAL_IGNORED 1
#define __TASK_STOPPED 0x4
#define __TASK_TRACED 0x8
#define __O_TMPFILE 020000000
#define __force

enum {
    MM_FILEPAGES,
    MM_ANONPAGES,
    MM_SWAPENTS,
    MM_SHMEMPAGES,
    NR_MM_COUNTERS
};
enum {
    PIDTYPE_PID,
    PIDTYPE_TGID,
    PIDTYPE_PGID,
    PIDTYPE_SID,
    PIDTYPE_MAX
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct pt_regs {
#ifdef SD_X86_64
    unsigned long bx, cx, dx, si, di, bp, r8, r9, r10, orig_ax, ip;
    unsigned long ax, sp, r11, r12, r13, r14, r15;
#else
    __u64 regs[31], sp, pc, pstate, orig_x0;
    __s32 syscallno;
#endif
};

struct list_head {
    struct list_head *next;
};

typedef struct {
    __u32 val;
} kuid_t;

typedef struct {
    __u32 val;
} kgid_t;

struct timespec64 {
    __s64 tv_sec;
    long tv_nsec;
};

/* Files */

struct super_block {
    __u32 s_dev;
    unsigned long s_magic;
    struct dentry *s_root;
    void *s_fs_info;
};

struct inode {
    __u16 i_mode;
    kuid_t i_uid;
    kgid_t i_gid;
    struct super_block *i_sb;
    unsigned long i_ino;
    struct timespec64 i_mtime, i_ctime;
    void *i_private;
};

struct inode___6_6 {
    struct timespec64 __i_mtime, __i_ctime;
};

struct inode___6_11 {
    __s64 i_mtime_sec, i_ctime_sec;
    __u32 i_mtime_nsec, i_ctime_nsec;
};

struct qstr {
    const unsigned char *name;
};

struct hlist_bl_node {
    struct hlist_bl_node **pprev;
};

struct dentry {
    struct hlist_bl_node d_hash;
    struct dentry *d_parent;
    struct qstr d_name;
    struct inode *d_inode;
};

struct vfsmount {
    struct dentry *mnt_root;
    int mnt_flags;
};

struct mount {
    struct mount *mnt_parent;
    struct dentry *mnt_mountpoint;
    struct vfsmount mnt;
};

struct path {
    struct vfsmount *mnt;
    struct dentry *dentry;
};

struct file {
    struct path f_path;
    struct inode *f_inode;
    unsigned int f_flags, f_mode;
    void *private_data;
};

struct fdtable {
    unsigned int max_fds;
    struct file **fd;
    unsigned long *close_on_exec;
};

struct files_struct {
    struct fdtable *fdt, fdtab;
    struct file *fd_array[NR_OPEN_DEFAULT];
};

struct fs_struct {
    struct path root, pwd;
};

/* Sockets */

struct in6_addr {
    __u8 unused[16];
};

struct sock_common {
    __be32 skc_daddr, skc_rcv_saddr;
    __be16 skc_dport;
    __u16 skc_num, skc_family;
    __u8 skc_state;
    struct in6_addr skc_v6_daddr, skc_v6_rcv_saddr;
};

struct sock {
    struct sock_common __sk_common;
    __u16 sk_protocol;
    __u32 sk_ack_backlog, sk_max_ack_backlog;
};

enum socket_state {
    SS_FREE
};

struct socket {
    enum socket_state state;
    short type;
    struct file *file;
    struct sock *sk;
};

struct inet_sock {
    __be16 inet_sport;
};

struct tcp_sock {
    __u32 srtt_us, total_retrans;
};

struct mptcp_sock {
    struct sock *first;
};

struct sockaddr_un {
    __u16 sun_family;
};

struct unix_address {
    int len;
    struct sockaddr_un name[1];
};

struct unix_sock {
    struct unix_address *addr;
    struct sock *peer;
};

/* Control groups */

struct kernfs_node {
    struct kernfs_node *parent;
    const char *name;
};

struct kernfs_node___6_15 {
    struct kernfs_node *__parent;
};

struct cgroup {
    struct kernfs_node *kn;
    struct cgroup_root *root;
};

struct cgroup_subsys {
    const char *legacy_name;
};

struct cgroup_subsys_state {
    struct cgroup *cgroup;
    struct cgroup_subsys *ss;
    struct cgroup_subsys_state *parent;
};

struct css_set {
    struct cgroup_subsys_state *subsys[1];
    struct cgroup *dfl_cgrp;
};

/* Memory */

struct mm_rss_stat {
    __s64 unused;
};

struct mm_struct {
    unsigned long task_size, total_vm, arg_start, arg_end, env_start, env_end;
    unsigned long start_code, end_code, start_stack;
    struct mm_rss_stat rss_stat;
    struct file *exe_file;
};

struct percpu_counter {
    __s64 count;
};

struct mm_struct___6_2 {
    struct percpu_counter rss_stat[NR_MM_COUNTERS];
};

/* Threads */

/* A structure in every release, whose contents changed in 6.3. */
typedef struct {
    __u64 val;
} kernel_cap_t;

struct cred {
    kuid_t euid;
    kgid_t egid;
    kernel_cap_t cap_inheritable, cap_permitted, cap_effective;
};

struct pid_namespace {
    struct task_struct *child_reaper;
    unsigned int level;
};

struct upid {
    int nr;
    struct pid_namespace *ns;
};

struct pid {
    unsigned int level;
    struct upid numbers[1];
};

struct nsproxy {
    struct pid_namespace *pid_ns_for_children;
};

struct tty_driver {
    int major, minor_start;
};

struct tty_struct {
    struct tty_driver *driver;
    int index;
};

struct rlimit {
    unsigned long rlim_cur;
};

typedef struct {
    int counter;
} atomic_t;

struct signal_struct {
    atomic_t live;
    struct mm_struct *oom_mm;
    struct list_head thread_head;
    int group_exit_code;
    unsigned int flags;
    unsigned int is_child_subreaper : 1;
    struct pid *pids[PIDTYPE_MAX];
    struct tty_struct *tty;
    struct rlimit rlim[RLIMIT_NOFILE + 1];
};

struct thread_info {
    __u32 status;
};

struct thread_struct {
#ifdef SD_X86_64
    unsigned long fsbase;
#else
    struct {
        unsigned long tp_value;
    } uw;
#endif
};

struct sched_entity {
    __u64 sum_exec_runtime;
    unsigned int on_rq;
    int depth;
    struct sched_entity *parent;
};

struct task_struct {
    struct thread_info thread_info;
    struct thread_struct thread;
    unsigned int flags;
    struct mm_struct *mm;
    unsigned int __state;
    struct sched_entity se;
    bool throttled;
    __u64 utime, stime;
    int exit_state, exit_code;
    unsigned int in_execve : 1, in_iowait : 1, frozen : 1;
    int pid, tgid;
    struct task_struct *real_parent, *group_leader;
    struct list_head children, thread_node;
    struct pid *thread_pid;
    __u64 start_boottime;
    unsigned long min_flt, maj_flt;
    const struct cred *cred;
    char comm[16];
    struct fs_struct *fs;
    struct files_struct *files;
    struct nsproxy *nsproxy;
    struct signal_struct *signal;
    kuid_t loginuid;
    struct css_set *cgroups;
    int pagefault_disabled;
};

struct linux_binprm {
    const char *filename;
};

union __sifields {
    struct {
        int _pid;
    } _kill;
    struct {
        int _status;
    } _sigchld;
    struct {
        void *_addr;
    } _sigfault;
};

struct kernel_siginfo {
    int si_code;
    union __sifields _sifields;
};

/* The records of trace events */

struct trace_event_raw_sys_enter {
    long id;
};

struct trace_event_raw_sys_exit {
    long id, ret;
};

struct trace_event_raw_sched_process_fork {
    int child_pid;
};

struct trace_event_raw_task_rename {
    int pid;
    char newcomm[16];
};

struct trace_event_raw_sched_process_exec {
    __u32 __data_loc_filename; /* its offset in the record, then its size */
    int old_pid;
};

#pragma clang attribute pop

#endif
