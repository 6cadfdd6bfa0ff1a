/*
 * Who has the other end of a pipe or a connection open. Both ends have the same key, so one walk over all
 * descriptors finds them for every wait.
 */
#include "consumers/stuck/graph.h"
#include "model/state/sockets.h"

#include <stdlib.h>

/* 0 for a descriptor that has no other end. */
static int64_t key_of(const struct sinsp_fd *fd)
{
    if (fd->kind == SCAP_FD_PIPE)
        return (int64_t)fd->inode;
    if (fd->kind == SCAP_FD_UNIX)
        return (int64_t)(fd->unix_source + fd->unix_destination);
    return fd_is_ip(fd) && !fd_is_listener(fd) && fd->has_ends && fd->protocol == SCAP_PROTOCOL_TCP
               ? (int64_t)fd->client.port + fd->server.port
               : 0;
}

static bool is_other_end_of_pipe(const struct wait *wait, const struct sinsp_fd *other)
{
    uint32_t access = wait->awaits == AWAITS_INPUT ? SCAP_FILE_FLAGS_O_WRONLY : SCAP_FILE_FLAGS_O_RDONLY;
    return other->device == wait->fd->device && (other->open_flags & access);
}

/*
 * The scan of /proc gives a socket its own inode and its peer's as ids. Events give both ends the same two
 * kernel addresses, and the two of a socketpair have no roles.
 */
static bool is_other_end_of_unix(const struct sinsp_fd *own, const struct sinsp_fd *other)
{
    if (own->inode && own->inode == own->unix_source)
        return other->inode == own->unix_destination;
    return other != own && (other->role != own->role || own->role == SCAP_ROLE_UNKNOWN) &&
           (other->unix_source == own->unix_source || other->unix_source == own->unix_destination);
}

/* Where the scan could not tell the roles, each end has itself down as the client. */
static bool is_other_end_of_tcp(const struct sinsp_fd *own, const struct sinsp_fd *other)
{
    if (other->role != own->role)
        return endpoints_equal(&other->client, &own->client) && endpoints_equal(&other->server, &own->server);
    return endpoints_equal(&other->client, &own->server) && endpoints_equal(&other->server, &own->client);
}

static bool is_other_end(const struct wait *wait, const struct sinsp_fd *other)
{
    const struct sinsp_fd *own = wait->fd;
    if (fd_is_ip(own))
        return fd_is_ip(other) && is_other_end_of_tcp(own, other);
    return other->kind == own->kind &&
           (own->kind == SCAP_FD_PIPE ? is_other_end_of_pipe(wait, other) : is_other_end_of_unix(own, other));
}

struct scap_bytes path_of_unix(struct sinsp_fd *fd)
{
    /* The name of a connection that an event made starts with its ids, as in "a1->b2 /path". */
    struct scap_bytes name = fd_name(fd), ids = bytes_before(name, ' ');
    return ids.size < name.size && memchr(ids.data, '>', ids.size) ? bytes_after(name, ids.size + 1) : name;
}

static int64_t key_of_listener(struct sinsp_fd *fd)
{
    if (fd->kind == SCAP_FD_UNIX)
        return !fd->unix_source && fd_name(fd).size ? (int64_t)text_hash(fd_name(fd)) : 0;
    return fd_is_listener(fd) && fd->protocol == SCAP_PROTOCOL_TCP ? fd->server.port : 0;
}

static bool is_loopback(const struct sinsp_fd *fd)
{
    static const uint8_t ipv6[sizeof fd->server.address] = {[15] = 1};
    return fd_is_ipv4(fd) ? fd->server.address[0] == 127 : !memcmp(fd->server.address, ipv6, sizeof ipv6);
}

/* For a client whose connection nobody has accepted. */
static int64_t key_of_wanted_listener(const struct wait *wait)
{
    struct sinsp_fd *fd = wait->fd;
    if (wait->other_count || fd->role != SCAP_ROLE_CLIENT || !key_of(fd))
        return 0;
    if (fd->kind == SCAP_FD_UNIX)
        return path_of_unix(fd).size ? (int64_t)text_hash(path_of_unix(fd)) : 0;
    return fd_is_ip(fd) && is_loopback(fd) ? fd->server.port : 0;
}

/* Containers can each have a listener of the same name, and only the scan says which one was meant. */
static bool is_wanted_listener(const struct wait *wait, const struct sinsp_thread *thread,
                               const struct sinsp_fd *other)
{
    const struct sinsp_fd *own = wait->fd;
    if (own->kind == SCAP_FD_UNIX && own->inode == own->unix_source)
        return other->inode == own->unix_destination;
    static const uint8_t any[sizeof other->server.address];
    return thread->container == wait->thread->container && fd_is_ip(own) == fd_is_ip(other) &&
           (!memcmp(other->server.address, any, sizeof any) || endpoints_equal(&other->server, &own->server));
}

static void search_table(const struct id_map *by_key, const struct sinsp_thread *thread, bool for_listeners)
{
    int64_t number;
    struct sinsp_fd *fd;
    for (size_t cursor = 0; (fd = fd_table_next(thread->fds, &cursor, &number));) {
        int64_t key = for_listeners ? key_of_listener(fd) : key_of(fd);
        for (struct wait *wait = key ? id_map_get(by_key, key) : NULL; wait; wait = wait->next) {
            if (for_listeners ? is_wanted_listener(wait, thread, fd) : is_other_end(wait, fd)) {
                wait_add_other(wait, thread->process, NULL);
                wait->is_unaccepted = for_listeners;
            }
        }
    }
}

static bool search(struct wait_graph *graph, bool for_listeners)
{
    struct id_map by_key = {0};
    bool whole = true;
    for (struct wait *wait = graph->waits; whole && wait < graph->waits + graph->count; wait++) {
        if (!wait->fd || (wait->awaits != AWAITS_INPUT && wait->awaits != AWAITS_ROOM))
            continue;
        int64_t key = for_listeners ? key_of_wanted_listener(wait) : key_of(wait->fd);
        wait->next = id_map_get(&by_key, key);
        whole = !key || id_map_put(&by_key, key, wait);
    }
    const struct id_map *threads = &graph->sinsp->tables->threads;
    struct id_entry *entries = by_key.count ? id_map_sorted(threads) : NULL;
    whole = whole && (entries || !by_key.count);
    for (size_t i = 0; entries && i < threads->count; i++) {
        const struct sinsp_thread *thread = entries[i].value, *leader = thread->process->leader;
        if (thread == leader || thread->fds != leader->fds)
            search_table(&by_key, thread, for_listeners);
    }
    free(entries);
    id_map_free(&by_key);
    return whole;
}

bool graph_find_other_ends(struct wait_graph *graph)
{
    return search(graph, false) && search(graph, true);
}
