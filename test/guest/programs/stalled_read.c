/* stalled_read MICROSECONDS: makes one read of /dev/ptmx that takes at least that long, and prints its time.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void wait_until_asleep(pid_t reader)
{
    char path[64];
    char status[512] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", reader);
    int file = open(path, O_RDONLY);
    while (!strstr(status, ") S ")) {
        usleep(20000);
        if (pread(file, status, sizeof status - 1, 0) < 0)
            err(1, "%s", path);
    }
}

int main(int count, char **words)
{
    if (count != 2)
        errx(2, "usage: stalled_read MICROSECONDS");
    int terminal = open("/dev/ptmx", O_RDWR | O_NOCTTY);
    if (terminal < 0 || unlockpt(terminal) != 0)
        err(1, "/dev/ptmx");
    int other_end = open(ptsname(terminal), O_RDWR | O_NOCTTY);
    if (fork() == 0) {
        wait_until_asleep(getppid());
        usleep((useconds_t)atoi(words[1]));
        return write(other_end, "x", 1) != 1;
    }
    char byte;
    long long started = now();
    if (read(terminal, &byte, 1) != 1)
        err(1, "read");
    printf("Stalled for: %lld\n", now() - started);
    return wait(NULL) < 0;
}
