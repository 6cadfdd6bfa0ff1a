#include "linux/decode/sockets.h"

enum {
    UNIX = SCAP_SOCKET_FAMILIES_AF_UNIX,
    INET = SCAP_SOCKET_FAMILIES_AF_INET,
    INET6 = SCAP_SOCKET_FAMILIES_AF_INET6,
};

/* Where things are in struct sockaddr_un, sockaddr_in and sockaddr_in6. */
enum {
    PATH_AT = 2,
    PATH_LIMIT = 108,
    PORT_AT = 2,
    INET_AT = 4,
    INET_SIZE = 4,
    INET6_AT = 8,
    INET6_SIZE = 16,
};

struct end {
    uint8_t address[INET6_SIZE];
    uint16_t port;
};

/* Reads an internet address as one of `family`. An IPv6 socket can be given an IPv4 peer. */
static bool read_end(const struct sd_item *address, unsigned family, struct end *end)
{
    static const uint8_t mapped[INET6_SIZE - INET_SIZE] = {[10] = 0xff, [11] = 0xff};
    uint64_t given = u16_at(address, 0);
    if (given == INET && address->size >= INET_AT + INET_SIZE) {
        uint8_t *to = family == INET6 ? append(end->address, mapped, sizeof mapped) : end->address;
        memcpy(to, bytes_of(address) + INET_AT, INET_SIZE);
    } else if (given == INET6 && family == INET6 && address->size >= INET6_AT + INET6_SIZE) {
        memcpy(end->address, bytes_of(address) + INET6_AT, INET6_SIZE);
    } else {
        return false;
    }
    end->port = __builtin_bswap16((uint16_t)u16_at(address, PORT_AT));
    return true;
}

static inline uint8_t *append_end(uint8_t *cursor, unsigned family, const uint8_t *address, uint16_t port)
{
    cursor = family == INET ? append(cursor, address, INET_SIZE) : append(cursor, address, INET6_SIZE);
    return append(cursor, &port, sizeof port);
}

/* An abstract name starts with a NUL and may hold more. Each is shown as '@', as in /proc/net/unix. */
static uint8_t *append_unix_name(uint8_t *cursor, const uint8_t *name, size_t size)
{
    size = at_most(size, PATH_LIMIT);
    if (size == 0 || name[0] != '\0')
        return append_text(cursor, name, size);
    for (size_t i = 0; i < size; i++)
        *cursor++ = name[i] ? name[i] : '@';
    *cursor = '\0';
    return cursor + 1;
}

static uint8_t *append_given_name(uint8_t *cursor, const struct sd_item *address)
{
    return append_unix_name(cursor, bytes_of(address) + PATH_AT, address->size - PATH_AT);
}

static uint8_t *append_socket_name(uint8_t *cursor, const struct socket_items *socket)
{
    return append_unix_name(cursor, (const uint8_t *)(socket->facts + 1), socket->name_size);
}

uint8_t *scap_append_address(uint8_t *cursor, const struct sd_item *address)
{
    unsigned family = (unsigned)u16_at(address, 0);
    struct end end;
    *cursor = (uint8_t)family;
    if (family == UNIX)
        return append_given_name(cursor + 1, address);
    return read_end(address, family, &end) ? append_end(cursor + 1, family, end.address, end.port) : cursor;
}

uint8_t *scap_append_local_address(uint8_t *cursor, const struct socket_items *socket)
{
    const struct sd_socket *facts = socket->facts;
    *cursor = (uint8_t)facts->family;
    if (facts->family == UNIX)
        return append_socket_name(cursor + 1, socket);
    if (facts->family == INET || facts->family == INET6)
        return append_end(cursor + 1, facts->family, facts->local_address, facts->local_port);
    return cursor;
}

/* The format puts the ids of unix sockets against the direction: the receiver's comes first. */
static uint8_t *append_unix_tuple(uint8_t *cursor, const struct socket_items *socket,
                                  const struct sd_item *peer, enum direction direction)
{
    const struct sd_socket *facts = socket->facts;
    cursor = append(cursor, direction == OUTGOING ? &facts->peer_id : &facts->id, sizeof facts->id);
    cursor = append(cursor, direction == OUTGOING ? &facts->id : &facts->peer_id, sizeof facts->id);
    if (u16_at(peer, 0) == UNIX && peer->size > PATH_AT)
        return append_given_name(cursor, peer);
    return append_socket_name(cursor, socket);
}

uint8_t *scap_append_tuple(uint8_t *cursor, const struct socket_items *socket, const struct sd_item *peer,
                           enum direction direction)
{
    const struct sd_socket *facts = socket->facts;
    unsigned family = facts->family;
    if (family != UNIX && family != INET && family != INET6)
        return cursor;
    *cursor++ = (uint8_t)family;
    if (family == UNIX)
        return append_unix_tuple(cursor, socket, peer, direction);

    struct end far = {.port = facts->peer_port};
    /* An IPv6 socket keeps the address of a peer from which it has been disconnected. */
    if (!read_end(peer, family, &far) && (facts->peer_port || facts->state == LINUX_TCP_ESTABLISHED))
        memcpy(far.address, facts->peer_address, sizeof far.address);
    if (direction == INCOMING)
        cursor = append_end(cursor, family, far.address, far.port);
    cursor = append_end(cursor, family, facts->local_address, facts->local_port);
    return direction == OUTGOING ? append_end(cursor, family, far.address, far.port) : cursor;
}

/* The selectors of the schema's variants "sockopt". */
enum option_form {
    OPTION_BYTES,
    OPTION_ERRNO,
    OPTION_UINT32,
    OPTION_UINT64,
    OPTION_RELTIME,
};

static enum option_form form_of_option(uint32_t level, uint32_t option, size_t size)
{
    if (sockopt_levels(level) != SCAP_SOCKOPT_LEVELS_SOL_SOCKET)
        return OPTION_BYTES;
    switch (sockopt_options(option)) {
    case SCAP_SOCKOPT_OPTIONS_SO_ERROR:
        return size == sizeof(int32_t) ? OPTION_ERRNO : OPTION_BYTES;
    case SCAP_SOCKOPT_OPTIONS_SO_RCVTIMEO:
    case SCAP_SOCKOPT_OPTIONS_SO_SNDTIMEO:
        return size == 2 * sizeof(int32_t) || size == 2 * sizeof(int64_t) ? OPTION_RELTIME : OPTION_BYTES;
    case SCAP_SOCKOPT_OPTIONS_SO_COOKIE:
        return size == sizeof(uint64_t) ? OPTION_UINT64 : OPTION_BYTES;
    case SCAP_SOCKOPT_OPTIONS_SO_BINDTODEVICE:
    case SCAP_SOCKOPT_OPTIONS_SO_PEERSEC:
    case SCAP_SOCKOPT_OPTIONS_SO_PEERGROUPS:
        return OPTION_BYTES;
    default:
        return size == sizeof(uint32_t) ? OPTION_UINT32 : OPTION_BYTES;
    }
}

uint8_t *scap_append_socket_option(uint8_t *cursor, const struct sd_item *value, uint32_t level,
                                   uint32_t option)
{
    if (value->size == 0)
        return cursor;
    enum option_form form = form_of_option(level, option, value->size);
    *cursor++ = (uint8_t)form;
    if (form == OPTION_ERRNO)
        return append(cursor, &(int64_t){-i32_at(value, 0)}, sizeof(int64_t));
    if (form == OPTION_RELTIME)
        return append(cursor, &(uint64_t){timeval(value)}, sizeof(uint64_t));
    return append(cursor, bytes_of(value), at_most(value->size, SD_TEXT_LIMIT));
}
