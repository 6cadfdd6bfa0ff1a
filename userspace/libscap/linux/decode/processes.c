#include "linux/decode/processes.h"

void scap_put_first_string(struct params *params, const struct sd_item *list)
{
    if (list->size == 0 && (list->marks & SD_UNREADABLE)) {
        put_absent(params);
        return;
    }
    uint8_t *end = append_text(params->cursor, bytes_of(list), list->size);
    mark_truncated(params, (list->marks & SD_TRUNCATED) && end - params->cursor >= list->size);
    put_up_to(params, end);
}

void scap_put_later_strings(struct params *params, const struct sd_item *list)
{
    size_t first = at_most(strnlen((const char *)bytes_of(list), list->size) + 1, list->size);
    mark_truncated(params, list->marks & SD_TRUNCATED);
    put_bytes(params, bytes_of(list) + first, list->size - first);
}

struct cgroup_list {
    uint8_t *cursor, *limit;
    bool is_truncated;
};

static size_t controller_length(const struct sd_item *cgroup)
{
    return strnlen((const char *)bytes_of(cgroup), cgroup->size);
}

static void add_cgroup(struct cgroup_list *list, const void *controller, size_t length,
                       const struct sd_item *cgroup)
{
    size_t path_at = at_most(controller_length(cgroup) + 1, cgroup->size);
    size_t path_size = cgroup->size - path_at;
    if (length + 1 + path_size + SCAP_PATH_EXTRA > (size_t)(list->limit - list->cursor)) {
        list->is_truncated = true;
        return;
    }
    uint8_t *path = append(append(list->cursor, controller, length), "=", 1);
    list->cursor =
        scap_append_path(path, bytes_of(cgroup) + path_at, path_size, cgroup->marks & SD_TRUNCATED);
}

/* The format has no name for the v2 hierarchy. Where it is the only one, it stands for the usual controllers.
 */
static void add_unified_cgroup(struct cgroup_list *list, const struct sd_item *cgroup, bool is_alone)
{
    static const char *const controllers[] = {"cpuset", "cpu", "cpuacct", "io", "memory"};
    if (!is_alone) {
        add_cgroup(list, "unified", strlen("unified"), cgroup);
        return;
    }
    for (size_t i = 0; i < sizeof controllers / sizeof *controllers; i++)
        add_cgroup(list, controllers[i], strlen(controllers[i]), cgroup);
}

void scap_put_cgroups(struct params *params, const struct process_items *process)
{
    struct cgroup_list list = {params->cursor, params->cursor + SD_TEXT_LIMIT, false};
    const struct sd_item *unified = NULL;
    for (struct items items = process->cgroups; has_items(&items);) {
        const struct sd_item *cgroup = take_item(&items);
        if (controller_length(cgroup))
            add_cgroup(&list, bytes_of(cgroup), controller_length(cgroup), cgroup);
        else if (cgroup->size)
            unified = cgroup;
    }
    if (unified)
        add_unified_cgroup(&list, unified, list.cursor == params->cursor);
    mark_truncated(params, list.is_truncated);
    put_up_to(params, list.cursor);
}

uint32_t scap_birth_flags(uint64_t asked, const struct process_items *process, int64_t result)
{
    const struct sd_process *facts = process->facts;
    uint32_t flags = clone_flags((uint32_t)asked);
    bool is_nested = facts->flags & SD_IN_PID_NAMESPACE;
    if (result == 0) {
        /* The arguments of clone3 could have been rewritten, and a thread that the kernel starts has none. */
        flags &= ~(SCAP_CLONE_FLAGS_CLONE_VM | SCAP_CLONE_FLAGS_CLONE_FILES | SCAP_CLONE_FLAGS_CLONE_FS |
                   SCAP_CLONE_FLAGS_CLONE_THREAD);
        flags |= (facts->flags & SD_SHARES_MEMORY ? SCAP_CLONE_FLAGS_CLONE_VM : 0) |
                 (facts->flags & SD_SHARES_FILES ? SCAP_CLONE_FLAGS_CLONE_FILES : 0) |
                 (facts->flags & SD_SHARES_FS ? SCAP_CLONE_FLAGS_CLONE_FS : 0) |
                 (facts->tid != facts->pid ? SCAP_CLONE_FLAGS_CLONE_THREAD : 0);
    } else {
        is_nested |= (facts->flags & SD_CHILDREN_IN_PID_NAMESPACE) || (flags & SCAP_CLONE_FLAGS_CLONE_NEWPID);
    }
    return flags | (is_nested ? SCAP_CLONE_FLAGS_CLONE_CHILD_IN_PIDNS : 0);
}

static bool is_memfd(const struct sd_item *path)
{
    static const char prefix[] = "memfd:";
    return (path->marks & SD_PSEUDO) && path->size >= sizeof prefix &&
           memcmp(bytes_of(path), prefix, sizeof prefix - 1) == 0;
}

uint32_t scap_executable_flags(const struct process_items *process)
{
    const struct sd_process *facts = process->facts;
    return (facts->flags & SD_EXE_WRITABLE ? SCAP_EXECVE_FLAGS_EXE_WRITABLE : 0) |
           (facts->exe.flags & SD_FILE_UPPER_LAYER ? SCAP_EXECVE_FLAGS_EXE_UPPER_LAYER : 0) |
           (facts->exe.flags & SD_FILE_LOWER_LAYER ? SCAP_EXECVE_FLAGS_EXE_LOWER_LAYER : 0) |
           (is_memfd(process->executable) ? SCAP_EXECVE_FLAGS_EXE_FROM_MEMFD : 0);
}
