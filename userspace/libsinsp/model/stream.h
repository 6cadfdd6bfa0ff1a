/* The stream behind sinsp_next(): takes batches from libscap, pairs enters with exits, and calls the parsers.
 */
#ifndef SINSP_MODEL_STREAM_H
#define SINSP_MODEL_STREAM_H

#include "model/event.h"

#define BATCH_CAPACITY 256

enum pairing {
    PAIRING_NONE,
    PAIRING_ENTER,
    PAIRING_EXIT,
};

typedef void event_parser(struct sinsp_event *event);

/* Whether a recording has to keep the event, hidden, even if nobody wants to see it again. */
static inline bool event_bears_on_tables(const struct sinsp_event *event)
{
    return (event->marks & EVENT_CHANGED_STATE) || (event->info->flags & SCAP_TYPE_INTERNAL);
}

/* What the stream does with one type of event. */
struct type_handling {
    const struct scap_type_info *info;
    event_parser *parse; /* or NULL */
    uint8_t pairing;     /* enum pairing */
    uint8_t data_param;  /* the I/O data, or SCAP_NO_PARAM */
    uint8_t tuple_param;
    bool may_skip; /* in an enter: see stream_skip_call() */
};

/* Is told of what sinsp_next() does not deliver. */
struct observer {
    void *context;
    void (*hidden_event)(void *context, struct sinsp_event *event);
    void (*end_of_batch)(void *context); /* while its events are still there */
    void (*new_tables)(void *context);
    struct observer *next;
};

struct stream {
    const struct scap_event *next, *end; /* what is left of the batch */
    const struct scap_event *stop;       /* `end`, or earlier if something is due before the next event */
    struct sinsp_thread *thread;         /* of the latest event, if it is still good; or NULL */
    uint64_t batch_number;
    size_t fd_lookups;      /* in this batch */
    uint64_t initial_count; /* of the events that opened this section, and were counted but not shown */
    uint64_t begin_time;    /* the events of files before this only bring the tables up to date */
    uint64_t opening_time;  /* of a file's first event after its first tables; 0 if live */
    uint64_t tables_number; /* of the last event before the present tables */
    uint64_t packed_count,
        packed_until;    /* the events in packs, less the packs; and the latest of their times */
    uint64_t gap_number; /* of the latest gap: an enter before it may have lost its exit */

    /* Left for after the current event. */
    struct sinsp_fd *held_fd;
    struct sinsp_thread *ending_thread;
    int64_t reaper_tid;

    bool has_status; /* libscap gave `status` while the stream was looking ahead */
    enum scap_status status;
    struct scap_error error;
    struct built_event *injected; /* the batch, when that is an answer about a container */

    struct observer *observers;
    bool ignores_descriptors;
    bool has_snapshot_descriptors; /* forget_descriptors() has not run since the tables were loaded */

    size_t active_count;
    int64_t active_tids[BATCH_CAPACITY]; /* the threads whose enter may lie in the batch */
    struct scap_event batch[BATCH_CAPACITY];
};

void stream_prepare_handling(struct type_handling handling[SCAP_TYPE_LIMIT]);
/* Without them, the parsers that change only descriptors or counters are left out. */
void stream_follow_descriptors(struct sinsp *sinsp, bool follows);
/* Whether such an event can change the tables. */
bool stream_parses(const struct sinsp *sinsp, unsigned type);

/* The next event, if it is not hidden and no work is due before it. Otherwise NULL, and sinsp_next() does
 * that. */
const struct scap_event *stream_peek(const struct sinsp *sinsp);
/* What sinsp_next() does for an event that stream_peek() gave. */
struct sinsp_event *stream_take(struct sinsp *sinsp, const struct scap_event *raw);
/*
 * In place of that: skips the event and the next, if they are an enter and its exit, of a type that may be
 * skipped and changes nothing. The tables end up as if both had been taken.
 */
bool stream_skip_call(struct sinsp *sinsp, const struct scap_event *enter);
void stream_allow_skipping(struct sinsp *sinsp, unsigned enter_type, bool allowed);
/* Whether the event is an exit whose enter has not come since the tables were loaded. */
bool stream_lacks_enter(const struct sinsp_event *event);

/* The stream borrows the observer until it is removed. */
void stream_add_observer(struct sinsp *sinsp, struct observer *observer);
void stream_remove_observer(struct sinsp *sinsp, struct observer *observer);
void stream_tell_of_hidden_event(struct sinsp *sinsp, struct sinsp_event *event);
/*
 * Applies and frees a hidden event that a live capture has made up, which may be NULL. It comes before the
 * event that is being parsed, if one is. Unless `is_told`, it is part of tables that are yet to be announced.
 */
void stream_insert(struct sinsp *sinsp, struct built_event *built, bool is_told);

/* Loads the first tables of a source that has been started. */
bool stream_begin(struct sinsp *sinsp, struct scap_error *error);
/* Lets go of the batch and of all that points into the tables. */
void stream_reset(struct sinsp *sinsp);

/* Keeps a descriptor alive at least until the event is over. It takes over the caller's reference. */
void stream_hold_fd(struct sinsp *sinsp, struct sinsp_fd *fd);
/* Has thread_end() called when the event is over. */
void stream_end_thread(struct sinsp *sinsp, struct sinsp_thread *thread, int64_t reaper_tid);

#endif
