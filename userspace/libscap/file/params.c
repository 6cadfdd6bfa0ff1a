#include "params.h"

void param_list_add(struct param_list *list, const uint8_t *params, size_t count, size_t length_size,
                    size_t first, size_t wanted)
{
    const char *value = (const char *)params + count * length_size;
    for (size_t i = 0; i < first + wanted && list->count < SCAP_PARAM_LIMIT; i++) {
        size_t size = param_length(params, i, length_size);
        if (i >= first)
            list->values[list->count++] = (struct scap_bytes){value, size};
        value += size;
    }
}

void param_list_of_event(struct param_list *list, const struct scap_event *event)
{
    list->count = 0;
    if (event->param_count)
        param_list_add(list, event->params, event->param_count, param_length_size(event->flags), 0,
                       event->param_count);
}

size_t param_list_size(const struct param_list *list, unsigned first, size_t length_size)
{
    size_t size = 0;
    for (unsigned i = first; i < list->count; i++)
        size += length_size + list->values[i].size;
    return size;
}

void param_list_pack(const struct param_list *list, unsigned first, size_t length_size, uint8_t *to)
{
    uint8_t *value = to + (list->count - first) * length_size;
    for (unsigned i = first; i < list->count; i++, to += length_size) {
        size_t size = list->values[i].size;
        if (length_size == sizeof(uint32_t))
            store32(to, (uint32_t)size);
        else
            store16(to, (uint16_t)size);
        if (size)
            memcpy(value, list->values[i].data, size);
        value += size;
    }
}
