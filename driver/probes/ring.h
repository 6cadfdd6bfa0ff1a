/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The writer's side of a ring. Only its own CPU writes to a ring, with preemption off from begin to commit.
 */
#ifndef SD_PROBES_RING_H
#define SD_PROBES_RING_H

struct sd_writer {
    struct sd_ring *ring;
    struct sd_record *record;
    sd_place start;
};

/* Starts a record, leaving its time unset. If the ring is full or in use, counts a drop and returns false. */
SD_INLINE bool sd_reserve(struct sd_capture *capture, struct sd_writer *writer, __u8 kind, __u32 tid,
                          __u8 is_state)
{
    const struct sd_settings *settings = sd_settings_of(capture);
    struct sd_ring *ring;
    __u64 head;
    __u32 cpu;

    sd_pin();
    cpu = sd_cpu();
    ring = sd_ring_of(capture, cpu);
    if (!sd_exists(ring)) {
        sd_unpin();
        return false;
    }
    head = SD_LOAD(ring->head);
    /* The test of `tail` orders our writes after the reads that rings.c released when it stored it. */
    if (SD_RARELY(SD_LOAD(ring->busy) || head - SD_LOAD(ring->tail) > settings->fill_limit[is_state & 1])) {
        sd_count(&ring->dropped);
        sd_unpin();
        return false;
    }
    /* A probe that interrupts us before this store has finished by the time we read `head` again. */
    SD_STORE(ring->busy, 1);
    if (kind == SD_RECORD_ENTER || kind == SD_RECORD_LATE_ENTER || kind == SD_RECORD_EXIT ||
        kind == SD_RECORD_ATTRIBUTES)
        sd_confine_items(capture, ring);
    writer->ring = ring;
    head = SD_LOAD(ring->head) & sd_offset_mask(capture);
    writer->record = (struct sd_record *)(ring->data + head);
    writer->start = sd_place_of(ring, cpu, head);
    writer->record->tid = tid;
    writer->record->kind = kind;
    return true;
}

SD_INLINE bool sd_begin(struct sd_capture *capture, struct sd_writer *writer, __u8 kind, __u32 tid,
                        bool is_state)
{
    if (!sd_reserve(capture, writer, kind, tid, is_state))
        return false;
    writer->record->time = sd_now();
    return true;
}

SD_INLINE void sd_commit(struct sd_capture *capture, const struct sd_writer *writer, sd_place end)
{
    struct sd_ring *ring = writer->ring;
    __u32 size = end - writer->start;
    __u64 head = SD_LOAD(ring->head) + size;

    writer->record->size = size;
    /* Pairs with the acquiring load of `head` in rings.c. */
    sd_store_release(&ring->head, head);
    if (SD_RARELY(head >= SD_LOAD(ring->wake_at))) {
        SD_STORE(ring->wake_at, ~0ULL);
        sd_wake_reader(capture);
    }
    SD_STORE(ring->busy, 0);
    sd_unpin();
}

#endif
