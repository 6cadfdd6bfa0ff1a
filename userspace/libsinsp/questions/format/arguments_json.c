/* An event's parameters as a JSON object, each with the type that suits it. */
#include "model/state/sockets.h"
#include "questions/format/arguments.h"

#include "ground/text/address.h"
#include "questions/format/buffer.h"
#include "questions/format/flags.h"
#include "questions/format/value.h"

static void render_key(struct sinsp_text *text, const char *key)
{
    if (text->size && text->data[text->size - 1] != '{')
        text_char(text, ',');
    text_char(text, '"');
    text_string(text, key);
    text_string(text, "\":");
}

/* One string for a set of alternatives, and an array for a set of bits. A value without a name is in hex. */
static void render_flags(struct sinsp_text *text, const struct scap_flag_set *set, uint32_t value)
{
    struct sinsp_text names = {0};
    flags_render(&names, set, value, true);
    if (!names.size && (value || set->is_enum))
        sinsp_text_printf(&names, "0x%x", value);
    if (set->is_enum)
        sinsp_text_append_json(text, names.data, names.size);
    else
        list_render_json(text, text_since(&names, 0), '|');
    text->failed |= names.failed;
    sinsp_text_free(&names);
}

static void render_integer(struct sinsp_text *text, const struct param *param)
{
    uint64_t bits;
    if (!param_bits(param, &bits) || (param->type == SCAP_RELTIME && bits == UINT64_MAX))
        text_string(text, "null");
    else if (param->info->flag_set && param->type != SCAP_MODE)
        render_flags(text, param->info->flag_set, (uint32_t)bits);
    else if (param_is_signed(param))
        text_signed(text, sign_extended(bits, param->bytes.size));
    else
        text_unsigned(text, bits);
}

static void render_endpoint(struct sinsp_text *text, const struct scap_endpoint *end, size_t address_size)
{
    render_key(text, "address");
    text_char(text, '"');
    text_address(text, end->address, address_size);
    text_char(text, '"');
    render_key(text, "port");
    text_unsigned(text, end->port);
}

static void render_socket_ends(struct sinsp_text *text, const struct param *param)
{
    struct socket_address socket;
    bool is_tuple = param->type == SCAP_SOCKTUPLE;
    if (!socket_value_read(param->bytes, is_tuple, &socket)) {
        text_string(text, "null");
        return;
    }
    text_char(text, '{');
    if (socket.family == SCAP_SOCKET_FAMILIES_AF_UNIX) {
        render_key(text, "path");
        sinsp_text_append_json(text, socket.path.data, socket.path.size);
    } else if (!socket_address_is_ip(&socket)) {
        render_key(text, "family");
        text_unsigned(text, socket.family);
    } else if (!is_tuple) {
        render_endpoint(text, &socket.ends.source, ip_ends_address_size(&socket.ends));
    } else {
        for (size_t i = 0; i < 2; i++) {
            render_key(text, i ? "destination" : "source");
            text_char(text, '{');
            render_endpoint(text, i ? &socket.ends.destination : &socket.ends.source,
                            ip_ends_address_size(&socket.ends));
            text_char(text, '}');
        }
    }
    text_char(text, '}');
}

static void render_fd_list(struct sinsp_text *text, struct scap_bytes list)
{
    const struct scap_flag_set *poll_flags = scap_flag_set_named("poll_flags");
    struct polled_fd polled;
    text_char(text, '[');
    for (size_t i = 0; param_polled_fd(list, i, &polled); i++) {
        text_string(text, i ? ",{" : "{");
        render_key(text, "fd");
        text_signed(text, polled.number);
        render_key(text, "events");
        render_flags(text, poll_flags, polled.events);
        text_char(text, '}');
    }
    text_char(text, ']');
}

static void render_buffer(const struct sinsp_event *event, struct sinsp_text *text, const struct param *param)
{
    unsigned name = param->info->name_id;
    if (name == SCAP_P_args || name == SCAP_P_env || name == SCAP_P_cgroups) {
        list_render_json(text, param->bytes, '\0');
        return;
    }
    text_char(text, '"');
    size_t start = text->size;
    buffer_render(text, param->bytes, event->sinsp->options.buffer_mode, true);
    text_escape_json(text, start);
    text_char(text, '"');
}

static void render_value(const struct sinsp_event *event, struct sinsp_text *text, const struct param *param)
{
    if (param_is_integer(param))
        render_integer(text, param);
    else if (type_is_text(param->type) && param->bytes.size)
        sinsp_text_append_json(text, param->bytes.data, param_text(param).size);
    else if (param->type == SCAP_BYTEBUF)
        render_buffer(event, text, param);
    else if (param->type == SCAP_SOCKADDR || param->type == SCAP_SOCKTUPLE)
        render_socket_ends(text, param);
    else if (param->type == SCAP_FDLIST)
        render_fd_list(text, param->bytes);
    else
        text_string(text, "null");
}

/* The portable number of a generic call says no more than its name, and unlisted buffers are private records.
 */
static bool is_shown(const struct scap_param_info *info, struct scap_bytes bytes)
{
    if (info->unlisted && (info->type == SCAP_SYSCALLID || info->type == SCAP_BYTEBUF))
        return false;
    return bytes.size || !(info->unlisted || info->optional);
}

static void render_truncated_names(const struct sinsp_event *event, struct sinsp_text *text)
{
    bool any = false;
    for (unsigned i = 0; i < event->raw->param_count; i++) {
        if (!param_is_truncated(event->raw, i))
            continue;
        if (!any)
            render_key(text, "truncated");
        text_char(text, any ? ',' : '[');
        sinsp_text_append_json(text, event->info->params[i].name, strlen(event->info->params[i].name));
        any = true;
    }
    if (any)
        text_char(text, ']');
}

void arguments_render_json(struct sinsp_event *event, struct sinsp_text *text)
{
    struct param_cursor cursor = param_cursor_of(event->raw);
    text_char(text, '{');
    for (unsigned i = 0; i < event->raw->param_count; i++) {
        const struct scap_param_info *info = &event->info->params[i];
        struct scap_bytes bytes = param_cursor_next(&cursor);
        if (!is_shown(info, bytes))
            continue;
        struct param param = param_of(info, bytes);
        render_key(text, info->name);
        render_value(event, text, &param);
    }
    render_truncated_names(event, text);
    text_char(text, '}');
}
