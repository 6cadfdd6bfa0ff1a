/*
 * Threads begin and end. A clone returns in both the parent and the child, in either order, and either return
 * may be missing. Where they differ, the child's is believed.
 */
#include "model/accounts/watch.h"
#include "model/parsers/identity.h"

static int64_t *tombstone_of(struct tables *tables, int64_t tid)
{
    return &tables->tombstones[(uint64_t)tid % TOMBSTONE_COUNT];
}

static uint32_t clone_flags_of(const struct sinsp_event *event)
{
    return (uint32_t)integer_or(event, SCAP_P_flags, 0);
}

/* Older drivers give the child of a clone3 junk for flags. Its ids tell the truth about being a thread. */
static uint32_t child_flags_of(const struct sinsp_event *event, bool is_thread)
{
    uint32_t flags = clone_flags_of(event);
    if (is_thread == !!(flags & SCAP_CLONE_FLAGS_CLONE_THREAD))
        return flags;
    return is_thread
               ? SCAP_CLONE_FLAGS_CLONE_THREAD | SCAP_CLONE_FLAGS_CLONE_FILES | SCAP_CLONE_FLAGS_CLONE_FS
               : 0;
}

static struct sinsp_thread *add_child(struct sinsp_event *event, int64_t tid, struct sinsp_process *process,
                                      const struct sinsp_thread *caller, int64_t ptid, uint32_t flags)
{
    struct tables *tables = event_tables(event);
    struct sinsp_thread *child = thread_new(tables, tid, process, caller, flags);
    if (!child)
        return NULL;
    child->ptid = ptid;
    child->start_time = event->raw->time;
    cpu_note_birth(&child->cpu, event->raw->time);
    if (!process) {
        child->process->start_time = event->raw->time;
        process_set_parent(tables, child->process, ptid);
    }
    event->marks |= EVENT_CHANGED_STATE;
    return child;
}

/* The leader of a new thread's process, which is made up from the event if it is unknown. */
static struct sinsp_thread *find_leader(struct sinsp_event *event, int64_t pid)
{
    struct tables *tables = event_tables(event);
    struct sinsp_thread *leader = tables_thread(tables, pid);
    if (!leader)
        leader = thread_new(tables, pid, NULL, NULL, 0);
    if (leader && leader->origin == THREAD_UNKNOWN) {
        read_identity(event, leader);
        leader->vtid = leader->process->vpid;
        leader->origin = THREAD_ESTABLISHED;
    }
    return leader;
}

/* Whether the thread with the child's id is that child, and not an earlier one whose end was missed. */
static bool is_this_child(const struct sinsp_event *event, const struct sinsp_thread *thread, int64_t pid)
{
    if (thread->process->pid != pid || thread->exited)
        return false;
    if (thread->origin == THREAD_FROM_PARENT || raced_scan(event))
        return thread->origin != THREAD_UNKNOWN;
    /* Other tools do not say when their scan ended. */
    return thread->origin == THREAD_SCANNED && !event_tables(event)->scan_end && !thread->enter_number;
}

static void parse_child_return(struct sinsp_event *event)
{
    struct tables *tables = event_tables(event);
    struct sinsp_thread *child = event->thread;
    int64_t tid = child->tid, ptid = integer_or(event, SCAP_P_ptid, -1);
    int64_t pid = integer_or(event, SCAP_P_pid, tid);
    event->enter = NULL;
    event->marks |= EVENT_CHANGED_STATE;
    if (is_this_child(event, child, pid)) {
        child->origin = child->origin == THREAD_FROM_PARENT ? THREAD_ESTABLISHED : THREAD_FROM_CHILD;
        cpu_note_birth(&child->cpu, event->raw->time);
        read_identity(event, child);
        return;
    }

    thread_forget(tables, child);
    event->thread = NULL;
    struct sinsp_thread *leader = pid > 0 && pid != tid ? find_leader(event, pid) : NULL;
    struct sinsp_thread *caller = tables_thread(tables, integer_or(event, SCAP_P_caller_tid, -1));
    if (!caller || (leader && caller->process != leader->process))
        caller = leader ? leader : tables_thread(tables, ptid);
    child = add_child(event, tid, leader ? leader->process : NULL, caller, leader ? caller->tid : ptid,
                      child_flags_of(event, leader));
    if (!child)
        return;
    child->origin = THREAD_FROM_CHILD;
    read_identity(event, child);
    event->thread = child;
}

/* Inside a pid namespace, the result is not the child's global id. */
static bool is_in_pid_namespace(const struct sinsp_event *event)
{
    return (clone_flags_of(event) & SCAP_CLONE_FLAGS_CLONE_CHILD_IN_PIDNS) ||
           integer_or(event, SCAP_P_vtid, event->thread->tid) != event->thread->tid;
}

static bool is_child_of(const struct sinsp_thread *child, const struct sinsp_thread *caller)
{
    return child->process == caller->process || child->process->parent == caller->process;
}

/* The pidfd does not become the event's descriptor, because a clone does not act on one. */
static void install_pidfd(struct sinsp_event *event)
{
    int64_t number;
    if (!event_named_integer(event, SCAP_P_pidfd, &number))
        return;
    install_fd(event, number, fd_new(event_tables(event), SCAP_FD_PIDFD, NO_BYTES, NO_BYTES), true);
    event_set_fd(event, NULL, NO_FD_NUMBER);
}

static void parse_parent_return(struct sinsp_event *event, int64_t tid)
{
    struct tables *tables = event_tables(event);
    struct sinsp_thread *caller = event->thread;
    if (caller->origin == THREAD_UNKNOWN) {
        read_identity(event, caller);
        caller->origin = THREAD_ESTABLISHED;
        event->marks |= EVENT_CHANGED_STATE;
    }
    install_pidfd(event);
    /* Our own engines name the caller, and always announce the child first. */
    if (is_in_pid_namespace(event) || event_named_param(event, SCAP_P_caller_tid).data)
        return;

    event->marks |= EVENT_CHANGED_STATE;
    struct sinsp_thread *child = tables_thread(tables, tid);
    if (child && child->origin == THREAD_FROM_CHILD) {
        child->origin = THREAD_ESTABLISHED;
        return;
    }
    if (child && (raced_scan(event) || child->process == caller->process ||
                  (child->origin == THREAD_SCANNED && is_child_of(child, caller))))
        return;
    if (!child && *tombstone_of(tables, tid) == tid) {
        *tombstone_of(tables, tid) = 0;
        return;
    }
    if (child)
        thread_forget(tables, child);

    uint32_t flags = clone_flags_of(event);
    bool is_thread = flags & SCAP_CLONE_FLAGS_CLONE_THREAD;
    bool is_sibling = !is_thread && (flags & SCAP_CLONE_FLAGS_CLONE_PARENT);
    child = add_child(event, tid, is_thread ? caller->process : NULL, caller,
                      is_sibling ? caller->process->ppid : caller->tid, flags);
    if (!child)
        return;
    child->origin = THREAD_FROM_PARENT;
    read_program(event, child);
    read_counters(event, child);
    child->vtid = tid;
    if (!is_thread)
        child->process->vpid = tid;
}

void parse_clone(struct sinsp_event *event)
{
    int64_t result;
    if (!succeeded(event, &result))
        return;
    if (result)
        parse_parent_return(event, result);
    else
        parse_child_return(event);
    accounts_check_for(event);
}

/*
 * A thread that the scan of /proc missed may have closed any descriptor that is marked fleeting, and its
 * process is not known. So they are closed in every table.
 */
static void close_fleeting_fds(struct sinsp_event *event)
{
    struct tables *tables = event_tables(event);
    if (!tables->has_fleeting_fds)
        return;
    tables->has_fleeting_fds = false;
    const struct id_entry *entry;
    for (size_t at = 0; (entry = id_map_next(&tables->threads, &at));) {
        const struct sinsp_thread *thread = entry->value;
        struct fd_table *fds = thread->fds;
        if (!fds->has_fleeting || fds->scan_lead == UINT64_MAX)
            continue;
        fds->has_fleeting = false;
        int64_t number;
        const struct sinsp_fd *fd;
        for (size_t cursor = 0; (fd = fd_table_next(fds, &cursor, &number));) {
            if (fd->is_fleeting && fd_table_close(tables, fds, number, number)) {
                event->marks |= EVENT_CHANGED_STATE;
                cursor--; /* a removal may move a later entry into this place */
            }
        }
    }
}

/* A process can be older than the probes and yet end before the scan. Then only its death tells of it. */
void parse_death(struct sinsp_event *event)
{
    struct tables *tables = event_tables(event);
    struct scap_bytes comm = event_named_text(event, SCAP_P_comm);
    if (!event->thread && comm.size)
        event->thread = thread_new(tables, event->raw->tid, NULL, NULL, 0);
    if (!event->thread)
        return;
    if (event->thread->origin == THREAD_UNKNOWN && comm.size) {
        thread_set_comm(event->thread, comm);
        thread_changed(tables, event->thread);
    }
    event->thread->process->had_death_event = true;
}

void parse_procexit(struct sinsp_event *event)
{
    struct sinsp_thread *thread = event->thread;
    if (raced_scan(event) && (!thread || thread->origin == THREAD_UNKNOWN))
        close_fleeting_fds(event);
    if (!thread)
        return;
    if (thread->origin == THREAD_FROM_CHILD)
        *tombstone_of(event_tables(event), thread->tid) = thread->tid;
    thread->enter = NULL;
    thread->outlived_scan = !raced_scan(event);
    event->marks |= EVENT_CHANGED_STATE;
    accounts_check_for(event);
    stream_end_thread(event->sinsp, thread, integer_or(event, SCAP_P_reaper_tid, 0));
}
