/* Opens a traced process's files with care: they belong to a user or a container, and we are root. */
#ifndef SINSP_MODEL_STACKS_ROOTS_H
#define SINSP_MODEL_STACKS_ROOTS_H

#include "model/state/tables.h"

#include <sys/stat.h>

#define ROOT_OF_HOST 0
#define ROOT_LIMIT 6

/* The threads under whose root directories a process's files may be found, the likeliest first. */
struct roots {
    int64_t tids[ROOT_LIMIT];
    size_t count;
};

/* The id under which /proc has the memory and the root of the thread's process. */
static inline int64_t proc_id_of(const struct sinsp_thread *thread)
{
    return thread->process->leader->exited ? thread->tid : thread->process->pid;
}

/* The process may have gone, so these are also its relatives', and last our own. */
struct roots roots_of(const struct tables *tables, const struct sinsp_thread *thread);

/* Both give a regular file, or -1. They never block on a pipe or open a device. */
int open_in_root(int64_t tid, const char *path, struct stat *status);
int open_mapped_file(int64_t tid, uint64_t start, uint64_t end, struct stat *status);

#endif
