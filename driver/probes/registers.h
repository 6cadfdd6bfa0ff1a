/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Where each architecture keeps a call's ABI, number and arguments. They are the same at the enter and the
 * exit.
 */
#ifndef SD_PROBES_REGISTERS_H
#define SD_PROBES_REGISTERS_H

#if defined(SD_X86_64)

#define SD_X32_BIT 0x40000000U
#define SD_TS_COMPAT 2U

/* The ABI is a property of the call and not of the program, because 64-bit code can use int 0x80. */
SD_INLINE bool sd_is_compat_call(struct task_struct *task, const struct pt_regs *regs)
{
    return SD_FIELD(task, thread_info.status) & SD_TS_COMPAT;
}

SD_INLINE __u64 sd_call_number(const struct pt_regs *regs)
{
    return regs->orig_ax;
}

SD_INLINE __u64 sd_register(const struct pt_regs *regs, bool compat, __u32 index)
{
    switch (index) {
    case 0:
        return compat ? (__u32)SD_FIELD(regs, bx) : SD_FIELD(regs, di);
    case 1:
        return compat ? (__u32)SD_FIELD(regs, cx) : SD_FIELD(regs, si);
    case 2:
        return compat ? (__u32)SD_FIELD(regs, dx) : SD_FIELD(regs, dx);
    case 3:
        return compat ? (__u32)SD_FIELD(regs, si) : SD_FIELD(regs, r10);
    case 4:
        return compat ? (__u32)SD_FIELD(regs, di) : SD_FIELD(regs, r8);
    default:
        return compat ? (__u32)SD_FIELD(regs, bp) : SD_FIELD(regs, r9);
    }
}

#elif defined(SD_ARM64)

#define SD_X32_BIT 0U
#define SD_PSR_MODE32 0x10U

SD_INLINE bool sd_is_compat_call(struct task_struct *task, const struct pt_regs *regs)
{
    return regs->pstate & SD_PSR_MODE32;
}

SD_INLINE __u64 sd_call_number(const struct pt_regs *regs)
{
    return (__u32)regs->syscallno;
}

SD_INLINE __u64 sd_register(const struct pt_regs *regs, bool compat, __u32 index)
{
    __u64 mask = compat ? 0xffffffffULL : ~0ULL;

    switch (index) {
    case 0:
        return SD_FIELD(regs, orig_x0) & mask; /* the result overwrites x0 */
    case 1:
        return SD_FIELD(regs, regs[1]) & mask;
    case 2:
        return SD_FIELD(regs, regs[2]) & mask;
    case 3:
        return SD_FIELD(regs, regs[3]) & mask;
    case 4:
        return SD_FIELD(regs, regs[4]) & mask;
    default:
        return SD_FIELD(regs, regs[5]) & mask;
    }
}

#else
#error "sysdrill captures on x86-64 and arm64 only"
#endif

SD_INLINE void sd_copy_registers(__u64 *values, const struct pt_regs *regs, bool compat, __u32 count)
{
    values[0] = sd_register(regs, compat, 0);
    if (count <= 1)
        return;
    values[1] = sd_register(regs, compat, 1);
    values[2] = sd_register(regs, compat, 2);
    if (count <= 3)
        return;
    values[3] = sd_register(regs, compat, 3);
    if (count == 4)
        return;
    values[4] = sd_register(regs, compat, 4);
    values[5] = sd_register(regs, compat, 5);
}

#endif
