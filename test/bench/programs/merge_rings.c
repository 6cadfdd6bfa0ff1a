/*
 * merge_rings RINGS EVENTS: prints the CPU nanoseconds that it takes to merge and decode one event. Each
 * record lies in a ring chosen at random, which is the worst case for the merge.
 */
#include "linux/live/rings.h"
#include "support/fake_rings.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define RING_SIZE (4U << 20)
#define ROUND 16384
#define BATCH 256

static double cpu_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

int main(int count, char **words)
{
    uint32_t ring_count = count == 3 ? (uint32_t)strtoul(words[1], NULL, 10) : 0;
    uint64_t wanted = count == 3 ? strtoull(words[2], NULL, 10) : 0;
    if (ring_count == 0 || wanted == 0) {
        fputs("usage: merge_rings RINGS EVENTS\n", stderr);
        return 2;
    }
    struct ring_memory memory = fake_rings_new(ring_count, RING_SIZE);
    struct rings rings;
    static struct scap_event events[BATCH];
    uint64_t time = 0, merged = 0;
    uint32_t random = 1;
    double spent = 0;
    for (bool ready = rings_init(&rings, &memory); ready && time < wanted;) {
        for (int i = 0; i < ROUND; i++) {
            random = random * 1664525 + 1013904223;
            uint32_t cpu = (random >> 8) % ring_count;
            fake_rings_add_read(&memory, cpu, ++time, cpu, 64);
        }
        double before = cpu_ns();
        rings_begin_round(&rings, time, 0);
        for (size_t got; (got = rings_drain(&rings, events, BATCH)) > 0;)
            merged += got;
        spent += cpu_ns() - before;
    }
    rings_free(&rings);
    free(memory.first);
    if (merged == 0 || merged != time) {
        fputs("merge_rings: not every record came out\n", stderr);
        return 1;
    }
    printf("%.1f\n", spent / (double)merged);
    return 0;
}
