#include "questions/filter/address.h"

#include "ground/text/address.h"
#include "questions/filter/ascii.h"
#include "questions/filter/leniency.h"
#include "questions/filter/number.h"

#ifdef _WIN32
#include <ws2tcpip.h>
#else
#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>
#endif

#define IPV6_SUBNET_BITS 64
#define MAPPED_PREFIX_SIZE ((size_t)IPV6_SIZE - IPV4_SIZE)

struct address {
    uint8_t bytes[IPV6_SIZE];
    size_t size;
};

static bool parse_address(struct scap_bytes text, struct address *address)
{
    char string[64] = {0};
    if (text.size >= sizeof string || memchr(text.data, '\0', text.size))
        return false;
    memcpy(string, text.data, text.size);
    address->size = strchr(string, ':') ? IPV6_SIZE : IPV4_SIZE;
    return inet_pton(address->size == IPV6_SIZE ? AF_INET6 : AF_INET, string, address->bytes) == 1;
}

static bool add_bounds(struct parser *parser, struct check *check, const void *bytes, size_t size,
                       size_t bits)
{
    char *first = arena_take(&parser->pool->arena, 2 * size);
    if (!first)
        return scanner_out_of_memory(&parser->scanner);
    char *last = first + size;
    for (size_t i = 0; i < size; i++) {
        size_t fixed = bits > 8 * i ? bits - 8 * i : 0;
        unsigned free_bits = fixed < 8 ? 0xffU >> fixed : 0, byte = ((const uint8_t *)bytes)[i];
        first[i] = (char)(byte & ~free_bits);
        last[i] = (char)(byte | free_bits);
    }
    return add_constant(
        parser, check,
        (struct constant){.value = {.kind = SINSP_ADDRESS, .bytes = {first, size}}, .last = {last, size}});
}

/* A connection shows an IPv4-mapped address as IPv4, and a listener as it was bound. */
static bool add_range(struct parser *parser, struct check *check, const void *bytes, size_t size, size_t bits)
{
    if (size == IPV6_SIZE && bits >= 8 * MAPPED_PREFIX_SIZE && address_is_mapped(bytes) &&
        !add_bounds(parser, check, (const uint8_t *)bytes + MAPPED_PREFIX_SIZE, IPV4_SIZE,
                    bits - 8 * MAPPED_PREFIX_SIZE))
        return false;
    return add_bounds(parser, check, bytes, size, bits);
}

static bool add_address(struct parser *parser, struct check *check, const void *bytes, size_t size)
{
    return add_range(parser, check, bytes, size, 8 * size);
}

static bool add_network(struct parser *parser, struct check *check, struct scap_bytes text, size_t at)
{
    struct scap_bytes start = bytes_before(text, '/');
    struct address address;
    if (!parse_address(start, &address))
        return scanner_fail(&parser->scanner, at, "%.*s is not a network, such as 10.0.0.0/8 or fe80::/10",
                            SHOWN(text));
    int64_t most_bits = 8 * (int64_t)address.size;
    bool is_ipv6 = address.size == IPV6_SIZE && !address_is_mapped(address.bytes);
    struct sinsp_value bits = {.number = is_ipv6 ? IPV6_SUBNET_BITS : most_bits};
    if (start.size < text.size && (!number_parse(bytes_after(text, start.size + 1), (struct number_style){0},
                                                 &bits, parser->scanner.error) ||
                                   bits.number < 0 || bits.number > most_bits))
        return scanner_fail(&parser->scanner, at, "the length after the slash in %.*s must be from 0 to %d",
                            SHOWN(text), (int)most_bits);
    return add_range(parser, check, address.bytes, address.size, (size_t)bits.number);
}

static bool add_found(struct parser *parser, struct check *check, const struct addrinfo *found)
{
    if (found->ai_family == AF_INET)
        return add_address(parser, check, &((const struct sockaddr_in *)found->ai_addr)->sin_addr, IPV4_SIZE);
    if (found->ai_family == AF_INET6)
        return add_address(parser, check, &((const struct sockaddr_in6 *)found->ai_addr)->sin6_addr,
                           IPV6_SIZE);
    return true;
}

static bool resolve_host(struct parser *parser, struct check *check, struct scap_bytes name, size_t at)
{
#ifdef _WIN32
    WSADATA sockets;
    WSAStartup(MAKEWORD(2, 2), &sockets);
#endif
    struct addrinfo wanted = {.ai_socktype = SOCK_STREAM}, *all = NULL;
    int problem = getaddrinfo(name.data, NULL, &wanted, &all);
    if (problem && parser->hosts == HOSTS_REQUIRED)
        return scanner_fail(&parser->scanner, at, "cannot find the host %s (%s); test its address with fd.ip",
                            name.data, gai_strerror(problem));
    if (problem) {
        parser_notice(parser, "a host that is not found",
                      "cannot find the host %s (%s), so no address equals it", name.data,
                      gai_strerror(problem));
        return true;
    }
    bool added = true;
    for (const struct addrinfo *found = all; found && added; found = found->ai_next)
        added = add_found(parser, check, found);
    freeaddrinfo(all);
    return added;
}

static bool is_host_name(struct scap_bytes name)
{
    for (size_t i = 0; i < name.size; i++) {
        char byte = name.data[i];
        if (!is_letter(byte) && !is_digit(byte) && byte != '.' && byte != '-' && byte != '_')
            return false;
    }
    return name.size > 0 && name.size <= 255;
}

static bool add_host(struct parser *parser, struct check *check, struct scap_bytes name, size_t at)
{
    static const uint8_t ipv4_loopback[IPV4_SIZE] = {127, 0, 0, 1}, ipv6_loopback[IPV6_SIZE] = {[15] = 1};
    size_t resume_at = parser->scanner.at;
    if (!is_host_name(name))
        return scanner_fail(&parser->scanner, at, "%.*s is not a host name", SHOWN(name)) ||
               parser_forgive(parser, resume_at);
    if (bytes_equal_in_any_case(name, bytes_of("localhost")))
        return add_address(parser, check, ipv4_loopback, IPV4_SIZE) &&
               add_address(parser, check, ipv6_loopback, IPV6_SIZE);
    if (parser->hosts != HOSTS_LOCAL_ONLY)
        return resolve_host(parser, check, name, at);
    parser_notice(parser, "a host that is not looked up",
                  "the host %s is looked up only for a live capture, so here no address equals it",
                  name.data);
    return true;
}

bool add_addresses(struct parser *parser, struct check *check, struct scap_bytes text, size_t at)
{
    unsigned flags = check->field->row->flags;
    if (flags & FIELD_NETWORK)
        return add_network(parser, check, text, at);
    struct address address;
    if (parse_address(text, &address))
        return add_address(parser, check, address.bytes, address.size);
    if (flags & FIELD_HOST_NAME)
        return add_host(parser, check, text, at);

    const char *name = check->field->text;
    if (parse_address(bytes_before(text, '/'), &address))
        return scanner_fail(&parser->scanner, at,
                            "%s takes one address, not a network; did you mean %.*snet?", name,
                            (int)strlen(name) - 2, name);
    return scanner_fail(&parser->scanner, at, "%.*s is not an IPv4 or IPv6 address%s", SHOWN(text),
                        text.size && is_letter(text.data[0]) ? "; fd.sip.name and its kin take host names"
                                                             : "");
}
