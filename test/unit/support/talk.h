/* One socket of a scripted process, whose bytes go to a tracker of requests. */
#ifndef TEST_SUPPORT_TALK_H
#define TEST_SUPPORT_TALK_H

#include "model/requests/tracker.h"

enum talk_socket {
    TALK_AS_SERVER,
    TALK_AS_CLIENT,
    TALK_IN_DATAGRAMS,
};

struct talk;

/* With `joins_late`, the tracker has not seen the socket's start. */
struct talk *talk_new(enum talk_socket socket, bool joins_late, made_event_handler *handle, void *context);
/* A read or write of `size` bytes, of which `captured` are the first, at SCRIPT_START plus `time`. */
void talk_move(struct talk *talk, bool is_read, struct scap_bytes captured, uint64_t size, uint64_t time);
void talk_lose_events(struct talk *talk);
/* Closes the socket and frees all. False if the tracker has left memory behind. */
bool talk_end(struct talk *talk);

#endif
