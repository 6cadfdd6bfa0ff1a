/* One socket's requests, and what the files of this folder share. */
#ifndef SINSP_MODEL_REQUESTS_CONVERSATION_H
#define SINSP_MODEL_REQUESTS_CONVERSATION_H

#include "model/requests/tracker.h"

#include <sinsp/text.h>

#define TRACKER_LIMIT_MIB 128
#define OPEN_REQUEST_LIMIT 4096 /* of a conversation */
#define REQUEST_TEXT_LIMIT 1024
#define CARRY_LIMIT 4096 /* a protocol is made to decide on this many bytes */
#define RECENT_EVENT_COUNT 256

struct word {
    uint8_t size;
    char letters[23];
};

struct request {
    struct request *next;
    int64_t tid;
    uint64_t start, answered_at, last_reply_at; /* each 0 if there is none */
    uint64_t request_bytes, reply_bytes;
    struct word method, status;
    struct scap_bytes target, host, query; /* owned */
    uint64_t content_length, head_bytes;   /* of an HTTP reply; the second is 0 until its head has ended */
    int64_t id;                            /* where replies come in any order */
    struct scap_endpoint peer;             /* of a datagram */
    uint8_t kind;                          /* the protocol's own */
    bool is_served, has_failed, has_content_length, target_is_cut;
    bool is_silent;   /* it takes a reply, but is nothing to report */
    bool is_doubtful; /* in order: the reply may be another's. In any order: its reply may have gone unseen */
    bool is_over;     /* its reply has ended, and it is held until the doubt is settled */
    bool is_blurred;  /* the end of its reply cannot be told from other replies */
};

enum direction {
    INCOMING,
    OUTGOING,
};

/* The bytes of one direction. */
struct flow {
    struct request *owner;   /* of the current message, or NULL */
    uint64_t skip;           /* bytes that the protocol has already accounted for */
    struct scap_bytes carry; /* owned: the start of something that the protocol needs more of */
    uint64_t carry_time;
    bool ends_message; /* once `skip` is 0 */
    bool is_lost;      /* it is not known where the next message starts */
    /* The protocol's own. They are 0 at the start of each message. */
    uint8_t step, flags;
    uint64_t count;
};

/* From a request to the next one that follows some reply. See pairing.c. */
struct turn {
    uint32_t request_count;
    bool has_reply;
    bool has_stray;                 /* a reply that no known request awaited */
    bool hid_requests, hid_replies; /* perhaps, in bytes that were not captured */
    bool surely_hid_requests;
};

struct conversation {
    struct tracker *tracker;
    struct sinsp_fd *fd;    /* with a reference */
    int64_t fd_number, pid; /* of its latest read or write */
    uint64_t last_time, last_size;
    uint64_t loss_count; /* the tracker's, when it last looked */
    struct conversation *older, *newer;

    const struct protocol *protocol; /* NULL until it is recognised */
    void *protocol_state;
    const struct protocol *successor; /* see conversation_switch() */
    struct flow flows[2];             /* by enum direction */
    struct flow *asking, *answering;  /* those two */
    bool is_fresh;                    /* all of its bytes have been seen, and none was a mystery */
    bool is_datagram, is_switching, is_closed, last_was_reply;
    uint32_t closing_references;

    struct request *first, *last;
    struct request *awaiting; /* in order: the first whose reply has not begun */
    uint32_t request_count;
    struct turn turn;
    bool is_in_doubt;        /* requests that are not on the list may await replies */
    bool overlaps;           /* it has been seen to ask again with replies outstanding */
    bool was_answered_early; /* a reply has overtaken the event of its request */
};

struct tracker {
    struct sinsp *sinsp;
    made_event_handler *handle;
    void *context;
    struct id_map conversations; /* by the serial of their descriptor */
    struct conversation *oldest, *newest;
    size_t bytes;
    uint64_t last_unseen_serial; /* a socket with a later one has been watched from its start */
    uint64_t gap_number, loss_count;
    unsigned shedding; /* enum sinsp_shedding */
    bool lacks_calls;
    uint64_t swept_second;

    /* Of the current event. */
    uint64_t now;
    int64_t tid;
    uint16_t cpu;
    uint64_t piece_time; /* when the first byte of the current piece came */

    struct request nobody; /* takes whatever is said of a reply that has no request */
    struct sinsp_text joined, params;
    bool told_of_memory, told_of_hidden_requests, told_of_hpack;

    /* Marks of the latest requests that were made, and that were read from a file. */
    struct recent_events {
        uint64_t marks[RECENT_EVENT_COUNT];
        size_t count;
    } made, saved;
};

/* tracker.c. These count towards TRACKER_LIMIT_MIB. A failure ends the stream after this event. */

void *tracker_alloc(struct tracker *tracker, size_t size);
void tracker_release(struct tracker *tracker, const void *memory);
/* Replaces an owned text with a copy of `text`, which may have no value. */
void tracker_keep_text(struct tracker *tracker, struct scap_bytes *kept, struct scap_bytes text);

/* flow.c */

/* `missing` more bytes followed those that were captured. */
void flow_take(struct conversation *conversation, enum direction direction, struct scap_bytes captured,
               uint64_t missing);
/* After lost events. */
void flow_lose_both(struct conversation *conversation);
/* Forgets the message under way, and keeps its owner. */
void flow_reset(struct conversation *conversation, struct flow *flow, bool is_lost);
/* Frees what the protocol keeps, and makes it unrecognised again. */
void flow_forget_protocol(struct conversation *conversation);

/* pairing.c */

enum ending {
    ENDED_BY_SERVER,
    ENDED_BY_CLIENT,
    ENDED_BY_CAPTURE,
    ENDED_BY_LOSS,
};

void pairing_end_reply(struct conversation *conversation);
/* `size` bytes have gone by unread. They started between two messages, if `is_between`. */
void pairing_miss_requests(struct conversation *conversation, uint64_t size, bool is_between);
void pairing_miss_replies(struct conversation *conversation);
/* Reports the requests that need nothing more than `quiet` ns of silence to be judged. */
void pairing_rest(struct conversation *conversation, uint64_t quiet);
/* Reports all. */
void pairing_end(struct conversation *conversation, enum ending ending);
/* Frees all, unreported. */
void pairing_forget(struct conversation *conversation);

/* made_events.c */

/* `end` is 0 if its duration is not known. */
void make_request_event(struct conversation *conversation, const struct request *request,
                        enum request_outcome outcome, uint64_t end);
void make_encrypted_event(struct conversation *conversation, const char *protocol, enum scap_role side,
                          struct scap_bytes name);

#endif
