#include "platform.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <syslog.h>
#include <time.h>
#include <unistd.h>

#ifdef __APPLE__
#include <mach-o/dyld.h>
#define SYSLOG_SOCKET "/var/run/syslog"
#else
#define SYSLOG_SOCKET "/dev/log"
#endif

/* sudo and timeout pass on a signal that the process may also get directly, so two are not yet impatience. */
#define SIGNALS_BEFORE_GIVING_UP 3

volatile sig_atomic_t platform_stop_signal;
volatile sig_atomic_t platform_stop_from_terminal;

static void on_stop_signal(int number, siginfo_t *info, void *context)
{
    static volatile sig_atomic_t count;
    (void)context;
    if (++count >= SIGNALS_BEFORE_GIVING_UP) {
        signal(number, SIG_DFL);
        raise(number);
    }
    if (!platform_stop_signal) {
        platform_stop_from_terminal = info->si_code != SI_USER;
        platform_stop_signal = number;
    }
}

/* Caught and not ignored, since the programs that a chisel starts would inherit the ignoring. */
static void on_failed_write(int number)
{
    (void)number;
}

void platform_catch_signals(void)
{
    struct sigaction stop = {.sa_sigaction = on_stop_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigfillset(&stop.sa_mask);
    sigaction(SIGINT, &stop, NULL);
    sigaction(SIGTERM, &stop, NULL);

    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* not under nohup */
        sigaction(SIGHUP, &stop, NULL);

    struct sigaction carry_on = {.sa_handler = on_failed_write, .sa_flags = SA_RESTART};
    sigaction(SIGPIPE, &carry_on, NULL);
    sigaction(SIGXFSZ, &carry_on, NULL);
}

void platform_prepare_streams(void)
{
    /* They already do. */
}

int platform_open_output(const char *path)
{
    return open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY, S_IRUSR | S_IWUSR);
}

bool platform_is_terminal(int descriptor)
{
    return isatty(descriptor);
}

bool platform_reader_has_gone(void)
{
    struct pollfd output = {.fd = STDOUT_FILENO};
    return poll(&output, 1, 0) > 0 && (output.revents & (POLLERR | POLLHUP));
}

bool platform_terminal_size(int *width, int *height)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0)
        return false;
    *width = size.ws_col;
    *height = size.ws_row;
    return true;
}

static bool find_program(char path[PATH_MAX])
{
#ifdef __APPLE__
    char link[PATH_MAX];
    uint32_t size = sizeof link;
    return _NSGetExecutablePath(link, &size) == 0 && realpath(link, path);
#else
    return readlink("/proc/self/exe", path, PATH_MAX - 1) > 0;
#endif
}

const char *platform_program_folder(void)
{
    static char path[PATH_MAX];
    char *slash = find_program(path) ? strrchr(path, '/') : NULL;
    if (!slash)
        return ".";
    *slash = '\0';
    return path;
}

uint64_t platform_monotonic_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * SCAP_NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

bool platform_random(char bytes[PLATFORM_RANDOM_SIZE])
{
    return getentropy(bytes, PLATFORM_RANDOM_SIZE) == 0;
}

bool platform_syslog_open(struct scap_error *error)
{
    if (access(SYSLOG_SOCKET, W_OK) != 0)
        return scap_fail(error, "--syslog cannot reach %s: %s; start a syslog daemon or leave the option out",
                         SYSLOG_SOCKET, strerror(errno));
    openlog("sysdrill", LOG_PID, LOG_USER);
    return true;
}

void platform_syslog(int severity, struct scap_bytes line)
{
    syslog(severity, "%.*s", (int)line.size, line.data);
}
