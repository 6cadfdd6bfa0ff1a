/* The CPU time of every thread, for the procinfo events. */
#ifndef SCAP_LIVE_CPU_TIMES_H
#define SCAP_LIVE_CPU_TIMES_H

#include "linux/proc/proc.h"

struct thread_time {
    int64_t pid, tid;
    uint64_t process_ns; /* the CPU time of its whole process, when `time` was read */
    struct proc_cpu_time time;
    uint64_t runtime; /* the same in ns; 0 if the kernel has no schedstat files */
    bool has_news;    /* its process has run, and the sizes below are new. The caller resets it */
    uint64_t size_kb, resident_kb, swap_kb;
};

/* All zero is an empty list. */
struct cpu_times {
    struct thread_time *threads; /* by pid */
    size_t count, capacity;
};

/* Threads are missing afterwards if memory ran out. */
void cpu_times_refresh(struct cpu_times *times, const struct proc_scope *scope, bool with_sizes);
void cpu_times_free(struct cpu_times *times);

#endif
