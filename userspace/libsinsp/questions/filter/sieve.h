/*
 * Rejects most texts before an automaton reads them. It looks at four bytes in every few, and unlike the
 * automaton's steps these looks do not wait for one another.
 */
#ifndef SINSP_QUESTIONS_FILTER_SIEVE_H
#define SINSP_QUESTIONS_FILTER_SIEVE_H

#include "questions/filter/arena.h"

struct sieve {
    uint64_t
        *bits; /* a Bloom filter of the four-byte runs near the ends of the words; NULL if one is too short */
    unsigned shift;
    size_t stride, longest_word;
};

/* False when memory runs out. */
bool sieve_build(struct sieve *sieve, struct arena *arena, const struct scap_bytes *words, uint32_t count);

/* An offset before which no word starts, in any case; the text's size if it holds none. */
size_t sieve_skip(const struct sieve *sieve, struct scap_bytes text);

#endif
