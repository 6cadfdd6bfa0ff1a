#include "roots.h"

#include "model/containers/linux/disk.h"

#include <scap/scap.h>

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

static const struct sinsp_thread *neighbour_in_container(const struct tables *tables,
                                                         const struct sinsp_thread *thread)
{
    const struct id_entry *entry;
    for (size_t cursor = 0; thread->container && (entry = id_map_next(&tables->threads, &cursor));) {
        const struct sinsp_thread *other = entry->value;
        if (other->container == thread->container && other->process != thread->process &&
            other->process->vpid == 1)
            return other;
    }
    return NULL;
}

struct roots roots_of(const struct tables *tables, const struct sinsp_thread *thread)
{
    struct roots roots = {{proc_id_of(thread)}, 1};
    const struct sinsp_thread *neighbour = neighbour_in_container(tables, thread);
    if (neighbour)
        roots.tids[roots.count++] = neighbour->tid;
    while (roots.count < ROOT_LIMIT - 1 && (thread = thread_parent(thread)))
        roots.tids[roots.count++] = thread->tid;
    roots.tids[roots.count++] = ROOT_OF_HOST;
    return roots;
}

/* Closes `place`, which was opened with O_PATH to find out what it is. */
static int open_if_regular(int place, struct stat *status)
{
    if (place < 0)
        return -1;
    bool is_regular = fstat(place, status) == 0 && S_ISREG(status->st_mode);
    int fd =
        is_regular ? open(disk_path("/proc/self/fd/%d", place).text, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    close(place);
    return fd;
}

int open_in_root(int64_t tid, const char *path, struct stat *status)
{
    struct disk_path root =
        tid == ROOT_OF_HOST ? disk_path("%s", scap_host_root()) : disk_path("/proc/%" PRId64 "/root", tid);
    return open_if_regular(scap_open_in_root(root.text, path, O_PATH), status);
}

int open_mapped_file(int64_t tid, uint64_t start, uint64_t end, struct stat *status)
{
    struct disk_path link = disk_path("/proc/%" PRId64 "/map_files/%" PRIx64 "-%" PRIx64, tid, start, end);
    return open_if_regular(open(link.text, O_PATH | O_CLOEXEC), status);
}
