/* Turns events into blocks: a plain event for every reader and, where that loses anything, our extension. */
#ifndef SCAP_FILE_EVENT_WRITER_H
#define SCAP_FILE_EVENT_WRITER_H

#include "buffer.h"
#include "output.h"
#include "plain_event.h"

#define EVENT_WRITER_CAPACITY ((size_t)256 << 10)
#define LANE_COUNT 8 /* lengths that are tested at once */

/* How the fast path writes a type. */
struct write_layout {
    uint16_t needed_lanes[LANE_COUNT]; /* the first bits of `needs_value`, each as all ones or all zeros */
    uint32_t needs_value;              /* bit n: other readers misread parameter n if it is empty */
    uint16_t file_type;
    uint8_t file_count, format_count;
    uint8_t count_bound; /* one more than the type's parameters; 0 if the type is not for the fast path */
    uint8_t bare_bound;  /* the same for events that need no extension */
    uint8_t padding[6];  /* to a power of two */
};

struct event_writer {
    struct file_buffer blocks;
    struct file_buffer carrier; /* room for its head, then the extensions that `blocks` refer to */
    struct write_layout layouts[SCAP_TYPE_LIMIT];
};

/* False if out of memory. Free it either way. */
bool event_writer_init(struct event_writer *writer);
void event_writer_free(struct event_writer *writer);

static inline size_t event_writer_size(const struct event_writer *writer)
{
    return writer->blocks.size + writer->carrier.size;
}

/*
 * The fast path, for events whose first parameters serve as the plain event's. It stops at one that needs
 * event_write_any(), or at EVENT_WRITER_CAPACITY. Returns how many it wrote.
 */
size_t event_write_usual(struct event_writer *writer, const struct scap_event *events, size_t count);

/*
 * A stand-in is for other readers only. False for an event that no file can hold. Lack of memory shows in a
 * drain.
 */
bool event_write_any(struct event_writer *writer, const struct scap_event *event, bool is_stand_in,
                     struct scap_error *error);

/* How many bytes a drain would write. */
size_t event_writer_pending(const struct event_writer *writer);
bool event_writer_drain(struct event_writer *writer, struct file_output *output, struct scap_error *error);

#endif
