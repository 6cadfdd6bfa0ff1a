#include "environment.h"
#include "linux/decode/decode.h"
#include "linux/decode/items.h"
#include "linux/proc/proc.h"

static const struct sd_item *cut_environment(const struct sd_record *record)
{
    if (record->slot >= SD_SLOT_COUNT || record->size < sizeof(struct sd_call_record) ||
        record->size > SD_RECORD_BASE_LIMIT)
        return NULL;
    const struct sd_call_record *call = (const struct sd_call_record *)record;
    unsigned role = scap_plans[record->slot].role;
    if ((role != SD_ROLE_EXECVE && role != SD_ROLE_EXECVEAT) || call->values[SD_RESULT] != 0)
        return NULL;
    for (struct items items = items_of(call); has_items(&items); take_item(&items)) {
        if (((const struct sd_item *)items.next)->kind == SD_ITEM_PROCESS) {
            const struct sd_item *environment = take_process(&items).environment;
            return environment->marks & SD_TRUNCATED ? environment : NULL;
        }
    }
    return NULL;
}

const struct sd_record *environment_complete(void *room, const struct sd_record *record)
{
    const struct sd_item *cut = cut_environment(record);
    if (!cut)
        return record;
    size_t before = (size_t)((const uint8_t *)cut - (const uint8_t *)record);
    size_t after = before + SD_ITEM_SPAN(cut->size);
    struct sd_item *whole = (struct sd_item *)((uint8_t *)room + before);
    size_t size =
        proc_environment(&(struct proc_scope){0}, record->tid, (char *)(whole + 1), ENVIRONMENT_LIMIT);

    /* The process may have gone, or called exec again. */
    size_t expected = cut->total < ENVIRONMENT_LIMIT ? cut->total : ENVIRONMENT_LIMIT;
    if (size != expected || size < cut->size || memcmp(whole + 1, cut + 1, cut->size) != 0)
        return record;
    *whole =
        (struct sd_item){(uint16_t)size, SD_ITEM_BYTES, size < cut->total ? SD_TRUNCATED : 0, cut->total};
    uint8_t *rest = (uint8_t *)whole + SD_ITEM_SPAN(whole->size);
    memcpy(rest, (const uint8_t *)record + after, record->size - after);
    struct sd_record *copy = memcpy(room, record, before);
    copy->size = (uint32_t)(before + SD_ITEM_SPAN(whole->size) + record->size - after);
    return copy;
}
