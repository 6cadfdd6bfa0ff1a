#include "questions/filter/sieve.h"

#include <string.h>

#define RUN_SIZE sizeof(uint32_t)
#define LONGEST_STRIDE 5
#define BITS_PER_RUN 256
#define FEWEST_HASH_BITS 10
#define MOST_HASH_BITS 18

/* Setting this bit in each byte makes a letter's cases equal. That it does so for other pairs is harmless. */
#define CASE_BITS 0x20202020U

static uint32_t hash_run(const struct sieve *sieve, const char *bytes)
{
    uint32_t run;
    memcpy(&run, bytes, sizeof run);
    return (run | CASE_BITS) * 0x9e3779b1U >> sieve->shift;
}

bool sieve_build(struct sieve *sieve, struct arena *arena, const struct scap_bytes *words, uint32_t count)
{
    /* A word has as many runs as the stride, so wherever it lies in a text, one of them is looked at. */
    *sieve = (struct sieve){.stride = LONGEST_STRIDE};
    for (uint32_t i = 0; i < count; i++) {
        if (words[i].size < RUN_SIZE)
            return true;
        if (sieve->stride > words[i].size - RUN_SIZE + 1)
            sieve->stride = words[i].size - RUN_SIZE + 1;
        if (sieve->longest_word < words[i].size)
            sieve->longest_word = words[i].size;
    }
    unsigned hash_bits = FEWEST_HASH_BITS;
    while (hash_bits < MOST_HASH_BITS && (size_t)1 << hash_bits < count * sieve->stride * BITS_PER_RUN)
        hash_bits++;
    sieve->shift = 32 - hash_bits;
    sieve->bits = arena_take(arena, ((size_t)1 << hash_bits) / 8);
    for (uint32_t i = 0; sieve->bits && i < count; i++) {
        for (size_t back = 0; back < sieve->stride; back++) {
            uint32_t hash = hash_run(sieve, words[i].data + words[i].size - RUN_SIZE - back);
            sieve->bits[hash / 64] |= 1ULL << hash % 64;
        }
    }
    return sieve->bits != NULL;
}

size_t sieve_skip(const struct sieve *sieve, struct scap_bytes text)
{
    if (!sieve->bits)
        return 0;
    for (size_t end = RUN_SIZE + sieve->stride - 1; end <= text.size; end += sieve->stride) {
        uint32_t hash = hash_run(sieve, text.data + end - RUN_SIZE);
        if (sieve->bits[hash / 64] >> hash % 64 & 1)
            return end > sieve->longest_word ? end - sieve->longest_word : 0;
    }
    return text.size;
}
