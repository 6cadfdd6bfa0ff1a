#include "questions/format/descriptor.h"

#include "ground/text/address.h"
#include "questions/fields/services.h"

static const struct fd_kind_words {
    const char *name;
    char letter[2];
} KINDS[] = {
    [SCAP_FD_UNKNOWN] = {NULL, "o"},
    [SCAP_FD_DIRECTORY] = {"directory", "d"},
    [SCAP_FD_IPV4] = {"ipv4", "4"},
    [SCAP_FD_IPV6] = {"ipv6", "6"},
    [SCAP_FD_IPV4_LISTENER] = {"ipv4", "4"},
    [SCAP_FD_IPV6_LISTENER] = {"ipv6", "6"},
    [SCAP_FD_PIPE] = {"pipe", "p"},
    [SCAP_FD_UNIX] = {"unix", "u"},
    [SCAP_FD_EVENT] = {"event", "e"},
    [SCAP_FD_UNSUPPORTED] = {NULL, "X"},
    [SCAP_FD_SIGNAL] = {"signalfd", "s"},
    [SCAP_FD_EPOLL] = {"eventpoll", "l"},
    [SCAP_FD_INOTIFY] = {"inotify", "i"},
    [SCAP_FD_TIMER] = {"timerfd", "t"},
    [SCAP_FD_NETLINK] = {"netlink", "n"},
    [SCAP_FD_FILE] = {"file", "f"},
    [SCAP_FD_BPF] = {"bpf", "b"},
    [SCAP_FD_USERFAULT] = {"userfaultfd", "U"},
    [SCAP_FD_IO_URING] = {"io_uring", "r"},
    [SCAP_FD_MEMFD] = {"memfd", "m"},
    [SCAP_FD_PIDFD] = {"pidfd", "P"},
};

static const struct fd_kind_words *words_of(unsigned kind)
{
    return &KINDS[kind < sizeof KINDS / sizeof *KINDS && KINDS[kind].letter[0] ? kind : SCAP_FD_UNKNOWN];
}

const char *fd_kind_name(unsigned kind)
{
    return words_of(kind)->name;
}

const char *fd_kind_letter(unsigned kind)
{
    return words_of(kind)->letter;
}

const char *protocol_name(unsigned protocol)
{
    static const char *const names[] = {
        [SCAP_PROTOCOL_TCP] = "tcp", [SCAP_PROTOCOL_UDP] = "udp",   [SCAP_PROTOCOL_ICMP] = "icmp",
        [SCAP_PROTOCOL_RAW] = "raw", [SCAP_PROTOCOL_SCTP] = "sctp", [SCAP_PROTOCOL_UDPLITE] = "udplite"};
    return protocol < sizeof names / sizeof *names ? names[protocol] : NULL;
}

void port_render(struct sinsp *sinsp, struct sinsp_text *text, unsigned port, unsigned protocol)
{
    const char *service = sinsp->options.resolve_ports ? service_name(sinsp, port, protocol) : NULL;
    if (service)
        sinsp_text_append_printable(text, service, strlen(service));
    else
        text_unsigned(text, port);
}

void endpoint_render(struct sinsp *sinsp, struct sinsp_text *text, const uint8_t *address, size_t size,
                     unsigned port, unsigned protocol)
{
    text_address(text, address, size);
    text_char(text, ':');
    port_render(sinsp, text, port, protocol);
}

/* Replaces the number after the last colon with its service's name. */
static void render_resolved_end(struct sinsp *sinsp, struct sinsp_text *text, struct scap_bytes end,
                                unsigned protocol)
{
    size_t digits_at = end.size;
    unsigned port = 0;
    for (unsigned place = 1; digits_at && place <= 10000; place *= 10) {
        char digit = end.data[digits_at - 1];
        if (digit < '0' || digit > '9')
            break;
        port += (unsigned)(digit - '0') * place;
        digits_at--;
    }
    bool has_port = digits_at && digits_at < end.size && end.data[digits_at - 1] == ':';
    text_bytes(text, end.data, has_port ? digits_at : end.size);
    if (has_port)
        port_render(sinsp, text, port, protocol);
}

static void render_resolved_name(struct sinsp *sinsp, struct sinsp_text *text, struct scap_bytes name,
                                 unsigned protocol)
{
    const struct scap_bytes arrow = bytes_of("->");
    struct scap_bytes first = bytes_before(name, '-'), rest = bytes_after(name, first.size);
    render_resolved_end(sinsp, text, first, protocol);
    if (bytes_start_with(rest, arrow)) {
        text_bytes(text, arrow.data, arrow.size);
        rest = bytes_after(rest, arrow.size);
    }
    render_resolved_end(sinsp, text, rest, protocol);
}

void fd_render_name(struct sinsp *sinsp, struct sinsp_text *text, struct sinsp_fd *fd)
{
    struct scap_bytes name = fd_name(fd);
    if (sinsp->options.resolve_ports && fd_is_ip(fd))
        render_resolved_name(sinsp, text, name, fd->protocol);
    else
        text_bytes(text, name.data, name.size);
}

void fd_render(struct sinsp *sinsp, struct sinsp_text *text, struct sinsp_fd *fd)
{
    char *at = text_reserve(text, strlen("<4t>"));
    if (!at)
        return;
    *at++ = '<';
    *at++ = fd_kind_letter(fd->kind)[0];
    const char *protocol = fd_is_ip(fd) && fd->has_ends ? protocol_name(fd->protocol) : NULL;
    if (protocol)
        *at++ = protocol[0];
    *at++ = '>';
    text_commit(text, at);
    size_t start = text->size;
    fd_render_name(sinsp, text, fd);
    if (!fd_is_ip(fd))
        text_make_printable(text, start);
}
