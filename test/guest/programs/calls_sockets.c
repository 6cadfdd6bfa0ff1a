/* Calls on sockets; see calls.h. Also built for 32-bit x86, where it makes them through socketcall too. */
#include <arpa/inet.h>
#include <linux/net.h>
#include <net/if.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stddef.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "calls.h"

#define SERVER 20
#define CLIENT 21
#define SERVER_END "127.0.0.1:7001"
#define CLIENT_END "127.0.0.2:7002"

#ifdef __i386__
static int uses_socketcall;

static long socketcall(const char *name, int call, long a, long b, long c, long d, long e, long f)
{
    long arguments[] = {a, b, c, d, e, f};
    return make_call(name, SYS_socketcall, call, (long)arguments, 0, 0, 0, 0);
}
#define SOCKETCALL(name, NAME, ...) socketcall("socketcall." #name, SYS_##NAME, ARGUMENTS(__VA_ARGS__))
#define SOCKET_CALL(name, NAME, ...)                                                                         \
    (uses_socketcall ? SOCKETCALL(name, NAME, __VA_ARGS__) : CALL(name, __VA_ARGS__))
#else
#define SOCKET_CALL(name, NAME, ...) CALL(name, __VA_ARGS__)
#endif

static char buffer[256];
static struct sockaddr_in server_address, client_address, nobody;
static struct sockaddr_storage found;
static socklen_t found_length;

static struct sockaddr_in address_of(const char *host, int port)
{
    return (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {inet_addr(host)}};
}

static socklen_t *room_for_address(void)
{
    found_length = sizeof found;
    return &found_length;
}

/* A network of the process's own, in which every port is free. */
static void start_network(void)
{
    struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP};
    REQUIRE(unshare(CLONE_NEWNET) == 0);
    int fd = socket(AF_INET, SOCK_DGRAM, 0);
    REQUIRE(ioctl(fd, SIOCSIFFLAGS, &loopback) == 0 && close(fd) == 0);
    server_address = address_of("127.0.0.1", 7001);
    client_address = address_of("127.0.0.2", 7002);
    nobody = address_of("127.0.0.1", 9);
}

static void make_bound(int fd, int type, const struct sockaddr_in *address)
{
    move_descriptor(socket(AF_INET, type, 0), fd);
    REQUIRE(bind(fd, (const struct sockaddr *)address, sizeof *address) == 0);
}

static void setting_up(void)
{
    SOCKET_CALL(socket, SOCKET, JUNK(AF_INET), SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    SHOWS("socket domain=2(AF_INET) type=526337 proto=0 < fd=3 | protocol=6 flags=*O_NONBLOCK|O_CLOEXEC*");
    move_descriptor(3, SERVER);
    SOCKET_CALL(socket, SOCKET, AF_INET6, SOCK_STREAM, IPPROTO_UDP);
    SHOWS("socket domain=10(AF_INET6) type=1 proto=17 < fd=-93(EPROTONOSUPPORT)");
    SOCKET_CALL(bind, BIND, SERVER, &server_address, JUNK(sizeof server_address));
    SHOWS("bind fd=20 < res=0 addr=" SERVER_END);
    SOCKET_CALL(bind, BIND, SERVER, &client_address, sizeof client_address);
    SHOWS("bind fd=20 < res=-22(EINVAL) addr=" CLIENT_END);
    SOCKET_CALL(bind, BIND, SERVER, &client_address, 5);
    SHOWS("bind fd=20 < res=-22(EINVAL) addr=NULL");
    SOCKET_CALL(listen, LISTEN, SERVER, 4);
    SHOWS("listen fd=20 backlog=4 < res=0 | addr=" SERVER_END);
    SOCKET_CALL(listen, LISTEN, FILE_FD, 1);
    SHOWS("listen fd=10 backlog=1 < res=-88(ENOTSOCK)");
    SOCKET_CALL(getsockname, GETSOCKNAME, SERVER, &found, room_for_address());
    SHOWS("getsockname fd=20 < res=0 addr=" SERVER_END);
    SOCKET_CALL(getsockname, GETSOCKNAME, CLOSED_FD, &found, room_for_address());
    SHOWS("getsockname fd=99 < res=-9(EBADF) addr=NULL");
    SOCKET_CALL(getpeername, GETPEERNAME, SERVER, &found, room_for_address());
    SHOWS("getpeername fd=20 < res=-107(ENOTCONN) addr=NULL");
}

/* Even on loopback, a handshake can end after connect has returned. */
static void wait_for_queue(unsigned length)
{
    struct tcp_info info = {0};
    while (info.tcpi_unacked < length)
        REQUIRE(getsockopt(SERVER, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info}) == 0 &&
                !usleep(100));
}

static void connecting(void)
{
    make_bound(CLIENT, SOCK_STREAM, &client_address);
    SOCKET_CALL(connect, CONNECT, CLIENT, &nobody, sizeof nobody);
    SHOWS("connect fd=21 addr=127.0.0.1:9 < res=-111(ECONNREFUSED) tuple=" CLIENT_END "->127.0.0.1:9");
    SOCKET_CALL(connect, CONNECT, CLIENT, BAD_POINTER, sizeof nobody);
    SHOWS("connect fd=21 addr=NULL < res=-14(EFAULT) tuple=*");
    SOCKET_CALL(connect, CONNECT, CLIENT, &server_address, sizeof server_address);
    SHOWS("connect fd=21 addr=" SERVER_END " < res=0 tuple=" CLIENT_END "->" SERVER_END);
    SOCKET_CALL(getpeername, GETPEERNAME, CLIENT, &found, room_for_address());
    SHOWS("getpeername fd=21 < res=0 addr=" SERVER_END);

    wait_for_queue(1);
    move_descriptor(socket(AF_INET, SOCK_STREAM, 0), 22);
    REQUIRE(connect(22, (struct sockaddr *)&server_address, sizeof server_address) == 0);
    wait_for_queue(2);
    SOCKET_CALL(accept4, ACCEPT4, SERVER, NULL, NULL, SOCK_CLOEXEC);
    SHOWS("accept4 flags=80000 < fd=3 tuple=" CLIENT_END "->" SERVER_END
          " queuepct=25 queuelen=1 queuemax=4");
    move_descriptor(3, 23);
    for (int i = 0; i < 2; i++) {
#ifdef __i386__
        SOCKETCALL(accept, ACCEPT, SERVER, &found, room_for_address());
#else
        CALL(accept, SERVER, &found, room_for_address());
#endif
        SHOWS("accept < fd=$ tuple=%s queuepct=0 queuelen=0 queuemax=4",
              i ? "NULL" : "127.0.0.1:*->" SERVER_END);
        close_result();
    }
    SOCKET_CALL(accept4, ACCEPT4, FILE_FD, NULL, NULL, 0);
    SHOWS("accept4 flags=0 < fd=-88(ENOTSOCK) tuple=NULL queuepct=0 queuelen=0 queuemax=0");
}

static void options(void)
{
    int one = 1;
    long timeout[2] = {2, 500000};
    socklen_t length = sizeof one;
    SOCKET_CALL(setsockopt, SETSOCKOPT, CLIENT, SOL_SOCKET, SO_KEEPALIVE, &one, sizeof one);
    SHOWS("setsockopt < res=0 fd=21 level=1(SOL_SOCKET) optname=9(SO_KEEPALIVE) val=1 optlen=4");
    SOCKET_CALL(setsockopt, SETSOCKOPT, CLIENT, SOL_SOCKET, SO_RCVTIMEO, timeout, sizeof timeout);
    SHOWS("setsockopt < res=0 fd=21 level=1(SOL_SOCKET) optname=20(SO_RCVTIMEO) val=2500000000* optlen=%zu",
          sizeof timeout);
    SOCKET_CALL(setsockopt, SETSOCKOPT, CLIENT, IPPROTO_TCP, TCP_NODELAY, &one, sizeof one);
    SHOWS("setsockopt < res=0 fd=21 level=2(SOL_TCP) optname=0(UNKNOWN) val=.... optlen=4 native_optname=1");
    SOCKET_CALL(setsockopt, SETSOCKOPT, CLIENT, 4242, 7, "ab", 2);
    SHOWS("setsockopt < res=-92(ENOPROTOOPT) fd=21 level=0(UNKNOWN) optname=0(UNKNOWN) val=ab optlen=2 "
          "native_level=4242 native_optname=7");
    SOCKET_CALL(getsockopt, GETSOCKOPT, CLIENT, SOL_SOCKET, SO_TYPE, &one, &length);
    SHOWS("getsockopt < res=0 fd=21 level=1(SOL_SOCKET) optname=3(SO_TYPE) val=1 optlen=4");
    SOCKET_CALL(getsockopt, GETSOCKOPT, FILE_FD, SOL_SOCKET, SO_TYPE, &one, &length);
    SHOWS("getsockopt < res=-88(ENOTSOCK) fd=10 level=1(SOL_SOCKET) optname=3(SO_TYPE) val=<NA> optlen=0");

    int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    SOCKET_CALL(connect, CONNECT, fd, &nobody, sizeof nobody);
    SHOWS("connect fd=3 addr=127.0.0.1:9 < res=-115(EINPROGRESS) tuple=*->127.0.0.1:9");
    REQUIRE(poll(&(struct pollfd){fd, POLLOUT, 0}, 1, -1) == 1);
    SOCKET_CALL(getsockopt, GETSOCKOPT, fd, SOL_SOCKET, SO_ERROR, &one, &length);
    SHOWS("getsockopt < res=0 fd=3 level=1(SOL_SOCKET) optname=4(SO_ERROR) val=-111(ECONNREFUSED) optlen=4");
    close(fd);
}

/* The buffer holds stale bytes, which are no data of these calls. */
static void discarding(void)
{
    struct mmsghdr message = {.msg_hdr = {.msg_iov = &(struct iovec){buffer, 2}, .msg_iovlen = 1}};
    strcpy(buffer, "stale");
    REQUIRE(write(CLIENT, "unwanted", 8) == 8);
    SOCKET_CALL(recvfrom, RECVFROM, 23, buffer, 2, MSG_TRUNC, NULL, NULL);
    SHOWS("recvfrom fd=23 size=2 < res=2 data= tuple=NULL");
    SOCKET_CALL(recvmsg, RECVMSG, 23, &message.msg_hdr, MSG_TRUNC);
    SHOWS("recvmsg fd=23 < res=2 size=2 data= tuple=NULL");
    SOCKET_CALL(recvmmsg, RECVMMSG, 23, &message, 1, MSG_TRUNC, NULL);
    SHOWS("recvmmsg fd=23 < res=1 size=2 data= tuple=NULL msgcontrol=");
#ifdef __i386__
    SOCKETCALL(recv, RECV, 23, buffer, 2, MSG_TRUNC | MSG_PEEK);
    SHOWS("recv fd=23 size=2 < res=2 data=");
#endif
    SOCKET_CALL(recvfrom, RECVFROM, 23, buffer, 2, MSG_WAITALL, NULL, NULL);
    SHOWS("recvfrom fd=23 size=2 < res=2 data=ed tuple=NULL");
}

static void streaming(void)
{
    discarding();
    SOCKET_CALL(sendto, SENDTO, CLIENT, "ping", 4, 0, NULL, 0);
    SHOWS("sendto fd=21 size=4 tuple=NULL < res=4 data=ping");
    SOCKET_CALL(recvfrom, RECVFROM, 23, buffer, 1, MSG_PEEK, NULL, NULL);
    SHOWS("recvfrom fd=23 size=1 < res=1 data=p tuple=NULL | peeked=1");
    SOCKET_CALL(recvfrom, RECVFROM, 23, buffer, 100, 0, NULL, NULL);
    SHOWS("recvfrom fd=23 size=100 < res=4 data=ping tuple=NULL");
#ifdef __i386__
    SOCKETCALL(send, SEND, CLIENT, "pong", 4, 0);
    SHOWS("send fd=21 size=4 < res=4 data=pong");
    SOCKETCALL(recv, RECV, 23, buffer, 100, 0);
    SHOWS("recv fd=23 size=100 < res=4 data=pong");
#endif
    SOCKET_CALL(shutdown, SHUTDOWN, CLIENT, SHUT_WR);
    SHOWS("shutdown fd=21 how=1(SHUT_WR) < res=0");
    SOCKET_CALL(shutdown, SHUTDOWN, CLOSED_FD, SHUT_RDWR);
    SHOWS("shutdown fd=99 how=2(SHUT_RDWR) < res=-9(EBADF)");
    SOCKET_CALL(sendto, SENDTO, CLIENT, "late", 4, MSG_NOSIGNAL, NULL, 0);
    SHOWS("sendto fd=21 size=4 tuple=NULL < res=-32(EPIPE) data=late");
}

static void datagrams(void)
{
    struct iovec out[] = {{"one ", 4}, {"two", 3}}, in[] = {{buffer, 2}, {buffer + 100, 100}};
    struct msghdr sent = {&server_address, sizeof server_address, out, 2, NULL, 0, 0};
    struct msghdr received = {&found, sizeof found, in, 2, NULL, 0, 0};
    make_bound(SERVER, SOCK_DGRAM, &server_address);
    make_bound(CLIENT, SOCK_DGRAM, &client_address);
    SOCKET_CALL(sendto, SENDTO, CLIENT, "ping", 4, 0, &server_address, sizeof server_address);
    SHOWS("sendto fd=21 size=4 tuple=" CLIENT_END "->" SERVER_END " < res=4 data=ping");
    SOCKET_CALL(recvfrom, RECVFROM, SERVER, buffer, 2, MSG_TRUNC, &found, room_for_address());
    SHOWS("recvfrom fd=20 size=2 < res=4 data=pi tuple=" CLIENT_END "->" SERVER_END);
    SOCKET_CALL(recvfrom, RECVFROM, SERVER, buffer, 2, MSG_DONTWAIT, &found, room_for_address());
    SHOWS("recvfrom fd=20 size=2 < res=-11(EAGAIN) data= tuple=NULL");
    SOCKET_CALL(sendmsg, SENDMSG, CLIENT, &sent, 0);
    SHOWS("sendmsg fd=21 size=7 tuple=" CLIENT_END "->" SERVER_END " < res=7 data=one two");
    SOCKET_CALL(sendmsg, SENDMSG, CLIENT, BAD_POINTER, 0);
    SHOWS("sendmsg fd=21 size=0 tuple=NULL < res=-14(EFAULT) data=");
    SOCKET_CALL(recvmsg, RECVMSG, SERVER, &received, 0);
    SHOWS("recvmsg fd=20 < res=7 size=7 data=one two tuple=" CLIENT_END "->" SERVER_END);
    SOCKET_CALL(recvmsg, RECVMSG, SERVER, &received, MSG_DONTWAIT);
    SHOWS("recvmsg fd=20 < res=-11(EAGAIN) size=0 data= tuple=NULL");

    /* More messages than the driver describes one by one. */
    struct mmsghdr many[40];
    for (int i = 0; i < 40; i++)
        many[i].msg_hdr = sent;
    SOCKET_CALL(sendmmsg, SENDMMSG, CLIENT, many, 40, 0);
    SHOWS("sendmmsg fd=21 < res=40 size=280 data=one two tuple=" CLIENT_END "->" SERVER_END);
    SOCKET_CALL(sendmmsg, SENDMMSG, CLOSED_FD, many, 40, 0);
    SHOWS("sendmmsg fd=99 < res=-9(EBADF) size=0 data= tuple=NULL");
    for (int i = 0; i < 40; i++)
        many[i].msg_hdr = received;
    SOCKET_CALL(recvmmsg, RECVMMSG, SERVER, many, 39, 0, NULL);
    SHOWS("recvmmsg fd=20 < res=39 size=273 data=one two tuple=" CLIENT_END "->" SERVER_END " msgcontrol=");
    SOCKET_CALL(recvmmsg, RECVMMSG, CLOSED_FD, many, 1, 0, NULL);
    SHOWS("recvmmsg fd=99 < res=-9(EBADF) size=0 data= tuple=NULL msgcontrol=");
#ifdef __i386__
    CALL(recvmmsg_time64, SERVER, many, 1, 0, NULL);
    SHOWS("recvmmsg fd=20 < res=1 size=7 data=one two tuple=" CLIENT_END "->" SERVER_END " msgcontrol=");
#endif
}

static void version_six(void)
{
    struct sockaddr_in6 address = {.sin6_family = AF_INET6, .sin6_addr = IN6ADDR_LOOPBACK_INIT};
    int fd = socket(AF_INET6, SOCK_DGRAM, 0);
    SOCKET_CALL(bind, BIND, fd, &address, sizeof address);
    REQUIRE(getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address}) == 0);
    int port = ntohs(address.sin6_port);
    SHOWS("bind fd=3 < res=0 addr=::1:%d", port);
    address.sin6_port = htons(7003);
    SOCKET_CALL(connect, CONNECT, fd, &address, sizeof address);
    SHOWS("connect fd=3 addr=::1:7003 < res=0 tuple=::1:%d->::1:7003", port);
    close(fd);
}

static void local_sockets(void)
{
    struct sockaddr_un named = {AF_UNIX, FOLDER "/socket"}, abstract = {AF_UNIX, "\0hid\0den"};
    int ends[2];
    unlink(named.sun_path);
    move_descriptor(socket(AF_UNIX, SOCK_STREAM, 0), SERVER);
    move_descriptor(socket(AF_UNIX, SOCK_STREAM, 0), CLIENT);
    SOCKET_CALL(bind, BIND, SERVER, &named, sizeof named);
    SHOWS("bind fd=20 < res=0 addr=" FOLDER "/socket");
    REQUIRE(listen(SERVER, 1) == 0);
    SOCKET_CALL(connect, CONNECT, CLIENT, &named, sizeof named);
    SHOWS("connect fd=21 addr=" FOLDER "/socket < res=0 tuple=*->* " FOLDER "/socket");
    SOCKET_CALL(accept4, ACCEPT4, SERVER, NULL, NULL, 0);
    SHOWS("accept4 flags=0 < fd=3 tuple=*->* " FOLDER "/socket queuepct=0 queuelen=0 queuemax=1");
    close_result();
    move_descriptor(socket(AF_UNIX, SOCK_DGRAM, 0), SERVER);
    SOCKET_CALL(bind, BIND, SERVER, &abstract, offsetof(struct sockaddr_un, sun_path) + 8);
    SHOWS("bind fd=20 < res=0 addr=@hid@den");

    SOCKET_CALL(socketpair, SOCKETPAIR, AF_UNIX, SOCK_DGRAM, 0, ends);
    SHOWS("socketpair domain=1(AF_LOCAL*) type=2 proto=0 < res=0 fd1=3 fd2=4 source=* peer=*");
    SOCKET_CALL(socketpair, SOCKETPAIR, AF_INET, SOCK_STREAM, 0, ends);
    SHOWS("socketpair domain=2(AF_INET) type=1 proto=0 < res=-95(EOPNOTSUPP) fd1=<NA> fd2=<NA> source=0 "
          "peer=0");
}

static void all_calls(void)
{
    start_network();
    setting_up();
    connecting();
    options();
    streaming();
    datagrams();
    version_six();
    local_sockets();
}

int main(void)
{
    start_calls();
    in_child(all_calls);
#ifdef __i386__
    uses_socketcall = 1;
    in_child(all_calls);
    CALL(socketcall, 31, BAD_POINTER);
    SHOWS("* ** < res=-22(EINVAL)**");
#endif
    return 0;
}
