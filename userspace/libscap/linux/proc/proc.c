#include "proc.h"

#include "descriptors.h"
#include "machine.h"
#include "pid_list.h"
#include "task.h"
#include "text.h"

#include <scap/schema.h>

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/kcmp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define THREAD_FLAGS                                                                                         \
    (SCAP_CLONE_FLAGS_CLONE_THREAD | SCAP_CLONE_FLAGS_CLONE_VM | SCAP_CLONE_FLAGS_CLONE_SIGHAND)

struct pid_namespace {
    uint64_t inode, start_time;
};

struct scan {
    const struct proc_scope *scope;
    const struct scap_snapshot_visitor *visitor;
    struct scap_machine machine;
    struct cgroup_roots cgroup_roots;
    struct socket_table sockets;
    struct file_buffer
        pid_namespaces; /* struct pid_namespace, for those whose first process is in the scope */

    /*
     * The process being visited, as its first living thread shows it. That is the leader, unless it has
     * exited.
     */
    struct scap_thread process;
    struct task_texts texts;
    char own_cwd[PATH_MAX + 1], own_root[PATH_MAX + 1];
};

/* A namespace is as old as its first process, which need not have the lowest pid. */
static void note_pid_namespace(struct scan *scan, int proc, int64_t pid)
{
    int folder = proc_open_numbered_folder(proc, pid);
    if (folder < 0)
        return;
    proc_read_text(folder, "status", scan->texts.status, sizeof scan->texts.status);
    if (task_innermost_id(scan->texts.status, "NStgid:", pid) == 1 &&
        task_read_stat(folder, "stat", &scan->texts.stat)) {
        struct pid_namespace namespace = {
            .inode = proc_namespace(folder, "ns/pid"),
            .start_time = scan->machine.boot_time + scan->texts.stat.start_time,
        };
        file_buffer_put(&scan->pid_namespaces, &namespace, sizeof namespace);
    }
    close(folder);
}

static uint64_t pid_namespace_start(const struct scan *scan, int task)
{
    uint64_t inode = proc_namespace(task, "ns/pid");
    const struct pid_namespace *known = (const void *)scan->pid_namespaces.data;
    for (size_t i = 0; inode && i < scan->pid_namespaces.size / sizeof *known; i++)
        if (known[i].inode == inode)
            return known[i].start_time;
    return scan->process.vpid == scan->process.pid ? scan->machine.boot_time : 0;
}

static bool give_thread(const struct scan *scan, const struct scap_thread *thread)
{
    return !scan->visitor->thread || scan->visitor->thread(scan->visitor->context, thread);
}

/* Threads share unless the kernel says that they do not. A mock tree's ids mean nothing to it. */
static bool is_shared(const struct scan *scan, int64_t tid, int what)
{
    return scan->scope->root || syscall(SYS_kcmp, (pid_t)scan->process.tid, (pid_t)tid, what, 0, 0) <= 0;
}

static bool visit_other_thread(void *context, int tasks, int64_t tid)
{
    struct scan *scan = context;
    struct scap_thread thread = scan->process;
    if (tid == thread.pid || !task_read_thread(tasks, tid, scan->machine.boot_time, &scan->texts, &thread) ||
        scan->texts.stat.is_dead)
        return true;
    bool shares_files = is_shared(scan, tid, KCMP_FILES), shares_directories = is_shared(scan, tid, KCMP_FS);
    thread.clone_flags = THREAD_FLAGS | (shares_files ? SCAP_CLONE_FLAGS_CLONE_FILES : 0) |
                         (shares_directories ? SCAP_CLONE_FLAGS_CLONE_FS : 0);
    if (shares_files && shares_directories)
        return give_thread(scan, &thread);

    int task = proc_open_numbered_folder(tasks, tid);
    if (task < 0)
        return true;
    thread.fd_table_id = shares_files ? 0 : (uint64_t)tid;
    thread.directories_id = shares_directories ? 0 : (uint64_t)tid;
    thread.cwd = proc_read_link(task, "cwd", scan->own_cwd, sizeof scan->own_cwd);
    thread.root = proc_read_link(task, "root", scan->own_root, sizeof scan->own_root);
    bool whole = give_thread(scan, &thread) &&
                 (shares_files || proc_visit_descriptors(task, tid, &scan->sockets, scan->visitor));
    close(task);
    return whole;
}

static bool is_not_living(void *context, int tasks, int64_t tid)
{
    struct scan *scan = context;
    return !task_read_thread(tasks, tid, scan->machine.boot_time, &scan->texts, &scan->process) ||
           scan->texts.stat.is_dead;
}

static bool visit_leader(struct scan *scan, int tasks)
{
    int task = proc_open_numbered_folder(tasks, scan->process.tid);
    if (task < 0)
        return true;
    task_read_process(task, &scan->cgroup_roots, &scan->texts, &scan->process);
    scan->process.pidns_start_time = pid_namespace_start(scan, task);
    struct scap_thread leader = scan->process;
    bool is_there = leader.tid == leader.pid ||
                    task_read_thread(tasks, leader.pid, scan->machine.boot_time, &scan->texts, &leader);
    bool whole = !is_there || (give_thread(scan, &leader) &&
                               proc_visit_descriptors(task, leader.pid, &scan->sockets, scan->visitor) &&
                               proc_each_number(tasks, ".", visit_other_thread, scan));
    close(task);
    return whole;
}

static int open_tasks(int proc, int64_t pid)
{
    char path[64];
    snprintf(path, sizeof path, "%" PRId64 "/task", pid);
    return proc_open_folder(proc, path);
}

static bool visit_process(struct scan *scan, int proc, int64_t pid)
{
    int tasks = open_tasks(proc, pid);
    if (tasks < 0)
        return true;
    scan->process = (struct scap_thread){.pid = pid};
    bool is_gone = is_not_living(scan, tasks, pid) && proc_each_number(tasks, ".", is_not_living, scan);
    bool whole = is_gone || visit_leader(scan, tasks);
    close(tasks);
    return whole;
}

/* On a machine that never stops forking, the scan still has to end. */
#define PASS_LIMIT 8

/* Visits the processes that are not in `known`, which it replaces with the present list. */
static bool visit_new_processes(struct scan *scan, int proc, struct pid_list *known, bool *has_new)
{
    struct pid_list list;
    bool whole = pid_list_of_scope(&list, proc, scan->scope);
    *has_new = false;
    for (size_t i = 0; whole && i < list.count; i++) {
        if (!pid_list_has(known, list.pids[i]))
            note_pid_namespace(scan, proc, list.pids[i]);
    }
    for (size_t i = 0; whole && i < list.count; i++) {
        if (!pid_list_has(known, list.pids[i])) {
            *has_new = true;
            whole = visit_process(scan, proc, list.pids[i]);
        }
    }
    free(known->pids);
    *known = list;
    return whole;
}

static bool visit_all(struct scan *scan, int proc)
{
    const struct scap_snapshot_visitor *visitor = scan->visitor;
    proc_read_machine(proc, scan->scope->root, &scan->machine);
    cgroup_roots_find(scan->scope->root, &scan->cgroup_roots);
    if ((visitor->machine && !visitor->machine(visitor->context, &scan->machine)) ||
        !proc_visit_interfaces(proc, scan->scope->root, visitor) ||
        !proc_visit_accounts(scan->scope->root, visitor))
        return false;

    /* A child born during the scan may have had descriptors that its parent no longer had when its turn came.
     */
    struct pid_list known = {0};
    bool whole = true, has_new = true;
    for (int pass = 0; whole && has_new && pass < PASS_LIMIT; pass++)
        whole = visit_new_processes(scan, proc, &known, &has_new);
    free(known.pids);
    return whole;
}

bool proc_snapshot(const struct proc_scope *scope, const struct scap_snapshot_visitor *visitor,
                   struct scap_error *error)
{
    int proc = proc_open_top_folder(scope->root, "proc");
    if (proc < 0)
        return scap_fail(error, "cannot read /proc: %s. Mount it with `mount -t proc proc /proc`",
                         strerror(errno));
    struct scan *scan = calloc(1, sizeof *scan);
    bool whole = false;
    if (scan) {
        scan->scope = scope;
        scan->visitor = visitor;
        whole = visit_all(scan, proc);
        socket_table_free(&scan->sockets);
        file_buffer_free(&scan->pid_namespaces);
        free(scan);
    }
    close(proc);
    return whole || scap_fail(error, "out of memory while scanning /proc");
}

struct thread_visit {
    bool (*visit)(void *context, int64_t pid, int64_t tid);
    void *context;
    int64_t pid;
};

static bool visit_tid(void *context, int tasks, int64_t tid)
{
    (void)tasks;
    const struct thread_visit *visit = context;
    return visit->visit(visit->context, visit->pid, tid);
}

bool proc_each_thread(const struct proc_scope *scope, bool (*visit)(void *context, int64_t pid, int64_t tid),
                      void *context)
{
    int proc = proc_open_top_folder(scope->root, "proc");
    if (proc < 0)
        return false;
    struct pid_list list;
    bool whole = pid_list_of_scope(&list, proc, scope);
    for (size_t i = 0; whole && i < list.count; i++) {
        char path[64];
        snprintf(path, sizeof path, "%" PRId64 "/task", list.pids[i]);
        whole = proc_each_number(proc, path, visit_tid, &(struct thread_visit){visit, context, list.pids[i]});
    }
    free(list.pids);
    close(proc);
    return whole;
}

bool proc_cpu_time(const struct proc_scope *scope, int64_t pid, int64_t tid, struct proc_cpu_time *time)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/proc/%" PRId64 "/task/%" PRId64 "/stat", scope->root ? scope->root : "",
             pid, tid);
    struct task_stat stat;
    if (!task_read_stat(AT_FDCWD, path, &stat) || stat.is_dead)
        return false;
    *time = stat.cpu_time;
    return true;
}

size_t proc_environment(const struct proc_scope *scope, int64_t pid, char *buffer, size_t capacity)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/proc/%" PRId64 "/environ", scope->root ? scope->root : "", pid);
    return proc_read(AT_FDCWD, path, buffer, capacity);
}
