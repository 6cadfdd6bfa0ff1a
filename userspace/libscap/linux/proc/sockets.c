#include "sockets.h"

#include "text.h"
#include "unix_peers.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define UNIX_STATE_CONNECTED 3
#define UNIX_ACCEPTS_CONNECTIONS 0x10000
#define FIRST_EPHEMERAL_PORT 32768
#define PORT_COUNT 65536
#define HEX_WORD_DIGITS 8

struct known_socket {
    uint64_t inode, peer_inode; /* the second is for unix sockets */
    struct scap_endpoint source, destination;
    size_t name_at, name_size;
    uint8_t kind, protocol, role, state;
    bool is_unix_listener, is_unix_datagram;
};

struct listing;

struct table_file {
    const char *path;
    void (*add_line)(struct listing *listing, const char *line);
    bool is_ipv6;
    uint8_t protocol;
    bool follows_listeners; /* which the file before it has listed */
};

/* One table file being read. */
struct listing {
    struct socket_table *table;
    const struct table_file *file;
    uint8_t listening[PORT_COUNT / CHAR_BIT]; /* the kernel lists listeners before connections */
    bool is_in_unix_path;                     /* the last row was kept, and ended with a path */
};

void socket_table_free(struct socket_table *table)
{
    file_buffer_free(&table->namespaces);
    file_buffer_free(&table->sockets);
    file_buffer_free(&table->names);
    free(table->slots);
}

static struct known_socket *sockets_of(const struct socket_table *table)
{
    return (struct known_socket *)(void *)table->sockets.data;
}

static size_t socket_count(const struct socket_table *table)
{
    return table->sockets.size / sizeof(struct known_socket);
}

/* ADDRESS:PORT, where the address is 32-bit words printed in the machine's byte order. */
static bool parse_endpoint(const char *text, bool is_ipv6, struct scap_endpoint *end)
{
    size_t words = is_ipv6 ? 4 : 1;
    if (strspn(text, "0123456789ABCDEF") != words * HEX_WORD_DIGITS || text[words * HEX_WORD_DIGITS] != ':')
        return false;
    for (size_t i = 0; i < words; i++, text += HEX_WORD_DIGITS) {
        char digits[HEX_WORD_DIGITS + 1] = {0};
        memcpy(digits, text, HEX_WORD_DIGITS);
        uint32_t word = (uint32_t)proc_number(digits, 16, 0);
        memcpy(end->address + i * sizeof word, &word, sizeof word);
    }
    end->port = (uint16_t)proc_number(text + 1, 16, 0);
    return true;
}

static bool has_listener(const struct listing *listing, uint16_t port)
{
    return listing->listening[port / CHAR_BIT] >> port % CHAR_BIT & 1;
}

/* Where the listener has closed, or there never was one, the ports are the only clue. */
static bool is_server(const struct listing *listing, uint16_t local, uint16_t remote)
{
    if (has_listener(listing, local) || has_listener(listing, remote))
        return has_listener(listing, local);
    return local < FIRST_EPHEMERAL_PORT && remote >= FIRST_EPHEMERAL_PORT;
}

static void add_ip_socket(struct listing *listing, struct known_socket socket, bool is_ipv6, uint64_t state)
{
    struct scap_endpoint local = socket.source, remote = socket.destination;
    bool has_peer = remote.port || state == SCAP_SOCKET_ESTABLISHED;
    if (state == SCAP_SOCKET_LISTEN)
        listing->listening[local.port / CHAR_BIT] |= 1 << local.port % CHAR_BIT;
    socket.state = (uint8_t)state;
    socket.kind = is_ipv6 ? SCAP_FD_IPV6 : SCAP_FD_IPV4;
    if (!has_peer && local.port) {
        socket.kind = is_ipv6 ? SCAP_FD_IPV6_LISTENER : SCAP_FD_IPV4_LISTENER;
    } else if (has_peer && state != SCAP_SOCKET_SYN_SENT && is_server(listing, local.port, remote.port)) {
        socket.role = SCAP_ROLE_SERVER;
        socket.source = remote;
        socket.destination = local;
    } else if (has_peer) {
        socket.role = SCAP_ROLE_CLIENT;
    }
    file_buffer_put(&listing->table->sockets, &socket, sizeof socket);
}

static uint64_t number_at(const char *line, unsigned word, int base)
{
    return proc_number(proc_skip_words(line, word), base, 0);
}

/* sl local remote state queues timer retransmits uid timeout inode */
static void add_ip_line(struct listing *listing, const char *line)
{
    const struct table_file *file = listing->file;
    struct known_socket socket = {.inode = number_at(line, 9, 10), .protocol = file->protocol};
    if (!socket.inode || !parse_endpoint(proc_skip_words(line, 1), file->is_ipv6, &socket.source) ||
        !parse_endpoint(proc_skip_words(line, 2), file->is_ipv6, &socket.destination))
        return;
    /* In place of a port, a raw socket shows its IP protocol. */
    if (file->protocol == SCAP_PROTOCOL_RAW) {
        if (socket.source.port == IPPROTO_ICMP || socket.source.port == IPPROTO_ICMPV6)
            socket.protocol = SCAP_PROTOCOL_ICMP;
        socket.source.port = 0;
    }
    add_ip_socket(listing, socket, file->is_ipv6, number_at(line, 3, 16));
}

/* Of a list of addresses the one with a star, which is in use, or else the first. Whether it is IPv6. */
static bool parse_sctp_address(const char *list, struct scap_endpoint *end)
{
    char text[INET6_ADDRSTRLEN] = {0};
    const char *star = list + strcspn(list, "*<");
    if (*star == '*')
        list = star + 1;
    size_t size = strspn(list, "0123456789abcdef.:");
    memcpy(text, list, size < sizeof text ? size : 0);
    bool is_ipv6 = strchr(text, ':');
    inet_pton(is_ipv6 ? AF_INET6 : AF_INET, text, end->address);
    return is_ipv6;
}

/* endpoint socket style state bucket port uid inode addresses */
static void add_sctp_endpoint_line(struct listing *listing, const char *line)
{
    struct known_socket socket = {.inode = number_at(line, 7, 10), .protocol = SCAP_PROTOCOL_SCTP};
    socket.source.port = (uint16_t)number_at(line, 5, 10);
    bool is_ipv6 = parse_sctp_address(proc_skip_words(line, 8), &socket.source);
    if (socket.inode)
        add_ip_socket(listing, socket, is_ipv6, number_at(line, 3, 10));
}

/* association socket style state state bucket id queue queue uid inode port port addresses <-> addresses */
static void add_sctp_association_line(struct listing *listing, const char *line)
{
    struct known_socket socket = {.inode = number_at(line, 10, 10), .protocol = SCAP_PROTOCOL_SCTP};
    const char *arrow = strstr(line, "<->");
    /* A listener's associations wait to be accepted, or are those of a socket that has many. */
    if (!socket.inode || !arrow || number_at(line, 3, 10) == SCAP_SOCKET_LISTEN)
        return;
    socket.source.port = (uint16_t)number_at(line, 11, 10);
    socket.destination.port = (uint16_t)number_at(line, 12, 10);
    bool is_ipv6 = parse_sctp_address(proc_skip_words(arrow, 1), &socket.destination);
    if (parse_sctp_address(proc_skip_words(line, 13), &socket.source) != is_ipv6)
        memset(socket.source.address, 0, sizeof socket.source.address);
    add_ip_socket(listing, socket, is_ipv6, SCAP_SOCKET_ESTABLISHED);
}

static bool starts_unix_row(const char *line)
{
    return line[strspn(line, "0123456789abcdef")] == ':' && isdigit((unsigned char)*proc_skip_words(line, 6));
}

/* address: references protocol flags type state inode path */
static void add_unix_line(struct listing *listing, const char *line)
{
    struct socket_table *table = listing->table;
    size_t count = socket_count(table);
    struct known_socket socket = {
        .inode = number_at(line, 6, 10),
        .kind = SCAP_FD_UNIX,
        .role = number_at(line, 5, 16) == UNIX_STATE_CONNECTED ? SCAP_ROLE_CLIENT : SCAP_ROLE_UNKNOWN,
        .is_unix_listener = number_at(line, 3, 16) & UNIX_ACCEPTS_CONNECTIONS,
        .is_unix_datagram = number_at(line, 4, 16) == SOCK_DGRAM,
    };
    if (!starts_unix_row(line)) {
        /* The kernel prints a newline in a path as it is. */
        if (listing->is_in_unix_path && count) {
            struct known_socket *last = &sockets_of(table)[count - 1];
            file_buffer_put8(&table->names, '\n');
            file_buffer_put(&table->names, line, strcspn(line, "\n"));
            last->name_size = table->names.size - last->name_at;
        }
        return;
    }
    listing->is_in_unix_path = false;
    if (!socket.inode) /* a connection that waits to be accepted */
        return;
    const char *path = proc_skip_words(line, 6);
    path += strspn(path, "0123456789");
    path += *path == ' ';
    socket.name_at = table->names.size;
    socket.name_size = strcspn(path, "\n");
    listing->is_in_unix_path = socket.name_size > 0;
    file_buffer_put(&table->names, path, socket.name_size);
    file_buffer_put(&table->sockets, &socket, sizeof socket);
}

/* address protocol port groups read-memory write-memory dump locks drops inode */
static void add_netlink_line(struct listing *listing, const char *line)
{
    struct known_socket socket = {.inode = number_at(line, 9, 10), .kind = SCAP_FD_NETLINK};
    if (socket.inode)
        file_buffer_put(&listing->table->sockets, &socket, sizeof socket);
}

static const struct table_file table_files[] = {
    {"net/tcp", add_ip_line, .protocol = SCAP_PROTOCOL_TCP},
    {"net/tcp6", add_ip_line, .protocol = SCAP_PROTOCOL_TCP, .is_ipv6 = true},
    {"net/udp", add_ip_line, .protocol = SCAP_PROTOCOL_UDP},
    {"net/udp6", add_ip_line, .protocol = SCAP_PROTOCOL_UDP, .is_ipv6 = true},
    {"net/udplite", add_ip_line, .protocol = SCAP_PROTOCOL_UDPLITE},
    {"net/udplite6", add_ip_line, .protocol = SCAP_PROTOCOL_UDPLITE, .is_ipv6 = true},
    {"net/icmp", add_ip_line, .protocol = SCAP_PROTOCOL_ICMP},
    {"net/icmp6", add_ip_line, .protocol = SCAP_PROTOCOL_ICMP, .is_ipv6 = true},
    {"net/raw", add_ip_line, .protocol = SCAP_PROTOCOL_RAW},
    {"net/raw6", add_ip_line, .protocol = SCAP_PROTOCOL_RAW, .is_ipv6 = true},
    {"net/sctp/eps", .add_line = add_sctp_endpoint_line},
    {"net/sctp/assocs", add_sctp_association_line, .follows_listeners = true},
    {"net/unix", .add_line = add_unix_line},
    {"net/netlink", .add_line = add_netlink_line},
};

static void read_table_file(struct listing *listing, int task, const struct table_file *file)
{
    listing->file = file;
    if (!file->follows_listeners)
        memset(listing->listening, 0, sizeof listing->listening);
    FILE *lines = proc_open_lines(task, file->path);
    if (!lines)
        return;
    char *line = NULL;
    size_t capacity = 0;
    bool has_heading = getline(&line, &capacity, lines) > 0;
    while (has_heading && getline(&line, &capacity, lines) > 0)
        file->add_line(listing, line);
    free(line);
    fclose(lines);
}

/* Inodes are given out in sequence, and multiplying spreads the runs. */
static uint32_t *slot_of(const struct socket_table *table, uint64_t inode)
{
    size_t at = (size_t)(inode * 0x9E3779B97F4A7C15u >> 32) % table->slot_count;
    while (table->slots[at] && sockets_of(table)[table->slots[at] - 1].inode != inode)
        at = (at + 1) % table->slot_count;
    return &table->slots[at];
}

static bool index_sockets(struct socket_table *table, size_t first)
{
    size_t count = socket_count(table);
    if (2 * count >= table->slot_count) {
        free(table->slots);
        table->slots = calloc(4 * count + 1, sizeof *table->slots);
        table->slot_count = table->slots ? 4 * count + 1 : 0;
        first = 0;
    }
    for (size_t i = first; table->slots && i < count; i++) {
        uint32_t *slot = slot_of(table, sockets_of(table)[i].inode);
        /* An SCTP socket is listed as an endpoint, and then with its peer. */
        if (!*slot || sockets_of(table)[i].protocol == SCAP_PROTOCOL_SCTP)
            *slot = (uint32_t)i + 1;
    }
    return table->slots != NULL;
}

static struct known_socket *find_socket(const struct socket_table *table, uint64_t inode)
{
    uint32_t slot = table->slot_count ? *slot_of(table, inode) : 0;
    return slot ? &sockets_of(table)[slot - 1] : NULL;
}

static void note_peer(void *table, uint64_t inode, uint64_t peer_inode)
{
    struct known_socket *socket = find_socket(table, inode);
    if (socket && peer_inode)
        socket->peer_inode = peer_inode;
    /* The kernel also calls a datagram socket connected when another has connected to it. */
    if (socket && socket->is_unix_datagram && !peer_inode)
        socket->role = SCAP_ROLE_UNKNOWN;
}

bool socket_table_load(struct socket_table *table, int task)
{
    uint64_t namespace = proc_namespace(task, "ns/net");
    for (size_t at = 0; at < table->namespaces.size; at += sizeof namespace)
        if (memcmp(table->namespaces.data + at, &namespace, sizeof namespace) == 0)
            return true;
    if (!namespace)
        return true;
    size_t first = socket_count(table);
    struct listing listing = {.table = table};
    for (size_t i = 0; i < sizeof table_files / sizeof table_files[0]; i++)
        read_table_file(&listing, task, &table_files[i]);
    /* If the task has ended meanwhile, tables may be missing, and its next neighbour reads them again. */
    if (proc_namespace(task, "ns/net") == namespace)
        file_buffer_put(&table->namespaces, &namespace, sizeof namespace);
    if (table->namespaces.failed || table->sockets.failed || table->names.failed ||
        !index_sockets(table, first))
        return false;
    unix_peers_visit(task, note_peer, table);
    return true;
}

static struct scap_bytes name_of(const struct socket_table *table, const struct known_socket *socket)
{
    return (struct scap_bytes){(const char *)table->names.data + socket->name_at, socket->name_size};
}

static bool has_name_of_listener(const struct socket_table *table, const struct known_socket *socket)
{
    for (const struct known_socket *other = sockets_of(table);
         other < sockets_of(table) + socket_count(table); other++) {
        if (other->is_unix_listener && other->name_size == socket->name_size &&
            memcmp(name_of(table, other).data, name_of(table, socket).data, socket->name_size) == 0)
            return true;
    }
    return false;
}

/* Both ends of a unix connection go by the path that was connected to. */
static const struct known_socket *name_giver(const struct socket_table *table,
                                             const struct known_socket *socket)
{
    const struct known_socket *peer = socket->peer_inode ? find_socket(table, socket->peer_inode) : NULL;
    if (!peer || !peer->name_size)
        return socket;
    return !socket->name_size || socket->is_unix_datagram || has_name_of_listener(table, peer) ? peer
                                                                                               : socket;
}

bool socket_table_describe(const struct socket_table *table, struct scap_fd *fd)
{
    const struct known_socket *socket = find_socket(table, fd->inode);
    if (!socket)
        return false;
    fd->kind = socket->kind;
    fd->protocol = socket->protocol;
    fd->role = socket->role;
    fd->marks = (uint32_t)socket->state << SCAP_SOCKET_STATE_SHIFT;
    fd->source = socket->source;
    fd->destination = socket->destination;
    if (socket->peer_inode && !socket->is_unix_datagram) { /* the kernel's own ids are not to be had */
        fd->unix_source = socket->inode;
        fd->unix_destination = socket->peer_inode;
    }
    socket = name_giver(table, socket);
    if (socket->name_size)
        fd->name = name_of(table, socket);
    return true;
}
