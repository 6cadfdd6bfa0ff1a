/* Calls that make sockets, give them addresses and connect them. */
#include "model/parsers/sockets.h"

#include "ground/text/append.h"
#include "model/parsers/linux_values.h"

#include <scap/clip.h>

#define UNIX_PATH_LIMIT 256

static enum scap_protocol protocol_of(int64_t type, int64_t protocol)
{
    if (protocol == LINUX_IPPROTO_ICMP || protocol == LINUX_IPPROTO_ICMPV6)
        return SCAP_PROTOCOL_ICMP;
    if (type == LINUX_SOCK_RAW)
        return SCAP_PROTOCOL_RAW;
    switch (protocol) {
    case 0: /* the type's own */
        return type == LINUX_SOCK_STREAM      ? SCAP_PROTOCOL_TCP
               : type == LINUX_SOCK_DGRAM     ? SCAP_PROTOCOL_UDP
               : type == LINUX_SOCK_SEQPACKET ? SCAP_PROTOCOL_SCTP
                                              : SCAP_PROTOCOL_UNKNOWN;
    case LINUX_IPPROTO_TCP:
    case LINUX_IPPROTO_MPTCP:
        return SCAP_PROTOCOL_TCP;
    case LINUX_IPPROTO_UDP:
        return SCAP_PROTOCOL_UDP;
    case LINUX_IPPROTO_SCTP:
        return SCAP_PROTOCOL_SCTP;
    case LINUX_IPPROTO_UDPLITE:
        return SCAP_PROTOCOL_UDPLITE;
    default:
        return SCAP_PROTOCOL_UNKNOWN;
    }
}

struct sinsp_fd *socket_new(struct tables *tables, int64_t family, int64_t type, int64_t protocol)
{
    enum scap_fd_kind kind = family == SCAP_SOCKET_FAMILIES_AF_INET      ? SCAP_FD_IPV4
                             : family == SCAP_SOCKET_FAMILIES_AF_INET6   ? SCAP_FD_IPV6
                             : family == SCAP_SOCKET_FAMILIES_AF_UNIX    ? SCAP_FD_UNIX
                             : family == SCAP_SOCKET_FAMILIES_AF_NETLINK ? SCAP_FD_NETLINK
                                                                         : SCAP_FD_UNSUPPORTED;
    struct sinsp_fd *fd = fd_new(tables, kind, NO_BYTES, NO_BYTES);
    if (fd && fd_is_ip(fd))
        fd->protocol = protocol_of(type & LINUX_SOCK_TYPE_MASK, protocol);
    return fd;
}

static bool name_unix_socket(struct tables *tables, struct sinsp_fd *fd, const struct socket_address *tuple)
{
    char name[2 * TEXT_NUMBER_ROOM + UNIX_PATH_LIMIT + TEXT_SLACK];
    char *at = put_string(put_lower_hex(name, tuple->unix_source), "->");
    at = put_string(put_lower_hex(at, tuple->unix_destination), " ");
    if (tuple->path.size)
        at = put_bytes(at, tuple->path.data,
                       tuple->path.size < UNIX_PATH_LIMIT ? tuple->path.size : UNIX_PATH_LIMIT);
    fd->unix_source = tuple->unix_source;
    fd->unix_destination = tuple->unix_destination;
    return fd_rename(tables, fd, (struct scap_bytes){name, (size_t)(at - name)});
}

bool socket_take_tuple(struct tables *tables, struct sinsp_fd *fd, const struct socket_address *tuple,
                       bool client_is_first)
{
    if (tuple->family == SCAP_SOCKET_FAMILIES_AF_UNIX)
        return fd->kind == SCAP_FD_UNIX && name_unix_socket(tables, fd, tuple);
    const struct ip_ends *ends = &tuple->ends;
    return fd_is_ip(fd) &&
           fd_set_ends(tables, fd, ends->is_ipv6, client_is_first ? &ends->source : &ends->destination,
                       client_is_first ? &ends->destination : &ends->source);
}

void parse_socket(struct sinsp_event *event)
{
    int64_t number, family, type = 0, protocol = 0, flags = 0;
    if (!succeeded(event, &number) || !event_integer(event, SCAP_SOCKET_EXIT_domain, &family))
        return;
    event_integer(event, SCAP_SOCKET_EXIT_type, &type);
    event_integer(event, SCAP_SOCKET_EXIT_proto, &protocol);
    event_integer(event, SCAP_SOCKET_EXIT_flags, &flags);
    install_fd(event, number, socket_new(event_tables(event), family, type, protocol),
               (type & LINUX_O_CLOEXEC) || (flags & SCAP_FILE_FLAGS_O_CLOEXEC));
}

void parse_socketpair(struct sinsp_event *event)
{
    int64_t result, type = integer_or(event, SCAP_P_type, 0);
    if (!succeeded(event, &result))
        return;
    int64_t family = integer_or(event, SCAP_P_domain, SCAP_SOCKET_FAMILIES_AF_UNIX);
    for (int is_second = 0; is_second <= 1; is_second++) {
        struct sinsp_fd *fd = socket_new(event_tables(event), family, type, 0);
        if (!fd)
            return;
        fd->unix_source = (uint64_t)integer_or(event, SCAP_P_source, 0);
        fd->unix_destination = (uint64_t)integer_or(event, SCAP_P_peer, 0);
        fd_set_connection(event_tables(event), fd, FD_CONNECTED);
        install_fd(event, integer_or(event, is_second ? SCAP_P_fd2 : SCAP_P_fd1, -1), fd,
                   type & LINUX_O_CLOEXEC);
    }
}

/* The scan of /proc may have seen the socket with a peer already, which this older bind would undo. */
static bool may_take_own_address(struct sinsp_event *event, struct socket_address *address)
{
    int64_t result;
    return succeeded(event, &result) &&
           socket_address_parse(event_named_param(event, SCAP_P_addr), address) && event_fd(event) &&
           event->fd->connection != FD_CONNECTED && event->fd->connection != FD_PENDING;
}

void parse_bind(struct sinsp_event *event)
{
    struct socket_address address;
    if (!may_take_own_address(event, &address))
        return;
    struct sinsp_fd *fd = event->fd;
    if (address.family == SCAP_SOCKET_FAMILIES_AF_UNIX) {
        note_rename(event, fd->kind == SCAP_FD_UNIX && fd_rename(event_tables(event), fd, address.path));
    } else if (fd_is_ip(fd)) {
        note_rename(event, fd_bind(event_tables(event), fd, address.ends.is_ipv6, &address.ends.source));
        if (address.ends.source.port)
            set_role(event, SCAP_ROLE_SERVER);
    }
}

void parse_listen(struct sinsp_event *event)
{
    int64_t result;
    if (!succeeded(event, &result) || !event_fd(event) || !fd_is_ip(event->fd))
        return;
    parse_bind(event);
    note_change(event, !tables_port_is_served(event_tables(event), event->fd->server.port));
    tables_serve_port(event_tables(event), event->fd->server.port);
    set_role(event, SCAP_ROLE_SERVER);
    set_state(event, SCAP_SOCKET_LISTEN);
}

void parse_shutdown(struct sinsp_event *event)
{
    int64_t result;
    if (succeeded(event, &result) && event_fd(event) && event->fd->state == SCAP_SOCKET_LISTEN &&
        integer_or(event, SCAP_P_how, SCAP_SHUTDOWN_HOW_SHUT_WR) != SCAP_SHUTDOWN_HOW_SHUT_WR)
        set_state(event, SCAP_SOCKET_UNCONNECTED);
}

/* What a connect that gave no tuple was aimed at. The local end stays as it was. */
static bool name_after_target(struct sinsp_event *event, struct sinsp_fd *fd)
{
    struct socket_address target;
    if (!socket_address_parse(event_named_param(event, SCAP_P_addr), &target))
        return false;
    if (target.family == SCAP_SOCKET_FAMILIES_AF_UNIX)
        return fd->kind == SCAP_FD_UNIX && fd_rename(event_tables(event), fd, target.path);
    target.ends.destination = target.ends.source;
    target.ends.source = fd_is_listener(fd) ? fd->server : fd->client;
    if (fd_is_ipv6(fd) != target.ends.is_ipv6)
        memset(target.ends.source.address, 0, sizeof target.ends.source.address);
    ip_ends_unmap(&target.ends);
    return socket_take_tuple(event_tables(event), fd, &target, true);
}

bool socket_stand_in(struct sinsp_event *event)
{
    struct sinsp_fd *fd = fd_new(event_tables(event), event->fd->kind, NO_BYTES, NO_BYTES);
    if (!fd)
        return false;
    fd->protocol = event->fd->protocol;
    fd->serial = event->fd->serial;
    stream_hold_fd(event->sinsp, fd);
    event->fd = fd;
    return true;
}

/* A connect that blocks shows where it is going, though state changes only at its exit. */
void show_connect_target(struct sinsp_event *event)
{
    if (event->fd && event->fd->kind == SCAP_FD_UNIX && event->fd->connection != FD_CONNECTED &&
        event_named_param(event, SCAP_P_addr).data && socket_stand_in(event))
        name_after_target(event, event->fd);
}

/* The exit shows its tuple, but with no peer the socket keeps at most the address that was tried. */
static void refuse_connect(struct sinsp_event *event)
{
    struct socket_address tuple;
    note_change(event, name_after_target(event, event->fd));
    if (socket_tuple_parse(scap_event_param(event->raw, SCAP_CONNECT_EXIT_tuple), &tuple) &&
        socket_stand_in(event))
        socket_take_tuple(event_tables(event), event->fd, &tuple, true);
}

enum fd_connection connection_after(int64_t result)
{
    switch (result) {
    case 0:
    case -LINUX_EISCONN:
        return FD_CONNECTED;
    case -LINUX_EINPROGRESS:
    case -LINUX_EALREADY:
    case -LINUX_EINTR:
    case -LINUX_ERESTARTSYS:
        return FD_PENDING;
    default:
        return FD_REFUSED;
    }
}

/* A connect to AF_UNSPEC succeeds, and leaves the socket with no peer. */
static bool has_peer(const struct socket_address *tuple)
{
    if (socket_address_is_ip(tuple))
        return endpoint_is_set(&tuple->ends.destination);
    return tuple->unix_source || !tuple->unix_destination; /* some tools give no ids at all */
}

static void disconnect(struct sinsp_event *event, const struct socket_address *tuple)
{
    struct tables *tables = event_tables(event);
    struct sinsp_fd *fd = event->fd;
    if (fd_is_ip(fd) && tuple->ends.source.port)
        note_rename(event, fd_bind(tables, fd, tuple->ends.is_ipv6, &tuple->ends.source));
    else
        note_rename(event, socket_take_tuple(tables, fd, tuple, true));
    set_role(event, fd_is_listener(fd) ? SCAP_ROLE_SERVER : SCAP_ROLE_UNKNOWN);
    set_connection(event, FD_UNCONNECTED);
    set_state(event, SCAP_SOCKET_UNCONNECTED); /* a listener stops listening */
}

void parse_connect(struct sinsp_event *event)
{
    int64_t result;
    struct sinsp_fd *fd = event_fd(event);
    if (!fd || !(fd_is_ip(fd) || fd->kind == SCAP_FD_UNIX) || !event_result(event, &result))
        return;
    if (result < 0 && fd->connection == FD_CONNECTED)
        return;
    if (connection_after(result) == FD_REFUSED && fd->connection != FD_PENDING &&
        (fd->kind == SCAP_FD_UNIX || !event_named_param(event, SCAP_P_addr).data)) {
        refuse_connect(event);
        return;
    }
    struct socket_address tuple, target;
    /* A datagram server may connect to a client that it has heard from. */
    bool stays_server = fd->role == SCAP_ROLE_SERVER && fd->has_ends && !fd_is_listener(fd) &&
                        fd->connection != FD_CONNECTED && fd->protocol == SCAP_PROTOCOL_UDP;
    if (socket_tuple_parse(scap_event_param(event->raw, SCAP_CONNECT_EXIT_tuple), &tuple)) {
        if (!result && !has_peer(&tuple)) {
            disconnect(event, &tuple);
            return;
        }
        note_rename(event, socket_take_tuple(event_tables(event), fd, &tuple, !stays_server));
    } else if (socket_address_parse(event_named_param(event, SCAP_P_addr), &target)) {
        stays_server = false;
        note_rename(event, name_after_target(event, fd));
    } else {
        if (!result) /* to AF_UNSPEC */
            set_connection(event, FD_UNCONNECTED);
        return;
    }
    set_role(event, stays_server ? SCAP_ROLE_SERVER : SCAP_ROLE_CLIENT);
    set_connection(event, connection_after(result));
}

void parse_accept(struct sinsp_event *event)
{
    int64_t number;
    if (!succeeded(event, &number))
        return;
    struct socket_address tuple;
    if (!socket_tuple_parse(event_named_param(event, SCAP_P_tuple), &tuple))
        tuple = (struct socket_address){0};
    struct tables *tables = event_tables(event);
    struct sinsp_fd *fd =
        socket_new(tables, tuple.family, LINUX_SOCK_STREAM, integer_or(event, SCAP_P_protocol, 0));
    if (!fd)
        return;
    note_rename(event, socket_take_tuple(tables, fd, &tuple, true));
    fd_set_role(tables, fd, SCAP_ROLE_SERVER);
    fd_set_connection(tables, fd, FD_CONNECTED);
    install_fd(event, number, fd, integer_or(event, SCAP_P_flags, 0) & LINUX_O_CLOEXEC);
}

bool socket_error_read(const struct sinsp_event *event, int64_t *error)
{
    int64_t result;
    if (!succeeded(event, &result) || integer_or(event, SCAP_P_level, 0) != SCAP_SOCKOPT_LEVELS_SOL_SOCKET ||
        integer_or(event, SCAP_P_optname, 0) != SCAP_SOCKOPT_OPTIONS_SO_ERROR)
        return false;
    struct scap_bytes value = event_named_param(event, SCAP_P_val);
    if (value.size != 1 + sizeof *error)
        return false;
    memcpy(error, value.data + 1, sizeof *error);
    return true;
}

void parse_getsockopt(struct sinsp_event *event)
{
    int64_t error;
    if (event_tables(event)->pending_connects && socket_error_read(event, &error) && event_fd(event) &&
        event->fd->connection == FD_PENDING)
        set_connection(event, error ? FD_REFUSED : FD_CONNECTED);
}

static enum fd_connection connection_after_io(int64_t result)
{
    if (result >= 0)
        return FD_CONNECTED;
    return result == -LINUX_ECONNREFUSED || result == -LINUX_ETIMEDOUT || result == -LINUX_EHOSTUNREACH ||
                   result == -LINUX_ENETUNREACH
               ? FD_REFUSED
               : FD_PENDING;
}

static void settle_by_io(struct sinsp_event *event)
{
    int64_t result;
    if (event_fd(event) && event->fd->connection == FD_PENDING && event_result(event, &result))
        set_connection(event, connection_after_io(result));
}

static void settle_by_packed_io(void *tables, int64_t tid, int64_t number, int64_t result)
{
    const struct sinsp_thread *thread = tables_thread(tables, tid);
    struct sinsp_fd *fd = thread ? fd_table_get(thread->fds, number) : NULL;
    if (fd && fd->connection == FD_PENDING)
        fd_set_connection(tables, fd, connection_after_io(result));
}

void parse_pack(struct sinsp_event *event)
{
    struct stream *stream = &event->sinsp->stream;
    int64_t until, count;
    if (!raw_integer(event->raw, SCAP_PACK_ENTER_until, &until) ||
        !raw_integer(event->raw, SCAP_PACK_ENTER_count, &count))
        return;
    stream->packed_count += (uint64_t)count - 1;
    if ((uint64_t)until > stream->packed_until)
        stream->packed_until = (uint64_t)until;
    if (event_tables(event)->pending_connects)
        scap_pack_visit_io(event->raw, settle_by_packed_io, event_tables(event));
}

void parse_plain_io(struct sinsp_event *event)
{
    if (event_tables(event)->pending_connects)
        settle_by_io(event);
}
