/* The one form of an event, whether it came from the kernel or from a file. */
#ifndef SCAP_EVENT_H
#define SCAP_EVENT_H

#include <scap/base.h>

#include <string.h>

/*
 * Types below SCAP_GENERIC_BASE are the format's own. A call that the format stores as a generic event has
 * here a pair of types to itself, so the type alone gives any event's name and parameters.
 * The last types, from SCAP_PRIVATE_BASE, are for events that only sysdrill has.
 * Even types are enters, odd ones exits.
 */
#define SCAP_GENERIC_BASE 512
#define SCAP_SYSCALL_ID_LIMIT 512
#define SCAP_TYPE_LIMIT (SCAP_GENERIC_BASE + 2 * SCAP_SYSCALL_ID_LIMIT)
#define SCAP_GENERIC_TYPE(syscall_id, is_exit) (SCAP_GENERIC_BASE + 2 * (syscall_id) + (is_exit))
#define SCAP_PRIVATE_BASE SCAP_GENERIC_TYPE(480, 0)
#define SCAP_PARAM_LIMIT 48

enum scap_event_flag {
    SCAP_EVENT_STATE_ONLY = 1 << 0, /* updates the tables and is counted, but is never shown */
    SCAP_EVENT_INVENTED = 1 << 1,   /* an enter that a writer built from its exit; as if it were not there */
    SCAP_EVENT_WIDE = 1 << 2,       /* parameter lengths are u32, not u16 */
    SCAP_EVENT_COMPAT = 1 << 3,     /* the call came through the 32-bit ABI */
    /* An io_uring operation. If its start is known, its enter comes just before its exit, as state only. */
    SCAP_EVENT_URING = 1 << 4,
};

/* A view: `params` is borrowed from whoever delivered the event. Its lengths have been validated. */
struct scap_event {
    uint64_t time;         /* ns since the epoch */
    int64_t tid;           /* -1 when there is no thread */
    const uint8_t *params; /* `param_count` lengths, then the values back to back, as in a file */
    uint32_t params_size;
    uint32_t truncated;   /* bit n: parameter n was cut at a capture limit */
    uint16_t type;        /* always one that scap_type_info() knows */
    uint16_t param_count; /* at most the type's; fewer in older captures */
    uint16_t cpu;
    uint16_t flags; /* enum scap_event_flag */
};

static inline bool scap_type_is_exit(unsigned type)
{
    return type & 1;
}

/* A parameter's bytes, with the NUL of a text included. No value if it is missing or empty. */
static inline struct scap_bytes scap_event_param(const struct scap_event *event, unsigned index)
{
    struct scap_bytes none = {NULL, 0};
    if (index >= event->param_count)
        return none;
    size_t offset, size = 0;
    if (event->flags & SCAP_EVENT_WIDE) {
        offset = event->param_count * sizeof(uint32_t);
        for (size_t i = 0; i <= index; i++) {
            uint32_t length;
            memcpy(&length, event->params + i * sizeof length, sizeof length);
            offset += size;
            size = length;
        }
    } else {
        offset = event->param_count * sizeof(uint16_t);
        for (size_t i = 0; i <= index; i++) {
            uint16_t length;
            memcpy(&length, event->params + i * sizeof length, sizeof length);
            offset += size;
            size = length;
        }
    }
    struct scap_bytes value = {(const char *)event->params + offset, size};
    return size ? value : none;
}

#endif
