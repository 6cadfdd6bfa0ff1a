#include "waiters.h"
#include "linux/decode/decode.h"

/* Who has the CPU is not known here, so a wait for one is left to the probes unless it is this long. */
#define STARVED_NS SCAP_NS_PER_SECOND

bool waiter_decode(const struct sd_settings *settings, int64_t tid, uint64_t now, uint8_t *room,
                   struct scap_event *event)
{
    uint32_t index = sd_find_waiter(&settings->schedule, (uint32_t)tid, (uint32_t)tid);
    if (!settings->gates[SD_RECORD_OFFCPU] || index == SD_WAITER_COUNT)
        return false;
    const struct sd_waiter *shared = &settings->schedule.waiters[index];
    struct sd_waiter waiter = *shared;
    /* If the thread has gone to sleep again meanwhile, the copy may be torn. */
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    if (waiter.left_at != __atomic_load_n(&shared->left_at, __ATOMIC_RELAXED) || !waiter.left_at ||
        waiter.left_at + SD_LONG_WAIT_NS > now || waiter.phase == SD_RUNNING)
        return false;

    uint64_t ready_at = waiter.phase == SD_QUEUED && waiter.ready_at < now ? waiter.ready_at : now;
    bool is_held = waiter.groups.held_level || waiter.groups.is_held_alone;
    uint64_t queued = is_held || now - ready_at >= STARVED_NS ? now - ready_at : 0;
    struct sd_offcpu_record record = {
        .header = {.size = sizeof record, .kind = SD_RECORD_OFFCPU, .tid = (uint32_t)tid},
        .asleep = ready_at - waiter.left_at,
        .queued = queued,
        .throttled = is_held ? queued : 0,
        .sleep = waiter.sleep,
        .sleep_count = 1,
        .queue_count = 1,
        .level = waiter.groups.held_level,
        .is_ongoing = true,
    };
    return (record.asleep || queued) && scap_decode_record(&record.header, room, event);
}
