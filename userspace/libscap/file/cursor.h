/*
 * Reads untrusted bytes. Past the end a cursor gives zeros and is marked overrun, so one check follows many
 * reads.
 */
#ifndef SCAP_FILE_CURSOR_H
#define SCAP_FILE_CURSOR_H

#include "layout.h"

struct cursor {
    const uint8_t *at;
    size_t left;
    bool overrun;
};

static inline struct cursor cursor_over(const void *data, size_t size)
{
    return (struct cursor){data, size, false};
}

/* The next `size` bytes as a cursor of their own, which is empty and overrun if they are not all there. */
static inline struct cursor cursor_take(struct cursor *cursor, size_t size)
{
    struct cursor part = {cursor->at, size, false};
    if (size > cursor->left) {
        cursor->left = part.left = 0;
        cursor->overrun = part.overrun = true;
        return part;
    }
    cursor->at += size;
    cursor->left -= size;
    return part;
}

static inline void cursor_copy(struct cursor *cursor, void *to, size_t size)
{
    struct cursor part = cursor_take(cursor, size);
    if (part.overrun)
        memset(to, 0, size);
    else
        memcpy(to, part.at, size);
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
    uint8_t value;
    cursor_copy(cursor, &value, sizeof value);
    return value;
}

static inline uint16_t cursor_u16(struct cursor *cursor)
{
    uint16_t value;
    cursor_copy(cursor, &value, sizeof value);
    return value;
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
    uint32_t value;
    cursor_copy(cursor, &value, sizeof value);
    return value;
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
    uint64_t value;
    cursor_copy(cursor, &value, sizeof value);
    return value;
}

static inline int64_t cursor_i64(struct cursor *cursor)
{
    return (int64_t)cursor_u64(cursor);
}

static inline struct scap_bytes cursor_bytes(struct cursor *cursor, size_t size)
{
    struct cursor part = cursor_take(cursor, size);
    return (struct scap_bytes){(const char *)part.at, part.left};
}

/* A u16 count and that many bytes. */
static inline struct scap_bytes cursor_string(struct cursor *cursor)
{
    return cursor_bytes(cursor, cursor_u16(cursor));
}

static inline struct cursor cursor_over_body(const uint8_t *block)
{
    return cursor_over(block + BLOCK_HEAD_SIZE, block_total(block) - BLOCK_FRAME_SIZE);
}

#endif
