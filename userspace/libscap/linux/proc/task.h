/* What the folder of one task says about its thread and its process. */
#ifndef SCAP_LINUX_PROC_TASK_H
#define SCAP_LINUX_PROC_TASK_H

#include "own_cgroups.h"
#include "proc.h"

#include <limits.h>

/* Longer arguments and environments are cut. */
#define TASK_ITEMS_LIMIT ((size_t)32 << 10)

struct task_stat {
    char text[1024];
    struct scap_bytes comm;
    bool is_dead; /* it has exited, and waits to be reaped */
    int64_t parent, group, session;
    uint32_t tty;
    uint64_t minor_faults, major_faults;
    struct proc_cpu_time cpu_time;
    uint64_t start_time; /* ns since boot */
};

/* Holds the texts of a struct scap_thread. */
struct task_texts {
    struct task_stat stat;
    char status[TASK_ITEMS_LIMIT]; /* its list of groups can be long */
    char command[TASK_ITEMS_LIMIT + 1], environment[TASK_ITEMS_LIMIT + 1];
    char exe_path[PATH_MAX + 1], cwd[PATH_MAX + 1], root[PATH_MAX + 1];
    char cgroup_file[TASK_ITEMS_LIMIT], cgroups[TASK_ITEMS_LIMIT];
};

/* `path` leads from `folder` to a stat file. False if the task has vanished. */
bool task_read_stat(int folder, const char *path, struct task_stat *stat);

/* Fills in what each thread has of its own, from task/TID in `tasks`. False if it has vanished. */
bool task_read_thread(int tasks, int64_t tid, uint64_t boot_time, struct task_texts *texts,
                      struct scap_thread *thread);

/*
 * Fills in what the threads of a process share, from the folder of a living one. Needs the thread's uid and
 * gid.
 */
void task_read_process(int task, const struct cgroup_roots *roots, struct task_texts *texts,
                       struct scap_thread *thread);

/* The last id on a line of a status file such as "NSpid:", which is that in the task's own namespace. */
int64_t task_innermost_id(const char *status, const char *key, int64_t absent);

#endif
