#include "namespaces.h"

#include "text.h"

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

struct links {
    char own[64], other[32];
};

static struct links links_of(const char *kind)
{
    struct links links;
    snprintf(links.own, sizeof links.own, "/proc/thread-self/ns/%s", kind);
    snprintf(links.other, sizeof links.other, "ns/%s", kind);
    return links;
}

bool namespace_is_ours(int task, const char *kind)
{
    struct links links = links_of(kind);
    return proc_namespace(task, links.other) == proc_namespace(AT_FDCWD, links.own);
}

int namespace_enter(int task, const char *kind)
{
    struct links links = links_of(kind);
    int own = open(links.own, O_RDONLY | O_CLOEXEC), other = openat(task, links.other, O_RDONLY | O_CLOEXEC);
    /* Joining our own namespace first shows that we can come back to it. */
    bool has_entered = own >= 0 && other >= 0 && setns(own, 0) == 0 && setns(other, 0) == 0;
    if (other >= 0)
        close(other);
    if (own >= 0 && !has_entered)
        close(own);
    return has_entered ? own : -1;
}

void namespace_leave(int way_back)
{
    setns(way_back, 0);
    close(way_back);
}
