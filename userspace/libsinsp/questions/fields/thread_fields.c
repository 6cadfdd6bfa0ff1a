#include "questions/fields/rows.h"

#define KIB 1024

EXTRACTOR(tid)
{
    return give_number(field, value, event->thread ? event->thread->tid : event->raw->tid);
}

EXTRACTOR(virtual_tid)
{
    return event->thread && event->thread->vtid >= 0 && give_number(field, value, event->thread->vtid);
}

static bool is_main(const struct sinsp_thread *thread)
{
    return thread->tid == thread->process->pid;
}

EXTRACTOR(is_main_thread)
{
    return event->thread && give_number(field, value, is_main(event->thread));
}

BUILDER(name_and_tid)
{
    if (!event->thread)
        return false;
    append_value(text, event->thread->comm);
    text_signed(text, event->thread->tid);
    return true;
}

/* Drivers give some controllers the kernel's internal name, and /proc the one that they are mounted under. */
static struct scap_bytes mounted_name(struct scap_bytes controller)
{
    static const char *const names[][2] = {{"mem", "memory"}, {"io", "blkio"}, {"perf", "perf_event"}};
    const struct scap_bytes suffix = bytes_of("_cgroup");
    if (bytes_end_with(controller, suffix))
        controller.size -= suffix.size;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (bytes_equal(controller, bytes_of(names[i][0])))
            return bytes_of(names[i][1]);
    return controller;
}

BUILDER(all_cgroups)
{
    struct scap_bytes items = event->thread ? event->thread->cgroups->list : NO_BYTES, item;
    size_t start = text->size;
    while (bytes_next_item(&items, '\0', &item)) {
        struct scap_bytes controller = bytes_before(item, '=');
        if (text->size > start)
            text_char(text, ' ');
        append_value(text, mounted_name(controller));
        append_value(text, bytes_after(item, controller.size));
    }
    return text->size > start;
}

EXTRACTOR(cgroup)
{
    struct scap_bytes items = event->thread ? event->thread->cgroups->list : NO_BYTES, item;
    while (bytes_next_item(&items, '\0', &item)) {
        struct scap_bytes controller = bytes_before(item, '=');
        if (controller.size < item.size && bytes_equal(mounted_name(controller), mounted_name(field->key)))
            return give_bytes(field, value, bytes_after(item, controller.size + 1));
    }
    return false;
}

enum capability_set {
    SET_PERMITTED,
    SET_INHERITABLE,
    SET_EFFECTIVE,
};

/* By bit, without their CAP_. */
static const char *const CAPABILITIES[] = {
    "CHOWN",
    "DAC_OVERRIDE",
    "DAC_READ_SEARCH",
    "FOWNER",
    "FSETID",
    "KILL",
    "SETGID",
    "SETUID",
    "SETPCAP",
    "LINUX_IMMUTABLE",
    "NET_BIND_SERVICE",
    "NET_BROADCAST",
    "NET_ADMIN",
    "NET_RAW",
    "IPC_LOCK",
    "IPC_OWNER",
    "SYS_MODULE",
    "SYS_RAWIO",
    "SYS_CHROOT",
    "SYS_PTRACE",
    "SYS_PACCT",
    "SYS_ADMIN",
    "SYS_BOOT",
    "SYS_NICE",
    "SYS_RESOURCE",
    "SYS_TIME",
    "SYS_TTY_CONFIG",
    "MKNOD",
    "LEASE",
    "AUDIT_WRITE",
    "AUDIT_CONTROL",
    "SETFCAP",
    "MAC_OVERRIDE",
    "MAC_ADMIN",
    "SYSLOG",
    "WAKE_ALARM",
    "BLOCK_SUSPEND",
    "AUDIT_READ",
    "PERFMON",
    "BPF",
    "CHECKPOINT_RESTORE",
};

BUILDER(capabilities)
{
    const struct sinsp_thread *thread = event->thread;
    if (!thread || !thread->has_capabilities)
        return false;
    const uint64_t sets[] = {thread->cap_permitted, thread->cap_inheritable, thread->cap_effective};
    uint64_t bits = sets[field->row->variant];
    for (unsigned bit = 0; bits; bit++, bits >>= 1) {
        if (!(bits & 1))
            continue;
        text_string(text, "CAP_");
        if (bit < sizeof CAPABILITIES / sizeof *CAPABILITIES)
            text_string(text, CAPABILITIES[bit]);
        else
            text_unsigned(text, bit);
        if (bits > 1)
            text_char(text, ' ');
    }
    return true;
}

enum counter {
    COUNTER_SIZE,
    COUNTER_RESIDENT,
    COUNTER_SWAP,
    COUNTER_MAJOR_FAULTS,
    COUNTER_MINOR_FAULTS,
};

EXTRACTOR(counter)
{
    const struct sinsp_thread *thread = event->thread;
    if (!thread)
        return false;
    const uint64_t counters[] = {thread->vm_size_kb, thread->vm_rss_kb, thread->vm_swap_kb,
                                 thread->major_faults, thread->minor_faults};
    return give_number(field, value, (int64_t)counters[field->row->variant]);
}

EXTRACTOR(main_kib)
{
    return counter(field, event, value) &&
           give_number(field, value, is_main(event->thread) ? value->number : 0);
}

EXTRACTOR(main_bytes)
{
    return main_kib(field, event, value) && give_number(field, value, value->number * KIB);
}

EXTRACTOR(run_time)
{
    unsigned type = event->raw->type;
    bool is_switch = type == SCAP_SWITCH_ENTER || type == SCAP_SWITCH_146_ENTER;
    return give_number(field, value, is_switch ? (int64_t)event->sinsp->last_run_time : 0);
}

EXTRACTOR(total_run_time)
{
    return event->thread && give_number(field, value, (int64_t)event->thread->total_run_time);
}

enum cpu_share {
    CPU_USER = 1 << 0,
    CPU_SYSTEM = 1 << 1,
};

EXTRACTOR(cpu_percent)
{
    const struct sinsp_thread *thread = event->thread;
    unsigned shares = field->row->variant;
    if (!thread || event->raw->type != SCAP_PROCINFO_ENTER)
        return false;
    struct cpu_percentages parts = cpu_percentages(&thread->cpu);
    double percent = (shares & CPU_USER ? parts.user : 0) + (shares & CPU_SYSTEM ? parts.system : 0);
    return give_real(value, percent < 100 ? percent : 100);
}

/* A row of the tables stands for a sample that was never taken. */
EXTRACTOR(cpu_time)
{
    const struct sinsp_thread *thread = event->thread;
    uint64_t start = event->sinsp->stream.opening_time;
    if (!thread || event->raw->type != SCAP_PROCINFO_ENTER)
        return false;
    uint64_t used = event->marks & EVENT_OF_TABLES ? cpu_unsampled_time(&thread->cpu, start, event->raw->time)
                                                   : cpu_sampled_time(&thread->cpu, start);
    return give_number(field, value, (int64_t)used);
}

EXTRACTOR(cpu_time_share)
{
    if (!cpu_time(field, event, value))
        return false;
    struct cpu_percentages parts = cpu_percentages(&event->thread->cpu);
    int64_t system =
        parts.system > 0 ? (int64_t)((double)value->number * parts.system / (parts.user + parts.system)) : 0;
    return give_number(field, value, field->row->variant == CPU_SYSTEM ? system : value->number - system);
}

#define OF_TABLES .flags = FIELD_OF_TABLES
#define HIDDEN_OF_TABLES .flags = FIELD_OF_TABLES | FIELD_UNLISTED
#define CAPABILITY_FIELD(name, set, help)                                                                    \
    BUILT_FIELD(name, THREAD, capabilities, help, .variant = (set), .needs = NEED_CREDENTIALS, OF_TABLES)
#define COUNTER_FIELD(name, extract, which, ...)                                                             \
    FIELD(name, UNSIGNED, EVENT, extract, __VA_ARGS__, .variant = (which), .needs = NEED_COUNTERS)
#define CPU_FIELD(name, shares, help)                                                                        \
    FIELD(name, REAL, EVENT, cpu_percent, help, .variant = (shares), .presence = ON_PROCINFO)

static const struct field_row ROWS[] = {
    FIELD("thread.tid", SIGNED, THREAD, tid, "The thread id.", OF_TABLES, .kernel_test = KERNEL_TID),
    FIELD("thread.vtid", SIGNED, THREAD, virtual_tid, "The id inside the thread's pid namespace.", OF_TABLES),
    FIELD("thread.ismain", BOOL, THREAD, is_main_thread, "Whether this is the process's first thread.",
          OF_TABLES),
    BUILT_FIELD("thread.nametid", THREAD, name_and_tid, "proc.name and thread.tid run together.",
                HIDDEN_OF_TABLES),
    BUILT_FIELD("thread.cgroups", THREAD, all_cgroups,
                "The control groups, as controller=path joined by spaces.", OF_TABLES),
    FIELD("thread.cgroup", STRING, THREAD, cgroup, "The path for one controller.", .argument = ARGUMENT_WORD,
          OF_TABLES),
    CAPABILITY_FIELD("thread.cap_effective", SET_EFFECTIVE,
                     "The capabilities in force, as names such as CAP_SYS_ADMIN joined by spaces."),
    CAPABILITY_FIELD("thread.cap_permitted", SET_PERMITTED, "Those that the thread may take up."),
    CAPABILITY_FIELD("thread.cap_inheritable", SET_INHERITABLE, "Those that it may pass through an exec."),
    COUNTER_FIELD("proc.vmsize", counter, COUNTER_SIZE, "The process's address space, in KiB.", OF_TABLES,
                  .unit = UNIT_KIB),
    COUNTER_FIELD("proc.vmrss", counter, COUNTER_RESIDENT, "Its resident memory, in KiB.", OF_TABLES,
                  .unit = UNIT_KIB),
    COUNTER_FIELD("proc.vmswap", counter, COUNTER_SWAP, "Its swapped memory, in KiB.", OF_TABLES,
                  .unit = UNIT_KIB),
    COUNTER_FIELD("thread.vmsize", main_kib, COUNTER_SIZE,
                  "proc.vmsize on the main thread and 0 on the others, so that it can be summed.", OF_TABLES,
                  .unit = UNIT_KIB),
    COUNTER_FIELD("thread.vmrss", main_kib, COUNTER_RESIDENT, "The same for proc.vmrss.", OF_TABLES,
                  .unit = UNIT_KIB),
    COUNTER_FIELD("thread.vmsize.b", main_bytes, COUNTER_SIZE, "thread.vmsize in bytes.", HIDDEN_OF_TABLES),
    COUNTER_FIELD("thread.vmrss.b", main_bytes, COUNTER_RESIDENT, "thread.vmrss in bytes.", HIDDEN_OF_TABLES),
    COUNTER_FIELD("thread.pfmajor", counter, COUNTER_MAJOR_FAULTS,
                  "Page faults so far that had to wait for a disk.", OF_TABLES),
    COUNTER_FIELD("thread.pfminor", counter, COUNTER_MINOR_FAULTS, "The other page faults so far.",
                  OF_TABLES),
    FIELD("thread.exectime", DURATION, EVENT, run_time,
          "On a switch event, the nanoseconds that the thread has just run. Otherwise 0.",
          .needs = NEED_COUNTERS),
    FIELD("thread.totexectime", DURATION, EVENT, total_run_time, "The sum of those so far.",
          .needs = NEED_COUNTERS),
    FIELD("thread.cputime", DURATION, EVENT, cpu_time,
          "On a procinfo event, the nanoseconds of CPU time that the thread has used since the one before. "
          "This is the field to add up.",
          .flags = FIELD_HAS_REMAINDER, .presence = ON_PROCINFO),
    FIELD("thread.cputime.user", DURATION, EVENT, cpu_time_share, "The part of it in user mode.",
          .variant = CPU_USER, .flags = FIELD_HAS_REMAINDER, .presence = ON_PROCINFO),
    FIELD("thread.cputime.system", DURATION, EVENT, cpu_time_share, "The part of it in the kernel.",
          .variant = CPU_SYSTEM, .flags = FIELD_HAS_REMAINDER, .presence = ON_PROCINFO),
    CPU_FIELD("thread.cpu", CPU_USER | CPU_SYSTEM,
              "On a procinfo event, the percentage of a CPU that the thread has used since the one before. "
              "Less than a second counts as one."),
    CPU_FIELD("thread.cpu.user", CPU_USER, "The part of it in user mode."),
    CPU_FIELD("thread.cpu.system", CPU_SYSTEM, "The part of it in the kernel."),
};

const struct field_class THREAD_FIELDS = {
    .title = "Threads",
    .about = "Memory sizes and fault counts are those that the thread's latest context switch or memory call "
             "reported.",
    ROWS_OF(ROWS),
};
