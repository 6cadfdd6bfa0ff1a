/* The connections that have yet to be reported, and the ways to find them. */
#ifndef SINSP_CONSUMERS_CONNS_TABLE_H
#define SINSP_CONSUMERS_CONNS_TABLE_H

#include "consumers/process_label.h"

enum outcome {
    OUTCOME_PENDING,
    OUTCOME_CONNECTED,
    OUTCOME_FAILED,
    OUTCOME_ACCEPTED,
    OUTCOME_ALREADY_OPEN,
    OUTCOME_DATAGRAMS,
};

/* A connection is in one list of each kind. */
enum list_kind {
    BY_STATE, /* the open ones, or the closed */
    BY_SOCKET,
    BY_OWNER,
    LIST_KIND_COUNT,
};

struct link {
    struct connection *next, **previous_next; /* the second is NULL outside a list */
};

/* A process that has connections. It lasts as long as they do. */
struct owner {
    struct process_label label;
    struct connection *first;
};

struct socket {
    uint64_t serial;
    struct connection *first; /* a TCP socket has one, and a datagram socket one for each peer */
    bool is_in_tables;
};

/* Compared as bytes. */
struct peer_key {
    uint64_t serial;
    struct scap_endpoint client, server;
    uint32_t kind;
};

struct connection {
    struct link links[LIST_KIND_COUNT];
    struct socket *socket; /* NULL once another connection has taken its place */
    struct owner *owner;
    struct peer_key key;
    uint64_t number; /* orders them by their starts */
    bool is_closed;

    uint64_t start, last_used, received, sent;
    uint64_t thread_generation;
    struct thread_name process;
    uint8_t outcome; /* enum outcome */
    int64_t failure, later_error;
    struct scap_endpoint client, server; /* with port 0 if unknown */
    bool is_ipv6, is_server;
    const char *protocol;
};

struct connection_table {
    struct connection *open, *closed;
    size_t open_count, closed_count;
    struct id_map sockets; /* by serial */
    struct id_map owners;  /* by pid */
    struct text_map peers; /* the connections that are not TCP, by their keys */
    uint64_t added;
};

struct connection *table_find(const struct connection_table *table, const struct sinsp_fd *fd);
/* Adds an open one, in place of any that table_find() would give. NULL if memory ran out. */
struct connection *table_add(struct connection_table *table, const struct sinsp_fd *fd,
                             const struct sinsp_thread *thread);
/* Gives it to the thread's process. False if memory ran out. */
bool table_set_owner(struct connection_table *table, struct connection *connection,
                     const struct sinsp_thread *thread);
void table_set_closed(struct connection_table *table, struct connection *connection, bool is_closed);
void table_remove(struct connection_table *table, struct connection *connection);
/* Sets each socket's `is_in_tables`, and gives the number of descriptors that it looked at. */
size_t table_mark_sockets(struct connection_table *table, const struct tables *tables);
void table_free(struct connection_table *table);

#endif
