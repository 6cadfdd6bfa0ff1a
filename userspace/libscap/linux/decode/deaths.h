/* The sources of the death event. */
#ifndef SCAP_DECODE_DEATHS_H
#define SCAP_DECODE_DEATHS_H

#include "linux/decode/files.h"

#include "abi/deaths.h"

DECODER_STEP void put_name_if_known(struct params *params, const void *name)
{
    if (*(const char *)name)
        put_bounded_text(params, name, SD_NAME_SIZE);
    else
        put_absent(params);
}

DECODER_STEP void put_full_cgroup(struct params *params, const uint8_t *bytes, size_t record_size)
{
    struct items items = {bytes, bytes + record_size - sizeof(struct sd_death_record)};
    const struct sd_item *cgroup = take_item(&items);
    size_t path_at = strnlen((const char *)bytes_of(cgroup), cgroup->size) + 1;
    if (path_at > cgroup->size)
        put_absent(params);
    else
        put_up_to(params, scap_append_path(params->cursor, bytes_of(cgroup) + path_at, cgroup->size - path_at,
                                           cgroup->marks & SD_TRUNCATED));
}

#endif
