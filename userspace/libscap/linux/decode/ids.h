/* The source that lists group ids. */
#ifndef SCAP_DECODE_IDS_H
#define SCAP_DECODE_IDS_H

#include <inttypes.h>
#include <stdio.h>

#include "linux/decode/numbers.h"

#define LISTED_ID_LIMIT 64

/* An array of ids of `size` bytes, as text with commas between them. */
static inline void put_id_list(struct params *params, const struct sd_item *list, size_t size)
{
    if ((list->marks & SD_UNREADABLE) && list->total) {
        put_absent(params);
        return;
    }
    char *end = (char *)params->cursor;
    size_t count = at_most(list->size / size, LISTED_ID_LIMIT);
    for (size_t i = 0; i < count; i++)
        end += snprintf(end, sizeof ",4294967295", "%s%" PRIu32, i ? "," : "",
                        (uint32_t)unsigned_at(list, i * size, size));
    *end = '\0';
    mark_truncated(params, count * size < list->total);
    put_up_to(params, (uint8_t *)end + 1);
}

#endif
