/* Commands, wait statuses and signals, as strace writes them. */
#include "questions/format/call_forms.h"

enum linux_signal {
    SIGNAL_ILL = 4,
    SIGNAL_TRAP = 5,
    SIGNAL_BUS = 7,
    SIGNAL_FPE = 8,
    SIGNAL_SEGV = 11,
    SIGNAL_CHLD = 17,
};

enum {
    SET_PARENT_DEATH_SIGNAL = 1, /* of prctl; the format has no name for it */
    CHILD_EXITED = 1,
    CODE_KERNEL = 0x80,
    STATUS_SIGNAL = 0x7f, /* all of these bits mean that it has stopped */
    STATUS_CORE = 0x80,
    STATUS_CONTINUED = 0xffff,
};

extern const struct name_set bus_codes_names, capabilities_names, child_codes_names, fpe_codes_names,
    ill_codes_names, segv_codes_names, signal_codes_names, trap_codes_names;

static bool is_cut(const struct sinsp_event *event, unsigned name_id)
{
    return param_is_truncated(event->raw, scap_param_index(event->info, name_id));
}

FORM(command)
{
    text_char(value->text, '[');
    render_quoted(value->text, param_text(&value->param));
    for (struct scap_bytes left = event_named_param(value->event, SCAP_P_args); left.size;) {
        struct scap_bytes word = bytes_before(left, '\0');
        text_string(value->text, ", ");
        render_quoted(value->text, word);
        left = bytes_after(left, word.size + (word.size < left.size));
    }
    text_string(value->text, value->is_cut || is_cut(value->event, SCAP_P_args) ? CUT_MARK "]" : "]");
    return true;
}

/* It is only counted, since it is long and often holds secrets. */
FORM(environment)
{
    size_t count = 0;
    for (size_t i = 0; i < value->param.bytes.size; i++)
        count += !value->param.bytes.data[i];
    sinsp_text_printf(value->text, "/* %zu%s vars */", count, value->is_cut ? " or more" : "");
    return true;
}

FORM(limit)
{
    if (value->number == -1)
        text_string(value->text, "RLIM64_INFINITY");
    else
        text_unsigned(value->text, value->bits);
    return true;
}

FORM(prctl_argument)
{
    int64_t option = other_number(value->event, SCAP_P_option, -1);
    if (option == SET_PARENT_DEATH_SIGNAL)
        render_signal(value->text, value->number);
    else if (option == SCAP_PRCTL_OPTIONS_PR_CAPBSET_READ || option == SCAP_PRCTL_OPTIONS_PR_CAPBSET_DROP)
        render_names(value->text, &capabilities_names, value->bits);
    else
        render_hex(value->text, value->bits);
    return true;
}

FORM(exit_signal)
{
    if (value->bits)
        render_signal(value->text, (int64_t)value->bits);
    return true;
}

FORM(wait_status)
{
    struct sinsp_text *text = value->text;
    unsigned status = (unsigned)value->bits, signal = status & STATUS_SIGNAL, code = status >> 8 & 0xff;
    int64_t child;
    if (!event_result(value->event, &child) || child <= 0)
        return true;
    if (status == STATUS_CONTINUED) {
        text_string(text, "[{WIFCONTINUED(s)");
    } else if (!signal) {
        sinsp_text_printf(text, "[{WIFEXITED(s) && WEXITSTATUS(s) == %u", code);
    } else if (signal == STATUS_SIGNAL) {
        text_string(text, "[{WIFSTOPPED(s) && WSTOPSIG(s) == ");
        render_signal(text, code);
    } else {
        text_string(text, "[{WIFSIGNALED(s) && WTERMSIG(s) == ");
        render_signal(text, signal);
        text_string(text, status & STATUS_CORE ? " && WCOREDUMP(s)" : "");
    }
    text_char(text, '}');
    if (status >> 16) /* a ptrace event */
        sinsp_text_printf(text, "|%#x", status & ~0xffffU);
    text_char(text, ']');
    return true;
}

static void render_child_status(struct sinsp_text *text, int64_t code, int64_t status)
{
    if (code == CHILD_EXITED)
        text_signed(text, status);
    else
        render_signal(text, status);
}

FORM(child_status)
{
    render_child_status(value->text, other_number(value->event, SCAP_P_si_code, 0), value->number);
    return true;
}

FORM(handler)
{
    if (value->bits > 1)
        return show_hex(value);
    text_string(value->text, value->bits ? "SIG_IGN" : "SIG_DFL");
    return true;
}

/* The format's sets have 32 signals, so rt_sigprocmask has the others in a parameter of their own. */
FORM(signal_set)
{
    int64_t realtime = value->param.type == SCAP_SIGSET ? other_number(value->event, SCAP_P_realtime, 0) : 0;
    render_signal_set(value->text, (uint64_t)realtime << 32 | value->bits);
    return true;
}

FORM(signal_result)
{
    show_signed(value);
    text_string(value->text, " (");
    render_signal(value->text, value->number);
    text_char(value->text, ')');
    return true;
}

static const struct name_set *codes_of(int64_t signal, int64_t code)
{
    static const struct name_set *const own_codes[] = {
        [SIGNAL_ILL] = &ill_codes_names,   [SIGNAL_TRAP] = &trap_codes_names,
        [SIGNAL_BUS] = &bus_codes_names,   [SIGNAL_FPE] = &fpe_codes_names,
        [SIGNAL_SEGV] = &segv_codes_names, [SIGNAL_CHLD] = &child_codes_names,
    };
    bool is_own = code > 0 && code < CODE_KERNEL && signal > 0 && signal <= SIGNAL_CHLD && own_codes[signal];
    return is_own ? own_codes[signal] : &signal_codes_names;
}

void render_delivered_signal(struct sinsp_event *event, struct sinsp_text *text)
{
    int64_t signal = other_number(event, SCAP_P_sig, 0), sender = other_number(event, SCAP_P_spid, 0);
    int64_t code = 0, detail;
    render_signal(text, signal);
    text_string(text, " {si_signo=");
    render_signal(text, signal);
    if (event_named_integer(event, SCAP_P_si_code, &code)) {
        text_string(text, ", si_code=");
        render_names(text, codes_of(signal, code), (uint32_t)code);
    }
    if (sender > 0) {
        text_string(text, ", si_pid=");
        text_signed(text, sender);
    }
    if (event_named_integer(event, SCAP_P_si_status, &detail)) {
        text_string(text, ", si_status=");
        render_child_status(text, code, detail);
    }
    if (event_named_integer(event, SCAP_P_si_addr, &detail)) {
        text_string(text, ", si_addr=");
        render_pointer(text, (uint64_t)detail);
    }
    text_char(text, '}');
}

void render_thread_end(struct sinsp_event *event, struct sinsp_text *text)
{
    int64_t status;
    if (!event_named_integer(event, SCAP_P_status, &status)) {
        text_string(text, "exited");
    } else if (status & STATUS_SIGNAL) {
        text_string(text, "killed by ");
        render_signal(text, status & STATUS_SIGNAL);
        text_string(text, status & STATUS_CORE ? " (core dumped)" : "");
    } else {
        text_string(text, "exited with ");
        text_signed(text, status >> 8 & 0xff);
    }
}
