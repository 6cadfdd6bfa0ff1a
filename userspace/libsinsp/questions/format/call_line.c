#include "questions/format/call_line.h"

#include "questions/format/call_forms.h"
#include "questions/format/clock.h"

#include <signature_tables.h>

#define ERRNO_LIMIT 4095
/* The results with which the kernel restarts a call, or turns it into EINTR. A program never sees them. */
#define FIRST_RESTART 512
#define LAST_RESTART 516

/* Either event may be NULL. */
struct call {
    struct sinsp_event *event;
    struct sinsp_text *text;
    const struct scap_event *enter, *exit;
    bool has_succeeded;
};

struct parts {
    const struct part *next, *end;
};

static bool read_value(const struct call *call, const struct scap_event *raw, unsigned index,
                       struct call_value *value)
{
    if (!raw || index >= raw->param_count)
        return false;
    const struct scap_param_info *info = &scap_type_info(raw->type)->params[index];
    *value = (struct call_value){call->event, call->text, param_of(info, scap_event_param(raw, index)),
                                 .is_cut = param_is_truncated(raw, index)};
    /* Older tracers wrote this for a text that they lacked. */
    if (type_is_text(value->param.type) && bytes_equal(param_text(&value->param), bytes_of("<NA>")))
        return false;
    if (!param_is_integer(&value->param))
        return value->param.bytes.size || (info->type == SCAP_BYTEBUF && call->has_succeeded);
    if (!param_bits(&value->param, &value->bits))
        return false;
    value->number = sign_extended(value->bits, value->param.bytes.size);
    return true;
}

/* The enter has what the caller asked for. The exit may have what the call left in its place. */
static bool find_value(const struct call *call, const struct part *part, struct call_value *value)
{
    return read_value(call, call->enter, part->enter_param, value) ||
           read_value(call, call->exit, part->exit_param, value);
}

static bool render_part(const struct part *part, const struct call_value *value)
{
    if (part->form)
        return part->form(value);
    if (part->names && param_is_integer(&value->param))
        render_names(value->text, part->names, value->bits);
    else
        render_plain_value(value);
    return true;
}

/* Takes a part and those that complete it. False if the call ignores their argument. */
static bool render_member(const struct call *call, struct parts *parts)
{
    struct sinsp_text *text = call->text;
    size_t start = text->size;
    bool has_bits = false, is_used = true;
    do {
        const struct part *part = parts->next;
        struct call_value value;
        if (!find_value(call, part, &value))
            continue;
        has_bits |= part->names && !part->names->is_enum;
        size_t end = text->size;
        text_string(text, end > start ? "|" : "");
        size_t value_at = text->size;
        is_used &= render_part(part, &value);
        if (text->size == value_at)
            text->size = end;
    } while (++parts->next < parts->end && parts->next->joins);
    if (has_bits && text->size == start)
        text_char(text, '0');
    return is_used;
}

static bool render_members(const struct call *call, struct parts parts)
{
    struct sinsp_text *text = call->text;
    size_t start = text->size;
    bool is_struct = parts.next < parts.end && parts.next->label;
    while (parts.next < parts.end) {
        size_t end = text->size;
        if (parts.next->label) {
            text_string(text, end > start ? ", " : "{");
            text_string(text, parts.next->label);
            text_char(text, '=');
        }
        size_t value_at = text->size;
        bool is_used = render_member(call, &parts);
        if (text->size == value_at)
            text->size = end;
        if (!is_used && !is_struct)
            return false;
    }
    if (is_struct && text->size > start)
        text_char(text, '}');
    return true;
}

/* Whether the values may only stand for a NULL. */
static bool has_only_stand_ins(const struct call *call, struct parts parts)
{
    struct call_value value;
    for (const struct part *part = parts.next; part < parts.end; part++)
        if (find_value(call, part, &value) && !(part->has_stand_in && value.number == part->stand_in))
            return false;
    return true;
}

/* Appends nothing if the capture does not hold it. False if the call ignores it. */
static bool render_argument(const struct call *call, struct parts parts)
{
    struct call_value held;
    bool has_register = false, is_address = false;
    if (parts.next < parts.end && parts.next->role != PART_VALUE) {
        is_address = parts.next->role == PART_ADDRESS;
        has_register = find_value(call, parts.next++, &held);
    }
    size_t start = call->text->size;
    bool has_values = has_register ? held.bits || !is_address : !has_only_stand_ins(call, parts);
    if (has_values && !render_members(call, parts))
        return false;
    if (has_register && call->text->size == start)
        (is_address ? render_pointer : render_hex)(call->text, held.bits);
    return true;
}

static struct parts parts_of(const struct signature *signature, unsigned argument)
{
    if (!signature->parts)
        return (struct parts){NULL, NULL};
    const struct part *first = signature->parts, *end = first + signature->part_count;
    while (first < end && first->argument != argument)
        first++;
    const struct part *next = first;
    while (next < end && next->argument == argument)
        next++;
    return (struct parts){first, next};
}

static void render_arguments(const struct call *call, const struct signature *signature)
{
    struct sinsp_text *text = call->text;
    if (!signature->name)
        text_string(text, CUT_MARK);
    for (unsigned argument = 0; argument < signature->argument_count; argument++) {
        size_t end = text->size;
        text_string(text, argument ? ", " : "");
        size_t start = text->size;
        if (!render_argument(call, parts_of(signature, argument)))
            text->size = end;
        else if (text->size == start)
            text_string(text, UNKNOWN_VALUE);
    }
}

static void render_failure(struct sinsp_text *text, int64_t number)
{
    text_string(text, number >= FIRST_RESTART && number <= LAST_RESTART ? "? " : "-1 ");
    if (scap_errno_name(number))
        text_string(text, scap_errno_name(number));
    else
        sinsp_text_printf(text, "(errno %d)", (int)number);
}

static bool is_failure(int64_t result)
{
    return result < 0 && result >= -ERRNO_LIMIT;
}

static void render_result(const struct call *call, const struct signature *signature)
{
    struct sinsp_text *text = call->text;
    struct call_value result;
    if (!read_value(call, call->exit, call->event->info->result_param, &result)) {
        text_string(text, UNKNOWN_VALUE);
        return;
    }
    if (is_failure(result.number)) {
        render_failure(text, -result.number);
        return;
    }
    render_part(&(struct part){.form = signature->result_form}, &result);
    size_t end = text->size;
    text_string(text, " (");
    size_t start = text->size;
    render_argument(call, parts_of(signature, AFTER_RESULT));
    if (text->size > start)
        text_char(text, ')');
    else
        text->size = end;
}

static void render_duration(struct sinsp_text *text, uint64_t nanoseconds)
{
    text_string(text, " <");
    clock_render_seconds(text, nanoseconds);
    if (!text->failed)
        text->size -= strlen("999"); /* to whole microseconds */
    text_char(text, '>');
}

static void render_name(const struct call *call, const struct signature *signature)
{
    int64_t number;
    if ((call->event->raw->type | 1) == SCAP_UNKNOWN_EXIT &&
        event_named_integer(call->event, SCAP_P_nr, &number)) {
        text_string(call->text, "syscall_");
        render_hex(call->text, (uint32_t)number);
    } else {
        text_string(call->text, signature->name ? signature->name : call->event->info->name);
    }
}

static void render_call(struct sinsp_event *event, struct sinsp_text *text)
{
    const struct signature *signature = &SIGNATURES[event->raw->type / 2];
    struct call call = {event, text, .enter = event->raw};
    if (scap_type_is_exit(event->raw->type)) {
        const struct scap_event *enter = event_enter(event);
        int64_t result;
        call.exit = event->raw;
        call.enter =
            enter && enter->type + 1 == event->raw->type && !(enter->flags & SCAP_EVENT_URING) ? enter : NULL;
        call.has_succeeded = event_result(event, &result) && !is_failure(result);
    }
    render_name(&call, signature);
    text_char(text, '(');
    render_arguments(&call, signature);
    if (!call.exit) {
        text_string(text, event->info->flags & SCAP_TYPE_NEVER_RETURNS ? ") = ?" : ") <unfinished ...>");
        return;
    }
    text_string(text, ") = ");
    render_result(&call, signature);
    if (event_enter(event))
        render_duration(text, event_latency(event));
}

void call_line_render(struct sinsp_event *event, struct sinsp_text *text)
{
    if (event->info->flags & SCAP_TYPE_SYSCALL) {
        render_call(event, text);
    } else if (event->info->effect == SCAP_EFFECT_PROCEXIT) {
        text_string(text, "+++ ");
        render_thread_end(event, text);
        text_string(text, " +++");
    } else {
        text_string(text, "--- ");
        render_delivered_signal(event, text);
        text_string(text, " ---");
    }
}
