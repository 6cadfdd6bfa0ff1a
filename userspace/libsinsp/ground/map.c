#include "ground/map.h"

#include "ground/bytes.h"

#include <stdlib.h>

#define FIRST_CAPACITY 8
#define CAPACITY_LIMIT (1u << 28)

static size_t capacity_of(const void *entries, uint32_t mask)
{
    return entries ? (size_t)mask + 1 : 0;
}

static size_t next_capacity(const void *entries, uint32_t mask)
{
    return entries ? 2 * capacity_of(entries, mask) : FIRST_CAPACITY;
}

/* Whether the entry at `at`, whose search starts at `home`, can still be found if it moves back to `hole`. */
static bool may_fill_hole(uint32_t hole, uint32_t at, uint32_t home, uint32_t mask)
{
    return ((at - home) & mask) >= ((at - hole) & mask);
}

bool id_map_grow(struct id_map *map)
{
    size_t capacity = next_capacity(map->entries, map->mask);
    struct id_map resized = {NULL, (uint32_t)capacity - 1, map->count};
    if (capacity > CAPACITY_LIMIT || !(resized.entries = calloc(capacity, sizeof *resized.entries)))
        return false;
    const struct id_entry *entry;
    for (size_t cursor = 0; (entry = id_map_next(map, &cursor));)
        *id_map_seek(&resized, entry->key) = *entry;
    free(map->entries);
    *map = resized;
    return true;
}

bool id_map_put(struct id_map *map, int64_t key, void *value)
{
    if (!id_map_has_room(map) && !id_map_get(map, key) && !id_map_grow(map))
        return false;
    id_map_swap(map, key, value);
    return true;
}

void *id_map_remove(struct id_map *map, int64_t key)
{
    const struct id_entry *entry = map->entries ? id_map_seek(map, key) : NULL;
    if (!entry || !entry->value)
        return NULL;
    void *value = entry->value;
    uint32_t hole = (uint32_t)(entry - map->entries);
    for (uint32_t at = (hole + 1) & map->mask; map->entries[at].value; at = (at + 1) & map->mask) {
        if (may_fill_hole(hole, at, id_hash(map->entries[at].key), map->mask)) {
            map->entries[hole] = map->entries[at];
            hole = at;
        }
    }
    map->entries[hole].value = NULL;
    map->count--;
    return value;
}

struct id_entry *id_map_next(const struct id_map *map, size_t *cursor)
{
    while (*cursor < capacity_of(map->entries, map->mask)) {
        struct id_entry *entry = &map->entries[(*cursor)++];
        if (entry->value)
            return entry;
    }
    return NULL;
}

static int compare_keys(const void *left, const void *right)
{
    const struct id_entry *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

struct id_entry *id_map_sorted(const struct id_map *map)
{
    struct id_entry *sorted = calloc((size_t)map->count + 1, sizeof *sorted);
    if (!sorted)
        return NULL;
    const struct id_entry *entry;
    for (size_t cursor = 0, count = 0; (entry = id_map_next(map, &cursor));)
        sorted[count++] = *entry;
    qsort(sorted, map->count, sizeof *sorted, compare_keys);
    return sorted;
}

bool id_map_copy(struct id_map *copy, const struct id_map *map)
{
    *copy = (struct id_map){0};
    if (!map->count)
        return true;
    struct id_entry *entries = malloc(id_map_bytes(map));
    if (!entries)
        return false;
    memcpy(entries, map->entries, id_map_bytes(map));
    *copy = (struct id_map){entries, map->mask, map->count};
    return true;
}

size_t id_map_bytes(const struct id_map *map)
{
    return capacity_of(map->entries, map->mask) * sizeof *map->entries;
}

void id_map_free(struct id_map *map)
{
    free(map->entries);
    *map = (struct id_map){0};
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
    return hash ^ hash >> 32;
}

uint64_t text_hash(struct scap_bytes text)
{
    uint64_t hash = text.size, word = 0;
    if (text.size < sizeof word) {
        for (size_t at = 0; at < text.size; at++)
            word = word << 8 | (uint8_t)text.data[at];
        return mix(hash << 56, word);
    }
    for (size_t at = 0; at + sizeof word < text.size; at += sizeof word) {
        memcpy(&word, text.data + at, sizeof word);
        hash = mix(hash, word);
    }
    memcpy(&word, text.data + text.size - sizeof word, sizeof word);
    return mix(mix(hash, word), 0);
}

static struct text_entry *text_map_seek(const struct text_map *map, struct scap_bytes key, uint64_t hash)
{
    for (uint32_t at = (uint32_t)hash & map->mask;; at = (at + 1) & map->mask) {
        struct text_entry *entry = &map->entries[at];
        if (!entry->value || (entry->hash == hash && bytes_equal(entry->key, key)))
            return entry;
    }
}

void *text_map_get(const struct text_map *map, struct scap_bytes key)
{
    return map->entries ? text_map_seek(map, key, text_hash(key))->value : NULL;
}

static bool text_map_grow(struct text_map *map)
{
    size_t capacity = next_capacity(map->entries, map->mask);
    struct text_map resized = {NULL, (uint32_t)capacity - 1, map->count};
    if (capacity > CAPACITY_LIMIT || !(resized.entries = calloc(capacity, sizeof *resized.entries)))
        return false;
    const struct text_entry *entry;
    for (size_t cursor = 0; (entry = text_map_next(map, &cursor));)
        *text_map_seek(&resized, entry->key, entry->hash) = *entry;
    free(map->entries);
    *map = resized;
    return true;
}

bool text_map_put(struct text_map *map, struct scap_bytes key, void *value)
{
    uint64_t hash = text_hash(key);
    if (!map->entries || !text_map_seek(map, key, hash)->value) {
        bool has_room = map->entries && map->count < (map->mask + 1) / 2;
        if (!has_room && !text_map_grow(map))
            return false;
        map->count++;
    }
    *text_map_seek(map, key, hash) = (struct text_entry){key, value, hash};
    return true;
}

void *text_map_remove(struct text_map *map, struct scap_bytes key)
{
    struct text_entry *entry = map->entries ? text_map_seek(map, key, text_hash(key)) : NULL;
    if (!entry || !entry->value)
        return NULL;
    void *value = entry->value;
    uint32_t hole = (uint32_t)(entry - map->entries);
    for (uint32_t at = (hole + 1) & map->mask; map->entries[at].value; at = (at + 1) & map->mask) {
        if (may_fill_hole(hole, at, (uint32_t)map->entries[at].hash, map->mask)) {
            map->entries[hole] = map->entries[at];
            hole = at;
        }
    }
    map->entries[hole].value = NULL;
    map->count--;
    return value;
}

struct text_entry *text_map_next(const struct text_map *map, size_t *cursor)
{
    while (*cursor < capacity_of(map->entries, map->mask)) {
        struct text_entry *entry = &map->entries[(*cursor)++];
        if (entry->value)
            return entry;
    }
    return NULL;
}

void text_map_free(struct text_map *map)
{
    free(map->entries);
    *map = (struct text_map){0};
}
