/* Any bytes as a ring's record: the decoder stays within the record and its room, and its event is well
 * formed. */
#include <scap/lists.h>
#include <scap/schema.h>

#include <stdlib.h>

#include "linux/decode/decode.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool holds)
{
    if (!holds)
        abort();
}

static void check_list(unsigned name_id, struct scap_bytes list)
{
    struct scap_passed_descriptor descriptor;
    struct scap_message message;
    while (name_id == SCAP_P_passed && list.size)
        require(scap_next_descriptor(&list, &descriptor));
    while (name_id == SCAP_P_messages && list.size)
        require(scap_next_message(&list, &message));
}

static void check_event(const struct scap_event *event)
{
    const struct scap_type_info *info = scap_type_info(event->type);
    require(info && (info->flags & SCAP_TYPE_LIVE));
    require(event->param_count >= info->format_param_count && event->param_count <= info->param_count);
    size_t size = event->param_count * sizeof(uint16_t);
    for (unsigned i = 0; i < event->param_count; i++) {
        struct scap_bytes value = scap_event_param(event, i);
        require(!value.size || !info->params[i].size || value.size == info->params[i].size);
        check_list(info->params[i].name_id, value);
        size += value.size;
    }
    require(size == event->params_size);
}

/* The readers of lists meet whatever a file holds. */
static void read_as_lists(const uint8_t *data, size_t size)
{
    struct scap_passed_descriptor descriptor;
    struct scap_message message;
    const char *end = (const char *)data + size;
    for (struct scap_bytes list = {(const char *)data, size}; scap_next_descriptor(&list, &descriptor);)
        require(!descriptor.path.size || descriptor.path.data + descriptor.path.size <= end);
    for (struct scap_bytes list = {(const char *)data, size}; scap_next_message(&list, &message);)
        require(!message.tuple.size || message.tuple.data + message.tuple.size <= end);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_as_lists(data, size);
    size &= ~(size_t)7;
    if (size < sizeof(struct sd_record))
        return 0;
    struct sd_record *record = malloc(size);
    uint8_t *room = malloc(SCAP_DECODE_ROOM(size));
    require(record && room);
    memcpy(record, data, size);
    record->size = (uint32_t)size;

    /* The items are the hard part to find, so each input is tried as the records of several calls. */
    for (int i = 0; i < 16; i++) {
        struct scap_event event;
        if (scap_decode_record(record, room, &event))
            check_event(&event);
        record->kind = i % 2 ? SD_RECORD_EXIT : SD_RECORD_ENTER;
        record->slot = (uint16_t)((record->slot + 1U) % SD_SLOT_COUNT);
    }
    free(room);
    free(record);
    return 0;
}
