/*
 * Turns event blocks into events. Most are views of the block; the rest are put together in a scratch area.
 */
#ifndef SCAP_FILE_EVENT_READER_H
#define SCAP_FILE_EVENT_READER_H

#include "buffer.h"
#include "layout.h"

#include <scap/event.h>

/* What a batch's events point into, besides the window. */
struct event_memory {
    uint8_t *scratch;
    size_t scratch_used, scratch_capacity;
    struct file_buffer old_carried; /* what this batch's carrier replaced: earlier batches point into it */
    bool has_carrier;
};

struct event_reader {
    bool extended; /* the section has our private block, so its options and carriers are ours */
    /* By type: one more than the parameters that the format gives it; 0 if the type needs a closer look. */
    uint8_t count_bound[SCAP_GENERIC_BASE];
    /*
     * By true type, for extensions. `known_count` is one more than all of its parameters, or 0 for no type.
     */
    uint8_t format_count[SCAP_TYPE_LIMIT], known_count[SCAP_TYPE_LIMIT];
    struct file_buffer carried;  /* the value of the latest carrier */
    struct event_memory *memory; /* of this batch */
};

enum event_outcome {
    EVENT_READ,
    EVENT_SKIPPED,   /* of an unknown type, or meant for other readers */
    EVENT_POSTPONED, /* it needs memory that the batch still uses: deliver that, and try again */
    EVENT_DAMAGED,
    EVENT_NO_MEMORY,
};

void event_reader_init(struct event_reader *reader);
void event_reader_free(struct event_reader *reader);
void event_memory_free(struct event_memory *memory);

static inline void event_reader_start_section(struct event_reader *reader)
{
    reader->extended = false;
    reader->carried.size = 0;
}

/* The batch that had `memory` last is no longer in use, and nor is any before that one. */
static inline void event_reader_start_batch(struct event_reader *reader, struct event_memory *memory)
{
    reader->memory = memory;
    memory->scratch_used = 0;
    memory->has_carrier = false;
}

/* Reads any event block whose frame has been checked. `is_first` says that the batch is empty so far. */
enum event_outcome event_reader_read(struct event_reader *reader, const uint8_t *block, bool is_first,
                                     struct scap_event *event);

/*
 * The fast path. Reads ordinary blocks from `*at`, frames included, until `capacity` or one that is unusual,
 * bad or not whole before `end`, which is left for event_reader_read(). Returns the count, and advances
 * `*at`.
 */
size_t event_reader_run(struct event_reader *reader, const uint8_t **at, const uint8_t *end,
                        struct scap_event *events, size_t capacity);

#endif
