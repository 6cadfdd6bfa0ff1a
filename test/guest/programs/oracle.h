/*
 * What file_storm and socket_storm share. Each takes SEED BEFORE DURING: it makes BEFORE steps, prints
 * "ready", waits for SIGUSR1, and makes DURING more. Now and then it asks the kernel about a descriptor,
 * prints the answer as a numbered line of tab-separated NAME=VALUE, and marks that moment with an lseek to
 * the line's number.
 */
#ifndef ORACLE_H
#define ORACLE_H

#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NO_SUCH_WHENCE 99
#define ONE_OF(table) (table)[pick(sizeof(table) / sizeof *(table))]

static unsigned seed;
static bool is_captured;
static int post[2];

static inline int pick(int limit)
{
    return rand_r(&seed) % limit;
}

static inline int must(long result, const char *what)
{
    if (result < 0)
        err(1, "%s", what);
    return (int)result;
}

/* Starts a line, which the caller ends. */
static inline void mark(int fd)
{
    static long number;
    syscall(SYS_lseek, fd, ++number, NO_SUCH_WHENCE);
    printf("%ld", number);
}

/* Sends `fd` over a unix socket, or with -1 receives one. */
static inline int carry(int socket, int fd)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof fd)] = {0};
    struct iovec byte = {(char[1]){0}, 1};
    struct msghdr message = {
        .msg_iov = &byte, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
    struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    *header =
        (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(header), &fd, sizeof fd);
    must(fd < 0 ? recvmsg(socket, &message, 0) : sendmsg(socket, &message, 0), "SCM_RIGHTS");
    memcpy(&fd, CMSG_DATA(header), sizeof fd);
    return fd;
}

static inline int pass(int fd)
{
    carry(post[0], fd);
    return carry(post[1], -1);
}

/* `begin` runs as soon as the capture does. */
static inline int run_storm(int argc, char **argv, void (*step)(void), void (*begin)(void))
{
    sigset_t go = {0};
    int signal;
    if (argc != 4)
        errx(2, "give SEED BEFORE DURING");
    seed = (unsigned)strtoul(argv[1], NULL, 10);
    must(socketpair(AF_UNIX, SOCK_DGRAM, 0, post), "socketpair");
    sigaddset(&go, SIGUSR1);
    sigprocmask(SIG_BLOCK, &go, NULL);
    for (long left = strtol(argv[2], NULL, 10); left > 0; left--)
        step();
    puts("ready");
    fflush(stdout);
    sigwait(&go, &signal);
    is_captured = true;
    begin();
    for (long left = strtol(argv[3], NULL, 10); left > 0; left--)
        step();
    return 0;
}

#endif
