#include "consumers/waits/descriptors.h"
#include "ground/text/address.h"
#include "model/param.h"
#include "model/parsers/parsers.h"
#include "questions/format/descriptor.h"

#include <stdlib.h>

#define FIRST_SWEEP 1024
#define REGISTRATION_LIMIT 1000000
#define EPOLL_ENTRY_SIZE 12
#define NS_PER_US 1000

enum fd_class class_of_fd(struct sinsp_fd *fd)
{
    static const char *const event_devices[] = {"/dev/tty",    "/dev/pts/", "/dev/ptmx", "/dev/console",
                                                "/dev/input/", "/dev/fuse", "/dev/kmsg", "/proc/kmsg"};
    if (fd_is_ip(fd) || fd->kind == SCAP_FD_UNIX)
        return CLASS_SOCKET;
    if (fd->kind == SCAP_FD_PIPE)
        return CLASS_PIPE;
    if (fd->kind != SCAP_FD_FILE && fd->kind != SCAP_FD_DIRECTORY && fd->kind != SCAP_FD_MEMFD)
        return CLASS_EVENTS;
    for (size_t i = 0; i < sizeof event_devices / sizeof *event_devices; i++)
        if (bytes_start_with(fd->name, bytes_of(event_devices[i])))
            return CLASS_EVENTS;
    return CLASS_FILE;
}

/* A filter can hide a close, so the tables are asked. */
static void sweep(struct ledger *ledger, struct descriptors *descriptors)
{
    size_t count = descriptors->channels.count;
    struct id_entry *entries = id_map_sorted(&descriptors->channels);
    for (size_t i = 0; entries && i < count; i++) {
        struct channel *channel = entries[i].value;
        const struct sinsp_thread *thread = tables_thread(ledger->sinsp->tables, channel->tid);
        const struct sinsp_fd *fd = thread ? fd_table_get(thread->fds, channel->number) : NULL;
        if (!fd || fd->serial != channel->serial)
            free(id_map_remove(&descriptors->channels, entries[i].key));
    }
    free(entries);
    descriptors->sweep_at = 2 * descriptors->channels.count;
}

/* The two ends of a pipe share a name, and so a key, which no socket has. */
static int64_t key_of(const struct sinsp_fd *fd)
{
    return fd->kind == SCAP_FD_PIPE ? ~(int64_t)((fd->inode ? fd->inode : text_hash(fd->name)) & INT64_MAX)
                                    : (int64_t)fd->serial;
}

static struct channel *channel_of(struct ledger *ledger, struct descriptors *descriptors,
                                  const struct sinsp_thread *thread, const struct sinsp_fd *fd,
                                  int64_t number)
{
    struct channel *channel = id_map_get(&descriptors->channels, key_of(fd));
    if (!channel) {
        if (descriptors->channels.count >= descriptors->sweep_at + FIRST_SWEEP)
            sweep(ledger, descriptors);
        channel = calloc(1, sizeof *channel);
        if (!channel || !id_map_put(&descriptors->channels, key_of(fd), channel)) {
            free(channel);
            ledger->out_of_memory = true;
            return NULL;
        }
    }
    channel->serial = fd->serial;
    channel->tid = thread->process->pid;
    channel->number = number;
    if (fd_is_ip(fd))
        channel->role = fd_holds_server(ledger->sinsp->tables, fd) ? SCAP_ROLE_SERVER : SCAP_ROLE_CLIENT;
    return channel;
}

struct descriptor descriptor_of(struct ledger *ledger, struct account *account,
                                const struct sinsp_thread *thread, struct sinsp_fd *fd, int64_t number)
{
    struct descriptor descriptor = {fd, fd ? class_of_fd(fd) : CLASS_EVENTS, NULL};
    if (descriptor.class == CLASS_SOCKET &&
        !(descriptor.channel = channel_of(ledger, &account->descriptors, thread, fd, number)))
        return (struct descriptor){.class = CLASS_EVENTS};
    return descriptor;
}

void descriptor_note_data(struct ledger *ledger, struct account *account, const struct sinsp_thread *thread,
                          const struct descriptor *descriptor, int64_t number, enum direction direction)
{
    struct channel *channel = descriptor->channel;
    if (descriptor->class == CLASS_PIPE && direction == WRITING)
        channel_of(ledger, &account->descriptors, thread, descriptor->fd, number);
    if (!channel)
        return;
    channel->has_answered |= direction == READING && channel->last == WRITING;
    channel->last = direction;
    channel->is_connecting = false;
    if (channel->role == SCAP_ROLE_UNKNOWN)
        channel->role = direction == WRITING ? SCAP_ROLE_CLIENT : SCAP_ROLE_SERVER;
}

void descriptor_forget(struct account *account, const struct sinsp_fd *fd)
{
    const struct channel *channel = id_map_get(&account->descriptors.channels, key_of(fd));
    if (channel && channel->serial == fd->serial)
        free(id_map_remove(&account->descriptors.channels, key_of(fd)));
}

enum sinsp_wait_kind kind_of_wait(const struct account *account, const struct descriptor *descriptor,
                                  enum direction direction)
{
    const struct channel *channel = descriptor->channel;
    if (descriptor->class == CLASS_FILE)
        return SINSP_WAIT_FILE;
    if (!channel) {
        /* An event loop wakes itself through a pipe of its own. */
        bool is_fed_by_another = descriptor->class == CLASS_PIPE &&
                                 !id_map_get(&account->descriptors.channels, key_of(descriptor->fd));
        return direction == WRITING || is_fed_by_another ? SINSP_WAIT_OTHER : SINSP_WAIT_IDLE;
    }
    /* A server is idle between requests, but not in the middle of one. */
    bool is_in_request = channel->last == READING && !is_datagram(descriptor->fd);
    return direction == WRITING || channel->role == SCAP_ROLE_CLIENT || is_in_request ? SINSP_WAIT_NETWORK
                                                                                      : SINSP_WAIT_IDLE;
}

/* False if it belongs to none. */
static bool append_group(const struct descriptor *descriptor, struct sinsp_text *text)
{
    struct sinsp_fd *fd = descriptor->fd;
    if (fd->kind == SCAP_FD_UNIX) {
        size_t ends = bytes_before(fd->name, ' ').size;
        if (ends + 1 >= fd->name.size)
            return false;
        text_string(text, "through");
        text_bytes(text, fd->name.data + ends, fd->name.size - ends);
        return true;
    }
    if (!fd_is_ip(fd) || !fd->has_ends)
        return false;
    text_string(text, descriptor->channel->role == SCAP_ROLE_SERVER ? "on " : "to ");
    text_address(text, fd->server.address, fd_is_ipv6(fd) ? IPV6_SIZE : IPV4_SIZE);
    text_char(text, ':');
    text_unsigned(text, fd->server.port);
    return true;
}

static void append_name(struct sinsp *sinsp, struct sinsp_fd *fd, struct sinsp_text *text)
{
    const char *kind = fd_kind_name(fd->kind);
    if (fd_name(fd).size)
        fd_render_name(sinsp, text, fd);
    else
        sinsp_text_printf(text, "(unnamed %s)", kind ? kind : "unknown");
}

static void add_tcp_facts(struct cause *cause, struct channel *channel)
{
    if (!channel->has_tcp_facts)
        return;
    cause->has_tcp_facts = true;
    if (channel->round_trip > cause->round_trip)
        cause->round_trip = channel->round_trip;
    if (channel->retransmissions > channel->counted_retransmissions)
        cause->retransmissions += channel->retransmissions - channel->counted_retransmissions;
    channel->counted_retransmissions = channel->retransmissions;
}

struct cause *descriptor_cause(struct ledger *ledger, struct account *account, enum sinsp_wait_kind kind,
                               const struct descriptor *descriptor, struct sinsp_text *scratch)
{
    scratch->size = 0;
    bool is_grouped = descriptor->channel && append_group(descriptor, scratch);
    if (!is_grouped)
        append_name(ledger->sinsp, descriptor->fd, scratch);
    struct cause *cause = ledger_cause(ledger, account, kind, text_since(scratch, 0));
    if (!cause || !is_grouped)
        return cause;
    if (cause_join(cause, &descriptor->channel->counted_in) && cause->member_count == 1)
        append_name(ledger->sinsp, descriptor->fd, &cause->first_member);
    add_tcp_facts(cause, descriptor->channel);
    return cause;
}

void descriptor_note_tcp_facts(struct ledger *ledger, struct account *account,
                               const struct descriptor *descriptor, const struct sinsp_event *event,
                               struct sinsp_text *scratch)
{
    struct channel *channel = descriptor->channel;
    channel->has_tcp_facts = true;
    channel->round_trip = (uint64_t)integer_or(event, SCAP_P_round_trip_us, 0) * NS_PER_US;
    channel->retransmissions = (uint64_t)integer_or(event, SCAP_P_retransmissions, 0);
    scratch->size = 0;
    if (!channel->counted_in || !append_group(descriptor, scratch))
        return;
    struct cause *cause = text_map_get(&account->causes[SINSP_WAIT_NETWORK], text_since(scratch, 0));
    if (cause && cause->serial == channel->counted_in)
        add_tcp_facts(cause, channel);
    ledger->out_of_memory |= scratch->failed;
}

/* A tag is a pointer or a small number, which leaves its high bits for the epoll instance. */
static int64_t registration_key(int64_t epoll, int64_t value)
{
    return (int64_t)(((uint64_t)value * 2 + 1) ^ (uint64_t)epoll << 50);
}

struct registration {
    int64_t number, tag_key;
};

static void forget_registrations(struct descriptors *descriptors)
{
    const struct id_entry *entry;
    for (size_t cursor = 0; (entry = id_map_next(&descriptors->numbers, &cursor));)
        free(entry->value);
    id_map_free(&descriptors->numbers);
    id_map_free(&descriptors->tags);
}

void descriptors_note_epoll_ctl(struct ledger *ledger, struct descriptors *descriptors,
                                const struct sinsp_event *event)
{
    int64_t epoll, number, tag;
    if (integer_or(event, SCAP_P_op, 0) == SCAP_LINUX_EPOLL_OPERATIONS_EPOLL_CTL_DEL ||
        !event_named_integer(event, SCAP_P_epfd, &epoll) || !event_named_integer(event, SCAP_P_fd, &number) ||
        !event_named_integer(event, SCAP_P_data, &tag))
        return;
    int64_t number_key = registration_key(epoll, number), tag_key = registration_key(epoll, tag);
    struct registration *registration = id_map_get(&descriptors->numbers, number_key);
    if (!registration) {
        if (descriptors->numbers.count >= REGISTRATION_LIMIT)
            forget_registrations(descriptors);
        registration = malloc(sizeof *registration);
        if (!registration || !id_map_put(&descriptors->numbers, number_key, registration)) {
            free(registration);
            ledger->out_of_memory = true;
            return;
        }
    } else if (registration->tag_key != tag_key &&
               id_map_get(&descriptors->tags, registration->tag_key) == registration) {
        id_map_remove(&descriptors->tags, registration->tag_key);
    }
    *registration = (struct registration){number, tag_key};
    ledger->out_of_memory |= !id_map_put(&descriptors->tags, tag_key, registration);
}

/* poll and epoll have the same bits for these two. */
static enum direction direction_of(uint32_t events)
{
    return (events & (SCAP_POLL_FLAGS_POLLIN | SCAP_POLL_FLAGS_POLLOUT)) == SCAP_POLL_FLAGS_POLLOUT ? WRITING
                                                                                                    : READING;
}

bool descriptors_ready(const struct descriptors *descriptors, const struct sinsp_event *exit, size_t index,
                       struct ready_descriptor *ready)
{
    struct polled_fd polled;
    if (param_polled_fd(scap_event_param(exit->raw, scap_param_index(exit->info, SCAP_P_fds)), index,
                        &polled)) {
        *ready = (struct ready_descriptor){polled.events ? polled.number : -1, direction_of(polled.events)};
        return true;
    }
    struct scap_bytes list = event_named_param(exit, SCAP_P_ready);
    if (index >= list.size / EPOLL_ENTRY_SIZE)
        return false;
    uint32_t events;
    int64_t tag;
    memcpy(&events, list.data + index * EPOLL_ENTRY_SIZE, sizeof events);
    memcpy(&tag, list.data + index * EPOLL_ENTRY_SIZE + sizeof events, sizeof tag);
    const struct registration *registration =
        id_map_get(&descriptors->tags, registration_key(integer_or(exit, SCAP_P_epfd, -1), tag));
    *ready = (struct ready_descriptor){registration ? registration->number : -1, direction_of(events)};
    return true;
}

void descriptors_free(struct descriptors *descriptors)
{
    const struct id_entry *entry;
    for (size_t cursor = 0; (entry = id_map_next(&descriptors->channels, &cursor));)
        free(entry->value);
    id_map_free(&descriptors->channels);
    forget_registrations(descriptors);
}
