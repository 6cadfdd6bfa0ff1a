/*
 * /proc/locks lists each lock, and under it those who wait:
 *
 *     1: FLOCK  ADVISORY  WRITE 120 fe:00:55 0 EOF
 *     1: -> FLOCK  ADVISORY  WRITE 123 fe:00:55 0 EOF
 *
 * A POSIX lock belongs to the process that is named. The others belong to an open file, which can outlive
 * the process that locked it, as after `flock 9` in a script; and an OFD lock names none. Their holder is
 * found by the same line in the fdinfo of a descriptor.
 */
#include "locks.h"

#include "descriptors.h"
#include "text.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LINE_SIZE 160
#define WAIT_LIMIT 65536
#define NOT_SEARCHED (-1)

/* Counted from the kind of lock. */
#define PID_WORD 3

struct lock_wait {
    int64_t waiter; /* 0 for an OFD lock */
    uint64_t inode;
    int64_t holder;
    char lock[LINE_SIZE];
};

static int64_t pid_in(const char *lock)
{
    return (int64_t)proc_number(proc_skip_words(lock, PID_WORD), 10, 0);
}

static void load(struct lock_table *table)
{
    FILE *file = proc_open_lines(table->proc, "locks");
    struct lock_wait wait = {.holder = NOT_SEARCHED};
    char line[LINE_SIZE];
    table->is_loaded = true;
    while (file && table->waits.size < WAIT_LIMIT * sizeof wait && fgets(line, sizeof line, file)) {
        const char *words = proc_skip_words(line, 1), *inode = strrchr(line, ':');
        if (strncmp(words, "->", 2) != 0) {
            snprintf(wait.lock, sizeof wait.lock, "%s", words);
        } else if (inode) {
            wait.waiter = pid_in(proc_skip_words(words, 1));
            wait.inode = proc_number(inode + 1, 10, 0);
            file_buffer_put(&table->waits, &wait, sizeof wait);
        }
    }
    if (file)
        fclose(file);
}

static bool lacks_lock(void *context, int folder, int64_t fd)
{
    const struct lock_wait *wait = context;
    char path[64], info[4096];
    struct statx status;
    snprintf(path, sizeof path, "%" PRId64, fd);
    if (!proc_stat_link(folder, path, &status) || status.stx_ino != wait->inode)
        return true;
    snprintf(path, sizeof path, "../fdinfo/%" PRId64, fd);
    return !strstr(proc_read_text(folder, path, info, sizeof info).data, wait->lock);
}

static bool holds(const struct lock_table *table, int64_t pid, struct lock_wait *wait)
{
    char path[32];
    snprintf(path, sizeof path, "%" PRId64 "/fd", pid);
    return pid_list_has(&table->pids, pid) && !proc_each_number(table->proc, path, lacks_lock, wait);
}

static int64_t find_holder(struct lock_table *table, struct lock_wait *wait, int64_t likely)
{
    int64_t named = pid_in(wait->lock);
    if (!strncmp(wait->lock, "POSIX", strlen("POSIX")))
        return named;
    if (!table->pids.pids && !pid_list_of_scope(&table->pids, table->proc, table->scope))
        return 0;
    if (holds(table, named, wait))
        return named;
    /* Outside the scope, no folder may be opened to make sure. */
    if (named && !pid_list_has(&table->pids, named) && (kill((pid_t)named, 0) == 0 || errno == EPERM))
        return named;
    if (holds(table, likely, wait))
        return likely;
    for (size_t i = 0; i < table->pids.count; i++)
        if (holds(table, table->pids.pids[i], wait))
            return table->pids.pids[i];
    return 0;
}

/* Those who wait for one lock are neighbours in the list, and share the search. */
static int64_t holder_of(struct lock_table *table, struct lock_wait *wait, const struct lock_wait *end,
                         int64_t likely)
{
    if (wait->holder != NOT_SEARCHED)
        return wait->holder;
    int64_t holder = find_holder(table, wait, likely);
    struct lock_wait *first = wait;
    while ((uint8_t *)first > table->waits.data && !strcmp(first[-1].lock, wait->lock))
        first--;
    for (; first < end && !strcmp(first->lock, wait->lock); first++)
        first->holder = holder;
    return holder;
}

int64_t lock_table_holder(struct lock_table *table, const struct proc_sleep *waiter, int64_t fd,
                          int64_t likely)
{
    char path[80];
    struct statx status;
    snprintf(path, sizeof path, "%" PRId64 "/task/%" PRId64 "/fd/%" PRId64, waiter->pid, waiter->tid, fd);
    if (!proc_stat_link(table->proc, path, &status))
        return 0;
    if (!table->is_loaded)
        load(table);

    /* A line names no thread, so several can be this one's. They then have to agree. */
    int64_t holders[2] = {NOT_SEARCHED, NOT_SEARCHED}; /* by the lines with no pid, and those with its own */
    struct lock_wait *waits = (struct lock_wait *)table->waits.data;
    size_t count = table->waits.size / sizeof *waits;
    for (size_t i = 0; i < count; i++) {
        if (waits[i].inode != status.stx_ino || (waits[i].waiter && waits[i].waiter != waiter->pid))
            continue;
        int64_t holder = holder_of(table, &waits[i], waits + count, likely);
        int64_t *agreed = &holders[waits[i].waiter != 0];
        *agreed = *agreed == NOT_SEARCHED || *agreed == holder ? holder : 0;
    }
    return holders[1] != NOT_SEARCHED ? holders[1] : holders[0] != NOT_SEARCHED ? holders[0] : 0;
}

void lock_table_free(struct lock_table *table)
{
    file_buffer_free(&table->waits);
    free(table->pids.pids);
}
