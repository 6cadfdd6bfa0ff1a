/* Descriptors that arrive from another process. */
#include "model/parsers/linux_values.h"
#include "model/parsers/sockets.h"

/* The kernel's limit for one message. */
#define CONTROL_FD_LIMIT 253

static struct sinsp_fd *passed_socket(struct tables *tables, const struct scap_passed_descriptor *passed,
                                      bool was_accepted)
{
    struct sinsp_fd *fd = socket_new(tables, passed->family, passed->socket_type, passed->protocol);
    struct socket_address tuple;
    if (!fd || !socket_tuple_parse(passed->tuple, &tuple))
        return fd;
    const struct ip_ends *ends = &tuple.ends;
    if (fd->kind == SCAP_FD_UNIX && !tuple.unix_source) { /* it has no peer */
        fd_rename(tables, fd, tuple.path);
    } else if (fd->kind == SCAP_FD_UNIX || endpoint_is_set(&ends->destination)) {
        bool is_server = fd_is_ip(fd) && (was_accepted || tables_port_is_served(tables, ends->source.port));
        socket_take_tuple(tables, fd, &tuple, !is_server);
        fd_set_role(tables, fd, is_server ? SCAP_ROLE_SERVER : SCAP_ROLE_CLIENT);
        fd_set_connection(tables, fd, FD_CONNECTED);
    } else if (fd_is_ip(fd) && ends->source.port) {
        fd_set_ends(tables, fd, ends->is_ipv6, NULL, &ends->source);
        fd_set_role(tables, fd, SCAP_ROLE_SERVER);
        if (passed->is_listening)
            fd_set_state(tables, fd, SCAP_SOCKET_LISTEN);
    }
    return fd;
}

static struct sinsp_fd *passed_file(struct tables *tables, const struct scap_passed_descriptor *passed)
{
    struct scap_bytes path = bytes_before(passed->path, '\0');
    enum scap_fd_kind kind =
        kind_of_file(passed->mode, path, path.size ? SCAP_FD_UNSUPPORTED : SCAP_FD_UNKNOWN);
    bool has_name =
        kind == SCAP_FD_UNSUPPORTED || kind == SCAP_FD_MEMFD || bytes_start_with(path, bytes_of("/"));
    struct sinsp_fd *fd = fd_new(tables, kind, has_name ? path : NO_BYTES, NO_BYTES);
    if (fd) {
        fd->open_flags = passed->flags;
        fd->device = passed->device;
    }
    return fd;
}

struct sinsp_fd *next_passed_fd(struct tables *tables, struct scap_bytes *list,
                                struct scap_passed_descriptor *passed)
{
    bool was_accepted = scap_next_descriptor_was_accepted(*list);
    if (!scap_next_descriptor(list, passed))
        return NULL;
    struct sinsp_fd *fd =
        passed->family ? passed_socket(tables, passed, was_accepted) : passed_file(tables, passed);
    if (fd)
        fd->inode = passed->inode;
    return fd;
}

bool install_passed_fds(struct sinsp_event *event)
{
    struct scap_bytes list = event_named_param(event, SCAP_P_passed);
    struct scap_passed_descriptor passed;
    bool has_any = false;
    for (struct sinsp_fd *fd; (fd = next_passed_fd(event_tables(event), &list, &passed)); has_any = true)
        install_fd(event, passed.fd, fd, passed.flags & SCAP_FILE_FLAGS_O_CLOEXEC);
    return has_any;
}

/* As on a 64-bit machine. */
struct control_header {
    uint64_t length;
    int32_t level, type;
};

static void install_numbers(struct sinsp_event *event, struct scap_bytes numbers, enum scap_fd_kind kind)
{
    int32_t number;
    for (size_t i = 0; i < numbers.size / sizeof number && i < CONTROL_FD_LIMIT; i++) {
        memcpy(&number, numbers.data + i * sizeof number, sizeof number);
        install_fd(event, number, fd_new(event_tables(event), kind, NO_BYTES, NO_BYTES),
                   kind == SCAP_FD_PIDFD);
    }
}

void install_control_fds(struct sinsp_event *event)
{
    struct scap_bytes rest = event_named_param(event, SCAP_P_msgcontrol);
    struct control_header header;
    while (rest.size >= sizeof header) {
        memcpy(&header, rest.data, sizeof header);
        if (header.length < sizeof header)
            return;
        size_t length = header.length < rest.size ? (size_t)header.length : rest.size;
        struct scap_bytes numbers = {rest.data + sizeof header, length - sizeof header};
        if (header.level == LINUX_SOL_SOCKET && header.type == LINUX_SCM_RIGHTS)
            install_numbers(event, numbers, SCAP_FD_UNKNOWN);
        else if (header.level == LINUX_SOL_SOCKET && header.type == LINUX_SCM_PIDFD)
            install_numbers(event, numbers, SCAP_FD_PIDFD);
        size_t padded = (length + sizeof header.length - 1) & ~(sizeof header.length - 1);
        rest = bytes_after(rest, padded < rest.size ? padded : rest.size);
    }
}
