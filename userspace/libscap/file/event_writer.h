/* Turns events into blocks: a plain event for every reader and, where that loses anything, our extension. */
#ifndef SCAP_FILE_EVENT_WRITER_H
#define SCAP_FILE_EVENT_WRITER_H

#include "buffer.h"
#include "plain_event.h"

/* How the fast path writes a type. */
struct write_plan {
    uint32_t needs_value; /* bit n: other readers misread parameter n if it is empty */
    uint16_t file_type;
    uint8_t file_count, format_count;
    uint8_t count_bound; /* one more than the type's parameters; 0 if the type is not for the fast path */
    uint8_t bare_bound;  /* the same for events that need no extension */
};

void write_plans_init(struct write_plan plans[SCAP_TYPE_LIMIT]);

/*
 * The fast path, for an event whose first parameters serve as the plain event's. `to` has room for
 * PLAIN_BLOCK_LIMIT bytes. Returns how many it wrote: 0 if the event needs event_write_any().
 */
size_t event_write_usual(const struct write_plan *plan, const struct scap_event *event, uint8_t *to);

/* Appends one or two blocks. A stand-in is for other readers only. The buffer tells if memory ran out. */
bool event_write_any(const struct scap_event *event, bool is_stand_in, struct file_buffer *blocks,
                     struct scap_error *error);

/* Types added since the format dropped enter events have none that other readers could use. */
static inline bool type_is_unusable_enter(unsigned type)
{
    return !scap_type_is_exit(type) && type >= SCAP_CLOSE_RANGE_ENTER && type < SCAP_GENERIC_BASE;
}

#endif
