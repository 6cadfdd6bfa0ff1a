/*
 * The reader's side of the rings, merged by time.
 *
 * Work goes in rounds. A round fixes a time, its horizon, then reads every ring's head, and gives the records
 * stamped up to the horizon. Whatever a thread wrote before such a record is already published, on whichever
 * CPU, so its records are never reordered. Later ones wait for the next round.
 */
#ifndef SCAP_LIVE_RINGS_H
#define SCAP_LIVE_RINGS_H

#include "driver.h"
#include "packs.h"
#include "uring.h"

#include <scap/scap.h>

struct ring_reader {
    struct sd_ring *ring;
    uint64_t tail, head; /* how far we have read; the ring's head when the round began */
    uint64_t released;   /* the tail that the kernel side knows */
    uint64_t malformed;
};

struct rings {
    struct ring_reader *readers;
    struct scap_cpu_stats *stats;
    uint32_t count, size;

    /*
     * A tournament: node n holds the greater turn of nodes 2n and 2n + 1, and the rings are the leaves. Its
     * paths have one length and no branch to mispredict, so many rings cost little more than two.
     */
    uint64_t *turns;
    size_t first_leaf;
    uint64_t horizon;
    uint64_t latest; /* no event is given an earlier time than this */
    uint64_t wall_offset;

    struct uring_names uring_names;
    uint8_t *room; /* for the parameters of one batch */
    /* If set, it may put a record of its own in place of an exit, to last until it is called again. */
    const struct sd_record *(*amend)(void *context, const struct sd_record *record);
    void *amend_context;
    struct packing packing;
};

/* False if out of memory. rings_free() is safe either way. */
bool rings_init(struct rings *rings, const struct ring_memory *memory);
void rings_free(struct rings *rings);

/* `horizon` must have passed. Returns how many more records are known to be lost than at the last call. */
uint64_t rings_begin_round(struct rings *rings, uint64_t horizon, uint64_t wall_offset);
/* The round's next events, whose bytes live until the next call. 0 once the round is over. */
size_t rings_drain(struct rings *rings, struct scap_event *events, size_t capacity);

/* Asks for a wake-up when a ring has filled a little. False if one already has. */
bool rings_ask_for_wake_up(struct rings *rings);

#endif
