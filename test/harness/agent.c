/*
 * A test guest's process 1. It mounts the root disk, then serves the host over a virtio serial port;
 * channel.py is the other end. It is silent while a command runs, so that it stays out of the captures under
 * test.
 */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum operation {
    PING = 0,          /* also ends the command that is running, as any request does */
    RUN = 1,           /* text: a bash script; data: its standard input */
    GET = 2,           /* text: a path */
    KERNEL_LOG = 3,    /* the records since the last time */
    START_SYSTEMD = 4, /* it becomes process 1, and a child goes on serving */
};

struct request {
    uint64_t id;
    uint64_t operation;
    uint64_t text_size;
    uint64_t data_size;
};

struct reply {
    uint64_t id;
    uint64_t status;
    uint64_t sizes[2];
};

static int port;
static int child_signals;
static int kernel_log;

static void require(bool done, const char *what)
{
    if (!done) {
        perror(what);
        _exit(1);
    }
}

static void wait_for_path(const char *pattern, glob_t *found)
{
    while (glob(pattern, 0, NULL, found) != 0)
        usleep(10000);
}

static void load_boot_modules(void)
{
    glob_t modules;
    if (glob("/modules/*", 0, NULL, &modules) != 0)
        return;
    for (size_t i = 0; i < modules.gl_pathc; i++) {
        int module = open(modules.gl_pathv[i], O_RDONLY);
        if (syscall(SYS_finit_module, module, "", 0) != 0)
            perror(modules.gl_pathv[i]);
        close(module);
    }
    globfree(&modules);
}

static void enter_root_disk(void)
{
    glob_t found;
    require(mount("dev", "/dev", "devtmpfs", 0, NULL) == 0, "mount /dev");
    wait_for_path("/dev/vda", &found);
    globfree(&found);
    require(mount("/dev/vda", "/root", "ext4", MS_NOATIME, NULL) == 0, "mount /dev/vda");
    require(mount("/dev", "/root/dev", NULL, MS_MOVE, NULL) == 0, "move /dev");
    require(chdir("/root") == 0 && mount(".", "/", NULL, MS_MOVE, NULL) == 0 && chroot(".") == 0,
            "switch root");
}

static int open_port(void)
{
    glob_t found;
    int opened;
    wait_for_path("/dev/vport*", &found);
    while ((opened = open(found.gl_pathv[0], O_RDWR | O_CLOEXEC)) < 0)
        usleep(10000);
    globfree(&found);
    return opened;
}

static void receive(void *into, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = read(port, (char *)into + done, size - done);
        require(count >= 0, "read the port");
        if (count == 0) /* the host has not connected yet */
            usleep(10000);
        done += (size_t)count;
    }
}

static void write_all(int to, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = write(to, (const char *)bytes + done, size - done);
        require(count > 0, "write");
        done += (size_t)count;
    }
}

static char chunk[1 << 15];

static size_t next_chunk(uint64_t left)
{
    return left < sizeof chunk ? left : sizeof chunk;
}

static int new_file(const char *name)
{
    int file = memfd_create(name, MFD_CLOEXEC);
    require(file >= 0, "memfd_create");
    return file;
}

/* Appending, so that processes which share it do not write over each other. */
static int new_output(const char *name)
{
    int file = new_file(name);
    fcntl(file, F_SETFL, O_APPEND);
    return file;
}

static int receive_file(uint64_t size)
{
    int file = new_file("stdin");
    for (uint64_t left = size; left > 0; left -= next_chunk(left)) {
        receive(chunk, next_chunk(left));
        write_all(file, chunk, next_chunk(left));
    }
    lseek(file, 0, SEEK_SET);
    return file;
}

/* Sends exactly `size` bytes, even if the file shrinks meanwhile. */
static void send_file(int file, uint64_t size)
{
    for (uint64_t done = 0; done < size; done += next_chunk(size - done)) {
        size_t wanted = next_chunk(size - done);
        if (pread(file, chunk, wanted, (off_t)done) < 0)
            memset(chunk, 0, wanted);
        write_all(port, chunk, wanted);
    }
}

/* Sends and closes up to two files; -1 stands for an empty one. */
static void answer(uint64_t id, int status, int first, int second)
{
    const int files[] = {first, second};
    struct reply reply = {.id = id, .status = (uint64_t)status};
    for (int i = 0; i < 2; i++) {
        struct stat facts;
        if (files[i] >= 0 && fstat(files[i], &facts) == 0)
            reply.sizes[i] = (uint64_t)facts.st_size;
    }
    write_all(port, &reply, sizeof reply);
    for (int i = 0; i < 2; i++) {
        if (files[i] >= 0) {
            send_file(files[i], reply.sizes[i]);
            close(files[i]);
        }
    }
}

/* Reaps orphans until the host speaks, which gives -1, or `command` ends, which gives its status. */
static int wait_for_host_or(pid_t command)
{
    for (;;) {
        struct pollfd watched[] = {{.fd = port, .events = POLLIN}, {.fd = child_signals, .events = POLLIN}};
        poll(watched, 2, -1);
        if (!watched[1].revents)
            return -1;
        struct signalfd_siginfo signal;
        require(read(child_signals, &signal, sizeof signal) > 0, "read signals");
        int result = -1;
        int status;
        for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
            if (ended == command)
                result = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
        }
        if (result >= 0)
            return result;
    }
}

static void become_shell(const char *script, int input, int output, int errors)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setsid();
    dup2(input, STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(errors, STDERR_FILENO);
    /* The script comes from a file, so that its text is in no process's arguments for a filter to match. */
    char path[] = "/run/command-XXXXXX";
    int file = mkstemp(path);
    require(file >= 0, path);
    write_all(file, script, strlen(script));
    close(file);
    execl("/bin/bash", "bash", path, NULL);
    require(false, "/bin/bash");
}

static void run(uint64_t id, const char *script, int input)
{
    int output = new_output("stdout");
    int errors = new_output("stderr");
    pid_t command = fork();
    require(command >= 0, "fork");
    if (command == 0)
        become_shell(script, input, output, errors);
    int status = wait_for_host_or(command);
    if (status < 0) {
        kill(-command, SIGKILL);
        status = 128 + SIGKILL;
    }
    answer(id, status, output, errors);
}

static int new_kernel_records(void)
{
    int records = new_file("log");
    for (;;) {
        ssize_t size = read(kernel_log, chunk, sizeof chunk);
        if (size > 0)
            write_all(records, chunk, (size_t)size);
        else if (errno != EPIPE)
            return records;
    }
}

/* The image's servers are enabled, and this target starts none of them. */
static void leave_to_systemd(void)
{
    pid_t child = fork();
    require(child >= 0, "fork");
    if (child == 0)
        return;
    execl("/lib/systemd/systemd", "systemd", "--unit=basic.target", NULL);
    require(false, "systemd");
}

static void serve(void)
{
    struct request request;
    wait_for_host_or(0);
    receive(&request, sizeof request);
    char *text = calloc(1, request.text_size + 1);
    require(text != NULL, "calloc");
    receive(text, request.text_size);
    int data = receive_file(request.data_size);
    if (request.operation == RUN) {
        run(request.id, text, data);
    } else if (request.operation == GET) {
        int file = open(text, O_RDONLY | O_CLOEXEC);
        answer(request.id, file < 0 ? errno : 0, file, -1);
    } else if (request.operation == START_SYSTEMD) {
        leave_to_systemd();
        answer(request.id, 0, -1, -1);
    } else {
        answer(request.id, 0, request.operation == KERNEL_LOG ? new_kernel_records() : -1, -1);
    }
    close(data);
    free(text);
}

int main(void)
{
    if (getpid() != 1) {
        fputs("agent: this runs only as a test guest's process 1\n", stderr);
        return 1;
    }
    load_boot_modules();
    enter_root_disk();
    require(mount("run", "/run", "tmpfs", 0, "mode=755") == 0, "mount /run");
    port = open_port();
    kernel_log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    require(kernel_log >= 0, "/dev/kmsg");

    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    sigprocmask(SIG_BLOCK, &children, NULL);
    child_signals = signalfd(-1, &children, SFD_CLOEXEC);
    for (;;)
        serve();
}
