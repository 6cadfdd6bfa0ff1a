/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The eBPF side of probes/primitives.h. Each capture loads its own copy, so `capture` is never used. */
#ifndef SD_BPF_PRIMITIVES_H
#define SD_BPF_PRIMITIVES_H

#include <stdbool.h>
#include <stddef.h>

#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "abi/bpf.h"
#include "kernel.h"
#include "probes/primitives.h"

struct sd_capture;

const volatile struct sd_constants constants;
struct sd_settings shared_settings;

/* libscap makes these maps, and the one of the settings. */
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(key_size, sizeof(__u32));
} rings SEC(".maps"), scope SEC(".maps");

/* Carries no data: it is the only way for a program to wake a reader. */
struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
} doorbell SEC(".maps");

#define SD_SUBROUTINE SD_INLINE /* a program has only eight frames */
#define SD_FILLER __attribute__((noinline))
#define SD_SMALL_FILLER SD_FILLER
#define SD_CAPTURE_FILLER(type, name, ...) SD_FILLER type name(__VA_ARGS__)
#define SD_WITH_CAPTURE(name, ...) name(__VA_ARGS__)
/* The verifier walks every round of a loop, so a long one is made of two short ones. */
#define SD_LONG_LOOP(name, type, step)                                                                       \
    SD_FILLER int name##_batch(type *state)                                                                  \
    {                                                                                                        \
        SD_LOOP                                                                                              \
        for (int round = 0; round < 32; round++) {                                                           \
            if (!step(state))                                                                                \
                return 0;                                                                                    \
        }                                                                                                    \
        return 1;                                                                                            \
    }                                                                                                        \
    SD_INLINE int name(type *state)                                                                          \
    {                                                                                                        \
        SD_LOOP                                                                                              \
        for (int round = 0; round < SD_LONG_LOOP_LIMIT / 32 && name##_batch(state); round++)                 \
            continue;                                                                                        \
        return 0;                                                                                            \
    }
#define SD_LOOP _Pragma("clang loop unroll(disable)")
#define SD_UNROLL _Pragma("unroll")
#define SD_OPAQUE(value) asm volatile("" : "+r"(value))
#define SD_FORGET(value) ((value) = sd_any_number(value))
#define SD_SIZE_OF(type) bpf_core_type_size(type)
#define SD_OFFSET_OF(type, field) __builtin_preserve_field_info(((type *)0)->field, BPF_FIELD_BYTE_OFFSET)

/* Fillers have no `capture` argument in eBPF, so the shared code finds this under that name. */
static struct sd_capture *const capture = NULL;

#define SD_FIELD(pointer, field) ((pointer)->field)
#define SD_FOLLOW SD_FIELD
/* The verifier allows no sum of pointers, but takes a 32-bit copy of one for a number. */
#define SD_LOW_HALF(pointer, field)                                                                          \
    ({                                                                                                       \
        __u64 whole = (__u64)(pointer)->field;                                                               \
        __u32 half;                                                                                          \
        SD_OPAQUE(whole);                                                                                    \
        asm volatile("%0 = %1" : "=w"(half) : "w"((__u32)whole));                                            \
        half;                                                                                                \
    })
#define SD_ADDRESS(pointer)                                                                                  \
    ({                                                                                                       \
        __u64 typed = (__u64)(pointer), number;                                                              \
        bpf_probe_read_kernel(&number, sizeof number, &typed);                                               \
        number;                                                                                              \
    })
#include "kernel_reads.h"
#define SD_READ_FOLLOW SD_READ
#define SD_PEEK SD_COPY_FIELD

#define sd_exists(pointer) ((pointer) != NULL)
#define sd_current() bpf_get_current_task_btf()
#define sd_current_address() bpf_get_current_task()
#define sd_user_registers(task) ((struct pt_regs *)bpf_task_pt_regs(task))
#define sd_now() bpf_ktime_get_ns()
#define sd_host_port(port) __builtin_bswap16(port)
#define sd_page_kb() constants.page_kb
#define sd_is_subreaper(signal) BPF_CORE_READ_BITFIELD_PROBED(signal, is_child_subreaper)
#define sd_is_in_exec(task) BPF_CORE_READ_BITFIELD_PROBED(task, in_execve)
#define sd_peek(to, from, size) (bpf_probe_read_kernel(to, size, from) == 0)
#define sd_read_user(to, address, size) ({ bpf_probe_read_user(to, size, (const void *)(address)) == 0; })
#define sd_claim(word, value) (__sync_val_compare_and_swap(word, 0, value) == 0)
#define sd_exchange(word, value) __sync_lock_test_and_set(word, value)
#define sd_count(counter) __sync_fetch_and_add(counter, 1)
#define sd_fetch_add(word, amount) __sync_fetch_and_add(word, amount)
#define sd_cgroups_of(task) SD_READ(task, cgroups)
#define sd_kernfs_name(node) SD_READ(node, name)

/* For SD_FORGET: the verifier assumes nothing about what a global function returns. */
SD_FILLER __u64 sd_any_number(__u64 value)
{
    SD_OPAQUE(value);
    return value;
}

SD_INLINE void sd_store_release(__u64 *word, __u64 value)
{
#ifdef SD_X86_64
    asm volatile("" ::: "memory");
    SD_STORE(*word, value);
#else
    __sync_lock_test_and_set(word, value);
#endif
}

/* eBPF has no fence, but an atomic exchange is one. x86 keeps loads in order by itself. */
SD_INLINE void sd_order_reads(void)
{
#ifndef SD_X86_64
    __u64 unused = 0;

    SD_OPAQUE(unused);
    __sync_lock_test_and_set((volatile __u64 *)&unused, 0);
#endif
    asm volatile("" ::: "memory");
}

/* As much as the default snap length. */
struct sd_small_buffer {
    __u64 words[10];
};

/*
 * CONFIG_HARDENED_USERCOPY checks the destination of a copy from user memory. For a ring that check is slow,
 * so a small copy is cheaper by way of the stack.
 */
SD_FILLER int sd_read_user_by_stack(struct sd_small_buffer *to, __u64 address, __u64 size)
{
    struct sd_small_buffer copy = {0};

    if (!to || size > sizeof copy || !sd_read_user(&copy, address, size))
        return false;
    if (size <= 2 * sizeof(__u64))
        __builtin_memcpy(to, &copy, 2 * sizeof(__u64));
    else
        *to = copy;
    return true;
}

SD_INLINE bool sd_read_user_to_item(struct sd_item *item, __u64 address, __u64 size)
{
    if (size <= sizeof(struct sd_small_buffer))
        return sd_read_user_by_stack((struct sd_small_buffer *)(item + 1), address, size);
    return sd_read_user(item + 1, address, size);
}

SD_INLINE long sd_read_user_string(char *to, __u64 address, __u64 room)
{
    long size = bpf_probe_read_user_str(to, room, (const void *)address);

    if (size != 0)
        return size;
    /* Some releases from 6.11 on do not count the NUL of an empty string. */
    *to = '\0';
    return 1;
}

SD_INLINE __u64 sd_read_name(char *to, const char *name, __u32 room)
{
    long size = bpf_probe_read_kernel_str(to, room, name);

    return size < 0 ? 0 : size;
}

#define sd_peek_string sd_read_name

/* The verifier allows a wide load from an array of chars. */
SD_INLINE __u64 sd_name_word(struct task_struct *task, int index)
{
    return ((const __u64 *)&task->comm)[index];
}

#include "descriptors.h"
#include "stacks.h"

SD_INLINE struct mount *sd_real_mount(struct vfsmount *mount)
{
    return (struct mount *)((char *)mount - SD_OFFSET_OF(struct mount, mnt));
}

SD_INLINE struct vfsmount *sd_parent_mount(struct vfsmount *mount, struct dentry **mount_point, void *room)
{
    struct mount *whole = sd_real_mount(mount);
    struct sd_view view = SD_VIEW(false, room, SD_VIEW_ROOM, whole, mnt_parent, mnt_mountpoint);
    struct mount *parent = SD_SEE(view, whole, mnt_parent);

    *mount_point = SD_SEE(view, whole, mnt_mountpoint);
    return parent ? (struct vfsmount *)((char *)parent + SD_OFFSET_OF(struct mount, mnt)) : NULL;
}

#define SD_NS(seconds, nanoseconds) ((seconds)*1000000000ULL + (nanoseconds))
#define SD_MULTIGRAIN_MARK 0x80000000U /* in i_ctime_nsec, since 6.13 */
#define SD_INODE_TIME(inode, time)                                                                           \
    ({                                                                                                       \
        struct inode___6_6 *middle = (void *)(inode);                                                        \
        struct inode___6_11 *late = (void *)(inode);                                                         \
        __u64 ns;                                                                                            \
        if (bpf_core_field_exists(late->time##_sec))                                                         \
            ns = SD_NS(SD_READ(late, time##_sec), SD_READ(late, time##_nsec) & ~SD_MULTIGRAIN_MARK);         \
        else if (bpf_core_field_exists(middle->__##time))                                                    \
            ns = SD_NS(SD_READ(middle, __##time.tv_sec), SD_READ(middle, __##time.tv_nsec));                 \
        else                                                                                                 \
            ns = SD_NS(SD_READ(inode, time.tv_sec), SD_READ(inode, time.tv_nsec));                           \
        ns;                                                                                                  \
    })
#define sd_inode_ctime(inode) SD_INODE_TIME(inode, i_ctime)
#define sd_inode_mtime(inode) SD_INODE_TIME(inode, i_mtime)

SD_INLINE void sd_count_pages(struct mm_struct *mm, __s64 *pages)
{
    struct mm_struct___6_2 *late = (void *)mm;

    /* Before Linux 6.2 the counters are in this struct, into whose array those verifiers allow no load. */
    if (bpf_core_type_exists(struct mm_rss_stat)) {
        bpf_probe_read_kernel(pages, NR_MM_COUNTERS * sizeof *pages, &mm->rss_stat);
        return;
    }
    pages[MM_FILEPAGES] = late->rss_stat[MM_FILEPAGES].count;
    pages[MM_ANONPAGES] = late->rss_stat[MM_ANONPAGES].count;
    pages[MM_SWAPENTS] = late->rss_stat[MM_SWAPENTS].count;
    pages[MM_SHMEMPAGES] = late->rss_stat[MM_SHMEMPAGES].count;
}

SD_INLINE void sd_ipv6_addresses(struct sock *sock, __u8 *local, __u8 *peer)
{
    if (!bpf_core_field_exists(sock->__sk_common.skc_v6_daddr))
        return;
    bpf_probe_read_kernel(local, 16, &sock->__sk_common.skc_v6_rcv_saddr);
    bpf_probe_read_kernel(peer, 16, &sock->__sk_common.skc_v6_daddr);
}

SD_INLINE struct sock *sd_first_subflow(struct sock *listener)
{
    struct mptcp_sock *whole = (struct mptcp_sock *)listener;

    return bpf_core_field_exists(whole->first) ? SD_PEEK(whole, first) : NULL;
}

SD_INLINE __u32 sd_login_uid(struct task_struct *task)
{
    return bpf_core_field_exists(task->loginuid) ? task->loginuid.val : -1;
}

#define sd_task_state(task) ((task)->__state)
#define sd_is_in_iowait(task) BPF_CORE_READ_BITFIELD_PROBED(task, in_iowait)
#define sd_is_frozen(task)                                                                                   \
    (bpf_core_field_exists((task)->frozen) && BPF_CORE_READ_BITFIELD_PROBED(task, frozen))
#define sd_is_throttled_alone(task) (bpf_core_field_exists((task)->throttled) && (task)->throttled)
#define sd_has_cpu_groups() bpf_core_field_exists(((struct sched_entity *)0)->parent)
#define sd_group_of(entity) ((entity)->parent)
#define sd_group_key(entity) SD_LOW_HALF(entity, parent)
#define sd_group_count(entity) ((entity)->depth)

SD_INLINE struct kernfs_node *sd_kernfs_parent(struct kernfs_node *node)
{
    struct kernfs_node___6_15 *late = (void *)node;

    return bpf_core_field_exists(late->__parent) ? SD_READ(late, __parent) : SD_READ(node, parent);
}

SD_INLINE struct cgroup_subsys_state *sd_controller_state(struct css_set *set, int index)
{
    struct cgroup_subsys_state *state = NULL;
    __u64 offset = index * sizeof state;

    if (offset < bpf_core_field_size(set->subsys))
        bpf_probe_read_kernel(&state, sizeof state,
                              (char *)set + SD_OFFSET_OF(struct css_set, subsys) + offset);
    return state;
}

#include "memory_cgroups.h"

/*
 * Until Linux 7.0 a tracepoint's program cannot be preempted. Older kernels get an object without these
 * calls.
 */
#ifdef SD_PREEMPTIBLE
extern void bpf_preempt_disable(void) __ksym;
extern void bpf_preempt_enable(void) __ksym;
#define sd_pin() bpf_preempt_disable()
#define sd_unpin() bpf_preempt_enable()
#else
#define sd_pin() ((void)0)
#define sd_unpin() ((void)0)
#endif

#define sd_cpu() bpf_get_smp_processor_id()

SD_INLINE struct sd_ring *sd_ring_of(struct sd_capture *unused, __u32 cpu)
{
    return bpf_map_lookup_elem(&rings, &cpu);
}

/* The CPU in the upper half, and the offset in its ring in the lower. */
typedef __u64 sd_place;

#define sd_confine_items(capture, ring) ((void)0) /* sd_memory_at() knows the bound */
#define sd_place_of(ring, cpu, offset) ((__u64)(cpu) << 32 | (offset))

/*
 * The verifier can see that SD_RECORD_LIMIT bytes follow the address, which is more than any one item needs.
 */
SD_INLINE void *sd_memory_at(sd_place place)
{
    struct sd_ring *ring = sd_ring_of(NULL, place >> 32);
    __u64 offset = (__u32)place;

    SD_OPAQUE(offset);
    if (!ring || offset > constants.ring_size + SD_RING_SLACK - SD_RECORD_LIMIT)
        return NULL;
    return ring->data + offset;
}

SD_INLINE __u8 *sd_scope_byte(struct sd_capture *unused, __u32 pid)
{
    __u32 page = pid / SD_SCOPE_PAGE_SIZE;
    __u8 *bytes = bpf_map_lookup_elem(&scope, &page);

    return bytes ? bytes + pid % SD_SCOPE_PAGE_SIZE : NULL;
}

SD_INLINE void sd_wake_reader(struct sd_capture *unused)
{
    __u64 nothing = 0;

    bpf_ringbuf_output(&doorbell, &nothing, sizeof nothing, BPF_RB_FORCE_WAKEUP);
}

#define sd_settings_of(capture) (&shared_settings)
#define sd_is_scoped(capture) constants.is_scoped
#define sd_offset_mask(capture) (constants.ring_size - sizeof(__u64))

#endif
