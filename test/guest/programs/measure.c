/*
 * The benchmark's workloads and its stopwatch. It prints nanoseconds, which under icount are instructions.
 *
 *   measure busy LOOP CALLS       all that the one CPU did for the loop, a tracer's backlog included
 *   measure busy run COMMAND...   the same for a command
 *   measure settle                waits until the CPU has been idle for a while
 *   measure wall LOOP CALLS PACE  elapsed time, starting a call at most every PACE nanoseconds
 *
 * LOOP is getppid, read-write or open-close.
 */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Longer than either tracer sleeps between looks at its rings. */
#define QUIET_NANOSECONDS 50000000LL
#define MOST_QUIET_PERIODS 2000

static int zero;
static int null;

/* Each step makes two calls. */
typedef void step(void);

static void getppid_step(void)
{
    syscall(SYS_getppid);
    syscall(SYS_getppid);
}

static void read_write_step(void)
{
    char bytes[64];
    if (read(zero, bytes, sizeof bytes) < 0 || write(null, bytes, sizeof bytes) < 0)
        err(1, "read or write");
}

static void open_close_step(void)
{
    if (close(open("/dev/null", O_RDONLY)) != 0)
        err(1, "open or close");
}

static step *step_named(const char *name)
{
    zero = open("/dev/zero", O_RDONLY);
    null = open("/dev/null", O_WRONLY);
    if (strcmp(name, "getppid") == 0)
        return getppid_step;
    if (strcmp(name, "read-write") == 0)
        return read_write_step;
    if (strcmp(name, "open-close") == 0)
        return open_close_step;
    errx(2, "no loop is named %s", name);
}

static long long read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void run_loop(step *next, long calls, long pace)
{
    long long started = read_clock(CLOCK_MONOTONIC);
    for (long made = 0; made < calls; made += 2) {
        while (pace && read_clock(CLOCK_MONOTONIC) < started + made * pace)
            continue;
        next();
    }
}

static void run_command(char **command)
{
    pid_t child = fork();
    if (child == 0) {
        dup2(STDERR_FILENO, STDOUT_FILENO);
        execvp(command[0], command);
        err(127, "%s", command[0]);
    }
    int status;
    if (waitpid(child, &status, 0) < 0 || status != 0)
        errx(1, "%s failed", command[0]);
}

static clockid_t idle_clock;

/* A child takes up the time that nothing else wants. Busy time is then elapsed time less the child's. */
static void start_idle_clock(void)
{
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        for (;;)
            __asm__ volatile(".rept 256; nop; .endr"); /* a long block is quick to emulate */
    }
    if (child < 0 || sched_setscheduler(child, SCHED_IDLE, &(struct sched_param){0}) != 0 ||
        clock_getcpuclockid(child, &idle_clock) != 0)
        errx(1, "cannot start the idle process");
}

static long long busy_time(void)
{
    return read_clock(CLOCK_MONOTONIC) - read_clock(idle_clock);
}

static void wait_for_quiet_periods(int wanted)
{
    for (int quiet = 0, periods = 0; quiet < wanted; periods++) {
        if (periods == MOST_QUIET_PERIODS)
            errx(1, "the CPU never became idle");
        long long before = busy_time();
        nanosleep(&(struct timespec){.tv_nsec = QUIET_NANOSECONDS}, NULL);
        quiet = busy_time() - before < QUIET_NANOSECONDS / 20 ? quiet + 1 : 0;
    }
}

static long long measure_busy(char **work)
{
    step *next = strcmp(work[0], "run") == 0 ? NULL : step_named(work[0]);
    start_idle_clock();
    if (next)
        run_loop(next, 1000, 0);
    wait_for_quiet_periods(2);
    long long before = busy_time();
    if (next)
        run_loop(next, atol(work[1]), 0);
    else
        run_command(work + 1);
    wait_for_quiet_periods(2);
    return busy_time() - before;
}

static long long measure_wall(char **work)
{
    step *next = step_named(work[0]);
    long long before = read_clock(CLOCK_MONOTONIC);
    run_loop(next, atol(work[1]), atol(work[2]));
    return read_clock(CLOCK_MONOTONIC) - before;
}

int main(int count, char **words)
{
    if (count == 2 && strcmp(words[1], "settle") == 0) {
        start_idle_clock();
        wait_for_quiet_periods(10);
    } else if (count >= 4 && strcmp(words[1], "busy") == 0) {
        printf("%lld\n", measure_busy(words + 2));
    } else if (count == 5 && strcmp(words[1], "wall") == 0) {
        printf("%lld\n", measure_wall(words + 2));
    } else {
        errx(2, "usage: measure busy LOOP CALLS | busy run COMMAND... | settle | wall LOOP CALLS PACE");
    }
    return 0;
}
