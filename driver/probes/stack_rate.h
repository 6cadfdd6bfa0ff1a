/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The cap on the rate of stacks: a token bucket that holds one second's worth. Only a call site that has had
 * no stack of late may use its second half, so a busy code path does not crowd out a rare one. CPUs that race
 * here only let a few more stacks through.
 */
#ifndef SD_PROBES_STACK_RATE_H
#define SD_PROBES_STACK_RATE_H

#define SD_STACK_BURST_NS 1000000000ULL
#define SD_RARE_SITE_NS 100000000ULL

#define sd_stacks_of(capture) (&sd_settings_of(capture)->stacks)

/* The depth of a thread's stack, with the call, tells most code paths apart. */
SD_INLINE __u64 *sd_site_time_of(struct sd_capture *capture, struct task_struct *task)
{
    const struct pt_regs *regs = sd_user_registers(task);
    __u64 hash = (regs->sp * SD_NUMBER_LIMIT + sd_call_number(regs)) * SD_HASH_FACTOR;

    return &sd_stacks_of(capture)->site_times[hash >> (64 - SD_CALL_SITE_BITS)];
}

SD_INLINE bool sd_is_rare_site(struct sd_capture *capture, struct task_struct *task, __u64 now)
{
    return now - SD_LOAD(*sd_site_time_of(capture, task)) >= SD_RARE_SITE_NS;
}

SD_INLINE bool sd_can_pay_for_stack(struct sd_capture *capture, bool is_rare, __u64 now)
{
    return SD_LOAD(sd_stacks_of(capture)->paid_until) < now + (SD_STACK_BURST_NS >> !is_rare);
}

/* A stack leaves half of a ring to the events, or a quarter if its site is rare. */
SD_INLINE bool sd_has_room_for_stack(struct sd_capture *capture, bool is_rare, const struct sd_ring *ring)
{
    __u64 quarter = sd_settings_of(capture)->fill_limit[0] / 4;

    return SD_LOAD(ring->head) - SD_LOAD(ring->tail) <= (2 + is_rare) * quarter;
}

SD_INLINE void sd_pay_for_stack(struct sd_capture *capture, struct task_struct *task, __u64 now)
{
    struct sd_stacks *stacks = sd_stacks_of(capture);
    __u64 paid_until = SD_LOAD(stacks->paid_until);

    SD_STORE(stacks->paid_until, (paid_until > now ? paid_until : now) + stacks->interval);
    SD_STORE(*sd_site_time_of(capture, task), now);
}

#endif
