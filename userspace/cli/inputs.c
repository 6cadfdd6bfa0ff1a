#include "inputs.h"

#include "moment.h"

#include <sinsp/filter.h>

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

/* `-r out.scap*` leaves all files but the first where a filter would be. What is a filter stays one. */
static bool take_further_files(struct options *options, struct sinsp *sinsp, struct scap_error *error)
{
    struct words *words = &options->filter_words;
    struct stat status;
    size_t files = 0;
    while (files < words->count && stat(words->items[files], &status) == 0)
        files++;
    if (!files)
        return true;
    struct sinsp_text text = {0};
    words_join(words, &text);
    struct sinsp_filter *filter = text.failed ? NULL : sinsp_filter_new(sinsp, text.data, NULL);
    sinsp_text_free(&text);
    sinsp_filter_free(filter);
    if (filter)
        return true;
    for (size_t i = 0; i < files; i++)
        if (!words_add(&options->inputs, words->items[i], error))
            return false;
    words->count -= files;
    memmove(words->items, words->items + files, (words->count + 1) * sizeof *words->items);
    return options->inputs_are_one = true;
}

/* A file with a capture's name is taken even if it is damaged, so that the user hears of that. */
static bool is_capture(const char *path, const char *name)
{
    struct stat status;
    if (name[0] == '.' || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    if (strstr(name, ".scap"))
        return true;
    struct scap *file = scap_open_file(path, NULL);
    size_t count;
    bool opens = file && scap_next(file, NULL, 0, &count, NULL) == SCAP_SNAPSHOT;
    scap_close(file);
    return opens;
}

static bool add_folder(struct word_list *files, const char *path, struct scap_error *error)
{
    DIR *folder = opendir(path);
    if (!folder)
        return scap_fail(error, "cannot read the folder %s: %s", path, strerror(errno));
    struct sinsp_text file = {0};
    size_t before = files->count;
    bool added = true;
    for (const struct dirent *entry; added && (entry = readdir(folder)); file.size = 0) {
        sinsp_text_printf(&file, "%s%s%s%c", path, path[strlen(path) - 1] == '/' ? "" : "/", entry->d_name,
                          '\0');
        if (file.failed ||
            (is_capture(file.data, entry->d_name) && !word_list_add(files, file.data, file.size - 1)))
            added = scap_fail(error, "out of memory");
    }
    closedir(folder);
    sinsp_text_free(&file);
    if (files->count == before)
        return added &&
               scap_fail(error, "the folder %s holds no capture: name one that does, or a file", path);
    word_list_sort(files, before);
    return added;
}

bool inputs_gather(struct options *options, struct sinsp *sinsp, struct scap_error *error)
{
    struct words *inputs = &options->inputs;
    struct word_list *files = &options->input_files;
    if (!inputs->count)
        return true;
    options->inputs_are_one = options->from || options->to;
    if (!take_further_files(options, sinsp, error))
        return false;
    for (size_t i = 0; i < inputs->count; i++) {
        struct stat status;
        const char *path = inputs->items[i];
        bool is_folder = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
        options->inputs_are_one |= is_folder;
        if (is_folder ? !add_folder(files, path, error)
                      : !word_list_add(files, path, strlen(path)) && !scap_fail(error, "out of memory"))
            return false;
    }
    inputs->count = 0;
    for (size_t i = 0; i < files->count; i++)
        if (!words_add(inputs, files->items[i], error))
            return false;
    options->recording.inputs = inputs->items;
    return true;
}

bool inputs_find_span(const struct options *options, struct scap_files_options *files,
                      struct scap_error *error)
{
    struct recording_span span = {.paths = options->inputs.items};
    if ((options->from && !moment_resolve("--from", options->from, &span, 0, &files->from, error)) ||
        (options->to && !moment_resolve("--to", options->to, &span, files->from, &files->to, error)))
        return false;
    return !options->to || files->to > files->from ||
           scap_fail(error, "--to %s is not after %s: swap or widen them", options->to,
                     options->from ? "--from" : "the start");
}
