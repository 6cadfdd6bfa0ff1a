#include "scratch.h"

#include <ftw.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define KEPT_PATHS 8

static char root[256];

static void require(bool succeeded, const char *path)
{
    if (!succeeded) {
        perror(path);
        abort();
    }
}

int scratch_create(void **state)
{
    (void)state;
    const char *parent = getenv("TMPDIR");
    snprintf(root, sizeof root, "%s/sysdrill-test-XXXXXX", parent ? parent : "/tmp");
    return mkdtemp(root) ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

int scratch_remove(void **state)
{
    (void)state;
    return nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_root(void)
{
    return root;
}

const char *scratch_path(const char *format, ...)
{
    static char paths[KEPT_PATHS][PATH_MAX];
    static unsigned next;
    char *path = paths[next++ % KEPT_PATHS];
    size_t start = (size_t)snprintf(path, PATH_MAX, "%s/", root);
    va_list values;
    va_start(values, format);
    vsnprintf(path + start, PATH_MAX - start, format, values);
    va_end(values);
    for (char *slash = strchr(path + start, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    return path;
}

void scratch_write_bytes(const char *path, const void *data, size_t size)
{
    /* Some file systems sync a file that is emptied and written again. */
    remove(path);
    FILE *file = fopen(path, "wb");
    require(file && fwrite(data, 1, size, file) == size && fclose(file) == 0, path);
}

void scratch_write(const char *path, const char *format, ...)
{
    char *text;
    va_list values;
    va_start(values, format);
    int size = vasprintf(&text, format, values);
    va_end(values);
    require(size >= 0, path);
    scratch_write_bytes(path, text, (size_t)size);
    free(text);
}

void scratch_link(const char *path, const char *target)
{
    require(symlink(target, path) == 0, path);
}

char *scratch_read(const char *path, size_t *size)
{
    struct stat status;
    FILE *file = fopen(path, "rb");
    require(file && fstat(fileno(file), &status) == 0, path);
    size_t length = (size_t)status.st_size;
    char *data = calloc(length + 1, 1);
    require(data && fread(data, 1, length, file) == length, path);
    fclose(file);
    if (size)
        *size = length;
    return data;
}
