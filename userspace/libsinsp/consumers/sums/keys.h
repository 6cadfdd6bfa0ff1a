/* Turns the values of fields into the keys of a key_set. */
#ifndef SINSP_CONSUMERS_SUMS_KEYS_H
#define SINSP_CONSUMERS_SUMS_KEYS_H

#include "ground/text/append.h"
#include "key_set.h"

#include <sinsp/field.h>

static inline bool is_integer(enum sinsp_kind kind)
{
    return kind == SINSP_BOOL || kind == SINSP_SIGNED || kind == SINSP_UNSIGNED || kind == SINSP_PORT ||
           kind == SINSP_DURATION || kind == SINSP_TIME;
}

static inline void append_word(struct sinsp_text *key, key_word word)
{
    text_bytes(key, (const char *)&word, sizeof word);
}

static inline void append_value(struct sinsp_text *key, const struct sinsp_value *value)
{
    if (is_integer(value->kind) || value->kind == SINSP_REAL) {
        append_word(key, (key_word)value->number);
        return;
    }
    append_word(key, value->bytes.size);
    if (value->bytes.size == 0)
        return;
    size_t words = (value->bytes.size + sizeof(key_word) - 1) / sizeof(key_word);
    char *at = text_reserve(key, words * sizeof(key_word));
    if (!at)
        return;
    /* Zeros pad the bytes to whole words. */
    memset(at + (words - 1) * sizeof(key_word), 0, sizeof(key_word));
    put_bytes(at, value->bytes.data, value->bytes.size);
    text_commit(key, at + words * sizeof(key_word));
}

#endif
