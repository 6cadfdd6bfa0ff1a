#include "ground/text/address.h"
#include "model/parsers/effects.h"
#include "questions/fields/io.h"
#include "questions/fields/rows.h"
#include "questions/format/descriptor.h"

enum socket_end {
    END_EITHER,
    END_CLIENT,
    END_SERVER,
    END_LOCAL,
    END_REMOTE,
};

/* NULL if the descriptor has no such end. A listener has only its server. */
static const struct scap_endpoint *chosen_end(const struct sinsp_field *field, struct sinsp_event *event)
{
    const struct sinsp_fd *fd = event_fd(event);
    if (!fd || !fd_is_ip(fd) || !fd->has_ends)
        return NULL;
    unsigned end = field->row->variant;
    if (end == END_EITHER && field->nth < 2)
        end = field->nth ? END_CLIENT : END_SERVER;
    if ((end == END_LOCAL || end == END_REMOTE) && !fd_is_listener(fd))
        end = fd_holds_server(event->sinsp->tables, fd) == (end == END_LOCAL) ? END_SERVER : END_CLIENT;
    if (end == END_SERVER)
        return &fd->server;
    return end == END_CLIENT && !fd_is_listener(fd) ? &fd->client : NULL;
}

EXTRACTOR(address)
{
    const struct scap_endpoint *end = chosen_end(field, event);
    if (!end || (field->row->flags & FIELD_HOST_NAME && field->nth == FIELD_NTH_SHOWN))
        return false;
    size_t size = fd_is_ipv6(event->fd) ? IPV6_SIZE : IPV4_SIZE;
    return give_bytes(field, value, (struct scap_bytes){(const char *)end->address, size});
}

EXTRACTOR(port)
{
    const struct scap_endpoint *end = chosen_end(field, event);
    return end && give_number(field, value, end->port);
}

BUILDER(service)
{
    const struct scap_endpoint *end = chosen_end(field, event);
    if (end)
        port_render(event->sinsp, text, end->port, event->fd->protocol);
    return end != NULL;
}

EXTRACTOR(protocol)
{
    const struct sinsp_fd *fd = event_open_fd(event);
    const char *name = fd && fd_is_ip(fd) && fd->has_ends ? protocol_name(fd->protocol) : NULL;
    return fd && give_string(field, value, name ? name : "<NA>");
}

EXTRACTOR(family)
{
    const struct sinsp_fd *fd = event_fd(event);
    return fd && give_string(field, value, fd_is_ip(fd) ? "ip" : fd->kind == SCAP_FD_UNIX ? "unix" : NULL);
}

EXTRACTOR(is_server)
{
    return event_open_fd(event) &&
           give_number(field, value, fd_holds_server(event->sinsp->tables, event->fd));
}

EXTRACTOR(is_connected)
{
    return event_open_fd(event) && give_number(field, value, event->fd->connection == FD_CONNECTED);
}

static const char *family_word(unsigned number)
{
    return number ? "unix" : "ip";
}

static const struct word_classes CLASSES_OF_FAMILIES[] = {
    {"ip", SCAP_CLASS_IP_SOCKET}, {"unix", LOCAL_CLASSES}, {0}};
static const struct word_classes CLASSES_OF_PROTOCOLS[] = {
    {"tcp", SCAP_CLASS_TCP},
    {"udp", SCAP_CLASS_OTHER_IP},
    {"icmp", SCAP_CLASS_OTHER_IP},
    {"raw", SCAP_CLASS_OTHER_IP},
    {"sctp", SCAP_CLASS_IP_SOCKET},
    {"udplite", SCAP_CLASS_OTHER_IP},
    {0},
};
static const struct vocabulary FAMILIES = {.word = family_word, .count = 2, .classes = CLASSES_OF_FAMILIES};
static const struct vocabulary PROTOCOLS = {
    .word = protocol_name, .count = SHORT_VOCABULARY, .classes = CLASSES_OF_PROTOCOLS};

#define END_FIELD(name, kind, extract, ...)                                                                  \
    FIELD(name, kind, FD, extract, __VA_ARGS__, .kernel_test = KERNEL_IP_SOCKET)
#define PORT_FIELD(name, ...) FIELD(name, PORT, FD, port, __VA_ARGS__, .kernel_test = KERNEL_PORT)
#define EITHER (FIELD_FILTER_ONLY | FIELD_BOTH_ENDS)
#define NETWORK_FIELD(name, end, help)                                                                       \
    END_FIELD(name, ADDRESS, address, help, .variant = (end), .flags = FIELD_FILTER_ONLY | FIELD_NETWORK)
#define HOST_NAME_FIELD(name, end, help)                                                                     \
    END_FIELD(name, ADDRESS, address, help, .variant = (end), .flags = FIELD_HOST_NAME)

static const struct field_row ROWS[] = {
    END_FIELD("fd.ip", ADDRESS, address, "The address of either end. With != both must differ.",
              .flags = EITHER),
    END_FIELD("fd.cip", ADDRESS, address, "The client's address.", .variant = END_CLIENT),
    END_FIELD("fd.sip", ADDRESS, address, "The server's address.", .variant = END_SERVER),
    END_FIELD("fd.lip", ADDRESS, address, "The address of this process's end.", .variant = END_LOCAL),
    END_FIELD("fd.rip", ADDRESS, address, "The address of the other end.", .variant = END_REMOTE),
    PORT_FIELD("fd.port", "The port of either end. With != both must differ.", .flags = EITHER),
    PORT_FIELD("fd.cport", "The client's port.", .variant = END_CLIENT),
    PORT_FIELD("fd.sport", "The server's port.", .variant = END_SERVER),
    PORT_FIELD("fd.lport", "The port of this process's end.", .variant = END_LOCAL),
    PORT_FIELD("fd.rport", "The port of the other end.", .variant = END_REMOTE),
    PORT_FIELD("fd.proto", "The same as fd.port, for service names such as http.", .flags = EITHER),
    BUILT_FIELD("fd.cproto", FD, service, "The client's port as text: a service name with -R.",
                .variant = END_CLIENT),
    BUILT_FIELD("fd.sproto", FD, service, "The same for the server.", .variant = END_SERVER),
    BUILT_FIELD("fd.lproto", FD, service, "The same for this process's end.", .variant = END_LOCAL),
    BUILT_FIELD("fd.rproto", FD, service, "The same for the other end.", .variant = END_REMOTE),
    END_FIELD("fd.net", ADDRESS, address, "Tests whether either end lies in a network, such as 10.0.0.0/8.",
              .flags = EITHER | FIELD_NETWORK),
    NETWORK_FIELD("fd.cnet", END_CLIENT, "The same for the client."),
    NETWORK_FIELD("fd.snet", END_SERVER, "The same for the server."),
    NETWORK_FIELD("fd.lnet", END_LOCAL, "The same for this process's end."),
    NETWORK_FIELD("fd.rnet", END_REMOTE, "The same for the other end."),
    HOST_NAME_FIELD("fd.cip.name", END_CLIENT,
                    "Tests the client's address against those of a host name. Addresses are never turned "
                    "into names, so printed it is absent."),
    HOST_NAME_FIELD("fd.sip.name", END_SERVER, "The same for the server."),
    HOST_NAME_FIELD("fd.lip.name", END_LOCAL, "The same for this process's end."),
    HOST_NAME_FIELD("fd.rip.name", END_REMOTE, "The same for the other end."),
    FIELD(
        "fd.l4proto", STRING, FD, protocol,
        "tcp, udp, icmp, raw, sctp or udplite. Multipath TCP is tcp. Any other descriptor has the text <NA>.",
        .style = STYLE_WORD, .vocabulary = &PROTOCOLS, .kernel_test = KERNEL_FD_CLASS),
    FIELD("fd.sockfamily", STRING, FD, family, "ip or unix.", .style = STYLE_WORD, .vocabulary = &FAMILIES,
          .kernel_test = KERNEL_FD_CLASS),
    FIELD("fd.is_server", BOOL, FD, is_server, "Whether this process holds the server's end."),
    FIELD("fd.connected", BOOL, FD, is_connected,
          "Whether the socket has a peer that it has connected to, or accepted.", .needs = NEED_CONNECTS),
};

const struct field_class SOCKET_FIELDS = {
    .title = "Sockets",
    .about = "The client is the end that connected, and the server the one that accepted, whichever way the "
             "data goes.",
    ROWS_OF(ROWS),
    .needs = NEED_FDS,
    .flags = FIELD_OF_TABLES,
    .presence = ON_FD,
};
