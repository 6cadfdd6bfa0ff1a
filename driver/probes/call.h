/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* A system call as a probe sees it: its ABI, its copy plan, its arguments, and what its enter stashed. */
#ifndef SD_PROBES_CALL_H
#define SD_PROBES_CALL_H

#include "numbers.h"
#include "registers.h"

SD_FILLER int sd_fetch_int(__u64 address);

struct sd_call {
    const struct pt_regs *regs;
    struct task_struct *task;
    __u64 result;       /* 0 at the enter */
    __u64 arguments_at; /* their address in user memory; 0 if they are in registers */
    __u32 number, slot, abi;
    bool is_exit;
};

SD_INLINE __u64 sd_valid_slot(__u64 slot)
{
    return sd_bounded(slot, SD_SLOT_COUNT - 1);
}

SD_INLINE const struct sd_plan *sd_copy_plan_of(struct sd_capture *capture, __u32 slot)
{
    const struct sd_plan *plan = &sd_settings_of(capture)->copy_plans[sd_valid_slot(slot)];

    SD_KEEP(plan);
    return plan;
}

/* Sets the ABI and the slot from the number. */
SD_INLINE void sd_identify(struct sd_capture *capture, struct sd_call *call, bool compat)
{
    __u32 index = call->number;

    call->abi = compat ? SD_ABI_COMPAT : SD_ABI_NATIVE;
    if (!compat && SD_X32_BIT != 0 && index - SD_X32_BIT < SD_NUMBER_LIMIT) {
        call->abi = SD_ABI_X32;
        index -= SD_X32_BIT;
    }
    call->slot = SD_SLOT(call->abi, index < SD_NUMBER_LIMIT ? index : SD_UNKNOWN_SLOT);
}

/* An argument of the current thread's call, by any ABI. */
SD_SMALL_FILLER __u64 sd_fetch_argument(__u32 abi, __u64 arguments_at, __u32 index)
{
    if (arguments_at)
        return (__u32)sd_fetch_int(arguments_at + index * sizeof(int));
    return sd_register(sd_user_registers(sd_current()), abi == SD_ABI_COMPAT, index);
}

/* Where the compiler knows that the call is native, this is one load. */
SD_INLINE __u64 sd_argument(const struct sd_call *call, __u32 index)
{
    if (__builtin_constant_p(call->abi) && call->abi == SD_ABI_NATIVE)
        return sd_register(call->regs, false, index);
    return sd_fetch_argument(call->abi, call->arguments_at, index);
}

/* What some enters stash. These differ from every set of classes, which a close stashes. */
#define SD_STASHED_EXECVEAT 0x100U
#define SD_STASHED_NO_CALL 0x200U

/* Keeps a value from the enter of a thread's call until its exit. */
SD_INLINE void sd_stash(struct sd_capture *capture, __u32 tid, __u32 value)
{
    SD_STORE(sd_settings_of(capture)->stashes[tid % SD_STASH_COUNT].tid_and_value, (__u64)tid << 32 | value);
}

/* 0 if the enter was not seen, or if another thread has used the same stash since. */
SD_INLINE __u32 sd_unstash(struct sd_capture *capture, __u32 tid)
{
    __u64 *stash = &sd_settings_of(capture)->stashes[tid % SD_STASH_COUNT].tid_and_value;
    __u64 found = SD_LOAD(*stash);

    if (found >> 32 != tid)
        return 0;
    SD_STORE(*stash, 0);
    return found;
}

#endif
