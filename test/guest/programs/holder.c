/*
 * Sets up awkward state before a capture starts: a descriptor of every kind, an odd name, a thread with a
 * table of its own, and a leader that has exited. It prints "ready", waits for SIGUSR1, and then calls fstat
 * on each descriptor.
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/netlink.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/un.h>
#include <unistd.h>

#define FIRST_FD 100
#define CLIENT_PORT 2001
#define SERVER_PORT 45000

static int next_fd = FIRST_FD;
static sigset_t go;
static pthread_t leader, loner;
static pthread_barrier_t meeting;

static int must(long result)
{
    if (result < 0) {
        perror("holder");
        exit(1);
    }
    return (int)result;
}

static int hold(long fd)
{
    must(dup2(must(fd), next_fd));
    close((int)fd);
    return next_fd++;
}

static int bound(int type, int port)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int fd = hold(socket(AF_INET, type, 0));
    must(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)));
    must(bind(fd, (struct sockaddr *)&address, sizeof address));
    return fd;
}

/* The ports are the wrong way round for a guess. */
static void hold_sockets(void)
{
    struct sockaddr_in6 any = {.sin6_family = AF_INET6, .sin6_port = htons(CLIENT_PORT + 2)};
    struct sockaddr_un named = {AF_UNIX, "/tmp/held socket"};
    struct sockaddr_storage server;
    socklen_t size = sizeof server;
    int listener = bound(SOCK_STREAM, SERVER_PORT);
    must(listen(listener, 1));
    must(getsockname(listener, (struct sockaddr *)&server, &size));
    must(connect(bound(SOCK_STREAM, CLIENT_PORT), (struct sockaddr *)&server, size));
    hold(accept(listener, NULL, NULL));
    bound(SOCK_DGRAM, CLIENT_PORT + 1);
    must(bind(hold(socket(AF_INET6, SOCK_DGRAM, 0)), (struct sockaddr *)&any, sizeof any));
    hold(socket(AF_INET6, SOCK_STREAM, 0));
    must(bind(hold(socket(AF_UNIX, SOCK_STREAM, 0)), (struct sockaddr *)&named, sizeof named));
    hold(socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE));
}

static void hold_the_rest(void)
{
    hold(open("/tmp/held\nfile", O_RDWR | O_CREAT, 0600));
    hold(open("/etc", O_RDONLY));
    must(mkfifo("/tmp/held pipe", 0600));
    hold(open("/tmp/held pipe", O_RDWR));
    hold(eventfd(0, 0));
    hold(signalfd(-1, &go, 0));
    hold(epoll_create1(0));
    hold(inotify_init());
    hold(timerfd_create(CLOCK_MONOTONIC, 0));
    hold(memfd_create("held", 0));
    hold(syscall(SYS_pidfd_open, getpid(), 0));
}

static void look_at(int fd)
{
    struct stat status;
    syscall(SYS_fstat, fd, &status);
}

static void *stand_apart(void *unused)
{
    must(unshare(CLONE_FILES | CLONE_FS));
    must(dup2(must(open("/dev/zero", O_RDONLY)), FIRST_FD));
    must(chdir("/usr"));
    prctl(PR_SET_NAME, "loner");
    pthread_barrier_wait(&meeting);
    pthread_barrier_wait(&meeting);
    look_at(FIRST_FD);
    return unused;
}

static void *survive(void *unused)
{
    int signal;
    pthread_join(leader, NULL);
    pthread_barrier_wait(&meeting);
    puts("ready");
    fflush(stdout);
    sigwait(&go, &signal);
    for (int fd = FIRST_FD; fd < next_fd; fd++)
        look_at(fd);
    pthread_barrier_wait(&meeting);
    pthread_join(loner, NULL);
    return unused;
}

int main(void)
{
    pthread_t survivor;
    sigaddset(&go, SIGUSR1);
    sigprocmask(SIG_BLOCK, &go, NULL);
    prctl(PR_SET_NAME, "a) R (b\nc");
    hold_sockets();
    hold_the_rest();
    leader = pthread_self();
    pthread_barrier_init(&meeting, NULL, 2);
    pthread_create(&survivor, NULL, survive, NULL);
    pthread_create(&loner, NULL, stand_apart, NULL);
    pthread_exit(NULL);
}
