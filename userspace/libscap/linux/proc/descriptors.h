/* The open descriptors of one task. */
#ifndef SCAP_LINUX_PROC_DESCRIPTORS_H
#define SCAP_LINUX_PROC_DESCRIPTORS_H

#include "sockets.h"

#include <sys/stat.h>

/* `task` is the task's open folder, and `tid` the thread to give them to. False if out of memory. */
bool proc_visit_descriptors(int task, int64_t tid, struct socket_table *sockets,
                            const struct scap_snapshot_visitor *visitor);

/*
 * Follows a link of /proc to its file, from what the kernel has cached: a dead file server must not hang the
 * scan.
 */
bool proc_stat_link(int folder, const char *path, struct statx *status);

#endif
