#include "model/state/sockets.h"

#include "ground/bytes.h"
#include "ground/text/address.h"

#include <scap/schema.h>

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

static bool parse(struct scap_bytes value, bool is_tuple, struct socket_address *address)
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
    bool is_ipv6 = address->family == SCAP_SOCKET_FAMILIES_AF_INET6;
    size_t end_size = (is_ipv6 ? IPV6_SIZE : IPV4_SIZE) + sizeof(uint16_t);
    if ((!is_ipv6 && address->family != SCAP_SOCKET_FAMILIES_AF_INET) || value.size != end_size << is_tuple)
        return false;
    address->ends.is_ipv6 = is_ipv6;
    const char *rest = take_endpoint(value.data, is_ipv6, &address->ends.source);
    if (is_tuple) {
        take_endpoint(rest, is_ipv6, &address->ends.destination);
        ip_ends_unmap(&address->ends);
    }
    return true;
}

bool socket_address_parse(struct scap_bytes value, struct socket_address *address)
{
    return parse(value, false, address);
}

bool socket_tuple_parse(struct scap_bytes value, struct socket_address *tuple)
{
    return parse(value, true, tuple);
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
