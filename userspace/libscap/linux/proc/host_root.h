/* The host's files, as seen from a container or from the host itself. See also scap_host_root(). */
#ifndef SCAP_LINUX_PROC_HOST_ROOT_H
#define SCAP_LINUX_PROC_HOST_ROOT_H

#include <scap/scap.h>

#include <stdio.h>

/* Fails if HOST_ROOT names no folder. */
bool host_root_check(struct scap_error *error);
/* SYSDRILL_SCOPED_ONLY forbids any look at a process that is not traced, even at process 1. */
bool host_is_off_limits(void);
/* Whether our own root is known to be another than that of process 1. */
bool host_root_is_elsewhere(void);
/* Opens `path` to be read line by line, following links as a process with that root would. NULL on failure.
 */
FILE *open_lines_in_root(const char *root, const char *path);

#endif
