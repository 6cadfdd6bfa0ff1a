#include "text.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int proc_open_folder(int parent, const char *path)
{
    return openat(parent, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

int proc_open_numbered_folder(int parent, int64_t number)
{
    char name[24];
    snprintf(name, sizeof name, "%" PRId64, number);
    return proc_open_folder(parent, name);
}

int proc_open_top_folder(const char *root, const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", root ? root : "", name);
    return proc_open_folder(AT_FDCWD, path);
}

FILE *proc_open_lines(int folder, const char *path)
{
    int fd = openat(folder, path, O_RDONLY | O_CLOEXEC);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
    if (!file && fd >= 0)
        close(fd);
    return file;
}

size_t proc_read(int folder, const char *path, char *buffer, size_t capacity)
{
    int fd = openat(folder, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    /* These files are made whole for one read, so a second would only find the end. */
    ssize_t size;
    do
        size = read(fd, buffer, capacity);
    while (size < 0 && errno == EINTR);
    close(fd);
    return size > 0 ? (size_t)size : 0;
}

struct scap_bytes proc_read_text(int folder, const char *path, char *buffer, size_t capacity)
{
    size_t size = proc_read(folder, path, buffer, capacity - 1);
    buffer[size] = '\0';
    return (struct scap_bytes){buffer, size};
}

struct scap_bytes proc_read_link(int folder, const char *path, char *buffer, size_t capacity)
{
    ssize_t result = readlinkat(folder, path, buffer, capacity - 1);
    size_t size = result > 0 ? (size_t)result : 0;
    buffer[size] = '\0';
    return (struct scap_bytes){buffer, size};
}

uint64_t proc_namespace(int task, const char *path)
{
    char link[64];
    proc_read_link(task, path, link, sizeof link);
    const char *bracket = strchr(link, '[');
    return bracket ? proc_number(bracket + 1, 10, 0) : 0;
}

const char *proc_value_of(const char *text, const char *key)
{
    for (const char *at = strstr(text, key); at; at = strstr(at + 1, key))
        if (at == text || at[-1] == '\n')
            return at + strlen(key);
    return "";
}

static const char *skip_blanks(const char *text)
{
    while (*text == ' ' || *text == '\t')
        text++;
    return text;
}

const char *proc_skip_words(const char *text, unsigned skipped)
{
    text = skip_blanks(text);
    for (; skipped; skipped--) {
        while (*text && *text != ' ' && *text != '\t' && *text != '\n')
            text++;
        text = skip_blanks(text);
    }
    return text;
}

uint64_t proc_number(const char *text, int base, uint64_t absent)
{
    text = skip_blanks(text);
    bool is_number = base == 16 ? isxdigit((unsigned char)*text) : isdigit((unsigned char)*text);
    return is_number ? strtoull(text, NULL, base) : absent;
}

bool proc_each_number(int parent, const char *path, bool (*visit)(void *context, int folder, int64_t number),
                      void *context)
{
    int folder = proc_open_folder(parent, path);
    if (folder < 0)
        return true;
    DIR *listing = fdopendir(folder);
    if (!listing) {
        close(folder);
        return true;
    }
    bool whole = true;
    for (const struct dirent *entry; whole && (entry = readdir(listing));)
        if (isdigit((unsigned char)entry->d_name[0]))
            whole = visit(context, folder, strtoll(entry->d_name, NULL, 10));
    closedir(listing);
    return whole;
}
