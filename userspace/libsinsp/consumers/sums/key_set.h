/* A set of byte strings, numbered from 0 in the order they came. Start with all zero. */
#ifndef SINSP_CONSUMERS_SUMS_KEY_SET_H
#define SINSP_CONSUMERS_SUMS_KEY_SET_H

#include <sinsp/text.h>

#define KEY_SET_ABSENT UINT32_MAX

struct key_set {
    struct key_slot *slots;
    uint32_t slot_count; /* a power of two, at least twice `count` */
    uint32_t count;
    struct sinsp_text bytes;
};

/* A key is a whole number of these, so that it is hashed and compared a word at a time. */
typedef uint64_t key_word;

uint32_t key_set_find(const struct key_set *set, const struct sinsp_text *key);
/* Adds a key that is not in the set and gives its number, or KEY_SET_ABSENT if there is no room. */
uint32_t key_set_add(struct key_set *set, const struct sinsp_text *key);
void key_set_clear(struct key_set *set);
void key_set_free(struct key_set *set);

#endif
