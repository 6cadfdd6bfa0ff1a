/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The module's primitives for stacks. Linux 6.1 does not export stack_trace_save_tsk(). */
#ifndef SD_KMOD_STACKS_H
#define SD_KMOD_STACKS_H

#define sd_order_writes() smp_wmb()

#ifdef SD_X86_64

#include <asm/unwind.h>

#define sd_thread_pointer(task) ((task)->thread.fsbase)

SD_SUBROUTINE __u32 sd_save_kernel_stack(struct task_struct *task, __u64 *frames, __u32 limit)
{
    struct unwind_state state;
    __u32 count = 0;

    for (unwind_start(&state, task, NULL, NULL); count < limit && !unwind_done(&state);
         unwind_next_frame(&state))
        frames[count++] = unwind_get_return_address(&state);
    return count;
}

#else

#define sd_thread_pointer(task) ((task)->thread.uw.tp_value)
#define SD_SIGNATURE_BITS                                                                                    \
    (~0ULL << 48) /* all set in an address that pointer authentication has not signed                        \
                   */

/* arm64 kernels always have frame pointers. */
SD_SUBROUTINE __u32 sd_save_kernel_stack(struct task_struct *task, __u64 *frames, __u32 limit)
{
    struct {
        __u64 next, address;
    } frame = {thread_saved_fp(task), thread_saved_pc(task)};
    __u32 count = 0;

    while (count < limit && frame.address) {
        frames[count++] = frame.address | SD_SIGNATURE_BITS;
        sd_peek(&frame, (const void *)frame.next, sizeof(frame));
    }
    return count;
}

#endif

#endif
