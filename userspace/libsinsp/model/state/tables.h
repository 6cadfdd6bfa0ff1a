/* The state of the traced machine. A new section of a file, or a rescan, replaces it whole. */
#ifndef SINSP_MODEL_STATE_TABLES_H
#define SINSP_MODEL_STATE_TABLES_H

#include "model/state/thread.h"
#include "model/state/users.h"

#define TOMBSTONE_COUNT 1024
#define CPU_LIMIT 8192

struct tables {
    struct sinsp *sinsp;
    struct id_map threads; /* by tid */
    struct accounts accounts;
    struct scap_machine machine;
    struct scap_interface *interfaces;
    size_t interface_count;

    uint64_t scan_end;         /* the scan may already show the effects of events up to this time */
    bool has_fleeting_fds;     /* some table may */
    bool has_exact_cpu_times;  /* the capture samples each exit too, so switches need not be followed */
    uint32_t pending_connects; /* while there are none, plain reads and writes cannot change state */
    int64_t tombstones[TOMBSTONE_COUNT];        /* children that ended before their parent's clone returned */
    uint8_t served_ports[(UINT16_MAX + 1) / 8]; /* a bit for each port that has had a listener */
    uint64_t switch_times[CPU_LIMIT];           /* of each CPU's latest context switch */
};

static inline struct sinsp_thread *tables_thread(const struct tables *tables, int64_t tid)
{
    return id_map_get(&tables->threads, tid);
}

static inline bool tables_port_is_served(const struct tables *tables, uint16_t port)
{
    return tables->served_ports[port / 8] & 1 << port % 8;
}

static inline void tables_serve_port(struct tables *tables, uint16_t port)
{
    tables->served_ports[port / 8] |= (uint8_t)(1 << port % 8);
}

/* Whether the address is loopback, or that of an interface of the traced machine. */
bool tables_address_is_local(const struct tables *tables, const uint8_t *address, bool is_ipv6);

/* Whether it is the server's end of an IP socket. */
static inline bool fd_holds_server(const struct tables *tables, const struct sinsp_fd *fd)
{
    if (fd_is_listener(fd))
        return true;
    if (!fd_is_ip(fd) || !fd->has_ends)
        return false;
    if (fd->role != SCAP_ROLE_UNKNOWN)
        return fd->role == SCAP_ROLE_SERVER;
    return tables_address_is_local(tables, fd->server.address, fd_is_ipv6(fd));
}

/*
 * If `own` is the wildcard and `peer` is on the network of an interface, sets it to that interface's address.
 * With several addresses there, a client sends from the first. A server may have been reached at any, and so
 * keeps the wildcard.
 */
void tables_complete_address(const struct tables *tables, uint8_t *own, const uint8_t *peer, bool is_ipv6,
                             bool is_server);

/* NULL if memory ran out. */
struct tables *tables_new(struct sinsp *sinsp);
void tables_free(struct tables *tables);
/* Forgets the half of the threads that has been quiet for longest. */
void tables_evict(struct tables *tables);

#endif
