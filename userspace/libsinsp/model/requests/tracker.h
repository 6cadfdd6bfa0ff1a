/*
 * Makes the events `request` and `encrypted` from what is read and written on sockets.
 *
 *     tracker.c       keeps a conversation for each socket, from its first bytes to its end
 *     flow.c          recognises its protocol, and gives that the bytes of each direction in whole pieces
 *     protocols/      say where messages begin and end, and what they ask and answer
 *     pairing.c       decides which reply is whose, and when that cannot be known
 *     made_events.c   turns the outcome into an event
 */
#ifndef SINSP_MODEL_REQUESTS_TRACKER_H
#define SINSP_MODEL_REQUESTS_TRACKER_H

#include "model/handle.h"

#include <scap/selection.h>

#define REQUEST_SNAP_LENGTH 4096
#define REQUEST_STREAM_CLASSES (SCAP_CLASS_TCP | SCAP_CLASS_LOCAL_STREAM)
#define REQUEST_CLASSES (REQUEST_STREAM_CLASSES | SCAP_CLASS_OTHER_IP)

/* Files hold these numbers. */
enum request_outcome {
    REQUEST_SUCCEEDED,
    REQUEST_FAILED,
    REQUEST_UNANSWERED,
    REQUEST_PENDING,
    REQUEST_UNKNOWN,
};

struct tracker;

/* The event lives for the call. */
typedef void made_event_handler(void *context, struct sinsp_event *event);

static inline bool type_is_made_from_payloads(unsigned type)
{
    return type == SCAP_REQUEST_ENTER || type == SCAP_ENCRYPTED_ENTER;
}

/* Whether it is the result of a read, a write or a transfer. */
static inline bool type_carries_requests(const struct scap_type_info *info)
{
    return scap_type_moves_bytes(info) && info->result_param != SCAP_NO_PARAM;
}

static inline bool type_ends_conversations(const struct scap_type_info *info)
{
    return info->effect == SCAP_EFFECT_PROCEXIT ||
           (info->effect == SCAP_EFFECT_CLOSE && info->result_param != SCAP_NO_PARAM);
}

/* NULL if memory ran out. Free it before the handle's source is closed. */
struct tracker *tracker_new(struct sinsp *sinsp, made_event_handler *handle, void *context);
void tracker_free(struct tracker *tracker);

/* The handle's current event, of a type that carries requests or ends conversations. */
void tracker_take(struct tracker *tracker, struct sinsp_event *event);
/* Reports what has become certain by waiting. tracker_take() does this too. */
void tracker_pass_time(struct tracker *tracker, uint64_t now);
/* `lacks_calls`: a filter may have taken some reads or writes of a connection out of the source, and not all.
 */
void tracker_take_new_tables(struct tracker *tracker, bool lacks_calls);
/* The source is over: reports whatever is still open. */
void tracker_finish(struct tracker *tracker, uint64_t now);

/* A file can hold such an event beside the payloads that it was made from. True if it has just been made. */
bool tracker_has_made(struct tracker *tracker, const struct sinsp_event *saved);

/* The parser of a request that comes from a file. */
event_parser parse_saved_request;

#endif
