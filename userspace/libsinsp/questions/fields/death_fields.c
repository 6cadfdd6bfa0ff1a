#include "ground/text/amounts.h"
#include "questions/fields/rows.h"

#include <inttypes.h>

#define SIGNAL_LIMIT 65

enum cause {
    CAUSE_SUCCESS,
    CAUSE_FAILURE,
    CAUSE_SIGNAL,
    CAUSE_CRASH,
    CAUSE_OOM,
    CAUSE_COUNT,
};

static const char *cause_name(unsigned cause)
{
    static const char *const names[CAUSE_COUNT] = {"success", "failure", "signal", "crash", "oom"};
    return cause < CAUSE_COUNT ? names[cause] : NULL;
}

/* In a file from another tracer or an older release, the procexit of a process's last thread has to do. */
static bool procexit_status(const struct sinsp_event *event, int64_t *status)
{
    const struct sinsp_process *process = event->thread ? event->thread->process : NULL;
    return event->raw->type == SCAP_PROCEXIT_ENTER && process && process->thread_count == 1 &&
           !process->had_death_event && !sinsp_is_live(event->sinsp) &&
           event_named_integer(event, SCAP_P_status, status);
}

static bool death_integer(const struct sinsp_event *event, unsigned name_id, int64_t *number)
{
    int64_t status;
    if (event->raw->type == SCAP_DEATH_ENTER)
        return event_named_integer(event, name_id, number);
    if (!procexit_status(event, &status))
        return false;
    int64_t signal = status & 0x7f;
    *number = name_id == SCAP_P_ret ? status >> 8 & 0xff : name_id == SCAP_P_sig ? signal : status >> 7 & 1;
    return name_id == SCAP_P_core || name_id == (signal ? SCAP_P_sig : SCAP_P_ret);
}

static struct scap_bytes death_text(const struct sinsp_event *event, unsigned name_id)
{
    return event->raw->type == SCAP_DEATH_ENTER ? event_named_text(event, name_id) : NO_BYTES;
}

/* 0 if it is absent. */
static int64_t death_number(const struct sinsp_event *event, unsigned name_id)
{
    int64_t number;
    return death_integer(event, name_id, &number) ? number : 0;
}

/* Linux's numbers, which the reader's own system need not share: ILL, TRAP, ABRT, BUS, FPE, SEGV and SYS. */
static bool is_crash(int64_t signal)
{
    return (signal >= 4 && signal <= 8) || signal == 11 || signal == 31;
}

static bool is_from_another(const struct sinsp_event *event)
{
    int64_t pid;
    return death_integer(event, SCAP_P_sender, &pid) && pid != event->raw->tid;
}

/* CAUSE_COUNT if the event is no death. */
static enum cause cause_of(const struct sinsp_event *event)
{
    int64_t number, origin = death_number(event, SCAP_P_from);
    if (death_integer(event, SCAP_P_ret, &number))
        return number ? CAUSE_FAILURE : CAUSE_SUCCESS;
    if (!death_integer(event, SCAP_P_sig, &number))
        return CAUSE_COUNT;
    if (origin == SCAP_SIGNAL_ORIGINS_OOM || origin == SCAP_SIGNAL_ORIGINS_OOM_OF_CGROUP ||
        origin == SCAP_SIGNAL_ORIGINS_OOM_OF_MACHINE)
        return CAUSE_OOM;
    return is_crash(number) && !is_from_another(event) ? CAUSE_CRASH : CAUSE_SIGNAL;
}

EXTRACTOR(cause)
{
    return give_string(field, value, cause_name(cause_of(event)));
}

BUILDER(signal_name)
{
    int64_t signal;
    if (!death_integer(event, SCAP_P_sig, &signal))
        return false;
    if (scap_signal_name((unsigned)signal))
        text_string(text, scap_signal_name((unsigned)signal));
    else
        sinsp_text_printf(text, "signal %" PRId64, signal);
    return true;
}

EXTRACTOR(dumped_core)
{
    return cause_of(event) != CAUSE_COUNT && give_number(field, value, death_number(event, SCAP_P_core) != 0);
}

EXTRACTOR(sender_kind)
{
    int64_t origin = death_number(event, SCAP_P_from);
    if (origin != SCAP_SIGNAL_ORIGINS_PROCESS)
        return origin && give_string(field, value, "kernel");
    return give_string(field, value, is_from_another(event) ? "process" : "self");
}

EXTRACTOR(oom_scope)
{
    int64_t origin = death_number(event, SCAP_P_from);
    return (origin == SCAP_SIGNAL_ORIGINS_OOM_OF_CGROUP && give_string(field, value, "cgroup")) ||
           (origin == SCAP_SIGNAL_ORIGINS_OOM_OF_MACHINE && give_string(field, value, "machine"));
}

static void name_process(const struct sinsp_event *event, unsigned name_id, unsigned pid_id,
                         struct sinsp_text *text)
{
    bool has_name = append_value(text, death_text(event, name_id));
    sinsp_text_printf(text, has_name ? " (%" PRId64 ")" : "process %" PRId64, death_number(event, pid_id));
}

static void tell_source(const struct sinsp_event *event, struct sinsp_text *text)
{
    int64_t origin = death_number(event, SCAP_P_from), tid = death_number(event, SCAP_P_tid);
    if (origin == SCAP_SIGNAL_ORIGINS_FAULT) {
        sinsp_text_printf(text, " at address 0x%" PRIx64, (uint64_t)death_number(event, SCAP_P_addr));
        if (tid != event->raw->tid)
            sinsp_text_printf(text, " in thread %" PRId64, tid);
    } else if (is_from_another(event)) {
        text_string(text, " from ");
        name_process(event, SCAP_P_sender_name, SCAP_P_sender, text);
        sinsp_text_printf(text, ", uid %" PRId64, death_number(event, SCAP_P_sender_uid));
        if (death_number(event, SCAP_P_sender_parent)) {
            text_string(text, ", a child of ");
            name_process(event, SCAP_P_sender_parent_name, SCAP_P_sender_parent, text);
        }
    } else if (origin) {
        text_string(text,
                    origin == SCAP_SIGNAL_ORIGINS_PROCESS ? " that it raised itself" : " from the kernel");
    } else if (cause_of(event) == CAUSE_SIGNAL) {
        text_string(text, " from an unknown sender");
    }
}

static void tell_oom_kill(const struct sinsp_event *event, struct sinsp_text *text)
{
    int64_t origin = death_number(event, SCAP_P_from);
    text_string(text, "was killed by the OOM killer");
    if (origin == SCAP_SIGNAL_ORIGINS_OOM_OF_MACHINE) {
        text_string(text, ": the machine ran out of memory");
    } else if (origin == SCAP_SIGNAL_ORIGINS_OOM_OF_CGROUP) {
        text_string(text, ": cgroup ");
        append_value(text, death_text(event, SCAP_P_oom_cgroup));
        text_string(text, " reached its limit of ");
        text_size(text, (uint64_t)death_number(event, SCAP_P_oom_limit));
    }
}

BUILDER(summary)
{
    enum cause found = cause_of(event);
    if (found == CAUSE_SUCCESS || found == CAUSE_FAILURE) {
        sinsp_text_printf(text, "exited with status %" PRId64, death_number(event, SCAP_P_ret));
    } else if (found == CAUSE_OOM) {
        tell_oom_kill(event, text);
    } else if (found != CAUSE_COUNT) {
        text_string(text, found == CAUSE_CRASH ? "crashed with " : "was killed by ");
        signal_name(field, event, text);
        tell_source(event, text);
        text_string(text, death_number(event, SCAP_P_core) ? ", and dumped core" : "");
    }
    return found != CAUSE_COUNT;
}

/* A row's variant is too small for a parameter's name, so it is an index into this. */
enum {
    STATUS,
    PID,
    NAME,
    UID,
    PARENT,
    PARENT_NAME,
    ADDRESS,
    TID,
    CGROUP,
    LIMIT
};
static const uint16_t PARAMS[] = {
    [STATUS] = SCAP_P_ret,           [PID] = SCAP_P_sender,
    [NAME] = SCAP_P_sender_name,     [UID] = SCAP_P_sender_uid,
    [PARENT] = SCAP_P_sender_parent, [PARENT_NAME] = SCAP_P_sender_parent_name,
    [ADDRESS] = SCAP_P_addr,         [TID] = SCAP_P_tid,
    [CGROUP] = SCAP_P_oom_cgroup,    [LIMIT] = SCAP_P_oom_limit,
};

EXTRACTOR(param)
{
    int64_t number;
    unsigned name_id = PARAMS[field->row->variant];
    if (field->kind == SINSP_STRING)
        return give_bytes(field, value, death_text(event, name_id));
    return death_integer(event, name_id, &number) && give_number(field, value, number);
}

static const char *sender_name(unsigned number)
{
    return (const char *const[]){"process", "self", "kernel"}[number];
}

static const struct vocabulary CAUSES = {.word = cause_name, .count = CAUSE_COUNT};
static const struct vocabulary SENDERS = {.word = sender_name, .count = 3};
static const struct vocabulary SIGNALS = {.word = scap_signal_name, .count = SIGNAL_LIMIT};

#define PARAM_FIELD(name, kind, which, ...) FIELD(name, kind, EVENT, param, __VA_ARGS__, .variant = (which))

static const struct field_row ROWS[] = {
    FIELD("death.cause", STRING, EVENT, cause,
          "success or failure, by the exit status; oom, for the OOM killer; crash, for a SIGSEGV, SIGBUS, "
          "SIGILL, SIGFPE, SIGABRT, SIGTRAP or SIGSYS that no other process sent; or else signal.",
          .style = STYLE_WORD, .vocabulary = &CAUSES),
    BUILT_FIELD("death.summary", EVENT, summary, "All that is known, in words: exited with status 3."),
    PARAM_FIELD("death.status", UNSIGNED, STATUS, "The exit status, unless a signal ended it."),
    BUILT_FIELD("death.signal", EVENT, signal_name, "The signal that ended it, such as SIGTERM.",
                .style = STYLE_WORD, .vocabulary = &SIGNALS),
    FIELD("death.core", BOOL, EVENT, dumped_core, "Whether it dumped core."),
    FIELD("death.sender", STRING, EVENT, sender_kind, "Who sent that signal: process, self or kernel.",
          .style = STYLE_WORD, .vocabulary = &SENDERS),
    PARAM_FIELD("death.sender.pid", SIGNED, PID, "The process that sent it."),
    PARAM_FIELD("death.sender.name", STRING, NAME, "Its name, unless it is outside the capture's scope."),
    PARAM_FIELD("death.sender.uid", UNSIGNED, UID, "Its effective user id."),
    PARAM_FIELD("death.sender.ppid", SIGNED, PARENT, "Its parent, such as the script that ran kill."),
    PARAM_FIELD("death.sender.pname", STRING, PARENT_NAME,
                "The parent's name, unless it is outside the scope."),
    PARAM_FIELD("death.fault.address", UNSIGNED, ADDRESS, "The address of the fault that raised the signal.",
                .style = STYLE_HEX),
    PARAM_FIELD("death.fault.tid", SIGNED, TID, "The thread that faulted."),
    FIELD("death.oom.scope", STRING, EVENT, oom_scope, "What ran out of memory: cgroup or machine.",
          .style = STYLE_WORD),
    PARAM_FIELD("death.oom.cgroup", STRING, CGROUP, "The cgroup whose limit called the OOM killer."),
    PARAM_FIELD("death.oom.limit", UNSIGNED, LIMIT, "That limit, in bytes."),
};

const struct field_class DEATH_FIELDS = {
    .title = "Deaths",
    .about = "Of the death event, which each process has at its end, and which these fields ask for. Where a "
             "file lacks that event, the last procexit gives the status and the signal.",
    ROWS_OF(ROWS),
    .presence = ON_DEATH,
};
