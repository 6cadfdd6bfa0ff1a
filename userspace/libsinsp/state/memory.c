#include "state/memory.h"

#include <stdlib.h>

/* Precedes each block. Nothing in the tables needs a stricter alignment. */
typedef uint64_t block_size;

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

void *state_alloc(struct sinsp *sinsp, size_t size)
{
    block_size *block = malloc(sizeof *block + size);
    if (!block) {
        state_ran_out(sinsp);
        return NULL;
    }
    *block = sizeof *block + size;
    count(sinsp, (size_t)*block);
    return block + 1;
}

void state_free(struct sinsp *sinsp, void *memory)
{
    if (!memory)
        return;
    block_size *block = (block_size *)memory - 1;
    sinsp->state_bytes -= (size_t)*block;
    free(block);
}

bool state_map_grow(struct sinsp *sinsp, struct id_map *map)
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
