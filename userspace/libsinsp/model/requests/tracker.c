#include "model/parsers/parsers.h"
#include "model/requests/protocols/protocol.h"
#include "model/state/memory.h"
#include "model/state/sockets.h"

#include <scap/lists.h>

#include <stdlib.h>

#define MDNS_PORT 5353
#define LLMNR_PORT 5355

void *tracker_alloc(struct tracker *tracker, size_t size)
{
    size_t before = tracker->sinsp->state_bytes;
    void *memory = state_alloc(tracker->sinsp, size);
    tracker->bytes += tracker->sinsp->state_bytes - before;
    return memory;
}

void tracker_release(struct tracker *tracker, const void *memory)
{
    if (!memory)
        return;
    size_t before = tracker->sinsp->state_bytes;
    state_free(tracker->sinsp, (void *)memory);
    tracker->bytes -= before - tracker->sinsp->state_bytes;
}

void tracker_keep_text(struct tracker *tracker, struct scap_bytes *kept, struct scap_bytes text)
{
    char *room = text.data ? tracker_alloc(tracker, text.size + 1) : NULL;
    struct scap_bytes copy = room ? store_text(&room, text) : NO_BYTES;
    tracker_release(tracker, kept->data);
    *kept = copy;
}

struct tracker *tracker_new(struct sinsp *sinsp, made_event_handler *handle, void *context)
{
    struct tracker *tracker = calloc(1, sizeof *tracker);
    if (tracker) {
        tracker->sinsp = sinsp;
        tracker->handle = handle;
        tracker->context = context;
        tracker->last_unseen_serial = sinsp->serial;
        tracker->gap_number = sinsp->stream.gap_number;
    }
    return tracker;
}

static void remove_conversation(struct tracker *tracker, struct conversation *conversation)
{
    pairing_forget(conversation);
    flow_forget_protocol(conversation);
    *(conversation->older ? &conversation->older->newer : &tracker->oldest) = conversation->newer;
    *(conversation->newer ? &conversation->newer->older : &tracker->newest) = conversation->older;
    id_map_remove(&tracker->conversations, (int64_t)conversation->fd->serial);
    fd_release(tracker->sinsp->tables, conversation->fd);
    tracker_release(tracker, conversation);
}

void tracker_free(struct tracker *tracker)
{
    if (!tracker)
        return;
    while (tracker->oldest)
        remove_conversation(tracker, tracker->oldest);
    state_map_free(tracker->sinsp, &tracker->conversations);
    sinsp_text_free(&tracker->joined);
    sinsp_text_free(&tracker->params);
    free(tracker);
}

static struct conversation *conversation_of(const struct tracker *tracker, const struct sinsp_fd *fd)
{
    return id_map_get(&tracker->conversations, (int64_t)fd->serial);
}

static struct conversation *add_conversation(struct tracker *tracker, struct sinsp_fd *fd)
{
    struct conversation *conversation = tracker_alloc(tracker, sizeof *conversation);
    if (!conversation ||
        !state_map_put(tracker->sinsp, &tracker->conversations, (int64_t)fd->serial, conversation)) {
        tracker_release(tracker, conversation);
        return NULL;
    }
    *conversation = (struct conversation){.tracker = tracker,
                                          .fd = fd,
                                          .loss_count = tracker->loss_count,
                                          .older = tracker->newest,
                                          .is_fresh = fd->serial > tracker->last_unseen_serial};
    fd->references++;
    *(tracker->newest ? &tracker->newest->newer : &tracker->oldest) = conversation;
    return tracker->newest = conversation;
}

static void set_time(struct tracker *tracker, uint64_t now)
{
    const struct sinsp *sinsp = tracker->sinsp;
    tracker->now = now;
    /* A budget leaves calls out with no gap to show for it. */
    if (SCAP_LIKELY(tracker->gap_number == sinsp->stream.gap_number &&
                    tracker->shedding == sinsp->shedding.stated))
        return;
    tracker->gap_number = sinsp->stream.gap_number;
    tracker->shedding = sinsp->shedding.stated;
    tracker->loss_count++;
    tracker->last_unseen_serial = sinsp->serial;
}

/* A loss is dealt with when each conversation is next looked at, since losses come in bursts. */
static void catch_up(struct conversation *conversation)
{
    if (SCAP_LIKELY(conversation->loss_count == conversation->tracker->loss_count))
        return;
    conversation->loss_count = conversation->tracker->loss_count;
    pairing_end(conversation, ENDED_BY_LOSS);
    flow_lose_both(conversation);
}

static void end_conversation(struct tracker *tracker, struct conversation *conversation, enum ending ending)
{
    catch_up(conversation);
    pairing_end(conversation, ending);
    remove_conversation(tracker, conversation);
}

static void close_conversation(struct tracker *tracker, struct conversation *conversation)
{
    conversation->is_closed = true;
    bool is_server = conversation->asking == &conversation->flows[INCOMING];
    end_conversation(tracker, conversation, is_server ? ENDED_BY_SERVER : ENDED_BY_CLIENT);
}

static bool is_out_of_tables(const struct conversation *conversation)
{
    return conversation->fd->references == 1;
}

/* This also finds the sockets that went without a close: by an exec, a dup2, or events that were left out. */
static __attribute__((noinline)) void sweep(struct tracker *tracker)
{
    uint64_t now = tracker->now;
    tracker->swept_second = now / SCAP_NS_PER_SECOND;
    for (struct conversation *conversation = tracker->oldest, *next; conversation; conversation = next) {
        next = conversation->newer;
        catch_up(conversation);
        if (is_out_of_tables(conversation))
            close_conversation(tracker, conversation);
        else
            pairing_rest(conversation, now > conversation->last_time ? now - conversation->last_time : 0);
    }
}

void tracker_pass_time(struct tracker *tracker, uint64_t now)
{
    set_time(tracker, now);
    if (now / SCAP_NS_PER_SECOND != tracker->swept_second)
        sweep(tracker);
}

void tracker_finish(struct tracker *tracker, uint64_t now)
{
    set_time(tracker, now);
    sweep(tracker);
    while (tracker->oldest)
        end_conversation(tracker, tracker->oldest, ENDED_BY_CAPTURE);
}

static void rebind(struct conversation *conversation, struct sinsp_fd *fd)
{
    fd->references++;
    fd_release(conversation->tracker->sinsp->tables, conversation->fd);
    conversation->fd = fd;
}

void tracker_take_new_tables(struct tracker *tracker, bool lacks_calls)
{
    tracker->lacks_calls = lacks_calls;
    tracker->last_unseen_serial = tracker->sinsp->serial;
    const struct id_entry *entry;
    for (size_t at = 0; tracker->oldest && (entry = id_map_next(&tracker->sinsp->tables->threads, &at));) {
        const struct sinsp_thread *thread = entry->value, *leader = thread->process->leader;
        int64_t number;
        struct sinsp_fd *fd;
        for (size_t cursor = 0; (thread == leader || thread->fds != leader->fds) &&
                                (fd = fd_table_next(thread->fds, &cursor, &number));) {
            struct conversation *conversation = conversation_of(tracker, fd);
            if (conversation)
                rebind(conversation, fd);
        }
    }
    /* Whether the others were answered before they went is not known. */
    for (struct conversation *conversation = tracker->oldest, *next; conversation; conversation = next) {
        next = conversation->newer;
        conversation->is_closed = is_out_of_tables(conversation);
        if (conversation->is_closed)
            end_conversation(tracker, conversation, ENDED_BY_LOSS);
    }
}

static __attribute__((noinline)) void make_room(struct tracker *tracker)
{
    if (!tracker->told_of_memory)
        sinsp_notice(tracker->sinsp,
                     "the open requests and connections passed their limit of %d MiB: the oldest are being "
                     "reported as unknown; narrow the filter by pid, container or port",
                     TRACKER_LIMIT_MIB);
    tracker->told_of_memory = true;
    tracker->last_unseen_serial = tracker->sinsp->serial;
    while (tracker->oldest && tracker->bytes > (size_t)TRACKER_LIMIT_MIB << 19)
        end_conversation(tracker, tracker->oldest, ENDED_BY_LOSS);
}

/* NULL if memory ran out. */
static struct conversation *resume(struct tracker *tracker, const struct sinsp_event *event,
                                   struct sinsp_fd *fd, int64_t number)
{
    if (tracker->bytes > (size_t)TRACKER_LIMIT_MIB << 20)
        make_room(tracker);
    struct conversation *conversation = conversation_of(tracker, fd);
    if (!conversation && !(conversation = add_conversation(tracker, fd)))
        return NULL;
    if (conversation->fd != fd)
        rebind(conversation, fd);
    catch_up(conversation);
    conversation->fd_number = number;
    conversation->pid = event->thread->process->pid;
    return conversation;
}

static bool is_stream(const struct sinsp_fd *fd)
{
    return fd_is_ip(fd) ? fd->protocol == SCAP_PROTOCOL_TCP || fd->protocol == SCAP_PROTOCOL_UNKNOWN
                        : fd->kind == SCAP_FD_UNIX && !fd->has_passing_peer;
}

static void take_stream_bytes(struct tracker *tracker, const struct sinsp_event *event, struct sinsp_fd *fd,
                              int64_t number, enum direction direction, struct piece piece)
{
    struct conversation *conversation = resume(tracker, event, fd, number);
    if (!conversation)
        return;
    flow_take(conversation, direction, piece.bytes, piece.missing);
    conversation->last_time = tracker->now;
    conversation->last_size = piece.bytes.size + piece.missing;
}

/* Only a server's end settles anything: a client may end its half and still be answered. */
static void take_end_of_stream(struct tracker *tracker, const struct sinsp_event *event,
                               const struct sinsp_fd *fd)
{
    struct conversation *conversation = conversation_of(tracker, fd);
    int64_t result, room;
    if (!conversation || conversation->answering != &conversation->flows[INCOMING] ||
        !event_result(event, &result) || result != 0)
        return;
    /* A read of no bytes returns 0 too. The `size` of the scattered reads is only their result again. */
    bool tells_room = event->raw->type == SCAP_READ_EXIT || event->raw->type == SCAP_RECVFROM_EXIT;
    if (tells_room && event_named_integer(event, SCAP_P_size, &room) && room == 0)
        return;
    catch_up(conversation);
    pairing_end(conversation, ENDED_BY_SERVER);
}

/* Multicast DNS and LLMNR have the same messages, but anyone may answer, and mostly nobody does. */
static bool is_to_everyone(const struct sinsp_fd *fd)
{
    bool is_loopback = fd_is_ipv4(fd) && fd->server.address[0] == 127;
    return (fd->server.port == MDNS_PORT || fd->server.port == LLMNR_PORT) && !is_loopback;
}

static void take_datagrams(struct tracker *tracker, struct sinsp_event *event, enum direction direction,
                           struct piece piece)
{
    const struct sinsp_fd *shown = event->fd;
    struct sinsp_fd *fd = fd_table_get(event->thread->fds, event->fd_number);
    struct scap_bytes messages = event_named_param(event, SCAP_P_messages);
    struct scap_message message;
    if (scap_next_message(&messages, &message) && message.length >= piece.bytes.size)
        piece.missing = message.length - piece.bytes.size;
    struct scap_endpoint peer =
        fd_is_listener(shown) || shown->role == SCAP_ROLE_SERVER ? shown->client : shown->server;
    if (!fd || !piece.bytes.size || is_to_everyone(shown) ||
        !(conversation_of(tracker, fd) || dns_is_datagram(&piece)))
        return;
    struct conversation *conversation = resume(tracker, event, fd, event->fd_number);
    if (!conversation || (conversation->protocol && !conversation->is_datagram))
        return;
    conversation->protocol = &DNS;
    conversation->is_datagram = true;
    tracker->piece_time = tracker->now;
    dns_take_datagram(conversation, direction, &piece, &peer);
    while (scap_next_message(&messages, &message)) {
        struct socket_address tuple;
        if (socket_tuple_parse(message.tuple, &tuple) && socket_address_is_ip(&tuple))
            peer = direction == INCOMING ? tuple.ends.source : tuple.ends.destination;
        dns_take_unseen_datagram(conversation, direction, &piece, message.length, &peer);
    }
}

static void take_transfer(struct tracker *tracker, const struct sinsp_event *event)
{
    int64_t ends[2];
    uint64_t size;
    if (!event_io_bytes(event, &size) || !size ||
        !event_transfer_ends(event, &ends[INCOMING], &ends[OUTGOING]))
        return;
    for (enum direction direction = INCOMING; direction <= OUTGOING; direction++) {
        struct sinsp_fd *fd = fd_table_get(event->thread->fds, ends[direction]);
        if (fd && is_stream(fd))
            take_stream_bytes(tracker, event, fd, ends[direction], direction, (struct piece){NO_BYTES, size});
    }
}

/* One that only shows where a datagram went or came from. */
static bool is_stand_in(const struct sinsp_event *event)
{
    return event->fd == event->sinsp->stream.held_fd &&
           event->fd != fd_table_get(event->thread->fds, event->fd_number);
}

static void take_read_or_write(struct tracker *tracker, struct sinsp_event *event)
{
    struct sinsp_fd *fd = event_fd(event);
    uint64_t size;
    if (!fd || !(fd_is_ip(fd) || fd->kind == SCAP_FD_UNIX) || !event_io_bytes(event, &size))
        return;
    enum direction direction = event->info->flags & SCAP_TYPE_READS_FD ? INCOMING : OUTGOING;
    unsigned data_param = tracker->sinsp->handling[event->raw->type].data_param;
    struct scap_bytes data = bytes_up_to(scap_event_param(event->raw, data_param), size);
    struct piece piece = {data, size - data.size};
    if (fd->protocol == SCAP_PROTOCOL_UDP)
        take_datagrams(tracker, event, direction, piece);
    else if (!is_stream(fd) || is_stand_in(event))
        return;
    else if (size)
        take_stream_bytes(tracker, event, fd, event->fd_number, direction, piece);
    else if (direction == INCOMING)
        take_end_of_stream(tracker, event, fd);
}

static void take_close(struct tracker *tracker, struct sinsp_event *event)
{
    const struct sinsp_fd *fd = event_fd(event);
    struct conversation *conversation = fd ? conversation_of(tracker, fd) : NULL;
    if (!conversation || conversation->fd != fd)
        return;
    bool is_out_of_table = fd == tracker->sinsp->stream.held_fd;
    /* If no other number leads to it, the event has one reference and the conversation the other. */
    if (is_out_of_table && fd->references == 2)
        close_conversation(tracker, conversation);
    else if (!is_out_of_table &&
             precedes_scan_of_fds(event)) /* the table has a later socket of that number */
        end_conversation(tracker, conversation, ENDED_BY_LOSS);
}

/* The process is still in the tables, so that its requests can have its name. */
static void take_exit(struct tracker *tracker, const struct sinsp_thread *thread)
{
    if (thread->process->thread_count > 1 || !tracker->oldest)
        return;
    int64_t number;
    const struct sinsp_fd *fd;
    for (size_t cursor = 0; (fd = fd_table_next(thread->fds, &cursor, &number));) {
        struct conversation *conversation = conversation_of(tracker, fd);
        if (conversation)
            conversation->closing_references += thread->fds->slots->references == 1;
    }
    for (size_t cursor = 0; (fd = fd_table_next(thread->fds, &cursor, &number));) {
        struct conversation *conversation = conversation_of(tracker, fd);
        if (!conversation)
            continue;
        bool is_last = conversation->closing_references + 1 == fd->references;
        conversation->closing_references = 0;
        catch_up(conversation);
        if (is_last)
            close_conversation(tracker, conversation);
        else if (conversation->pid == thread->process->pid)
            pairing_rest(conversation, UINT64_MAX);
    }
}

void tracker_take(struct tracker *tracker, struct sinsp_event *event)
{
    if (!event->thread)
        return;
    unsigned effect = event->info->effect;
    tracker->tid = event->thread->tid;
    tracker->cpu = event->raw->cpu;
    tracker_pass_time(tracker, event->raw->time);
    if (effect == SCAP_EFFECT_CLOSE)
        take_close(tracker, event);
    else if (effect == SCAP_EFFECT_PROCEXIT)
        take_exit(tracker, event->thread);
    else if (effect == SCAP_EFFECT_TRANSFER)
        take_transfer(tracker, event);
    else
        take_read_or_write(tracker, event);
}
