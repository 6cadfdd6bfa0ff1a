/* Memory for state. It is counted, so that no file can make the tables grow without end. */
#ifndef SINSP_MODEL_STATE_MEMORY_H
#define SINSP_MODEL_STATE_MEMORY_H

#include "model/handle.h"

#define STATE_LIMIT_MIB 512

static inline bool state_is_full(const struct sinsp *sinsp)
{
    return sinsp->state_bytes > (size_t)STATE_LIMIT_MIB << 20;
}

/* Not zeroed. A failure gives NULL, and ends the stream with an error after this event. */
void *state_alloc(struct sinsp *sinsp, size_t size);
void state_free(struct sinsp *sinsp, void *memory);
void state_free_spares(struct sinsp *sinsp);
void state_ran_out(struct sinsp *sinsp);

/* id_map_grow(), id_map_put(), id_map_copy() and id_map_free(), counted. */
bool state_map_grow(struct sinsp *sinsp, struct id_map *map);
bool state_map_put(struct sinsp *sinsp, struct id_map *map, int64_t key, void *value);
bool state_map_copy(struct sinsp *sinsp, struct id_map *copy, const struct id_map *map);
void state_map_free(struct sinsp *sinsp, struct id_map *map);

/* Copies the text and a NUL to `*room`, which it moves on. The copy always has a value. */
struct scap_bytes store_text(char **room, struct scap_bytes text);
/* The same for items that each end in a NUL, of which the last may lack its own. */
struct scap_bytes store_list(char **room, struct scap_bytes list);

#endif
