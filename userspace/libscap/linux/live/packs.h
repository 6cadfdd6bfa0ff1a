/* Hands on, undecoded, the calls that will only be kept in memory. scap/clip.h has the reader's view. */
#ifndef SCAP_LIVE_PACKS_H
#define SCAP_LIVE_PACKS_H

#include "linux/decode/decode.h"

struct packing {
    bool is_on;
    uint64_t quick_ns[SD_NUMBER_LIMIT]; /* by native slot: a call that takes less is packed */
};

/* As scap_pack_calls(). */
void packing_choose(struct packing *packing, const uint64_t *quick_ns);

/* A run of one ring's records. */
struct stretch {
    const uint8_t *first;
    uintptr_t stop, head; /* no record starts at the one, or ends past the other */
    uint64_t horizon, wall_offset;
};

/*
 * Makes a pack, in the room of a batch, of the calls that the stretch starts with. It sets the event's type,
 * flags, thread and parameters. Gives the bytes that it took, or 0, and adds to `*count` all of their events
 * but one. A pack stands where its first call would, and runs on past the records of other rings.
 */
size_t packing_take(const struct packing *packing, const struct stretch *stretch, uint8_t *room,
                    struct scap_event *event, uint64_t *count);

#endif
