/* An event with the state behind it. What few readers want is worked out on first use. */
#ifndef SINSP_MODEL_EVENT_H
#define SINSP_MODEL_EVENT_H

#include "model/state/thread.h"

#include <sinsp/sinsp.h>

enum event_mark {
    EVENT_FD_FOUND = 1 << 0,      /* `fd` and `fd_number` are set */
    EVENT_NAME_CHANGED = 1 << 1,  /* it altered its descriptor's name */
    EVENT_CHANGED_STATE = 1 << 2, /* a recording that leaves it out has to keep it hidden */
    EVENT_OF_TABLES = 1 << 3,     /* no event, but a thread and perhaps a descriptor: see sinsp/tables.h */
    EVENT_READ_SIDE = 1 << 4,     /* see sinsp_event_view() */
    EVENT_WRITE_SIDE = 1 << 5,
    EVENT_WHOLE_CALL = 1 << 6, /* an exit stands for its call, so evt.arg may look at the enter */
    EVENT_MADE = 1 << 7,       /* from payloads: it is in no batch, and its `raw` lives only for the call */
    EVENT_HAS_STACK = 1 << 15, /* read it through event_stack() */
};

#define NO_FD_NUMBER INT64_MIN

struct sinsp_event {
    const struct scap_event *raw;
    const struct scap_type_info *info;
    /* NULL for an event with no thread, and for one of an unknown thread that is no system call. */
    struct sinsp_thread *thread;
    const struct scap_event *enter; /* read it through event_enter() */
    uint64_t number;
    uint64_t stamp;      /* the key for caches: never 0, and new for each event and each change of view */
    uint32_t marks;      /* enum event_mark */
    struct sinsp_fd *fd; /* read these through event_fd() and event_fd_number() */
    int64_t fd_number;
    struct sinsp *sinsp;
};

/* An exit's own enter. NULL for an enter, and if it was not seen, was invented or may be another call's. */
const struct scap_event *event_enter(const struct sinsp_event *event);

/* 0 without an enter. */
static inline uint64_t event_latency(const struct sinsp_event *event)
{
    const struct scap_event *enter = event_enter(event);
    return enter && event->raw->time > enter->time ? event->raw->time - enter->time : 0;
}

/*
 * Parameters, by their index in the event's type. Where an older file's exit lacks one that repeats the
 * enter, these take it from the enter. SCAP_NO_PARAM is an index that no event has.
 */
struct scap_bytes event_param(const struct sinsp_event *event, unsigned index);
bool event_integer(const struct sinsp_event *event, unsigned index, int64_t *value);

/* By enum scap_param_name. These also find a parameter that only the enter has. A text comes without its NUL.
 */
struct scap_bytes event_named_param(const struct sinsp_event *event, unsigned name_id);
struct scap_bytes event_named_text(const struct sinsp_event *event, unsigned name_id);
bool event_named_integer(const struct sinsp_event *event, unsigned name_id, int64_t *value);

/* Not for SCAP_EVENT_WIDE. */
static inline size_t param_length_at(const struct scap_event *raw, size_t index)
{
    uint16_t length;
    memcpy(&length, raw->params + index * sizeof length, sizeof length);
    return length;
}

/* For the index of a result or a descriptor: as scap_event_integer(), but in line where they usually are. */
static inline bool raw_integer(const struct scap_event *raw, unsigned index, int64_t *value)
{
    if (index >= raw->param_count)
        return false;
    if (!SCAP_LIKELY(index <= 2 && !(raw->flags & SCAP_EVENT_WIDE) &&
                     param_length_at(raw, index) == sizeof *value))
        return scap_event_integer(raw, index, value);
    size_t offset = raw->param_count * sizeof(uint16_t);
    if (index > 0)
        offset += param_length_at(raw, 0);
    if (index > 1)
        offset += param_length_at(raw, 1);
    memcpy(value, raw->params + offset, sizeof *value);
    return true;
}

/* False if the event has no return value. */
static inline bool event_result(const struct sinsp_event *event, int64_t *result)
{
    return raw_integer(event->raw, event->info->result_param, result);
}

/* The number of the descriptor that the call acts on. False if there is none. */
bool event_subject(const struct sinsp_event *event, int64_t *number);
void event_find_fd(struct sinsp_event *event);

/*
 * The descriptor that the call acts on or has made; NULL if there is none or it is unknown. A failed open has
 * one that is in no table, named after the path that was tried. That of a close lasts for its exit.
 */
static inline struct sinsp_fd *event_fd(struct sinsp_event *event)
{
    if (!(event->marks & EVENT_FD_FOUND))
        event_find_fd(event);
    return event->fd;
}

/* Its number, known or not: minus the errno for a failed open, NO_FD_NUMBER if there is none. */
static inline int64_t event_fd_number(struct sinsp_event *event)
{
    event_fd(event);
    return event->fd_number;
}

/* Whether the type, enter or exit, is of a call that moves bytes from one descriptor to another. */
bool type_is_transfer(const struct scap_type_info *info);
/* The two numbers of such a call. False for any other. */
bool event_transfer_ends(const struct sinsp_event *event, int64_t *source, int64_t *target);

/* What a successful read, write or transfer moved, summed over the messages of sendmmsg and recvmmsg. */
bool event_io_bytes(const struct sinsp_event *event, uint64_t *bytes);

#endif
