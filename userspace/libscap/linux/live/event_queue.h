/* Events that a live capture has made from /proc, and has yet to deliver. All zero is an empty queue. */
#ifndef SCAP_LIVE_EVENT_QUEUE_H
#define SCAP_LIVE_EVENT_QUEUE_H

#include "file/buffer.h"

#include <scap/event.h>

struct event_queue {
    struct file_buffer bytes;
    size_t taken;
};

/* Copies the event. It is lost if memory has run out. */
static inline void event_queue_put(struct event_queue *queue, const struct scap_event *event)
{
    if (!file_buffer_reserve(&queue->bytes, sizeof *event + event->params_size))
        return;
    file_buffer_put(&queue->bytes, event, sizeof *event);
    file_buffer_put(&queue->bytes, event->params, event->params_size);
}

/* Its parameters live until the next call. False once the queue is empty. */
static inline bool event_queue_take(struct event_queue *queue, uint64_t time, struct scap_event *event)
{
    if (queue->taken == queue->bytes.size) {
        file_buffer_free(&queue->bytes);
        *queue = (struct event_queue){0};
        return false;
    }
    memcpy(event, queue->bytes.data + queue->taken, sizeof *event);
    event->time = time;
    event->params = queue->bytes.data + queue->taken + sizeof *event;
    queue->taken += sizeof *event + event->params_size;
    return true;
}

#endif
