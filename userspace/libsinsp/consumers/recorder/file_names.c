#include "consumers/recorder/file_names.h"

#include "consumers/recorder/earlier_files.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define NAME_SIZE 4096
#define INDEX_ROOM 48

struct input {
    char *path;
    struct stat status;
};

struct dated_file {
    struct dated_file *next;
    char name[];
};

struct file_names {
    char *pattern;
    bool by_time, by_amount, is_dated;
    int index_width;
    uint32_t file_limit;
    struct input *inputs;
    size_t input_count;

    uint64_t period, index;
    bool has_named;
    uint64_t latest_time; /* that a period has started at */
    bool spares_existing; /* an earlier run's file may have the first dated name */
    char period_name[NAME_SIZE];
    char name[NAME_SIZE + INDEX_ROOM];
    struct dated_file *oldest; /* the ring of dated files */
};

static bool is_standard_stream(const char *path)
{
    return !strcmp(path, "-");
}

static bool look_at(const char *path, int standard_stream, struct stat *status)
{
    int failed = is_standard_stream(path) ? fstat(standard_stream, status) : stat(path, status);
    return !failed && S_ISREG(status->st_mode);
}

/* Windows has no inode numbers, and there a file with the same size and times has to count as the same. */
static bool is_same_file(const struct stat *a, const struct stat *b)
{
    if (a->st_dev != b->st_dev || a->st_ino != b->st_ino)
        return false;
    return a->st_ino ||
           (a->st_size == b->st_size && a->st_mtime == b->st_mtime && a->st_ctime == b->st_ctime);
}

static bool spares_inputs(const struct file_names *names, const char *path, struct scap_error *error)
{
    struct stat status;
    if (!look_at(path, STDOUT_FILENO, &status))
        return true;
    for (size_t i = 0; i < names->input_count; i++) {
        if (is_same_file(&status, &names->inputs[i].status))
            return scap_fail(error, "writing %s would destroy the input %s: give the output another name",
                             path, names->inputs[i].path);
    }
    return true;
}

static bool note_inputs(struct file_names *names, const char *const *paths)
{
    size_t count = 0;
    while (paths && paths[count])
        count++;
    if (!(names->inputs = calloc(count + 1, sizeof *names->inputs)))
        return false;
    for (size_t i = 0; i < count; i++) {
        struct input *input = &names->inputs[names->input_count];
        if (!look_at(paths[i], STDIN_FILENO, &input->status))
            continue;
        if (!(input->path = strdup(paths[i])))
            return false;
        names->input_count++;
    }
    return true;
}

struct file_names *file_names_new(const struct sinsp_recorder_options *options, struct scap_error *error)
{
    bool by_amount = options->rotate_bytes || options->rotate_events;
    if (is_standard_stream(options->path) && (by_amount || options->rotate_seconds)) {
        scap_fail(error, "standard output cannot be rotated: write to a file");
        return NULL;
    }
    struct file_names *names = calloc(1, sizeof *names);
    if (!names || !(names->pattern = strdup(options->path)) || !note_inputs(names, options->inputs)) {
        file_names_free(names);
        scap_fail(error, "out of memory");
        return NULL;
    }
    names->by_amount = by_amount;
    names->by_time = options->rotate_seconds;
    names->is_dated = names->by_time && strchr(options->path, '%');
    names->file_limit = options->file_limit;
    if (options->rotate_bytes && options->file_limit)
        names->index_width = snprintf(NULL, 0, "%" PRIu32, options->file_limit);
    return names;
}

void file_names_free(struct file_names *names)
{
    if (!names)
        return;
    if (names->has_named && (names->by_time || names->by_amount))
        earlier_files_stamp(names->name);
    for (size_t i = 0; i < names->input_count; i++)
        free(names->inputs[i].path);
    for (struct dated_file *file; (file = names->oldest); free(file))
        names->oldest = file->next;
    free(names->inputs);
    free(names->pattern);
    free(names);
}

static bool spell_date(const char *pattern, uint64_t time, char name[NAME_SIZE])
{
    time_t seconds = (time_t)(time / SCAP_NS_PER_SECOND);
    const struct tm *local = localtime(&seconds);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    return local && strftime(name, NAME_SIZE, pattern, local);
#pragma GCC diagnostic pop
}

bool file_names_would_differ(const struct file_names *names, uint64_t time)
{
    char name[NAME_SIZE];
    return !names->is_dated || !spell_date(names->pattern, time, name) ||
           strcmp(name, names->period_name) != 0;
}

static uint64_t wrapped(const struct file_names *names, uint64_t index)
{
    return names->file_limit ? index % names->file_limit : index;
}

static bool name_period(struct file_names *names, uint64_t time)
{
    if (names->is_dated)
        return spell_date(names->pattern, time, names->period_name);
    int size = names->by_time ? snprintf(names->period_name, NAME_SIZE, "%s%" PRIu64, names->pattern,
                                         wrapped(names, names->period))
                              : snprintf(names->period_name, NAME_SIZE, "%s", names->pattern);
    return size > 0 && size < NAME_SIZE;
}

/* Puts a name last in the ring of dated files. */
static bool add_to_ring(struct file_names *names, const char *name)
{
    struct dated_file **link = &names->oldest;
    for (struct dated_file *file; (file = *link);) {
        if (strcmp(file->name, name) != 0) {
            link = &file->next;
        } else {
            *link = file->next;
            free(file);
        }
    }
    size_t size = strlen(name) + 1;
    if (!(*link = calloc(1, sizeof **link + size)))
        return false;
    memcpy((*link)->name, name, size);
    return true;
}

/* Deletes the files that no longer fit. */
static void trim_ring(struct file_names *names)
{
    size_t count = 0;
    for (const struct dated_file *file = names->oldest; file; file = file->next)
        count++;
    for (struct dated_file *file; count > names->file_limit && (file = names->oldest); count--) {
        names->oldest = file->next;
        remove(file->name);
        free(file);
    }
}

static void take_in_dated_file(void *context, const char *name, const char *ending)
{
    struct file_names *names = context;
    if (!ending[strspn(ending, ".0123456789")] && spares_inputs(names, name, NULL))
        add_to_ring(names, name);
}

/* They come oldest first, so the newest has the last word. */
static void go_on_after(void *context, const char *name, const char *ending)
{
    struct file_names *names = context;
    (void)name;
    size_t digits = strspn(ending, "0123456789");
    size_t index_digits =
        names->by_time && names->by_amount ? (names->index_width ? (size_t)names->index_width : 1) : 0;
    /* Where the name has both numbers, a period is known by its file 0. */
    if (ending[digits] || digits <= index_digits || digits > 18 ||
        strspn(ending + digits - index_digits, "0") != index_digits)
        return;
    uint64_t number = strtoull(ending, NULL, 10);
    for (size_t i = 0; i < index_digits; i++)
        number /= 10;
    if (!names->file_limit || number < names->file_limit)
        *(names->by_time ? &names->period : &names->index) = number + 1;
}

void file_names_resume(struct file_names *names, bool is_live)
{
    if (!(names->by_time || names->by_amount) || !(is_live || names->file_limit))
        return;
    names->spares_existing = names->is_dated;
    if (!names->is_dated)
        earlier_files_visit(names->pattern, false, go_on_after, names);
    else if (names->file_limit)
        earlier_files_visit(names->pattern, true, take_in_dated_file, names);
}

/* A date comes again after a restart, or a clock that was set back. Its file is then not the oldest of a
 * ring. */
static void avoid_existing_file(struct file_names *names)
{
    size_t size = strlen(names->name);
    struct stat status;
    for (unsigned copy = 1; stat(names->name, &status) == 0 && S_ISREG(status.st_mode); copy++)
        snprintf(names->name + size, sizeof names->name - size, ".%u", copy);
}

const char *file_names_next(struct file_names *names, enum rotation cause, uint64_t time,
                            struct scap_error *error)
{
    if (names->has_named)
        earlier_files_stamp(names->name);
    names->period += cause == ROTATION_TIME;
    if (cause != ROTATION_NONE)
        names->index = cause == ROTATION_FULL ? names->index + 1 : 0;
    if (cause == ROTATION_TIME)
        names->spares_existing = names->is_dated && time <= names->latest_time;
    if (cause != ROTATION_FULL && time > names->latest_time)
        names->latest_time = time;
    if (cause != ROTATION_FULL && !name_period(names, time)) {
        scap_fail(error, "the output's name is empty or longer than %d bytes: choose another", NAME_SIZE - 1);
        return NULL;
    }
    uint64_t index = wrapped(names, names->index);
    /* Without the dot, file 10 of period 1 and file 0 of period 11 would be one. */
    bool needs_dot = names->by_time && !names->is_dated && !names->index_width && index > 9;
    if (names->by_amount)
        snprintf(names->name, sizeof names->name, "%s%s%0*" PRIu64, names->period_name, needs_dot ? "." : "",
                 names->index_width & 0xf, index);
    else
        snprintf(names->name, sizeof names->name, "%s", names->period_name);
    if (!spares_inputs(names, names->name, error))
        return NULL;
    if (names->spares_existing)
        avoid_existing_file(names);
    if (names->is_dated && names->file_limit) {
        if (!add_to_ring(names, names->name)) {
            scap_fail(error, "out of memory");
            return NULL;
        }
        trim_ring(names);
    }
    names->has_named = true;
    return names->name;
}
