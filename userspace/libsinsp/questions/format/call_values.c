#include "questions/format/call_values.h"

#include "model/state/path.h"
#include "model/state/sockets.h"
#include "questions/format/clock.h"
#include "questions/format/descriptor.h"

#include <inttypes.h>

#define FIRST_REALTIME_SIGNAL 32
#define LAST_SIGNAL 64

extern const struct name_set socket_families_names;

void render_hex(struct sinsp_text *text, uint64_t number)
{
    char *at = text_reserve(text, TEXT_NUMBER_ROOM);
    if (at)
        text_commit(text, put_lower_hex(number ? put_string(at, "0x") : at, number));
}

void render_octal(struct sinsp_text *text, uint64_t number)
{
    sinsp_text_printf(text, "%#03" PRIo64, number);
}

void render_pointer(struct sinsp_text *text, uint64_t address)
{
    if (address)
        render_hex(text, address);
    else
        text_string(text, "NULL");
}

void render_names(struct sinsp_text *text, const struct name_set *set, uint64_t bits)
{
    size_t start = text->size;
    uint64_t named = 0;
    for (const struct constant_name *each = set->names; each < set->names + set->count; each++) {
        if ((bits & each->mask) != each->value || (named & each->mask))
            continue;
        named |= each->mask;
        if (text->size > start && *each->name)
            text_char(text, '|');
        text_string(text, each->name);
    }
    if (!(bits & ~named) && (named || !set->is_enum))
        return;
    if (text->size > start)
        text_char(text, '|');
    render_hex(text, bits & ~named);
}

void render_flags_or_zero(struct sinsp_text *text, const struct name_set *set, uint64_t bits)
{
    size_t start = text->size;
    render_names(text, set, bits);
    if (text->size == start)
        text_char(text, '0');
}

/* A digit that followed a short octal escape would read as a part of it. */
static char *put_escape(char *at, uint8_t byte, bool precedes_digit)
{
    static const char special[] = "\"\\\t\n\v\f\r", letters[] = "\"\\tnvfr";
    const char *found = memchr(special, byte, sizeof special - 1);
    *at++ = '\\';
    if (found) {
        *at = letters[found - special];
        return at + 1;
    }
    for (int shift = 6; shift >= 0; shift -= 3)
        if (precedes_digit || !shift || byte >> shift)
            *at++ = (char)('0' + (byte >> shift & 7));
    return at;
}

void render_escaped(struct sinsp_text *text, struct scap_bytes bytes)
{
    char *at = text_reserve(text, strlen("\\377") * bytes.size);
    if (!at)
        return;
    for (size_t i = 0; i < bytes.size; i++) {
        uint8_t byte = (uint8_t)bytes.data[i];
        if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\')
            *at++ = (char)byte;
        else
            at = put_escape(at, byte, i + 1 < bytes.size && (bytes.data[i + 1] & ~7) == '0');
    }
    text_commit(text, at);
}

void render_quoted(struct sinsp_text *text, struct scap_bytes bytes)
{
    text_char(text, '"');
    render_escaped(text, bytes);
    text_char(text, '"');
}

static void render_bare_signal(struct sinsp_text *text, unsigned number)
{
    if (number < FIRST_REALTIME_SIGNAL)
        text_string(text, scap_signal_name(number) + strlen("SIG"));
    else if (number == FIRST_REALTIME_SIGNAL)
        text_string(text, "RTMIN");
    else
        sinsp_text_printf(text, "RT_%u", number - FIRST_REALTIME_SIGNAL);
}

void render_signal(struct sinsp_text *text, int64_t number)
{
    if (number < 1 || number > LAST_SIGNAL) {
        text_signed(text, number);
        return;
    }
    text_string(text, "SIG");
    render_bare_signal(text, (unsigned)number);
}

void render_signal_set(struct sinsp_text *text, uint64_t bits)
{
    bool is_inverted = __builtin_popcountll(bits) > LAST_SIGNAL * 2 / 3;
    text_string(text, is_inverted ? "~[" : "[");
    for (uint64_t left = is_inverted ? ~bits : bits; left; left &= left - 1) {
        render_bare_signal(text, (unsigned)__builtin_ctzll(left) + 1);
        if (left & (left - 1))
            text_char(text, ' ');
    }
    text_char(text, ']');
}

/* A path stands alone. Anything else starts with its kind, as in pipe:[1234] or tcp:[10.0.0.1:80]. */
static void render_open_file(struct sinsp *sinsp, struct sinsp_text *text, struct sinsp_fd *fd)
{
    const char *protocol = fd_is_ip(fd) ? protocol_name(fd->protocol) : NULL;
    const char *kind = protocol ? protocol : fd_kind_name(fd->kind);
    struct scap_bytes name = fd->kernel_path ? bytes_of(fd->kernel_path) : fd_name(fd);
    if (name.size && (!kind || (!fd_is_ip(fd) && fd->kind != SCAP_FD_UNIX))) {
        render_escaped(text, name);
        return;
    }
    text_string(text, kind ? kind : UNKNOWN_VALUE);
    if (!name.size && !fd->inode)
        return;
    text_string(text, ":[");
    if (!name.size)
        text_unsigned(text, fd->inode);
    else if (fd_is_ip(fd) && sinsp->options.resolve_ports)
        fd_render_name(sinsp, text, fd);
    else
        render_escaped(text, name);
    text_char(text, ']');
}

void render_descriptor(struct sinsp_event *event, struct sinsp_text *text, int64_t number)
{
    if (is_working_directory(number)) {
        struct scap_bytes cwd = event->thread ? event->thread->directories->cwd : NO_BYTES;
        text_string(text, cwd.size ? "AT_FDCWD<" : "AT_FDCWD");
        render_escaped(text, cwd);
        text_string(text, cwd.size ? ">" : "");
        return;
    }
    text_signed(text, (int32_t)number);
    struct sinsp_fd *fd = fd_of_number(event, number);
    if (!fd)
        return;
    text_char(text, '<');
    render_open_file(event->sinsp, text, fd);
    text_char(text, '>');
}

void render_socket_address(const struct call_value *value, bool is_destination)
{
    struct sinsp_text *text = value->text;
    struct socket_address socket;
    if (!socket_value_read(value->param.bytes, value->param.type == SCAP_SOCKTUPLE, &socket))
        return;
    text_char(text, '{');
    render_names(text, &socket_families_names, socket.family);
    if (socket.family == SCAP_SOCKET_FAMILIES_AF_UNIX && socket.path.size) {
        text_string(text, ", ");
        render_quoted(text, socket.path);
    } else if (socket_address_is_ip(&socket)) {
        const struct scap_endpoint *end = is_destination ? &socket.ends.destination : &socket.ends.source;
        text_string(text, socket.ends.is_ipv6 ? ", [" : ", ");
        text_address(text, end->address, ip_ends_address_size(&socket.ends));
        text_string(text, socket.ends.is_ipv6 ? "]:" : ":");
        text_unsigned(text, end->port);
    }
    text_char(text, '}');
}

/* Like 1.5s. A call is told to wait for ever by a NULL. */
static void render_interval(struct sinsp_text *text, uint64_t nanoseconds)
{
    if (nanoseconds == UINT64_MAX) {
        render_pointer(text, 0);
        return;
    }
    clock_render_seconds(text, nanoseconds);
    if (text->failed)
        return;
    while (text->data[text->size - 1] == '0')
        text->size--;
    text->size -= text->data[text->size - 1] == '.';
    text_char(text, 's');
}

static void render_integer(const struct call_value *value)
{
    const struct param *param = &value->param;
    struct sinsp_text *text = value->text;
    if (param->type == SCAP_FD)
        render_descriptor(value->event, text, value->number);
    else if (param->type == SCAP_SIGTYPE)
        render_signal(text, (int64_t)value->bits);
    else if (param->type == SCAP_SIGSET)
        render_signal_set(text, value->bits);
    else if (param->type == SCAP_RELTIME)
        render_interval(text, value->bits);
    else if (param->info->base == SCAP_BASE_OCT)
        render_octal(text, value->bits);
    else if (param->info->base == SCAP_BASE_HEX)
        render_hex(text, value->bits);
    else if (param_is_signed(param) || (param->bytes.size == sizeof(uint32_t) && value->number == -1))
        text_signed(text, value->number);
    else
        text_unsigned(text, value->bits);
}

static void render_data(const struct call_value *value)
{
    struct scap_bytes bytes = value->param.bytes;
    unsigned mode = value->event->sinsp->options.buffer_mode;
    if (mode == SINSP_BUFFER_HEX || mode == SINSP_BUFFER_HEX_ASCII) {
        text_char(value->text, '"');
        for (size_t i = 0; i < bytes.size; i++)
            sinsp_text_printf(value->text, "\\x%02x", (uint8_t)bytes.data[i]);
        text_char(value->text, '"');
    } else {
        render_quoted(value->text, bytes);
    }
    /* Other tracers do not mark what they cut. */
    uint64_t moved;
    if (value->is_cut || (event_io_bytes(value->event, &moved) && moved > bytes.size))
        text_string(value->text, CUT_MARK);
}

void render_plain_value(const struct call_value *value)
{
    const struct param *param = &value->param;
    if (param_is_integer(param)) {
        render_integer(value);
    } else if (type_is_text(param->type)) {
        render_quoted(value->text, param_text(param));
        text_string(value->text, value->is_cut ? CUT_MARK : "");
    } else if (param->type == SCAP_BYTEBUF) {
        render_data(value);
    } else if (param->type == SCAP_SOCKADDR) {
        render_socket_address(value, false);
    }
}
