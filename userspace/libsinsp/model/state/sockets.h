/* Socket addresses and tuples, as events hold them. */
#ifndef SINSP_MODEL_STATE_SOCKETS_H
#define SINSP_MODEL_STATE_SOCKETS_H

#include "ground/text/address.h"

#include <scap/schema.h>
#include <scap/snapshot.h>

#include <string.h>

struct ip_ends {
    bool is_ipv6;
    struct scap_endpoint source, destination;
};

struct socket_address {
    unsigned family;     /* the format's socket_families */
    struct ip_ends ends; /* a single address is the source */
    uint64_t unix_source, unix_destination;
    struct scap_bytes path;
};

static inline bool socket_address_is_ip(const struct socket_address *address)
{
    return address->family == SCAP_SOCKET_FAMILIES_AF_INET ||
           address->family == SCAP_SOCKET_FAMILIES_AF_INET6;
}

static inline size_t ip_ends_address_size(const struct ip_ends *ends)
{
    return ends->is_ipv6 ? IPV6_SIZE : IPV4_SIZE;
}

/*
 * An SCAP_SOCKADDR or an SCAP_SOCKTUPLE as it was captured, for printing. A family that is neither IP nor
 * unix gives only `family`. False if the value is empty or too short for its family.
 */
bool socket_value_read(struct scap_bytes value, bool is_tuple, struct socket_address *address);

/* The same for the tables: false too for those other families, and for surplus bytes. An IPv4-mapped tuple
 * comes out as IPv4. */
bool socket_address_parse(struct scap_bytes value, struct socket_address *address);
bool socket_tuple_parse(struct scap_bytes value, struct socket_address *tuple);

static inline bool endpoints_equal(const struct scap_endpoint *a, const struct scap_endpoint *b)
{
    return a->port == b->port && !memcmp(a->address, b->address, sizeof a->address);
}

/* Whether it is more than the wildcard with port 0. */
static inline bool endpoint_is_set(const struct scap_endpoint *endpoint)
{
    return !endpoints_equal(endpoint, &(struct scap_endpoint){0});
}

/* Turns ends that are IPv4 in all but form into IPv4. */
void ip_ends_unmap(struct ip_ends *ends);

#endif
