#include "ground/text/address.h"
#include "model/param.h"
#include "questions/fields/rows.h"
#include "questions/format/descriptor.h"

enum listed_fact {
    LIST_NUMBERS,
    LIST_NAMES,
    LIST_CLIENT_ADDRESSES,
    LIST_SERVER_ADDRESSES,
    LIST_CLIENT_PORTS,
    LIST_SERVER_PORTS,
};

/* False if the descriptor has no such end. */
static bool append_end(struct sinsp_text *text, const struct sinsp_fd *fd, enum listed_fact fact)
{
    if (!fd || !fd_is_ip(fd) || !fd->has_ends || (fd_is_listener(fd) && fact != LIST_SERVER_ADDRESSES))
        return false;
    bool of_client = fact == LIST_CLIENT_ADDRESSES || fact == LIST_CLIENT_PORTS;
    const struct scap_endpoint *end = of_client ? &fd->client : &fd->server;
    if (fact == LIST_CLIENT_PORTS || fact == LIST_SERVER_PORTS)
        text_unsigned(text, end->port);
    else
        text_address(text, end->address, fd_is_ipv6(fd) ? IPV6_SIZE : IPV4_SIZE);
    return true;
}

static bool append_fact(struct sinsp_event *event, struct sinsp_text *text, int64_t number,
                        enum listed_fact fact)
{
    struct sinsp_fd *fd = event->thread ? fd_table_get(event->thread->fds, number) : NULL;
    if (fact == LIST_NUMBERS)
        text_signed(text, number);
    else if (fact != LIST_NAMES)
        return append_end(text, fd, fact);
    else if (fd && fd_name(fd).size)
        fd_render_name(event->sinsp, text, fd);
    else
        text_string(text, "<NA>");
    return true;
}

BUILDER(listed)
{
    struct scap_bytes list = scap_event_param(event->raw, scap_param_index(event->info, SCAP_P_fds));
    size_t start = text->size;
    struct polled_fd polled;
    for (size_t i = 0; param_polled_fd(list, i, &polled); i++)
        if (append_fact(event, text, polled.number, field->row->variant))
            text_char(text, ',');
    if (text->size == start)
        return false;
    text->size--;
    return true;
}

#define LIST_FIELD(name, fact, help)                                                                         \
    BUILT_FIELD(name, EVENT, listed, help, .variant = (fact), .needs = NEED_FD_TABLE)

static const struct field_row ROWS[] = {
    BUILT_FIELD("fdlist.nums", EVENT, listed, "Their numbers.", .variant = LIST_NUMBERS),
    LIST_FIELD("fdlist.names", LIST_NAMES, "Their names."),
    LIST_FIELD("fdlist.cips", LIST_CLIENT_ADDRESSES, "The client addresses of the sockets among them."),
    LIST_FIELD("fdlist.sips", LIST_SERVER_ADDRESSES, "The server addresses."),
    LIST_FIELD("fdlist.cports", LIST_CLIENT_PORTS, "The client ports."),
    LIST_FIELD("fdlist.sports", LIST_SERVER_PORTS, "The server ports of the connections."),
};

const struct field_class FD_LIST_FIELDS = {
    .title = "Polled descriptors",
    .about = "The descriptors that a poll waits for, or on an exit those that are ready, joined by commas.",
    ROWS_OF(ROWS),
    .presence = ON_FD_LIST,
};
