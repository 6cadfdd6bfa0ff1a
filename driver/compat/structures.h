/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The kernel's structures that differ between releases, or that its headers hide. features.c says since when.
 */
#ifndef SD_COMPAT_STRUCTURES_H
#define SD_COMPAT_STRUCTURES_H

#include <linux/mount.h>
#include <net/inet_connection_sock.h>

#include "detected.h"

SD_INLINE __u64 sd_inode_ctime(struct inode *inode)
{
#ifdef SD_HAS_CTIME_ACCESSOR
    struct timespec64 time = inode_get_ctime(inode);
#else
    struct timespec64 time = inode->i_ctime;
#endif

    return time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

SD_INLINE __u64 sd_inode_mtime(struct inode *inode)
{
#ifdef SD_HAS_MTIME_ACCESSOR
    struct timespec64 time = inode_get_mtime(inode);
#else
    struct timespec64 time = inode->i_mtime;
#endif

    return time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

#ifdef SD_HAS_RENAMED_TASK_STATE
#define sd_task_state(task) READ_ONCE((task)->__state)
#else
#define sd_task_state(task) READ_ONCE((task)->state)
#endif

/* Later kernels throttle a cgroup by taking each of its threads off the run queue. */
#ifdef SD_HAS_TASK_THROTTLING
#define sd_is_throttled_alone(task) READ_ONCE((task)->throttled)
#else
#define sd_is_throttled_alone(task) false
#endif

/* get_mm_exe_file() is not exported. */
SD_INLINE struct file *sd_get_exe_file(struct mm_struct *mm)
{
    struct file *file;

    rcu_read_lock();
#ifdef SD_HAS_FILE_RCU_BY_ADDRESS
    file = get_file_rcu(&mm->exe_file);
#else
    file = rcu_dereference(mm->exe_file);
    if (file && !get_file_rcu(file))
        file = NULL;
#endif
    rcu_read_unlock();
    return file;
}

#ifdef SD_HAS_KERNFS_RCU_PARENT
#define sd_kernfs_parent(node) rcu_dereference_raw((node)->__parent)
#else
#define sd_kernfs_parent(node) READ_ONCE((node)->parent)
#endif
/* The name became an RCU pointer in 6.15. */
#define sd_kernfs_name(node) ((const char __force *)READ_ONCE((node)->name))

/* The start of struct mount, which is private to fs/ and has been the same since 3.14. */
struct sd_mount {
    struct hlist_node hash;
    struct sd_mount *parent;
    struct dentry *mount_point;
    struct vfsmount mount;
};

/* With randomised structure layouts struct sd_mount is wrong. Then this gives NULL, and the path is cut. */
SD_INLINE struct vfsmount *sd_parent_mount(struct vfsmount *mount, struct dentry **mount_point, void *room)
{
    struct sd_mount *whole = container_of(mount, struct sd_mount, mount);

    if (IS_ENABLED(CONFIG_RANDSTRUCT) || IS_ENABLED(CONFIG_GCC_PLUGIN_RANDSTRUCT))
        return NULL;
    *mount_point = READ_ONCE(whole->mount_point);
    return &READ_ONCE(whole->parent)->mount;
}

/* sk_state is volatile, which SD_PEEK's copy cannot be. */
SD_INLINE __u8 sd_peek_state(struct sock *sock)
{
    __u8 state;

    sd_peek(&state, (const void *)&sock->sk_state, sizeof(state));
    return state;
}

/*
 * struct mptcp_sock is private to net/mptcp/, and its member `first` has moved in most releases. So this
 * looks through the listener's private part for the one pointer to a TCP socket that listens on the same
 * port.
 */
SD_SUBROUTINE struct sock *sd_first_subflow(struct sock *listener)
{
    struct sock **word = (struct sock **)(inet_csk(listener) + 1);
    struct sock **end = (struct sock **)((char *)listener + listener->sk_prot_creator->obj_size);

    for (; word + 1 <= end; word++) {
        struct sock *other = READ_ONCE(*word);

        if (virt_addr_valid(other) && SD_PEEK(other, sk_protocol) == IPPROTO_TCP &&
            SD_PEEK(other, sk_num) == ntohs(inet_sk(listener)->inet_sport) &&
            sd_peek_state(other) == TCP_LISTEN)
            return other;
    }
    return NULL;
}

#endif
