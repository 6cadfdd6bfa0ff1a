/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The records of probes/schedule.h, and what it keeps between one tracepoint and the next. */
#ifndef SD_ABI_SCHEDULE_H
#define SD_ABI_SCHEDULE_H

#include "record.h"

#define SD_LONG_WAIT_NS 500000    /* shorter waits are sampled: one is reported for each such sum of them */
#define SD_SLOW_ANSWER_NS 2000000 /* after a sleep this long, the next TCP socket to be used is described */
#define SD_UNKNOWN_SLEEP (~0ULL)

/* These are the values of the schema's sleep_reasons. */
enum sd_sleep_reason {
    SD_SLEEP_IN_CALL,
    SD_SLEEP_ON_DISK, /* in a call too */
    SD_SLEEP_IN_FAULT,
    SD_SLEEP_STOPPED,
};

/* Why a thread sleeps. Unless that is in a call, only `reason` is set. */
struct sd_sleep_cause {
    __u64 first, second, third; /* arguments */
    __s32 fd;                   /* the first argument, if that is the call's descriptor; or -1 */
    __u16 type;                 /* of the call's enter event; 0 if that depends on its arguments */
    __u16 reason;
};

/*
 * The thread is about to run again. It first slept, if at all, and then waited for a CPU. libscap makes the
 * same record from a waiter, for a wait that is still going on.
 */
struct sd_offcpu_record {
    struct sd_record header;
    __u64 asleep;    /* SD_UNKNOWN_SLEEP if the start of the sleep was not seen */
    __u64 queued;    /* from then until now */
    __u64 throttled; /* the part of that in which a cgroup's quota held it back */
    struct sd_sleep_cause sleep;
    __u32 sleep_count, queue_count; /* how many waits `asleep` and `queued` stand for */
    __u32 waker_tid; /* the current thread at the wake-up, which is a bystander if an interrupt did that */
    __s32 rival_pid; /* a process that had the CPU while it was queued; -1 for libscap's own; or 0 */
    __u32 level;     /* of the cgroup with the quota: 1 is a child of the root; 0 if it is not known */
    __u32 is_ongoing;
};

struct sd_tcpinfo_record {
    struct sd_record header;
    __s32 fd;
    __u32 round_trip_us; /* smoothed; 0 before the first answer */
    __u32 retransmissions;
    __u32 unused;
};

/* Short waits that have yet to add up to a sample. */
struct sd_sampler {
    __u32 sum, count;
};

#define SD_GROUP_LIMIT 6

/* The scheduler's groups above a thread on one CPU, innermost first. */
struct sd_groups {
    __u32 keys[SD_GROUP_LIMIT];  /* the low half of the address of each one's scheduling entity */
    __u32 marks[SD_GROUP_LIMIT]; /* its sd_throttle's total, in units of SD_MARK_NS */
    __u16 depth;                 /* how many there are, listed or not */
    __u8 held_level;             /* of the one that a quota holds back, or 0 */
    __u8 is_held_alone;          /* from Linux 6.18, a quota takes each thread off the run queue by itself */
};

#define SD_MARK_NS 1024

enum sd_phase {
    SD_RUNNING,
    SD_ASLEEP,
    SD_QUEUED,
};

struct sd_waiter {
    __u64 left_at;  /* when it last left a CPU; 0 if that was not seen */
    __u64 ready_at; /* when it last joined a run queue */
    struct sd_sleep_cause sleep;
    struct sd_sampler short_sleeps, short_queues;
    struct sd_groups groups; /* as they were at `ready_at` */
    __u32 waker_tid;
    __u32 phase; /* enum sd_phase */
    __u32 unused;
};

/* How long one cgroup on one CPU has been off its parent's run queue, since a quota first held it back. */
struct sd_throttle {
    __u64 total;
    __u64 off_since; /* 0 while it is on the queue */
    __u32 key;
    __u32 unused[3];
};

#define SD_RUN_COUNT 4

/* The latest long runs on one CPU. */
struct sd_runs {
    __u64 switched_at;
    __u32 count, leaving_pid;
    __u64 ends[SD_RUN_COUNT];
    __u32 pids[SD_RUN_COUNT];
};

#define SD_CPU_COUNT 1024
#define SD_THROTTLE_BITS 12
#define SD_WAITER_SETS 4096
#define SD_WAITER_WAYS 4
#define SD_WAITER_COUNT (SD_WAITER_SETS * SD_WAITER_WAYS)

struct sd_schedule {
    struct sd_runs cpus[SD_CPU_COUNT];
    struct sd_waiter waiters[SD_WAITER_COUNT];
    struct sd_throttle throttles[1U << SD_THROTTLE_BITS];
    __u32 owners[SD_WAITER_SETS][SD_WAITER_WAYS]; /* the tid of each waiter, or 0 */
    __u8 checks_left[SD_WAITER_COUNT]; /* by tid: how many more calls to look at for a TCP socket */
};

/* The index of the waiter in the set of `tid` that `owner` has, or SD_WAITER_COUNT. 0 finds a free one. */
static inline __attribute__((__always_inline__)) __u32 sd_find_waiter(const struct sd_schedule *schedule,
                                                                      __u32 tid, __u32 owner)
{
    __u32 set = tid % SD_WAITER_SETS, way;

    for (way = 0; way < SD_WAITER_WAYS; way++) {
        if (schedule->owners[set][way] == owner)
            return way * SD_WAITER_SETS + set;
    }
    return SD_WAITER_COUNT;
}

#endif
