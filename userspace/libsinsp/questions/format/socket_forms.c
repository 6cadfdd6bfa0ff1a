/* The arguments of calls on sockets, and of those that wait for descriptors, as strace writes them. */
#include "questions/format/call_forms.h"

/* The format marks with this bit that there were events for which it has none. */
#define OTHER_POLL_EVENTS 0x8000U

enum linux_socket_level {
    LEVEL_IP = 0,
    LEVEL_SOCKET = 1,
    LEVEL_TCP = 6,
    LEVEL_UDP = 17,
    LEVEL_IPV6 = 41,
    LEVEL_NETLINK = 270,
    LEVEL_UNKNOWN = -1,
};

extern const struct name_set ip_options_names, ip_protocols_names, ipv6_options_names,
    linux_epoll_events_names, netlink_options_names, netlink_protocols_names, newer_socket_options_names,
    poll_flags_names, socket_levels_names, tcp_options_names, udp_options_names;

FORM(source)
{
    render_socket_address(value, false);
    return true;
}

FORM(destination)
{
    render_socket_address(value, true);
    return true;
}

FORM(protocol)
{
    int64_t family = other_number(value->event, SCAP_P_domain, -1);
    if (family == SCAP_SOCKET_FAMILIES_AF_INET || family == SCAP_SOCKET_FAMILIES_AF_INET6)
        render_names(value->text, &ip_protocols_names, value->bits);
    else if (family == SCAP_SOCKET_FAMILIES_AF_NETLINK)
        render_names(value->text, &netlink_protocols_names, value->bits);
    else
        show_signed(value);
    return true;
}

/* native_level is left out when it is 0. Only native_optname tells that from another tracer's "unknown". */
static int64_t level_of(const struct sinsp_event *event)
{
    int64_t level = other_number(event, SCAP_P_level, SCAP_SOCKOPT_LEVELS_UNKNOWN);
    if (level != SCAP_SOCKOPT_LEVELS_UNKNOWN)
        return level == SCAP_SOCKOPT_LEVELS_SOL_SOCKET ? LEVEL_SOCKET : LEVEL_TCP;
    bool is_ours = event_named_param(event, SCAP_P_native_optname).size;
    return other_number(event, SCAP_P_native_level, is_ours ? LEVEL_IP : LEVEL_UNKNOWN);
}

FORM(socket_level)
{
    int64_t level = level_of(value->event);
    if (level != LEVEL_UNKNOWN)
        render_names(value->text, &socket_levels_names, (uint32_t)level);
    return true;
}

FORM(socket_option)
{
    static const struct {
        int level;
        const struct name_set *options;
    } levels[] = {
        {LEVEL_IP, &ip_options_names},     {LEVEL_SOCKET, &newer_socket_options_names},
        {LEVEL_TCP, &tcp_options_names},   {LEVEL_UDP, &udp_options_names},
        {LEVEL_IPV6, &ipv6_options_names}, {LEVEL_NETLINK, &netlink_options_names},
    };
    int64_t level = level_of(value->event);
    for (size_t i = 0; i < sizeof levels / sizeof *levels; i++) {
        if (levels[i].level == level) {
            render_names(value->text, levels[i].options, value->bits);
            return true;
        }
    }
    return show_hex(value);
}

FORM(option_value)
{
    const struct param *param = &value->param;
    int32_t word;
    if (param->type == SCAP_BYTEBUF && param->bytes.size == sizeof word) {
        memcpy(&word, param->bytes.data, sizeof word);
        sinsp_text_printf(value->text, "[%d]", (int)word);
    } else if (param->type == SCAP_ERRNO && scap_errno_name(value->number)) {
        sinsp_text_printf(value->text, "[%s]", scap_errno_name(value->number));
    } else if (param_is_integer(param)) {
        text_char(value->text, '[');
        render_plain_value(value);
        text_char(value->text, ']');
    } else {
        render_plain_value(value);
    }
    return true;
}

static void end_list(const struct call_value *value, bool is_empty)
{
    if (value->is_cut)
        text_string(value->text, is_empty ? CUT_MARK : ", " CUT_MARK);
    text_char(value->text, ']');
}

static size_t render_poll_list(const struct call_value *value, const char *label)
{
    struct polled_fd polled;
    size_t count = 0;
    text_char(value->text, '[');
    for (; param_polled_fd(value->param.bytes, count, &polled); count++) {
        text_string(value->text, count ? ", {fd=" : "{fd=");
        render_descriptor(value->event, value->text, polled.number);
        text_string(value->text, label);
        render_flags_or_zero(value->text, &poll_flags_names, polled.events & ~OTHER_POLL_EVENTS);
        text_string(value->text, polled.events & OTHER_POLL_EVENTS ? "|" UNKNOWN_VALUE "}" : "}");
    }
    end_list(value, !count);
    return count;
}

FORM(polled)
{
    render_poll_list(value, ", events=");
    return true;
}

FORM(polled_count)
{
    struct polled_fd polled;
    size_t count = 0;
    while (param_polled_fd(value->param.bytes, count, &polled))
        count++;
    if (!value->is_cut)
        text_unsigned(value->text, count);
    return true;
}

FORM(poll_results)
{
    int64_t result;
    if (event_result(value->event, &result) && result == 0)
        text_string(value->text, "Timeout");
    else
        render_poll_list(value, ", revents=");
    return true;
}

/* The three sets of a select are kept as one list, with the events of poll. */
static bool render_fd_set(const struct call_value *value, unsigned events)
{
    struct polled_fd polled;
    bool is_empty = true;
    text_char(value->text, '[');
    for (size_t i = 0; param_polled_fd(value->param.bytes, i, &polled); i++) {
        if (!(polled.events & events))
            continue;
        text_string(value->text, is_empty ? "" : " ");
        render_descriptor(value->event, value->text, polled.number);
        is_empty = false;
    }
    end_list(value, is_empty);
    return true;
}

FORM(readable)
{
    return render_fd_set(value, SCAP_POLL_FLAGS_POLLIN);
}

FORM(writable)
{
    return render_fd_set(value, SCAP_POLL_FLAGS_POLLOUT);
}

FORM(exceptional)
{
    return render_fd_set(value, SCAP_POLL_FLAGS_POLLPRI);
}

FORM(epoll_events)
{
    struct scap_bytes left = value->param.bytes;
    uint32_t events;
    uint64_t data;
    text_char(value->text, '[');
    for (; left.size >= sizeof events + sizeof data; left = bytes_after(left, sizeof events + sizeof data)) {
        memcpy(&events, left.data, sizeof events);
        memcpy(&data, left.data + sizeof events, sizeof data);
        text_string(value->text, left.size == value->param.bytes.size ? "{events=" : ", {events=");
        render_flags_or_zero(value->text, &linux_epoll_events_names, events);
        text_string(value->text, ", data=");
        render_hex(value->text, data);
        text_char(value->text, '}');
    }
    end_list(value, !value->param.bytes.size);
    return true;
}
