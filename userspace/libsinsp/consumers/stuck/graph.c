/* What each blocked thread waits for, and the holders that its blocked event names. */
#include "consumers/stuck/graph.h"

#include <stdlib.h>

#define AT(name) SCAP_BLOCKED_ENTER_##name

int64_t wait_number(const struct wait *wait, unsigned index)
{
    int64_t number;
    return wait->blocked && scap_event_integer(wait->blocked, index, &number) ? number : 0;
}

static int compare_with_tid(const void *tid, const void *wait)
{
    int64_t a = *(const int64_t *)tid, b = ((const struct wait *)wait)->thread->tid;
    return (a > b) - (a < b);
}

struct wait *graph_wait_of(const struct wait_graph *graph, const struct sinsp_thread *thread)
{
    return bsearch(&thread->tid, graph->waits, graph->count, sizeof *graph->waits, compare_with_tid);
}

void wait_add_other(struct wait *wait, const struct sinsp_process *process, const struct sinsp_thread *thread)
{
    for (unsigned i = 0; i < wait->other_count; i++)
        if (wait->others[i].process == process)
            return;
    if (wait->other_count < OTHER_LIMIT)
        wait->others[wait->other_count++] = (struct party){process->pid, process, thread};
    else
        wait->has_more_others = true;
}

static bool is_named(const struct scap_type_info *call, const char *names)
{
    struct scap_bytes list = bytes_of(names), name;
    while (bytes_next_item(&list, ' ', &name))
        if (bytes_equal(name, bytes_of(call->name)))
            return true;
    return false;
}

/* By name, since older files have other types for the same calls. */
static enum awaited awaited_by(const struct scap_type_info *call)
{
    static const char *const names[] = {
        [AWAITS_CLIENT] = "accept accept4",
        [AWAITS_SERVER] = "connect",
        [AWAITS_FILE_LOCK] = "flock fcntl",
        [AWAITS_FUTEX] = "futex futex_wait futex_waitv",
        [AWAITS_CHILD] = "wait4 waitpid waitid vfork clone clone3",
        [AWAITS_EVENT] = "pause rt_sigsuspend sigsuspend rt_sigtimedwait io_getevents io_pgetevents "
                         "io_uring_enter restart_syscall msgrcv mq_timedreceive semop semtimedop syslog",
    };
    for (unsigned awaits = 0; awaits < sizeof names / sizeof *names; awaits++)
        if (names[awaits] && is_named(call, names[awaits]))
            return awaits;
    if (call->effect != SCAP_EFFECT_TRANSFER && (call->flags & (SCAP_TYPE_READS_FD | SCAP_TYPE_WRITES_FD)))
        return call->flags & SCAP_TYPE_READS_FD ? AWAITS_INPUT : AWAITS_ROOM;
    if (call->category == SCAP_CATEGORY_SLEEP)
        return AWAITS_TIME;
    return call->flags & SCAP_TYPE_WAITS ? AWAITS_EVENT : AWAITS_CALL;
}

static void set_call(struct wait *wait, int64_t type)
{
    const struct scap_type_info *call = scap_type_info((unsigned)type & 0xffff);
    wait->awaits = wait->state >= SCAP_THREAD_STATES_STOPPED ? AWAITS_RELEASE : AWAITS_KERNEL;
    if (!call || !(call->flags & SCAP_TYPE_SYSCALL))
        return;
    wait->type = (uint16_t)type;
    wait->call = call;
    wait->awaits = (uint8_t)awaited_by(call);
}

static void read_blocked(struct wait *wait)
{
    const struct scap_event *blocked = wait->blocked = wait->thread->blocked;
    int64_t type;
    wait->state = (uint8_t)wait_number(wait, AT(state));
    wait->since = (uint64_t)wait_number(wait, AT(since));
    wait->address = (uint64_t)wait_number(wait, AT(addr));
    wait->path = bytes_before(scap_event_param(blocked, AT(path)), '\0');
    scap_event_integer(blocked, AT(fd), &wait->fd_number);
    set_call(wait, scap_event_integer(blocked, AT(type), &type) ? type : -1);
}

static void read_enter(struct wait *wait)
{
    const struct scap_event *enter = wait->thread->enter;
    int64_t address;
    wait->since = enter->time;
    set_call(wait, enter->type);
    raw_integer(enter, wait->call->fd_param, &wait->fd_number);
    if (wait->awaits == AWAITS_FUTEX &&
        scap_event_integer(enter, scap_param_index(wait->call, SCAP_P_addr), &address))
        wait->address = (uint64_t)address;
}

static bool origin_has(const struct sinsp *sinsp, unsigned index)
{
    return sinsp->origin.stated && scap_event_param(&sinsp->origin.stated->event, index).size;
}

/* Captures from other tracers and older releases have no blocked events, and name no kernel. */
static bool lacks_blocked_events(const struct sinsp *sinsp)
{
    return !sinsp_is_live(sinsp) && !origin_has(sinsp, SCAP_ORIGIN_ENTER_kernel);
}

const char *graph_blind_spot(const struct wait_graph *graph)
{
    const struct sinsp *sinsp = graph->sinsp;
    if (origin_has(sinsp, SCAP_ORIGIN_ENTER_is_selective))
        return graph->count ? NULL : "this recording was filtered, and may lack its blocked threads";
    return sinsp->origin.stated && lacks_blocked_events(sinsp)
               ? "this copy of an older capture lacks the calls that began before its last file: read the "
                 "original"
               : NULL;
}

static bool has_old_enter(const struct sinsp *sinsp, const struct sinsp_thread *thread, uint64_t now)
{
    const struct scap_event *enter = thread->enter;
    return enter && thread->enter_number > sinsp->stream.gap_number && now >= SCAP_NS_PER_SECOND &&
           enter->time <= now - SCAP_NS_PER_SECOND &&
           !(scap_type_info(enter->type)->flags & SCAP_TYPE_NEVER_RETURNS);
}

static bool has_own_ids(const struct sinsp_thread *thread)
{
    return thread->vtid > 0 && thread->vtid != thread->tid;
}

/* The living thread that `viewer` knows by that id: in its process, or if `is_shared` in its namespace. */
static const struct sinsp_thread *
thread_known_as(const struct tables *tables, const struct sinsp_thread *viewer, int64_t id, bool is_shared)
{
    const struct sinsp_thread *found = viewer;
    if (!has_own_ids(viewer)) {
        found = tables_thread(tables, id);
        return found && !found->exited && (is_shared || found->process == viewer->process) ? found : NULL;
    }
    do {
        if (found->vtid == id && !found->exited)
            return found;
    } while ((found = found->next_in_process) != viewer);
    uint64_t space = viewer->process->pidns_start_time;
    const struct id_entry *entry;
    for (size_t cursor = 0; is_shared && space && (entry = id_map_next(&tables->threads, &cursor));) {
        found = entry->value;
        if (found->vtid == id && !found->exited && found->cgroups->container == viewer->cgroups->container &&
            found->process->pidns_start_time == space)
            return found;
    }
    return NULL;
}

static void find_futex_holder(const struct tables *tables, struct wait *wait)
{
    int64_t owner = wait_number(wait, AT(owner)), joined = wait_number(wait, AT(awaited));
    const struct sinsp_thread *other = NULL;
    if (owner) {
        wait->awaits = AWAITS_MUTEX;
        other = thread_known_as(tables, wait->thread, owner, wait_number(wait, AT(shared)));
        wait->missing_owner = other ? 0 : owner;
    } else if (joined) {
        other = thread_known_as(tables, wait->thread, joined, false);
        other = other == wait->thread ? NULL : other;
        wait->awaits = other ? AWAITS_THREAD : AWAITS_FUTEX;
    }
    if (other)
        wait_add_other(wait, other->process, other);
}

static void find_children(struct wait *wait)
{
    const struct sinsp_process *first = wait->thread->process->first_child, *child = first;
    int64_t id = wait_number(wait, AT(awaited));
    while (child && (has_own_ids(wait->thread) ? child->vpid : child->pid) != id)
        child = child->next_sibling;
    if (child)
        wait_add_other(wait, child, NULL);
    for (const struct sinsp_process *each = first; !child && each; each = each->next_sibling)
        wait_add_other(wait, each, NULL);
}

static void find_holders(const struct tables *tables, struct wait *wait)
{
    int64_t pid = wait_number(wait, AT(holder));
    if (wait->awaits == AWAITS_FUTEX) {
        find_futex_holder(tables, wait);
    } else if (wait->awaits == AWAITS_CHILD) {
        find_children(wait);
    } else if (wait->awaits == AWAITS_FILE_LOCK && pid) {
        const struct sinsp_thread *holder = tables_thread(tables, pid);
        wait->others[wait->other_count++] = (struct party){pid, holder ? holder->process : NULL, NULL};
    }
}

bool graph_build(struct wait_graph *graph, struct sinsp *sinsp, uint64_t now)
{
    const struct id_map *threads = &sinsp->tables->threads;
    struct id_entry *entries = id_map_sorted(threads);
    /* A filter may have kept an enter and not its exit. */
    bool takes_enters = lacks_blocked_events(sinsp) && !origin_has(sinsp, SCAP_ORIGIN_ENTER_is_selective);
    size_t count = 0;
    for (size_t i = 0; entries && i < threads->count; i++) {
        const struct sinsp_thread *thread = entries[i].value;
        if (!thread->exited && (thread->blocked || (takes_enters && has_old_enter(sinsp, thread, now))))
            entries[count++] = entries[i];
    }
    *graph = (struct wait_graph){sinsp, entries ? calloc(count + 1, sizeof *graph->waits) : NULL, 0};
    for (; graph->waits && graph->count < count; graph->count++) {
        struct wait *wait = &graph->waits[graph->count];
        wait->thread = entries[graph->count].value;
        wait->fd_number = NO_FD_NUMBER;
        (wait->thread->blocked ? read_blocked : read_enter)(wait);
        wait->fd = fd_table_get(wait->thread->fds, wait->fd_number);
        find_holders(sinsp->tables, wait);
    }
    free(entries);
    if (!graph->waits || !graph_find_other_ends(graph))
        return false;
    graph_find_circles(graph);
    return true;
}
