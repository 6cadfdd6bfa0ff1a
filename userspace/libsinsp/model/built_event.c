#include "model/built_event.h"

#include <scap/schema.h>

#include <stdlib.h>

struct built_event *built_event_new(unsigned type, const struct scap_bytes *values, unsigned count)
{
    bool is_wide = scap_type_info(type)->flags & SCAP_TYPE_LARGE;
    size_t length_size = is_wide ? sizeof(uint32_t) : sizeof(uint16_t);
    size_t size = count * length_size;
    for (unsigned i = 0; i < count; i++) {
        if (values[i].size > (is_wide ? INT32_MAX : UINT16_MAX))
            return NULL;
        size += values[i].size;
    }
    struct built_event *built = malloc(sizeof *built + size);
    if (!built)
        return NULL;
    built->event = (struct scap_event){.tid = -1,
                                       .params = built->params,
                                       .params_size = (uint32_t)size,
                                       .type = (uint16_t)type,
                                       .param_count = (uint16_t)count,
                                       .flags = is_wide ? SCAP_EVENT_WIDE : 0};
    uint8_t *at = built->params + count * length_size;
    for (unsigned i = 0; i < count; i++) {
        uint32_t wide = (uint32_t)values[i].size;
        uint16_t narrow = (uint16_t)wide;
        memcpy(built->params + i * length_size, is_wide ? (void *)&wide : (void *)&narrow, length_size);
        if (values[i].size)
            memcpy(at, values[i].data, values[i].size);
        at += values[i].size;
    }
    return built;
}

struct built_event *built_event_with(const struct scap_event *raw, const struct scap_bytes *values)
{
    struct built_event *built = built_event_new(raw->type, values, raw->param_count);
    if (built) {
        struct scap_event event = *raw;
        event.params = built->event.params;
        event.params_size = built->event.params_size;
        event.flags = (event.flags & ~SCAP_EVENT_WIDE) | built->event.flags;
        built->event = event;
    }
    return built;
}
