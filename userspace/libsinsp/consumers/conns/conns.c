/* Follows each connection from its calls, and reports it when it is over. */
#include <sinsp/conns.h>

#include "consumers/conns/table.h"
#include "ground/text/address.h"
#include "model/parsers/linux_values.h"
#include "model/parsers/sockets.h"
#include "pipeline/pipeline.h"
#include "questions/format/descriptor.h"

#include <inttypes.h>
#include <stdlib.h>

#define DEFAULT_OPEN_LIMIT 100000
#define FIRST_SWEEP 1024
/* A copy of the descriptor, from dup or fork, may be used after a close. */
#define GRACE_NS SCAP_NS_PER_SECOND
/* One that has moved no data may have gone to a child that has yet to speak. */
#define UNUSED_GRACE_NS (60 * SCAP_NS_PER_SECOND)
/* A server's UDP socket is never closed, so its exchange with a peer is over after this much silence. */
#define DATAGRAM_TIMEOUT_NS (30 * SCAP_NS_PER_SECOND)

#define FILTER                                                                                               \
    "(evt.dir=< and fd.type in (ipv4, ipv6) and (evt.is_io=true or "                                         \
    "evt.type in (accept, accept4, connect, getsockopt, close))) or evt.type=procexit"

struct sinsp_conns {
    struct sinsp *sinsp;
    struct sinsp_consumer *consumer;
    struct sinsp_conns_options options;
    struct sinsp_filter *filter, *connects;
    struct sinsp_field *name, *latency;
    struct connection_table table;
    size_t sweep_at;
    bool told_of_open, told_of_closed;
};

static const char *error_name(int64_t number)
{
    const char *name = scap_errno_name(number);
    return name ? name : "an unknown error";
}

static struct scap_bytes address_text(const struct connection *connection, const struct scap_endpoint *end,
                                      char *room)
{
    if (!end->port)
        return NO_BYTES;
    char *stop = put_address(room, end->address, connection->is_ipv6 ? IPV6_SIZE : IPV4_SIZE);
    return (struct scap_bytes){room, (size_t)(stop - room)};
}

struct shown_connection {
    struct sinsp_connection record;
    char addresses[2][TEXT_ADDRESS_ROOM + TEXT_SLACK];
};

/* `now` is 0 for one that is over. */
static void show(const struct connection *connection, uint64_t now, struct shown_connection *shown)
{
    static const char *const outcomes[] = {"pending",  "connected",    NULL,
                                           "accepted", "already open", "datagrams"};
    const struct process_label *label = &connection->owner->label;
    uint64_t end = now ? now : connection->last_used;
    bool has_failed = connection->outcome == OUTCOME_FAILED;
    shown->record = (struct sinsp_connection){
        .size = sizeof shown->record,
        .start = connection->start,
        .duration = end > connection->start ? end - connection->start : 0,
        .received = connection->received,
        .sent = connection->sent,
        .pid = label->pid,
        .process = thread_name_text(&connection->process),
        .container_id = bytes_of(label->container_id),
        .container_name = bytes_of(label->container_name),
        .protocol = connection->protocol ? connection->protocol : "<NA>",
        .client_address = address_text(connection, &connection->client, shown->addresses[0]),
        .server_address = address_text(connection, &connection->server, shown->addresses[1]),
        .client_port = connection->client.port,
        .server_port = connection->server.port,
        .is_server = connection->is_server,
        .was_open = connection->outcome == OUTCOME_ALREADY_OPEN,
        .is_open = now != 0,
        .outcome = has_failed ? error_name(connection->failure) : outcomes[connection->outcome],
        .error = connection->later_error ? error_name(connection->later_error) : NULL,
    };
}

static int older_first(const void *first, const void *second)
{
    const struct connection *a = *(struct connection *const *)first, *b = *(struct connection *const *)second;
    return (a->number > b->number) - (a->number < b->number);
}

typedef bool connection_test(const struct connection *connection, uint64_t now);

/* Oldest first, ending in NULL, and the caller's to free. */
static struct connection **list_those(const struct connection_table *table, connection_test *test,
                                      uint64_t now)
{
    struct connection **list =
        malloc((table->open_count + table->closed_count + 1) * sizeof(struct connection *));
    struct connection *firsts[] = {table->open, table->closed};
    size_t count = 0;
    if (!list)
        return NULL;
    for (size_t i = 0; i < 2; i++)
        for (struct connection *each = firsts[i]; each; each = each->links[BY_STATE].next)
            if (!test || test(each, now))
                list[count++] = each;
    qsort(list, count, sizeof(struct connection *), older_first);
    list[count] = NULL;
    return list;
}

/* Reports and forgets up to `limit`. With `are_over`, an open one is shown as having ended. */
static bool report_those(struct sinsp_conns *conns, connection_test *test, uint64_t now, bool are_over,
                         size_t limit, struct scap_error *error)
{
    struct connection **list = list_those(&conns->table, test, now);
    if (!list)
        return scap_fail(error, "out of memory");
    bool succeeded = true;
    for (size_t i = 0; list[i] && i < limit && succeeded; i++) {
        struct shown_connection shown;
        show(list[i], are_over || list[i]->is_closed ? 0 : now, &shown);
        succeeded = !conns->options.on_connection ||
                    conns->options.on_connection(conns->options.context, &shown.record, error);
        table_remove(&conns->table, list[i]);
    }
    free(list);
    return succeeded;
}

static bool is_over(const struct connection *connection, uint64_t now)
{
    uint64_t silence = now > connection->last_used ? now - connection->last_used : 0;
    if (!connection->is_closed)
        return connection->outcome == OUTCOME_DATAGRAMS && silence >= DATAGRAM_TIMEOUT_NS;
    bool is_unused = connection->outcome == OUTCOME_ACCEPTED && !connection->received && !connection->sent;
    return silence >= (is_unused ? UNUSED_GRACE_NS : GRACE_NS);
}

static bool is_open(const struct connection *connection, uint64_t now)
{
    (void)now;
    return !connection->is_closed;
}

static bool is_closed(const struct connection *connection, uint64_t now)
{
    return !is_open(connection, now);
}

/* A filter can hide a close or an exit. */
static bool has_lost_its_socket(const struct connection *connection, uint64_t now)
{
    return is_open(connection, now) && !(connection->socket && connection->socket->is_in_tables);
}

static void tell_of_limit(const struct sinsp_conns *conns, bool *has_told, const char *what)
{
    if (!*has_told)
        sinsp_notice(conns->sinsp, "%s: there are more than %" PRIu32 " %s; narrow the filter",
                     conns->options.name, conns->options.open_limit, what);
    *has_told = true;
}

static __attribute__((noinline)) bool make_room(struct sinsp_conns *conns, uint64_t now,
                                                struct scap_error *error)
{
    struct connection_table *table = &conns->table;
    size_t limit = conns->options.open_limit;
    if (table->open_count >= conns->sweep_at) {
        size_t looked_at = table_mark_sockets(table, conns->sinsp->tables);
        if (!report_those(conns, has_lost_its_socket, now, true, SIZE_MAX, error))
            return false;
        /* So that sweeping costs a constant for each connection, however large the tables are. */
        conns->sweep_at = 2 * table->open_count + FIRST_SWEEP + looked_at / 4;
    }
    if (table->open_count > limit) {
        tell_of_limit(conns, &conns->told_of_open,
                      "open connections, so the oldest are printed early, and may get a second row");
        return report_those(conns, is_open, now, false, (limit + 1) / 2, error);
    }
    if (table->closed_count <= limit)
        return true;
    tell_of_limit(conns, &conns->told_of_closed,
                  "connections that have just closed, so some may get a second row");
    return report_those(conns, is_closed, now, true, table->closed_count - limit / 2, error);
}

static void note_ends(struct connection *connection, struct sinsp_event *event)
{
    const struct sinsp_fd *fd = event->fd;
    connection->is_server = fd_holds_server(event->sinsp->tables, fd);
    if (!fd->has_ends)
        return;
    connection->protocol = protocol_name(fd->protocol);
    connection->is_ipv6 = fd_is_ipv6(fd);
    if (fd->client.port && !fd_is_listener(fd))
        connection->client = fd->client;
    if (fd->server.port)
        connection->server = fd->server;
}

static struct connection *begin(struct sinsp_conns *conns, struct sinsp_event *event, enum outcome outcome)
{
    struct connection *connection = table_add(&conns->table, event->fd, event->thread);
    if (!connection)
        return NULL;
    connection->outcome = outcome;
    connection->start = connection->last_used = event->raw->time;
    note_ends(connection, event);
    return connection;
}

static void close_connection(struct sinsp_conns *conns, struct connection *connection, uint64_t now)
{
    if (!connection->is_closed)
        connection->last_used = now;
    table_set_closed(&conns->table, connection, true);
}

static void note_error(struct connection *connection, int64_t number)
{
    if (connection->outcome == OUTCOME_PENDING) {
        connection->outcome = OUTCOME_FAILED;
        connection->failure = number;
    } else if (connection->failure != number && !connection->later_error) {
        connection->later_error = number;
    }
}

/* A connect that failed at once leaves its socket without ends. */
static void note_target(struct connection *connection, const struct sinsp_event *event)
{
    struct socket_address target;
    if (connection->server.port || !socket_address_parse(event_named_param(event, SCAP_P_addr), &target) ||
        !socket_address_is_ip(&target))
        return;
    connection->server = target.ends.source;
    connection->is_ipv6 = target.ends.is_ipv6;
}

/* These give false if memory ran out. */
static bool on_connect(struct sinsp_conns *conns, struct sinsp_event *event, int64_t result)
{
    struct connection *connection = table_find(&conns->table, event->fd);
    bool is_pending = result == -LINUX_EINPROGRESS || result == -LINUX_EALREADY || result == -LINUX_EINTR ||
                      result == -LINUX_ERESTARTSYS || result == -LINUX_ERESTARTNOINTR;
    enum outcome outcome = result >= 0 || result == -LINUX_EISCONN ? OUTCOME_CONNECTED
                           : is_pending                            ? OUTCOME_PENDING
                                                                   : OUTCOME_FAILED;
    if (!connection || connection->outcome != OUTCOME_PENDING) {
        if (connection && result == -LINUX_EISCONN)
            return true;
        if (connection)
            close_connection(conns, connection, event->raw->time);
        if (!(connection = begin(conns, event, outcome)))
            return false;
        connection->start -= event_latency(event);
        note_target(connection, event);
        table_set_closed(&conns->table, connection, outcome == OUTCOME_FAILED);
    }
    connection->outcome = outcome;
    connection->failure = outcome == OUTCOME_FAILED ? result : 0;
    return true;
}

static void on_getsockopt(struct sinsp_conns *conns, struct sinsp_event *event)
{
    struct connection *connection = table_find(&conns->table, event->fd);
    int64_t error;
    if (!connection || !socket_error_read(event, &error))
        return;
    if (error)
        note_error(connection, error < 0 ? error : (int64_t) - (uint64_t)error);
    else if (connection->outcome == OUTCOME_PENDING)
        connection->outcome = OUTCOME_CONNECTED;
}

static bool breaks_connection(int64_t result)
{
    return result == -LINUX_ECONNREFUSED || result == -LINUX_ECONNRESET || result == -LINUX_ECONNABORTED ||
           result == -LINUX_EPIPE || result == -LINUX_ETIMEDOUT || result == -LINUX_EHOSTUNREACH ||
           result == -LINUX_ENETUNREACH;
}

static bool on_io(struct sinsp_conns *conns, struct sinsp_event *event, int64_t result)
{
    struct connection *connection = table_find(&conns->table, event->fd);
    uint64_t bytes;
    if (!event_io_bytes(event, &bytes)) {
        if (connection && breaks_connection(result))
            note_error(connection, result);
        return true;
    }
    bool is_stream = event->fd->protocol == SCAP_PROTOCOL_TCP;
    if (!connection &&
        !(connection = begin(conns, event, is_stream ? OUTCOME_ALREADY_OPEN : OUTCOME_DATAGRAMS)))
        return false;
    bool is_read = (event->marks & EVENT_READ_SIDE) ||
                   (!(event->marks & EVENT_WRITE_SIDE) && !(event->info->flags & SCAP_TYPE_WRITES_FD));
    *(is_read ? &connection->received : &connection->sent) += bytes;
    connection->last_used = event->raw->time;
    table_set_closed(&conns->table, connection, false);
    if (connection->outcome == OUTCOME_PENDING && bytes)
        connection->outcome = OUTCOME_CONNECTED;
    if (!connection->client.port)
        note_ends(connection, event);
    /* It belongs to the process that last used it, which in a forking server is the child. */
    return table_set_owner(&conns->table, connection, event->thread);
}

static void on_close(struct sinsp_conns *conns, const struct sinsp_event *event)
{
    const struct socket *socket = id_map_get(&conns->table.sockets, (int64_t)event->fd->serial);
    for (struct connection *each = socket ? socket->first : NULL; each; each = each->links[BY_SOCKET].next)
        if (each->owner->label.pid == event->thread->process->pid)
            close_connection(conns, each, event->raw->time);
}

static void on_thread_end(struct sinsp_conns *conns, const struct sinsp_event *event)
{
    const struct owner *owner = id_map_get(&conns->table.owners, event->thread->tid);
    for (struct connection *each = owner ? owner->first : NULL; each; each = each->links[BY_OWNER].next)
        close_connection(conns, each, event->raw->time);
}

static bool follow(struct sinsp_conns *conns, struct sinsp_event *event)
{
    unsigned effect = event->info->effect;
    int64_t result;
    if (effect == SCAP_EFFECT_PROCEXIT && !scap_type_is_exit(event->raw->type))
        on_thread_end(conns, event);
    if (!scap_type_is_exit(event->raw->type) || !event_fd(event) || !fd_is_ip(event->fd) ||
        !event_result(event, &result))
        return true;
    if (scap_type_moves_bytes(event->info))
        return on_io(conns, event, result);
    if (effect == SCAP_EFFECT_CONNECT)
        return on_connect(conns, event, result);
    if (effect == SCAP_EFFECT_GETSOCKOPT)
        on_getsockopt(conns, event);
    else if (effect == SCAP_EFFECT_CLOSE)
        on_close(conns, event);
    return effect != SCAP_EFFECT_ACCEPT || result < 0 || begin(conns, event, OUTCOME_ACCEPTED);
}

static bool on_event(void *context, struct sinsp_event *event, struct scap_error *error)
{
    struct sinsp_conns *conns = context;
    const struct connection_table *table = &conns->table;
    if (event->thread && !follow(conns, event))
        return scap_fail(error, "out of memory");
    bool has_room = table->open_count < conns->sweep_at && table->open_count <= conns->options.open_limit &&
                    table->closed_count <= conns->options.open_limit;
    return has_room || make_room(conns, event->raw->time, error);
}

static enum sinsp_intake declare(void *context, struct sinsp_plan *plan)
{
    struct sinsp_conns *conns = context;
    struct sinsp_reader *reader = sinsp_plan_reader(plan, conns->options.name);
    sinsp_reader_filter(reader, conns->filter);
    sinsp_reader_field(reader, conns->name);
    reader = sinsp_plan_reader(plan, conns->options.name);
    sinsp_reader_filter(reader, conns->connects);
    sinsp_reader_field(reader, conns->latency);
    return SINSP_EACH_SIDE;
}

static bool on_start(void *context, struct scap_error *error)
{
    struct sinsp_conns *conns = context;
    (void)error;
    table_free(&conns->table);
    conns->sweep_at = FIRST_SWEEP;
    sinsp_consumer_set_timer(conns->consumer, 0);
    return true;
}

static bool on_tick(void *context, uint64_t now, struct sinsp_event *event, struct scap_error *error)
{
    struct sinsp_conns *conns = context;
    sinsp_consumer_set_timer(conns->consumer, now - now % SCAP_NS_PER_SECOND + SCAP_NS_PER_SECOND);
    return report_those(conns, is_over, event->raw->time, true, SIZE_MAX, error);
}

static bool on_end(void *context, uint64_t now, struct sinsp_event *row, struct scap_error *error)
{
    (void)now;
    return report_those(context, NULL, row->raw->time, false, SIZE_MAX, error);
}

struct sinsp_conns *sinsp_conns_new(struct sinsp_pipeline *pipeline, const struct sinsp_conns_options *given,
                                    struct sinsp_consumer *before, struct scap_error *error)
{
    static const struct sinsp_consumer_calls calls = {
        .size = sizeof calls,
        .declare = declare,
        .start = on_start,
        .event = on_event,
        .tick = on_tick,
        .end = on_end,
    };
    struct sinsp_conns_options options;
    if (!scap_options_copy(&options, sizeof options, given, error))
        return NULL;
    struct sinsp_conns *conns = calloc(1, sizeof *conns);
    if (!conns) {
        scap_fail(error, "out of memory");
        return NULL;
    }
    options.name = options.name ? options.name : "conns";
    options.open_limit = options.open_limit ? options.open_limit : DEFAULT_OPEN_LIMIT;
    conns->options = options;
    conns->sinsp = pipeline->sinsp;
    if ((conns->filter = sinsp_filter_new(conns->sinsp, FILTER, error)) &&
        (conns->connects = sinsp_filter_new(conns->sinsp, "evt.type=connect and evt.dir=<", error)) &&
        (conns->name = sinsp_field(conns->sinsp, "fd.name", error)) &&
        (conns->latency = sinsp_field(conns->sinsp, "evt.latency", error)) &&
        (conns->consumer = sinsp_pipeline_add(pipeline, &calls, conns, before, error)) &&
        on_start(conns, error))
        return conns;
    sinsp_conns_free(conns);
    return NULL;
}

void sinsp_conns_free(struct sinsp_conns *conns)
{
    if (!conns)
        return;
    sinsp_consumer_remove(conns->consumer);
    table_free(&conns->table);
    sinsp_filter_free(conns->filter);
    sinsp_filter_free(conns->connects);
    free(conns);
}

bool sinsp_conns_visit(struct sinsp_conns *conns,
                       void (*visit)(void *context, const struct sinsp_connection *connection), void *context)
{
    struct connection **list = list_those(&conns->table, NULL, 0);
    uint64_t clock = sinsp_clock(conns->sinsp),
             now = clock > conns->sinsp->last_time ? clock : conns->sinsp->last_time;
    if (!list)
        return false;
    for (struct connection **each = list; *each; each++) {
        struct shown_connection shown;
        show(*each, (*each)->is_closed ? 0 : now, &shown);
        visit(context, &shown.record);
    }
    free(list);
    return true;
}
