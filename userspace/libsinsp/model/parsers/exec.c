/* A process runs another program. */
#include "model/accounts/watch.h"
#include "model/parsers/identity.h"
#include "model/state/path.h"

static bool is_in_exec(const struct sinsp_thread *thread)
{
    return thread->enter && scap_type_info(thread->enter->type)->effect == SCAP_EFFECT_EXEC;
}

/* The exit comes under the leader's id, whichever thread made the call. */
static struct sinsp_thread *find_caller(struct sinsp_event *event, struct sinsp_thread *leader)
{
    struct sinsp_thread *named = tables_thread(event_tables(event), integer_or(event, SCAP_P_old_tid, -1));
    if (named && named->process == leader->process)
        return named;
    if (event_enter(event))
        return leader;
    for (struct sinsp_thread *other = leader->next_in_process; other != leader;
         other = other->next_in_process) {
        if (is_in_exec(other))
            return other;
    }
    return leader->exited ? leader->next_in_process : leader;
}

static void take_over_from(struct sinsp_event *event, struct sinsp_thread *leader,
                           struct sinsp_thread *caller)
{
    struct tables *tables = event_tables(event);
    thread_share_fds(tables, leader, caller->fds);
    thread_share_directories(tables, leader, caller->directories);
    leader->uid = caller->uid;
    leader->gid = caller->gid;
    leader->cpu = caller->cpu;
    if (!is_in_exec(caller))
        return;
    leader->enter = caller->enter;
    leader->enter_number = caller->enter_number;
    leader->recorded_enter_number = caller->recorded_enter_number;
    leader->recorded_by = caller->recorded_by;
    thread_keep_enter(tables, leader);
    event->enter = leader->enter;
    leader->enter = NULL;
}

static struct scap_bytes executable_path(const struct sinsp_event *event, struct path_buffer *buffer)
{
    struct scap_bytes path = event_named_text(event, SCAP_P_trusted_exepath);
    if (path.size)
        return path;
    path = event_named_text(event, SCAP_P_pathname);
    if (!path.data)
        path = event_named_text(event, SCAP_P_filename);
    if (!path.data || bytes_equal(path, bytes_of("(NULL)")))
        return NO_BYTES;
    return path_resolve(event->thread, integer_or(event, SCAP_P_dirfd, LINUX_AT_FDCWD), path, buffer);
}

static void load_program(struct sinsp_event *event)
{
    struct path_buffer buffer;
    struct program program = {.exe = event_named_text(event, SCAP_P_exe),
                              .exe_path = executable_path(event, &buffer),
                              .args = event_named_param(event, SCAP_P_args),
                              .env = event_named_param(event, SCAP_P_env),
                              .facts = read_cuts(event)};
    int64_t value;
    if (scap_event_integer(event->raw, scap_param_index(event->info, SCAP_P_flags), &value)) {
        program.exe_flags = (uint32_t)value;
        program.facts |= SCAP_THREAD_HAS_EXE_WRITABLE;
    }
    if (event_named_integer(event, SCAP_P_exe_ino, &value)) {
        program.exe_inode = (uint64_t)value;
        program.exe_ctime = (uint64_t)integer_or(event, SCAP_P_exe_ino_ctime, 0);
        program.exe_mtime = (uint64_t)integer_or(event, SCAP_P_exe_ino_mtime, 0);
        program.facts |= SCAP_THREAD_HAS_EXE_INODE | SCAP_THREAD_HAS_EXE_ORIGIN;
    }
    thread_set_program(event_tables(event), event->thread, &program);
}

void parse_exec(struct sinsp_event *event)
{
    int64_t result;
    struct tables *tables = event_tables(event);
    struct sinsp_thread *thread = event->thread;
    if (!succeeded(event, &result))
        return;
    /*
     * A thread that execs takes over its leader's id. A scan of /proc at that moment finds no descriptors, or
     * only one of the two threads. It happens right after the leader's end, which can be long before this
     * event.
     */
    if (!thread->outlived_scan && integer_or(event, SCAP_P_old_tid, thread->tid) != thread->tid)
        sinsp_request_rescan(event->sinsp);
    thread->outlived_scan = false;
    if (thread == thread->process->leader) {
        struct sinsp_thread *caller = find_caller(event, thread);
        if (caller != thread)
            take_over_from(event, thread, caller);
        thread_end_others(tables, thread);
    }
    /* The path may be relative to a descriptor that is about to close. */
    load_program(event);
    thread_unshare(tables, thread, SCAP_CLONE_FLAGS_CLONE_FILES);
    thread->fds->spares_scanned = precedes_scan_of_fds(event);
    fd_table_exec(tables, thread->fds);
    thread->fds->spares_scanned = false;

    thread->process->exec_time = event->raw->time;
    if (thread->origin == THREAD_UNKNOWN)
        thread->origin = THREAD_ESTABLISHED;
    read_identity(event, thread);
    accounts_check_for(event);
    event->marks |= EVENT_CHANGED_STATE;
}

void parse_environment(struct sinsp_event *event)
{
    struct sinsp_thread *thread = event->thread;
    if (!thread)
        return;
    do {
        struct program program = *thread->program;
        program.env = event_named_param(event, SCAP_P_env);
        program.facts = (program.facts & ~(uint32_t)SCAP_THREAD_ENV_IS_CUT) | read_cuts(event);
        thread_set_program(event_tables(event), thread, &program);
    } while ((thread = thread->next_in_process) != event->thread);
    process_changed(event_tables(event), thread->process);
    note_change(event, true);
}
