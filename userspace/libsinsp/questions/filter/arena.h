/* Memory that is handed out in small pieces and freed all at once. Start with all zero. */
#ifndef SINSP_QUESTIONS_FILTER_ARENA_H
#define SINSP_QUESTIONS_FILTER_ARENA_H

#include <scap/base.h>

struct arena {
    struct arena_block *newest;
    size_t used; /* by all pieces */
};

/* These give NULL when memory runs out. The memory is zeroed, and a copy has a NUL after it. */
void *arena_take(struct arena *arena, size_t size);
char *arena_copy(struct arena *arena, struct scap_bytes bytes);

/* The array, moved if need be, with room for one more item. `count` must have grown only by this call. */
void *arena_extend(struct arena *arena, void *items, size_t count, size_t item_size);

/* Leaves it empty and usable. */
void arena_free(struct arena *arena);

#endif
