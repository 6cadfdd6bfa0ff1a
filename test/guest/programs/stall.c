/*
 * stall WAY: a server that takes 200 ms to answer, and a client that waits for it by epoll, poll, select or
 * read. The client also watches a listener that nobody calls, and uses that first after the wait, so that
 * only the ready set tells which descriptor was slow. It then waits 300 ms for nothing, and prints WAY, its
 * pid and the server's port on stderr.
 *
 * stall lock: a thread waits 200 ms for a mutex.
 */
#include <arpa/inet.h>
#include <err.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/wait.h>
#include <unistd.h>

#define STALL_MS 200
#define IDLE_MS 300

static int must(int result, const char *call)
{
    if (result < 0)
        err(1, "%s", call);
    return result;
}

static int listen_on_loopback(struct sockaddr_in *address)
{
    *address = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof *address;
    int listener = must(socket(AF_INET, SOCK_STREAM, 0), "socket");
    must(bind(listener, (struct sockaddr *)address, size), "bind");
    must(listen(listener, 1), "listen");
    must(getsockname(listener, (struct sockaddr *)address, &size), "getsockname");
    return listener;
}

static void serve(int listener)
{
    char request[8];
    int connection = must(accept(listener, NULL, NULL), "accept");
    must((int)read(connection, request, sizeof request), "read");
    usleep(STALL_MS * 1000);
    must((int)write(connection, "an answer", 9), "write");
}

static void wait_for_either(const char *way, int unused, int connection, int epoll)
{
    if (strcmp(way, "epoll") == 0) {
        struct epoll_event ready;
        must(epoll_wait(epoll, &ready, 1, -1), way);
    } else if (strcmp(way, "poll") == 0) {
        must(poll((struct pollfd[]){{unused, POLLIN, 0}, {connection, POLLIN, 0}}, 2, -1), way);
    } else if (strcmp(way, "select") == 0) {
        fd_set readable;
        FD_ZERO(&readable);
        FD_SET(unused, &readable);
        FD_SET(connection, &readable);
        must(select(FD_SETSIZE, &readable, NULL, NULL, NULL), way);
    }
}

static void ask(const char *way, const struct sockaddr_in *server)
{
    struct sockaddr_in address;
    int unused = listen_on_loopback(&address);
    int connection = must(socket(AF_INET, SOCK_STREAM, 0), "socket");
    must(connect(connection, (const struct sockaddr *)server, sizeof *server), "connect");
    int epoll = must(epoll_create1(0), "epoll_create1");
    int *watched[] = {&unused, &connection};
    for (int i = 0; i < 2; i++) {
        struct epoll_event wanted = {.events = EPOLLIN, .data.ptr = watched[i]};
        must(epoll_ctl(epoll, EPOLL_CTL_ADD, *watched[i], &wanted), "epoll_ctl");
    }

    must((int)write(connection, "ask", 3), "write");
    wait_for_either(way, unused, connection, epoll);
    must(listen(unused, 2), "listen");
    char answer[16];
    must((int)read(connection, answer, sizeof answer), "read");
    close(connection);
    poll(&(struct pollfd){unused, POLLIN, 0}, 1, IDLE_MS);
}

static void *take_lock(void *mutex)
{
    pthread_mutex_lock(mutex);
    return NULL;
}

static void contend(void)
{
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_t waiter;
    pthread_mutex_lock(&mutex);
    if (pthread_create(&waiter, NULL, take_lock, &mutex) != 0)
        errx(1, "pthread_create");
    /* The word is 2 once somebody waits. */
    while (__atomic_load_n(&mutex.__data.__lock, __ATOMIC_RELAXED) != 2)
        usleep(1000);
    usleep(STALL_MS * 1000);
    pthread_mutex_unlock(&mutex);
    pthread_join(waiter, NULL);
}

int main(int count, char **words)
{
    if (count != 2)
        errx(2, "usage: stall epoll|poll|select|read|lock");
    if (strcmp(words[1], "lock") == 0) {
        contend();
        return 0;
    }
    struct sockaddr_in server;
    int listener = listen_on_loopback(&server);
    if (must(fork(), "fork") == 0) {
        serve(listener);
        return 0;
    }
    ask(words[1], &server);
    wait(NULL);
    dprintf(STDERR_FILENO, "%s %d %d\n", words[1], getpid(), ntohs(server.sin_port));
    return 0;
}
