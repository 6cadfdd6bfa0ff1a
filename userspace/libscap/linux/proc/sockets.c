#include "sockets.h"

#include "text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define TCP_STATE_LISTEN 0x0A
#define FIRST_EPHEMERAL_PORT 32768
#define PORT_COUNT 65536
#define HEX_WORD_DIGITS 8

struct known_socket {
    uint64_t inode;
    struct scap_endpoint source, destination;
    size_t name_at, name_size;
    uint8_t kind, protocol, role;
};

struct listing;

struct table_file {
    const char *path;
    void (*add_line)(struct listing *listing, const char *line);
    bool is_ipv6;
    uint8_t protocol;
};

/* One table file being read. */
struct listing {
    struct socket_table *table;
    const struct table_file *file;
    uint8_t listening[PORT_COUNT / CHAR_BIT]; /* the kernel lists listeners before connections */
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

/* sl local remote state queues timer retransmits uid timeout inode */
static void add_ip_line(struct listing *listing, const char *line)
{
    const struct table_file *file = listing->file;
    struct scap_endpoint local = {0}, remote = {0};
    struct known_socket socket = {.inode = proc_number(proc_skip_words(line, 9), 10, 0),
                                  .protocol = file->protocol};
    if (!socket.inode || !parse_endpoint(proc_skip_words(line, 1), file->is_ipv6, &local) ||
        !parse_endpoint(proc_skip_words(line, 2), file->is_ipv6, &remote))
        return;
    if (proc_number(proc_skip_words(line, 3), 16, 0) == TCP_STATE_LISTEN)
        listing->listening[local.port / CHAR_BIT] |= 1 << local.port % CHAR_BIT;
    /* In place of a port, a raw socket shows its IP protocol. */
    if (file->protocol == SCAP_PROTOCOL_RAW)
        local.port = 0;

    socket.kind = file->is_ipv6 ? SCAP_FD_IPV6 : SCAP_FD_IPV4;
    socket.source = local;
    socket.destination = remote;
    if (!remote.port && local.port) {
        socket.kind = file->is_ipv6 ? SCAP_FD_IPV6_LISTENER : SCAP_FD_IPV4_LISTENER;
    } else if (remote.port && is_server(listing, local.port, remote.port)) {
        socket.role = SCAP_ROLE_SERVER;
        socket.source = remote;
        socket.destination = local;
    } else if (remote.port) {
        socket.role = SCAP_ROLE_CLIENT;
    }
    file_buffer_put(&listing->table->sockets, &socket, sizeof socket);
}

/* address: references protocol flags type state inode path */
static void add_unix_line(struct listing *listing, const char *line)
{
    struct socket_table *table = listing->table;
    size_t count = socket_count(table);
    struct known_socket socket = {.inode = proc_number(proc_skip_words(line, 6), 10, 0),
                                  .kind = SCAP_FD_UNIX};
    if (!socket.inode || line[strspn(line, "0123456789abcdef")] != ':') {
        /* The kernel prints a newline in a path as it is. */
        struct known_socket *last = count ? &sockets_of(table)[count - 1] : NULL;
        if (last && last->name_size && last->name_at + last->name_size == table->names.size) {
            file_buffer_put8(&table->names, '\n');
            file_buffer_put(&table->names, line, strcspn(line, "\n"));
            last->name_size = table->names.size - last->name_at;
        }
        return;
    }
    const char *path = proc_skip_words(line, 6);
    path += strspn(path, "0123456789");
    path += *path == ' ';
    socket.name_at = table->names.size;
    socket.name_size = strcspn(path, "\n");
    file_buffer_put(&table->names, path, socket.name_size);
    file_buffer_put(&table->sockets, &socket, sizeof socket);
}

/* address protocol port groups read-memory write-memory dump locks drops inode */
static void add_netlink_line(struct listing *listing, const char *line)
{
    struct known_socket socket = {.inode = proc_number(proc_skip_words(line, 9), 10, 0),
                                  .kind = SCAP_FD_NETLINK};
    if (socket.inode)
        file_buffer_put(&listing->table->sockets, &socket, sizeof socket);
}

static const struct table_file table_files[] = {
    {"net/tcp", add_ip_line, false, SCAP_PROTOCOL_TCP},
    {"net/tcp6", add_ip_line, true, SCAP_PROTOCOL_TCP},
    {"net/udp", add_ip_line, false, SCAP_PROTOCOL_UDP},
    {"net/udp6", add_ip_line, true, SCAP_PROTOCOL_UDP},
    {"net/icmp", add_ip_line, false, SCAP_PROTOCOL_ICMP},
    {"net/icmp6", add_ip_line, true, SCAP_PROTOCOL_ICMP},
    {"net/raw", add_ip_line, false, SCAP_PROTOCOL_RAW},
    {"net/raw6", add_ip_line, true, SCAP_PROTOCOL_RAW},
    {"net/unix", add_unix_line, false, SCAP_PROTOCOL_UNKNOWN},
    {"net/netlink", add_netlink_line, false, SCAP_PROTOCOL_UNKNOWN},
};

static void read_table_file(struct socket_table *table, int task, const struct table_file *file)
{
    FILE *lines = proc_open_lines(task, file->path);
    if (!lines)
        return;
    struct listing listing = {.table = table, .file = file};
    char *line = NULL;
    size_t capacity = 0;
    bool has_heading = getline(&line, &capacity, lines) > 0;
    while (has_heading && getline(&line, &capacity, lines) > 0)
        file->add_line(&listing, line);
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
        if (!*slot)
            *slot = (uint32_t)i + 1;
    }
    return table->slots != NULL;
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
    for (size_t i = 0; i < sizeof table_files / sizeof table_files[0]; i++)
        read_table_file(table, task, &table_files[i]);
    /* If the task has ended meanwhile, tables may be missing, and its next neighbour reads them again. */
    if (proc_namespace(task, "ns/net") == namespace)
        file_buffer_put(&table->namespaces, &namespace, sizeof namespace);
    return !table->namespaces.failed && !table->sockets.failed && !table->names.failed &&
           index_sockets(table, first);
}

bool socket_table_describe(const struct socket_table *table, struct scap_fd *fd)
{
    uint32_t slot = table->slot_count ? *slot_of(table, fd->inode) : 0;
    if (!slot)
        return false;
    const struct known_socket *socket = &sockets_of(table)[slot - 1];
    fd->kind = socket->kind;
    fd->protocol = socket->protocol;
    fd->role = socket->role;
    fd->source = socket->source;
    fd->destination = socket->destination;
    if (socket->name_size)
        fd->name = (struct scap_bytes){(const char *)table->names.data + socket->name_at, socket->name_size};
    return true;
}
