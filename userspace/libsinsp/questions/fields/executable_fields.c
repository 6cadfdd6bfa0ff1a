#include "questions/fields/relatives.h"

/* The thread's program, if the capture has this enum scap_thread_fact about it. */
static const struct program *program_with(const struct sinsp_event *event, unsigned fact)
{
    return event->thread && event->thread->program->facts & fact ? event->thread->program : NULL;
}

EXTRACTOR(is_writable)
{
    const struct program *program = program_with(event, SCAP_THREAD_HAS_EXE_WRITABLE);
    return program && give_number(field, value, (program->exe_flags & SCAP_EXECVE_FLAGS_EXE_WRITABLE) != 0);
}

EXTRACTOR(has_origin)
{
    const struct program *program = program_with(event, SCAP_THREAD_HAS_EXE_ORIGIN);
    return program && give_number(field, value, (program->exe_flags & field->row->variant) != 0);
}

EXTRACTOR(inode)
{
    const struct program *program = program_with(event, SCAP_THREAD_HAS_EXE_INODE);
    return program && program->exe_inode && give_number(field, value, (int64_t)program->exe_inode);
}

EXTRACTOR(change_time)
{
    const struct program *program = program_with(event, SCAP_THREAD_HAS_EXE_INODE);
    return program && program->exe_ctime && give_number(field, value, (int64_t)program->exe_ctime);
}

EXTRACTOR(modify_time)
{
    const struct program *program = program_with(event, SCAP_THREAD_HAS_EXE_INODE);
    return program && program->exe_mtime && give_number(field, value, (int64_t)program->exe_mtime);
}

static bool give_span(const struct sinsp_field *field, struct sinsp_value *value, uint64_t from, uint64_t to)
{
    return from && to >= from && give_number(field, value, (int64_t)(to - from));
}

EXTRACTOR(change_to_exec)
{
    const struct program *program = program_with(event, SCAP_THREAD_HAS_EXE_INODE);
    if (!program)
        return false;
    const struct sinsp_process *process = event->thread->process;
    return give_span(field, value, program->exe_ctime,
                     process->exec_time ? process->exec_time : process->start_time);
}

EXTRACTOR(namespace_to_change)
{
    const struct program *program = program_with(event, SCAP_THREAD_HAS_EXE_INODE);
    return program && give_span(field, value, event->thread->process->pidns_start_time, program->exe_ctime);
}

#define ORIGIN_FIELD(name, flag, help)                                                                       \
    FIELD(name, BOOL, THREAD, has_origin, help, .variant = SCAP_EXECVE_FLAGS_##flag)

static const struct field_row ROWS[] = {
    FIELD("proc.is_exe_writable", BOOL, THREAD, is_writable,
          "Whether the user who ran the program could write to it."),
    ORIGIN_FIELD("proc.is_exe_upper_layer", EXE_UPPER_LAYER,
                 "Whether it lies in the writable layer of an overlay file system, and so is not part of a "
                 "container's image."),
    ORIGIN_FIELD("proc.is_exe_lower_layer", EXE_LOWER_LAYER, "Whether it lies in a read-only layer."),
    ORIGIN_FIELD("proc.is_exe_from_memfd", EXE_FROM_MEMFD,
                 "Whether it was run from memory, through memfd_create."),
    FIELD("proc.exe_ino", UNSIGNED, THREAD, inode, "Its inode number."),
    FIELD("proc.exe_ino.ctime", TIME, THREAD, change_time, "When the inode last changed."),
    FIELD("proc.exe_ino.mtime", TIME, THREAD, modify_time, "When the contents last changed."),
    FIELD("proc.exe_ino.ctime_duration_proc_start", DURATION, THREAD, change_to_exec,
          "Nanoseconds from the inode's change to the exec."),
    FIELD("proc.exe_ino.ctime_duration_pidns_start", DURATION, THREAD, namespace_to_change,
          "Nanoseconds from the start of the pid namespace to the inode's change. Absent if the change came "
          "first."),
};

const struct field_class EXECUTABLE_FIELDS = {
    .title = "Executables",
    .about = "The file that the process runs, as it was at the exec.",
    ROWS_OF(ROWS),
    .flags = FIELD_OF_TABLES,
};
