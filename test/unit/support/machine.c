#include "support/machine.h"

#include "model/state/snapshot.h"

#include <sinsp/format.h>

#include <inttypes.h>
#include <stdio.h>

struct script *machine;

int machine_set_up(void **state)
{
    (void)state;
    machine = script_new();
    script_user(machine, &(struct scap_user){.uid = 1000, .name = TEXT("ada")});
    script_thread(machine,
                  &(struct scap_thread){.tid = INIT, .vtid = INIT, .vpid = INIT, .comm = TEXT("init")});
    script_thread(machine, &(struct scap_thread){.tid = SHELL,
                                                 .ptid = INIT,
                                                 .vtid = SHELL,
                                                 .vpid = SHELL,
                                                 .comm = TEXT("sh"),
                                                 .exe = TEXT("sh"),
                                                 .cwd = TEXT("/home"),
                                                 .root = TEXT("/"),
                                                 .uid = 1000});
    script_fd(machine, &(struct scap_fd){.tid = SHELL, .kind = SCAP_FD_FILE, .name = TEXT("/dev/tty")});
    return 0;
}

int machine_tear_down(void **state)
{
    (void)state;
    script_free(machine);
    return 0;
}

struct sinsp_thread *thread_of(int64_t tid)
{
    script_load(machine);
    return tables_thread(script_handle(machine)->tables, tid);
}

struct sinsp_event *child_returns(int64_t child, int64_t caller, unsigned flags)
{
    const struct sinsp_process *process = thread_of(caller)->process;
    bool is_thread = flags & SCAP_CLONE_FLAGS_CLONE_THREAD;
    int64_t pid = is_thread ? process->pid : child;
    int64_t ptid = is_thread || (flags & SCAP_CLONE_FLAGS_CLONE_PARENT) ? process->ppid : caller;
    return EXIT(child, CLONE,
                "res=0|pid=%" PRId64 "|ptid=%" PRId64 "|flags=%u|vtid=%" PRId64 "|vpid=%" PRId64
                "|caller_tid=%" PRId64,
                pid, ptid, flags, child, pid, caller);
}

struct sinsp_event *parent_returns(int64_t child, int64_t caller, unsigned flags)
{
    return EXIT(caller, CLONE, "res=%" PRId64 "|flags=%u|vtid=%" PRId64, child, flags, caller);
}

struct sinsp_event *runs(int64_t tid, const char *program)
{
    return EXIT(tid, EXECVE, "res=0|exe=%s|comm=%s", program, program);
}

struct sinsp_event *opens(int64_t tid, int64_t number, const char *path, unsigned flags)
{
    return EXIT(tid, OPENAT, "fd=%" PRId64 "|dirfd=-100|name=%s|flags=%u", number, path, flags);
}

struct sinsp_event *ends(int64_t tid)
{
    return ENTER(tid, PROCEXIT, "status=0");
}

void scan_lasts(unsigned event_count)
{
    script_load(machine);
    uint64_t now =
        script_handle(machine)->last_time ? script_handle(machine)->last_time : SCRIPT_START - SCRIPT_STEP;
    script_flags(machine, SCAP_EVENT_INVENTED | SCAP_EVENT_STATE_ONLY);
    ENTER(-1, NOTIFICATION, "id=" SCAN_END_NOTIFICATION "|desc=%" PRIu64,
          now + (uint64_t)(event_count + 1) * SCRIPT_STEP);
}

const char *shown(struct sinsp *sinsp, struct sinsp_event *event, const char *format)
{
    static char line[16384];
    struct scap_error error;
    struct sinsp_text text = {0};
    assert_non_null(event);
    snprintf(line, sizeof line, "*%s", format);
    struct sinsp_format *compiled = sinsp_format_new(sinsp, line, false, &error);
    if (!compiled)
        fail_msg("%s", error.message);
    sinsp_format_event(compiled, event, &text);
    snprintf(line, sizeof line, "%.*s", (int)text.size, text.size ? text.data : "");
    sinsp_text_free(&text);
    sinsp_format_free(compiled);
    return line;
}

const char *shown_for_fd(int64_t tid, int64_t number, const char *format)
{
    return shown(script_handle(machine), EXIT(tid, FSTAT, "res=0|fd=%" PRId64, number), format);
}
