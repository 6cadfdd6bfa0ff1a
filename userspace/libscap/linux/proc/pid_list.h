/* The processes in a scope. */
#ifndef SCAP_LINUX_PROC_PID_LIST_H
#define SCAP_LINUX_PROC_PID_LIST_H

#include "proc.h"

struct pid_list {
    int64_t *pids; /* for the caller to free, also after a failure */
    size_t count, capacity;
};

/* Each once, in ascending order. `proc` is the open /proc. False if out of memory. */
bool pid_list_of_scope(struct pid_list *list, int proc, const struct proc_scope *scope);
bool pid_list_has(const struct pid_list *list, int64_t pid);

#endif
