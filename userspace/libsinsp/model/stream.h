/* The event loop: takes batches from libscap, pairs enters with exits, and calls the parsers. */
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

/* Whether an event can go by unseen, when only threads are followed. */
enum skipping {
    SKIP_NEVER,
    SKIP_ALONE,
    SKIP_WITH_EXIT, /* if that comes next */
};

struct type_rule {
    const struct scap_type_info *info;
    event_parser *parse; /* or NULL */
    uint8_t pairing;     /* enum pairing */
    uint8_t data_param;  /* the I/O data, or SCAP_NO_PARAM */
    uint8_t tuple_param;
    uint8_t skipping; /* enum skipping */
};

struct stream {
    const struct scap_event *next, *end; /* what is left of the batch */
    const struct scap_event *stop;       /* `end`, or earlier if something is due before the next event */
    struct sinsp_thread *thread;         /* of the latest event, if it is still good; or NULL */
    uint64_t batch_number;
    size_t fd_lookups;      /* in this batch */
    uint64_t initial_count; /* of the events that opened this section, and were counted but not shown */
    uint64_t gap_number;    /* of the latest gap: an enter before it may have lost its exit */

    /* Left for after the current event. */
    struct sinsp_fd *held_fd;
    struct sinsp_thread *ending_thread;
    int64_t reaper_tid;

    bool has_status; /* libscap gave `status` while the stream was looking ahead */
    enum scap_status status;
    struct scap_error error;
    struct built_event *injected; /* the batch, when that is an answer about a container */

    size_t active_count;
    int64_t active_tids[BATCH_CAPACITY]; /* the threads whose enter may lie in the batch */
    struct scap_event batch[BATCH_CAPACITY];
};

void stream_make_rules(struct type_rule rules[SCAP_TYPE_LIMIT]);
/* Takes out the parsers that change only descriptors or counters, and forgets the descriptors. */
void stream_follow_threads_only(struct sinsp *sinsp);
/*
 * Counts and passes over the events that the rules allow. True if sinsp_next() will then give the one that
 * `next` points to, with no work before it.
 */
bool stream_skip(struct sinsp *sinsp);
/* Loads the first tables of a source that has been started. */
bool stream_begin(struct sinsp *sinsp, struct scap_error *error);
/* Lets go of the batch and of all that points into the tables. */
void stream_reset(struct sinsp *sinsp);

/* Keeps a descriptor alive at least until the event is over. It takes over the caller's reference. */
void stream_hold_fd(struct sinsp *sinsp, struct sinsp_fd *fd);
/* Has thread_end() called when the event is over. */
void stream_end_thread(struct sinsp *sinsp, struct sinsp_thread *thread, int64_t reaper_tid);

#endif
