/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Scattered I/O: iovecs, message headers, and the descriptors that messages pass. */
#ifndef SD_PROBES_MESSAGES_H
#define SD_PROBES_MESSAGES_H

#include "files.h"
#include "sockets.h"

#define SD_CONTROL_HEADER_LIMIT 8
#define SD_SCM_PIDFD 4
/* Passed descriptors are described until one copy has grown by this much, besides its I/O data. */
#define SD_PASSED_ROOM (24U << 10)

/* Reads `count` pointers or longs, widening those of a 32-bit caller. */
SD_INLINE bool sd_read_words(__u64 *words, __u64 address, int count, __u32 how)
{
    const __u32 *narrow = (const __u32 *)words;

    if (!(how & SD_HOW_NARROW))
        return sd_read_user(words, address, count * sizeof *words);
    if (!sd_read_user(words, address, count * sizeof *narrow))
        return false;
    SD_UNROLL
    while (count--)
        words[count] = SD_LOAD(narrow[count]);
    return true;
}

/* Adds an iovec to the total, and its data as far as the limit. */
SD_SMALL_FILLER int sd_add_segment(struct sd_walk *walk)
{
    struct sd_item *item = sd_item_of_walk(walk);
    __u64 segment[2], used, size;

    if (!sd_exists(item))
        return 0;
    if (!sd_read_words(segment, walk->entry, 2, walk->how)) {
        item->marks = SD_UNREADABLE;
        return 0;
    }
    walk->entry += 2 * sd_word_size(walk->how);
    item->total = sd_saturated(item->total + (__u64)sd_saturated(segment[1]));
    used = sd_bounded(sd_size_of(item), SD_SNAP_LIMIT);
    if (!item->marks && used < walk->limit) {
        size = sd_bounded(sd_min(segment[1], walk->limit - used), SD_SNAP_LIMIT);
        if (sd_read_user(sd_bytes(item) + used, segment[0], size))
            item->size = used + size;
        else
            item->marks = SD_UNREADABLE;
    }
    return --walk->left != 0;
}

SD_LONG_LOOP(sd_add_segments, struct sd_walk, sd_add_segment)

SD_FILLER sd_place sd_fill_iovec(sd_place place, __u64 vector, __u32 count, __u64 result, __u32 how)
{
    struct sd_item *item = sd_open_item(place, SD_ITEM_BYTES);
    __u64 filled = how & SD_RECEIVES ? sd_not_negative(result) : ~0ULL;
    __u64 snap = how & SD_NO_DATA ? 0 : how >> SD_HOW_SNAP_SHIFT;
    struct sd_walk walk = {place, vector, count, sd_min(snap, filled), how};

    if (!sd_exists(item))
        return place;
    if (count > SD_LONG_LOOP_LIMIT)
        return sd_fill_empty(place, SD_ITEM_BYTES, SD_UNREADABLE);
    if (count)
        sd_add_segments(&walk);
    if (item->size && item->size < sd_min(item->total, filled))
        item->marks = SD_TRUNCATED;
    else if (item->size)
        item->marks = 0;
    else if (!snap && !item->marks)
        item->marks = SD_SKIPPED;
    return sd_after(place, item);
}

/* A word of the control data that has already been copied to `control`. */
SD_FILLER __u32 sd_control_word(sd_place control, __u64 offset)
{
    struct sd_item *item = sd_memory_at(control);

    if (!sd_exists(item) || offset + sizeof(__u32) > item->size)
        return 0;
    return *(__u32 *)(sd_bytes(item) + sd_bounded(offset, SD_CONTROL_LIMIT));
}

/* A struct cmsghdr is a word of length, then two ints: its level and its type. */
SD_INLINE __u64 sd_control_header_size(__u32 how)
{
    return sd_word_size(how) + 2 * sizeof(int);
}

/* How many descriptors the control message at `offset` passes, up to SD_PASSED_LIMIT. */
SD_FILLER __u64 sd_passed_count(sd_place control, __u64 offset, __u32 how)
{
    struct sd_item *item = sd_memory_at(control);
    __u64 level_at = offset + sd_word_size(how), end;
    __u32 type = sd_control_word(control, level_at + sizeof(int));

    if (!sd_exists(item) || sd_control_word(control, level_at) != SOL_SOCKET ||
        (type != SCM_RIGHTS && type != SD_SCM_PIDFD))
        return 0;
    end = sd_min(offset + sd_control_word(control, offset), item->size);
    return sd_min(sd_not_negative(end - offset - sd_control_header_size(how)) / sizeof(int), SD_PASSED_LIMIT);
}

/* The offset of the next control message; 0 if there is none. */
SD_FILLER __u64 sd_next_control_message(sd_place control, __u64 offset, __u32 how)
{
    __u64 word = sd_word_size(how);
    __u64 next = offset + ((sd_control_word(control, offset) + word - 1) & ~(word - 1));

    return next > offset && sd_control_word(control, next) ? next : 0;
}

/* The offset of a passed descriptor, counted over all the control messages; 0 if there are fewer. */
SD_FILLER __u64 sd_find_passed(sd_place control, __u64 index, __u32 how)
{
    __u64 offset = 0;
    int header;

    SD_LOOP
    for (header = 0; header < SD_CONTROL_HEADER_LIMIT && (header == 0 || offset); header++) {
        __u64 count = sd_passed_count(control, offset, how);

        if (index < count)
            return offset + sd_control_header_size(how) + index * sizeof(int);
        index -= count;
        offset = sd_next_control_message(control, offset, how);
    }
    return 0;
}

/* After the item of control data, describes the descriptors that it passes. None starts beyond `last`. */
SD_FILLER sd_place sd_fill_passed(sd_place control, __u32 how, sd_place last)
{
    struct sd_item *item = sd_memory_at(control);
    sd_place place;
    int index;

    if (!sd_exists(item))
        return control;
    place = sd_after(control, item);
    if (!item->size)
        return place;
    /* A pidfd can come besides those of SCM_RIGHTS. */
    SD_LOOP
    for (index = 0; index < SD_PASSED_LIMIT + 1 && place < last; index++) {
        __u64 offset = sd_find_passed(control, index, how);
        int fd;

        if (!offset)
            break;
        fd = sd_control_word(control, offset);
        place = sd_fill_socket(sd_fill_file(place, fd, SD_WITH_PATH | SD_HOW_PASSED), fd, SD_HOW_PASSED);
    }
    return place;
}

/* The words of a struct msghdr. */
enum {
    SD_NAME,
    SD_NAME_LENGTH,
    SD_IOV,
    SD_IOV_LENGTH,
    SD_CONTROL,
    SD_CONTROL_LENGTH,
    SD_MESSAGE_WORDS
};

/* Leaves a message's three items, and returns the place of the last, its control data. */
SD_FILLER sd_place sd_fill_message_parts(sd_place place, __u64 address, __u64 result, __u32 how)
{
    bool has_received = how & SD_RECEIVES && (__s64)result >= 0;
    __u64 header[SD_MESSAGE_WORDS];

    if (!sd_read_words(header, address, SD_MESSAGE_WORDS, how)) {
        place = sd_fill_empty(place, SD_ITEM_BYTES, SD_UNREADABLE);
        place = sd_fill_empty(place, SD_ITEM_BYTES, SD_UNREADABLE);
        sd_fill_empty(place, SD_ITEM_BYTES, SD_UNREADABLE);
        return place;
    }
    /* A call that failed to receive left these buffers as they were. */
    if (!header[SD_NAME] || (how & SD_RECEIVES && !has_received))
        header[SD_NAME_LENGTH] = 0;
    if (!header[SD_CONTROL] || !has_received)
        header[SD_CONTROL_LENGTH] = 0;
    place = sd_fill_array(place, header[SD_NAME], header[SD_NAME_LENGTH], 1, SD_ADDRESS_LIMIT);
    place = sd_fill_iovec(place, header[SD_IOV], header[SD_IOV_LENGTH], result, how);
    sd_fill_bytes(place, header[SD_CONTROL], header[SD_CONTROL_LENGTH], SD_CONTROL_LIMIT);
    return place;
}

SD_INLINE sd_place sd_fill_message(sd_place place, __u64 address, __u64 result, __u32 how, sd_place last)
{
    return sd_fill_passed(sd_fill_message_parts(place, address, result, how), how, last);
}

/* A message at the enter, when there is no control data to read yet. */
SD_INLINE sd_place sd_fill_message_at_enter(sd_place place, __u64 address, __u32 how)
{
    return sd_fill_message_parts(place, address, 0, how & ~SD_RECEIVES) + sizeof(struct sd_item);
}

SD_INLINE sd_place sd_last_passed_place(sd_place place, __u32 how)
{
    return place + (how >> SD_HOW_SNAP_SHIFT) + SD_PASSED_ROOM;
}

#define SD_MMSGHDR_WORDS 8 /* msg_len is the last */

/* Adds a message's length to the total, and to the list while that has room. */
SD_FILLER int sd_add_message_length(struct sd_walk *walk)
{
    struct sd_item *item = sd_item_of_walk(walk);
    __u32 length;
    __u64 used;

    if (!sd_exists(item))
        return 0;
    walk->entry += SD_MMSGHDR_WORDS * sd_word_size(walk->how);
    if (!sd_read_user(&length, walk->entry - sd_word_size(walk->how), sizeof length))
        return 0;
    item->total = sd_saturated((__u64)item->total + length);
    used = sd_bounded(sd_size_of(item), SD_MESSAGE_LIMIT * sizeof length);
    if (used < SD_MESSAGE_LIMIT * sizeof length) {
        *(__u32 *)(sd_bytes(item) + used) = length;
        item->size = used + sizeof length;
    } else {
        item->marks = SD_TRUNCATED;
    }
    return --walk->left != 0;
}

SD_LONG_LOOP(sd_add_message_lengths, struct sd_walk, sd_add_message_length)

SD_FILLER sd_place sd_fill_message_lengths(sd_place place, __u64 vector, __u64 result, __u32 how)
{
    struct sd_item *item = sd_open_item(place, SD_ITEM_BYTES);
    struct sd_walk walk = {place, vector, sd_not_negative(result), 0, how};

    if (!sd_exists(item))
        return place;
    if (walk.left)
        sd_add_message_lengths(&walk);
    return sd_after(place, item);
}

/* A length from the item that sd_fill_message_lengths() made, or -1 past its end. */
SD_FILLER __s64 sd_listed_length(sd_place lengths, __u64 index)
{
    struct sd_item *item = sd_memory_at(lengths);

    if (!sd_exists(item) || index >= item->size / sizeof(__u32))
        return -1;
    return ((__u32 *)sd_bytes(item))[sd_bounded(index, SD_MESSAGE_LIMIT)];
}

SD_SUBROUTINE sd_place sd_fill_messages(sd_place lengths, __u64 vector, __u64 result, __u32 how)
{
    sd_place place = sd_fill_message_lengths(lengths, vector, result, how);
    sd_place last = sd_last_passed_place(lengths, how);
    int index;

    SD_LOOP
    for (index = 0; index < SD_MESSAGE_LIMIT; index++) {
        __s64 length = sd_listed_length(lengths, index);

        if (length < 0)
            break;
        place = sd_fill_message(place, vector, length, how, last);
        vector += SD_MMSGHDR_WORDS * sd_word_size(how);
        how &= SD_HOW_FLAGS; /* only the first message has I/O data */
    }
    return place;
}

#endif
