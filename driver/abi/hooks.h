/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * When a capture needs each of the kernel's tracepoints. Both engines attach to one only once a kind of
 * record that it serves is wanted, and eBPF does not even load its program before that.
 */
#ifndef SD_ABI_HOOKS_H
#define SD_ABI_HOOKS_H

#include "record.h"

/* A set of kinds has one bit for each enum sd_record_kind. */
#define SD_KIND(name) (1ULL << SD_RECORD_##name)
#define SD_EVERY_CAPTURE SD_KIND(THREAD_EXIT)

_Static_assert(SD_RECORD_KIND_COUNT <= 64, "a set of kinds is one word");

static inline __u64 sd_kinds_served_by(const char *tracepoint)
{
    static const struct {
        const char *tracepoint;
        __u64 kinds;
    } optional[] = {
        {"sys_enter", SD_KIND(ENTER)},
        {"signal_deliver", SD_KIND(SIGNAL)},
        {"signal_generate", SD_KIND(SIGNAL) | SD_KIND(DEATH)},
        {"sched_switch", SD_KIND(SWITCH) | SD_KIND(CPU_TIME) | SD_KIND(STACK_COPY) | SD_KIND(OFFCPU)},
        {"sched_waking", SD_KIND(OFFCPU)},
        {"sched_wakeup", SD_KIND(OFFCPU)},
        {"sched_wakeup_new", SD_KIND(OFFCPU)},
        {"page_fault_user", SD_KIND(PAGE_FAULT)},
        {"page_fault_kernel", SD_KIND(PAGE_FAULT)},
        {"io_uring_submit_sqe", SD_KIND(URING_EXIT)},
        {"io_uring_submit_req", SD_KIND(URING_EXIT)},
        {"io_uring_task_add", SD_KIND(URING_EXIT)},
        {"io_uring_complete", SD_KIND(URING_EXIT)},
        {"io_uring_cqe_overflow", SD_KIND(URING_EXIT)},
    };
    unsigned index;

    for (index = 0; index < sizeof optional / sizeof *optional; index++) {
        if (!__builtin_strcmp(optional[index].tracepoint, tracepoint))
            return optional[index].kinds;
    }
    return SD_EVERY_CAPTURE;
}

/* Whether a capture that is attached for the kinds `before` has to add this tracepoint for those `now`. */
static inline _Bool sd_becomes_needed(const char *tracepoint, __u64 before, __u64 now)
{
    __u64 kinds = sd_kinds_served_by(tracepoint);

    return kinds & now && !(kinds & before);
}

#endif
