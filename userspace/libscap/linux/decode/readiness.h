/* The sources that list descriptors which are waited for, or ready. */
#ifndef SCAP_DECODE_READINESS_H
#define SCAP_DECODE_READINESS_H

#include "linux/decode/numbers.h"

/* These write an SCAP_FDLIST. `list` is of struct pollfd, and the three sets are fd_sets. */
void scap_put_polled_descriptors(struct params *params, const struct sd_item *list);
void scap_put_ready_descriptors(struct params *params, const struct sd_item *list, int64_t result);
void scap_put_selected_descriptors(struct params *params, uint64_t count, const struct sd_item *readable,
                                   const struct sd_item *writable, const struct sd_item *exceptional);

#define put_polled_descriptors scap_put_polled_descriptors
#define put_ready_descriptors scap_put_ready_descriptors
#define put_selected_descriptors scap_put_selected_descriptors

/* The kernel's struct epoll_event, of `size` bytes, as x86 packs it on every machine. */
DECODER_STEP void put_ready_events(struct params *params, const struct sd_item *list, size_t size)
{
    if (size == sizeof(uint32_t) + sizeof(uint64_t)) {
        put_item(params, list);
        return;
    }
    uint8_t *cursor = params->cursor;
    for (size_t at = 0; at + size <= list->size; at += size) {
        cursor = append(cursor, bytes_of(list) + at, sizeof(uint32_t));
        cursor = append(cursor, bytes_of(list) + at + size - sizeof(uint64_t), sizeof(uint64_t));
    }
    mark_truncated(params, list->marks & SD_TRUNCATED);
    put_up_to(params, cursor);
}

#endif
