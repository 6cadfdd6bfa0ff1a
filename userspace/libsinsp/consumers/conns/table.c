#include "consumers/conns/table.h"

#include <stdlib.h>

static void unlink_from(struct connection *connection, enum list_kind kind)
{
    struct link *link = &connection->links[kind];
    if (link->previous_next)
        *link->previous_next = link->next;
    if (link->next)
        link->next->links[kind].previous_next = link->previous_next;
    *link = (struct link){0};
}

static void link_into(struct connection **first, struct connection *connection, enum list_kind kind)
{
    connection->links[kind] = (struct link){*first, first};
    if (*first)
        (*first)->links[kind].previous_next = &connection->links[kind].next;
    *first = connection;
}

/* Its kind is 0 for TCP, where the socket alone is the key. */
static struct peer_key key_of(const struct sinsp_fd *fd)
{
    if (fd->protocol == SCAP_PROTOCOL_TCP)
        return (struct peer_key){.serial = fd->serial};
    return (struct peer_key){fd->serial, fd->client, fd->server, fd->kind};
}

static struct scap_bytes bytes_of_key(const struct peer_key *key)
{
    return (struct scap_bytes){(const char *)key, sizeof *key};
}

struct connection *table_find(const struct connection_table *table, const struct sinsp_fd *fd)
{
    if (fd->protocol == SCAP_PROTOCOL_TCP) {
        const struct socket *socket = id_map_get(&table->sockets, (int64_t)fd->serial);
        return socket ? socket->first : NULL;
    }
    struct peer_key key = key_of(fd);
    return text_map_get(&table->peers, bytes_of_key(&key));
}

static void leave_socket(struct connection_table *table, struct connection *connection)
{
    struct socket *socket = connection->socket;
    if (!socket)
        return;
    unlink_from(connection, BY_SOCKET);
    if (connection->key.kind)
        text_map_remove(&table->peers, bytes_of_key(&connection->key));
    if (!socket->first)
        free(id_map_remove(&table->sockets, (int64_t)socket->serial));
    connection->socket = NULL;
}

static void leave_owner(struct connection_table *table, struct connection *connection)
{
    struct owner *owner = connection->owner;
    unlink_from(connection, BY_OWNER);
    if (owner && !owner->first)
        free(id_map_remove(&table->owners, owner->label.pid));
    connection->owner = NULL;
}

/* Finds or adds a value that starts as all zero. */
static void *entry_of(struct id_map *map, int64_t key, size_t size)
{
    void *entry = id_map_get(map, key);
    if (entry || ((entry = calloc(1, size)) && id_map_put(map, key, entry)))
        return entry;
    free(entry);
    return NULL;
}

bool table_set_owner(struct connection_table *table, struct connection *connection,
                     const struct sinsp_thread *thread)
{
    if (connection->thread_generation == thread->generation)
        return true;
    struct owner *owner = entry_of(&table->owners, thread->process->pid, sizeof *owner);
    if (!owner)
        return false;
    if (owner != connection->owner) {
        leave_owner(table, connection);
        link_into(&owner->first, connection, BY_OWNER);
        connection->owner = owner;
    }
    process_label_set(&owner->label, thread);
    thread_name_set(&connection->process, thread);
    connection->thread_generation = thread->generation;
    return true;
}

struct connection *table_add(struct connection_table *table, const struct sinsp_fd *fd,
                             const struct sinsp_thread *thread)
{
    struct connection *connection = table_find(table, fd);
    if (connection)
        leave_socket(table, connection);
    if (!(connection = malloc(sizeof *connection)))
        return NULL;
    *connection = (struct connection){.key = key_of(fd), .number = ++table->added};
    link_into(&table->open, connection, BY_STATE);
    table->open_count++;
    if ((connection->socket = entry_of(&table->sockets, (int64_t)fd->serial, sizeof(struct socket)))) {
        connection->socket->serial = fd->serial;
        link_into(&connection->socket->first, connection, BY_SOCKET);
    }
    if (connection->socket && table_set_owner(table, connection, thread) &&
        (!connection->key.kind || text_map_put(&table->peers, bytes_of_key(&connection->key), connection)))
        return connection;
    table_remove(table, connection);
    return NULL;
}

void table_set_closed(struct connection_table *table, struct connection *connection, bool is_closed)
{
    if (connection->is_closed == is_closed)
        return;
    unlink_from(connection, BY_STATE);
    link_into(is_closed ? &table->closed : &table->open, connection, BY_STATE);
    connection->is_closed = is_closed;
    ++*(is_closed ? &table->closed_count : &table->open_count);
    --*(is_closed ? &table->open_count : &table->closed_count);
}

void table_remove(struct connection_table *table, struct connection *connection)
{
    --*(connection->is_closed ? &table->closed_count : &table->open_count);
    unlink_from(connection, BY_STATE);
    leave_socket(table, connection);
    leave_owner(table, connection);
    free(connection);
}

size_t table_mark_sockets(struct connection_table *table, const struct tables *tables)
{
    const struct id_entry *entry;
    for (size_t cursor = 0; (entry = id_map_next(&table->sockets, &cursor));)
        ((struct socket *)entry->value)->is_in_tables = false;
    size_t count = 0;
    for (size_t cursor = 0; (entry = id_map_next(&tables->threads, &cursor));) {
        const struct sinsp_thread *thread = entry->value, *leader = thread->process->leader;
        if (thread != leader && thread->fds == leader->fds)
            continue;
        int64_t number;
        const struct sinsp_fd *fd;
        for (size_t at = 0; (fd = fd_table_next(thread->fds, &at, &number)); count++) {
            struct socket *socket = id_map_get(&table->sockets, (int64_t)fd->serial);
            if (socket)
                socket->is_in_tables = true;
        }
    }
    return count;
}

void table_free(struct connection_table *table)
{
    struct connection *lists[] = {table->open, table->closed};
    for (size_t i = 0; i < 2; i++) {
        for (struct connection *connection = lists[i], *next; connection; connection = next) {
            next = connection->links[BY_STATE].next;
            table_remove(table, connection);
        }
    }
    id_map_free(&table->sockets);
    id_map_free(&table->owners);
    text_map_free(&table->peers);
}
