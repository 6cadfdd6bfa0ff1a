/* Socket addresses and tuples, as events hold them. */
#ifndef SINSP_MODEL_STATE_SOCKETS_H
#define SINSP_MODEL_STATE_SOCKETS_H

#include <scap/snapshot.h>

struct ip_ends {
    bool is_ipv6;
    struct scap_endpoint source, destination;
};

struct socket_address {
    unsigned family;     /* the format's socket_families: AF_INET, AF_INET6 or AF_UNIX */
    struct ip_ends ends; /* a single address is the source */
    uint64_t unix_source, unix_destination;
    struct scap_bytes path;
};

/* False for any other family, and for a wrong length. An IPv4-mapped tuple comes out as IPv4. */
bool socket_address_parse(struct scap_bytes value, struct socket_address *address);
bool socket_tuple_parse(struct scap_bytes value, struct socket_address *tuple);

/* Turns ends that are IPv4 in all but form into IPv4. */
void ip_ends_unmap(struct ip_ends *ends);

#endif
