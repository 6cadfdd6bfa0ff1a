/* The births and deaths of threads and processes, and the family tree. */
#include "model/state/memory.h"
#include "model/state/snapshot.h"
#include "model/state/thread_parts.h"

/* Most enters fit, so that keeping one seldom allocates. */
#define KEPT_PARAMS_SIZE 64

void thread_changed(struct tables *tables, struct sinsp_thread *thread)
{
    thread->generation = tables->sinsp->ancestry_generation = next_serial(tables->sinsp);
}

void process_changed(struct tables *tables, struct sinsp_process *process)
{
    struct sinsp_thread *thread = process->leader;
    do
        thread_changed(tables, thread);
    while ((thread = thread->next_in_process) != process->leader);
}

void thread_set_comm(struct sinsp_thread *thread, struct scap_bytes comm)
{
    size_t size = comm.size < COMM_LIMIT ? comm.size : COMM_LIMIT;
    if (size)
        memmove(thread->comm_storage, comm.data, size);
    thread->comm_storage[size] = '\0';
    thread->comm = (struct scap_bytes){thread->comm_storage, size};
}

static void leave_parent(struct sinsp_process *process)
{
    if (process->previous_sibling)
        process->previous_sibling->next_sibling = process->next_sibling;
    else if (process->parent)
        process->parent->first_child = process->next_sibling;
    if (process->next_sibling)
        process->next_sibling->previous_sibling = process->previous_sibling;
    process->parent = process->next_sibling = process->previous_sibling = NULL;
}

static bool would_loop(const struct sinsp_process *child, const struct sinsp_process *parent)
{
    if (!child->first_child)
        return parent == child;
    for (unsigned depth = 0; parent; parent = parent->parent) {
        if (parent == child || ++depth > ANCESTRY_LIMIT)
            return true;
    }
    return false;
}

void process_set_parent(struct tables *tables, struct sinsp_process *process, int64_t ptid)
{
    struct sinsp_thread *thread = tables_thread(tables, ptid);
    leave_parent(process);
    process->ppid = thread ? thread->process->pid : ptid;
    tables->sinsp->ancestry_generation = next_serial(tables->sinsp);
    if (!thread || would_loop(process, thread->process))
        return;
    process->parent = thread->process;
    process->next_sibling = process->parent->first_child;
    if (process->next_sibling)
        process->next_sibling->previous_sibling = process;
    process->parent->first_child = process;
}

/* The kernel's choice, for captures that do not say: the nearest subreaper, or else the namespace's init. */
static int64_t find_reaper(const struct sinsp_process *dying)
{
    const struct sinsp_process *ancestor = dying->parent;
    for (unsigned depth = 0; ancestor && depth < ANCESTRY_LIMIT; ancestor = ancestor->parent, depth++) {
        if (ancestor->is_subreaper || ancestor->vpid == 1)
            return ancestor->pid;
    }
    return 1;
}

static void free_thread(struct tables *tables, struct sinsp_thread *thread)
{
    struct sinsp *sinsp = tables->sinsp;
    id_map_remove(&tables->threads, thread->tid);
    thread->previous_in_process->next_in_process = thread->next_in_process;
    thread->next_in_process->previous_in_process = thread->previous_in_process;
    if (sinsp->stream.thread == thread)
        sinsp->stream.thread = NULL;
    thread_release_parts(tables, thread);
    state_free(sinsp, thread->kept_params);
    state_free(sinsp, thread->blocked);
    state_free(sinsp, thread);
}

static void end_process(struct tables *tables, struct sinsp_process *process, int64_t reaper_tid)
{
    if (process->first_child && reaper_tid <= 0)
        reaper_tid = find_reaper(process);
    while (process->leader->next_in_process != process->leader)
        free_thread(tables, process->leader->next_in_process);
    free_thread(tables, process->leader);
    leave_parent(process);
    for (struct sinsp_process *child; (child = process->first_child);) {
        child->leader->ptid = reaper_tid;
        process_set_parent(tables, child, reaper_tid);
    }
    state_free(tables->sinsp, process);
}

void thread_set_exited(struct sinsp_thread *thread, bool exited)
{
    thread->process->thread_count += (uint32_t)(thread->exited - exited);
    thread->exited = exited;
}

void thread_end(struct tables *tables, struct sinsp_thread *thread, int64_t reaper_tid)
{
    struct sinsp_process *process = thread->process;
    tables->sinsp->ancestry_generation = next_serial(tables->sinsp);
    thread_set_exited(thread, true);
    if (!process->thread_count)
        end_process(tables, process, reaper_tid);
    else if (thread != process->leader)
        free_thread(tables, thread);
}

void thread_end_others(struct tables *tables, struct sinsp_thread *leader)
{
    thread_set_exited(leader, false);
    while (leader->next_in_process != leader)
        thread_end(tables, leader->next_in_process, 0);
}

static struct sinsp_process *process_new(struct tables *tables, struct sinsp_thread *leader,
                                         const struct sinsp_process *model)
{
    static const struct sinsp_process unknown = {.sid = -1, .pgid = -1, .vpgid = -1, .fd_limit = -1};
    struct sinsp_process *process = state_alloc(tables->sinsp, sizeof *process);
    if (!process)
        return NULL;
    if (!model)
        model = &unknown;
    *process = (struct sinsp_process){.pid = leader->tid,
                                      .vpid = -1,
                                      .ppid = -1,
                                      .sid = model->sid,
                                      .pgid = model->pgid,
                                      .vpgid = model->vpgid,
                                      .leader = leader,
                                      .tty = model->tty,
                                      .has_tty = model->has_tty,
                                      .fd_limit = model->fd_limit,
                                      .pidns_start_time = model->pidns_start_time};
    return process;
}

static void inherit_credentials(struct sinsp_thread *thread, const struct sinsp_thread *model)
{
    thread->uid = model->uid;
    thread->gid = model->gid;
    thread->login_uid = model->login_uid;
    thread->has_capabilities = model->has_capabilities;
    thread->cap_inheritable = model->cap_inheritable;
    thread->cap_permitted = model->cap_permitted;
    thread->cap_effective = model->cap_effective;
}

static void join_process(struct sinsp_thread *thread, struct sinsp_process *process)
{
    thread->process = process;
    process->thread_count++;
    thread->next_in_process = process->leader;
    thread->previous_in_process = process->leader->previous_in_process;
    thread->previous_in_process->next_in_process = thread;
    process->leader->previous_in_process = thread;
}

void thread_forget(struct tables *tables, struct sinsp_thread *thread)
{
    if (thread == thread->process->leader)
        end_process(tables, thread->process, 0);
    else
        thread_end(tables, thread, 0);
    tables->sinsp->ancestry_generation = next_serial(tables->sinsp);
}

struct sinsp_thread *thread_new(struct tables *tables, int64_t tid, struct sinsp_process *process,
                                const struct sinsp_thread *model, uint32_t clone_flags)
{
    struct sinsp_thread *thread = state_alloc(tables->sinsp, sizeof *thread);
    if (!thread)
        return NULL;
    *thread = (struct sinsp_thread){.tid = tid,
                                    .vtid = -1,
                                    .ptid = -1,
                                    .uid = SCAP_NO_ID,
                                    .gid = SCAP_NO_ID,
                                    .login_uid = SCAP_NO_ID,
                                    .clone_flags = clone_flags,
                                    .last_batch = tables->sinsp->stream.batch_number - 1,
                                    .next_in_process = thread,
                                    .previous_in_process = thread};
    struct sinsp_process *own = process ? NULL : process_new(tables, thread, model ? model->process : NULL);
    if (!(process || own) || !thread_inherit_parts(tables, thread, model, clone_flags) ||
        !state_map_put(tables->sinsp, &tables->threads, tid, thread)) {
        thread_release_parts(tables, thread);
        state_free(tables->sinsp, own);
        state_free(tables->sinsp, thread);
        return NULL;
    }
    if (model)
        inherit_credentials(thread, model);
    join_process(thread, process ? process : own);
    thread_changed(tables, thread);
    return thread;
}

void thread_set_blocked(struct tables *tables, struct sinsp_thread *thread, const struct scap_event *blocked)
{
    state_free(tables->sinsp, thread->blocked);
    thread->blocked = blocked ? state_alloc(tables->sinsp, sizeof *blocked + blocked->params_size) : NULL;
    if (!thread->blocked)
        return;
    *thread->blocked = *blocked;
    thread->blocked->params = memcpy(thread->blocked + 1, blocked->params, blocked->params_size);
}

void thread_keep_enter(struct tables *tables, struct sinsp_thread *thread)
{
    const struct scap_event *enter = thread->enter;
    if (enter == &thread->kept_enter)
        return;
    if (!thread->kept_params || enter->params_size > KEPT_PARAMS_SIZE) {
        size_t size = enter->params_size > KEPT_PARAMS_SIZE ? enter->params_size : KEPT_PARAMS_SIZE;
        state_free(tables->sinsp, thread->kept_params);
        thread->kept_params = state_alloc(tables->sinsp, size);
    }
    thread->enter = NULL;
    if (!thread->kept_params)
        return;
    if (enter->params_size)
        memcpy(thread->kept_params, enter->params, enter->params_size);
    thread->kept_enter = *enter;
    thread->kept_enter.params = thread->kept_params;
    thread->enter = &thread->kept_enter;
}

/* Other readers take CLONE_FILES to mean the leader's descriptors, and CLONE_THREAD to mean "no leader". */
static uint32_t present_clone_flags(const struct sinsp_thread *thread)
{
    const struct sinsp_thread *leader = thread->process->leader;
    uint32_t flags = thread->clone_flags & ~(SCAP_CLONE_FLAGS_CLONE_FILES | SCAP_CLONE_FLAGS_CLONE_THREAD);
    if (thread == leader)
        return flags;
    return flags | SCAP_CLONE_FLAGS_CLONE_THREAD |
           (thread->fds == leader->fds ? SCAP_CLONE_FLAGS_CLONE_FILES : 0);
}

void thread_describe(const struct sinsp_thread *thread, struct scap_thread *description)
{
    const struct sinsp_process *process = thread->process;
    const struct program *program = thread->program;
    uint64_t lead = thread->fds->scan_lead / SCAN_LEAD_UNIT;
    *description = (struct scap_thread){
        .tid = thread->tid,
        .pid = process->pid,
        .ptid = thread == process->leader ? process->ppid : thread->ptid,
        .vtid = thread->vtid,
        .vpid = process->vpid,
        .sid = process->sid,
        .vpgid = process->vpgid,
        .pgid = process->pgid,
        .fd_limit = process->fd_limit,
        .comm = thread->comm,
        .exe = program->exe,
        .exe_path = program->exe_path,
        .cwd = thread->directories->cwd,
        .root = thread->directories->root,
        .args = program->args,
        .env = program->env,
        .cgroups = thread->cgroups->list,
        .facts = program->facts | (thread->has_capabilities ? SCAP_THREAD_HAS_CAPABILITIES : 0) |
                 (process->has_tty ? SCAP_THREAD_HAS_TTY : 0),
        .clone_flags = present_clone_flags(thread),
        .exe_flags = program->exe_flags,
        .uid = thread->uid,
        .gid = thread->gid,
        .login_uid = thread->login_uid,
        .tty = process->tty,
        .vm_size_kb = thread->vm_size_kb,
        .vm_rss_kb = thread->vm_rss_kb,
        .vm_swap_kb = thread->vm_swap_kb,
        .major_faults = thread->major_faults,
        .minor_faults = thread->minor_faults,
        .cap_inheritable = thread->cap_inheritable,
        .cap_permitted = thread->cap_permitted,
        .cap_effective = thread->cap_effective,
        .exe_inode = program->exe_inode,
        .exe_ctime = program->exe_ctime,
        .exe_mtime = program->exe_mtime,
        .start_time = thread->start_time,
        .pidns_start_time = process->pidns_start_time,
        .exec_time = process->exec_time,
        .fd_table_id = thread->fds->serial,
        .directories_id = thread->directories->serial,
        .marks = (lead < NO_SCAN_LEAD ? (uint32_t)lead : NO_SCAN_LEAD) << SCAN_LEAD_SHIFT | MARK_RESTATED |
                 thread->origin | (thread->exited ? THREAD_MARK_EXITED : 0) |
                 (process->is_subreaper ? THREAD_MARK_SUBREAPER : 0) |
                 (thread->directories->scanned ? THREAD_MARK_SCANNED_DIRECTORIES : 0),
    };
}
