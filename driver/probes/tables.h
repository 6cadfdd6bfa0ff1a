/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Hash tables from a property of a thread, such as its pid, to the clauses which that value satisfies. */
#ifndef SD_PROBES_TABLES_H
#define SD_PROBES_TABLES_H

#include "numbers.h"

SD_INLINE struct sd_tests *sd_tests_of(struct sd_capture *capture, __u64 gate)
{
    struct sd_tests *tests =
        (struct sd_tests *)((char *)sd_settings_of(capture)->banks + (gate & SD_GATE_BANK));

    SD_KEEP(tests);
    return tests;
}

SD_INLINE const struct sd_table *sd_table_of(struct sd_capture *capture, __u64 gate, __u32 property)
{
    return &sd_tests_of(capture, gate)->tables[sd_bounded(property, SD_PROPERTY_COUNT - 1)];
}

SD_CAPTURE_FILLER(__u32, sd_search, __u64 gate, __u32 property, __u64 first, __u64 second)
{
    const struct sd_table *table = sd_table_of(capture, gate, property);
    const struct sd_bucket *bucket = &table->buckets[sd_home_bucket(first, second)];
    int step;

    SD_LOOP
    for (step = 0; step < SD_SEARCH_LIMIT && bucket->used; step++, bucket++) {
        if (bucket->key[0] == first && bucket->key[1] == second)
            return bucket->clauses;
    }
    return table->otherwise;
}

/* Most keys are not listed and find an empty bucket, which needs no call of sd_search(). */
SD_INLINE __u32 sd_look_up(struct sd_capture *capture, __u64 gate, __u32 property, __u64 first, __u64 second)
{
    const struct sd_table *table = &sd_tests_of(capture, gate)->tables[property];

    if (!table->buckets[sd_home_bucket(first, second)].used)
        return table->otherwise;
    return SD_WITH_CAPTURE(sd_search, gate, property, first, second);
}

#endif
