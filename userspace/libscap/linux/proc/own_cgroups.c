#include "own_cgroups.h"

#include "host_root.h"
#include "mounts.h"
#include "namespaces.h"
#include "text.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define UP "/.."

/* Our cgroup in one hierarchy. */
struct own_cgroup {
    uint64_t hierarchy;
    const char *controllers; /* empty for version 2 */
    const char *path;        /* from the namespace's root; empty for that root itself */

    /* Under the mount that shows the most of what is above us. */
    char folder[PATH_MAX];
    size_t top_size;  /* of the part that is the mount point; 0 if no mount was found */
    size_t root_size; /* of the part that is the namespace's root, or top_size if that is no lower */
    size_t height;    /* how many levels the mount shows above that root */

    char mounter_root[PATH_MAX]; /* of the process whose mounts are being visited */
};

SCAP_PRINTF(2, 3) static bool make_path(char path[static PATH_MAX], const char *format, ...)
{
    va_list values;
    va_start(values, format);
    int size = vsnprintf(path, PATH_MAX, format, values);
    va_end(values);
    return size >= 0 && size < PATH_MAX;
}

static bool has_word(const char *list, const char *word, size_t size)
{
    for (size_t length; *list; list += length + (list[length] == ',')) {
        length = strcspn(list, ",");
        if (length == size && memcmp(list, word, size) == 0)
            return true;
    }
    return false;
}

/* What follows the folder `top` in `path`; NULL if the path lies elsewhere. */
static const char *path_below(const char *top, const char *path)
{
    size_t size = strlen(top);
    return strncmp(path, top, size) == 0 && (!path[size] || path[size] == '/') ? path + size : NULL;
}

/* Takes each leading "/.." off a path, and counts them. "/" becomes empty, so that paths can be joined. */
static size_t take_ups(const char **path)
{
    size_t count = 0;
    for (; path_below(UP, *path); count++)
        *path += strlen(UP);
    *path += strcmp(*path, "/") == 0;
    return count;
}

static bool holds_us(const char *folder, const char *rest)
{
    char path[PATH_MAX], line[32];
    FILE *file = make_path(path, "%s%s/cgroup.procs", folder, rest) ? proc_open_lines(AT_FDCWD, path) : NULL;
    if (!file)
        return false;
    bool found = false;
    for (uint64_t pid = (uint64_t)getpid(); !found && fgets(line, sizeof line, file);)
        found = proc_number(line, 10, 0) == pid;
    fclose(file);
    return found;
}

/* Adds to `folder` the `depth` names under which `rest` is our cgroup. */
static bool descend_to_us(char folder[static PATH_MAX], size_t depth, const char *rest)
{
    if (depth == 0)
        return holds_us(folder, rest);
    DIR *listing = opendir(folder);
    if (!listing)
        return false;
    bool found = false;
    size_t size = strlen(folder);
    for (const struct dirent *entry; !found && (entry = readdir(listing));) {
        if (entry->d_type != DT_DIR || entry->d_name[0] == '.' ||
            size + 1 + strlen(entry->d_name) >= PATH_MAX)
            continue;
        snprintf(folder + size, PATH_MAX - size, "/%s", entry->d_name);
        found = descend_to_us(folder, depth - 1, rest);
    }
    closedir(listing);
    return found;
}

static bool is_mount_of(const struct own_cgroup *own, const struct proc_mount *mount)
{
    if (!own->controllers[0])
        return strcmp(mount->type, "cgroup2") == 0;
    return strcmp(mount->type, "cgroup") == 0 &&
           has_word(mount->options, own->controllers, strcspn(own->controllers, ","));
}

/* A mount's root too is given from our namespace's, so "/../.." tells how deep that lies in the mount. */
static void try_mount(void *context, const struct proc_mount *mount)
{
    struct own_cgroup *own = context;
    const char *top = mount->root;
    size_t height = take_ups(&top);
    const char *rest = height && *top ? NULL : path_below(top, own->path);
    char folder[PATH_MAX];
    if (!rest || !is_mount_of(own, mount) || (own->top_size && height <= own->height) ||
        !make_path(folder, "%s%s", own->mounter_root, mount->point))
        return;
    size_t top_size = strlen(folder);
    if (!descend_to_us(folder, height, rest) || strlen(folder) + strlen(rest) >= PATH_MAX)
        return;
    make_path(own->folder, "%s%s", folder, rest);
    own->top_size = top_size;
    own->root_size = strlen(folder);
    own->height = height;
}

static bool is_in_namespace(const char *root)
{
    char path[PATH_MAX];
    uint64_t inode = make_path(path, "%s/proc/self/ns/cgroup", root) ? proc_namespace(AT_FDCWD, path) : 0;
    return inode != 0 && inode != INITIAL_CGROUP_NAMESPACE;
}

/* A container's own mount starts at its namespace's root. The host's mounts show what is above. */
static void find_folder(const char *root, struct own_cgroup *own)
{
    char path[PATH_MAX];
    if (make_path(path, "%s/proc/self/mountinfo", root) && make_path(own->mounter_root, "%s", root))
        proc_each_mount(path, try_mount, own);
    bool is_in_container = is_in_namespace(root) && (root[0] || host_root_is_elsewhere());
    if (is_in_container && make_path(path, "%s/proc/1/mountinfo", root) &&
        make_path(own->mounter_root, "%s/proc/1/root", root))
        proc_each_mount(path, try_mount, own);
}

/* Visits those whose folder is found. Lines are HIERARCHY:CONTROLLERS:PATH. */
static void each_own_cgroup(const char *root, void (*visit)(void *context, struct own_cgroup *own),
                            void *context)
{
    char path[PATH_MAX], *line = NULL;
    FILE *file = make_path(path, "%s/proc/self/cgroup", root) ? proc_open_lines(AT_FDCWD, path) : NULL;
    if (!file)
        return;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) {
        char *rest = line;
        struct own_cgroup own = {.hierarchy = proc_number(strsep(&rest, ":"), 10, 0)};
        own.controllers = strsep(&rest, ":");
        own.path = strsep(&rest, "\n");
        if (own.path && take_ups(&own.path) == 0)
            find_folder(root, &own);
        if (own.top_size)
            visit(context, &own);
    }
    free(line);
    fclose(file);
}

static void note_root(void *context, struct own_cgroup *own)
{
    struct cgroup_roots *roots = context;
    if (own->height == 0 || roots->count == CGROUP_HIERARCHY_LIMIT)
        return;
    roots->of[roots->count].hierarchy = own->hierarchy;
    make_path(roots->of[roots->count++].path, "%.*s", (int)(own->root_size - own->top_size),
              own->folder + own->top_size);
}

void cgroup_roots_find(const char *root, struct cgroup_roots *roots)
{
    roots->count = 0;
    if (is_in_namespace(root ? root : ""))
        each_own_cgroup(root ? root : "", note_root, roots);
}

const char *cgroup_whole_path(const struct cgroup_roots *roots, uint64_t hierarchy, const char *path,
                              char room[static PATH_MAX])
{
    size_t i = 0;
    while (i < roots->count && roots->of[i].hierarchy != hierarchy)
        i++;
    if (i == roots->count)
        return path;
    const char *start = roots->of[i].path, *end = start + strlen(start), *rest = path;
    for (size_t ups = take_ups(&rest); end && ups > 0; ups--)
        end = memrchr(start, '/', (size_t)(end - start));
    if (!end || !make_path(room, "%.*s%s", (int)(end - start), start, rest))
        return path;
    return room[0] ? room : "/";
}

/* Hierarchies without the memory controller have neither file. */
static void lower_limit(void *context, struct own_cgroup *own)
{
    uint64_t *lowest = context;
    const char *name = own->controllers[0] ? "memory.limit_in_bytes" : "memory.max";
    for (char *end = strchr(own->folder, '\0'); end; end = strrchr(own->folder + own->top_size, '/')) {
        char path[PATH_MAX], text[32] = "";
        *end = '\0';
        if (make_path(path, "%s/%s", own->folder, name))
            proc_read_text(AT_FDCWD, path, text, sizeof text);
        uint64_t limit = proc_number(text, 10, UINT64_MAX);
        *lowest = limit < *lowest ? limit : *lowest;
    }
}

uint64_t cgroup_memory_limit(const char *root)
{
    uint64_t lowest = UINT64_MAX;
    each_own_cgroup(root ? root : "", lower_limit, &lowest);
    return lowest;
}
