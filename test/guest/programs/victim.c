/*
 * The programs that test/harness/scenes.py makes slow. Each prints on stdout what the kernel itself says.
 *
 *   victim watch TEXT   runs shell text; prints its main thread's ns in run queues, then its ns on a CPU
 *   victim spin MS      makes no call for MS milliseconds
 *   victim fault FILE   touches ten pages of a mapped file that are not in memory
 *   victim ask          talks to a child over TCP until three segments have been sent again; prints how many
 *   victim lock         waits for a mutex that the thread `holder` keeps for 300 ms; prints that one's id
 *   victim crowd MS     works and naps in four more threads; prints their ns in run queues
 */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define FAULTS 10
#define FAULT_STRIDE (4 << 20)
#define HOLD_US 300000
#define WORKERS 4
#define WORK_STEPS 30000
#define NAP_US 100

static volatile sig_atomic_t is_over;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static long must(long result, const char *call)
{
    if (result < 0)
        err(1, "%s", call);
    return result;
}

static void end_spin(int number)
{
    is_over = number;
}

static void start_timer(long ms)
{
    signal(SIGALRM, end_spin);
    must(setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {ms / 1000, ms % 1000 * 1000}}, NULL),
         "timer");
}

static void print_time_in_queues(long tid)
{
    char path[40], text[80] = "";
    snprintf(path, sizeof path, "/proc/%ld/schedstat", tid);
    must(read((int)must(open(path, O_RDONLY), path), text, sizeof text - 1), "read");
    printf("%llu\n", strtoull(text + strcspn(text, " "), NULL, 10));
}

/* Only a zombie's counters include its exit. */
static void watch(const char *text)
{
    pid_t child = (pid_t)must(fork(), "fork");
    if (!child)
        must(execlp("sh", "sh", "-c", text, NULL), "sh");
    siginfo_t end;
    struct rusage use;
    struct timeval sum;
    must(syscall(SYS_waitid, P_PID, child, &end, WEXITED | WNOWAIT, &use), "waitid");
    print_time_in_queues(child);
    timeradd(&use.ru_utime, &use.ru_stime, &sum);
    printf("%ld%06ld000\n", sum.tv_sec, sum.tv_usec);
}

static void spin(long ms)
{
    start_timer(ms);
    while (!is_over)
        continue;
}

static void *work_and_nap(void *unused)
{
    prctl(PR_SET_NAME, "worker");
    while (!is_over) {
        for (volatile int step = 0; step < WORK_STEPS; step++)
            continue;
        usleep(NAP_US);
    }
    print_time_in_queues(syscall(SYS_gettid));
    return unused;
}

static void crowd(long ms)
{
    pthread_t workers[WORKERS];
    start_timer(ms);
    for (int i = 0; i < WORKERS; i++)
        if (pthread_create(&workers[i], NULL, work_and_nap, NULL) != 0)
            errx(1, "pthread_create");
    /* No long sleep: Linux 6.12 leaves a sleeper in its run queue for a while, which may blur its counter. */
    while (!is_over)
        usleep(100 * NAP_US);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
}

static void fault(const char *path)
{
    size_t size = (size_t)FAULTS * FAULT_STRIDE;
    char *pages = mmap(NULL, size, PROT_READ, MAP_SHARED, (int)must(open(path, O_RDONLY), path), 0);
    must(madvise(pages, size, MADV_RANDOM), "madvise");
    for (size_t at = 0; at < size; at += FAULT_STRIDE)
        (void)*(volatile char *)(pages + at);
}

static void echo(int listener)
{
    int connection = (int)must(accept(listener, NULL, NULL), "accept");
    for (char byte; read(connection, &byte, 1) == 1;)
        must(write(connection, &byte, 1), "write");
}

static void ask(void)
{
    struct sockaddr_in address = {AF_INET, htons(7000), {htonl(INADDR_LOOPBACK)}, {0}};
    int listener = (int)must(socket(AF_INET, SOCK_STREAM, 0), "socket");
    must(bind(listener, (struct sockaddr *)&address, sizeof address), "bind");
    must(listen(listener, 1), "listen");
    if (must(fork(), "fork") == 0) {
        prctl(PR_SET_NAME, "echo");
        echo(listener);
        return;
    }
    int connection = (int)must(socket(AF_INET, SOCK_STREAM, 0), "socket");
    must(connect(connection, (struct sockaddr *)&address, sizeof address), "connect");
    struct tcp_info info = {0};
    for (char byte = 0; info.tcpi_total_retrans < 3;) {
        must(write(connection, &byte, 1), "write");
        must(poll(&(struct pollfd){connection, POLLIN, 0}, 1, -1), "poll");
        must(read(connection, &byte, 1), "read");
        must(getsockopt(connection, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info}), "getsockopt");
    }
    printf("%u\n", info.tcpi_total_retrans);
}

static void await_word(int value)
{
    while (__atomic_load_n(&mutex.__data.__lock, __ATOMIC_RELAXED) != value)
        usleep(1000);
}

static void *hold(void *unused)
{
    prctl(PR_SET_NAME, "holder");
    printf("%ld\n", syscall(SYS_gettid));
    pthread_mutex_lock(&mutex);
    await_word(2); /* somebody waits */
    usleep(HOLD_US);
    pthread_mutex_unlock(&mutex);
    return unused;
}

static void lock(void)
{
    pthread_t holder;
    if (pthread_create(&holder, NULL, hold, NULL) != 0)
        errx(1, "pthread_create");
    await_word(1);
    pthread_mutex_lock(&mutex);
    pthread_join(holder, NULL);
}

int main(int count, char **words)
{
    if (count == 3 && strcmp(words[1], "watch") == 0)
        watch(words[2]);
    else if (count == 3 && strcmp(words[1], "spin") == 0)
        spin(strtol(words[2], NULL, 10));
    else if (count == 3 && strcmp(words[1], "crowd") == 0)
        crowd(strtol(words[2], NULL, 10));
    else if (count == 3 && strcmp(words[1], "fault") == 0)
        fault(words[2]);
    else if (count == 2 && strcmp(words[1], "ask") == 0)
        ask();
    else if (count == 2 && strcmp(words[1], "lock") == 0)
        lock();
    else
        errx(2, "usage: victim watch TEXT | spin MS | crowd MS | fault FILE | ask | lock");
    return 0;
}
