/*
 * The calls_ programs make raw system calls and print the lines that a tracer should show for them:
 *
 *     CALL(read, FILE_FD, buffer, 5);
 *     SHOWS("read fd=10 size=5 < res=5 data=hello | size=5");
 *
 * That is the event's name, its enter's parameters, its exit's, and any fields of the exit that are not part
 * of its line. `$` is the call's result, `*` any word and `**` any text. What a descriptor refers to is left
 * out. test_calls.py finds the events by a numbered call that comes just before each.
 *
 * SHOWS("getpgid(0) = $") states the call's --strace line instead, without its duration.
 */
#ifndef CALLS_H
#define CALLS_H

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* Numbers that are newer than some C libraries. They are the same on every machine. */
#ifndef SYS_fchmodat2
#define SYS_fchmodat2 452
#endif
#ifndef SYS_setxattrat
#define SYS_setxattrat 463
#define SYS_getxattrat 464
#define SYS_listxattrat 465
#define SYS_removexattrat 466
#endif
#ifndef SYS_open_tree_attr
#define SYS_open_tree_attr 467
#endif

#define FOLDER "/tmp/calls"
#define FILE_FD 10   /* FOLDER/file, which holds "hello, world" */
#define FOLDER_FD 11 /* FOLDER */
#define CLOSED_FD 99
#define BAD_POINTER 8

/* An int argument, with junk in the half of the register that the kernel ignores. */
#define JUNK(value) ((long)(0xdead00000000ULL | (uint32_t)(value)))

/* A 64-bit argument, which takes two registers in a 32-bit program. */
#ifdef __i386__
#define WIDE(value) (long)(uint32_t)(value), (long)((uint64_t)(value) >> 32)
#else
#define WIDE(value) (value)
#endif

static const char *last_call;
static long last_result;
static int marker;

static inline void require(int holds, const char *what)
{
    if (!holds) {
        perror(what);
        exit(1);
    }
}
#define REQUIRE(condition) require(condition, #condition)

static inline long make_call(const char *name, long number, long a, long b, long c, long d, long e, long f)
{
    syscall(SYS_sched_get_priority_max, 1000 + ++marker);
    last_call = name;
    last_result = syscall(number, a, b, c, d, e, f);
    if (last_result == -1)
        last_result = -errno;
    return last_result;
}

#define SIX_LONGS(a, b, c, d, e, f, ...) (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f)
#define ARGUMENTS(...) SIX_LONGS(__VA_ARGS__ __VA_OPT__(, ) 0, 0, 0, 0, 0, 0, 0)
#define CALL(name, ...) make_call(#name, SYS_##name, ARGUMENTS(__VA_ARGS__))

__attribute__((format(printf, 5, 6))) static inline void expect(long tid, int number, const char *call,
                                                                long result, const char *format, ...)
{
    va_list values;
    printf("%ld %d %zu:%s %ld", tid, number, 8 * sizeof(long), call, result);
    if (result < 0 && result > -4096)
        printf("(%s)", strerrorname_np((int)-result));
    putchar(' ');
    va_start(values, format);
    vprintf(format, values);
    va_end(values);
    putchar('\n');
}

#define SHOWS(...) expect(gettid(), marker, last_call, last_result, __VA_ARGS__)

/* Before a call that does not return. */
#define WILL_SHOW(name, ...) (expect(gettid(), marker + 1, #name, 0, __VA_ARGS__), fflush(stdout))

/* One line, starting with its direction, that a thread should have somewhere. */
#define THREAD_SHOWS(tid, ...) expect(tid, 0, "", 0, __VA_ARGS__)

/* Closes what the last call made, so that the next new descriptor is 3 again. */
static inline void close_result(void)
{
    if (last_result >= 0)
        close((int)last_result);
}

static inline void move_descriptor(int from, int to)
{
    REQUIRE(from >= 0 && dup2(from, to) == to && close(from) == 0);
}

/* A tracer cannot read a page that nobody has touched, and most arguments here are constants. */
static inline void touch_all_pages(void)
{
    REQUIRE(mlockall(MCL_CURRENT) == 0 && munlockall() == 0);
}

/* For calls that change the process for good. */
static inline pid_t start_child(void (*work)(void))
{
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        touch_all_pages();
        work();
        exit(0);
    }
    return child;
}

static inline void in_child(void (*work)(void))
{
    int status;
    REQUIRE(waitpid(start_child(work), &status, 0) > 0 && status == 0);
}

/* Moves to a file system of the program's own. */
static inline void start_calls(void)
{
    touch_all_pages();
    closefrom(3);
    umask(0);
    mkdir(FOLDER, 0777);
    REQUIRE(unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0);
    REQUIRE(mount("calls", FOLDER, "tmpfs", 0, NULL) == 0 && chdir(FOLDER) == 0);
    move_descriptor(open("file", O_RDWR | O_CREAT, 0644), FILE_FD);
    move_descriptor(open(".", O_RDONLY), FOLDER_FD);
    REQUIRE(pwrite(FILE_FD, "hello, world", 12, 0) == 12);
}

#endif
