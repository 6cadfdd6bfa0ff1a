/*
 * Where this process is among the host's cgroups. In a cgroup namespace /proc gives every path from the
 * namespace's root, as in "/../../system.slice", and does not say where that root is.
 *
 * `root` stands for "/", and is NULL but in tests.
 */
#ifndef SCAP_LINUX_PROC_OWN_CGROUPS_H
#define SCAP_LINUX_PROC_OWN_CGROUPS_H

#include <scap/base.h>

#include <limits.h>

#define CGROUP_HIERARCHY_LIMIT 20 /* more than there are controllers */

/* The root of our cgroup namespace in each hierarchy in which it is known to lie below the top. */
struct cgroup_roots {
    size_t count;
    struct {
        uint64_t hierarchy;
        char path[PATH_MAX];
    } of[CGROUP_HIERARCHY_LIMIT];
};

void cgroup_roots_find(const char *root, struct cgroup_roots *roots);
/* A path from /proc/PID/cgroup as the host sees it: either `path` itself, or a text in `room`. */
const char *cgroup_whole_path(const struct cgroup_roots *roots, uint64_t hierarchy, const char *path,
                              char room[static PATH_MAX]);

/* The lowest limit of our cgroup and those above it, in bytes; huge if there is none. */
uint64_t cgroup_memory_limit(const char *root);

#endif
