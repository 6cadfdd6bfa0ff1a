/* Turns the path that a call was given into an absolute one, by its text alone. */
#ifndef SINSP_MODEL_STATE_PATH_H
#define SINSP_MODEL_STATE_PATH_H

#include "model/state/thread.h"

#define PATH_LIMIT 8192
#define LINUX_AT_FDCWD (-100)

/* Stands for a base that is unknown or too long, so that the result cannot be taken for a real path. */
#define UNKNOWN_BASE "<UNKNOWN>"

/* Some drivers do not extend the sign of the register's lower half. */
static inline bool is_working_directory(int64_t dirfd)
{
    return (uint32_t)dirfd == (uint32_t)LINUX_AT_FDCWD;
}

struct path_buffer {
    char data[PATH_LIMIT];
};

/*
 * `path` against the directory `dirfd` (LINUX_AT_FDCWD for the working one) as the thread has it now, with no
 * ".", ".." or doubled slash. An empty path gives the base, and an unknown working directory leaves the path
 * relative. The result lies in `buffer`. `thread` may be NULL.
 */
struct scap_bytes path_resolve(const struct sinsp_thread *thread, int64_t dirfd, struct scap_bytes path,
                               struct path_buffer *buffer);
/* The same against any base. One that is not absolute counts as unknown. */
struct scap_bytes path_join(struct scap_bytes base, struct scap_bytes path, struct path_buffer *buffer);

/* Whether a ".." follows a name. If that is a symbolic link, the path does not lead where its text says. */
bool path_climbs_back(struct scap_bytes path);

/* True only for a path that is absolute and resolves to itself, as most do. */
bool path_is_tidy(struct scap_bytes path);

#endif
