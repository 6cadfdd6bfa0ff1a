/* Hands a record to its generated decoder. */
#include "linux/decode/calls.h"

const struct sd_item scap_no_item = {.marks = SD_UNREADABLE};
const struct sd_process scap_no_facts;

static __attribute__((noinline)) bool decode_other(const struct sd_record *record, uint8_t *room,
                                                   struct scap_event *event)
{
    unsigned kind = record->kind;
    if (kind >= SD_RECORD_KIND_COUNT || !scap_record_decodings[kind].decode ||
        record->size < scap_record_decodings[kind].size)
        return false;
    scap_record_decodings[kind].decode(record, room, event);
    return true;
}

bool scap_decode_record(const struct sd_record *record, uint8_t *room, struct scap_event *event)
{
    size_t kind = record->kind, slot = record->slot;
    event->tid = record->tid;
    if (!SCAP_LIKELY(kind <= SD_RECORD_EXIT) || !SCAP_LIKELY(record->size >= sizeof(struct sd_call_record)) ||
        !SCAP_LIKELY(slot < SD_SLOT_COUNT))
        return decode_other(record, room, event);
    const struct call_decoding *decoding = &scap_call_decodings[slot][kind];
    event->type = decoding->type;
    event->flags = decoding->flags;
    decoding->decode((const struct sd_call_record *)record, room, event);
    return true;
}
