/* leaky SCENE... makes calls from known code paths. It is built with -O2 -g -fomit-frame-pointer. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* A function with a frame of its own. It ends with this, so that its last call is no jump. */
#define FRAME static __attribute__((noinline))
#define STAY() __asm__ volatile("" ::: "memory")

static inline __attribute__((always_inline)) int open_template(void)
{
    return open("/etc/passwd", O_RDONLY); /* the leak */
}

FRAME void render_page(int number)
{
    int fd = open_template();
    if (number % 4 == 0)
        close(fd);
    STAY();
}

FRAME void read_settings(void)
{
    close(open("/etc/passwd", O_RDONLY));
    STAY();
}

FRAME void start_helper(void)
{
    int ends[2];
    if (pipe(ends) == 0)
        close(ends[0]);
    STAY();
}

FRAME void leak(void)
{
    for (int number = 0; number < 40; number++) {
        read_settings();
        render_page(number);
        if (number % 10 == 0)
            start_helper();
    }
}

FRAME void wait_for_backend(long milliseconds)
{
    syscall(SYS_nanosleep, &(struct timespec){0, milliseconds * 1000000}, NULL);
    STAY();
}

FRAME void *serve(void *unused)
{
    volatile char untouched[3 * 4096]; /* its pages are missing from the copy */
    untouched[0] = 0;
    wait_for_backend(600 + untouched[0]);
    return unused;
}

FRAME void slow(void)
{
    pthread_t thread;
    wait_for_backend(0);
    pthread_create(&thread, NULL, serve, NULL);
    pthread_join(thread, NULL);
    STAY();
}

FRAME void mark(void)
{
    syscall(SYS_getppid);
    STAY();
}

FRAME void on_fault(int number)
{
    mark();
    _exit(number != SIGSEGV);
}

FRAME void crash(void)
{
    volatile int *nowhere = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault}, NULL);
    *nowhere = 1; /* the fault */
}

FRAME void descend(int depth)
{
    volatile char frame[1024];
    frame[0] = 0;
    if (depth)
        descend(depth - 1 + frame[0]);
    else
        mark();
    STAY();
}

FRAME void deep(void)
{
    descend(100);
    STAY();
}

/* Generated code that keeps a frame pointer and calls its argument. */
FRAME void jit(void)
{
#ifdef __aarch64__
    static const unsigned code[] = {0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0};
#else
    static const unsigned char code[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};
#endif
    char *memory = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(memory, code, sizeof code);
    __builtin___clear_cache(memory, memory + sizeof code);
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    fprintf(map, "%lx %zx JS:stale\n", (unsigned long)memory, sizeof code);
    fprintf(map, "%lx %zx JS:*checkout <cart>;\033[2J\n", (unsigned long)memory, sizeof code);
    fclose(map);
    ((void (*)(void (*)(void)))(void *)memory)(mark);
    STAY();
}

FRAME void rare_path(void)
{
    mark();
    STAY();
}

FRAME void storm(void)
{
    for (int count = 0; count < 2000; count++)
        mark();
    rare_path();
    STAY();
}

/* Until a line comes, or the end. */
FRAME void hold(void)
{
    getchar();
    STAY();
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"leak", leak}, {"slow", slow},   {"crash", crash}, {"deep", deep},
                  {"jit", jit},   {"storm", storm}, {"mark", mark},   {"hold", hold}};
    for (int word = 1; word < count; word++)
        for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
            if (strcmp(words[word], scenes[i].name) == 0)
                scenes[i].play();
    return 0;
}
