#include "model/param.h"

#define POLLED_FD_SIZE (sizeof(int64_t) + sizeof(uint16_t))

void param_select(struct param *param)
{
    if (!param->bytes.size || (uint8_t)param->bytes.data[0] >= param->info->variant_count)
        return;
    param->type = param->info->variants[(uint8_t)param->bytes.data[0]];
    param->bytes = bytes_after(param->bytes, 1);
}

static bool take(struct scap_bytes *rest, void *value, size_t size)
{
    if (rest->size < size)
        return false;
    memcpy(value, rest->data, size);
    *rest = bytes_after(*rest, size);
    return true;
}

bool param_polled_fd(struct scap_bytes list, size_t index, struct polled_fd *polled)
{
    uint16_t count;
    if (!take(&list, &count, sizeof count) || index >= count || index >= list.size / POLLED_FD_SIZE)
        return false;
    list = bytes_after(list, index * POLLED_FD_SIZE);
    return take(&list, &polled->number, sizeof polled->number) &&
           take(&list, &polled->events, sizeof polled->events);
}
