/* Who holds the file lock that a thread waits for. */
#ifndef SCAP_LINUX_PROC_LOCKS_H
#define SCAP_LINUX_PROC_LOCKS_H

#include "file/buffer.h"
#include "pid_list.h"
#include "sleep.h"

/* The contended locks of one moment, read on first use. Set the first two members, and zero the rest. */
struct lock_table {
    int proc;
    const struct proc_scope *scope;
    bool is_loaded;
    struct file_buffer waits;
    struct pid_list pids;
};

/* A pid, or 0 if it is unknown. `likely` is the last answer for this wait, or 0. */
int64_t lock_table_holder(struct lock_table *table, const struct proc_sleep *waiter, int64_t fd,
                          int64_t likely);
void lock_table_free(struct lock_table *table);

#endif
