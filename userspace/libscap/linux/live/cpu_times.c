/*
 * Reading a thread's stat file costs some hundred times more than reading its process's CPU clock. So only
 * the processes whose clock has moved are read again, and an idle machine costs next to nothing.
 */
#include "cpu_times.h"
#include "linux/proc/pid_list.h"
#include "linux/proc/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

struct reading {
    struct cpu_times fresh;
    const struct proc_scope *scope;
    struct thread_time thread;
    bool with_sizes;
};

static bool append(struct cpu_times *times, const struct thread_time *thread)
{
    if (times->count == times->capacity) {
        size_t capacity = times->count ? 2 * times->count : 256;
        struct thread_time *threads = realloc(times->threads, capacity * sizeof *threads);
        if (!threads)
            return false;
        times->threads = threads;
        times->capacity = capacity;
    }
    times->threads[times->count++] = *thread;
    return true;
}

static bool read_thread(void *context, int folder, int64_t tid)
{
    struct reading *reading = context;
    struct thread_time *thread = &reading->thread;
    thread->tid = tid;
    if (!proc_cpu_time(reading->scope, thread->pid, tid, &thread->time))
        return true;
    char path[32], text[80];
    snprintf(path, sizeof path, "%" PRId64 "/schedstat", tid);
    thread->runtime = proc_number(proc_read_text(folder, path, text, sizeof text).data, 10, 0);
    /* A thread that ended between the two reads would seem to have gone back in time. */
    bool has_ended =
        !thread->runtime && !text[0] && !proc_cpu_time(reading->scope, thread->pid, tid, &thread->time);
    return has_ended || append(&reading->fresh, thread);
}

static bool read_process_clock(int64_t pid, uint64_t *ns)
{
    /* As clock_getcpuclockid() makes it, without the system call that checks it. */
    const unsigned scheduler_time = 2;
    struct timespec time;
    if (clock_gettime((clockid_t)(~(unsigned)pid << 3 | scheduler_time), &time) != 0)
        return false;
    *ns = (uint64_t)time.tv_sec * SCAP_NS_PER_SECOND + (uint64_t)time.tv_nsec;
    return true;
}

static bool read_sizes(struct thread_time *thread, int proc)
{
    char path[32], status[4096];
    snprintf(path, sizeof path, "%" PRId64 "/status", thread->pid);
    proc_read_text(proc, path, status, sizeof status);
    thread->size_kb = proc_number(proc_value_of(status, "VmSize:"), 10, 0);
    thread->resident_kb = proc_number(proc_value_of(status, "VmRSS:"), 10, 0);
    thread->swap_kb = proc_number(proc_value_of(status, "VmSwap:"), 10, 0);
    return thread->size_kb != 0;
}

/* `old` is the first of the last reading's threads that can belong to this process. */
static void read_process(struct reading *reading, int proc, const struct cpu_times *last, size_t old)
{
    const struct thread_time *now = &reading->thread;
    if (old < last->count && last->threads[old].pid == now->pid &&
        last->threads[old].process_ns == now->process_ns) {
        for (; old < last->count && last->threads[old].pid == now->pid; old++)
            append(&reading->fresh, &last->threads[old]);
        return;
    }
    reading->thread.has_news = reading->with_sizes && read_sizes(&reading->thread, proc);
    char tasks[32];
    snprintf(tasks, sizeof tasks, "%" PRId64 "/task", now->pid);
    proc_each_number(proc, tasks, read_thread, reading);
}

void cpu_times_refresh(struct cpu_times *times, const struct proc_scope *scope, bool with_sizes)
{
    struct reading reading = {.scope = scope, .with_sizes = with_sizes};
    struct pid_list list = {0};
    int proc = proc_open_top_folder(scope->root, "proc");
    if (proc < 0)
        return;
    if (!pid_list_of_scope(&list, proc, scope))
        list.count = 0;
    for (size_t i = 0, old = 0; i < list.count; i++) {
        reading.thread.pid = list.pids[i];
        while (old < times->count && times->threads[old].pid < list.pids[i])
            old++;
        if (read_process_clock(list.pids[i], &reading.thread.process_ns))
            read_process(&reading, proc, times, old);
    }
    free(list.pids);
    close(proc);
    cpu_times_free(times);
    *times = reading.fresh;
}

void cpu_times_free(struct cpu_times *times)
{
    free(times->threads);
}
