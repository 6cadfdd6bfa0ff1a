#include "consumers/flight/folder.h"

#include "consumers/recorder/earlier_files.h"
#include "ground/folders.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* A save is called like flight-2026-03-14T02-07-31.250Z-crash.scap. */
#define SAVE_PREFIX "flight-"
#define DATE_FORMAT "%Y-%m-%dT%H-%M-%S"
#define DRAFT_PREFIX ".flight-draft-"
#define DRAFT_ENDING "XXXXXX"
#define SLUG_LIMIT 48
#define NAME_ROOM 128

static const char *const extensions[] = {
    [SCAP_PLAIN] = ".scap", [SCAP_GZIP] = ".scap.gz", [SCAP_ZSTD] = ".scap.zst"};

static void join(char path[FOLDER_PATH_SIZE], const char *folder, const char *name)
{
    snprintf(path, FOLDER_PATH_SIZE, "%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", name);
}

static bool make_folder(const char *folder, struct scap_error *error)
{
    if (strlen(folder) > FOLDER_PATH_SIZE - NAME_ROOM)
        return scap_fail(error, "the folder's name is longer than %d bytes", FOLDER_PATH_SIZE - NAME_ROOM);
    return make_folders(folder, error);
}

/* A recorder holds a lock on its draft. */
static void delete_if_abandoned(void *context, const char *path, const char *ending)
{
    (void)context;
    int descriptor = strlen(ending) == strlen(DRAFT_ENDING) ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return;
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0)
        unlink(path);
    close(descriptor);
}

bool folder_prepare(const char *folder, struct scap_error *error)
{
    if (!make_folder(folder, error))
        return false;
    char pattern[FOLDER_PATH_SIZE];
    join(pattern, folder, DRAFT_PREFIX);
    earlier_files_visit(pattern, false, delete_if_abandoned, NULL);
    return true;
}

bool draft_create(struct draft *draft, const char *folder, struct scap_error *error)
{
    if (!make_folder(folder, error))
        return false;
    join(draft->path, folder, DRAFT_PREFIX DRAFT_ENDING);
    if ((draft->descriptor = mkostemp(draft->path, O_CLOEXEC)) < 0)
        return scap_fail(error, "cannot make a file in %s: %s", folder, strerror(errno));
    flock(draft->descriptor, LOCK_EX);
    return true;
}

void draft_discard(struct draft *draft)
{
    unlink(draft->path);
    close(draft->descriptor);
}

static bool is_slug_character(char character)
{
    return (unsigned char)character < 0x80 && (isalnum((unsigned char)character) || character == '_');
}

/* The trigger's words, joined by hyphens. */
static void make_slug(char slug[SLUG_LIMIT + 1], const char *trigger)
{
    size_t size = 0;
    for (; *trigger && size < SLUG_LIMIT; trigger++)
        if (is_slug_character(*trigger))
            slug[size++] = *trigger;
        else if (size && slug[size - 1] != '-')
            slug[size++] = '-';
    slug[size - (size && slug[size - 1] == '-')] = '\0';
}

static void choose_name(char path[FOLDER_PATH_SIZE], const struct sinsp_recorder_options *recording,
                        uint64_t time, const char *trigger)
{
    char date[32], slug[SLUG_LIMIT + 1], name[NAME_ROOM], number[16] = "";
    time_t seconds = (time_t)(time / SCAP_NS_PER_SECOND);
    strftime(date, sizeof date, DATE_FORMAT, gmtime_r(&seconds, &(struct tm){0}));
    make_slug(slug, trigger);
    for (unsigned attempt = 2;; attempt++) {
        snprintf(name, sizeof name, SAVE_PREFIX "%s.%03uZ-%s%s%s", date,
                 (unsigned)(time % SCAP_NS_PER_SECOND / 1000000), slug, number,
                 extensions[recording->compression]);
        join(path, recording->path, name);
        if (lstat(path, &(struct stat){0}) != 0)
            return;
        snprintf(number, sizeof number, "-%u", attempt);
    }
}

bool draft_publish(struct draft *draft, const struct sinsp_recorder_options *recording, uint64_t time,
                   const char *trigger, uint64_t *size, struct scap_error *error)
{
    char path[FOLDER_PATH_SIZE];
    struct stat status;
    /* The machine may be about to crash, and must not come back with the name and not the contents. */
    bool is_whole = fsync(draft->descriptor) == 0 && fstat(draft->descriptor, &status) == 0;
    if (is_whole)
        choose_name(path, recording, time, trigger);
    if (!is_whole || rename(draft->path, path) != 0) {
        scap_fail(error, "cannot finish a file in %s: %s", recording->path, strerror(errno));
        draft_discard(draft);
        return false;
    }
    close(draft->descriptor);
    earlier_files_stamp(path);
    memcpy(draft->path, path, sizeof path);
    *size = (uint64_t)status.st_size;
    return true;
}

struct pruning {
    const struct sinsp_recorder_options *recording;
    const char *newest;
    uint64_t count, size, size_limit;
};

/* `ending` follows the prefix. A save that somebody has renamed, as to keep it, no longer counts. */
static bool is_name_of_save(const char *ending)
{
    const char *rest = strptime(ending, DATE_FORMAT, &(struct tm){0});
    if (!rest || *rest != '.' || strspn(rest + 1, "0123456789") != 3 || strncmp(rest + 4, "Z-", 2) != 0)
        return false;
    for (rest += 6; is_slug_character(*rest) || *rest == '-';)
        rest++;
    for (size_t i = 0; i < sizeof extensions / sizeof *extensions; i++)
        if (strcmp(rest, extensions[i]) == 0)
            return true;
    return false;
}

static bool is_save(const struct pruning *pruning, const char *path, const char *ending, struct stat *status)
{
    if (!is_name_of_save(ending) || lstat(path, status) != 0)
        return false;
    struct stat input;
    for (const char *const *each = pruning->recording->inputs; each && *each; each++)
        if (stat(*each, &input) == 0 && input.st_dev == status->st_dev && input.st_ino == status->st_ino)
            return false;
    return earlier_file_is_capture(path);
}

static bool is_over_limits(const struct pruning *pruning)
{
    uint32_t count_limit = pruning->recording->file_limit;
    return pruning->size > pruning->size_limit || (count_limit && pruning->count > count_limit);
}

static void count_save(void *context, const char *path, const char *ending)
{
    struct pruning *pruning = context;
    struct stat status;
    if (is_save(pruning, path, ending, &status)) {
        pruning->count++;
        pruning->size += (uint64_t)status.st_size;
    }
}

static void delete_if_over(void *context, const char *path, const char *ending)
{
    struct pruning *pruning = context;
    struct stat status;
    if (is_over_limits(pruning) && strcmp(path, pruning->newest) != 0 &&
        is_save(pruning, path, ending, &status) && unlink(path) == 0) {
        pruning->count -= pruning->count > 0;
        pruning->size -= (uint64_t)status.st_size < pruning->size ? (uint64_t)status.st_size : pruning->size;
    }
}

void folder_prune(const struct sinsp_recorder_options *recording, uint64_t size_limit, const char *newest)
{
    struct pruning pruning = {.recording = recording, .newest = newest, .size_limit = size_limit};
    char pattern[FOLDER_PATH_SIZE];
    join(pattern, recording->path, SAVE_PREFIX);
    earlier_files_visit(pattern, false, count_save, &pruning);
    if (is_over_limits(&pruning))
        earlier_files_visit(pattern, false, delete_if_over, &pruning);
}
