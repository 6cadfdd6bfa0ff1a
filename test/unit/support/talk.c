#include "support/talk.h"

#include "model/built_event.h"
#include "model/requests/conversation.h"
#include "support/script.h"

#include <stdlib.h>

#define TID 7
#define FD 5
#define TUPLE "10.0.0.2:5000->10.0.0.1:80"

struct talk {
    struct script *script;
    struct tracker *tracker;
    uint64_t time;
};

/* Making a handle takes far longer than a talk does. */
static struct script *shared_script(void)
{
    static struct script *script;
    if (!script) {
        script = script_new();
        script_thread(script, &(struct scap_thread){.tid = TID, .comm = TEXT("talker")});
        script_load(script);
    }
    return script;
}

static void open_socket(struct script *script, enum talk_socket socket)
{
    if (socket == TALK_AS_SERVER) {
        script_event(script, TID, SCAP_ACCEPT_EXIT, "fd=%d|tuple=" TUPLE, FD);
        return;
    }
    script_event(script, TID, SCAP_SOCKET_EXIT, "fd=%d|domain=2|type=%d|proto=0", FD,
                 socket == TALK_AS_CLIENT ? 1 : 2);
    script_event(script, TID, SCAP_CONNECT_EXIT, "res=0|tuple=" TUPLE "|fd=%d", FD);
}

struct talk *talk_new(enum talk_socket socket, bool joins_late, made_event_handler *handle, void *context)
{
    struct talk *talk = calloc(1, sizeof *talk);
    if (!talk)
        abort();
    talk->script = shared_script();
    if (joins_late)
        open_socket(talk->script, socket);
    talk->tracker = tracker_new(script_handle(talk->script), handle, context);
    if (!joins_late)
        open_socket(talk->script, socket);
    return talk;
}

static void take(struct talk *talk, unsigned type, const struct scap_bytes *values, unsigned count)
{
    struct built_event *built = built_event_new(type, values, count);
    built->event.tid = TID;
    built->event.time = SCRIPT_START + talk->time;
    tracker_take(talk->tracker, script_raw(talk->script, &built->event));
    free(built);
}

#define BYTES_OF(value) ((struct scap_bytes){(const char *)&(value), sizeof(value)})

void talk_move(struct talk *talk, bool is_read, struct scap_bytes captured, uint64_t size, uint64_t time)
{
    const int64_t fd = FD;
    const struct scap_bytes values[] = {BYTES_OF(size), captured, BYTES_OF(fd)};
    talk->time = time;
    take(talk, is_read ? SCAP_READ_EXIT : SCAP_WRITE_EXIT, values, 3);
}

void talk_lose_events(struct talk *talk)
{
    script_event(talk->script, -1, SCAP_DROP_ENTER, "ratio=1|count=1");
}

bool talk_end(struct talk *talk)
{
    const int64_t result = 0, fd = FD;
    const struct scap_bytes values[] = {BYTES_OF(result), BYTES_OF(fd)};
    take(talk, SCAP_CLOSE_EXIT, values, 2);
    bool is_empty = talk->tracker->bytes == 0 && !talk->tracker->oldest;
    tracker_free(talk->tracker);
    free(talk);
    return is_empty;
}
