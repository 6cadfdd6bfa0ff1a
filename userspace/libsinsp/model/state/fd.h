/* Open files and sockets. As in the kernel, dup and fork share one, and its number belongs to a table. */
#ifndef SINSP_MODEL_STATE_FD_H
#define SINSP_MODEL_STATE_FD_H

#include "model/state/memo.h"

#include <scap/snapshot.h>

struct tables;

enum fd_connection {
    FD_UNCONNECTED,
    FD_PENDING, /* a nonblocking connect has yet to settle */
    FD_CONNECTED,
    FD_REFUSED, /* the last connect failed, for whatever reason */
};

struct sinsp_fd {
    uint64_t generation; /* new to the handle whenever any member changes */
    struct memo memo;
    uint64_t serial;            /* its identity: no other open file of this handle has it */
    struct scap_bytes name;     /* read it through fd_name() */
    struct scap_bytes raw_name; /* the path as the caller gave it; no value unless the open was seen */
    uint8_t kind;               /* enum scap_fd_kind */
    uint8_t protocol;           /* enum scap_protocol */
    uint8_t role;               /* enum scap_role: the end that this process holds */
    uint8_t connection;         /* enum fd_connection */
    uint8_t state;              /* enum scap_socket_state, as the scan or the last call left it */
    bool has_ends;         /* an IP socket whose `client` and `server` are set; listeners have a server */
    bool has_passing_peer; /* not connected, and named after its latest datagram */
    uint32_t open_flags;   /* the format's file_flags, overlay layer included */
    uint32_t device;
    uint64_t inode;
    struct scap_endpoint client, server;
    uint64_t unix_source, unix_destination;

    bool scanned;     /* from a snapshot, and not from an event */
    bool is_fleeting; /* made before its table was scanned, and gone by then */
    uint32_t references;
    char *name_storage; /* a name given after the descriptor was made */
    char *kernel_path;  /* if the open was seen to follow a symbolic link; or NULL */
};

static inline bool fd_is_ipv4(const struct sinsp_fd *fd)
{
    return fd->kind == SCAP_FD_IPV4 || fd->kind == SCAP_FD_IPV4_LISTENER;
}

static inline bool fd_is_ipv6(const struct sinsp_fd *fd)
{
    return fd->kind == SCAP_FD_IPV6 || fd->kind == SCAP_FD_IPV6_LISTENER;
}

static inline bool fd_is_ip(const struct sinsp_fd *fd)
{
    return fd_is_ipv4(fd) || fd_is_ipv6(fd);
}

static inline bool fd_is_listener(const struct sinsp_fd *fd)
{
    return fd->kind == SCAP_FD_IPV4_LISTENER || fd->kind == SCAP_FD_IPV6_LISTENER;
}

/* Spells out the ends of an IP socket, which is put off until someone asks. */
struct scap_bytes fd_spell_name(struct sinsp_fd *fd);

/* As fd.name shows it, with numeric ports. It may be empty, but always has a value. */
static inline struct scap_bytes fd_name(struct sinsp_fd *fd)
{
    return fd->name.data ? fd->name : fd_spell_name(fd);
}

/* With one reference. NULL if memory ran out. */
struct sinsp_fd *fd_new(struct tables *tables, enum scap_fd_kind kind, struct scap_bytes name,
                        struct scap_bytes raw_name);
void fd_release(struct tables *tables, struct sinsp_fd *fd);
void fd_set_kernel_path(struct tables *tables, struct sinsp_fd *fd, struct scap_bytes path);
/* These say whether anything changed. `client` is NULL for a socket that has only its own address. */
bool fd_rename(struct tables *tables, struct sinsp_fd *fd, struct scap_bytes name);
bool fd_set_ends(struct tables *tables, struct sinsp_fd *fd, bool is_ipv6, const struct scap_endpoint *client,
                 const struct scap_endpoint *server);
/* With port 0 the address only names the socket: the kernel has chosen a port that is not known. */
bool fd_bind(struct tables *tables, struct sinsp_fd *fd, bool is_ipv6, const struct scap_endpoint *address);
bool fd_set_role(struct tables *tables, struct sinsp_fd *fd, enum scap_role role);
bool fd_set_connection(struct tables *tables, struct sinsp_fd *fd, enum fd_connection connection);
bool fd_set_state(struct tables *tables, struct sinsp_fd *fd, enum scap_socket_state state);

/* As an item of a snapshot, less the members that belong to a table. */
void fd_describe(const struct sinsp_fd *fd, struct scap_fd *description);

#endif
