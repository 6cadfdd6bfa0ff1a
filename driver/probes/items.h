/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Items, and the fillers that copy plain user memory. A filler writes at a place and returns the next one.
 *
 * An SD_FILLER is verified by itself as eBPF, so it bounds its arguments again. The body of a long loop is
 * one too, which keeps the time that the verifier takes short.
 */
#ifndef SD_PROBES_ITEMS_H
#define SD_PROBES_ITEMS_H

#include "numbers.h"

/*
 * A filler's `how` packs three things: the copy's flags, these flags, and in its upper half the snap length.
 */
#define SD_HOW_NARROW (1U << 8)   /* pointers and longs in user memory have 32 bits */
#define SD_HOW_PASSED (1U << 9)   /* a message brought this descriptor */
#define SD_HOW_IN_FULL (1U << 10) /* the payload is wanted, even if the snap length is 0 */
#define SD_HOW_NAMED (1U << 11)   /* the file has just been opened by an absolute name */
#define SD_HOW_FLAGS 0xffffU
#define SD_HOW_SNAP_SHIFT 16

SD_INLINE char *sd_bytes(struct sd_item *item)
{
    return (char *)(item + 1);
}

/* Starts an empty item. NULL only as eBPF, for a place that no record can reach. */
SD_INLINE struct sd_item *sd_open_item(sd_place place, __u8 kind)
{
    struct sd_item *item = sd_memory_at(place);
    if (sd_exists(item))
        *item = (struct sd_item){.kind = kind};
    return item;
}

/*
 * Loops keep their running size in the item, and not in a register. The verifier does not track values in a
 * ring, so it sees every round in the same state, and has far fewer paths to follow.
 */
SD_INLINE __u64 sd_size_of(const struct sd_item *item)
{
    return SD_LOAD(item->size);
}

SD_INLINE sd_place sd_after(sd_place place, const struct sd_item *item)
{
    return place + SD_ITEM_SPAN(item->size);
}

SD_INLINE sd_place sd_fill_empty(sd_place place, __u8 kind, __u8 marks)
{
    struct sd_item *item = sd_open_item(place, kind);
    if (sd_exists(item))
        item->marks = marks;
    return place + sizeof *item;
}

/* Makes an item of the first `limit` of `total` bytes, and returns its span. */
SD_INLINE __u64 sd_put_bytes(struct sd_item *item, __u64 address, __u64 total, __u64 limit)
{
    __u64 size = sd_bounded(sd_min(total, limit), SD_SNAP_LIMIT);

    item->size = size;
    item->kind = SD_ITEM_BYTES;
    item->marks = 0;
    item->total = size;
    if (size < total) {
        item->marks = limit ? SD_TRUNCATED : SD_SKIPPED;
        item->total = sd_saturated(total);
    }
    if (size && (!address || !sd_read_user_to_item(item, address, size))) {
        item->size = 0;
        item->marks = SD_UNREADABLE;
        return sizeof *item;
    }
    return SD_ITEM_SPAN(size);
}

SD_SMALL_FILLER sd_place sd_fill_bytes(sd_place place, __u64 address, __u64 total, __u64 limit)
{
    struct sd_item *item = sd_memory_at(place);

    return sd_exists(item) ? place + sd_put_bytes(item, address, total, limit) : place;
}

/*
 * Adds a string after the `used` bytes, so that the item stays within `limit`. False if no other can follow.
 */
SD_INLINE bool sd_append_string(struct sd_item *item, __u64 used, __u64 address, __u64 limit)
{
    __u64 last = sd_bounded(limit - used - 1, SD_TEXT_LIMIT - 1);
    char *text = sd_bytes(item) + used;
    long size;

    if (used >= limit) {
        item->marks |= SD_TRUNCATED;
        return false;
    }
    /* One byte more than fits tells a string that was cut from one that just fits. */
    size = address ? sd_read_user_string(text, address, last + 2) : 0;
    if (size <= 0) {
        item->marks |= used ? SD_TRUNCATED : SD_UNREADABLE;
        return false;
    }
    if ((__u64)size <= last + 1) {
        item->size = used + size;
        return true;
    }
    text[last] = '\0';
    item->size = used + last + 1;
    item->marks |= SD_TRUNCATED;
    return false;
}

/* Makes an item of a string, and returns its span. */
SD_INLINE __u64 sd_put_string(struct sd_item *item, __u64 address, __u64 limit)
{
    *item = (struct sd_item){.kind = SD_ITEM_BYTES};
    sd_append_string(item, 0, address, sd_min(limit, SD_TEXT_LIMIT));
    return SD_ITEM_SPAN(item->size);
}

SD_FILLER sd_place sd_fill_string(sd_place place, __u64 address, __u64 limit)
{
    struct sd_item *item = sd_memory_at(place);

    return sd_exists(item) ? place + sd_put_string(item, address, limit) : place;
}

SD_FILLER sd_place sd_fill_kernel_string(sd_place place, __u64 address)
{
    struct sd_item *item = sd_open_item(place, SD_ITEM_BYTES);

    if (!sd_exists(item))
        return place;
    item->size = sd_read_name(sd_bytes(item), (const char *)address, SD_TEXT_LIMIT);
    return sd_after(place, item);
}

/* A walk along an array in user memory, which adds to the item at `place`. */
struct sd_walk {
    sd_place place;
    __u64 entry; /* the address of the next element */
    __u32 left;  /* how many elements remain */
    __u32 limit; /* of the item's size */
    __u32 how;
};

SD_INLINE struct sd_item *sd_item_of_walk(const struct sd_walk *walk)
{
    return sd_exists(walk) ? sd_memory_at(walk->place) : NULL;
}

SD_INLINE __u64 sd_word_size(__u32 how)
{
    return 4 + (~how / SD_HOW_NARROW & 1) * 4; /* a branch would double the verifier's work */
}

SD_FILLER int sd_add_listed_string(struct sd_walk *walk)
{
    struct sd_item *item = sd_item_of_walk(walk);
    __u64 address = 0;

    if (!sd_exists(item))
        return 0;
    if (!walk->entry || !sd_read_user(&address, walk->entry, sd_word_size(walk->how))) {
        item->marks |= item->size ? SD_TRUNCATED : SD_UNREADABLE;
        return 0;
    }
    walk->entry += sd_word_size(walk->how);
    walk->left--;
    return address && sd_append_string(item, sd_bounded(sd_size_of(item), SD_TEXT_LIMIT), address,
                                       sd_min(walk->limit, SD_TEXT_LIMIT));
}

SD_LONG_LOOP(sd_add_listed_strings, struct sd_walk, sd_add_listed_string)

SD_FILLER sd_place sd_fill_string_list(sd_place place, __u64 list, __u64 limit, __u32 how)
{
    struct sd_item *item = sd_open_item(place, SD_ITEM_BYTES);
    struct sd_walk walk = {place, list, SD_LONG_LOOP_LIMIT, limit, how};

    if (!sd_exists(item))
        return place;
    sd_add_listed_strings(&walk);
    if (!walk.left)
        item->marks |= SD_TRUNCATED;
    return sd_after(place, item);
}

SD_INLINE __u64 sd_array_size(__u64 count, __u64 unit)
{
    /* Counts are ints in most calls, with anything in the register's upper half. */
    __u64 elements = sd_not_negative((__s32)count);

    return unit ? elements * unit : (elements + 31) / 32 * 4;
}

SD_INLINE sd_place sd_fill_array(sd_place place, __u64 address, __u64 count, __u64 unit, __u64 limit)
{
    return sd_fill_bytes(place, address, sd_array_size(count, unit), sd_min(limit, SD_TEXT_LIMIT));
}

SD_FILLER sd_place sd_fill_sized(sd_place place, __u64 address, __u64 size_address, __u64 limit)
{
    __u32 size;

    if (!address || !sd_read_user(&size, size_address, sizeof size))
        return sd_fill_empty(place, SD_ITEM_BYTES, SD_UNREADABLE);
    return sd_fill_array(place, address, size, 1, limit);
}

/* An int in user memory, or -1 if it cannot be read. */
SD_FILLER int sd_fetch_int(__u64 address)
{
    int value;

    return sd_read_user(&value, address, sizeof value) ? value : -1;
}

SD_INLINE int sd_descriptor(__u64 value, __u32 how)
{
    return how & SD_INDIRECT ? sd_fetch_int(value) : (int)value;
}

#endif
