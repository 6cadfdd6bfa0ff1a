#include "questions/filter/arena.h"

#include <stdlib.h>
#include <string.h>

#define SMALLEST_BLOCK 2048
#define LARGEST_BLOCK (256 * (size_t)1024)

struct arena_block {
    struct arena_block *older;
    size_t used, capacity; /* in words */
    uint64_t words[];
};

static struct arena_block *add_block(struct arena *arena, size_t size)
{
    size_t room = SMALLEST_BLOCK + (arena->used < LARGEST_BLOCK ? arena->used : LARGEST_BLOCK);
    if (room < size)
        room = size;
    struct arena_block *block = calloc(1, sizeof *block + room);
    if (!block)
        return NULL;
    block->older = arena->newest;
    block->capacity = room / sizeof(uint64_t);
    arena->newest = block;
    return block;
}

void *arena_take(struct arena *arena, size_t size)
{
    size_t words = (size + sizeof(uint64_t) - 1) / sizeof(uint64_t);
    struct arena_block *block = arena->newest;
    if (!block || block->capacity - block->used < words)
        block = add_block(arena, words * sizeof(uint64_t));
    if (!block)
        return NULL;
    void *piece = block->words + block->used;
    block->used += words;
    arena->used += words * sizeof(uint64_t);
    return piece;
}

char *arena_copy(struct arena *arena, struct scap_bytes bytes)
{
    char *copy = arena_take(arena, bytes.size + 1);
    if (copy && bytes.size)
        memcpy(copy, bytes.data, bytes.size);
    return copy;
}

void *arena_extend(struct arena *arena, void *items, size_t count, size_t item_size)
{
    /* The capacity is the count rounded up to a power of two, so it need not be stored. */
    if (count & (count - 1))
        return items;
    void *moved = arena_take(arena, (count ? 2 * count : 1) * item_size);
    if (moved && count)
        memcpy(moved, items, count * item_size);
    return moved;
}

void arena_free(struct arena *arena)
{
    while (arena->newest) {
        struct arena_block *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
    arena->used = 0;
}
