#include "linux/decode/readiness.h"

#define LISTED_LIMIT 512

/* Where things are in struct pollfd. */
enum {
    EVENTS_AT = 4,
    REVENTS_AT = 6,
    POLLFD_SIZE = 8,
};

struct fd_list {
    uint8_t *cursor;
    uint16_t count;
    bool is_truncated;
};

static struct fd_list start_list(const struct params *params, unsigned marks)
{
    return (struct fd_list){params->cursor + sizeof(uint16_t), 0, (marks & SD_TRUNCATED) != 0};
}

static void add_to_list(struct fd_list *list, int64_t fd, uint16_t events)
{
    if (list->count == LISTED_LIMIT) {
        list->is_truncated = true;
        return;
    }
    list->cursor = append(append(list->cursor, &fd, sizeof fd), &events, sizeof events);
    list->count++;
}

static void put_list(struct params *params, const struct fd_list *list)
{
    memcpy(params->cursor, &list->count, sizeof list->count);
    mark_truncated(params, list->is_truncated);
    put_up_to(params, list->cursor);
}

/* The format has no room for the kernel's other bits, so one bit says that there were some. */
static uint16_t poll_events(uint64_t native)
{
    return (uint16_t)(poll_flags((uint32_t)native) | (other_poll_flags((uint32_t)native) ? 0x8000 : 0));
}

void scap_put_polled_descriptors(struct params *params, const struct sd_item *list)
{
    if ((list->marks & SD_UNREADABLE) && list->total) {
        put_absent(params);
        return;
    }
    struct fd_list polled = start_list(params, list->marks);
    for (size_t at = 0; at + POLLFD_SIZE <= list->size; at += POLLFD_SIZE)
        add_to_list(&polled, i32_at(list, at), poll_events(u16_at(list, at + EVENTS_AT)));
    put_list(params, &polled);
}

void scap_put_ready_descriptors(struct params *params, const struct sd_item *list, int64_t result)
{
    struct fd_list ready = start_list(params, 0);
    for (size_t at = 0; at + POLLFD_SIZE <= list->size && ready.count < result; at += POLLFD_SIZE) {
        uint64_t events = u16_at(list, at + REVENTS_AT);
        if (events)
            add_to_list(&ready, i32_at(list, at), poll_events(events));
    }
    ready.is_truncated = ready.count < result;
    put_list(params, &ready);
}

void scap_put_selected_descriptors(struct params *params, uint64_t count, const struct sd_item *readable,
                                   const struct sd_item *writable, const struct sd_item *exceptional)
{
    int64_t fd_limit = (int32_t)count;
    struct fd_list list = start_list(params, readable->marks | writable->marks | exceptional->marks);
    for (size_t at = 0; at < readable->size || at < writable->size || at < exceptional->size; at += 4) {
        uint64_t in = u32_at(readable, at), out = u32_at(writable, at), urgent = u32_at(exceptional, at);
        for (uint64_t any = in | out | urgent; any; any &= any - 1) {
            int bit = __builtin_ctzll(any);
            int64_t fd = (int64_t)at * 8 + bit;
            unsigned events = (in >> bit & 1 ? SCAP_POLL_FLAGS_POLLIN : 0) |
                              (out >> bit & 1 ? SCAP_POLL_FLAGS_POLLOUT : 0) |
                              (urgent >> bit & 1 ? SCAP_POLL_FLAGS_POLLPRI : 0);
            if (fd < fd_limit)
                add_to_list(&list, fd, (uint16_t)events);
        }
    }
    put_list(params, &list);
}
