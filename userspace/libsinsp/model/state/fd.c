#include "ground/text/address.h"
#include "ground/text/append.h"
#include "model/state/memory.h"
#include "model/state/snapshot.h"
#include "model/state/sockets.h"

/* Two IPv6 addresses with their ports and an arrow, and the slack that the put_ functions may write to. */
#define SOCKET_NAME_ROOM (2 * (TEXT_ADDRESS_ROOM + 6) + 2 + TEXT_SLACK)

struct sinsp_fd *fd_new(struct tables *tables, enum scap_fd_kind kind, struct scap_bytes name,
                        struct scap_bytes raw_name)
{
    struct sinsp *sinsp = tables->sinsp;
    bool has_own_raw_name = raw_name.data && (raw_name.data != name.data || raw_name.size != name.size);
    struct sinsp_fd *fd =
        state_alloc(sinsp, sizeof *fd + name.size + 1 + (has_own_raw_name ? raw_name.size + 1 : 0));
    if (!fd)
        return NULL;
    uint64_t serial = next_serial(sinsp);
    *fd = (struct sinsp_fd){.generation = serial,
                            .serial = serial,
                            .kind = kind,
                            .state = SCAP_SOCKET_UNCONNECTED,
                            .references = 1};
    char *room = (char *)(fd + 1);
    fd->name = store_text(&room, name);
    if (raw_name.data)
        fd->raw_name = has_own_raw_name ? store_text(&room, raw_name) : fd->name;
    return fd;
}

void fd_release(struct tables *tables, struct sinsp_fd *fd)
{
    if (!fd || --fd->references)
        return;
    if (fd->connection == FD_PENDING)
        tables->pending_connects--;
    state_free(tables->sinsp, fd->name_storage);
    state_free(tables->sinsp, fd->kernel_path);
    state_free(tables->sinsp, fd);
}

void fd_set_kernel_path(struct tables *tables, struct sinsp_fd *fd, struct scap_bytes path)
{
    char *room = fd->kernel_path = state_alloc(tables->sinsp, path.size + 1);
    if (room)
        store_text(&room, path);
}

static bool changed(struct tables *tables, struct sinsp_fd *fd)
{
    fd->generation = next_serial(tables->sinsp);
    return true;
}

/* At least SOCKET_NAME_ROOM, so that any storage will do for fd_spell_name(). */
static bool renew_name_storage(struct tables *tables, struct sinsp_fd *fd, size_t size)
{
    if (fd->name_storage && size <= SOCKET_NAME_ROOM)
        return true;
    char *storage = state_alloc(tables->sinsp, size > SOCKET_NAME_ROOM ? size : SOCKET_NAME_ROOM);
    if (!storage)
        return false;
    state_free(tables->sinsp, fd->name_storage);
    fd->name_storage = storage;
    return true;
}

bool fd_rename(struct tables *tables, struct sinsp_fd *fd, struct scap_bytes name)
{
    if (bytes_equal(fd_name(fd), name) || !renew_name_storage(tables, fd, name.size + 1))
        return false;
    char *room = fd->name_storage;
    fd->name = store_text(&room, name);
    return changed(tables, fd);
}

bool fd_set_ends(struct tables *tables, struct sinsp_fd *fd, bool is_ipv6, const struct scap_endpoint *client,
                 const struct scap_endpoint *server)
{
    struct scap_endpoint new_client = client ? *client : (struct scap_endpoint){0}, new_server = *server;
    enum scap_fd_kind kind = is_ipv6 ? SCAP_FD_IPV6 : SCAP_FD_IPV4;
    if (!client)
        kind = is_ipv6 ? SCAP_FD_IPV6_LISTENER : SCAP_FD_IPV4_LISTENER;
    if (fd->has_ends && fd->kind == kind && endpoints_equal(&fd->client, &new_client) &&
        endpoints_equal(&fd->server, &new_server))
        return false;
    if (!renew_name_storage(tables, fd, SOCKET_NAME_ROOM))
        return false;
    fd->kind = kind;
    fd->has_ends = true;
    fd->client = new_client;
    fd->server = new_server;
    fd->name = NO_BYTES;
    return changed(tables, fd);
}

bool fd_bind(struct tables *tables, struct sinsp_fd *fd, bool is_ipv6, const struct scap_endpoint *address)
{
    if (!fd_set_ends(tables, fd, is_ipv6, NULL, address))
        return false;
    if (!address->port) {
        fd_spell_name(fd);
        fd->kind = is_ipv6 ? SCAP_FD_IPV6 : SCAP_FD_IPV4;
        fd->has_ends = false;
    }
    return true;
}

bool fd_set_role(struct tables *tables, struct sinsp_fd *fd, enum scap_role role)
{
    if (fd->role == role)
        return false;
    fd->role = role;
    return changed(tables, fd);
}

bool fd_set_connection(struct tables *tables, struct sinsp_fd *fd, enum fd_connection connection)
{
    if (fd->connection == connection)
        return false;
    tables->pending_connects -= fd->connection == FD_PENDING;
    tables->pending_connects += connection == FD_PENDING;
    fd->connection = connection;
    fd->state = connection == FD_CONNECTED ? SCAP_SOCKET_ESTABLISHED
                : connection == FD_PENDING ? SCAP_SOCKET_SYN_SENT
                                           : SCAP_SOCKET_UNCONNECTED;
    fd->has_passing_peer = false;
    return changed(tables, fd);
}

bool fd_set_state(struct tables *tables, struct sinsp_fd *fd, enum scap_socket_state state)
{
    if (fd->state == state)
        return false;
    fd->state = state;
    return changed(tables, fd);
}

static char *put_endpoint(char *at, const struct scap_endpoint *endpoint, bool is_ipv6)
{
    at = put_address(at, endpoint->address, is_ipv6 ? IPV6_SIZE : IPV4_SIZE);
    *at++ = ':';
    return put_unsigned(at, endpoint->port);
}

struct scap_bytes fd_spell_name(struct sinsp_fd *fd)
{
    char *at = fd->name_storage;
    if (!fd_is_listener(fd))
        at = put_string(put_endpoint(at, &fd->client, fd_is_ipv6(fd)), "->");
    at = put_endpoint(at, &fd->server, fd_is_ipv6(fd));
    *at = '\0';
    return fd->name = (struct scap_bytes){fd->name_storage, (size_t)(at - fd->name_storage)};
}

void fd_describe(const struct sinsp_fd *fd, struct scap_fd *description)
{
    *description = (struct scap_fd){
        .inode = fd->inode,
        .name = fd_is_ip(fd) ? NO_BYTES : fd->name,
        .raw_name = fd->raw_name,
        .kind = fd->kind,
        .protocol = fd->protocol,
        .role = fd->role,
        .open_flags = fd->open_flags,
        .device = fd->device,
        .source = fd_is_listener(fd) ? fd->server : fd->client,
        .destination = fd_is_listener(fd) ? fd->client : fd->server,
        .unix_source = fd->unix_source,
        .unix_destination = fd->unix_destination,
        .identity = fd->serial,
        .marks = MARK_RESTATED | fd->connection | (fd->has_ends ? FD_MARK_HAS_ENDS : 0) |
                 (fd->scanned ? FD_MARK_SCANNED : 0) | (fd->has_passing_peer ? FD_MARK_PASSING_PEER : 0) |
                 (fd_is_ip(fd) && !fd->has_ends && fd->name.size ? FD_MARK_BOUND : 0) |
                 (fd_is_ip(fd) ? (uint32_t)fd->state << SCAP_SOCKET_STATE_SHIFT : 0),
    };
}
