#include "model/param.h"

#include "ground/text/address.h"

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

bool param_socket_ends(const struct param *param, struct socket_ends *socket)
{
    struct scap_bytes rest = param->bytes;
    uint8_t family;
    *socket = (struct socket_ends){.count = param->type == SCAP_SOCKTUPLE ? 2 : 1};
    if (!take(&rest, &family, sizeof family))
        return false;
    socket->family = family;
    if (family == FAMILY_UNIX) {
        if (socket->count == 2 && !take(&rest, socket->unix_ids, sizeof socket->unix_ids))
            return false;
        socket->unix_path = bytes_before(rest, '\0');
        return true;
    }
    socket->address_size = family == FAMILY_IPV4 ? IPV4_SIZE : family == FAMILY_IPV6 ? IPV6_SIZE : 0;
    for (size_t i = 0; i < socket->count && socket->address_size; i++) {
        struct scap_endpoint *end = &socket->ends[i];
        if (!take(&rest, end->address, socket->address_size) || !take(&rest, &end->port, sizeof end->port))
            return false;
    }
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
