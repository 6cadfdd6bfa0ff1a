#include "key_set.h"

#include <sinsp/top.h>

#include <stdlib.h>

#define FIRST_SLOT_COUNT 256

/* Empty when `size` is 0. */
struct key_slot {
    size_t offset;
    uint32_t size;
    uint32_t hash;
    uint32_t number;
};

static key_word word_at(const char *bytes)
{
    key_word word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static uint32_t hash_key(const struct sinsp_text *key)
{
    uint64_t hash = key->size;
    for (size_t at = 0; at < key->size; at += sizeof(key_word)) {
        hash = (hash ^ word_at(key->data + at)) * 0x9e3779b97f4a7c15ULL;
        hash ^= hash >> 32;
    }
    return (uint32_t)hash;
}

static bool slot_holds(const struct key_set *set, const struct key_slot *slot, const struct sinsp_text *key)
{
    if (slot->size != key->size)
        return false;
    const char *stored = set->bytes.data + slot->offset;
    for (size_t at = 0; at < key->size; at += sizeof(key_word)) {
        if (word_at(stored + at) != word_at(key->data + at))
            return false;
    }
    return true;
}

uint32_t key_set_find(const struct key_set *set, const struct sinsp_text *key)
{
    if (set->count == 0)
        return KEY_SET_ABSENT;
    uint32_t hash = hash_key(key), mask = set->slot_count - 1;
    for (uint32_t at = hash & mask; set->slots[at].size; at = (at + 1) & mask) {
        const struct key_slot *slot = &set->slots[at];
        if (slot->hash == hash && slot_holds(set, slot, key))
            return slot->number;
    }
    return KEY_SET_ABSENT;
}

static void place(struct key_slot *slots, uint32_t slot_count, struct key_slot slot)
{
    uint32_t mask = slot_count - 1, at = slot.hash & mask;
    while (slots[at].size)
        at = (at + 1) & mask;
    slots[at] = slot;
}

static bool grow(struct key_set *set)
{
    uint32_t slot_count = set->slot_count ? set->slot_count * 2 : FIRST_SLOT_COUNT;
    struct key_slot *slots = calloc(slot_count, sizeof *slots);
    if (!slots)
        return false;
    for (uint32_t i = 0; i < set->slot_count; i++) {
        if (set->slots[i].size)
            place(slots, slot_count, set->slots[i]);
    }
    free(set->slots);
    set->slots = slots;
    set->slot_count = slot_count;
    return true;
}

uint32_t key_set_add(struct key_set *set, const struct sinsp_text *key)
{
    if (set->count == SINSP_TOP_ENTRY_LIMIT)
        return KEY_SET_ABSENT;
    if (set->count * 2 >= set->slot_count && !grow(set))
        return KEY_SET_ABSENT;
    struct key_slot slot = {set->bytes.size, (uint32_t)key->size, hash_key(key), set->count};
    sinsp_text_append(&set->bytes, key->data, key->size);
    if (set->bytes.failed)
        return KEY_SET_ABSENT;
    place(set->slots, set->slot_count, slot);
    return set->count++;
}

void key_set_clear(struct key_set *set)
{
    if (set->count)
        memset(set->slots, 0, set->slot_count * sizeof *set->slots);
    set->count = 0;
    set->bytes.size = 0;
    set->bytes.failed = false;
}

void key_set_free(struct key_set *set)
{
    free(set->slots);
    sinsp_text_free(&set->bytes);
}
