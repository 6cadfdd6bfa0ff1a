/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The eBPF primitives for stacks. */
#ifndef SD_BPF_STACKS_H
#define SD_BPF_STACKS_H

#define sd_order_writes() sd_order_reads() /* which is a full fence where one is needed */

#ifdef SD_X86_64
#define sd_thread_pointer(task) ((task)->thread.fsbase)
#else
#define sd_thread_pointer(task) ((task)->thread.uw.tp_value)
#endif

SD_INLINE __u32 sd_save_kernel_stack(struct task_struct *task, __u64 *frames, __u32 limit)
{
    long size = bpf_get_task_stack(task, frames, limit * sizeof *frames, 0);

    return size < 0 ? 0 : (__u64)size / sizeof *frames;
}

#endif
