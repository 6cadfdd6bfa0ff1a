#include "rings.h"
#include "cpu_records.h"
#include "linux/decode/decode.h"
#include "sum_records.h"

#include <stdlib.h>

#define BATCH_ROOM (64U << 10) /* a batch's parameters stay in the cache */
/* The kernel side reads `tail` for every record, so it is written seldom. */
#define RELEASE_STEP (16U << 10)
#define WATERMARK_MAX (512U << 10) /* enough to make a wake-up cheap */
#define CACHE_LINE 64

/*
 * A turn is a ring's key in the merge, and the greatest goes first. Its high bits are the age of the ring's
 * next record at the horizon, plus one; they hold up to 13 days. Its low bits are the ring's number,
 * inverted.
 */
#define RING_BITS 14
#define LAST_RING ((1U << RING_BITS) - 1)
#define NO_TURN 0

bool rings_init(struct rings *rings, const struct ring_memory *memory)
{
    size_t first_leaf = 1;
    while (first_leaf < memory->count)
        first_leaf *= 2;
    *rings = (struct rings){
        .readers = calloc(memory->count, sizeof *rings->readers),
        .stats = calloc(memory->count, sizeof *rings->stats),
        .turns = calloc(2 * first_leaf, sizeof *rings->turns),
        .first_leaf = first_leaf,
        .room = malloc(BATCH_ROOM + SCAP_DECODE_ROOM(SD_RING_SLACK)),
        .count = memory->count,
        .size = memory->size,
    };
    if (!rings->readers || !rings->stats || !rings->turns || !rings->room || memory->count > LAST_RING)
        return false;
    for (size_t cpu = 0; cpu < memory->count; cpu++)
        rings->readers[cpu].ring = (struct sd_ring *)(memory->first + cpu * SD_RING_STRIDE(memory->size));
    return true;
}

void rings_free(struct rings *rings)
{
    free(rings->readers);
    free(rings->stats);
    free(rings->turns);
    free(rings->room);
    uring_names_free(&rings->uring_names);
}

static const struct sd_record *record_at(const struct rings *rings, const struct ring_reader *reader,
                                         uint64_t position)
{
    return (const struct sd_record *)(reader->ring->data + (position & (rings->size - 1)));
}

/* Pairs with the test of `tail` in sd_reserve(): we have finished reading what it may now overwrite. */
static void release(struct ring_reader *reader)
{
    __atomic_store_n(&reader->ring->tail, reader->tail, __ATOMIC_RELEASE);
    reader->released = reader->tail;
}

static uint64_t turn_of(const struct rings *rings, const struct ring_reader *reader, uint32_t cpu)
{
    if (reader->tail == reader->head)
        return NO_TURN;
    uint64_t time = record_at(rings, reader, reader->tail)->time;
    return time <= rings->horizon ? (rings->horizon - time + 1) << RING_BITS | (LAST_RING - cpu) : NO_TURN;
}

static uint64_t greater(uint64_t left, uint64_t right)
{
    return left > right ? left : right;
}

static uint64_t lesser(uint64_t left, uint64_t right)
{
    return left < right ? left : right;
}

static void set_turn(struct rings *rings, uint32_t cpu, uint64_t turn)
{
    uint64_t *turns = rings->turns;
    for (size_t node = rings->first_leaf + cpu; node > 1; node /= 2) {
        turns[node] = turn;
        turn = greater(turn, turns[node ^ 1]);
    }
    turns[1] = turn;
}

/* The time of the oldest record in any other ring, up to which this ring can be drained without a merge. */
static uint64_t end_of_turn(const struct rings *rings, uint32_t cpu)
{
    uint64_t next = 1U << RING_BITS;
    for (size_t node = rings->first_leaf + cpu; node > 1; node /= 2)
        next = greater(next, rings->turns[node ^ 1]);
    return rings->horizon - ((next >> RING_BITS) - 1);
}

/*
 * Skips all that a ring holds. This is for damaged shared memory, where the next record's start is unknown.
 */
static void abandon_backlog(struct ring_reader *reader)
{
    reader->tail = reader->head & ~(uint64_t)7;
    reader->head = reader->tail;
    reader->malformed++;
    release(reader);
}

uint64_t rings_begin_round(struct rings *rings, uint64_t horizon, uint64_t wall_offset)
{
    uint64_t lost = 0;
    rings->horizon = horizon;
    rings->wall_offset = wall_offset;
    for (uint32_t cpu = 0; cpu < rings->count; cpu++) {
        struct ring_reader *reader = &rings->readers[cpu];
        uint64_t dropped = __atomic_load_n(&reader->ring->dropped, __ATOMIC_RELAXED) + reader->malformed;
        lost += dropped - rings->stats[cpu].dropped;
        rings->stats[cpu].dropped = dropped;
        /* Pairs with the releasing store in sd_commit(). */
        reader->head = __atomic_load_n(&reader->ring->head, __ATOMIC_ACQUIRE);
        if (reader->head - reader->tail > rings->size)
            abandon_backlog(reader);
        set_turn(rings, cpu, turn_of(rings, reader, cpu));
    }
    return lost;
}

/* The only event whose time goes back. It is hidden, since only the exit that follows has a use for it. */
static __attribute__((noinline)) bool decode_late_enter(const struct rings *rings,
                                                        const struct sd_record *record, uint8_t *room,
                                                        struct scap_event *event)
{
    if (record->kind != SD_RECORD_LATE_ENTER || record->size < sizeof(struct sd_call_record))
        return false;
    /* The record is ours until the tail has passed it. */
    struct sd_call_record *enter = (struct sd_call_record *)record;
    event->time = enter->values[SD_RESULT] + rings->wall_offset;
    enter->header.kind = SD_RECORD_ENTER;
    enter->values[SD_RESULT] = 0;
    if (!scap_decode_record(record, room, event))
        return false;
    event->flags |= SCAP_EVENT_STATE_ONLY;
    return true;
}

struct batch {
    struct scap_event *next, *end;
    uint8_t *room, *room_end;
};

static bool has_space(const struct batch *batch)
{
    return batch->next < batch->end && batch->room < batch->room_end;
}

/*
 * Takes one ring's records up to the time `until` or the end of its memory, and at least one. The loop keeps
 * its state in locals.
 */
static inline __attribute__((always_inline)) void
drain_ring(struct rings *rings, uint32_t cpu, uint64_t until, struct batch *batch, bool amends, bool packs)
{
    struct ring_reader *reader = &rings->readers[cpu];
    const uint8_t *first = (const uint8_t *)record_at(rings, reader, reader->tail), *at = first;
    uintptr_t head = (uintptr_t)first + (reader->head - reader->tail);
    uintptr_t stop = lesser(head, (uintptr_t)reader->ring->data + rings->size);
    struct batch filling = *batch;
    for (;;) {
        const struct sd_record *record = (const struct sd_record *)at;
        size_t size = record->size, packed = 0;
        if (!SCAP_LIKELY(scap_is_record_size(size) && (uintptr_t)at + size <= head)) {
            abandon_backlog(reader);
            at = first;
            break;
        }
        if (amends && record->kind == SD_RECORD_EXIT)
            record = rings->amend(rings->amend_context, record);
        struct scap_event *event = filling.next;
        /*
         * A probe that was held up can publish a record after later ones were delivered. Time must not go
         * back.
         */
        rings->latest = greater(rings->latest, record->time);
        event->time = rings->latest + rings->wall_offset;
        event->cpu = (uint16_t)cpu;
        if (packs)
            packed = packing_take(&rings->packing,
                                  &(struct stretch){at, stop, head, rings->horizon, rings->wall_offset},
                                  filling.room, event, &rings->stats[cpu].delivered);
        at += packed ? packed : size;
        if (packed || SCAP_LIKELY(scap_decode_record(record, filling.room, event)) ||
            decode_late_enter(rings, record, filling.room, event) ||
            cpu_record_decode(rings, reader, record, filling.room, event) ||
            sum_record_decode(record, filling.room, event) ||
            uring_record_decode(&rings->uring_names, record, rings->wall_offset, filling.room, event)) {
            filling.room = (uint8_t *)event->params + event->params_size;
            filling.next++;
        } else if (record->kind != SD_RECORD_LATE_CPU_TIME && record->kind != SD_RECORD_URING_NAMES) {
            reader->malformed++;
        }
        if (!SCAP_LIKELY(filling.room < filling.room_end) || !SCAP_LIKELY((uintptr_t)at < stop) ||
            !SCAP_LIKELY(((const struct sd_record *)at)->time <= until) ||
            !SCAP_LIKELY(filling.next < filling.end))
            break;
    }
    /* Among many rings, the processor does not see that each is read in order. */
    for (size_t line = 1; line <= 4; line++)
        __builtin_prefetch(at + line * CACHE_LINE);
    rings->stats[cpu].delivered += (uint64_t)(filling.next - batch->next);
    reader->tail += (uint64_t)(at - first);
    *batch = filling;
}

__attribute__((flatten, noinline)) size_t rings_drain(struct rings *rings, struct scap_event *events,
                                                      size_t capacity)
{
    struct batch batch = {events, events + capacity, rings->room, rings->room + BATCH_ROOM};
    while (rings->turns[1] != NO_TURN && has_space(&batch)) {
        uint32_t cpu = ~rings->turns[1] & LAST_RING;
        struct ring_reader *reader = &rings->readers[cpu];
        if (SCAP_LIKELY(!rings->amend && !rings->packing.is_on))
            drain_ring(rings, cpu, end_of_turn(rings, cpu), &batch, false, false);
        else
            drain_ring(rings, cpu, end_of_turn(rings, cpu), &batch, rings->amend, rings->packing.is_on);
        uint64_t turn = turn_of(rings, reader, cpu);
        if (turn == NO_TURN || reader->tail - reader->released >= RELEASE_STEP)
            release(reader);
        set_turn(rings, cpu, turn);
    }
    return (size_t)(batch.next - events);
}

bool rings_ask_for_wake_up(struct rings *rings)
{
    uint64_t watermark = lesser(rings->size / 8, WATERMARK_MAX);
    for (uint32_t cpu = 0; cpu < rings->count; cpu++) {
        struct ring_reader *reader = &rings->readers[cpu];
        if (__atomic_load_n(&reader->ring->head, __ATOMIC_RELAXED) - reader->tail >= watermark)
            return false;
        __atomic_store_n(&reader->ring->wake_at, reader->tail + watermark, __ATOMIC_RELAXED);
    }
    return true;
}
