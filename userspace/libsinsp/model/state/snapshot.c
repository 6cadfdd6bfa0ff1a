#include "model/state/snapshot.h"

#include "model/state/memory.h"
#include "model/state/sockets.h"

#include <stdlib.h>
#include <time.h>

#define INTERFACE_LIMIT 4096

struct loader {
    struct tables *tables;
    bool is_scan; /* the items are being read from /proc */
    /* Keyed by the snapshot's ids. `fd_tables` and `directories` hold the first thread that had each id. */
    struct id_map fd_tables, directories, files;
};

uint64_t wall_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * SCAP_NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static bool may_go_on(const struct loader *loader)
{
    return !loader->tables->sinsp->out_of_memory && !state_is_full(loader->tables->sinsp);
}

static bool load_machine(void *context, const struct scap_machine *machine)
{
    struct loader *loader = context;
    loader->tables->machine = *machine;
    return true;
}

static bool load_interface(void *context, const struct scap_interface *interface)
{
    struct tables *tables = ((struct loader *)context)->tables;
    if (tables->interface_count == INTERFACE_LIMIT)
        return true;
    struct scap_interface *grown = realloc(tables->interfaces, (tables->interface_count + 1) * sizeof *grown);
    if (!grown)
        return false;
    tables->interfaces = grown;
    char *room = state_alloc(tables->sinsp, interface->name.size + 1);
    if (!room)
        return false;
    grown[tables->interface_count] = *interface;
    grown[tables->interface_count++].name = store_text(&room, interface->name);
    return may_go_on(context);
}

static bool load_user(void *context, const struct scap_user *user)
{
    struct loader *loader = context;
    accounts_add_user(loader->tables->sinsp, &loader->tables->accounts, user);
    return may_go_on(loader);
}

static bool load_group(void *context, const struct scap_group *group)
{
    struct loader *loader = context;
    accounts_add_group(loader->tables->sinsp, &loader->tables->accounts, group);
    return may_go_on(loader);
}

static void fill_process(struct sinsp_process *process, const struct scap_thread *item)
{
    process->vpid = item->vpid;
    process->ppid = item->ptid;
    process->sid = item->sid;
    process->pgid = item->pgid;
    process->vpgid = item->vpgid;
    process->tty = item->tty;
    process->has_tty = item->facts & SCAP_THREAD_HAS_TTY;
    process->is_subreaper = item->marks & THREAD_MARK_SUBREAPER;
    process->fd_limit = item->fd_limit;
    process->start_time = item->start_time;
    process->exec_time = item->exec_time;
    process->pidns_start_time = item->pidns_start_time;
}

static void fill_thread(struct tables *tables, struct sinsp_thread *thread, const struct scap_thread *item)
{
    thread_set_comm(thread, item->comm);
    thread_set_cgroups(tables, thread, item->cgroups);
    thread_set_program(tables, thread,
                       &(struct program){.exe = item->exe,
                                         .exe_path = item->exe_path,
                                         .args = item->args,
                                         .env = item->env,
                                         .facts = item->facts & PROGRAM_FACTS,
                                         .exe_flags = item->exe_flags,
                                         .exe_inode = item->exe_inode,
                                         .exe_ctime = item->exe_ctime,
                                         .exe_mtime = item->exe_mtime});
    thread->origin = item->marks & MARK_RESTATED ? item->marks & MARK_STATE : THREAD_SCANNED;
    thread->vtid = item->vtid;
    thread->ptid = item->ptid;
    thread->uid = item->uid;
    thread->gid = item->gid;
    thread->login_uid = item->login_uid;
    thread->clone_flags = item->clone_flags;
    thread->has_capabilities = item->facts & SCAP_THREAD_HAS_CAPABILITIES;
    thread->cap_inheritable = item->cap_inheritable;
    thread->cap_permitted = item->cap_permitted;
    thread->cap_effective = item->cap_effective;
    thread->start_time = item->start_time;
    thread->vm_size_kb = item->vm_size_kb;
    thread->vm_rss_kb = item->vm_rss_kb;
    thread->vm_swap_kb = item->vm_swap_kb;
    thread->major_faults = item->major_faults;
    thread->minor_faults = item->minor_faults;
    if (thread == thread->process->leader)
        fill_process(thread->process, item);
}

/* The first thread that had this id, which is `thread` if no other did. */
static struct sinsp_thread *first_with(struct loader *loader, struct id_map *map, uint64_t id,
                                       struct sinsp_thread *thread)
{
    struct sinsp_thread *first = id_map_get(map, (int64_t)id);
    if (!first)
        state_map_put(loader->tables->sinsp, map, (int64_t)id, thread);
    return first ? first : thread;
}

/* A thread starts out with its leader's descriptors and directories. */
static void settle_sharing(struct loader *loader, struct sinsp_thread *thread, const struct scap_thread *item)
{
    struct tables *tables = loader->tables;
    bool is_leader = thread == thread->process->leader;
    if (item->fd_table_id) {
        struct sinsp_thread *first = first_with(loader, &loader->fd_tables, item->fd_table_id, thread);
        thread_share_fds(tables, thread, first->fds);
        if (first == thread && !is_leader) {
            thread_unshare(tables, thread, SCAP_CLONE_FLAGS_CLONE_FILES);
            fd_table_close(tables, thread->fds, 0, INT64_MAX);
        }
    }
    if (item->directories_id) {
        struct sinsp_thread *first = first_with(loader, &loader->directories, item->directories_id, thread);
        thread_share_directories(tables, thread, first->directories);
        if (first != thread)
            return;
        thread_unshare(tables, thread, SCAP_CLONE_FLAGS_CLONE_FS);
    } else if (!is_leader && thread->directories->cwd.size) {
        return;
    }
    directories_set(tables, thread->directories, item->cwd, item->root);
    thread->directories->scanned =
        !(item->marks & MARK_RESTATED) || (item->marks & THREAD_MARK_SCANNED_DIRECTORIES);
}

/*
 * A snapshot may list a thread before its leader, or have no leader. Until the leader's item comes, it is a
 * copy of this thread, marked as exited.
 */
static struct sinsp_thread *leader_for(struct tables *tables, const struct scap_thread *item)
{
    struct sinsp_thread *leader = tables_thread(tables, item->pid);
    if (leader)
        return leader->process->leader;
    if (!(leader = thread_new(tables, item->pid, NULL, NULL, 0)))
        return NULL;
    fill_thread(tables, leader, item);
    leader->vtid = item->vpid;
    thread_set_exited(leader, true);
    return leader;
}

static bool load_thread(void *context, const struct scap_thread *item)
{
    struct loader *loader = context;
    struct tables *tables = loader->tables;
    if (item->tid <= 0)
        return true;
    struct sinsp_thread *leader = item->pid > 0 ? leader_for(tables, item) : NULL;
    struct sinsp_thread *thread = tables_thread(tables, item->tid);
    if (!thread)
        thread = thread_new(tables, item->tid, leader ? leader->process : NULL, leader,
                            SCAP_CLONE_FLAGS_CLONE_FILES | SCAP_CLONE_FLAGS_CLONE_FS);
    if (!thread)
        return false;
    fill_thread(tables, thread, item);
    thread_set_exited(thread, thread == thread->process->leader && (item->marks & THREAD_MARK_EXITED));
    settle_sharing(loader, thread, item);
    uint64_t lead = item->marks >> SCAN_LEAD_SHIFT;
    if (loader->is_scan && thread->fds->scan_lead == UINT64_MAX)
        thread->fds->scan_lead = wall_clock(); /* until the end is known */
    else if (!loader->is_scan && lead != NO_SCAN_LEAD)
        thread->fds->scan_lead = lead * SCAN_LEAD_UNIT;
    return may_go_on(loader);
}

static void fill_socket(struct tables *tables, struct sinsp_fd *fd, const struct scap_fd *item)
{
    bool is_restated = item->marks & MARK_RESTATED;
    if (is_restated && !(item->marks & FD_MARK_HAS_ENDS)) {
        if (item->marks & FD_MARK_BOUND)
            fd_bind(tables, fd, fd_is_ipv6(fd), &item->destination);
        return;
    }
    if (fd_is_listener(fd)) {
        tables_serve_port(tables, item->source.port);
        fd_set_ends(tables, fd, fd_is_ipv6(fd), NULL, &item->source);
        if (!is_restated)
            fd_set_role(tables, fd, SCAP_ROLE_SERVER);
        return;
    }
    struct ip_ends ends = {fd_is_ipv6(fd), item->source, item->destination};
    /* A raw socket has no ports, but it has a role if it is connected. */
    if (!is_restated && !ends.source.port && !ends.destination.port && !item->role)
        return;
    ip_ends_unmap(&ends);
    fd_set_ends(tables, fd, ends.is_ipv6, &ends.source, &ends.destination);
    fd_set_connection(tables, fd, ends.destination.port || item->role ? FD_CONNECTED : FD_UNCONNECTED);
}

/* Snapshots that give no state count a socket that is only bound among the listeners. */
static void fill_state(struct tables *tables, struct sinsp_fd *fd, enum scap_socket_state state)
{
    if (state == SCAP_SOCKET_SYN_SENT && fd->connection == FD_CONNECTED)
        fd_set_connection(tables, fd, FD_PENDING);
    else if (state)
        fd_set_state(tables, fd, state);
    else if (fd_is_listener(fd) && fd->protocol == SCAP_PROTOCOL_TCP)
        fd_set_state(tables, fd, SCAP_SOCKET_LISTEN);
}

static struct sinsp_fd *make_fd(struct loader *loader, const struct scap_fd *item)
{
    struct scap_bytes name = item->name;
    /* Older versions of sysdig kept the end of the line of /proc/net/unix. */
    if (item->kind == SCAP_FD_UNIX && !item->marks && bytes_end_with(name, bytes_of("\n")))
        name.size--;
    struct sinsp_fd *fd = fd_new(loader->tables, item->kind, name, item->raw_name);
    if (!fd)
        return NULL;
    fd->protocol = item->protocol;
    fd->role = item->role;
    fd->open_flags = item->open_flags;
    fd->device = item->device;
    fd->inode = item->inode;
    fd->unix_source = item->unix_source;
    fd->unix_destination = item->unix_destination;
    fd->scanned = !(item->marks & MARK_RESTATED) || (item->marks & FD_MARK_SCANNED);
    if (fd_is_ip(fd))
        fill_socket(loader->tables, fd, item);
    else if (fd->kind == SCAP_FD_UNIX && item->role)
        fd_set_connection(loader->tables, fd, FD_CONNECTED);
    if ((item->marks & MARK_RESTATED) && (item->marks & MARK_STATE) <= FD_REFUSED)
        fd_set_connection(loader->tables, fd, item->marks & MARK_STATE);
    if (fd_is_ip(fd))
        fill_state(loader->tables, fd, item->marks >> SCAP_SOCKET_STATE_SHIFT);
    fd->has_passing_peer = item->marks & FD_MARK_PASSING_PEER;
    return fd;
}

/* A socket is one open file wherever its inode turns up. Only a scan, or an item with a role, is sure to have
 * the inode. */
static uint64_t identity_of(const struct loader *loader, const struct scap_fd *item)
{
    bool is_socket = item->kind >= SCAP_FD_IPV4 && item->kind <= SCAP_FD_UNIX && item->kind != SCAP_FD_PIPE;
    return item->identity ? item->identity : is_socket && (item->role || loader->is_scan) ? item->inode : 0;
}

static bool load_fd(void *context, const struct scap_fd *item)
{
    struct loader *loader = context;
    struct tables *tables = loader->tables;
    struct sinsp_thread *thread = tables_thread(tables, item->tid);
    if (!thread || item->number < 0)
        return true;
    int64_t identity = (int64_t)identity_of(loader, item);
    struct sinsp_fd *fd = id_map_get(&loader->files, identity);
    if (fd) {
        fd_table_put(tables, thread->fds, item->number, fd, item->close_on_exec);
    } else if ((fd = make_fd(loader, item))) {
        fd_table_put(tables, thread->fds, item->number, fd, item->close_on_exec);
        if (!identity || !state_map_put(tables->sinsp, &loader->files, identity, fd))
            fd_release(tables, fd);
    }
    return may_go_on(loader);
}

/* /proc gives the local end first, but sysdig writes a connection that it saw accepted with the client first.
 */
static void guess_role(struct tables *tables, struct sinsp_fd *fd)
{
    bool is_ipv6 = fd_is_ipv6(fd);
    bool is_server = tables_port_is_served(tables, fd->client.port);
    if (is_server)
        fd_set_ends(tables, fd, is_ipv6, &fd->server, &fd->client);
    else
        is_server = tables_port_is_served(tables, fd->server.port) &&
                    tables_address_is_local(tables, fd->server.address, is_ipv6) &&
                    !tables_address_is_local(tables, fd->client.address, is_ipv6);
    fd_set_role(tables, fd, is_server ? SCAP_ROLE_SERVER : SCAP_ROLE_CLIENT);
}

static void finish_thread(struct tables *tables, struct sinsp_thread *thread)
{
    struct sinsp_process *process = thread->process;
    if (thread != process->leader)
        return;
    process_set_parent(tables, process, process->ppid);
    int64_t number;
    struct sinsp_fd *fd;
    for (size_t cursor = 0; (fd = fd_table_next(thread->fds, &cursor, &number));) {
        if (fd->has_ends && !fd_is_listener(fd) && fd->role == SCAP_ROLE_UNKNOWN)
            guess_role(tables, fd);
    }
}

static void finish_loading(struct loader *loader)
{
    struct tables *tables = loader->tables;
    const struct id_entry *entry;
    for (size_t cursor = 0; (entry = id_map_next(&loader->files, &cursor));)
        fd_release(tables, entry->value);
    for (size_t cursor = 0; (entry = id_map_next(&tables->threads, &cursor));)
        finish_thread(tables, entry->value);
    state_map_free(tables->sinsp, &loader->files);
    state_map_free(tables->sinsp, &loader->fd_tables);
    state_map_free(tables->sinsp, &loader->directories);
}

/*
 * Until now `scan_lead` has held the time at which each descriptor table was scanned. This makes it the
 * distance to the end of the scan, rounded as a recording stores it, so that a replay decides as the live
 * capture did.
 */
static void end_scan(struct tables *tables)
{
    const uint64_t longest = (uint64_t)NO_SCAN_LEAD * SCAN_LEAD_UNIT;
    tables->scan_end = wall_clock();
    const struct id_entry *entry;
    for (size_t cursor = 0; (entry = id_map_next(&tables->threads, &cursor));) {
        struct fd_table *fds = ((struct sinsp_thread *)entry->value)->fds;
        if (fds->scan_lead < longest || fds->scan_lead == UINT64_MAX)
            continue;
        uint64_t lead = ((tables->scan_end - fds->scan_lead) / SCAN_LEAD_UNIT + 1) * SCAN_LEAD_UNIT;
        fds->scan_lead = lead < longest ? lead : UINT64_MAX;
    }
}

struct tables *snapshot_load(struct sinsp *sinsp, struct scap_error *error)
{
    struct loader loader = {.tables = tables_new(sinsp), .is_scan = scap_is_live(sinsp->scap)};
    if (!loader.tables) {
        scap_fail(error, "out of memory");
        return NULL;
    }
    bool wants_users = !sinsp->options.exclude_users;
    struct scap_snapshot_visitor visitor = {.size = sizeof visitor,
                                            .context = &loader,
                                            .machine = load_machine,
                                            .interface = load_interface,
                                            .user = wants_users ? load_user : NULL,
                                            .group = wants_users ? load_group : NULL,
                                            .thread = load_thread,
                                            .fd = load_fd};
    bool loaded = scap_snapshot(sinsp->scap, &visitor, error);
    if (!loaded && state_is_full(sinsp))
        scap_fail(error,
                  "the process and descriptor tables are larger than the limit of %d MiB: capture one "
                  "process tree, with --pid or --run",
                  STATE_LIMIT_MIB);
    finish_loading(&loader);
    if (!loaded) {
        tables_free(loader.tables);
        return NULL;
    }
    if (loader.is_scan)
        end_scan(loader.tables);
    return loader.tables;
}

static void keep_fds(struct loader *loader, const struct sinsp_thread *thread)
{
    const struct id_entry *entry;
    for (size_t cursor = 0; (entry = id_map_next(&thread->fds->slots->map, &cursor));) {
        struct scap_fd item;
        fd_describe(slot_fd(entry->value), &item);
        item.name = fd_name(slot_fd(entry->value));
        item.tid = thread->tid;
        item.number = entry->key;
        item.close_on_exec = slot_closes_on_exec(entry->value);
        load_fd(loader, &item);
    }
}

/*
 * Carries over a thread that a rescan missed. If the rescan found its process, the thread shares that
 * process's descriptors and directories.
 */
static bool keep_thread(struct loader *loader, const struct sinsp_thread *thread, bool is_process_scanned)
{
    if (thread->missed_by_scan || thread->origin == THREAD_UNKNOWN ||
        tables_thread(loader->tables, thread->tid) || !may_go_on(loader))
        return false;
    struct scap_thread item;
    thread_describe(thread, &item);
    item.marks = (item.marks | NO_SCAN_LEAD << SCAN_LEAD_SHIFT) & ~(uint32_t)THREAD_MARK_SCANNED_DIRECTORIES;
    if (is_process_scanned)
        item.fd_table_id = item.directories_id = 0;
    if (!load_thread(loader, &item) || !tables_thread(loader->tables, thread->tid))
        return false;
    struct sinsp_thread *copy = tables_thread(loader->tables, thread->tid);
    copy->missed_by_scan = true;
    if (id_map_get(&loader->fd_tables, (int64_t)item.fd_table_id) == copy)
        keep_fds(loader, thread);
    return true;
}

bool snapshot_keep_missed(struct tables *scanned, const struct tables *before)
{
    struct loader loader = {.tables = scanned};
    bool has_kept = false;
    const struct id_entry *entry;
    for (size_t cursor = 0; (entry = id_map_next(&before->threads, &cursor));) {
        const struct sinsp_thread *leader = entry->value, *thread = leader;
        if (leader != leader->process->leader)
            continue;
        bool is_process_scanned = tables_thread(scanned, leader->tid);
        do
            has_kept |= keep_thread(&loader, thread, is_process_scanned);
        while ((thread = thread->next_in_process) != leader);
    }
    finish_loading(&loader);
    return has_kept;
}
