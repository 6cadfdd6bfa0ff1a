#include "model/containers/cgroup.h"
#include "questions/fields/relatives.h"
#include "questions/format/buffer.h"
#include "questions/format/descriptor.h"

/* An id that the capture lacks is -1. */
static bool give_id(const struct sinsp_field *field, struct sinsp_value *value, int64_t id)
{
    return id >= 0 && give_number(field, value, id);
}

EXTRACTOR(pid)
{
    const struct sinsp_thread *thread = subject(field, event);
    return thread && give_number(field, value, thread->process->pid);
}

EXTRACTOR(virtual_pid)
{
    const struct sinsp_thread *thread = subject(field, event);
    return thread && give_id(field, value, thread->process->vpid);
}

EXTRACTOR(parent_pid)
{
    return event->thread && give_number(field, value, event->thread->process->ppid);
}

EXTRACTOR(name)
{
    const struct sinsp_thread *thread = subject(field, event);
    return thread && give_bytes(field, value, thread->comm);
}

static bool give_scratch(struct sinsp_field *field, struct sinsp_value *value, bool is_cut)
{
    if (is_cut)
        text_string(&field->scratch, BUFFER_CUT_MARK);
    return give_bytes(field, value, text_since(&field->scratch, 0));
}

static bool give_marked(struct sinsp_field *field, struct sinsp_value *value, struct scap_bytes text,
                        bool is_cut)
{
    if (!is_cut)
        return give_bytes(field, value, text);
    field->scratch.size = 0;
    append_value(&field->scratch, text);
    return give_scratch(field, value, true);
}

static bool ends_list(struct scap_bytes item, struct scap_bytes items)
{
    return item.data && item.data + item.size + 1 >= items.data + items.size;
}

static bool has_cut_arguments(const struct sinsp_thread *thread)
{
    return thread->program->facts & SCAP_THREAD_ARGS_ARE_CUT;
}

EXTRACTOR(exe)
{
    const struct sinsp_thread *thread = subject(field, event);
    return thread &&
           give_marked(field, value, thread->program->exe, thread->program->facts & SCAP_THREAD_EXE_IS_CUT);
}

EXTRACTOR(exe_path)
{
    const struct sinsp_thread *thread = subject(field, event);
    return thread && give_bytes(field, value, thread->program->exe_path);
}

/* The items joined by spaces, after `head` and a space if it has a value. */
static bool give_joined(struct sinsp_field *field, struct sinsp_value *value, struct scap_bytes head,
                        struct scap_bytes items, bool is_cut)
{
    field->scratch.size = 0;
    if (append_value(&field->scratch, head))
        text_char(&field->scratch, ' ');
    append_items(&field->scratch, items);
    return give_scratch(field, value, is_cut);
}

EXTRACTOR(all_arguments)
{
    const struct sinsp_thread *thread = subject(field, event);
    return thread && give_joined(field, value, NO_BYTES, thread->program->args, has_cut_arguments(thread));
}

EXTRACTOR(arguments)
{
    if (field->index == FIELD_NO_INDEX || !event->thread)
        return all_arguments(field, event, value);
    struct scap_bytes items = event->thread->program->args, item;
    for (int64_t i = 0; bytes_next_item(&items, '\0', &item); i++)
        if (i == field->index)
            return give_marked(field, value, item,
                               has_cut_arguments(event->thread) &&
                                   ends_list(item, event->thread->program->args));
    return false;
}

EXTRACTOR(command_line)
{
    const struct sinsp_thread *thread = subject(field, event);
    if (!thread || !(thread->program->args.size || has_cut_arguments(thread)))
        return name(field, event, value);
    return give_joined(field, value, thread->comm, thread->program->args, has_cut_arguments(thread));
}

EXTRACTOR(exe_line)
{
    return event->thread && give_joined(field, value, event->thread->program->exe,
                                        event->thread->program->args, has_cut_arguments(event->thread));
}

EXTRACTOR(argument_count)
{
    if (!event->thread)
        return false;
    struct scap_bytes items = event->thread->program->args, item;
    int64_t total = 0;
    while (bytes_next_item(&items, '\0', &item))
        total += field->row->variant ? (int64_t)item.size : 1;
    return give_number(field, value, total);
}

/* The VALUE of the item NAME=VALUE; no value if there is none. */
static struct scap_bytes variable_named(struct scap_bytes items, struct scap_bytes name)
{
    struct scap_bytes item;
    while (bytes_next_item(&items, '\0', &item))
        if (item.size > name.size && item.data[name.size] == '=' && bytes_start_with(item, name))
            return bytes_after(item, name.size + 1);
    return NO_BYTES;
}

static bool give_variable(struct sinsp_field *field, struct sinsp_value *value, const struct program *program)
{
    struct scap_bytes text = variable_named(program->env, field->key);
    return give_marked(field, value, text,
                       (program->facts & SCAP_THREAD_ENV_IS_CUT) && ends_list(text, program->env));
}

EXTRACTOR(environment)
{
    const struct sinsp_thread *thread = subject(field, event);
    if (!thread)
        return false;
    struct scap_bytes items = thread->program->env;
    if (field->key.data)
        return give_variable(field, value, thread->program);
    /* A server that rewrites its title leaves a run of NULs there. */
    while (items.size && !items.data[items.size - 1])
        items.size--;
    return give_joined(field, value, NO_BYTES, items, thread->program->facts & SCAP_THREAD_ENV_IS_CUT);
}

EXTRACTOR(ancestor_environment)
{
    if (!field->key.data)
        return environment(field, event, value);
    const struct sinsp_thread *thread = event->thread;
    for (unsigned step = 0; thread && step < ANCESTRY_LIMIT; step++) {
        thread = thread_parent(thread);
        if (thread && give_variable(field, value, thread->program))
            return true;
    }
    return false;
}

BUILDER(working_directory)
{
    if (!event->thread)
        return false;
    struct scap_bytes path = event->thread->directories->cwd;
    append_value(text, path);
    if (path.size > 1)
        text_char(text, '/');
    return true;
}

EXTRACTOR(login_shell)
{
    const struct sinsp_thread *thread = event->thread ? event->thread->process->leader : NULL, *oldest = NULL;
    for (unsigned step = 0; thread && step < ANCESTRY_LIMIT; step++, thread = thread_parent(thread))
        if (bytes_end_with(thread->comm, bytes_of("sh")))
            oldest = thread;
    return oldest && give_number(field, value, oldest->process->pid);
}

EXTRACTOR(start_time)
{
    const struct sinsp_thread *thread = subject(field, event);
    uint64_t time = thread ? thread->process->start_time : 0;
    return time && give_number(field, value, (int64_t)time);
}

EXTRACTOR(age)
{
    if (!start_time(field, event, value))
        return false;
    uint64_t start = (uint64_t)value->number, now = event->raw->time;
    return give_number(field, value, now > start ? (int64_t)(now - start) : 0);
}

EXTRACTOR(namespace_start)
{
    uint64_t time = event->thread ? event->thread->process->pidns_start_time : 0;
    return time && give_number(field, value, (int64_t)time);
}

static int64_t led_id(const struct sinsp_field *field, const struct sinsp_event *event)
{
    return process_id_led_by(event->thread->process, field->row->variant);
}

/* The two that sysdig has show an unknown id as -1. */
EXTRACTOR(group_id)
{
    if (!event->thread || (field->row->variant == RELATIVE_GROUP_LEADER && led_id(field, event) < 0))
        return false;
    return give_number(field, value, led_id(field, event));
}

EXTRACTOR(is_leader)
{
    if (!event->thread || led_id(field, event) < 0)
        return false;
    const struct sinsp_process *process = event->thread->process;
    int64_t own = field->row->variant == RELATIVE_VIRTUAL_GROUP_LEADER ? process->vpid : process->pid;
    return give_number(field, value, led_id(field, event) == own);
}

EXTRACTOR(terminal)
{
    return event->thread && give_number(field, value, event->thread->process->tty);
}

EXTRACTOR(unit)
{
    struct scap_bytes items = event->thread ? event->thread->cgroups->list : NO_BYTES, item, controller;
    while (bytes_next_item(&items, '\0', &item))
        if (bytes_next_item(&item, '=', &controller) && give_bytes(field, value, cgroup_find_unit(item)))
            return true;
    return false;
}

EXTRACTOR(thread_count)
{
    if (!event->thread)
        return false;
    uint32_t count = event->thread->process->thread_count;
    return give_number(field, value, (count ? count : 1) - field->row->variant);
}

/* A descriptor that is being closed lasts for the whole call, here as in the fd fields. */
static uint32_t count_open(struct sinsp_event *event)
{
    const struct fd_table *table = event->thread->fds;
    bool is_closing =
        event->raw->type == SCAP_CLOSE_EXIT && event_fd(event) && !fd_table_get(table, event->fd_number);
    return fd_table_count(table) + is_closing;
}

EXTRACTOR(open_count)
{
    return event->thread && give_number(field, value, count_open(event));
}

EXTRACTOR(open_limit)
{
    return event->thread && give_number(field, value, event->thread->process->fd_limit);
}

EXTRACTOR(open_percent)
{
    if (!event->thread)
        return false;
    double limit = (double)event->thread->process->fd_limit, count = count_open(event);
    return give_real(value, limit <= 0 ? 0 : count < limit ? count * 100 / limit : 100);
}

static struct sinsp_fd *standard_fd(const struct sinsp_field *field, const struct sinsp_event *event)
{
    return event->thread ? fd_table_get(event->thread->fds, field->row->variant) : NULL;
}

EXTRACTOR(standard_kind)
{
    const struct sinsp_fd *fd = standard_fd(field, event);
    return fd && give_string(field, value, fd_kind_name(fd->kind));
}

EXTRACTOR(standard_name)
{
    struct sinsp_fd *fd = standard_fd(field, event);
    return fd && give_bytes(field, value, fd_name(fd));
}

#define GROUP_FIELD(name, kind, leader, extract, help)                                                       \
    FIELD(name, kind, THREAD, extract, help, .variant = RELATIVE_##leader##_LEADER, .needs = NEED_CREDENTIALS)
#define STANDARD_FIELD(name, number, extract, help)                                                          \
    FIELD(name, STRING, EVENT, extract, help, .variant = (number), .needs = NEED_FD_TABLE)

static const struct field_row ROWS[] = {
    FIELD("proc.pid", SIGNED, THREAD, pid, "The process id.", .kernel_test = KERNEL_PID),
    FIELD("proc.vpid", SIGNED, THREAD, virtual_pid, "The id inside the process's pid namespace."),
    FIELD("proc.name", STRING, THREAD, name,
          "The kernel's name for the thread: at most 15 bytes of the program's, unless it renamed itself.",
          .flags = FIELD_THREAD_NAME, .kernel_test = KERNEL_THREAD_NAME),
    FIELD("proc.exe", STRING, THREAD, exe, "The first word of the command line, argv[0]."),
    FIELD("proc.exepath", STRING, THREAD, exe_path, "The path of the program."),
    FIELD("proc.args", STRING, THREAD, arguments,
          "The other words of the command line, joined by spaces; or word N of them, from 0. It ends in ... "
          "if the capture cut it.",
          .argument = ARGUMENT_INDEX, .flags = FIELD_WORDS),
    FIELD("proc.cmdline", STRING, THREAD, command_line, "proc.name, then proc.args."),
    FIELD("proc.exeline", STRING, THREAD, exe_line, "proc.exe, then proc.args."),
    FIELD("proc.cmdnargs", UNSIGNED, THREAD, argument_count, "The number of words in proc.args."),
    FIELD("proc.cmdlenargs", UNSIGNED, THREAD, argument_count, "Their bytes, without the spaces.",
          .variant = true),
    FIELD("proc.env", STRING, THREAD, environment,
          "The environment at exec, joined by spaces; or the value of one variable. It ends in ... if the "
          "capture cut it.",
          .argument = ARGUMENT_OPTIONAL_KEY),
    BUILT_FIELD("proc.cwd", EVENT, working_directory, "The working directory, ending in a slash.",
                .needs = NEED_CWD),
    FIELD("proc.tty", UNSIGNED, THREAD, terminal,
          "The device number of the controlling terminal; 0 if there is none.", .needs = NEED_CREDENTIALS),
    FIELD("proc.unit", STRING, THREAD, unit,
          "The systemd unit, such as nginx.service. For what a user's own systemd runs, it is "
          "user@UID.service.",
          .kernel_test = KERNEL_UNIT),
    FIELD("proc.pid.ts", TIME, THREAD, start_time, "When the process was born."),
    FIELD("proc.duration", DURATION, EVENT, age, "Nanoseconds since then."),
    FIELD("proc.pidns_init_start_ts", TIME, THREAD, namespace_start,
          "When the first process of the pid namespace started."),
    FIELD("proc.nthreads", UNSIGNED, ANCESTRY, thread_count, "The number of threads."),
    FIELD("proc.nchilds", UNSIGNED, ANCESTRY, thread_count, "The number of threads besides the main one.",
          .variant = 1),

    FIELD("proc.ppid", SIGNED, ANCESTRY, parent_pid, "The parent's process id."),
    PARENT_FIELD("proc.pvpid", SIGNED, virtual_pid, "The parent's proc.vpid."),
    PARENT_FIELD("proc.pname", STRING, name, "The parent's proc.name.", .flags = FIELD_THREAD_NAME),
    PARENT_FIELD("proc.pexe", STRING, exe, "The parent's proc.exe."),
    PARENT_FIELD("proc.pexepath", STRING, exe_path, "The parent's proc.exepath."),
    PARENT_FIELD("proc.pcmdline", STRING, command_line, "The parent's proc.cmdline."),
    PARENT_FIELD("proc.ppid.ts", TIME, start_time, "The parent's proc.pid.ts."),
    FIELD("proc.ppid.duration", DURATION, EVENT, age, "The parent's proc.duration.",
          .variant = RELATIVE_PARENT),
    ANCESTOR_FIELD("proc.apid", SIGNED, pid, "An ancestor's process id."),
    ANCESTOR_FIELD("proc.aname", STRING, name, "An ancestor's proc.name.", .flags = FIELD_THREAD_NAME),
    ANCESTOR_FIELD("proc.aexe", STRING, exe, "An ancestor's proc.exe."),
    ANCESTOR_FIELD("proc.aexepath", STRING, exe_path, "An ancestor's proc.exepath."),
    ANCESTOR_FIELD("proc.aargs", STRING, all_arguments, "An ancestor's proc.args."),
    ANCESTOR_FIELD("proc.acmdline", STRING, command_line, "An ancestor's proc.cmdline."),
    FIELD("proc.aenv", STRING, ANCESTRY, ancestor_environment,
          "The ancestors' proc.env; or a variable's value in the nearest one that has it.",
          .variant = RELATIVE_ANCESTOR, .argument = ARGUMENT_VARIABLE),
    FIELD("proc.loginshellid", SIGNED, ANCESTRY, login_shell,
          "The id of the oldest shell among the process and its ancestors. A shell is what has a name that "
          "ends in sh."),

    GROUP_FIELD("proc.sid", SIGNED, SESSION, group_id, "The session id; -1 if it is not known."),
    GROUP_FIELD("proc.is_sid_leader", BOOL, SESSION, is_leader, "Whether the process leads its session."),
    LEADER_FIELD("proc.sname", SESSION, name,
                 "The session leader's proc.name. If the leader is gone, the oldest ancestor in the session "
                 "stands in.",
                 .flags = FIELD_THREAD_NAME),
    LEADER_FIELD("proc.sid.exe", SESSION, exe, "The session leader's proc.exe."),
    LEADER_FIELD("proc.sid.exepath", SESSION, exe_path, "The session leader's proc.exepath."),
    GROUP_FIELD("proc.pgid", SIGNED, GROUP, group_id, "The process group's id."),
    GROUP_FIELD("proc.is_pgid_leader", BOOL, GROUP, is_leader, "Whether the process leads its group."),
    LEADER_FIELD("proc.pgid.name", GROUP, name, "The group leader's proc.name."),
    LEADER_FIELD("proc.pgid.exe", GROUP, exe, "The group leader's proc.exe."),
    LEADER_FIELD("proc.pgid.exepath", GROUP, exe_path, "The group leader's proc.exepath."),
    GROUP_FIELD("proc.vpgid", SIGNED, VIRTUAL_GROUP, group_id,
                "The group's id inside the pid namespace; -1 if it is not known."),
    GROUP_FIELD("proc.is_vpgid_leader", BOOL, VIRTUAL_GROUP, is_leader,
                "Whether that is the process's proc.vpid."),
    LEADER_FIELD("proc.vpgid.name", VIRTUAL_GROUP, name, "proc.name of the process with that id."),
    LEADER_FIELD("proc.vpgid.exe", VIRTUAL_GROUP, exe, "Its proc.exe."),
    LEADER_FIELD("proc.vpgid.exepath", VIRTUAL_GROUP, exe_path, "Its proc.exepath."),

    FIELD("proc.fdopencount", UNSIGNED, EVENT, open_count, "The number of open descriptors.",
          .needs = NEED_FD_TABLE),
    FIELD("proc.fdlimit", SIGNED, THREAD, open_limit, "The most that may be open.",
          .needs = NEED_CREDENTIALS),
    FIELD("proc.fdusage", REAL, EVENT, open_percent, "The one as a percentage of the other.",
          .needs = NEED_FD_TABLE | NEED_CREDENTIALS),
    STANDARD_FIELD("proc.stdin.type", 0, standard_kind, "fd.type of standard input."),
    STANDARD_FIELD("proc.stdout.type", 1, standard_kind, "fd.type of standard output."),
    STANDARD_FIELD("proc.stderr.type", 2, standard_kind, "fd.type of standard error."),
    STANDARD_FIELD("proc.stdin.name", 0, standard_name, "fd.name of standard input."),
    STANDARD_FIELD("proc.stdout.name", 1, standard_name, "fd.name of standard output."),
    STANDARD_FIELD("proc.stderr.name", 2, standard_name, "fd.name of standard error."),
};

const struct field_class PROCESS_FIELDS = {
    .title = "Processes",
    .about = "Ancestor [0] is the process itself, [1] its parent, and so on. With no index, a filter passes "
             "if any "
             "ancestor from the parent up does, and a format shows [0].",
    ROWS_OF(ROWS),
    .flags = FIELD_OF_TABLES,
};
