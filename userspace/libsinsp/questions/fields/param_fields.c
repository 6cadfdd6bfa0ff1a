#include "questions/fields/params.h"

#include "questions/fields/rows.h"
#include "questions/fields/syslog.h"
#include "questions/format/arguments.h"
#include "questions/format/call_line.h"

static bool is_named(const char *name, struct scap_bytes key)
{
    return name && name[0] == key.data[0] && !strncmp(name, key.data, key.size) && !name[key.size];
}

unsigned field_param_search(const struct sinsp_field *field, const struct scap_type_info *info)
{
    if (!field->key.data)
        return field->index < info->param_count ? (unsigned)field->index : SCAP_NO_PARAM;
    for (unsigned i = 0; i < info->param_count; i++)
        if (is_named(info->params[i].name, field->key) || is_named(info->params[i].newer_name, field->key))
            return i;
    return SCAP_NO_PARAM;
}

unsigned param_needs(const struct scap_param_info *param, bool rendered)
{
    if (param->needs_payload)
        return NEED_PAYLOAD;
    switch (param->type) {
    case SCAP_BYTEBUF:
    case SCAP_DYN:
        return rendered ? NEED_PARAMS | NEED_PAYLOAD : NEED_PAYLOAD;
    case SCAP_FD:
    case SCAP_FDLIST:
    case SCAP_FSPATH:
    case SCAP_FSRELPATH:
    case SCAP_SOCKADDR:
    case SCAP_SOCKTUPLE:
        return rendered ? NEED_PARAMS : 0;
    default:
        return 0;
    }
}

static bool find_param(const struct sinsp_field *field, const struct sinsp_event *event, struct param *param)
{
    unsigned index = field_param_search(field, event->info);
    if (index == SCAP_NO_PARAM)
        return false;
    bool is_captured = index < event->raw->param_count;
    if (!is_captured && !(event->marks & EVENT_WHOLE_CALL))
        return false;
    const struct scap_param_info *info = &event->info->params[index];
    *param = param_of(info, event_param(event, index));
    /* Empty data and an empty address are values. Anything else that is empty was not captured. */
    bool may_be_empty =
        param->type == SCAP_BYTEBUF || param->type == SCAP_SOCKADDR || param->type == SCAP_SOCKTUPLE;
    return param->bytes.size || (is_captured && may_be_empty && !info->unlisted && !info->optional);
}

BUILDER(rendered_param)
{
    struct param param;
    if (!find_param(field, event, &param))
        return false;
    argument_render(event, text, &param);
    return true;
}

EXTRACTOR(raw_param)
{
    struct param param;
    if (!find_param(field, event, &param))
        return false;
    if (!param_is_integer(&param)) {
        value->kind = type_is_text(param.type) ? SINSP_STRING : SINSP_BUFFER;
        value->bytes = type_is_text(param.type) ? param_text(&param) : param.bytes;
        if (!value->bytes.data)
            value->bytes.data = "";
        return true;
    }
    uint64_t bits;
    if (!param_bits(&param, &bits))
        return false;
    value->kind = param_is_signed(&param) ? SINSP_SIGNED : SINSP_UNSIGNED;
    value->number = param_is_signed(&param) ? sign_extended(bits, param.bytes.size) : (int64_t)bits;
    return true;
}

BUILDER(all_params)
{
    arguments_render(event, text);
    return true;
}

BUILDER(best_description)
{
    if (!(event->info->flags & SCAP_TYPE_WRITES_FD) || !scap_type_is_exit(event->raw->type) ||
        !syslog_render(event, text))
        arguments_render(event, text);
    return true;
}

BUILDER(typed_params)
{
    arguments_render_json(event, text);
    return true;
}

BUILDER(whole_call)
{
    if (!type_has_call_line(event->raw->type))
        return false;
    call_line_render(event, text);
    return true;
}

#define LINE_NEEDS (NEED_PARAMS | NEED_PAYLOAD | NEED_FDS | NEED_ENTER)

static const struct field_row ROWS[] = {
    BUILT_FIELD("evt.args", EVENT, all_params,
                "The parameters as name=value, each followed by a space. An exit leaves out those that "
                "repeat its enter.",
                .needs = LINE_NEEDS, .style = STYLE_RENDERED),
    BUILT_FIELD("evt.info", EVENT, best_description,
                "evt.args, except that a write to /dev/log shows its message.", .needs = LINE_NEEDS,
                .style = STYLE_RENDERED),
    BUILT_FIELD(
        "evt.call", EVENT, whole_call,
        "The call, signal or thread's end as --strace prints it. An exit gives name(arguments) = result "
        "<duration>, and an enter the unfinished call.",
        .needs = LINE_NEEDS, .style = STYLE_RENDERED),
    BUILT_FIELD("evt.arg", EVENT, rendered_param,
                "One parameter as text, by name or by position from 0: the names of flags, the name of a "
                "descriptor, the absolute form of a path.",
                .argument = ARGUMENT_PARAM, .presence = ON_PARAM, .style = STYLE_RENDERED,
                .twin = "evt.rawarg"),
    FIELD("evt.rawarg", VARYING, EVENT, raw_param,
          "One parameter as it was captured: a number, a text or bytes.", .argument = ARGUMENT_PARAM,
          .presence = ON_PARAM, .flags = FIELD_RAW_BYTES, .twin = "evt.arg"),
    BUILT_FIELD("evt.params", EVENT, typed_params,
                "All the parameters as a JSON object, with numbers as numbers and flags as arrays of names.",
                .needs = NEED_PAYLOAD, .style = STYLE_JSON),
};

const struct field_class PARAM_FIELDS = {
    .title = "Parameters",
    .about = "The list of event types (-L) names each one's parameters.",
    ROWS_OF(ROWS),
};
