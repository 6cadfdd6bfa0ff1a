#include "questions/format/arguments.h"

#include "model/state/sockets.h"
#include "ground/text/address.h"
#include "questions/fields/store.h"
#include "questions/format/buffer.h"
#include "questions/format/descriptor.h"

#define NO_VALUE "<NA>"
#define SIGSET_BITS 32

static void append_printable(struct sinsp_text *text, struct scap_bytes bytes)
{
    sinsp_text_append_printable(text, bytes.data, bytes.size);
}

static void append_name(struct sinsp_text *text, const char *name)
{
    if (name)
        text_string(text, name);
}

static struct sinsp_fd *fd_numbered(const struct sinsp_event *event, int64_t number)
{
    return event->thread ? fd_table_get(event->thread->fds, number) : NULL;
}

static void render_fd_meaning(struct sinsp_event *event, struct sinsp_text *text, int64_t number)
{
    if (number < 0) {
        append_name(text, number == LINUX_AT_FDCWD ? "AT_FDCWD" : scap_errno_name(number));
        return;
    }
    struct sinsp_fd *fd = fd_of_number(event, number);
    if (fd)
        fd_render(event->sinsp, text, fd);
}

static void render_account_meaning(const struct sinsp_event *event, struct sinsp_text *text, bool is_user,
                                   uint32_t id)
{
    const struct scap_user *user = is_user ? thread_user(event->sinsp, event->thread, id) : NULL;
    const struct scap_group *group = is_user ? NULL : thread_group(event->sinsp, event->thread, id);
    if (id == SCAP_NO_ID)
        text_string(text, "<NONE>");
    else if (user || group)
        append_printable(text, user ? user->name : group->name);
    else
        text_string(text, NO_VALUE);
}

static void render_flag_meaning(const struct sinsp_event *event, struct sinsp_text *text,
                                const struct scap_flag_set *set, uint64_t bits)
{
    if (set)
        flags_render_cached(&field_store(event)->flags, text, set, (uint32_t)bits);
}

static void render_integer_meaning(struct sinsp_event *event, struct sinsp_text *text,
                                   const struct param *param, uint64_t bits)
{
    const struct sinsp_thread *thread;
    switch (param->type) {
    case SCAP_FD:
        render_fd_meaning(event, text, (int64_t)bits);
        break;
    case SCAP_ERRNO:
        append_name(text, (int64_t)bits < 0 ? scap_errno_name((int64_t)bits) : NULL);
        break;
    case SCAP_PID:
        thread = tables_thread(event->sinsp->tables, (int64_t)bits);
        if (thread)
            append_printable(text, thread->comm);
        break;
    case SCAP_UID:
    case SCAP_GID:
        render_account_meaning(event, text, param->type == SCAP_UID, (uint32_t)bits);
        break;
    case SCAP_SIGTYPE:
        append_name(text, scap_signal_name((unsigned)bits));
        break;
    case SCAP_SYSCALLID:
        text_string(text, event->info->name);
        break;
    case SCAP_RELTIME:
        if (bits != UINT64_MAX)
            sinsp_text_printf(text, "%gs", (double)bits / (double)SCAP_NS_PER_SECOND);
        break;
    default:
        render_flag_meaning(event, text, param->info->flag_set, bits);
    }
}

/* A relative path means the absolute one. Older tracers wrote NO_VALUE for a path that they lacked. */
static void render_path_meaning(struct sinsp_event *event, struct sinsp_text *text, const struct param *param)
{
    struct scap_bytes path = param_text(param);
    if (!path.data || bytes_start_with(path, bytes_of("/")) || bytes_equal(path, bytes_of(NO_VALUE)))
        return;
    const struct scap_bytes unknown = bytes_of(UNKNOWN_BASE "/");
    int64_t dirfd = LINUX_AT_FDCWD;
    if (param->info->dirfd_param != SCAP_NO_PARAM && !event_integer(event, param->info->dirfd_param, &dirfd))
        dirfd = -1;
    path = path_resolve(event->thread, dirfd, path, &field_store(event)->path);
    append_printable(text, bytes_start_with(path, unknown) ? bytes_after(path, unknown.size) : path);
}

static void render_signal_set(struct sinsp_text *text, uint64_t bits)
{
    for (unsigned signal = 1; signal <= SIGSET_BITS; signal++, bits >>= 1) {
        if (!(bits & 1))
            continue;
        if (scap_signal_name(signal))
            text_string(text, scap_signal_name(signal));
        else
            text_unsigned(text, signal);
        if (bits > 1)
            text_char(text, ' ');
    }
}

static inline char *put_integer(char *at, const struct param *param, uint64_t bits)
{
    bool is_flags = param->type >= SCAP_FLAGS8 && param->type <= SCAP_ENUMFLAGS32;
    if (is_flags || param->type == SCAP_RELTIME || param->type == SCAP_ABSTIME)
        return put_unsigned(at, bits);
    if (param->info->base == SCAP_BASE_OCT)
        return put_octal(bits ? put_string(at, "0") : at, bits);
    bool is_code = param->type == SCAP_SIGTYPE || (param->type == SCAP_ERRNO && (int64_t)bits < 0);
    if (param->info->base == SCAP_BASE_HEX && !is_code)
        return put_upper_hex(at, bits);
    /* Wide unsigned values show their sign too, so "unlimited" and "none" read as -1. */
    if (param->bytes.size >= sizeof(uint32_t) || param_is_signed(param))
        return put_signed(at, sign_extended(bits, param->bytes.size));
    return put_unsigned(at, bits);
}

static inline void render_integer(struct sinsp_text *text, const struct param *param, uint64_t bits)
{
    if (param->type == SCAP_SIGSET) {
        render_signal_set(text, bits);
    } else if (param->type == SCAP_RELTIME && bits == UINT64_MAX) {
        text_string(text, "none");
    } else {
        char *at = text_reserve(text, TEXT_NUMBER_ROOM);
        if (at)
            text_commit(text, put_integer(at, param, bits));
    }
}

static void render_unix_ends(struct sinsp_text *text, const struct socket_address *socket, bool is_tuple)
{
    char *at = is_tuple ? text_reserve(text, (size_t)2 * TEXT_NUMBER_ROOM) : NULL;
    if (at) {
        at = put_string(put_lower_hex(at, socket->unix_source), "->");
        text_commit(text, put_string(put_lower_hex(at, socket->unix_destination), " "));
    }
    append_printable(text, socket->path);
}

static void render_ip_ends(struct sinsp_event *event, struct sinsp_text *text, struct ip_ends *ends,
                           bool is_tuple)
{
    const struct sinsp_fd *fd = event->sinsp->options.resolve_ports ? event_fd(event) : NULL;
    unsigned protocol = fd ? fd->protocol : SCAP_PROTOCOL_UNKNOWN;
    if (is_tuple && address_is_mapped(ends->source.address) && address_is_mapped(ends->destination.address))
        ip_ends_unmap(ends);
    size_t size = ip_ends_address_size(ends);
    endpoint_render(event->sinsp, text, ends->source.address, size, ends->source.port, protocol);
    if (!is_tuple)
        return;
    text_string(text, "->");
    endpoint_render(event->sinsp, text, ends->destination.address, size, ends->destination.port, protocol);
}

static void render_socket_ends(struct sinsp_event *event, struct sinsp_text *text, const struct param *param)
{
    struct socket_address socket;
    bool is_tuple = param->type == SCAP_SOCKTUPLE;
    if (!param->bytes.size) {
        text_string(text, "NULL");
    } else if (!socket_value_read(param->bytes, is_tuple, &socket)) {
        text_string(text, NO_VALUE);
    } else if (socket.family == SCAP_SOCKET_FAMILIES_AF_UNIX) {
        render_unix_ends(text, &socket, is_tuple);
    } else if (socket_address_is_ip(&socket)) {
        render_ip_ends(event, text, &socket.ends, is_tuple);
    } else {
        text_string(text, "family ");
        text_unsigned(text, socket.family);
    }
}

/* NUMBER:, the letter of its kind and its events in hex, for each. */
static void render_fd_list(const struct sinsp_event *event, struct sinsp_text *text, struct scap_bytes list)
{
    struct polled_fd polled;
    for (size_t i = 0; param_polled_fd(list, i, &polled); i++) {
        const struct sinsp_fd *fd = fd_numbered(event, polled.number);
        char *at = text_reserve(text, (size_t)2 * TEXT_NUMBER_ROOM);
        if (!at)
            return;
        if (i)
            *at++ = ' ';
        at = put_string(put_signed(at, polled.number), ":");
        *at++ = *(fd ? fd_kind_letter(fd->kind) : "?");
        text_commit(text, put_lower_hex(at, polled.events));
    }
}

bool payload_render(const struct sinsp_event *event, struct sinsp_text *text, struct scap_bytes payload)
{
    const struct sinsp_options *options = &event->sinsp->options;
    return buffer_render(text, payload, options->buffer_mode, options->whole_buffers);
}

/* Any value but a sound integer. True if it was shortened, and so already ends in the mark of a cut. */
static bool render_other(struct sinsp_event *event, struct sinsp_text *text, const struct param *param)
{
    if (param->type == SCAP_BYTEBUF)
        return payload_render(event, text, param->bytes);
    if (type_is_text(param->type) && param->bytes.size)
        append_printable(text, param_text(param));
    else if (param->type == SCAP_SOCKADDR || param->type == SCAP_SOCKTUPLE)
        render_socket_ends(event, text, param);
    else if (param->type == SCAP_FDLIST)
        render_fd_list(event, text, param->bytes);
    else
        text_string(text, NO_VALUE);
    return false;
}

static bool is_path(const struct param *param)
{
    return param->type == SCAP_FSPATH || param->type == SCAP_FSRELPATH;
}

void argument_render(struct sinsp_event *event, struct sinsp_text *text, const struct param *param)
{
    size_t start = text->size;
    uint64_t bits;
    if (!param_is_integer(param) || !param_bits(param, &bits)) {
        if (is_path(param))
            render_path_meaning(event, text, param);
        if (text->size == start)
            render_other(event, text, param);
        return;
    }
    /* Falco's rules print and test the flags of an exec by their newer names. */
    if (event->info->effect == SCAP_EFFECT_EXEC && param->info->flag_set)
        flags_render(text, param->info->flag_set, (uint32_t)bits, true);
    else
        render_integer_meaning(event, text, param, bits);
    if (text->size == start)
        render_integer(text, param, bits);
}

/* These two put parentheses around a value's meaning, as in fd=3(<f>/etc/hosts), unless it is empty. */
static inline size_t open_meaning(struct sinsp_text *text)
{
    text_char(text, '(');
    return text->size;
}

static inline void close_meaning(struct sinsp_text *text, size_t start)
{
    if (text->size > start)
        text_char(text, ')');
    else if (!text->failed)
        text->size--;
}

static inline bool may_have_meaning(const struct param *param, uint64_t bits)
{
    return param->type > SCAP_UINT64 && (param->type != SCAP_ERRNO || (int64_t)bits < 0);
}

static inline void render_in_line(struct sinsp_event *event, struct sinsp_text *text,
                                  const struct param *param, bool is_truncated)
{
    uint64_t bits;
    if (param_is_integer(param) && param_bits(param, &bits)) {
        render_integer(text, param, bits);
        if (may_have_meaning(param, bits)) {
            size_t start = open_meaning(text);
            render_integer_meaning(event, text, param, bits);
            close_meaning(text, start);
        }
        return;
    }
    bool is_marked = render_other(event, text, param);
    if (is_truncated && !is_marked)
        text_string(text, BUFFER_CUT_MARK);
    if (is_path(param) && !is_truncated) {
        size_t start = open_meaning(text);
        render_path_meaning(event, text, param);
        close_meaning(text, start);
    }
}

__attribute__((noinline)) static void fill_label(struct param_label *label, const char *name)
{
    size_t size = strlen(name) < sizeof label->text ? strlen(name) : sizeof label->text - 1;
    memcpy(label->text, name, size);
    label->text[size] = '=';
    label->size = (uint8_t)(size + 1);
}

static inline void render_label(struct param_label *labels, struct sinsp_text *text,
                                const struct scap_param_info *info)
{
    struct param_label *label = &labels[info->name_id];
    if (!label->size)
        fill_label(label, info->name);
    char *at = text_reserve(text, 0);
    if (!at)
        return;
    _Static_assert(sizeof *label <= TEXT_SLACK, "a label is copied whole");
    memcpy(at, label, sizeof *label);
    text->size += label->size;
}

static inline bool is_in_line(const struct scap_param_info *info, size_t size, const struct scap_event *enter)
{
    if (info->unlisted)
        return false;
    if (info->enter_param == SCAP_NO_PARAM)
        return size || !info->optional;
    /* A text that was not paged in at the enter can be read at the exit. */
    return size && (!enter || (type_is_text(info->type) && !scap_event_param(enter, info->enter_param).size));
}

void arguments_render(struct sinsp_event *event, struct sinsp_text *text)
{
    const struct scap_event *raw = event->raw;
    struct param_label *labels = field_store(event)->labels;
    /* An operation's enter is never shown, so its exit repeats what that has. */
    const struct scap_event *enter = event->raw->flags & SCAP_EVENT_URING ? NULL : event_enter(event);
    struct param_cursor cursor = param_cursor_of(raw);
    for (unsigned i = 0; i < raw->param_count; i++) {
        const struct scap_param_info *info = &event->info->params[i];
        struct scap_bytes bytes = param_cursor_next(&cursor);
        if (!is_in_line(info, bytes.size, enter))
            continue;
        struct param param = param_of(info, bytes);
        render_label(labels, text, info);
        render_in_line(event, text, &param, param_is_truncated(raw, i));
        text_char(text, ' ');
    }
}
