#include "consumers/recorder/earlier_files.h"

#include <scap/scap.h>

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

#ifdef __APPLE__
#define st_mtim st_mtimespec
#endif

struct found_file {
    struct timespec changed;
    char *path;
    const char *ending;
};

static int compare_ages(const void *one, const void *other)
{
    const struct found_file *a = one, *b = other;
    if (a->changed.tv_sec != b->changed.tv_sec)
        return a->changed.tv_sec < b->changed.tv_sec ? -1 : 1;
    if (a->changed.tv_nsec != b->changed.tv_nsec)
        return a->changed.tv_nsec < b->changed.tv_nsec ? -1 : 1;
    return strcmp(a->path, b->path);
}

static const char *after_pattern(const char *path, const char *pattern, bool is_dated)
{
    if (is_dated)
        return strptime(path, pattern, &(struct tm){0});
    return strncmp(path, pattern, strlen(pattern)) == 0 ? path + strlen(pattern) : NULL;
}

bool earlier_file_is_capture(const char *path)
{
    struct scap_error ignored;
    struct scap *scap = scap_open_file(path, &ignored);
    struct scap_event event;
    size_t count;
    bool opens = scap && scap_next(scap, &event, 1, &count, &ignored) == SCAP_SNAPSHOT;
    scap_close(scap);
    return opens;
}

void earlier_files_visit(const char *pattern, bool is_dated, earlier_file_visitor *visit, void *context)
{
    const char *slash = strrchr(pattern, '/');
    int folder_size = slash ? (int)(slash - pattern) + 1 : 0;
    char folder[FILENAME_MAX];
    snprintf(folder, sizeof folder, "%.*s.", folder_size, pattern);
    struct dirent **entries;
    int entry_count = scandir(folder, &entries, NULL, NULL);
    if (entry_count < 0)
        return;

    struct found_file *files = calloc((size_t)entry_count + 1, sizeof *files);
    size_t count = 0;
    for (int i = 0; i < entry_count; free(entries[i++])) {
        char *path;
        if (!files || asprintf(&path, "%.*s%s", folder_size, pattern, entries[i]->d_name) < 0)
            continue;
        const char *ending = after_pattern(path, pattern, is_dated);
        struct stat status;
        if (ending && lstat(path, &status) == 0 && S_ISREG(status.st_mode) &&
            (!is_dated || earlier_file_is_capture(path)))
            files[count++] = (struct found_file){status.st_mtim, path, ending};
        else
            free(path);
    }
    free(entries);
    if (count)
        qsort(files, count, sizeof *files, compare_ages);
    for (size_t i = 0; i < count; free(files[i++].path))
        visit(context, files[i].path, files[i].ending);
    free(files);
}

void earlier_files_stamp(const char *path)
{
    struct timespec times[2] = {{.tv_nsec = UTIME_OMIT}};
    clock_gettime(CLOCK_REALTIME, &times[1]);
    utimensat(AT_FDCWD, path, times, 0);
}
