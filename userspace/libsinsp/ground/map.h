/*
 * Hash maps from integers and from byte strings to pointers. Start one with all zero. A value is never NULL.
 * The order of a walk is arbitrary but repeatable, and a map must not gain or lose keys during one.
 */
#ifndef SINSP_GROUND_MAP_H
#define SINSP_GROUND_MAP_H

#include <scap/base.h>

struct id_entry {
    int64_t key;
    void *value;
};

struct id_map {
    struct id_entry *entries;
    uint32_t mask; /* the capacity less one */
    uint32_t count;
};

static inline uint32_t id_hash(int64_t key)
{
    return (uint32_t)(((uint64_t)key * 0x9e3779b97f4a7c15ULL) >> 36);
}

/* The key's entry, or the free one where it belongs. The map must have entries. */
static inline struct id_entry *id_map_seek(const struct id_map *map, int64_t key)
{
    uint32_t at = id_hash(key) & map->mask;
    while (map->entries[at].key != key && map->entries[at].value)
        at = (at + 1) & map->mask;
    return &map->entries[at];
}

static inline void *id_map_get(const struct id_map *map, int64_t key)
{
    return map->entries ? id_map_seek(map, key)->value : NULL;
}

/* Half stays free, which keeps searches short. */
static inline bool id_map_has_room(const struct id_map *map)
{
    return map->count < (map->mask + 1) / 2;
}

/* Adds or replaces in a map that has room, and gives the value that the key had, or NULL. */
static inline void *id_map_swap(struct id_map *map, int64_t key, void *value)
{
    struct id_entry *entry = id_map_seek(map, key);
    void *replaced = entry->value;
    map->count += !replaced;
    *entry = (struct id_entry){key, value};
    return replaced;
}

bool id_map_grow(struct id_map *map);
/* Adds or replaces. False if memory ran out, which replacing never does. */
bool id_map_put(struct id_map *map, int64_t key, void *value);
/* Gives the value that the key had, or NULL. */
void *id_map_remove(struct id_map *map, int64_t key);
/* A walk: start `cursor` at 0, and stop at NULL. */
struct id_entry *id_map_next(const struct id_map *map, size_t *cursor);
/* `count` entries by rising key, for the caller to free. NULL if memory ran out. */
struct id_entry *id_map_sorted(const struct id_map *map);
bool id_map_copy(struct id_map *copy, const struct id_map *map);
size_t id_map_bytes(const struct id_map *map);
/* Leaves the map empty and usable. The values are the caller's. */
void id_map_free(struct id_map *map);

struct text_entry {
    struct scap_bytes key; /* borrowed: it usually lies in the value */
    void *value;
    uint64_t hash;
};

struct text_map {
    struct text_entry *entries;
    uint32_t mask;
    uint32_t count;
};

uint64_t text_hash(struct scap_bytes text);

/* As for id_map. The map keeps the pointer to a key's bytes, and does not copy them. */
void *text_map_get(const struct text_map *map, struct scap_bytes key);
bool text_map_put(struct text_map *map, struct scap_bytes key, void *value);
void *text_map_remove(struct text_map *map, struct scap_bytes key);
struct text_entry *text_map_next(const struct text_map *map, size_t *cursor);
void text_map_free(struct text_map *map);

#endif
