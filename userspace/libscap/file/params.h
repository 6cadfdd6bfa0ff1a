/* An event's parameters as a list of values, for the few events that must be taken apart and put together. */
#ifndef SCAP_FILE_PARAMS_H
#define SCAP_FILE_PARAMS_H

#include "cursor.h"

#include <scap/event.h>

struct param_list {
    unsigned count;
    struct scap_bytes values[SCAP_PARAM_LIMIT];
};

static inline size_t param_length_size(unsigned flags)
{
    return flags & SCAP_EVENT_WIDE ? sizeof(uint32_t) : sizeof(uint16_t);
}

static inline size_t param_length(const uint8_t *lengths, size_t index, size_t length_size)
{
    return length_size == sizeof(uint32_t) ? load32(lengths + index * length_size)
                                           : load16(lengths + index * length_size);
}

/* Whether `count` lengths and their values are exactly these bytes. */
static inline bool params_fill(const uint8_t *params, size_t size, size_t count, size_t length_size)
{
    uint64_t sum = (uint64_t)count * length_size;
    if (sum > size)
        return false;
    for (size_t i = 0; i < count; i++)
        sum += param_length(params, i, length_size);
    return sum == size;
}

/* Appends values `first` to `first + wanted` of `count` parameters whose lengths have been validated. */
void param_list_add(struct param_list *list, const uint8_t *params, size_t count, size_t length_size,
                    size_t first, size_t wanted);
void param_list_of_event(struct param_list *list, const struct scap_event *event);

/* The size of the lengths and values from `first` on, and those bytes themselves. */
size_t param_list_size(const struct param_list *list, unsigned first, size_t length_size);
void param_list_pack(const struct param_list *list, unsigned first, size_t length_size, uint8_t *to);

#endif
