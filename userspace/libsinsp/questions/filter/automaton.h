/* Finds, in one pass and ignoring case, which of many short words a text holds (Aho and Corasick). */
#ifndef SINSP_QUESTIONS_FILTER_AUTOMATON_H
#define SINSP_QUESTIONS_FILTER_AUTOMATON_H

#include "questions/filter/arena.h"

struct automaton {
    uint8_t columns[256]; /* a byte's place in a row; all bytes that no word holds share column 0 */
    uint32_t row_size;
    /*
     * A state is the offset of its row, which gives the next state for each column and ends with the words
     * that end there. AUTOMATON_HIT is added to a next state if it has any.
     */
    uint32_t *rows;
    uint32_t *next_word; /* by word */
};

#define AUTOMATON_HIT 0x80000000U
#define AUTOMATON_NO_WORD UINT32_MAX

/* No word may be empty. False when memory runs out. */
bool automaton_build(struct automaton *automaton, struct arena *arena, const struct scap_bytes *words,
                     uint32_t count);

/* Reads on from `*at` and `*state`, which is 0 at first, to the next place where words end. False at the end.
 */
static inline bool automaton_advance(const struct automaton *automaton, struct scap_bytes text, size_t *at,
                                     uint32_t *state)
{
    const uint32_t *rows = automaton->rows;
    uint32_t current = *state;
#pragma GCC unroll 4
    for (size_t i = *at; i < text.size; i++) {
        current = rows[current + automaton->columns[(uint8_t)text.data[i]]];
        if (current & AUTOMATON_HIT) {
            *state = current & ~AUTOMATON_HIT;
            *at = i + 1;
            return true;
        }
    }
    return false;
}

/* The first word that ends at a state; `next_word` leads to the others. */
static inline uint32_t automaton_first_word(const struct automaton *automaton, uint32_t state)
{
    return automaton->rows[state + automaton->row_size - 1];
}

#endif
