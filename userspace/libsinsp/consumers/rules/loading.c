/* From files and folders to definitions. */
#include "consumers/rules/rules.h"
#include "ground/text/append.h"
#include "questions/filter/ascii.h"
#include "questions/filter/text_file.h"

#include <dirent.h>
#include <stdlib.h>

struct paths {
    struct arena arena;
    const char **items;
    size_t count;
};

static bool add_text(struct sinsp_rules *rules, const char *name, struct sinsp_text *text, bool was_read,
                     struct scap_error *error)
{
    bool added = was_read && (!rules->enabled || scap_fail(error, "load every file before compiling")) &&
                 definitions_read(&rules->definitions, name, text_since(text, 0), error);
    sinsp_text_free(text);
    if (!added)
        definitions_tell(&rules->definitions);
    return added;
}

bool sinsp_rules_load_bytes(struct sinsp_rules *rules, const char *name, struct scap_bytes contents,
                            struct scap_error *error)
{
    struct sinsp_text text = {0};
    return add_text(rules, name, &text, text_file_unpack(name, contents, RULES_FILE_SIZE_LIMIT, &text, error),
                    error);
}

static bool load_file(struct sinsp_rules *rules, const char *path, struct scap_error *error)
{
    struct sinsp_text text = {0};
    return add_text(rules, path, &text, text_file_read_bytes(path, RULES_FILE_SIZE_LIMIT, &text, error),
                    error);
}

static bool is_rules_name(struct scap_bytes name)
{
    static const char *const endings[] = {".yaml", ".yml", ".yaml.gz", ".yml.gz"};
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        struct scap_bytes ending = bytes_of(endings[i]);
        if (name.size > ending.size &&
            bytes_equal_in_any_case(bytes_after(name, name.size - ending.size), ending))
            return name.data[0] != '.';
    }
    return false;
}

static bool list_folder(DIR *folder, const char *path, struct paths *paths)
{
    const char *separator = bytes_end_with(bytes_of(path), bytes_of("/")) ? "" : "/";
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (!is_rules_name(bytes_of(entry->d_name)))
            continue;
        char *joined = arena_take(&paths->arena, strlen(path) + strlen(entry->d_name) + 2);
        paths->items = arena_extend(&paths->arena, paths->items, paths->count, sizeof(char *));
        if (!joined || !paths->items)
            return false;
        put_string(put_string(put_string(joined, path), separator), entry->d_name);
        paths->items[paths->count++] = joined;
    }
    return true;
}

static int compare_paths(const void *one, const void *other)
{
    return strcmp(*(const char *const *)one, *(const char *const *)other);
}

static bool load_folder(struct sinsp_rules *rules, DIR *folder, const char *path, struct paths *paths,
                        struct scap_error *error)
{
    if (!list_folder(folder, path, paths))
        return scap_fail(error, "out of memory");
    if (!paths->count)
        return scap_fail(error, "the folder %s holds no .yaml or .yml file", path);
    qsort(paths->items, paths->count, sizeof(char *), compare_paths);
    for (size_t i = 0; i < paths->count; i++)
        if (!load_file(rules, paths->items[i], error))
            return false;
    return true;
}

bool sinsp_rules_load(struct sinsp_rules *rules, const char *path, struct scap_error *error)
{
    DIR *folder = opendir(path);
    if (!folder)
        return load_file(rules, path, error);
    struct paths paths = {0};
    bool loaded = load_folder(rules, folder, path, &paths, error);
    arena_free(&paths.arena);
    closedir(folder);
    return loaded;
}
