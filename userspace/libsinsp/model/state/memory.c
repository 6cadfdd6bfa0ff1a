#include "model/state/memory.h"

#include <stdlib.h>

/* Precedes each block. Nothing in the tables needs a stricter alignment. */
typedef uint64_t block_size;

/* With spares and their rounded sizes, the sanitizer would miss faults. */
#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define SPARE_COUNT_LIMIT 0
#endif
#endif
#if defined(__SANITIZE_ADDRESS__) && !defined(SPARE_COUNT_LIMIT)
#define SPARE_COUNT_LIMIT 0
#endif
#ifndef SPARE_COUNT_LIMIT
#define SPARE_COUNT_LIMIT 1024
#endif

static void count(struct sinsp *sinsp, size_t size)
{
    sinsp->state_bytes += size;
    if (state_is_full(sinsp))
        interrupt_stream(sinsp);
}

void state_ran_out(struct sinsp *sinsp)
{
    sinsp->out_of_memory = true;
    interrupt_stream(sinsp);
}

/* A spare block's first bytes link it to the next. */
static void **spares_of(struct sinsp *sinsp, size_t size)
{
    return &sinsp->spares.first[size / SPARE_STEP];
}

void *state_alloc(struct sinsp *sinsp, size_t size)
{
    size += sizeof(block_size);
    if (SPARE_COUNT_LIMIT)
        size = (size + SPARE_STEP - 1) / SPARE_STEP * SPARE_STEP;
    block_size *block = size < SPARE_SIZE_LIMIT ? *spares_of(sinsp, size) : NULL;
    if (block) {
        memcpy(spares_of(sinsp, size), block, sizeof(void *));
        sinsp->spares.count--;
    } else if (!(block = malloc(size))) {
        state_ran_out(sinsp);
        return NULL;
    }
    *block = size;
    count(sinsp, size);
    return block + 1;
}

void state_free(struct sinsp *sinsp, void *memory)
{
    if (!memory)
        return;
    block_size *block = (block_size *)memory - 1;
    size_t size = (size_t)*block;
    sinsp->state_bytes -= size;
    if (size >= SPARE_SIZE_LIMIT || sinsp->spares.count == SPARE_COUNT_LIMIT) {
        free(block);
        return;
    }
    memcpy(block, spares_of(sinsp, size), sizeof(void *));
    *spares_of(sinsp, size) = block;
    sinsp->spares.count++;
}

void state_free_spares(struct sinsp *sinsp)
{
    for (size_t size = 0; size < SPARE_SIZE_LIMIT; size += SPARE_STEP) {
        for (void *block; (block = *spares_of(sinsp, size)); free(block))
            memcpy(spares_of(sinsp, size), block, sizeof(void *));
    }
    sinsp->spares.count = 0;
}

__attribute__((noinline)) bool state_map_grow(struct sinsp *sinsp, struct id_map *map)
{
    size_t before = id_map_bytes(map);
    if (!id_map_grow(map)) {
        state_ran_out(sinsp);
        return false;
    }
    count(sinsp, id_map_bytes(map) - before);
    return true;
}

bool state_map_put(struct sinsp *sinsp, struct id_map *map, int64_t key, void *value)
{
    return (id_map_has_room(map) || state_map_grow(sinsp, map)) && id_map_put(map, key, value);
}

bool state_map_copy(struct sinsp *sinsp, struct id_map *copy, const struct id_map *map)
{
    if (!id_map_copy(copy, map)) {
        state_ran_out(sinsp);
        return false;
    }
    count(sinsp, id_map_bytes(copy));
    return true;
}

void state_map_free(struct sinsp *sinsp, struct id_map *map)
{
    sinsp->state_bytes -= id_map_bytes(map);
    id_map_free(map);
}

struct scap_bytes store_text(char **room, struct scap_bytes text)
{
    char *copy = *room;
    if (text.size)
        memcpy(copy, text.data, text.size);
    copy[text.size] = '\0';
    *room += text.size + 1;
    return (struct scap_bytes){copy, text.size};
}

struct scap_bytes store_list(char **room, struct scap_bytes list)
{
    struct scap_bytes copy = store_text(room, list);
    if (copy.size && copy.data[copy.size - 1])
        copy.size++;
    return copy;
}
