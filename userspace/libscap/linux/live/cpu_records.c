/*
 * The kernel adds to a thread's run time only at a tick or a switch, so at its exit a short-lived thread may
 * show none at all. The true figure comes when it leaves the CPU, but by then readers have forgotten the
 * thread. So the sample before the exit takes that figure from further on in the same ring.
 */
#include "cpu_records.h"
#include "linux/decode/decode.h"

#define NS_PER_TICK 10000000
/* Other threads write in between only if the exiting one sleeps or is preempted. */
#define LOOKAHEAD_LIMIT 256

static const struct sd_cpu_time_record *as_cpu_time(const struct sd_record *record, unsigned kind)
{
    bool is_whole = record->kind == kind && record->size >= sizeof(struct sd_cpu_time_record);
    return is_whole ? (const struct sd_cpu_time_record *)record : NULL;
}

static const struct sd_cpu_time_record *last_of_thread(const struct rings *rings,
                                                       const struct ring_reader *reader,
                                                       const struct sd_cpu_time_record *last)
{
    /* Pairs with the releasing store in sd_commit(). */
    uint64_t head = __atomic_load_n(&reader->ring->head, __ATOMIC_ACQUIRE), mask = rings->size - 1;
    uint64_t offset = (uint64_t)((const uint8_t *)last - reader->ring->data), left = (head - offset) & mask;
    uint32_t tid = last->header.tid;
    for (unsigned count = 0; count < LOOKAHEAD_LIMIT && left && !last->has_exited; count++) {
        const struct sd_record *record = (const struct sd_record *)(reader->ring->data + (offset & mask));
        size_t size = record->size;
        if (!scap_is_record_size(size) || size > left)
            break;
        const struct sd_cpu_time_record *late = as_cpu_time(record, SD_RECORD_LATE_CPU_TIME);
        if (late && record->tid == tid)
            last = late;
        offset += size;
        left -= size;
    }
    return last;
}

__attribute__((cold, noinline)) bool cpu_record_decode(const struct rings *rings,
                                                       const struct ring_reader *reader,
                                                       const struct sd_record *record, uint8_t *room,
                                                       struct scap_event *event)
{
    const struct sd_cpu_time_record *times = as_cpu_time(record, SD_RECORD_CPU_TIME);
    if (!times)
        return false;
    if (times->is_exiting)
        times = last_of_thread(rings, reader, times);
    /* As /proc does, this splits the exact time in the ratio of the sampled ones. */
    uint64_t runtime = times->runtime, ticks = runtime / NS_PER_TICK;
    double user = (double)times->user, system = (double)times->system;
    uint64_t system_ticks = system > 0 ? (uint64_t)((double)ticks * system / (user + system)) : 0;
    scap_make_procinfo(ticks - system_ticks, system_ticks, runtime, room, event);
    return true;
}
