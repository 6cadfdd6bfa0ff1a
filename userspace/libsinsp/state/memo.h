/* Room on a thread or a descriptor for the filter to remember what it has worked out about it. */
#ifndef SINSP_STATE_MEMO_H
#define SINSP_STATE_MEMO_H

#include <stdint.h>
#include <string.h>

#define MEMO_WORDS 4

struct memo {
    uint64_t generation;        /* never 0, and new to the handle whenever the object is made or changes */
    uint64_t words[MEMO_WORDS]; /* the filter's; zeroed whenever the generation changes */
    void *more;                 /* the filter's: NULL or one malloc() block, freed with the object */
};

static inline void memo_renew(struct memo *memo, uint64_t generation)
{
    memo->generation = generation;
    memset(memo->words, 0, sizeof memo->words);
}

#endif
