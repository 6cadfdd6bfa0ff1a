#include "host_root.h"

#include "mounts.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A live capture runs only in the initial pid namespace, so process 1 is the host's. */
#define ROOT_OF_INIT "/proc/1/root"

static bool is_elsewhere;

static void note_root_mount(void *text, const struct proc_mount *mount)
{
    if (strcmp(mount->point, "/") == 0)
        snprintf(text, PATH_MAX, "%s %s", mount->device, mount->root);
}

bool host_is_off_limits(void)
{
    const char *scoped_only = getenv("SYSDRILL_SCOPED_ONLY");
    return scoped_only && *scoped_only && strcmp(scoped_only, "0") != 0;
}

static void compare_roots(void)
{
    if (host_is_off_limits())
        return;
    struct stat hosts, ours;
    if (stat(ROOT_OF_INIT, &hosts) == 0 && stat("/", &ours) == 0) {
        is_elsewhere = hosts.st_dev != ours.st_dev || hosts.st_ino != ours.st_ino;
        return;
    }
    /* Even without the right to follow that link, a container's files must not pass for the host's. */
    char hosts_mount[PATH_MAX] = "", our_mount[PATH_MAX] = "";
    proc_each_mount("/proc/1/mountinfo", note_root_mount, hosts_mount);
    proc_each_mount("/proc/self/mountinfo", note_root_mount, our_mount);
    is_elsewhere = hosts_mount[0] && strcmp(hosts_mount, our_mount) != 0;
}

bool host_root_is_elsewhere(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compare_roots);
    return is_elsewhere;
}

static const char *chosen_root(void)
{
    const char *root = secure_getenv("HOST_ROOT");
    return root && *root ? root : NULL;
}

const char *scap_host_root(void)
{
    const char *chosen = chosen_root();
    return chosen ? chosen : host_root_is_elsewhere() ? ROOT_OF_INIT : "/";
}

bool host_root_check(struct scap_error *error)
{
    const char *chosen = chosen_root();
    int folder = open(chosen ? chosen : "/", O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return scap_fail(error, "HOST_ROOT is %s (%s): mount the host's root there, or unset it", chosen,
                         strerror(errno));
    close(folder);
    return true;
}

int scap_open_in_root(const char *root, const char *path, int flags)
{
    int folder = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return -1;
    struct open_how how = {.flags = (uint64_t)flags | O_CLOEXEC,
                           .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    int fd = (int)syscall(SYS_openat2, folder, path, &how, sizeof how);
    close(folder);
    return fd;
}

FILE *open_lines_in_root(const char *root, const char *path)
{
    int fd = scap_open_in_root(root, path, O_RDONLY);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
    if (!file && fd >= 0)
        close(fd);
    return file;
}
