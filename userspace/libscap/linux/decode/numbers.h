/* The integer functions that the schema's sources use. */
#ifndef SCAP_DECODE_NUMBERS_H
#define SCAP_DECODE_NUMBERS_H

#include "flag_translations.h"
#include "linux/decode/params.h"

#define FOREVER UINT64_MAX
#define LINUX_O_CLOEXEC SCAP_LINUX_OPEN_FLAGS_O_CLOEXEC

DECODER_STEP uint64_t generic_id(const struct scap_event *event)
{
    return (event->type - (unsigned)SCAP_GENERIC_BASE) / 2;
}

DECODER_STEP uint64_t saturated(uint64_t size)
{
    return size < UINT32_MAX ? size : UINT32_MAX;
}

DECODER_STEP uint64_t moved(int64_t result)
{
    return result > 0 ? (uint64_t)result : 0;
}

DECODER_STEP uint64_t total(const struct sd_item *item)
{
    return item->total;
}

/* 0 if the item does not reach that far. Both machines are little-endian. */
DECODER_STEP uint64_t unsigned_at(const struct sd_item *item, size_t offset, size_t size)
{
    uint64_t value = 0;
    if (offset + size <= item->size)
        memcpy(&value, bytes_of(item) + offset, size);
    return value;
}

DECODER_STEP uint64_t u16_at(const struct sd_item *item, size_t offset)
{
    return unsigned_at(item, offset, sizeof(uint16_t));
}

DECODER_STEP uint64_t u32_at(const struct sd_item *item, size_t offset)
{
    return unsigned_at(item, offset, sizeof(uint32_t));
}

DECODER_STEP uint64_t u64_at(const struct sd_item *item, size_t offset)
{
    return unsigned_at(item, offset, sizeof(uint64_t));
}

DECODER_STEP int64_t i32_at(const struct sd_item *item, size_t offset)
{
    return (int32_t)u32_at(item, offset);
}

DECODER_STEP int64_t long_at(const struct sd_item *item, size_t offset, size_t size)
{
    return size == sizeof(int32_t) ? i32_at(item, offset) : (int64_t)u64_at(item, offset);
}

/* A resource limit. All ones, of either width, is none. */
DECODER_STEP uint64_t limit_at(const struct sd_item *item, size_t offset, size_t size)
{
    return long_at(item, offset, size) == -1 ? UINT64_MAX : unsigned_at(item, offset, size);
}

/* The oldest 32-bit calls have 16-bit user and group ids, where "no change" is 0xffff. */
DECODER_STEP uint64_t widened_id(uint64_t id)
{
    return (uint16_t)id == UINT16_MAX ? UINT32_MAX : (uint16_t)id;
}

DECODER_STEP uint64_t stored_id(const struct sd_item *item)
{
    return item->size == sizeof(uint16_t) ? u16_at(item, 0) : u32_at(item, 0);
}

/* A time too long to count in ns is as good as for ever. */
DECODER_STEP uint64_t nanoseconds(int64_t seconds, uint64_t fraction_ns)
{
    const int64_t longest = INT64_MAX / (int64_t)SCAP_NS_PER_SECOND - 1;
    return seconds > longest ? FOREVER : (uint64_t)seconds * SCAP_NS_PER_SECOND + fraction_ns;
}

/* Only the low half of tv_nsec is read: in the 64-bit times of 32-bit programs the rest is padding. */
DECODER_STEP uint64_t timespec_at(const struct sd_item *item, size_t offset, size_t long_size)
{
    return nanoseconds(long_at(item, offset, long_size), u32_at(item, offset + long_size));
}

DECODER_STEP uint64_t timeval_at(const struct sd_item *item, size_t offset, size_t long_size)
{
    return nanoseconds(long_at(item, offset, long_size), u32_at(item, offset + long_size) * 1000);
}

/* These two take a copy of just the struct, whose size gives the width. */
DECODER_STEP uint64_t timespec(const struct sd_item *item)
{
    return item->size == 2 * sizeof(int32_t) ? timespec_at(item, 0, sizeof(int32_t))
                                             : timespec_at(item, 0, sizeof(int64_t));
}

DECODER_STEP uint64_t timeval(const struct sd_item *item)
{
    return item->size == 2 * sizeof(int32_t) ? timeval_at(item, 0, sizeof(int32_t))
                                             : timeval_at(item, 0, sizeof(int64_t));
}

/* Programs once had to put a magic number in the upper half, and the kernel still discards it. */
DECODER_STEP uint64_t without_mount_magic(uint64_t flags)
{
    return (flags & 0xffff0000) == 0xc0ed0000 ? flags & 0xffff : flags;
}

#endif
