#include "model/parsers/identity.h"

#include "model/param.h"

void read_capabilities(const struct sinsp_event *event, struct sinsp_thread *thread)
{
    int64_t effective;
    if (!event_named_integer(event, SCAP_P_cap_effective, &effective))
        return;
    thread->has_capabilities = true;
    thread->cap_effective = (uint64_t)effective;
    thread->cap_permitted = (uint64_t)integer_or(event, SCAP_P_cap_permitted, 0);
    thread->cap_inheritable = (uint64_t)integer_or(event, SCAP_P_cap_inheritable, 0);
}

void read_attributes(const struct sinsp_event *event, struct sinsp_thread *thread)
{
    struct sinsp_process *process = thread->process;
    read_capabilities(event, thread);
    thread->login_uid = (uint32_t)integer_or(event, SCAP_P_loginuid, thread->login_uid);
    struct sinsp_process before = *process;
    int64_t tty;
    if (event_named_integer(event, SCAP_P_tty, &tty)) {
        process->tty = (uint32_t)tty;
        process->has_tty = true;
    }
    process->vpgid = integer_or(event, SCAP_P_pgid, process->vpgid);
    process->pgid = integer_or(event, SCAP_P_global_pgid, process->pgid);
    process->sid = integer_or(event, SCAP_P_sid, process->sid);
    if (process->tty != before.tty || process->vpgid != before.vpgid || process->pgid != before.pgid ||
        process->sid != before.sid)
        process_changed(event_tables(event), process);
}

/* The oldest types have no comm. */
static struct scap_bytes comm_of(const struct sinsp_event *event, struct scap_bytes exe)
{
    struct scap_bytes comm = event_named_text(event, SCAP_P_comm);
    if (comm.data)
        return comm;
    while (bytes_next_item(&exe, '/', &comm))
        continue;
    return comm;
}

static uint32_t fact_if_cut(const struct sinsp_event *event, unsigned name_id, uint32_t fact)
{
    return param_is_truncated(event->raw, scap_param_index(event->info, name_id)) ? fact : 0;
}

uint32_t read_cuts(const struct sinsp_event *event)
{
    if (!event->raw->truncated)
        return 0;
    return fact_if_cut(event, SCAP_P_exe, SCAP_THREAD_EXE_IS_CUT) |
           fact_if_cut(event, SCAP_P_args, SCAP_THREAD_ARGS_ARE_CUT) |
           fact_if_cut(event, SCAP_P_env, SCAP_THREAD_ENV_IS_CUT);
}

void read_program(const struct sinsp_event *event, struct sinsp_thread *thread)
{
    struct tables *tables = event_tables(event);
    struct program program = *thread->program;
    struct scap_bytes exe = event_named_text(event, SCAP_P_exe), comm = comm_of(event, exe);
    if (comm.data)
        thread_set_comm(thread, comm);
    if (exe.size) {
        program.exe = exe;
        program.args = event_named_param(event, SCAP_P_args);
        program.facts = (program.facts & ~(uint32_t)COMMAND_CUTS) | read_cuts(event);
        thread_set_program(tables, thread, &program);
    }
    struct scap_bytes cgroups = event_named_param(event, SCAP_P_cgroups);
    if (cgroups.data)
        thread_set_cgroups(tables, thread, cgroups);
    thread->uid = (uint32_t)integer_or(event, SCAP_P_uid, thread->uid);
    thread->gid = (uint32_t)integer_or(event, SCAP_P_gid, thread->gid);
    thread_changed(tables, thread);
}

void read_identity(const struct sinsp_event *event, struct sinsp_thread *thread)
{
    struct tables *tables = event_tables(event);
    struct sinsp_process *process = thread->process;
    read_attributes(event, thread);
    read_program(event, thread);
    read_counters(event, thread);
    thread->vtid = integer_or(event, SCAP_P_vtid, thread->vtid);

    struct scap_bytes cwd = event_named_text(event, SCAP_P_cwd);
    /* The directory may have been renamed since the last chdir. */
    if (bytes_start_with(cwd, bytes_of("/")) || (cwd.size && !thread->directories->cwd.size))
        directories_set(tables, thread->directories, cwd, thread->directories->root);
    if (thread != process->leader && (process->vpid > 0 || thread->vtid < 0))
        return;
    process->vpid = integer_or(event, SCAP_P_vpid, process->vpid);
    process->fd_limit = integer_or(event, SCAP_P_fdlimit, process->fd_limit);
    int64_t since_boot = integer_or(event, SCAP_P_pidns_init_start_ts, 0);
    if (since_boot > 0 && tables->machine.boot_time)
        process->pidns_start_time = tables->machine.boot_time + (uint64_t)since_boot;
    if (process->ppid < 0 && thread == process->leader) {
        thread->ptid = integer_or(event, SCAP_P_ptid, -1);
        process_set_parent(tables, process, thread->ptid);
    }
    process_changed(tables, process);
}
