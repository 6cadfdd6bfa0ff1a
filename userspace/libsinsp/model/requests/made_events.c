/* Events in the file format's layout, so that fields, formats and recorders need no other way to read them.
 */
#include "ground/text/append.h"
#include "model/parsers/sockets.h"
#include "model/requests/protocols/protocol.h"

#define REQUEST_PARAM_COUNT (SCAP_REQUEST_ENTER_tuple + 1)
#define ENCRYPTED_PARAM_COUNT (SCAP_ENCRYPTED_ENTER_fd + 1)
#define PARAMS_ROOM (3 * REQUEST_TEXT_LIMIT + 512)

/* Parameters are put in the schema's order. */
struct params {
    char *length, *value;
};

static bool start_params(struct tracker *tracker, unsigned count, struct params *params)
{
    char *room = text_reserve(&tracker->params, PARAMS_ROOM);
    if (room)
        *params = (struct params){room, room + count * sizeof(uint16_t)};
    return room;
}

static inline void end_param(struct params *params, char *end)
{
    uint16_t size = (uint16_t)(end - params->value);
    memcpy(params->length, &size, sizeof size);
    params->length += sizeof size;
    params->value = end;
}

static inline void put_text(struct params *params, struct scap_bytes text)
{
    char *end = params->value;
    if (text.size) {
        end = put_bytes(end, text.data, text.size);
        *end++ = '\0';
    }
    end_param(params, end);
}

static inline void put_number(struct params *params, bool is_known, uint64_t number)
{
    memcpy(params->value, &number, sizeof number);
    end_param(params, params->value + (is_known ? sizeof number : 0));
}

static char *put_end(char *at, const struct scap_endpoint *end, bool is_ipv6)
{
    at = put_bytes(at, (const char *)end->address, is_ipv6 ? IPV6_SIZE : IPV4_SIZE);
    return put_bytes(at, (const char *)&end->port, sizeof end->port);
}

static void put_tuple(struct params *params, const struct conversation *conversation,
                      const struct request *request)
{
    const struct sinsp_fd *fd = conversation->fd;
    const struct scap_endpoint *client = &fd->client, *server = &fd->server;
    char *at = params->value;
    if (conversation->is_datagram) {
        const struct scap_endpoint *own =
            fd_is_listener(fd) || fd->role == SCAP_ROLE_SERVER ? server : client;
        client = request->is_served ? &request->peer : own;
        server = request->is_served ? own : &request->peer;
    }
    if (fd->has_ends && (conversation->is_datagram ? request->peer.port : conversation->is_closed)) {
        *at++ = fd_is_ipv6(fd) ? SCAP_SOCKET_FAMILIES_AF_INET6 : SCAP_SOCKET_FAMILIES_AF_INET;
        at = put_end(put_end(at, client, fd_is_ipv6(fd)), server, fd_is_ipv6(fd));
    }
    end_param(params, at);
}

/* The socket that a request's `tuple` names, with one reference; NULL if it has none. */
static struct sinsp_fd *socket_of_tuple(const struct sinsp_event *event)
{
    struct socket_address tuple;
    if (!socket_tuple_parse(scap_event_param(event->raw, SCAP_REQUEST_ENTER_tuple), &tuple) ||
        !socket_address_is_ip(&tuple))
        return NULL;
    struct tables *tables = event->sinsp->tables;
    struct sinsp_fd *fd = fd_new(tables, SCAP_FD_IPV4, NO_BYTES, NO_BYTES);
    if (!fd)
        return NULL;
    socket_take_tuple(tables, fd, &tuple, true);
    bool is_dns = bytes_equal(event_named_text(event, SCAP_P_proto), bytes_of(DNS.name));
    bool is_served = bytes_equal(event_named_text(event, SCAP_P_side), LITERAL("server"));
    fd->protocol = is_dns ? SCAP_PROTOCOL_UDP : SCAP_PROTOCOL_TCP;
    fd->role = is_served ? SCAP_ROLE_SERVER : SCAP_ROLE_CLIENT;
    fd->connection = is_dns ? FD_UNCONNECTED : FD_CONNECTED;
    return fd;
}

void parse_saved_request(struct sinsp_event *event)
{
    int64_t number;
    struct sinsp_fd *fd = event_subject(event, &number) ? socket_of_tuple(event) : NULL;
    if (!fd)
        return;
    stream_hold_fd(event->sinsp, fd);
    event_set_fd(event, fd, number);
}

/* Adds the mark to `own`, unless it can be taken out of `other`. */
static bool is_repeat(struct recent_events *own, struct recent_events *other, uint64_t mark)
{
    for (size_t i = 0; i < other->count && i < RECENT_EVENT_COUNT; i++) {
        if (other->marks[i] == mark) {
            other->marks[i] = 0;
            return true;
        }
    }
    own->marks[own->count++ % RECENT_EVENT_COUNT] = mark;
    return false;
}

static uint64_t mark_of(uint64_t start, int64_t fd_number)
{
    return (start ^ (uint64_t)fd_number << 44) | 1ULL << 63;
}

bool tracker_has_made(struct tracker *tracker, const struct sinsp_event *saved)
{
    int64_t start = (int64_t)saved->raw->time, number;
    event_named_integer(saved, SCAP_P_start, &start);
    return event_subject(saved, &number) &&
           is_repeat(&tracker->saved, &tracker->made, mark_of((uint64_t)start, number));
}

/* `raw` has its type, thread and number of parameters. */
static void hand_over(struct conversation *conversation, struct scap_event *raw, const struct params *params,
                      uint64_t start)
{
    struct tracker *tracker = conversation->tracker;
    struct sinsp *sinsp = tracker->sinsp;
    if (is_repeat(&tracker->made, &tracker->saved, mark_of(start, conversation->fd_number)))
        return;
    struct sinsp_thread *thread = tables_thread(sinsp->tables, raw->tid);
    if (!thread && (thread = tables_thread(sinsp->tables, conversation->pid)))
        raw->tid = thread->tid;
    raw->time = tracker->now;
    raw->cpu = tracker->cpu;
    raw->params = (const uint8_t *)tracker->params.data;
    raw->params_size = (uint32_t)(params->value - tracker->params.data);
    struct sinsp_event event = {.raw = raw,
                                .info = sinsp->handling[raw->type].info,
                                .thread = thread,
                                .number = sinsp->event.number,
                                .stamp = next_serial(sinsp),
                                .marks = EVENT_MADE,
                                .sinsp = sinsp};
    /* A datagram socket may have had other peers since. */
    struct sinsp_fd *as_it_was = conversation->is_datagram ? socket_of_tuple(&event) : NULL;
    if (as_it_was)
        as_it_was->serial = conversation->fd->serial;
    event_set_fd(&event, as_it_was ? as_it_was : conversation->fd, conversation->fd_number);
    tracker->handle(tracker->context, &event);
    fd_release(sinsp->tables, as_it_was);
}

static struct scap_bytes side_name(bool is_server)
{
    return is_server ? LITERAL("server") : LITERAL("client");
}

static struct scap_bytes status_of(const struct request *request, enum request_outcome outcome)
{
    return outcome == REQUEST_UNANSWERED ? LITERAL("none")
           : outcome == REQUEST_PENDING  ? LITERAL("pending")
           : outcome == REQUEST_UNKNOWN  ? LITERAL("unknown")
                                         : word_text(&request->status);
}

void make_request_event(struct conversation *conversation, const struct request *request,
                        enum request_outcome outcome, uint64_t end)
{
    struct params params;
    if (!start_params(conversation->tracker, REQUEST_PARAM_COUNT, &params))
        return;
    uint64_t start = request->start;
    put_text(&params, bytes_of(conversation->protocol->name));
    put_text(&params, side_name(request->is_served));
    put_text(&params, word_text(&request->method));
    put_text(&params, request->target);
    put_text(&params, status_of(request, outcome));
    put_number(&params, start && end >= start, end - start);
    put_number(&params, true, (uint64_t)conversation->fd_number);
    put_number(&params, start, request->request_bytes);
    put_number(&params, !request->is_blurred, request->reply_bytes);
    *params.value = (char)outcome;
    end_param(&params, params.value + 1);
    put_number(&params, start, start);
    put_number(&params, start && request->answered_at >= start, request->answered_at - start);
    put_number(&params, request->has_content_length || (request->head_bytes && !request->is_blurred),
               request->has_content_length ? request->content_length
                                           : request->reply_bytes - request->head_bytes);
    put_text(&params, request->host);
    put_text(&params, request->query);
    put_tuple(&params, conversation, request);
    struct scap_event raw = {.tid = request->tid,
                             .type = SCAP_REQUEST_ENTER,
                             .param_count = REQUEST_PARAM_COUNT,
                             .truncated = (uint32_t)request->target_is_cut << SCAP_REQUEST_ENTER_target};
    hand_over(conversation, &raw, &params, start ? start : conversation->tracker->now);
}

void make_encrypted_event(struct conversation *conversation, const char *protocol, enum scap_role side,
                          struct scap_bytes name)
{
    struct tracker *tracker = conversation->tracker;
    struct params params;
    if (!start_params(tracker, ENCRYPTED_PARAM_COUNT, &params))
        return;
    put_text(&params, bytes_of(protocol));
    put_text(&params, side == SCAP_ROLE_UNKNOWN ? NO_BYTES : side_name(side == SCAP_ROLE_SERVER));
    put_text(&params, bytes_up_to(name, REQUEST_TEXT_LIMIT));
    put_number(&params, true, (uint64_t)conversation->fd_number);
    struct scap_event raw = {
        .tid = tracker->tid, .type = SCAP_ENCRYPTED_ENTER, .param_count = ENCRYPTED_PARAM_COUNT};
    hand_over(conversation, &raw, &params, tracker->now);
}
