#include "questions/filter/automaton.h"

#include "questions/filter/ascii.h"

#include <stdlib.h>

/* A state whose row is still the trie's, and the state of its longest proper suffix. */
struct unfinished {
    uint32_t state, suffix;
};

static void assign_columns(struct automaton *automaton, const struct scap_bytes *words, uint32_t count)
{
    uint8_t used = 0;
    for (uint32_t i = 0; i < count; i++) {
        for (size_t j = 0; j < words[i].size; j++) {
            char byte = words[i].data[j];
            if (!automaton->columns[(uint8_t)byte]) {
                automaton->columns[(uint8_t)lower_case(byte)] = ++used;
                automaton->columns[(uint8_t)upper_case(byte)] = used;
            }
        }
    }
    automaton->row_size = used + 2U;
}

static uint32_t *words_of(struct automaton *automaton, uint32_t state)
{
    return &automaton->rows[state + automaton->row_size - 1];
}

/* Gives the number of states. */
static uint32_t build_trie(struct automaton *automaton, const struct scap_bytes *words, uint32_t count)
{
    uint32_t state_count = 1;
    *words_of(automaton, 0) = AUTOMATON_NO_WORD;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t state = 0;
        for (size_t j = 0; j < words[i].size; j++) {
            uint32_t *next = &automaton->rows[state + automaton->columns[(uint8_t)words[i].data[j]]];
            if (!*next) {
                *next = state_count++ * automaton->row_size;
                *words_of(automaton, *next) = AUTOMATON_NO_WORD;
            }
            state = *next;
        }
        automaton->next_word[i] = *words_of(automaton, state);
        *words_of(automaton, state) = i;
    }
    return state_count;
}

/* The words that end at a state's suffix end at the state too. Gives the state as a row refers to it. */
static uint32_t inherit_words(struct automaton *automaton, struct unfinished child)
{
    uint32_t *link = words_of(automaton, child.state);
    while (*link != AUTOMATON_NO_WORD)
        link = &automaton->next_word[*link];
    *link = *words_of(automaton, child.suffix);
    return *words_of(automaton, child.state) == AUTOMATON_NO_WORD ? child.state : child.state | AUTOMATON_HIT;
}

/* Breadth first, so that the row of a suffix is finished before it is copied from. */
static void finish_rows(struct automaton *automaton, struct unfinished *queue)
{
    queue[0] = (struct unfinished){0, 0};
    for (size_t head = 0, tail = 1; head < tail; head++) {
        uint32_t *row = automaton->rows + queue[head].state;
        const uint32_t *suffix_row = automaton->rows + queue[head].suffix;
        for (uint32_t column = 0; column + 1 < automaton->row_size; column++) {
            if (!row[column]) {
                row[column] = suffix_row[column];
                continue;
            }
            queue[tail] = (struct unfinished){row[column], head ? suffix_row[column] & ~AUTOMATON_HIT : 0};
            row[column] = inherit_words(automaton, queue[tail++]);
        }
    }
}

bool automaton_build(struct automaton *automaton, struct arena *arena, const struct scap_bytes *words,
                     uint32_t count)
{
    *automaton = (struct automaton){0};
    assign_columns(automaton, words, count);
    size_t most_states = 1;
    for (uint32_t i = 0; i < count; i++)
        most_states += words[i].size;
    if (most_states >= AUTOMATON_HIT / automaton->row_size / sizeof(uint32_t))
        return false;
    /* Words share prefixes, and the rows that this leaves unused are never touched. */
    automaton->rows = arena_take(arena, most_states * automaton->row_size * sizeof(uint32_t));
    automaton->next_word = arena_take(arena, count * sizeof(uint32_t));
    if (!automaton->rows || !automaton->next_word)
        return false;

    struct unfinished *queue = malloc(build_trie(automaton, words, count) * sizeof *queue);
    if (!queue)
        return false;
    finish_rows(automaton, queue);
    free(queue);
    return true;
}
