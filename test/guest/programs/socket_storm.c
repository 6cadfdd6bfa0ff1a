/*
 * Makes sockets of every family and protocol, and connects them in every way, in a network namespace of its
 * own. See oracle.h. A line that starts with "read" is about the read after the next mark, and not the mark.
 */
#include "oracle.h"

#include <arpa/inet.h>
#include <errno.h>
#include <net/if.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/un.h>

#define GROUP_COUNT 24
#define FAMILY_LIMIT 46
#define EXPERIMENTAL_PROTOCOL 253

struct address {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
        struct sockaddr_un local;
    };
    socklen_t size;
};

static const struct kind {
    int type, protocol;
} ip_kinds[] = {{SOCK_STREAM, 0},
                {SOCK_STREAM, IPPROTO_TCP},
                {SOCK_STREAM, IPPROTO_MPTCP},
                {SOCK_STREAM, IPPROTO_SCTP},
                {SOCK_DGRAM, 0},
                {SOCK_DGRAM, IPPROTO_UDP},
                {SOCK_DGRAM, IPPROTO_UDPLITE},
                {SOCK_SEQPACKET, 0},
                {SOCK_RAW, IPPROTO_ICMP},
                {SOCK_RAW, EXPERIMENTAL_PROTOCOL},
                {SOCK_DGRAM, IPPROTO_ICMP}},
  unix_kinds[] = {{SOCK_STREAM, 0}, {SOCK_DGRAM, 0}, {SOCK_SEQPACKET, 0}};

enum {
    SERVER,
    CLIENT,
    ACCEPTED,
    MEMBER_COUNT
};

/* Its members are closed together, so that no connection ends unseen. */
static struct group {
    int fds[MEMBER_COUNT];
    int family;
    struct kind kind;
    bool is_mapped;  /* IPv4 addresses on IPv6 sockets */
    bool has_spoken; /* datagrams have been sent, so that a socket with no peer is named after one */
    const char *way;
} groups[GROUP_COUNT];

static int option(int fd, int name)
{
    int value = 0;
    getsockopt(fd, SOL_SOCKET, name, &value, &(socklen_t){sizeof value});
    return value;
}

static struct address address_of(int fd, bool is_peer)
{
    struct address address = {.size = sizeof address.local};
    if ((is_peer ? getpeername : getsockname)(fd, &address.any, &address.size))
        address.size = 0;
    return address;
}

static int port_of(const struct address *address)
{
    return ntohs(address->v4.sin_port);
}

/* As sysdrill writes it. The text lasts for one call. */
static const char *text_of(const struct address *address)
{
    static char text[sizeof address->local];
    const struct in6_addr *v6 = &address->v6.sin6_addr;
    if (address->any.sa_family == AF_INET)
        return inet_ntop(AF_INET, &address->v4.sin_addr, text, sizeof text);
    if (address->any.sa_family == AF_INET6)
        return IN6_IS_ADDR_V4MAPPED(v6) ? inet_ntop(AF_INET, v6->s6_addr + 12, text, sizeof text)
                                        : inet_ntop(AF_INET6, v6, text, sizeof text);
    const char *path = address->local.sun_path;
    bool is_abstract = address->size > sizeof(sa_family_t) && !*path;
    snprintf(text, sizeof text, "%s%.100s", is_abstract ? "@" : "", path + is_abstract);
    return text;
}

static const char *protocol_of(int fd)
{
    int protocol = option(fd, SO_PROTOCOL);
    if (protocol == IPPROTO_ICMP || protocol == IPPROTO_ICMPV6)
        return "icmp";
    if (option(fd, SO_TYPE) == SOCK_RAW)
        return "raw";
    return protocol == IPPROTO_TCP || protocol == IPPROTO_MPTCP ? "tcp"
           : protocol == IPPROTO_UDP                            ? "udp"
           : protocol == IPPROTO_UDPLITE                        ? "udplite"
           : protocol == IPPROTO_SCTP                           ? "sctp"
                                                                : "<NA>";
}

static void print_end(char letter, const struct address *address)
{
    const char *text = text_of(address);
    printf("\tfd.%cip=%s|::ffff:%s\tfd.%cport=%d", letter, text, text, letter, port_of(address));
}

static void report_ip(const struct group *group, int member, struct address own, struct address peer)
{
    int fd = group->fds[member];
    bool has_ports = group->kind.type != SOCK_RAW && strcmp(protocol_of(fd), "icmp") != 0;
    if (!has_ports) {
        printf("\tfd.l4proto=%s%s", protocol_of(fd), member == CLIENT ? "" : "|<NA>");
    } else if (peer.size) {
        printf("\tfd.connected=true\tfd.l4proto=%s", protocol_of(fd));
        print_end('r', &peer);
        /* An SCTP socket has every address that it was not told to do without. */
        if (option(fd, SO_PROTOCOL) != IPPROTO_SCTP)
            print_end('l', &own);
        if (group->kind.type == SOCK_STREAM)
            printf("\tfd.is_server=%s", member == ACCEPTED ? "true" : "false");
    } else {
        printf("\tfd.connected=false");
        if (port_of(&own))
            printf("\tfd.l4proto=%s", protocol_of(fd));
        if (port_of(&own) && !group->has_spoken)
            print_end('s', &own);
        if (!group->has_spoken)
            printf("\tfd.rport=<NA>|0");
    }
}

static void report(const struct group *group, int member)
{
    int fd = group->fds[member], family = option(fd, SO_DOMAIN);
    if (!is_captured || !fd)
        return;
    struct address own = address_of(fd, false), peer = address_of(fd, true);
    mark(fd);
    printf("\tabout=family %d, type %d, protocol %d, member %d, %s", family, group->kind.type,
           group->kind.protocol, member, group->way);
    if (family == AF_INET || family == AF_INET6) {
        printf("\tfd.type=%s", family == AF_INET ? "ipv4" : group->is_mapped ? "ipv4|ipv6" : "ipv6");
        report_ip(group, member, own, peer);
    } else if (family == AF_UNIX) {
        printf("\tfd.type=unix\tfd.connected=%s", peer.size ? "true" : "false");
        if (member == CLIENT && peer.size)
            printf("\tpath=%s", text_of(&peer));
        else if (member != CLIENT && !group->has_spoken)
            printf("\tpath=%s", text_of(&own));
    } else {
        printf("\tfd.type=%s\tfd.l4proto=<NA>", family == AF_NETLINK ? "netlink" : "<NA>");
    }
    putchar('\n');
}

static struct address new_address(const struct group *group)
{
    static int count;
    struct address address = {.any.sa_family = (sa_family_t)group->family};
    in_addr_t host = htonl(INADDR_LOOPBACK + (unsigned)pick(3));
    if (group->family == AF_UNIX) {
        int size =
            snprintf(address.local.sun_path, sizeof address.local.sun_path, "/tmp/s%d.%d", getpid(), count++);
        address.size = (socklen_t)(sizeof(sa_family_t) + (pick(5) ? size : 0));
        address.local.sun_path[0] = pick(2) ? '/' : '\0';
        return address;
    }
    address.size = group->family == AF_INET ? sizeof address.v4 : sizeof address.v6;
    address.v4.sin_port = pick(2) ? 0 : htons((uint16_t)(2000 + count++ % 20000));
    if (group->family == AF_INET)
        address.v4.sin_addr.s_addr = host;
    else if (group->is_mapped)
        address.v6.sin6_addr = (struct in6_addr){.s6_addr32 = {0, 0, htonl(0xffff), host}};
    else
        address.v6.sin6_addr = in6addr_loopback;
    return address;
}

static int new_socket(const struct group *group, bool is_bound)
{
    int protocol = group->kind.protocol;
    if (group->family == AF_INET6 && protocol == IPPROTO_ICMP)
        protocol = IPPROTO_ICMPV6;
    int fd = socket(group->family, group->kind.type, protocol);
    if (fd < 0) /* this kernel lacks it */
        return 0;
    struct address address = new_address(group);
    if (is_bound)
        must(bind(fd, &address.any, address.size), "bind");
    return fd;
}

static void connect_stream(struct group *group, const struct address *server)
{
    int fd = group->fds[CLIENT];
    bool is_tcp = group->family != AF_UNIX && option(fd, SO_PROTOCOL) == IPPROTO_TCP;
    must(listen(group->fds[SERVER], is_tcp ? pick(3) : 1 + pick(3)), "listen");
    if (is_tcp && !pick(3)) {
        group->way = "fast open";
        must(sendto(fd, "x", 1, MSG_FASTOPEN, &server->any, server->size), "sendto");
    } else if (!pick(3)) {
        group->way = "nonblocking";
        fcntl(fd, F_SETFL, O_NONBLOCK);
        must(connect(fd, &server->any, server->size) && errno != EINPROGRESS ? -1 : 0, "connect");
        poll(&(struct pollfd){fd, POLLOUT, 0}, 1, -1);
        option(fd, SO_ERROR);
    } else {
        must(connect(fd, &server->any, server->size), "connect");
    }
    if (pick(5))
        group->fds[ACCEPTED] = must(pick(2) ? accept(group->fds[SERVER], NULL, NULL)
                                            : accept4(group->fds[SERVER], NULL, NULL, SOCK_CLOEXEC),
                                    "accept");
}

static void make_pair(struct group *group)
{
    bool is_unix = group->family == AF_UNIX;
    group->kind = is_unix ? ONE_OF(unix_kinds) : ONE_OF(ip_kinds);
    bool has_ports = group->kind.type != SOCK_RAW && group->kind.protocol != IPPROTO_ICMP;
    group->is_mapped = group->family == AF_INET6 && has_ports && !pick(3);
    if (is_unix && !pick(5)) {
        group->way = "socketpair";
        must(socketpair(AF_UNIX, group->kind.type, 0, group->fds + CLIENT), "socketpair");
        return;
    }
    group->fds[SERVER] = new_socket(group, true);
    if (!group->fds[SERVER])
        return;
    if (!is_unix && group->kind.type == SOCK_SEQPACKET) {
        must(listen(group->fds[SERVER], 1), "listen");
        return;
    }
    group->fds[CLIENT] = new_socket(group, pick(2));
    struct address server = address_of(group->fds[SERVER], false);
    if (group->kind.type == SOCK_STREAM || group->kind.type == SOCK_SEQPACKET)
        connect_stream(group, &server);
    else
        must(connect(group->fds[CLIENT], &server.any, server.size), "connect");
}

static void make_other(struct group *group)
{
    static const int usual[] = {AF_NETLINK, AF_PACKET},
                     types[] = {SOCK_RAW, SOCK_DGRAM, SOCK_STREAM, SOCK_SEQPACKET};
    group->family = pick(2) ? ONE_OF(usual) : pick(FAMILY_LIMIT);
    for (size_t i = 0; i < sizeof types / sizeof *types && !group->fds[SERVER]; i++) {
        group->kind.type = types[i];
        group->fds[SERVER] = new_socket(group, false);
        if (errno == EAFNOSUPPORT)
            return;
    }
}

static void renew(struct group *group)
{
    static const int families[] = {AF_INET, AF_INET, AF_INET6, AF_INET6, AF_UNIX};
    for (int member = MEMBER_COUNT - 1; member >= 0; member--) {
        if (group->fds[member])
            close(group->fds[member]);
    }
    *group = (struct group){.family = ONE_OF(families), .way = "plain"};
    if (pick(12))
        make_pair(group);
    else
        make_other(group);
}

static bool has_datagrams(const struct group *group)
{
    return group->fds[SERVER] && group->fds[CLIENT] && group->kind.type == SOCK_DGRAM &&
           group->kind.protocol != IPPROTO_ICMP;
}

/* A stranger writes to the server, which may not ask who it was. Then the client writes to the stranger. */
static void exchange(struct group *group)
{
    char byte;
    int stranger = new_socket(group, true), server = group->fds[SERVER];
    struct address to = address_of(server, false), from = address_of(stranger, false),
                   heard = {.size = sizeof heard.local};
    bool asks = pick(2);
    group->has_spoken = true;
    must(sendto(stranger, "x", 1, 0, &to.any, to.size), "sendto");
    if (is_captured) {
        printf("read");
        mark(server);
        if (group->family == AF_UNIX)
            printf("\tpath=%s|%s", text_of(asks ? &from : &to), asks ? "?" : "");
        else if (asks)
            print_end('r', &from);
        else
            printf("\tfd.cip=<NA>\tfd.sport=%d", port_of(&to));
        putchar('\n');
    }
    must(asks      ? recvfrom(server, &byte, 1, 0, &heard.any, &heard.size)
         : pick(2) ? read(server, &byte, 1)
                   : recv(server, &byte, 1, 0),
         "read");
    if (address_of(group->fds[CLIENT], true).size)
        must(sendto(group->fds[CLIENT], "x", 1, 0, &from.any, from.size), "sendto");
    close(stranger);
}

static void reconnect(struct group *group)
{
    struct address to = address_of(group->fds[SERVER], false);
    group->way = "connected again";
    if (pick(2)) {
        to.any.sa_family = AF_UNSPEC;
        group->way = "disconnected";
    }
    must(connect(group->fds[CLIENT], &to.any, to.size), "connect");
}

static void replace_by_copy(int *fd)
{
    int original = *fd;
    *fd = pick(3) ? pass(original) : dup(original);
    close(original);
}

static void step(void)
{
    struct group *group = &ONE_OF(groups);
    int choice = pick(10), member = pick(MEMBER_COUNT);
    if (choice < 3 || !group->family)
        renew(group);
    else if (choice < 5 && group->fds[member])
        replace_by_copy(&group->fds[member]);
    else if (choice < 9 && has_datagrams(group))
        exchange(group);
    else if (has_datagrams(group))
        reconnect(group);
    for (member = 0; member < MEMBER_COUNT; member++)
        report(group, member);
}

/* A connection whose listener has closed, and whose server's end is in the mail when the capture starts. */
static struct group parked = {.family = AF_INET, .kind = {SOCK_STREAM, 0}, .way = "parked"};
static int mail[2];

static void park_connection(void)
{
    int listener = new_socket(&parked, true);
    struct address server = address_of(listener, false);
    parked.fds[CLIENT] = new_socket(&parked, false);
    must(socketpair(AF_UNIX, SOCK_DGRAM, 0, mail), "socketpair");
    must(listen(listener, 1), "listen");
    must(connect(parked.fds[CLIENT], &server.any, server.size), "connect");
    close(carry(mail[0], must(accept(listener, NULL, NULL), "accept")));
    close(listener);
}

static void begin(void)
{
    parked.fds[ACCEPTED] = carry(mail[1], -1);
    report(&parked, ACCEPTED);
    for (struct group *group = groups; group < groups + GROUP_COUNT; group++) {
        group->has_spoken = false;
        for (int member = 0; member < MEMBER_COUNT; member++)
            report(group, member);
    }
}

int main(int argc, char **argv)
{
    must(unshare(CLONE_NEWNET), "unshare");
    int fd = must(socket(AF_INET, SOCK_DGRAM, 0), "socket");
    must(ioctl(fd, SIOCSIFFLAGS, &(struct ifreq){.ifr_name = "lo", .ifr_flags = IFF_UP}), "lo");
    must(write(must(open("/proc/sys/net/ipv4/ping_group_range", O_WRONLY), "ping"), "0 0", 3), "ping");
    park_connection();
    return run_storm(argc, argv, step, begin);
}
