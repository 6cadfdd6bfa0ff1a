/* Dies in the way that its argument names, with a second thread asleep. It prints its pid first. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define BAD_ADDRESS 0x1230

static void *sleep_for_ever(void *unused)
{
    for (;;)
        pause();
    return unused;
}

static void *fault(void *address)
{
    *(volatile char *)address = 1;
    return NULL;
}

static void raise_again(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}

static void eat_memory(void)
{
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE;
    while (mmap(NULL, 4 << 20, PROT_READ | PROT_WRITE, flags, -1, 0) != MAP_FAILED)
        continue;
}

static void break_pipe(void)
{
    int ends[2];
    signal(SIGPIPE, SIG_DFL);
    if (pipe(ends) == 0 && close(ends[0]) == 0 && write(ends[1], "x", 1) < 0)
        perror("write");
}

int main(int count, char **words)
{
    const char *way = count > 1 ? words[1] : "";
    pthread_t thread;
    pthread_create(&thread, NULL, sleep_for_ever, NULL);
    if (!strcmp(way, "tidy") || !strcmp(way, "tidy-fault")) {
        signal(SIGTERM, raise_again);
        signal(SIGSEGV, raise_again);
    }
    printf("%d\n", getpid());
    fflush(stdout);
    if (!strcmp(way, "status"))
        return 3;
    if (!strcmp(way, "success"))
        return 0;
    if (!strcmp(way, "abort"))
        abort();
    if (!strcmp(way, "pipe"))
        break_pipe();
    if (!strcmp(way, "memory"))
        eat_memory();
    if (!strcmp(way, "tidy-fault"))
        fault((void *)BAD_ADDRESS);
    if (!strcmp(way, "fault"))
        pthread_create(&thread, NULL, fault, (void *)BAD_ADDRESS);
    sleep_for_ever(NULL);
}
