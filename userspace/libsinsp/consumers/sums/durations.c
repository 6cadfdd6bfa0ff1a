#include "consumers/sums/durations.h"

#include <stdlib.h>

static bool add_count(struct id_map *counts, uint64_t nanoseconds, unsigned precision, uintptr_t count)
{
    uint64_t unit = 1;
    for (; nanoseconds >= precision; nanoseconds /= 10)
        unit *= 10;
    if (!id_map_has_room(counts) && !id_map_grow(counts))
        return false;
    int64_t key = (int64_t)(nanoseconds * unit);
    struct id_entry *entry = id_map_seek(counts, key);
    counts->count += !entry->value;
    *entry = (struct id_entry){
        key, (void *)((uintptr_t)entry->value + count)}; /* NOLINT(performance-no-int-to-ptr) */
    return true;
}

bool durations_add(struct sinsp_durations *durations, uint64_t nanoseconds, unsigned precision)
{
    return add_count(&durations->counts, nanoseconds, precision, 1);
}

bool durations_coarsen(struct sinsp_durations *durations, unsigned precision)
{
    struct id_map fine = durations->counts;
    durations->counts = (struct id_map){0};
    bool is_whole = true;
    const struct id_entry *entry;
    for (size_t cursor = 0; (entry = id_map_next(&fine, &cursor));)
        is_whole &= add_count(&durations->counts, (uint64_t)entry->key, precision, (uintptr_t)entry->value);
    id_map_free(&fine);
    return is_whole;
}

uint64_t sinsp_durations_below(const struct sinsp_durations *durations, uint64_t nanoseconds)
{
    uint64_t count = 0;
    const struct id_entry *entry;
    for (size_t cursor = 0; (entry = id_map_next(&durations->counts, &cursor));)
        count += (uint64_t)entry->key < nanoseconds ? (uintptr_t)entry->value : 0;
    return count;
}

uint64_t sinsp_durations_percentile(const struct sinsp_durations *durations, double percent)
{
    struct id_entry *sorted = id_map_sorted(&durations->counts);
    double wanted = percent * (double)sinsp_durations_below(durations, UINT64_MAX);
    uint64_t duration = 0, count = 0;
    for (size_t i = 0; sorted && i < durations->counts.count && 100 * (double)count <= wanted; i++) {
        duration = (uint64_t)sorted[i].key;
        count += (uintptr_t)sorted[i].value;
    }
    free(sorted);
    return duration;
}
