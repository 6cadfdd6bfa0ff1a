/* Hands a call's record to its generated decoder, and decodes the few other records by hand. */
#include "linux/decode/calls.h"

/* The event_type of our own sysdigevent, far from those that other tracers use. */
#define RENAME_NOTE 0x53440001

const struct sd_item scap_no_item = {.marks = SD_UNREADABLE};
const struct sd_process scap_no_facts;

static struct params start_event(unsigned type, uint8_t *room, struct scap_event *event)
{
    event->type = (uint16_t)type;
    event->flags = 0;
    return start_params(room, scap_type_info(type)->param_count);
}

static void decode_switch(const void *bytes, uint8_t *room, struct scap_event *event)
{
    const struct sd_switch_record *record = bytes;
    struct params params = start_event(SCAP_SWITCH_ENTER, room, event);
    put_64(&params, record->next_tid);
    put_64(&params, record->memory.major_faults);
    put_64(&params, record->memory.minor_faults);
    put_32(&params, record->memory.size_kb);
    put_32(&params, record->memory.rss_kb);
    put_32(&params, record->memory.swap_kb);
    finish_params(&params, event);
}

static void decode_signal(const void *bytes, uint8_t *room, struct scap_event *event)
{
    const struct sd_signal_record *record = bytes;
    struct params params = start_event(SCAP_SIGNALDELIVER_ENTER, room, event);
    put_64(&params, record->sender_pid);
    put_64(&params, record->header.tid);
    put_8(&params, record->signal);
    finish_params(&params, event);
}

static void decode_thread_exit(const void *bytes, uint8_t *room, struct scap_event *event)
{
    const struct sd_thread_exit_record *record = bytes;
    uint32_t code = record->status >> 8 & 0xff, signal = record->status & 0x7f;
    bool dumped_core = record->status & 0x80;
    struct params params = start_event(SCAP_PROCEXIT_ENTER, room, event);
    put_64(&params, record->status);
    put_64(&params, code);
    put_8(&params, signal);
    put_8(&params, dumped_core);
    put_64(&params, record->reaper_tid);
    finish_params(&params, event);
}

static void decode_page_fault(const void *bytes, uint8_t *room, struct scap_event *event)
{
    const struct sd_page_fault_record *record = bytes;
    uint32_t error = (uint32_t)record->error;
    struct params params = start_event(SCAP_PAGE_FAULT_ENTER, room, event);
    put_64(&params, record->address);
    put_64(&params, record->ip);
    put_32(&params, pf_flags(error));
    const struct params format = params;
    put_nonzero_32(&params, other_pf_flags(error));
    drop_empty_params(&params, &format);
    finish_params(&params, event);
}

static void decode_rename(const void *bytes, uint8_t *room, struct scap_event *event)
{
    const struct sd_rename_record *record = bytes;
    struct params params = start_event(SCAP_SYSDIGEVENT_ENTER, room, event);
    put_32(&params, RENAME_NOTE);
    put_64(&params, 0);
    put_up_to(&params, append_text(params.cursor, record->name, sizeof record->name));
    finish_params(&params, event);
    event->flags = SCAP_EVENT_STATE_ONLY;
}

static const struct {
    void (*decode)(const void *record, uint8_t *room, struct scap_event *event);
    size_t size;
} other_records[SD_RECORD_KIND_COUNT] = {
    [SD_RECORD_SWITCH] = {decode_switch, sizeof(struct sd_switch_record)},
    [SD_RECORD_SIGNAL] = {decode_signal, sizeof(struct sd_signal_record)},
    [SD_RECORD_THREAD_EXIT] = {decode_thread_exit, sizeof(struct sd_thread_exit_record)},
    [SD_RECORD_PAGE_FAULT] = {decode_page_fault, sizeof(struct sd_page_fault_record)},
    [SD_RECORD_RENAME] = {decode_rename, sizeof(struct sd_rename_record)},
};

static __attribute__((noinline)) bool decode_other(const struct sd_record *record, uint8_t *room,
                                                   struct scap_event *event)
{
    unsigned kind = record->kind;
    if (kind <= SD_RECORD_EXIT || kind >= SD_RECORD_KIND_COUNT || record->size < other_records[kind].size)
        return false;
    other_records[kind].decode(record, room, event);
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

void scap_make_drop(uint64_t count, uint8_t *room, struct scap_event *event)
{
    struct params params = start_event(SCAP_DROP_ENTER, room, event);
    put_32(&params, 1); /* the ratio of a tracer that samples: we keep one in one */
    put_64(&params, count);
    finish_params(&params, event);
}

void scap_make_procinfo(uint64_t user_ns, uint64_t system_ns, uint8_t *room, struct scap_event *event)
{
    struct params params = start_event(SCAP_PROCINFO_ENTER, room, event);
    put_64(&params, user_ns);
    put_64(&params, system_ns);
    finish_params(&params, event);
}
