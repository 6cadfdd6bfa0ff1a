/* What a live capture learns from /proc: the starting state, CPU times and environments. */
#ifndef SCAP_LINUX_PROC_PROC_H
#define SCAP_LINUX_PROC_PROC_H

#include <scap/snapshot.h>

/* Where to look and at whom. All zero means the whole of this machine. */
struct proc_scope {
    /*
     * Unless NULL, only these processes and their living descendants: no other process's folder
     * is opened. Descendants are found through their parents, so orphans must be listed too. Ids that have
     * vanished, repeat or belong to threads are fine.
     */
    const int64_t *pids;
    size_t pid_count;
    int64_t skip_pid; /* a process to leave out, or 0 */
    const char *root; /* stands for "/" in /proc and /etc; NULL but in tests */
};

/*
 * Start times are good to a clock tick. Gives the machine, interfaces, users and groups, then each process:
 * leader, descriptors, other threads.
 */
bool proc_snapshot(const struct proc_scope *scope, const struct scap_snapshot_visitor *visitor,
                   struct scap_error *error);

/*
 * Every thread that is in the scope now. A callback that returns false ends the visit, which then gives
 * false.
 */
bool proc_each_thread(const struct proc_scope *scope, bool (*visit)(void *context, int64_t pid, int64_t tid),
                      void *context);

/* In clock ticks since the thread began, as the procinfo event holds them. */
struct proc_cpu_time {
    uint64_t user, system;
    uint64_t major_faults, minor_faults; /* the same file has these */
};

/* False if the thread has vanished. */
bool proc_cpu_time(const struct proc_scope *scope, int64_t pid, int64_t tid, struct proc_cpu_time *time);

/*
 * Copies a process's NUL-terminated items, and returns their size: `capacity` if cut, 0 if it has vanished.
 */
size_t proc_environment(const struct proc_scope *scope, int64_t pid, char *buffer, size_t capacity);

#endif
