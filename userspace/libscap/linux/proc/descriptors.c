#include "descriptors.h"

#include "linux/decode/files.h"
#include "text.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#define KERNEL_MINOR_BITS 20
#define COUNT_OF(table) (sizeof(table) / sizeof(table)[0])

struct descriptor_scan {
    int task;
    int64_t tid;
    struct socket_table *sockets;
    bool has_socket_tables;
    struct scap_bytes root;
    const struct scap_snapshot_visitor *visitor;
};

bool proc_stat_link(int folder, const char *path, struct statx *status)
{
    return statx(folder, path, AT_STATX_DONT_SYNC | AT_NO_AUTOMOUNT, STATX_BASIC_STATS, status) == 0;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static void describe_anonymous(const char *link, struct scap_fd *fd)
{
    static const struct {
        const char *prefix;
        uint8_t kind;
    } kinds[] = {
        {"anon_inode:[eventfd]", SCAP_FD_EVENT},
        {"anon_inode:[signalfd]", SCAP_FD_SIGNAL},
        {"anon_inode:[eventpoll]", SCAP_FD_EPOLL},
        {"anon_inode:inotify", SCAP_FD_INOTIFY},
        {"anon_inode:[timerfd]", SCAP_FD_TIMER},
        {"anon_inode:bpf", SCAP_FD_BPF},
        {"anon_inode:btf", SCAP_FD_BPF},
        {"anon_inode:[userfaultfd]", SCAP_FD_USERFAULT},
        {"anon_inode:[io_uring]", SCAP_FD_IO_URING},
        {"anon_inode:[pidfd]", SCAP_FD_PIDFD},
        {"pidfd:", SCAP_FD_PIDFD},
    };
    fd->kind = SCAP_FD_UNSUPPORTED;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (starts_with(link, kinds[i].prefix)) {
            fd->kind = kinds[i].kind;
            fd->name.size = 0;
        }
    }
}

/* A socket that is neither connected nor listening is in no table, but it can say what it is. */
static void describe_unlisted_socket(int folder, struct scap_fd *fd)
{
    static const struct {
        const char *name;
        uint8_t kind, protocol;
    } protocols[] = {
        {"TCP", SCAP_FD_IPV4, SCAP_PROTOCOL_TCP},
        {"MPTCP", SCAP_FD_IPV4, SCAP_PROTOCOL_TCP},
        {"SCTP", SCAP_FD_IPV4, SCAP_PROTOCOL_SCTP},
        {"DCCP", SCAP_FD_IPV4, SCAP_PROTOCOL_UNKNOWN},
        {"L2TP/IP", SCAP_FD_IPV4, SCAP_PROTOCOL_UNKNOWN},
        {"UDP", SCAP_FD_IPV4, SCAP_PROTOCOL_UDP},
        {"UDP-Lite", SCAP_FD_IPV4, SCAP_PROTOCOL_UDPLITE}, /* the last that fits counts */
        {"UDPLITE", SCAP_FD_IPV4, SCAP_PROTOCOL_UDPLITE},
        {"PING", SCAP_FD_IPV4, SCAP_PROTOCOL_ICMP},
        {"RAW", SCAP_FD_IPV4, SCAP_PROTOCOL_RAW},
        {"UNIX", SCAP_FD_UNIX, SCAP_PROTOCOL_UNKNOWN},
        {"NETLINK", SCAP_FD_NETLINK, SCAP_PROTOCOL_UNKNOWN},
    };
    char path[64], name[32] = {0};
    snprintf(path, sizeof path, "/proc/self/fd/%d/%" PRId64, folder, fd->number);
    fd->kind = SCAP_FD_UNSUPPORTED;
    if (getxattr(path, "system.sockprotoname", name, sizeof name - 1) < 0)
        return;
    for (size_t i = 0; i < COUNT_OF(protocols); i++) {
        if (starts_with(name, protocols[i].name)) {
            fd->kind = strstr(name, "v6") ? SCAP_FD_IPV6 : protocols[i].kind;
            fd->protocol = protocols[i].protocol;
        }
    }
}

static bool describe_socket(struct descriptor_scan *scan, int folder, struct scap_fd *fd)
{
    if (!scan->has_socket_tables && !socket_table_load(scan->sockets, scan->task))
        return false;
    scan->has_socket_tables = true;
    fd->name.size = 0;
    if (!socket_table_describe(scan->sockets, fd))
        describe_unlisted_socket(folder, fd);
    return true;
}

static void describe_file(int folder, const char *entry, struct scap_fd *fd)
{
    struct statx status;
    fd->kind = SCAP_FD_FILE;
    if (!proc_stat_link(folder, entry, &status))
        return;
    fd->device = device_number(status.stx_dev_major << KERNEL_MINOR_BITS | status.stx_dev_minor);
    fd->inode = status.stx_ino;
    if (S_ISDIR(status.stx_mode))
        fd->kind = SCAP_FD_DIRECTORY;
    else if (S_ISFIFO(status.stx_mode))
        fd->kind = SCAP_FD_PIPE;
    else if (!status.stx_nlink && starts_with(fd->name.data, "/memfd:"))
        fd->kind = SCAP_FD_MEMFD;
}

/* /proc gives a path from our own root, and a process in a chroot knows only the part below its own. */
static struct scap_bytes as_seen_from(struct scap_bytes root, struct scap_bytes path)
{
    if (root.size <= 1 || path.size < root.size || memcmp(path.data, root.data, root.size) != 0)
        return path;
    if (path.size == root.size)
        return (struct scap_bytes){"/", 1};
    return path.data[root.size] == '/' ? (struct scap_bytes){path.data + root.size, path.size - root.size}
                                       : path;
}

static void read_flags(int task, struct scap_fd *fd)
{
    char path[64], info[128];
    snprintf(path, sizeof path, "fdinfo/%" PRId64, fd->number);
    proc_read_text(task, path, info, sizeof info);
    uint64_t flags = proc_number(proc_value_of(info, "flags:"), 8, UINT64_MAX);
    if (flags == UINT64_MAX)
        return;
    fd->close_on_exec = flags & O_CLOEXEC;
    if (fd->kind == SCAP_FD_FILE || fd->kind == SCAP_FD_DIRECTORY || fd->kind == SCAP_FD_MEMFD ||
        fd->kind == SCAP_FD_PIPE)
        fd->open_flags = opening_flags(flags);
}

static bool visit_descriptor(void *context, int folder, int64_t number)
{
    struct descriptor_scan *scan = context;
    char entry[24], link[PATH_MAX + 1];
    snprintf(entry, sizeof entry, "%" PRId64, number);
    struct scap_fd fd = {
        .tid = scan->tid, .number = number, .name = proc_read_link(folder, entry, link, sizeof link)};
    if (!fd.name.size)
        return true;

    const char *bracket = strchr(link, '[');
    if (link[0] != '/' && bracket)
        fd.inode = proc_number(bracket + 1, 10, 0);
    if (link[0] == '/')
        describe_file(folder, entry, &fd);
    else if (starts_with(link, "pipe:"))
        fd.kind = SCAP_FD_PIPE;
    else if (!starts_with(link, "socket:"))
        describe_anonymous(link, &fd);
    else if (!describe_socket(scan, folder, &fd))
        return false;
    if (link[0] == '/')
        fd.name = as_seen_from(scan->root, fd.name);
    read_flags(scan->task, &fd);
    return scan->visitor->fd(scan->visitor->context, &fd);
}

bool proc_visit_descriptors(int task, int64_t tid, struct socket_table *sockets,
                            const struct scap_snapshot_visitor *visitor)
{
    struct descriptor_scan scan = {.task = task, .tid = tid, .sockets = sockets, .visitor = visitor};
    char root[PATH_MAX + 1];
    scan.root = proc_read_link(task, "root", root, sizeof root);
    return !visitor->fd || proc_each_number(task, "fd", visit_descriptor, &scan);
}
