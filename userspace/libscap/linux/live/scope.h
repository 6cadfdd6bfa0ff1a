/* The process tree that a capture keeps to. The kernel side follows its forks, in a map that we share. */
#ifndef SCAP_LIVE_SCOPE_H
#define SCAP_LIVE_SCOPE_H

#include "linux/proc/proc.h"

struct scope {
    int64_t root;     /* 0 for the whole machine */
    int root_fd;      /* readable once the root has exited; -1 without one */
    uint8_t *members; /* the driver's array of enum sd_membership, by pid */
    int64_t skip_pid;
    int64_t *pids; /* what scope_view() last found */
    size_t capacity;
};

/* scope_close() is safe after a failure too. */
bool scope_open(struct scope *scope, int64_t root, struct scap_error *error);
void scope_close(struct scope *scope);

/* Call it once the probes are attached. Adds the root and, unless `from_exec`, its present descendants. */
bool scope_seed(struct scope *scope, bool from_exec, struct scap_error *error);

/* Says which processes to read in /proc. The view lives until the next call. False if out of memory. */
bool scope_view(struct scope *scope, struct proc_scope *view);

#endif
