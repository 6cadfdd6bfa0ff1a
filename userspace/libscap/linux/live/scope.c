#include "scope.h"
#include "linux/proc/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "abi/control.h"

#define SEEDING_PASS_LIMIT 8
#define STRETCH 4096

bool scope_open(struct scope *scope, int64_t root, struct scap_error *error)
{
    *scope = (struct scope){.root = root, .root_fd = -1};
    if (root == 0)
        return true;
    errno = ESRCH;
    if (root > 0 && root < SD_PID_LIMIT)
        scope->root_fd = (int)syscall(SYS_pidfd_open, (pid_t)root, 0);
    if (scope->root_fd >= 0)
        return true;
    if (errno == ESRCH)
        return scap_fail(error, "there is no process %" PRId64 " to trace", root);
    if (errno == EINVAL || errno == ENOENT)
        return scap_fail(error, "%" PRId64 " is a thread: give the id of its process", root);
    return scap_fail(error, "cannot watch process %" PRId64 ": %s", root, strerror(errno));
}

void scope_close(struct scope *scope)
{
    if (scope->root_fd >= 0)
        close(scope->root_fd);
    free(scope->pids);
}

static bool add_pid(struct scope *scope, size_t count, int64_t pid)
{
    if (count == scope->capacity) {
        size_t capacity = count ? 2 * count : 64;
        int64_t *pids = realloc(scope->pids, capacity * sizeof *pids);
        if (!pids)
            return false;
        scope->pids = pids;
        scope->capacity = capacity;
    }
    scope->pids[count] = pid;
    return true;
}

static size_t pid_limit(void)
{
    char text[32];
    proc_read_text(AT_FDCWD, "/proc/sys/kernel/pid_max", text, sizeof text);
    uint64_t limit = proc_number(text, 10, SD_PID_LIMIT);
    return limit < SD_PID_LIMIT ? limit : SD_PID_LIMIT;
}

/* A dead member stays in the map until its pid is used again, and then the kernel side decides afresh. */
bool scope_view(struct scope *scope, struct proc_scope *view)
{
    static const uint8_t nobody[STRETCH];
    *view = (struct proc_scope){.skip_pid = scope->skip_pid};
    if (scope->root == 0)
        return true;
    if (!add_pid(scope, 0, 0))
        return false;
    for (size_t start = 0, limit = pid_limit(); start < limit; start += STRETCH) {
        if (memcmp(scope->members + start, nobody, STRETCH) == 0)
            continue;
        for (size_t pid = start; pid < start + STRETCH; pid++) {
            if (scope->members[pid] != SD_OUTSIDE && !add_pid(scope, view->pid_count++, (int64_t)pid))
                return false;
        }
    }
    view->pids = scope->pids;
    return true;
}

struct seeding {
    uint8_t *members;
    bool grew;
};

static bool admit(void *context, int64_t pid, int64_t tid)
{
    struct seeding *seeding = context;
    (void)tid;
    if (pid > 0 && pid < SD_PID_LIMIT && seeding->members[pid] == SD_OUTSIDE) {
        seeding->members[pid] = SD_INSIDE;
        seeding->grew = true;
    }
    return true;
}

bool scope_seed(struct scope *scope, bool from_exec, struct scap_error *error)
{
    if (scope->root == 0)
        return true;
    scope->members[scope->root] = from_exec ? SD_INSIDE_FROM_EXEC : SD_INSIDE;
    /* A descendant may fork before we have put it in, so look again until nobody new turns up. */
    struct seeding seeding = {scope->members, !from_exec};
    for (unsigned pass = 0; seeding.grew && pass < SEEDING_PASS_LIMIT; pass++) {
        struct proc_scope view;
        seeding.grew = false;
        if (!scope_view(scope, &view) || !proc_each_thread(&view, admit, &seeding))
            return scap_fail(error, "cannot list the descendants of process %" PRId64 ": is /proc mounted?",
                             scope->root);
    }
    return true;
}
