/* One record for each IP connection, and for each exchange of datagrams with one peer. */
#ifndef SINSP_CONNS_H
#define SINSP_CONNS_H

#include <sinsp/pipeline.h>

/* Texts are as traced, and have no value where they are unknown. */
struct sinsp_connection {
    size_t size;
    uint64_t start, duration; /* ns; the first since the epoch */
    uint64_t received, sent;  /* bytes */

    /* The process that used it last. */
    int64_t pid;
    struct scap_bytes process, container_id, container_name;

    const char *protocol; /* as fd.l4proto */
    struct scap_bytes client_address, server_address;
    uint16_t client_port, server_port;
    bool is_server;
    bool was_open; /* before `start`, which is when it was first seen */
    bool is_open;  /* still, after `duration` */

    /* "connected", "accepted", "pending", "already open", "datagrams", or the name of connect's error. */
    const char *outcome;
    const char *error; /* the name of one that ended it later, or NULL */
};

struct sinsp_conns_options {
    size_t size;
    const char *name;    /* for --explain; borrowed */
    uint32_t open_limit; /* 100,000 by default. Past it, the older half are reported early */
    /*
     * Called a second after a connection has closed, and for the rest when the source ends. The record is
     * borrowed for the call. False ends the run with the error.
     */
    bool (*on_connection)(void *context, const struct sinsp_connection *connection, struct scap_error *error);
    void *context;
};

struct sinsp_conns;

/*
 * Follows the calls that pass the pipeline's filter, as a consumer in front of `before`, or last if that is
 * NULL. NULL on failure. Free it before the pipeline is closed.
 */
SCAP_API struct sinsp_conns *sinsp_conns_new(struct sinsp_pipeline *pipeline,
                                             const struct sinsp_conns_options *options,
                                             struct sinsp_consumer *before, struct scap_error *error);
SCAP_API void sinsp_conns_free(struct sinsp_conns *conns);

/* Visits those that have yet to be reported, oldest first, as they are now. False if memory ran out. */
SCAP_API bool sinsp_conns_visit(struct sinsp_conns *conns,
                                void (*visit)(void *context, const struct sinsp_connection *connection),
                                void *context);

#endif
