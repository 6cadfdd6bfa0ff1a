/*
 * Blocks for ever, in the way that its argument names. Each thread takes a name that says its part.
 * Also built for 32-bit x86.
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#define PORT 7411

static pthread_mutex_t mutexes[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
static pthread_barrier_t barrier;
static int ends[2];
static char bytes[1 << 20];

static int must(long result)
{
    if (result < 0) {
        perror("knot");
        exit(1);
    }
    return (int)result;
}

static void be(const char *name)
{
    prctl(PR_SET_NAME, name);
}

static void rest(void)
{
    for (;;)
        pause();
}

/* True in the child. Each takes its name. */
static int part(const char *parent, const char *child)
{
    int is_child = must(fork()) == 0;
    be(is_child ? child : parent);
    return is_child;
}

static pthread_t start(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    pthread_create(&thread, NULL, run, argument);
    return thread;
}

static void *lock_both(void *name)
{
    int first = !strcmp(name, "right");
    be(name);
    pthread_mutex_lock(&mutexes[first]);
    pthread_barrier_wait(&barrier);
    pthread_mutex_lock(&mutexes[!first]);
    return NULL;
}

static void deadlock(void)
{
    be("joiner");
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_t left = start(lock_both, "left");
    start(lock_both, "right");
    pthread_join(left, NULL);
}

static void *hold(void *name)
{
    be(name);
    pthread_mutex_lock(&mutexes[0]);
    pthread_barrier_wait(&barrier);
    if (strcmp(name, "deserter") != 0)
        rest();
    return NULL;
}

static void want_mutex(const char *name, char *holder)
{
    pthread_barrier_init(&barrier, NULL, 2);
    start(hold, holder);
    be(name);
    pthread_barrier_wait(&barrier);
    pthread_mutex_lock(&mutexes[0]);
}

static void unusual_mutex(const char *way)
{
    pthread_mutexattr_t kind;
    pthread_mutexattr_init(&kind);
    if (!strcmp(way, "robust"))
        pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
    else if (!strcmp(way, "recursive"))
        pthread_mutexattr_settype(&kind, PTHREAD_MUTEX_RECURSIVE);
    else
        pthread_mutexattr_setprotocol(&kind, PTHREAD_PRIO_INHERIT);
    pthread_mutex_init(&mutexes[0], &kind);
    want_mutex(way, "keeper");
}

/* Neither of two processes returns before the other has come here. */
static void meet(int is_child)
{
    must(write(ends[is_child], "", 1));
    must(read(ends[is_child], bytes, 1));
}

static int open_lock(const char *path)
{
    return must(open(path, O_RDWR | O_CREAT, 0600));
}

static void crossed_locks(void)
{
    must(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    int is_child = part("takes-a", "takes-b");
    must(flock(open_lock(is_child ? "/tmp/b.lock" : "/tmp/a.lock"), LOCK_EX));
    meet(is_child);
    flock(open_lock(is_child ? "/tmp/a.lock" : "/tmp/b.lock"), LOCK_EX);
}

static void range_lock(int command, const char *holder, const char *waiter, const char *path)
{
    struct flock range = {.l_type = F_WRLCK, .l_start = 10, .l_len = 5};
    must(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    int is_child = part(holder, waiter), file = open_lock(path);
    if (is_child)
        meet(is_child);
    must(fcntl(file, command, &range));
    meet(is_child);
    rest();
}

/* The parent should have read the output before it waited. */
static void full_pipe(void)
{
    struct iovec pieces[] = {{bytes, sizeof bytes}, {bytes, 7}};
    must(pipe(ends));
    int is_child = part("awaits-child", "fills-pipe");
    close(ends[!is_child]);
    must(is_child ? writev(ends[1], pieces, 2) : wait(NULL));
}

static void quiet_pipe(void)
{
    must(pipe(ends));
    int is_child = part("says-nothing", "reads-pipe");
    close(ends[is_child]);
    if (is_child)
        must(read(ends[0], bytes, 512));
    rest();
}

static void mute_server(const char *server, const char *client, int family, int accepts)
{
    struct sockaddr_un local = {.sun_family = AF_UNIX};
    struct sockaddr_in internet = {AF_INET, htons(PORT), {htonl(INADDR_LOOPBACK)}, {0}};
    struct sockaddr *address = family == AF_UNIX ? (void *)&local : (void *)&internet;
    socklen_t size = family == AF_UNIX ? sizeof local : sizeof internet;
    snprintf(local.sun_path, sizeof local.sun_path, "/tmp/%s.sock", server);
    unlink(local.sun_path);
    int fd = must(socket(family, SOCK_STREAM, 0));
    must(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)));
    must(bind(fd, address, size));
    must(listen(fd, 1));
    if (part(server, client)) {
        close(fd);
        must(connect(fd = must(socket(family, SOCK_STREAM, 0)), address, size));
        must(recv(fd, bytes, 64, 0));
    } else if (accepts) {
        must(accept(fd, NULL, NULL));
    }
    rest();
}

static void full_socket(void)
{
    must(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    int is_child = part("reads-nothing", "sends-much");
    close(ends[!is_child]);
    if (is_child)
        must(sendmsg(ends[1],
                     &(struct msghdr){.msg_iov = &(struct iovec){bytes, sizeof bytes}, .msg_iovlen = 1}, 0));
    rest();
}

static void *await_work(void *name)
{
    static pthread_cond_t work = PTHREAD_COND_INITIALIZER;
    be(name);
    pthread_mutex_lock(&mutexes[0]);
    for (;;)
        pthread_cond_wait(&work, &mutexes[0]);
    return NULL;
}

static void *await_signals(void *name)
{
    be(name);
    must(read(ends[0], bytes, 1));
    return NULL;
}

/* A healthy server with nothing to do. */
static void idle(void)
{
    be("idle-poll");
    must(pipe(ends));
    start(await_work, "idle-worker");
    start(await_work, "idle-worker");
    start(await_signals, "idle-signals");
    poll(&(struct pollfd){.fd = ends[0], .events = POLLIN}, 1, 3600000);
}

int main(int count, char **words)
{
    const char *way = count > 1 ? words[1] : "";
#define WAY(name, plant)                                                                                     \
    if (!strcmp(way, name))                                                                                  \
    plant
    WAY("deadlock", deadlock());
    WAY("mutex", want_mutex("wants-mutex", "keeper"));
    WAY("deserted", want_mutex("deserted", "deserter"));
    WAY("robust", unusual_mutex(way));
    WAY("recursive", unusual_mutex(way));
    WAY("inheriting", unusual_mutex(way));
    WAY("crossed", crossed_locks());
    WAY("posix", range_lock(F_SETLKW, "has-posix", "wants-posix", "/tmp/posix.lock"));
    WAY("ofd", range_lock(F_OFD_SETLKW, "has-ofd", "wants-ofd", "/tmp/ofd.lock"));
    WAY("full-pipe", full_pipe());
    WAY("quiet-pipe", quiet_pipe());
    WAY("local", mute_server("mute", "asks-mute", AF_UNIX, 1));
    WAY("unaccepted", mute_server("deaf", "asks-deaf", AF_UNIX, 0));
    WAY("tcp", mute_server("mute-tcp", "asks-tcp", AF_INET, 1));
    WAY("full-socket", full_socket());
    WAY("idle", idle());
    return 1;
}
