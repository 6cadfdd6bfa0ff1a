#include "descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define OWNER_ONLY 0600
#define TRANSFER_LIMIT ((size_t)1 << 30) /* Windows counts in an int */

#ifdef _WIN32
#include <io.h>
#include <windows.h>

#define READ_FLAGS (O_RDONLY | O_BINARY | O_NOINHERIT)
#define WRITE_FLAGS (O_WRONLY | O_CREAT | O_BINARY | O_NOINHERIT)

static int standard_stream(int fd)
{
    _setmode(fd, O_BINARY);
    return fd;
}

static bool is_terminal(int fd)
{
    DWORD mode;
    return GetConsoleMode((HANDLE)_get_osfhandle(fd), &mode);
}

/* A file takes the access list of its folder. */
static bool keep_from_others(int fd)
{
    (void)fd;
    return true;
}

static bool wait_for_room(int fd)
{
    (void)fd;
    return false;
}

bool descriptor_wait(const struct descriptor *file, int milliseconds)
{
    DWORD ready = 0;
    if (file->is_regular || !PeekNamedPipe((HANDLE)_get_osfhandle(file->fd), NULL, 0, NULL, &ready, NULL))
        return true;
    if (!ready)
        Sleep((DWORD)milliseconds);
    return ready > 0;
}
#else
#include <poll.h>

/* Without O_NONBLOCK, opening a named pipe would wait for its writer. */
#define READ_FLAGS (O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK)
#define WRITE_FLAGS (O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY)

static int standard_stream(int fd)
{
    return fd;
}

static bool is_terminal(int fd)
{
    return isatty(fd);
}

static bool keep_from_others(int fd)
{
    struct stat status;
    if (fchmod(fd, OWNER_ONLY) == 0)
        return true;
    /* Refused to the owner too: a file system without modes, such as FAT. */
    return fstat(fd, &status) == 0 && (status.st_uid == geteuid() || geteuid() == 0);
}

static bool wait_for_room(int fd)
{
    struct pollfd watch = {.fd = fd, .events = POLLOUT};
    return poll(&watch, 1, -1) >= 0 || errno == EINTR;
}

bool descriptor_wait(const struct descriptor *file, int milliseconds)
{
    struct pollfd watch = {.fd = file->fd, .events = POLLIN};
    return file->is_regular || poll(&watch, 1, milliseconds) > 0;
}
#endif

static bool abandon(struct descriptor *file)
{
    descriptor_close(file);
    return false;
}

static bool begin(struct descriptor *file, const char *path, bool writing, struct scap_error *error)
{
    *file = (struct descriptor){.is_standard = strcmp(path, "-") == 0};
    const char *name = path;
    if (file->is_standard) {
        name = writing ? "standard output" : "standard input";
        file->fd = standard_stream(writing ? STDOUT_FILENO : STDIN_FILENO);
    } else {
        file->fd = open(path, writing ? WRITE_FLAGS : READ_FLAGS, OWNER_ONLY);
    }

    struct stat status;
    if (file->fd < 0 || fstat(file->fd, &status) != 0 || !(file->name = strdup(name))) {
        scap_fail(error, "cannot %s %s: %s", writing ? "create" : "open", name, strerror(errno));
        return abandon(file);
    }
    if (S_ISDIR(status.st_mode)) {
        scap_fail(error, "%s is a directory: name a capture file", name);
        return abandon(file);
    }
    if (is_terminal(file->fd)) {
        scap_fail(error, "%s is a terminal, and a capture is binary: use a file or a pipe", name);
        return abandon(file);
    }
    file->is_regular = S_ISREG(status.st_mode);
    file->size = file->is_regular ? (uint64_t)status.st_size : 0;
    return true;
}

bool descriptor_open(struct descriptor *file, const char *path, struct scap_error *error)
{
    return begin(file, path, false, error);
}

bool descriptor_create(struct descriptor *file, const char *path, struct scap_error *error)
{
    if (!begin(file, path, true, error))
        return false;
    if (file->is_standard || !file->is_regular)
        return true;
    /* Emptied last, so that a refusal loses nothing. */
    if (!keep_from_others(file->fd)) {
        scap_fail(error, "cannot make %s private, as it belongs to another user: choose another name", path);
        return abandon(file);
    }
    if (!descriptor_truncate(file, 0)) {
        scap_fail(error, "cannot empty %s: %s", path, strerror(errno));
        return abandon(file);
    }
    return true;
}

bool descriptor_close(struct descriptor *file)
{
    free(file->name);
    file->name = NULL;
    return file->is_standard || file->fd < 0 || close(file->fd) == 0 || errno == EINTR;
}

ptrdiff_t descriptor_read(const struct descriptor *file, void *to, size_t size)
{
    return read(file->fd, to, size < TRANSFER_LIMIT ? size : TRANSFER_LIMIT);
}

size_t descriptor_write(const struct descriptor *file, const void *data, size_t size)
{
    size_t done = 0;
    while (done < size) {
        size_t left = size - done;
        ptrdiff_t written =
            write(file->fd, (const char *)data + done, left < TRANSFER_LIMIT ? left : TRANSFER_LIMIT);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR && !(errno == EAGAIN && wait_for_room(file->fd)))
            break;
    }
    return done;
}

bool descriptor_truncate(const struct descriptor *file, uint64_t size)
{
    return file->is_regular && !file->is_standard && ftruncate(file->fd, (off_t)size) == 0;
}
