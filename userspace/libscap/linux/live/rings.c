#include "rings.h"
#include "linux/decode/decode.h"

#include <stdlib.h>

#define BATCH_ROOM (64U << 10) /* a batch's parameters stay in the cache */
#define RELEASE_STEP                                                                                         \
    (16U << 10)                    /* the kernel side reads `tail` for every record, so it is written seldom \
                                    */
#define WATERMARK_MAX (512U << 10) /* enough to make a wake-up cheap */
#define NO_RECORD UINT64_MAX

bool rings_init(struct rings *rings, const struct ring_memory *memory)
{
    *rings = (struct rings){
        .readers = calloc(memory->count, sizeof *rings->readers),
        .stats = calloc(memory->count, sizeof *rings->stats),
        .heap = calloc(memory->count + 2, sizeof *rings->heap),
        .room = malloc(BATCH_ROOM + SCAP_DECODE_ROOM(SD_RING_SLACK)),
        .count = memory->count,
        .size = memory->size,
    };
    if (!rings->readers || !rings->stats || !rings->heap || !rings->room)
        return false;
    for (size_t cpu = 0; cpu < memory->count; cpu++)
        rings->readers[cpu].ring = (struct sd_ring *)(memory->first + cpu * SD_RING_STRIDE(memory->size));
    return true;
}

void rings_free(struct rings *rings)
{
    free(rings->readers);
    free(rings->stats);
    free(rings->heap);
    free(rings->room);
}

static const struct sd_record *record_at(const struct rings *rings, const struct ring_reader *reader,
                                         uint64_t position)
{
    return (const struct sd_record *)(reader->ring->data + (position & (rings->size - 1)));
}

/* Pairs with the test of `tail` in sd_begin(): we have finished reading what it may now overwrite. */
static void release(struct ring_reader *reader)
{
    __atomic_store_n(&reader->ring->tail, reader->tail, __ATOMIC_RELEASE);
    reader->released = reader->tail;
}

/* The time of a ring's next record in this round. */
static uint64_t next_time(const struct rings *rings, const struct ring_reader *reader)
{
    if (reader->tail == reader->head)
        return NO_RECORD;
    uint64_t time = record_at(rings, reader, reader->tail)->time;
    return time <= rings->horizon ? time : NO_RECORD;
}

/* The two entries after the heap's last hold NO_RECORD, so that no entry has just one child. */
static void sift_down(struct rings *rings, size_t index, struct ring_turn turn)
{
    struct ring_turn *heap = rings->heap;
    for (size_t child = 2 * index + 1; child < rings->heap_size; child = 2 * index + 1) {
        child += heap[child + 1].time < heap[child].time;
        if (turn.time <= heap[child].time)
            break;
        heap[index] = heap[child];
        index = child;
    }
    heap[index] = turn;
}

static void remove_first(struct rings *rings)
{
    struct ring_turn last = rings->heap[--rings->heap_size];
    rings->heap[rings->heap_size].time = NO_RECORD;
    if (rings->heap_size > 0)
        sift_down(rings, 0, last);
}

/* Only damage to the shared memory leads here. There is no telling where the next record starts. */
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
    rings->horizon = horizon < NO_RECORD ? horizon : NO_RECORD - 1;
    rings->wall_offset = wall_offset;
    rings->heap_size = 0;
    for (uint32_t cpu = 0; cpu < rings->count; cpu++) {
        struct ring_reader *reader = &rings->readers[cpu];
        uint64_t dropped = __atomic_load_n(&reader->ring->dropped, __ATOMIC_RELAXED) + reader->malformed;
        lost += dropped - rings->stats[cpu].dropped;
        rings->stats[cpu].dropped = dropped;
        /* Pairs with the releasing store in sd_commit(). */
        reader->head = __atomic_load_n(&reader->ring->head, __ATOMIC_ACQUIRE);
        if (reader->head - reader->tail > rings->size)
            abandon_backlog(reader);
        uint64_t time = next_time(rings, reader);
        if (time != NO_RECORD)
            rings->heap[rings->heap_size++] = (struct ring_turn){time, reader};
    }
    rings->heap[rings->heap_size].time = rings->heap[rings->heap_size + 1].time = NO_RECORD;
    for (size_t index = rings->heap_size / 2; index-- > 0;)
        sift_down(rings, index, rings->heap[index]);
    return lost;
}

struct batch {
    struct scap_event *next, *end;
    uint8_t *room, *room_end;
};

static bool has_space(const struct batch *batch)
{
    return batch->next < batch->end && batch->room < batch->room_end;
}

static bool is_sound(uint32_t size, uint64_t available)
{
    return size - sizeof(struct sd_record) <= SD_RING_SLACK - sizeof(struct sd_record) && size % 8 == 0 &&
           size <= available;
}

/* Takes one ring's records up to the time `until`, and at least one. The loop keeps its state in locals. */
static void drain_ring(struct rings *rings, struct ring_reader *reader, uint64_t until, struct batch *batch)
{
    const uint16_t cpu = (uint16_t)(reader - rings->readers);
    const struct sd_record *record = record_at(rings, reader, reader->tail);
    struct batch filling = *batch;
    uint64_t tail = reader->tail, latest = rings->latest;
    do {
        if (__builtin_expect(!is_sound(record->size, reader->head - tail), 0)) {
            abandon_backlog(reader);
            tail = reader->tail;
            break;
        }
        tail += record->size;
        if (__builtin_expect(rings->amend && record->kind == SD_RECORD_EXIT, 0))
            record = rings->amend(rings->amend_context, record);
        struct scap_event *event = filling.next;
        if (__builtin_expect(scap_decode_record(record, filling.room, event), 1)) {
            /* A probe that was held up for long publishes a record whose time has been passed. */
            latest = event->time > latest ? event->time : latest;
            event->time = latest + rings->wall_offset;
            event->cpu = cpu;
            filling.room = (uint8_t *)event->params + event->params_size;
            filling.next++;
        } else {
            reader->malformed++;
        }
        record = record_at(rings, reader, tail);
    } while (tail != reader->head && record->time <= until && has_space(&filling));
    rings->stats[cpu].delivered += (uint64_t)(filling.next - batch->next);
    rings->latest = latest;
    reader->tail = tail;
    *batch = filling;
}

static uint64_t earlier(uint64_t left, uint64_t right)
{
    return left < right ? left : right;
}

size_t rings_drain(struct rings *rings, struct scap_event *events, size_t capacity)
{
    struct batch batch = {events, events + capacity, rings->room, rings->room + BATCH_ROOM};
    while (rings->heap_size > 0 && has_space(&batch)) {
        struct ring_reader *reader = rings->heap[0].reader;
        drain_ring(rings, reader, earlier(rings->horizon, earlier(rings->heap[1].time, rings->heap[2].time)),
                   &batch);
        uint64_t time = next_time(rings, reader);
        if (time == NO_RECORD || reader->tail - reader->released >= RELEASE_STEP)
            release(reader);
        if (time == NO_RECORD)
            remove_first(rings);
        else
            sift_down(rings, 0, (struct ring_turn){time, reader});
    }
    return (size_t)(batch.next - events);
}

bool rings_ask_for_wake_up(struct rings *rings)
{
    uint64_t watermark = earlier(rings->size / 8, WATERMARK_MAX);
    for (uint32_t cpu = 0; cpu < rings->count; cpu++) {
        struct ring_reader *reader = &rings->readers[cpu];
        if (__atomic_load_n(&reader->ring->head, __ATOMIC_RELAXED) - reader->tail >= watermark)
            return false;
        __atomic_store_n(&reader->ring->wake_at, reader->tail + watermark, __ATOMIC_RELAXED);
    }
    return true;
}
