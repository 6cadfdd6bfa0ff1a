#include "sum_records.h"
#include "linux/decode/decode.h"

__attribute__((cold, noinline)) bool sum_record_decode(const struct sd_record *record, uint8_t *room,
                                                       struct scap_event *event)
{
    if (record->kind != SD_RECORD_SUM || record->size < sizeof(struct sd_sum_record))
        return false;
    struct sd_sum_record *sum = (struct sd_sum_record *)record;
    /* Pairs with the addition in sd_grow_sum(), which starts a new sum if it comes second. */
    scap_make_netbytes(__atomic_fetch_add(&sum->bytes, SD_SUM_READ, __ATOMIC_RELAXED),
                       __atomic_fetch_add(&sum->file_bytes, SD_SUM_READ, __ATOMIC_RELAXED), room, event);
    return true;
}
