/*
 * net_mix SEED: moves bytes by random calls, on IP sockets and on other descriptors, while it changes its
 * name and its CPU. Then it writes "NAME BYTES" to stderr for what it moved on IP sockets under each name.
 * Also built for 32-bit x86.
 */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/uio.h>
#include <unistd.h>

#define ROUNDS 600
#define NAMES 3
#define MESSAGES 40
#define SIZE_LIMIT 1000

enum {
    TCP,
    UDP,
    LOCAL,
    PAIRS
};

static const char *const names[NAMES] = {"mix-a", "mix-b", "mix-longer-name"};
static char data[SIZE_LIMIT];
static int pairs[PAIRS][2], pipe_ends[2], file;

static long checked(long result)
{
    if (result < 0)
        err(1, "a call failed");
    return result;
}

static void connect_pair(int pair[2], int type)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int server = (int)checked(socket(AF_INET, type, 0));
    checked(bind(server, (struct sockaddr *)&address, size));
    checked(getsockname(server, (struct sockaddr *)&address, &size));
    if (type == SOCK_STREAM)
        checked(listen(server, 1));
    pair[0] = (int)checked(socket(AF_INET, type, 0));
    checked(connect(pair[0], (struct sockaddr *)&address, size));
    pair[1] = type == SOCK_STREAM ? (int)checked(accept(server, NULL, NULL)) : server;
}

static long send_somehow(int fd, size_t size, int is_stream)
{
    struct iovec part = {data, size};
    off_t offset = 0;
    switch (random() % (is_stream ? 5 : 4)) {
    case 0:
        return write(fd, data, size);
    case 1:
        return writev(fd, &part, 1);
    case 2:
        return send(fd, data, size, 0);
    case 3:
        return sendmsg(fd, &(struct msghdr){.msg_iov = &part, .msg_iovlen = 1}, 0);
    default:
        return sendfile(fd, file, &offset, size);
    }
}

static long receive_somehow(int fd, int is_stream)
{
    struct iovec part = {data, sizeof data};
    struct mmsghdr message = {.msg_hdr = {.msg_iov = &part, .msg_iovlen = 1}};
    checked(recv(fd, data, sizeof data, MSG_PEEK));
    checked(recvmsg(fd, &message.msg_hdr, MSG_PEEK));
    checked(recvmmsg(fd, &message, 1, MSG_PEEK, NULL));
    switch (random() % (is_stream ? 5 : 4)) {
    case 0:
        return read(fd, data, sizeof data);
    case 1:
        return readv(fd, &part, 1);
    case 2:
        return recv(fd, data, sizeof data, 0);
    case 3:
        return recvmsg(fd, &message.msg_hdr, 0);
    default:
        checked(splice(fd, NULL, pipe_ends[1], NULL, sizeof data, 0));
        return read(pipe_ends[0], data, sizeof data);
    }
}

static long move_many(const int pair[2], size_t size)
{
    struct iovec part = {data, size};
    struct mmsghdr messages[MESSAGES];
    unsigned count = 1 + random() % MESSAGES;
    for (unsigned i = 0; i < count; i++)
        messages[i] = (struct mmsghdr){.msg_hdr = {.msg_iov = &part, .msg_iovlen = 1}};
    long sent = checked(sendmmsg(pair[0], messages, count, 0));
    return (sent + checked(recvmmsg(pair[1], messages, sent, 0, NULL))) * (long)size;
}

static long move_once(const int pair[2], size_t size, int is_stream)
{
    long sent = checked(send_somehow(pair[0], size, is_stream));
    for (long left = sent; left > 0;)
        left -= checked(receive_somehow(pair[1], is_stream));
    if (recv(pair[1], data, sizeof data, MSG_DONTWAIT) >= 0)
        errx(1, "bytes were left over");
    return 2 * sent;
}

static void change_cpu(void)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(random() % sysconf(_SC_NPROCESSORS_ONLN), &set);
    checked(sched_setaffinity(0, sizeof set, &set));
}

int main(int count, char **words)
{
    srandom(count > 1 ? strtoul(words[1], NULL, 10) : 0);
    connect_pair(pairs[TCP], SOCK_STREAM);
    connect_pair(pairs[UDP], SOCK_DGRAM);
    checked(socketpair(AF_UNIX, SOCK_STREAM, 0, pairs[LOCAL]));
    checked(pipe(pipe_ends));
    file = (int)checked(memfd_create("data", 0));
    checked(write(file, data, sizeof data));

    long totals[NAMES] = {0}, name = 0;
    for (int round = 0; round < ROUNDS; round++) {
        if (random() % 50 == 0)
            change_cpu();
        if (round % 100 == 0)
            checked(prctl(PR_SET_NAME, names[name = round / 100 % NAMES]));
        long kind = random() % PAIRS;
        size_t size = 1 + random() % SIZE_LIMIT;
        long moved = kind == UDP && random() % 4 == 0 ? move_many(pairs[kind], size)
                                                      : move_once(pairs[kind], size, kind != UDP);
        totals[name] += kind == LOCAL ? 0 : moved;
    }
    for (int i = 0; i < NAMES; i++)
        fprintf(stderr, "%s %ld\n", names[i], totals[i]);
    return 0;
}
