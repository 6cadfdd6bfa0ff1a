#include "pid_list.h"

#include "text.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#define PID_LIMIT (1 << 22) /* the kernel's PID_MAX_LIMIT */
#define STATUS_HEAD_SIZE 1024

struct gathering {
    struct pid_list *list;
    uint8_t *seen; /* a bit for each pid, as trees can overlap; NULL for a list of /proc */
};

static bool add_pid(void *context, int folder, int64_t pid)
{
    (void)folder;
    struct gathering *gathering = context;
    struct pid_list *list = gathering->list;
    if (pid <= 0 || pid >= PID_LIMIT)
        return true;
    if (gathering->seen) {
        if (gathering->seen[pid / CHAR_BIT] >> pid % CHAR_BIT & 1)
            return true;
        gathering->seen[pid / CHAR_BIT] |= 1 << pid % CHAR_BIT;
    }
    if (list->count == list->capacity) {
        size_t capacity = 2 * list->capacity + 256;
        int64_t *pids = realloc(list->pids, capacity * sizeof *pids);
        if (!pids)
            return false;
        list->pids = pids;
        list->capacity = capacity;
    }
    list->pids[list->count++] = pid;
    return true;
}

/* A child is listed under the thread that made it. */
static bool add_children(void *context, int tasks, int64_t tid)
{
    char path[64];
    snprintf(path, sizeof path, "%" PRId64 "/children", tid);
    FILE *children = proc_open_lines(tasks, path);
    if (!children)
        return true;
    bool whole = true;
    for (char word[24]; whole && fscanf(children, "%23s", word) == 1;)
        whole = add_pid(context, tasks, (int64_t)proc_number(word, 10, 0));
    fclose(children);
    return whole;
}

static int64_t process_of(int proc, int64_t tid)
{
    char path[64], status[STATUS_HEAD_SIZE];
    snprintf(path, sizeof path, "%" PRId64 "/status", tid);
    proc_read_text(proc, path, status, sizeof status);
    return (int64_t)proc_number(proc_value_of(status, "Tgid:"), 10, 0);
}

static bool add_trees(struct gathering *gathering, int proc, const struct proc_scope *scope)
{
    bool whole = true;
    for (size_t i = 0; whole && i < scope->pid_count; i++)
        whole = add_pid(gathering, proc, process_of(proc, scope->pids[i]));
    for (size_t i = 0; whole && i < gathering->list->count; i++) {
        char path[64];
        snprintf(path, sizeof path, "%" PRId64 "/task", gathering->list->pids[i]);
        whole = proc_each_number(proc, path, add_children, gathering);
    }
    return whole;
}

static int compare_pids(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

bool pid_list_of_scope(struct pid_list *list, int proc, const struct proc_scope *scope)
{
    *list = (struct pid_list){0};
    struct gathering gathering = {list, scope->pids ? calloc(PID_LIMIT / CHAR_BIT, 1) : NULL};
    if (scope->pids && !gathering.seen)
        return false;
    bool whole =
        scope->pids ? add_trees(&gathering, proc, scope) : proc_each_number(proc, ".", add_pid, &gathering);
    free(gathering.seen);

    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (list->pids[i] != scope->skip_pid)
            list->pids[kept++] = list->pids[i];
    list->count = kept;
    if (kept)
        qsort(list->pids, kept, sizeof *list->pids, compare_pids);
    return whole;
}

bool pid_list_has(const struct pid_list *list, int64_t pid)
{
    return list->count && bsearch(&pid, list->pids, list->count, sizeof pid, compare_pids);
}
