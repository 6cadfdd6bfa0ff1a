#include "search.h"

#include "platform.h"
#include "words.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define EXTENSION ".lua"
#define SYSDIG_FOLDER "/usr/share/sysdig/chisels"

struct folder {
    const char *path;
    bool is_current, is_stock;
};

/* Returns true to end the walk. */
typedef bool folder_visitor(void *context, const struct folder *folder);

static bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}

static bool join(char *path, const char *folder, const char *name, const char *extension)
{
    const char *slash = folder[0] ? "/" : "";
    int size = snprintf(path, SEARCH_PATH_SIZE, "%s%s%s%s", folder, slash, name, extension);
    return size >= 0 && size < SEARCH_PATH_SIZE;
}

static bool holds_stock_chisels(const char *folder)
{
    char path[SEARCH_PATH_SIZE];
    return join(path, folder, "lib/sysdrill/output", EXTENSION) && is_file(path);
}

/* NULL if the chisels are not installed. */
static const char *stock_folder(void)
{
    /* Installed under a prefix; unpacked beside the program; built in the source tree, one or two levels
     * down. */
    static const char *const layouts[] = {"../share/sysdrill/chisels", "chisels", "../chisels",
                                          "../../chisels"};
    static char folder[SEARCH_PATH_SIZE];
    for (size_t i = 0; !folder[0] && i < sizeof layouts / sizeof *layouts; i++) {
        if (!join(folder, platform_program_folder(), layouts[i], "") || !holds_stock_chisels(folder))
            folder[0] = '\0';
    }
    return folder[0] ? folder : NULL;
}

static bool walk_environment(folder_visitor *visit, void *context)
{
    const char *list = getenv("SYSDIG_CHISEL_DIR");
    size_t end = list ? strlen(list) : 0;
    while (end > 0) {
        size_t start = end;
        while (start > 0 && list[start - 1] != ';')
            start--;
        char path[SEARCH_PATH_SIZE];
        if (start < end && end - start < sizeof path) {
            snprintf(path, sizeof path, "%.*s", (int)(end - start), list + start);
            if (visit(context, &(struct folder){.path = path}))
                return true;
        }
        end = start ? start - 1 : 0;
    }
    return false;
}

static bool walk_folders(folder_visitor *visit, void *context)
{
    if (walk_environment(visit, context) ||
        visit(context, &(struct folder){.path = "", .is_current = true}) ||
        visit(context, &(struct folder){.path = "chisels"}))
        return true;
    const char *home = getenv("HOME");
    char personal[SEARCH_PATH_SIZE];
    if (home && home[0] && join(personal, home, ".chisels", "") &&
        visit(context, &(struct folder){.path = personal}))
        return true;
    if (stock_folder() && visit(context, &(struct folder){.path = stock_folder(), .is_stock = true}))
        return true;
    return visit(context, &(struct folder){.path = SYSDIG_FOLDER});
}

/* The stock folder can be reached by other names too, as from the top of the source tree. */
static bool is_stock(const struct folder *folder)
{
    return folder->is_stock || (!folder->is_current && holds_stock_chisels(folder->path));
}

struct lookup {
    const char *name, *extension;
    struct search_result *found;
};

static bool look_in(void *context, const struct folder *folder)
{
    struct lookup *lookup = context;
    if (!join(lookup->found->path, folder->path, lookup->name, lookup->extension) ||
        !is_file(lookup->found->path))
        return false;
    lookup->found->is_stock = is_stock(folder);
    return true;
}

struct listing {
    void (*visit)(void *context, const char *name, const struct search_result *found);
    void *context;
};

static bool list_folder(void *context, const struct folder *folder)
{
    const struct listing *listing = context;
    DIR *entries = folder->is_current ? NULL : opendir(folder->path);
    if (!entries)
        return false;
    struct word_list names = {0};
    for (const struct dirent *entry; (entry = readdir(entries));) {
        const char *dot = strrchr(entry->d_name, '.');
        if (dot && dot != entry->d_name && strcmp(dot, EXTENSION) == 0)
            word_list_add(&names, entry->d_name, (size_t)(dot - entry->d_name));
    }
    closedir(entries);
    word_list_sort(&names, 0);
    struct search_result found = {.is_stock = is_stock(folder)};
    for (size_t i = 0; i < names.count; i++)
        if (join(found.path, folder->path, names.items[i], EXTENSION) && is_file(found.path))
            listing->visit(listing->context, names.items[i], &found);
    word_list_clear(&names);
    return false;
}

void search_every_chisel(void (*visit)(void *context, const char *name, const struct search_result *found),
                         void *context)
{
    walk_folders(list_folder, &(struct listing){visit, context});
}

static bool list_folder_of_views(void *context, const struct folder *folder)
{
    char path[SEARCH_PATH_SIZE];
    if (!is_stock(folder))
        return list_folder(context, folder);
    return join(path, folder->path, "views", "") &&
           list_folder(context, &(struct folder){.path = path, .is_stock = true});
}

void search_every_view(void (*visit)(void *context, const char *name, const struct search_result *found),
                       void *context)
{
    walk_folders(list_folder_of_views, &(struct listing){visit, context});
}

struct nearest_name {
    struct sinsp_suggestion suggestion;
    char name[256];
};

static void consider_name(void *context, const char *name, const struct search_result *found)
{
    (void)found;
    struct nearest_name *nearest = context;
    sinsp_suggest(&nearest->suggestion, name);
    if (nearest->suggestion.best != name)
        return;
    snprintf(nearest->name, sizeof nearest->name, "%s", name);
    nearest->suggestion.best = nearest->name;
}

bool search_chisel(const char *name, struct search_result *found, struct scap_error *error)
{
    if (walk_folders(look_in, &(struct lookup){name, EXTENSION, found}) ||
        walk_folders(look_in, &(struct lookup){name, "", found}))
        return true;
    if (!stock_folder())
        return scap_fail(error,
                         "no chisel is named '%s', and the stock chisels are missing: they belong in %s/%s",
                         name, platform_program_folder(), "../share/sysdrill/chisels");
    struct nearest_name nearest = {.suggestion = {.word = {name, strlen(name)}}};
    search_every_chisel(consider_name, &nearest);
    if (nearest.name[0])
        return scap_fail(error, "no chisel is named '%s'; did you mean %s? -cl lists them", name,
                         nearest.name);
    return scap_fail(error, "no chisel is named '%s'; -cl lists them", name);
}

struct module_path {
    const char *extension;
    struct sinsp_text *text;
};

static void add_pattern(struct module_path *path, const char *folder, size_t size, const char *below)
{
    sinsp_text_printf(path->text, "%.*s%s/?.%s;", (int)size, folder, below, path->extension);
}

static bool add_folder(void *context, const struct folder *folder)
{
    if (!folder->is_current)
        add_pattern(context, folder->path, strlen(folder->path), folder->is_stock ? "/lib" : "");
    return false;
}

void search_module_path(const char *lua_default, const char *extension, const char *chisel_path,
                        bool is_stock, struct sinsp_text *text)
{
    struct module_path path = {extension, text};
    const char *slash = strrchr(chisel_path, '/');
    size_t folder_size = slash ? (size_t)(slash - chisel_path) : 0;
    /* Root often runs these in a folder that others can write to, and Lua's own list starts there. */
    if (is_stock)
        add_pattern(&path, chisel_path, folder_size, "/lib");
    sinsp_text_printf(text, "%s;", lua_default);
    walk_folders(add_folder, &path);
    if (slash)
        add_pattern(&path, chisel_path, folder_size, "");
}
