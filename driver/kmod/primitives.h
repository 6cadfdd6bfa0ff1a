/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The module's side of probes/primitives.h. */
#ifndef SD_KMOD_PRIMITIVES_H
#define SD_KMOD_PRIMITIVES_H

#include <linux/binfmts.h>
#include <linux/cgroup.h>
#include <linux/cred.h>
#include <linux/fdtable.h>
#include <linux/file.h>
#include <linux/fs_struct.h>
#include <linux/magic.h>
#include <linux/mm.h>
#include <linux/nospec.h>
#include <linux/nsproxy.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/tcp.h>
#include <linux/timekeeping.h>
#include <linux/tty.h>
#include <linux/uaccess.h>
#include <net/af_unix.h>
#include <net/inet_sock.h>
#include <net/tcp_states.h>

#include "capture.h"
#include "probes/primitives.h"

#if defined(CONFIG_X86_64)
#define SD_X86_64
#elif defined(CONFIG_ARM64)
#define SD_ARM64
#endif

#define SD_SUBROUTINE static noinline
#define SD_FILLER static noinline
#define SD_SMALL_FILLER static inline
#define SD_CAPTURE_FILLER(type, name, ...) static noinline type name(struct sd_capture *capture, __VA_ARGS__)
#define SD_WITH_CAPTURE(name, ...) name(capture, __VA_ARGS__)
#define SD_LONG_LOOP(name, type, step)                                                                       \
    SD_INLINE void name(type *state)                                                                         \
    {                                                                                                        \
        int round;                                                                                           \
        for (round = 0; round < SD_LONG_LOOP_LIMIT && step(state); round++)                                  \
            continue;                                                                                        \
    }
#define SD_LOOP
#define SD_UNROLL
#define SD_OPAQUE(value) ((void)0)
#define SD_FORGET(value) ((void)0)
#define SD_SIZE_OF(type) sizeof(type)
#define SD_OFFSET_OF(type, field) offsetof(type, field)

#define SD_FIELD(pointer, field) READ_ONCE((pointer)->field)
#define SD_FOLLOW(pointer, field) rcu_dereference_raw((pointer)->field)
#define SD_LOW_HALF(pointer, field) ((__u32)(__force unsigned long)(pointer)->field)
#define SD_ADDRESS(pointer) ((__u64)(pointer))
#define SD_READ SD_FIELD
#define SD_READ_FOLLOW SD_FOLLOW
#include "probes/plain_views.h"
#define SD_PEEK(pointer, field)                                                                              \
    ({                                                                                                       \
        typeof((pointer)->field) peeked;                                                                     \
        sd_peek(&peeked, &(pointer)->field, sizeof(peeked));                                                 \
        peeked;                                                                                              \
    })

#define sd_exists(pointer) true
#define sd_current() current
#define sd_current_address() ((__u64)current)
#define sd_user_registers(task) task_pt_regs(task)
#define sd_cpu() raw_smp_processor_id()
#define sd_now() ktime_get_mono_fast_ns()
#define sd_host_port(port) ntohs(port)
#define sd_page_kb() (PAGE_SIZE / 1024)
#define sd_is_subreaper(signal) ((signal)->is_child_subreaper)
#define sd_is_in_exec(task) ((task)->in_execve)
#define sd_order_reads() smp_rmb()
#define sd_claim(word, value) (cmpxchg(word, 0, value) == 0)
#define sd_exchange(word, value) xchg(word, value)
#define sd_store_release(pointer, value) smp_store_release(pointer, value)

SD_INLINE bool sd_peek(void *to, const void *from, size_t size)
{
    if (!copy_from_kernel_nofault(to, from, size))
        return true;
    memset(to, 0, size);
    return false;
}

#include "compat/memory_cgroups.h"
#include "compat/structures.h"
#include "stacks.h"

SD_INLINE __u64 sd_read_name(char *to, const char *name, size_t room)
{
    ssize_t length = strscpy(to, name, room);

    return length < 0 ? room : length + 1;
}

/* In aligned pieces, none of which reaches into a page that the string does not. */
SD_INLINE __u64 sd_peek_string(char *to, const char *from, size_t room)
{
    const size_t piece = 64;
    size_t used = 0;

    while (used < room) {
        size_t size = min(room - used, piece - (unsigned long)(from + used) % piece), length;

        if (!sd_peek(to + used, from + used, size))
            return 0;
        length = strnlen(to + used, size);
        used += length;
        if (length < size)
            return used + 1;
    }
    to[room - 1] = '\0';
    return room;
}

SD_INLINE __u64 sd_name_word(struct task_struct *task, int index)
{
    __u64 word;

    __builtin_memcpy(&word, task->comm + index * sizeof(word), sizeof(word));
    return word;
}

/* Not copy_from_user_nofault(): in some releases its check of a vmalloc destination takes a lock. */
SD_INLINE bool sd_read_user(void *to, __u64 address, size_t size)
{
    const void __user *from = (const void __user *)address;
    unsigned long left;

    if (!access_ok(from, size))
        return false;
    pagefault_disable();
    left = raw_copy_from_user(to, from, size);
    pagefault_enable();
    return !left;
}

#define sd_read_user_to_item(item, address, size) sd_read_user((item) + 1, address, size)

/* 0 if the word has no NUL byte. Otherwise the lowest bit that is set lies in the first NUL. */
SD_INLINE unsigned long sd_nuls_in(unsigned long word)
{
    return (word - REPEAT_BYTE(0x01)) & ~word & REPEAT_BYTE(0x80);
}

/*
 * The size with the NUL; `room` if the string was cut; negative if it cannot be read. It may write a word
 * beyond `room`. strncpy_from_user() makes the same check as copy_from_user_nofault(), which costs more than
 * a path's copy. Aligned words never reach into a page that the string does not, and the page after the last
 * user address always faults, so only the first address needs a check.
 */
SD_INLINE long sd_copy_user_string(char *to, __u64 address, size_t room)
{
    size_t skew = address % sizeof(long), size = 0, got = sizeof(long) - skew;
    const unsigned long __user *from = (const unsigned long __user *)(address - skew);
    unsigned long word, nuls;

    if (!user_access_begin(from, sizeof(word)))
        return -EFAULT;
    unsafe_get_user(word, from, fault);
    word = word >> 8 * skew | ~(~0UL >> 8 * skew);
    for (;;) {
        __builtin_memcpy(to + size, &word, sizeof(word));
        nuls = sd_nuls_in(word);
        if (nuls || size + got >= room)
            break;
        size += got;
        got = sizeof(word);
        from++;
        unsafe_get_user(word, from, fault);
    }
    user_access_end();
    return nuls ? min(size + __ffs(nuls) / 8 + 1, room) : room;
fault:
    user_access_end();
    return -EFAULT;
}

SD_INLINE long sd_read_user_string(char *to, __u64 address, size_t room)
{
    long size;

    pagefault_disable();
    size = sd_copy_user_string(to, address, room);
    pagefault_enable();
    return size;
}

struct sd_held_file {
    struct file *file;
    bool counted;
};

SD_INLINE struct sd_held_file sd_hold_descriptor(struct task_struct *own_task, int fd)
{
    struct files_struct *files = own_task->files;
    struct sd_held_file held = {NULL, false};
    struct fdtable *table;

    if (!files)
        return held;
    /*
     * As in fdget(): nobody else can close a descriptor in a table that is not shared. Pairs with
     * put_files_struct().
     */
    if (atomic_read_acquire(&files->count) != 1)
        return (struct sd_held_file){fget_raw(fd), true};
    table = rcu_dereference_raw(files->fdt);
    if ((unsigned int)fd < table->max_fds)
        held.file = rcu_dereference_raw(table->fd[array_index_nospec((unsigned int)fd, table->max_fds)]);
    return held;
}

#define SD_WITH_DESCRIPTOR(own_task, fd, use, ...)                                                           \
    ({                                                                                                       \
        struct sd_held_file lent = sd_hold_descriptor(own_task, fd);                                         \
        __auto_type outcome = use(lent, ##__VA_ARGS__);                                                      \
        sd_release_file(lent);                                                                               \
        outcome;                                                                                             \
    })

SD_INLINE struct sd_held_file sd_hold_executable(struct mm_struct *mm)
{
    return (struct sd_held_file){mm ? sd_get_exe_file(mm) : NULL, true};
}

/* fput() defers the last release, so it does not sleep. */
SD_INLINE void sd_release_file(struct sd_held_file held)
{
    if (held.counted && held.file)
        fput(held.file);
}

SD_INLINE bool sd_closes_on_exec(unsigned int fd)
{
    struct fdtable *table = rcu_dereference_raw(current->files->fdt);

    return fd < table->max_fds && test_bit(fd, table->close_on_exec);
}

/* A socket's private data lies just before its inode, and no other file's does. */
SD_INLINE struct sock *sd_sock_of(struct sd_held_file held, __u16 *type)
{
    struct socket *socket = READ_ONCE(held.file->private_data);

    if (!socket || held.file->f_inode != SOCK_INODE(socket))
        return NULL;
    *type = socket->type;
    return READ_ONCE(socket->sk);
}

SD_INLINE void sd_count_pages(struct mm_struct *mm, __s64 *pages)
{
    pages[MM_FILEPAGES] = get_mm_counter(mm, MM_FILEPAGES);
    pages[MM_ANONPAGES] = get_mm_counter(mm, MM_ANONPAGES);
    pages[MM_SWAPENTS] = get_mm_counter(mm, MM_SWAPENTS);
    pages[MM_SHMEMPAGES] = get_mm_counter(mm, MM_SHMEMPAGES);
}

SD_INLINE void sd_ipv6_addresses(struct sock *sock, __u8 *local, __u8 *peer)
{
#if IS_ENABLED(CONFIG_IPV6)
    memcpy(local, &sock->sk_v6_rcv_saddr, sizeof(struct in6_addr));
    memcpy(peer, &sock->sk_v6_daddr, sizeof(struct in6_addr));
#endif
}

SD_INLINE __u32 sd_login_uid(struct task_struct *task)
{
#ifdef CONFIG_AUDIT
    return __kuid_val(task->loginuid);
#else
    return -1;
#endif
}

#define sd_is_in_iowait(task) ((task)->in_iowait)

#ifdef CONFIG_CGROUPS
#define sd_is_frozen(task) ((task)->frozen)
#else
#define sd_is_frozen(task) false
#endif

#define sd_has_cpu_groups() IS_ENABLED(CONFIG_FAIR_GROUP_SCHED)
#define sd_group_key(entity) ((__u32)(unsigned long)sd_group_of(entity))
#ifdef CONFIG_FAIR_GROUP_SCHED
#define sd_group_of(entity) ((entity)->parent)
#define sd_group_count(entity) ((entity)->depth)
#else
#define sd_group_of(entity) ((struct sched_entity *)NULL)
#define sd_group_count(entity) 0
#endif

SD_INLINE struct css_set *sd_cgroups_of(struct task_struct *task)
{
    return rcu_dereference_raw(task->cgroups);
}

SD_INLINE struct cgroup_subsys_state *sd_controller_state(struct css_set *set, int index)
{
    return index < CGROUP_SUBSYS_COUNT ? READ_ONCE(set->subsys[index]) : NULL;
}

/* Tracepoints no longer turn preemption off: those of calls since Linux 6.13, and the rest since 7.0. */
SD_INLINE void sd_pin(void)
{
    preempt_disable_notrace(); /* which is also an RCU read section */
}

SD_INLINE void sd_unpin(void)
{
    preempt_enable_notrace();
}

/* Safe against an interrupt on this CPU. */
SD_INLINE void sd_count(__u64 *counter)
{
    atomic64_inc((atomic64_t *)counter);
}

#define sd_fetch_add(word, amount) ((__u64)atomic64_fetch_add(amount, (atomic64_t *)(word)))

typedef unsigned long sd_place;

/*
 * Fillers advance by sizes that they read back from the ring, which the reader could change under them. No
 * item starts after this place, and SD_RECORD_LIMIT bytes of the ring follow it. One per CPU is enough, since
 * a record with items is never interrupted by another.
 */
static DEFINE_PER_CPU(sd_place, sd_last_place);

SD_INLINE void sd_confine_items(struct sd_capture *capture, struct sd_ring *ring)
{
    __this_cpu_write(sd_last_place, (sd_place)ring + capture->ring_stride - SD_RECORD_LIMIT);
}

SD_INLINE void *sd_memory_at(sd_place place)
{
    sd_place last = __this_cpu_read(sd_last_place);

    return (void *)(place < last ? place : last);
}

#define sd_place_of(ring, cpu, offset) ((sd_place)((ring)->data + (offset)))
#define sd_settings_of(capture) ((capture)->settings)
#define sd_is_scoped(capture) ((capture)->scope != NULL)
#define sd_scope_byte(capture, pid) (&(capture)->scope[(pid) % SD_PID_LIMIT])
#define sd_ring_of(capture, cpu) ((struct sd_ring *)((capture)->rings + (cpu) * (capture)->ring_stride))
#define sd_offset_mask(capture) ((capture)->offset_mask)
#define sd_wake_reader(capture) irq_work_queue(&(capture)->wake_up)

#endif
