/* Sends and receives that name a peer, and the reads that should have. */
#include "model/parsers/linux_values.h"
#include "model/parsers/sockets.h"

/*
 * A datagram socket with no role yet is a server if it receives first, and a client if it sends first. A
 * bound one that sends first from an ephemeral port is a client too.
 */
static enum scap_role datagram_role(const struct sinsp_fd *fd, const struct ip_ends *ends, bool is_incoming)
{
    if (fd->role == SCAP_ROLE_UNKNOWN)
        return is_incoming ? SCAP_ROLE_SERVER : SCAP_ROLE_CLIENT;
    if (fd_is_listener(fd) && !is_incoming && ends->source.port >= LINUX_FIRST_EPHEMERAL_PORT)
        return SCAP_ROLE_CLIENT;
    return fd->role;
}

static void take_datagram_tuple(struct sinsp_event *event, struct socket_address *tuple, bool is_incoming)
{
    struct sinsp_fd *fd = event->fd;
    if (fd_is_ip(fd)) {
        struct ip_ends *ends = &tuple->ends;
        set_role(event, datagram_role(fd, ends, is_incoming));
        /* The table of interfaces is the host's. */
        if (!event->thread->container)
            tables_complete_address(event_tables(event),
                                    is_incoming ? ends->destination.address : ends->source.address,
                                    is_incoming ? ends->source.address : ends->destination.address,
                                    ends->is_ipv6, fd->role == SCAP_ROLE_SERVER);
    }
    bool client_is_first = is_incoming == (fd->role == SCAP_ROLE_SERVER);
    note_rename(event, socket_take_tuple(event_tables(event), fd, tuple, client_is_first));
}

/* With MSG_FASTOPEN a send connects its socket. */
static void follow_tcp_send(struct sinsp_event *event, const struct socket_address *tuple, int64_t result)
{
    enum fd_connection connection = connection_after(result < 0 ? result : 0);
    if (connection == FD_REFUSED && event->fd->has_ends)
        return;
    note_rename(event, socket_take_tuple(event_tables(event), event->fd, tuple, true));
    set_role(event, SCAP_ROLE_CLIENT);
    set_connection(event, connection);
}

static bool is_to_own_peer(struct sinsp_fd *fd, const struct socket_address *tuple)
{
    if (fd->kind == SCAP_FD_UNIX)
        return bytes_end_with(fd_name(fd), tuple->path);
    const struct scap_endpoint *peer = fd->role == SCAP_ROLE_SERVER ? &fd->client : &fd->server;
    return endpoints_equal(peer, &tuple->ends.destination);
}

/* A connected socket may send one datagram elsewhere, and keeps its peer. */
static void show_other_receiver(struct sinsp_event *event, const struct socket_address *tuple)
{
    enum scap_role role = event->fd->role;
    if (!socket_stand_in(event))
        return;
    event->fd->role = role;
    event->fd->connection = FD_CONNECTED;
    socket_take_tuple(event_tables(event), event->fd, tuple, role != SCAP_ROLE_SERVER);
}

/* Another tool's scan gives a unix socket its ids, but does not say whether it is connected. */
static bool may_be_connected(const struct sinsp_fd *fd)
{
    return fd->protocol == SCAP_PROTOCOL_TCP || (fd->scanned && (fd->unix_source || fd->unix_destination));
}

static void follow_tuple(struct sinsp_event *event, struct scap_bytes value, bool is_incoming)
{
    struct sinsp_fd *fd = event_fd(event);
    if (!fd)
        return;
    bool is_tcp = fd->protocol == SCAP_PROTOCOL_TCP, is_connected = fd->connection == FD_CONNECTED;
    if (is_tcp ? fd->has_ends && (is_incoming || is_connected || fd->connection == FD_PENDING)
               : is_connected && is_incoming)
        return;
    int64_t result;
    struct socket_address tuple;
    if (!socket_tuple_parse(value, &tuple) || !event_result(event, &result) || (is_incoming && result < 0) ||
        !(socket_address_is_ip(&tuple) ? fd_is_ip(fd) : fd->kind == SCAP_FD_UNIX))
        return;
    if (is_tcp && !is_incoming) {
        follow_tcp_send(event, &tuple, result);
    } else if (is_connected) {
        if (!is_to_own_peer(fd, &tuple))
            show_other_receiver(event, &tuple);
    } else {
        fd->has_passing_peer |= !may_be_connected(fd);
        take_datagram_tuple(event, &tuple, is_incoming);
    }
}

/* A read that asks for no address may have come from anyone, so it shows only the socket's own end. */
void show_unknown_sender(struct sinsp_event *event)
{
    int64_t result;
    if (!(event->info->flags & SCAP_TYPE_READS_FD) || !succeeded(event, &result) ||
        event_named_param(event, SCAP_P_tuple).size)
        return;
    const struct sinsp_fd *fd = event->fd;
    if (socket_stand_in(event) && fd->has_ends)
        fd_set_ends(event_tables(event), event->fd, fd_is_ipv6(fd), NULL,
                    fd->role == SCAP_ROLE_SERVER ? &fd->server : &fd->client);
}

void parse_message(struct sinsp_event *event)
{
    struct scap_bytes tuple = event_param(event, event->sinsp->handling[event->raw->type].tuple_param);
    if (tuple.size)
        follow_tuple(event, tuple, event->info->effect == SCAP_EFFECT_RECEIVE);
    parse_plain_io(event);
}

void parse_recvmsg(struct sinsp_event *event)
{
    parse_message(event);
    int64_t result;
    if (!succeeded(event, &result) || (event_fd(event) && fd_is_ip(event->fd)))
        return;
    /* The kernel describes only so many, and the control messages have the numbers of the rest. */
    install_control_fds(event);
    install_passed_fds(event);
    event_find_fd(event);
}
