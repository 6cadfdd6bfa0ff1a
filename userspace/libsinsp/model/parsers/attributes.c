/* What a thread changes about itself: directories, credentials, session, limits and name. */
#include "model/accounts/watch.h"
#include "model/parsers/identity.h"
#include "model/state/path.h"

static void set_directories(struct sinsp_event *event, struct scap_bytes cwd, struct scap_bytes root)
{
    note_change(event, directories_set(event_tables(event), event->thread->directories, cwd, root));
}

/*
 * Whether the directory that /proc gave may already reflect this chdir. A relative path would then be applied
 * twice.
 */
static bool may_be_taken(const struct sinsp_event *event)
{
    return raced_scan(event) && event->thread->directories->scanned;
}

void parse_chdir(struct sinsp_event *event)
{
    int64_t result;
    if (!succeeded(event, &result))
        return;
    struct directories *directories = event->thread->directories;
    struct path_buffer buffer;
    struct scap_bytes cwd = event_named_text(event, SCAP_P_kernel_path);
    if (!cwd.size) {
        struct scap_bytes path = event_named_text(event, SCAP_P_path);
        if (event->info->effect == SCAP_EFFECT_FCHDIR)
            cwd = path_resolve(event->thread, event_fd_number(event), NO_BYTES, &buffer);
        else if (bytes_start_with(path, bytes_of("/")))
            cwd = path_resolve(event->thread, LINUX_AT_FDCWD, path, &buffer);
        else if (event->info->effect == SCAP_EFFECT_GETCWD || may_be_taken(event))
            return;
        else if (path.size && !bytes_equal(path, bytes_of("(NULL)")))
            cwd = path_resolve(event->thread, LINUX_AT_FDCWD, path, &buffer);
    }
    set_directories(event, cwd, directories->root);
    directories->scanned = false;
}

/* As seen from inside `root`; no value if it lies outside. */
static struct scap_bytes path_inside(struct scap_bytes path, struct scap_bytes root)
{
    if (root.size == 1)
        return path;
    if (!bytes_start_with(path, root))
        return NO_BYTES;
    return path.size == root.size ? bytes_of("/") : bytes_after(path, root.size);
}

void parse_chroot(struct sinsp_event *event)
{
    int64_t result;
    if (!succeeded(event, &result) || may_be_taken(event))
        return;
    const struct directories *directories = event->thread->directories;
    struct path_buffer inner_buffer, outer_buffer;
    struct scap_bytes inner =
        path_resolve(event->thread, LINUX_AT_FDCWD, event_named_text(event, SCAP_P_path), &inner_buffer);
    struct scap_bytes outer = inner;
    if (directories->root.size > 1 && inner.data[0] == '/')
        outer = path_join(directories->root, bytes_after(inner, 1), &outer_buffer);
    struct scap_bytes cwd = event_named_text(event, SCAP_P_kernel_path);
    set_directories(event, cwd.size ? cwd : path_inside(directories->cwd, inner), outer);
}

/* Joining a mount namespace moves a thread to its root. */
void parse_setns(struct sinsp_event *event)
{
    int64_t result;
    if (!succeeded(event, &result))
        return;
    struct scap_bytes cwd = event_named_text(event, SCAP_P_kernel_path);
    if ((integer_or(event, SCAP_P_nstype, 0) & SCAP_CLONE_FLAGS_CLONE_NEWNS) ||
        (event_fd(event) && bytes_end_with(fd_name(event->fd), bytes_of("/ns/mnt"))))
        set_directories(event, bytes_of("/"), bytes_of("/"));
    else if (cwd.size)
        set_directories(event, cwd, event->thread->directories->root);
}

void parse_unshare(struct sinsp_event *event)
{
    int64_t result;
    if (!succeeded(event, &result))
        return;
    uint32_t flags = (uint32_t)integer_or(event, SCAP_P_flags, 0);
    if (flags & (SCAP_CLONE_FLAGS_CLONE_NEWNS | SCAP_CLONE_FLAGS_CLONE_NEWUSER))
        flags |= SCAP_CLONE_FLAGS_CLONE_FS;
    thread_unshare(event_tables(event), event->thread, flags);
    note_change(event, true);
}

static void note_thread_change(struct sinsp_event *event)
{
    thread_changed(event_tables(event), event->thread);
    note_change(event, true);
}

static void note_process_change(struct sinsp_event *event, struct sinsp_process *process)
{
    process_changed(event_tables(event), process);
    note_change(event, true);
}

void parse_setid(struct sinsp_event *event)
{
    int64_t result;
    if (!succeeded(event, &result))
        return;
    struct sinsp_thread *thread = event->thread;
    bool is_user = event->info->effect == SCAP_EFFECT_SETUID;
    uint32_t id = (uint32_t)integer_or(event, is_user ? SCAP_P_euid : SCAP_P_egid,
                                       integer_or(event, is_user ? SCAP_P_uid : SCAP_P_gid, SCAP_NO_ID));
    if (id != SCAP_NO_ID)
        *(is_user ? &thread->uid : &thread->gid) = id;
    /*
     * Inside a user namespace the argument is not the global id, so the id that the kernel reports is
     * preferred.
     */
    thread->uid = (uint32_t)integer_or(event, SCAP_P_new_uid, thread->uid);
    thread->gid = (uint32_t)integer_or(event, SCAP_P_new_gid, thread->gid);
    read_capabilities(event, thread);
    note_thread_change(event);
    accounts_check_for(event);
}

void parse_capset(struct sinsp_event *event)
{
    int64_t result;
    if (!succeeded(event, &result))
        return;
    read_capabilities(event, event->thread);
    note_thread_change(event);
}

static int64_t own_view_of_pid(const struct sinsp_process *process)
{
    return process->vpid > 0 ? process->vpid : process->pid;
}

void parse_setsid(struct sinsp_event *event)
{
    int64_t result;
    if (!succeeded(event, &result))
        return;
    struct sinsp_process *process = event->thread->process;
    process->sid = process->pgid = process->pid;
    process->vpgid = own_view_of_pid(process);
    process->tty = 0;
    note_process_change(event, process);
}

static struct sinsp_process *find_child(const struct sinsp_process *parent, int64_t vpid)
{
    struct sinsp_process *child = parent->first_child;
    for (unsigned count = 0; child && count < ANCESTRY_LIMIT; child = child->next_sibling, count++) {
        if (child->vpid == vpid)
            return child;
    }
    return NULL;
}

/* By a pid of the caller's namespace, where 0 is the caller. In a namespace, only its children can be found.
 */
static struct sinsp_process *find_process(const struct sinsp_event *event, int64_t pid)
{
    struct sinsp_process *own = event->thread->process;
    if (!pid || pid == own_view_of_pid(own))
        return own;
    if (own_view_of_pid(own) == own->pid) {
        struct sinsp_thread *thread = tables_thread(event_tables(event), pid);
        return thread ? thread->process : NULL;
    }
    return find_child(own, pid);
}

void parse_setpgid(struct sinsp_event *event)
{
    int64_t result, pid, group;
    if (!succeeded(event, &result) || !event_named_integer(event, SCAP_P_pid, &pid) ||
        !event_named_integer(event, SCAP_P_pgid, &group))
        return;
    struct sinsp_process *process = find_process(event, pid);
    /* The kernel's own word on it may have come first. */
    if (!process || process->vpgid == (group ? group : own_view_of_pid(process)))
        return;
    const struct sinsp_process *own = event->thread->process;
    const struct sinsp_process *founder = group ? find_process(event, group) : process;
    if (!founder && own->parent)
        founder = find_child(own->parent, group);
    process->vpgid = group ? group : own_view_of_pid(process);
    process->pgid = founder ? founder->pid : own_view_of_pid(own) == own->pid ? group : -1;
    note_process_change(event, process);
}

void parse_rlimit(struct sinsp_event *event)
{
    int64_t result;
    if (integer_or(event, SCAP_P_resource, -1) != SCAP_RLIMIT_RESOURCES_RLIMIT_NOFILE ||
        !succeeded(event, &result))
        return;
    /* A limit that the call did not set or ask for is -1. */
    int64_t limit = integer_or(event, SCAP_P_cur, integer_or(event, SCAP_P_newcur, -1));
    if (limit < 0)
        limit = integer_or(event, SCAP_P_oldcur, -1);
    struct sinsp_process *process = find_process(event, integer_or(event, SCAP_P_pid, 0));
    if (limit < 0 || !process || process->fd_limit == limit)
        return;
    process->fd_limit = limit;
    note_process_change(event, process);
}

static void rename_thread(struct sinsp_event *event, struct scap_bytes name)
{
    enum {
        LINUX_COMM_LIMIT = 15
    };
    if (name.size > LINUX_COMM_LIMIT)
        name.size = LINUX_COMM_LIMIT;
    if (!name.data || bytes_equal(name, event->thread->comm))
        return;
    thread_set_comm(event->thread, name);
    note_thread_change(event);
}

void parse_prctl(struct sinsp_event *event)
{
    int64_t result, option = integer_or(event, SCAP_P_option, -1);
    if (!succeeded(event, &result))
        return;
    if (option == SCAP_PRCTL_OPTIONS_PR_SET_NAME) {
        rename_thread(event, event_named_text(event, SCAP_P_arg2_str));
    } else if (option == SCAP_PRCTL_OPTIONS_PR_SET_CHILD_SUBREAPER) {
        event->thread->process->is_subreaper = integer_or(event, SCAP_P_arg2_int, 0) != 0;
        note_change(event, true);
    }
}

void parse_rename(struct sinsp_event *event)
{
    if (event->thread)
        rename_thread(event, event_named_text(event, SCAP_P_comm));
}

/* /proc gives more of a long command line than an event does. */
static bool is_same_title(const struct program *known, const struct program *told)
{
    if (told->facts & SCAP_THREAD_EXE_IS_CUT)
        return bytes_start_with(known->exe, told->exe);
    return bytes_equal(known->exe, told->exe) &&
           (told->facts & SCAP_THREAD_ARGS_ARE_CUT ? bytes_start_with(known->args, told->args)
                                                   : bytes_equal(known->args, told->args));
}

static void read_title(struct sinsp_event *event)
{
    struct tables *tables = event_tables(event);
    struct sinsp_thread *thread = event->thread;
    struct program program = *thread->program;
    program.exe = event_named_text(event, SCAP_P_exe);
    program.args = event_named_param(event, SCAP_P_args);
    program.facts = (program.facts & ~(uint32_t)COMMAND_CUTS) | read_cuts(event);
    if (!(program.exe.size || program.args.size) || is_same_title(thread->program, &program))
        return;
    thread_set_program(tables, thread, &program);
    process_share_program(tables, thread);
}

void parse_attributes(struct sinsp_event *event)
{
    struct sinsp_thread *thread = event->thread;
    if (!thread)
        return;
    read_title(event);
    read_attributes(event, thread);
    thread_set_cgroups(event_tables(event), thread, event_named_param(event, SCAP_P_cgroups));
    thread->uid = (uint32_t)integer_or(event, SCAP_P_uid, thread->uid);
    thread->gid = (uint32_t)integer_or(event, SCAP_P_gid, thread->gid);
    int64_t fd_limit = integer_or(event, SCAP_P_fdlimit, thread->process->fd_limit);
    if (fd_limit != thread->process->fd_limit) {
        thread->process->fd_limit = fd_limit;
        note_process_change(event, thread->process);
    }
    note_thread_change(event);
    accounts_check_for(event);
}
