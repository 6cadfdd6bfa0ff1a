#include "command.h"

#include "output.h"
#include "platform.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    STATUS_NOT_EXECUTABLE = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNAL_BASE = 128,
};

/* How long a command may take over a stop signal before it is left to itself. */
#define GRACE_NS (2 * SCAP_NS_PER_SECOND)
#define POLL_NS 10000000

/* 0, or the errno that exec would give. */
static int check_program(const char *path)
{
    struct stat file;
    if (stat(path, &file) != 0)
        return errno;
    if (S_ISDIR(file.st_mode))
        return EISDIR;
    return access(path, X_OK) == 0 ? 0 : errno;
}

/* Searched here and not by exec, so that the trace starts with the one exec that works. */
static int find_program(const char *name, char path[PATH_MAX])
{
    if (strchr(name, '/'))
        return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX ? check_program(path) : ENAMETOOLONG;

    const char *folders = getenv("PATH");
    int failure = ENOENT;
    for (folders = folders ? folders : "/usr/local/bin:/usr/bin:/bin";; folders++) {
        int size = (int)strcspn(folders, ":");
        if (snprintf(path, PATH_MAX, "%.*s/%s", size ? size : 1, size ? folders : ".", name) < PATH_MAX) {
            int problem = check_program(path);
            if (!problem)
                return 0;
            if (problem == EACCES)
                failure = problem;
        }
        folders += size;
        if (!*folders)
            return failure;
    }
}

static int status_of_failure(int failure)
{
    return failure == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE;
}

static _Noreturn void run_when_released(int gate, const char *path, char *const *words)
{
    char go;
    ssize_t got;
    while ((got = read(gate, &go, 1)) < 0 && errno == EINTR)
        continue;
    if (got != 1)
        _exit(0);
    execvp(path, words); /* unlike execv, it gives a script with no #! line to the shell */
    int failure = errno;
    output_message("cannot run %s: %s", path, strerror(failure));
    _exit(status_of_failure(failure));
}

bool command_prepare(struct command *command, char *const *words, bool stdout_is_taken,
                     struct scap_error *error)
{
    char path[PATH_MAX];
    int failure = find_program(words[0], path);
    if (failure) {
        command->status = status_of_failure(failure);
        return scap_fail(error, "cannot run %s: %s; --run takes a program, so give shell text to sh -c",
                         words[0], failure == ENOENT ? "command not found" : strerror(failure));
    }

    int gate[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) != 0)
        return scap_fail(error, "cannot start %s: %s", words[0], strerror(errno));
    output_flush();
    signal(SIGCHLD, SIG_DFL); /* if it was inherited as ignored, the status would be lost */
    pid_t pid = fork();
    if (pid == 0) {
        close(gate[1]);
        if (stdout_is_taken)
            dup2(STDERR_FILENO, STDOUT_FILENO);
        run_when_released(gate[0], path, words);
    }
    failure = errno;
    close(gate[0]);
    if (pid < 0) {
        close(gate[1]);
        return scap_fail(error, "cannot start %s: %s", words[0], strerror(failure));
    }
    *command = (struct command){.pid = pid, .gate = gate[1]};
    return true;
}

void command_release(struct command *command)
{
    if (command->pid)
        command->released = send(command->gate, "", 1, MSG_NOSIGNAL) == 1;
}

static bool has_ended(struct command *command)
{
    int status = 0;
    pid_t ended = waitpid((pid_t)command->pid, &status, WNOHANG);
    if (ended > 0)
        command->status = WIFSIGNALED(status) ? STATUS_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
    return ended != 0;
}

void command_finish(struct command *command)
{
    if (!command->pid)
        return;
    shutdown(command->gate, SHUT_RDWR);
    close(command->gate);

    uint64_t give_up_at = 0;
    while (!has_ended(command)) {
        if (platform_stop_signal && !give_up_at) {
            if (!platform_stop_from_terminal)
                kill((pid_t)command->pid, platform_stop_signal);
            give_up_at = platform_monotonic_ns() + GRACE_NS;
        }
        if (give_up_at && platform_monotonic_ns() >= give_up_at) {
            output_message("the command outlived the signal, and goes on untraced as pid %d",
                           (int)command->pid);
            break;
        }
        nanosleep(&(struct timespec){.tv_nsec = POLL_NS}, NULL);
    }
    command->pid = 0;
}
