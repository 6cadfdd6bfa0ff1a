/* The names that a JIT compiler writes to /tmp/perf-PID.map. Start with all zero. */
#ifndef SINSP_MODEL_STACKS_JIT_MAP_H
#define SINSP_MODEL_STACKS_JIT_MAP_H

#include "model/state/thread.h"

#include <sinsp/text.h>

struct jit_map {
    struct sinsp_text text;  /* the whole lines that have been read */
    struct sinsp_text links; /* an array, which chains the functions in each block of addresses */
    struct id_map blocks;    /* the newest link of each */
};

/* Both read what has been added to the file, as long as the map takes less than `room` bytes. */
void jit_map_read(struct jit_map *map, int fd, size_t file_size, size_t room);
void jit_map_update(struct jit_map *map, const struct sinsp_thread *thread, size_t room);
/* No value if it has no such function. An address that is used again has its latest name. */
struct scap_bytes jit_map_find(const struct jit_map *map, uint64_t address);
size_t jit_map_bytes(const struct jit_map *map);
void jit_map_free(struct jit_map *map);

#endif
