/* Shows the tables as events, for sinsp/tables.h. */
#include "model/parsers/parsers.h"

#include <sinsp/tables.h>

#include <stdlib.h>

/* A row is of a type that has nothing to say about threads or descriptors. */
static const struct scap_event no_event = {.tid = -1, .type = SCAP_NOTIFICATION_ENTER};

static struct sinsp_event make_row(struct sinsp *sinsp, struct sinsp_thread *thread, struct sinsp_fd *fd,
                                   int64_t number)
{
    struct sinsp_event row = {.raw = &no_event,
                              .info = scap_type_info(no_event.type),
                              .thread = thread,
                              .stamp = next_serial(sinsp),
                              .marks = EVENT_OF_TABLES,
                              .sinsp = sinsp};
    event_set_fd(&row, fd, number);
    return row;
}

bool sinsp_each_thread(struct sinsp *sinsp, sinsp_row_visitor *visit, void *context)
{
    size_t count = sinsp->tables->threads.count;
    struct id_entry *entries = id_map_sorted(&sinsp->tables->threads);
    if (!entries)
        return false;
    for (size_t i = 0; i < count; i++) {
        struct sinsp_event row = make_row(sinsp, entries[i].value, NULL, NO_FD_NUMBER);
        struct scap_event raw = no_event;
        raw.tid = row.thread->tid;
        raw.time = sinsp->last_time;
        row.raw = &raw;
        if (!visit(context, &row))
            break;
    }
    free(entries);
    return true;
}

bool sinsp_each_fd(struct sinsp_event *event, sinsp_row_visitor *visit, void *context)
{
    if (!event->thread)
        return true;
    size_t count = fd_table_count(event->thread->fds);
    struct id_entry *entries = id_map_sorted(&event->thread->fds->slots->map);
    if (!entries)
        return false;
    for (size_t i = 0; i < count; i++) {
        struct sinsp_event row =
            make_row(event->sinsp, event->thread, slot_fd(entries[i].value), entries[i].key);
        if (event->marks & EVENT_OF_TABLES)
            row.raw = event->raw;
        if (!visit(context, &row))
            break;
    }
    free(entries);
    return true;
}

struct sinsp_event *sinsp_fd_row(struct sinsp_event *event, int64_t number)
{
    struct sinsp_fd *fd = event->thread ? fd_table_get(event->thread->fds, number) : NULL;
    if (!fd)
        return NULL;
    event->sinsp->fd_row = make_row(event->sinsp, event->thread, fd, number);
    return &event->sinsp->fd_row;
}

struct sinsp_event *sinsp_time_row(struct sinsp *sinsp, uint64_t time)
{
    sinsp->time_row_raw = no_event;
    sinsp->time_row_raw.time = time;
    sinsp->time_row = make_row(sinsp, NULL, NULL, NO_FD_NUMBER);
    sinsp->time_row.raw = &sinsp->time_row_raw;
    return &sinsp->time_row;
}

/* The caller's struct may be older or newer than ours. */
static void copy_out(void *out, size_t out_size, const void *ours, size_t our_size)
{
    memset(out, 0, out_size);
    memcpy(out, ours, out_size < our_size ? out_size : our_size);
}

bool sinsp_describe_thread(struct sinsp_event *event, struct scap_thread *thread, size_t size)
{
    if (!event->thread)
        return false;
    struct scap_thread whole;
    thread_describe(event->thread, &whole);
    copy_out(thread, size, &whole, sizeof whole);
    return true;
}

bool sinsp_describe_fd(struct sinsp_event *event, struct scap_fd *fd, size_t size)
{
    if (!event_fd(event))
        return false;
    struct scap_fd whole;
    fd_describe(event->fd, &whole);
    whole.name = fd_name(event->fd);
    whole.tid = event->thread->tid;
    whole.number = event->fd_number;
    whole.close_on_exec = slot_closes_on_exec(id_map_get(&event->thread->fds->slots->map, whole.number));
    copy_out(fd, size, &whole, sizeof whole);
    return true;
}

uint64_t sinsp_fd_identity(struct sinsp_event *event)
{
    return event_fd(event) ? event->fd->serial : 0;
}

static struct scap_bytes or_empty(struct scap_bytes text)
{
    return text.data ? text : bytes_of("");
}

void sinsp_each_container(struct sinsp *sinsp, sinsp_container_visitor *visit, void *context)
{
    const struct text_entry *entry;
    for (size_t cursor = 0; (entry = text_map_next(&sinsp->containers, &cursor));) {
        const struct sinsp_container *container = entry->value;
        struct sinsp_container_summary summary = {container->id, or_empty(container->details.name),
                                                  or_empty(container->details.image),
                                                  bytes_of(container_type_name(container->type))};
        if (!visit(context, &summary))
            return;
    }
}
