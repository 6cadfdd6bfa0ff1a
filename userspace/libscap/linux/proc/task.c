#include "task.h"

#include "descriptors.h"
#include "text.h"

#include <scap/schema.h>

#include <inttypes.h>
#include <linux/capability.h>
#include <string.h>
#include <unistd.h>

/* The words of a stat file that follow the name. */
enum {
    STAT_STATE,
    STAT_PARENT,
    STAT_GROUP,
    STAT_SESSION,
    STAT_TTY,
    STAT_MINOR_FAULTS = 7,
    STAT_MAJOR_FAULTS = 9,
    STAT_USER_TIME = 11,
    STAT_SYSTEM_TIME,
    STAT_START_TIME = 19,
    STAT_WORDS,
};

bool task_read_stat(int folder, const char *path, struct task_stat *stat)
{
    proc_read_text(folder, path, stat->text, sizeof stat->text);
    /* The name may hold blanks, newlines and parentheses, but nothing after it does. */
    const char *open = strchr(stat->text, '('), *close = strrchr(stat->text, ')');
    if (!open || !close || close < open)
        return false;
    const char *word = proc_skip_words(close + 1, 0);
    stat->comm = (struct scap_bytes){open + 1, (size_t)(close - open - 1)};
    stat->is_dead = *word == 'Z' || *word == 'X';

    uint64_t values[STAT_WORDS];
    for (int i = 0; i < STAT_WORDS; i++, word = proc_skip_words(word, 1))
        values[i] = proc_number(word, 10, 0);
    stat->parent = (int64_t)values[STAT_PARENT];
    stat->group = (int64_t)values[STAT_GROUP];
    stat->session = (int64_t)values[STAT_SESSION];
    stat->tty = (uint32_t)values[STAT_TTY];
    stat->minor_faults = values[STAT_MINOR_FAULTS];
    stat->major_faults = values[STAT_MAJOR_FAULTS];
    stat->cpu_time = (struct proc_cpu_time){values[STAT_USER_TIME], values[STAT_SYSTEM_TIME],
                                            stat->major_faults, stat->minor_faults};
    stat->start_time = values[STAT_START_TIME] * (SCAP_NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
    return true;
}

int64_t task_innermost_id(const char *status, const char *key, int64_t absent)
{
    int64_t id = absent;
    for (const char *word = proc_skip_words(proc_value_of(status, key), 0); *word && *word != '\n';
         word = proc_skip_words(word, 1))
        id = (int64_t)proc_number(word, 10, (uint64_t)absent);
    return id;
}

/* The line gives the real, effective, saved and file-system ids. */
static uint32_t effective_id(const char *status, const char *key)
{
    return (uint32_t)proc_number(proc_skip_words(proc_value_of(status, key), 1), 10, SCAP_NO_ID);
}

static void parse_status(const char *status, struct scap_thread *thread)
{
    thread->uid = effective_id(status, "Uid:");
    thread->gid = effective_id(status, "Gid:");
    thread->vpid = task_innermost_id(status, "NStgid:", thread->pid);
    thread->vtid = task_innermost_id(status, "NSpid:", thread->tid);
    thread->vpgid = task_innermost_id(status, "NSpgid:", thread->pgid);
    thread->vm_size_kb = (uint32_t)proc_number(proc_value_of(status, "VmSize:"), 10, 0);
    thread->vm_rss_kb = (uint32_t)proc_number(proc_value_of(status, "VmRSS:"), 10, 0);
    thread->vm_swap_kb = (uint32_t)proc_number(proc_value_of(status, "VmSwap:"), 10, 0);
    thread->cap_inheritable = proc_number(proc_value_of(status, "CapInh:"), 16, 0);
    thread->cap_permitted = proc_number(proc_value_of(status, "CapPrm:"), 16, 0);
    thread->cap_effective = proc_number(proc_value_of(status, "CapEff:"), 16, 0);
    thread->facts |= SCAP_THREAD_HAS_CAPABILITIES;
}

bool task_read_thread(int tasks, int64_t tid, uint64_t boot_time, struct task_texts *texts,
                      struct scap_thread *thread)
{
    const struct task_stat *stat = &texts->stat;
    char path[64];
    snprintf(path, sizeof path, "%" PRId64 "/stat", tid);
    if (!task_read_stat(tasks, path, &texts->stat))
        return false;
    snprintf(path, sizeof path, "%" PRId64 "/status", tid);
    if (!proc_read_text(tasks, path, texts->status, sizeof texts->status).size)
        return false;
    thread->tid = tid;
    thread->comm = stat->comm;
    thread->ptid = stat->parent;
    thread->pgid = stat->group;
    thread->sid = stat->session;
    thread->tty = stat->tty;
    thread->facts |= SCAP_THREAD_HAS_TTY;
    thread->minor_faults = stat->minor_faults;
    thread->major_faults = stat->major_faults;
    thread->start_time = boot_time + stat->start_time;
    parse_status(texts->status, thread);
    return true;
}

/* The buffer has one byte more than is kept, which tells a list that is cut from one that just fits. */
static struct scap_bytes read_items(int task, const char *path, char buffer[TASK_ITEMS_LIMIT + 1],
                                    bool *is_cut)
{
    struct scap_bytes items = proc_read_text(task, path, buffer, TASK_ITEMS_LIMIT + 1);
    *is_cut = items.size == TASK_ITEMS_LIMIT;
    items.size -= *is_cut;
    buffer[items.size] = '\0';
    return items;
}

static void read_command(int task, struct task_texts *texts, struct scap_thread *thread)
{
    bool is_cut;
    struct scap_bytes command = read_items(task, "cmdline", texts->command, &is_cut);
    thread->exe = (struct scap_bytes){command.data, strlen(command.data)};
    size_t skipped = thread->exe.size < command.size ? thread->exe.size + 1 : command.size;
    thread->args = (struct scap_bytes){command.data + skipped, command.size - skipped};
    if (is_cut)
        thread->facts |=
            SCAP_THREAD_ARGS_ARE_CUT | (thread->exe.size == command.size ? SCAP_THREAD_EXE_IS_CUT : 0);
    thread->env = read_items(task, "environ", texts->environment, &is_cut);
    thread->facts |= is_cut ? SCAP_THREAD_ENV_IS_CUT : 0;
}

/* By the mode bits: its owner can always make it writable, and access lists are not consulted. */
static bool may_write(const struct scap_thread *thread, const struct statx *file)
{
    return file->stx_uid == thread->uid || (thread->cap_effective >> CAP_DAC_OVERRIDE & 1) ||
           (file->stx_mode & (file->stx_gid == thread->gid ? S_IWGRP : S_IWOTH));
}

static uint64_t nanoseconds(struct statx_timestamp time)
{
    return (uint64_t)time.tv_sec * SCAP_NS_PER_SECOND + time.tv_nsec;
}

static void read_executable(int task, struct task_texts *texts, struct scap_thread *thread)
{
    static const char deleted[] = " (deleted)", memfd[] = "/memfd:";
    struct statx file;
    thread->exe_path = proc_read_link(task, "exe", texts->exe_path, sizeof texts->exe_path);
    if (!thread->exe_path.size || !proc_stat_link(task, "exe", &file))
        return;
    thread->exe_inode = file.stx_ino;
    thread->exe_ctime = nanoseconds(file.stx_ctime);
    thread->exe_mtime = nanoseconds(file.stx_mtime);
    thread->facts |= SCAP_THREAD_HAS_EXE_INODE | SCAP_THREAD_HAS_EXE_WRITABLE;
    if (may_write(thread, &file))
        thread->exe_flags |= SCAP_EXECVE_FLAGS_EXE_WRITABLE;

    /* A server that has been upgraded while it runs keeps the path that it was started by. */
    size_t kept = thread->exe_path.size - (sizeof deleted - 1);
    if (!file.stx_nlink && kept < thread->exe_path.size && strcmp(texts->exe_path + kept, deleted) == 0)
        thread->exe_path.size = kept;
    bool is_memfd = !file.stx_nlink && strncmp(texts->exe_path, memfd, sizeof memfd - 1) == 0;
    if (is_memfd)
        thread->exe_flags |= SCAP_EXECVE_FLAGS_EXE_FROM_MEMFD;
    /* /proc does not tell an overlay's layers apart, and only a file on a real device is surely on none. */
    if (is_memfd || file.stx_dev_major)
        thread->facts |= SCAP_THREAD_HAS_EXE_ORIGIN;
}

static void add_cgroup(struct task_texts *texts, size_t *size, struct scap_bytes controller,
                       struct scap_bytes path)
{
    size_t room = sizeof texts->cgroups - *size;
    int length = snprintf(texts->cgroups + *size, room, "%.*s=%.*s", (int)controller.size, controller.data,
                          (int)path.size, path.data);
    if (length > 0 && (size_t)length < room)
        *size += (size_t)length + 1;
}

/*
 * Lines are ID:CONTROLLERS:PATH. The version 2 hierarchy names no controllers, and stands for the usual ones.
 */
static struct scap_bytes read_cgroups(int task, const struct cgroup_roots *roots, struct task_texts *texts)
{
    size_t size = 0;
    proc_read_text(task, "cgroup", texts->cgroup_file, sizeof texts->cgroup_file);
    for (char *rest = texts->cgroup_file, *line; (line = strsep(&rest, "\n"));) {
        uint64_t hierarchy = proc_number(strsep(&line, ":"), 10, 0);
        const char *controllers = strsep(&line, ":");
        if (!line || strncmp(controllers, "name=", strlen("name=")) == 0)
            continue;
        char room[PATH_MAX];
        const char *path = cgroup_whole_path(roots, hierarchy, line, room);
        if (!*controllers)
            controllers = size ? "unified" : "cpuset,cpu,cpuacct,io,memory";
        while (*controllers) {
            struct scap_bytes controller = {controllers, strcspn(controllers, ",")};
            add_cgroup(texts, &size, controller, (struct scap_bytes){path, strlen(path)});
            controllers += controller.size + (controllers[controller.size] == ',');
        }
    }
    return (struct scap_bytes){texts->cgroups, size};
}

void task_read_process(int task, const struct cgroup_roots *roots, struct task_texts *texts,
                       struct scap_thread *thread)
{
    char text[2048];
    read_command(task, texts, thread);
    read_executable(task, texts, thread);
    thread->cgroups = read_cgroups(task, roots, texts);
    thread->cwd = proc_read_link(task, "cwd", texts->cwd, sizeof texts->cwd);
    thread->root = proc_read_link(task, "root", texts->root, sizeof texts->root);
    proc_read_text(task, "loginuid", text, sizeof text);
    thread->login_uid = (uint32_t)proc_number(text, 10, SCAP_NO_ID);
    proc_read_text(task, "limits", text, sizeof text);
    thread->fd_limit = (int64_t)proc_number(proc_value_of(text, "Max open files"), 10, UINT64_MAX);
}
