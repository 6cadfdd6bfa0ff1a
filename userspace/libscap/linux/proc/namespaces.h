/* Visits to other processes' namespaces. A `kind` is a name in /proc/PID/ns, such as "net". */
#ifndef SCAP_LINUX_PROC_NAMESPACES_H
#define SCAP_LINUX_PROC_NAMESPACES_H

#include <scap/base.h>

/* The kernel gives its first namespaces fixed inodes. */
#define INITIAL_UTS_NAMESPACE 0xeffffffeU
#define INITIAL_PID_NAMESPACE 0xeffffffcU
#define INITIAL_CGROUP_NAMESPACE 0xeffffffbU

/* Whether the calling thread shares it with the task whose folder is `task`. */
bool namespace_is_ours(int task, const char *kind);
/* Moves the calling thread, and gives the way back; or -1, as without CAP_SYS_ADMIN. */
int namespace_enter(int task, const char *kind);
void namespace_leave(int way_back);

#endif
