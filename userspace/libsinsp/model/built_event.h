/* Events that libsinsp makes itself. */
#ifndef SINSP_MODEL_BUILT_EVENT_H
#define SINSP_MODEL_BUILT_EVENT_H

#include <scap/event.h>

struct built_event {
    struct scap_event event;
    uint8_t params[];
};

/* As a parameter. The text must be followed by a NUL, as every text in the tables is, or have no value. */
static inline struct scap_bytes with_nul(struct scap_bytes text)
{
    return (struct scap_bytes){text.data ? text.data : "", text.size + 1};
}

/* With no thread and no time. The caller frees it. NULL if memory ran out or a value is too long for the
 * type. */
struct built_event *built_event_new(unsigned type, const struct scap_bytes *values, unsigned count);
/* The same, like `raw` in all but its values. */
struct built_event *built_event_with(const struct scap_event *raw, const struct scap_bytes *values);

#endif
