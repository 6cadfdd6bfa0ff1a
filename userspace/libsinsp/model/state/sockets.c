#include "model/state/sockets.h"

#include "ground/bytes.h"

static const char *take_endpoint(const char *at, bool is_ipv6, struct scap_endpoint *endpoint)
{
    if (is_ipv6)
        memcpy(endpoint->address, at, IPV6_SIZE);
    else
        memcpy(endpoint->address, at, IPV4_SIZE);
    at += is_ipv6 ? IPV6_SIZE : IPV4_SIZE;
    memcpy(&endpoint->port, at, sizeof endpoint->port);
    return at + sizeof endpoint->port;
}

static inline size_t size_of_ends(const struct socket_address *address, bool is_tuple)
{
    return (ip_ends_address_size(&address->ends) + sizeof(uint16_t)) << is_tuple;
}

inline bool socket_value_read(struct scap_bytes value, bool is_tuple, struct socket_address *address)
{
    if (!value.size)
        return false;
    *address = (struct socket_address){.family = (uint8_t)value.data[0]};
    value = bytes_after(value, 1);
    if (address->family == SCAP_SOCKET_FAMILIES_AF_UNIX) {
        size_t ids_size = is_tuple ? 2 * sizeof(uint64_t) : 0;
        if (value.size < ids_size)
            return false;
        if (is_tuple) {
            memcpy(&address->unix_source, value.data, sizeof(uint64_t));
            memcpy(&address->unix_destination, value.data + sizeof(uint64_t), sizeof(uint64_t));
        }
        address->path = bytes_before(bytes_after(value, ids_size), '\0');
        return true;
    }
    if (!socket_address_is_ip(address))
        return true;
    bool is_ipv6 = address->ends.is_ipv6 = address->family == SCAP_SOCKET_FAMILIES_AF_INET6;
    if (value.size < size_of_ends(address, is_tuple))
        return false;
    const char *rest = take_endpoint(value.data, is_ipv6, &address->ends.source);
    if (is_tuple)
        take_endpoint(rest, is_ipv6, &address->ends.destination);
    return true;
}

static bool is_fit_for_tables(const struct socket_address *address, bool is_tuple, size_t size)
{
    return address->family == SCAP_SOCKET_FAMILIES_AF_UNIX ||
           (socket_address_is_ip(address) && size == 1 + size_of_ends(address, is_tuple));
}

bool socket_address_parse(struct scap_bytes value, struct socket_address *address)
{
    return socket_value_read(value, false, address) && is_fit_for_tables(address, false, value.size);
}

bool socket_tuple_parse(struct scap_bytes value, struct socket_address *tuple)
{
    if (!socket_value_read(value, true, tuple) || !is_fit_for_tables(tuple, true, value.size))
        return false;
    ip_ends_unmap(&tuple->ends);
    return true;
}

static void unmap(struct scap_endpoint *endpoint)
{
    memcpy(endpoint->address, endpoint->address + IPV6_SIZE - IPV4_SIZE, IPV4_SIZE);
    memset(endpoint->address + IPV4_SIZE, 0, IPV6_SIZE - IPV4_SIZE);
}

void ip_ends_unmap(struct ip_ends *ends)
{
    if (!ends->is_ipv6 ||
        !(address_is_mapped(ends->source.address) || address_is_mapped(ends->destination.address)))
        return;
    ends->is_ipv6 = false;
    unmap(&ends->source);
    unmap(&ends->destination);
}
