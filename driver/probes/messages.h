/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Scattered I/O: iovecs, message headers, and the descriptors that messages pass. */
#ifndef SD_PROBES_MESSAGES_H
#define SD_PROBES_MESSAGES_H

#include "files.h"
#include "sockets.h"

#define SD_VECTOR_LIMIT 1024 /* UIO_MAXIOV: the kernel takes no more iovecs or messages in one call */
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

/* Adds the iovec at `entry` to the total, and its data as far as `wanted`. Returns 0 if it is unreadable. */
SD_FILLER int sd_add_segment(sd_place place, __u64 entry, __u64 wanted, __u32 how)
{
    struct sd_item *item = sd_memory_at(place);
    __u64 segment[2], used, size;

    if (!sd_exists(item))
        return 0;
    if (!sd_read_words(segment, entry, 2, how)) {
        item->marks = SD_UNREADABLE;
        return 0;
    }
    item->total = sd_saturated(item->total + (__u64)sd_saturated(segment[1]));
    used = sd_bounded(sd_size_of(item), SD_SNAP_LIMIT);
    wanted = sd_min(wanted, SD_SNAP_LIMIT);
    if (item->marks || used >= wanted)
        return 1;
    size = sd_bounded(sd_min(segment[1], wanted - used), SD_SNAP_LIMIT);
    if (sd_read_user(sd_bytes(item) + used, segment[0], size))
        item->size = used + size;
    else
        item->marks = SD_UNREADABLE;
    return 1;
}

SD_FILLER sd_place sd_fill_iovec(sd_place place, __u64 vector, __u64 count, __u64 result, __u32 how)
{
    struct sd_item *item = sd_open_item(place, SD_ITEM_BYTES);
    __u64 step = how & SD_HOW_NARROW ? 8 : 16;
    __u64 filled = how & SD_RECEIVES ? sd_not_negative(result) : ~0ULL;
    __u64 snap = how & SD_NO_DATA ? 0 : how >> SD_HOW_SNAP_SHIFT;
    __u64 wanted = sd_min(snap, filled);
    __u32 index;

    if (!sd_exists(item))
        return place;
    if ((__u32)count > SD_VECTOR_LIMIT)
        return sd_fill_empty(place, SD_ITEM_BYTES, SD_UNREADABLE);
    SD_OPAQUE(step);
    SD_OPAQUE(wanted);
    SD_LOOP
    for (index = 0; index < SD_VECTOR_LIMIT && index < (__u32)count; index++) {
        if (!sd_add_segment(place, vector, wanted, how))
            break;
        vector += step;
    }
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

/* The descriptors listed from `offset` to `end` in the control data. */
SD_FILLER sd_place sd_fill_passed(sd_place place, sd_place control, __u64 offset, __u64 end, sd_place last)
{
    int index;

    SD_LOOP
    for (index = 0; index < SD_PASSED_LIMIT && offset + sizeof(int) <= end && place < last; index++) {
        int fd = sd_control_word(control, offset);

        place = sd_fill_file(place, fd, SD_WITH_PATH, sd_closes_on_exec(fd) ? SD_FILE_CLOSE_ON_EXEC : 0);
        place = sd_fill_socket(place, fd);
        offset += sizeof(int);
    }
    return place;
}

SD_INLINE sd_place sd_fill_control(sd_place place, __u64 address, __u64 size, __u32 how, sd_place last)
{
    __u64 word = how & SD_HOW_NARROW ? 4 : 8;
    __u64 header_size = word + 2 * sizeof(int), offset = 0;
    sd_place control = place;
    int index;

    place = sd_fill_bytes(control, address, size, SD_CONTROL_LIMIT);
    size = sd_min(size, SD_CONTROL_LIMIT);
    SD_LOOP
    for (index = 0; index < SD_CONTROL_HEADER_LIMIT && offset + header_size <= size; index++) {
        __u64 length = sd_control_word(control, offset);
        __u32 type = sd_control_word(control, offset + word + sizeof(int));

        if (length < header_size)
            break;
        if (sd_control_word(control, offset + word) == SOL_SOCKET &&
            (type == SCM_RIGHTS || type == SD_SCM_PIDFD))
            place = sd_fill_passed(place, control, offset + header_size, sd_min(offset + length, size), last);
        offset += (length + word - 1) & ~(word - 1);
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

SD_FILLER sd_place sd_fill_message(sd_place place, __u64 address, __u64 result, __u32 how, sd_place last)
{
    __u64 header[SD_MESSAGE_WORDS];

    if (!sd_read_words(header, address, SD_MESSAGE_WORDS, how)) {
        place = sd_fill_empty(place, SD_ITEM_BYTES, SD_UNREADABLE);
        place = sd_fill_empty(place, SD_ITEM_BYTES, SD_UNREADABLE);
        return sd_fill_empty(place, SD_ITEM_BYTES, SD_UNREADABLE);
    }
    /* A call that failed to receive left these buffers as they were. */
    if (!header[SD_NAME] || (how & SD_RECEIVES && (__s64)result < 0))
        header[SD_NAME_LENGTH] = 0;
    place = sd_fill_array(place, header[SD_NAME], header[SD_NAME_LENGTH], 1, SD_ADDRESS_LIMIT);
    place = sd_fill_iovec(place, header[SD_IOV], header[SD_IOV_LENGTH], result, how);
    if (!(how & SD_RECEIVES) || (__s64)result < 0 || !header[SD_CONTROL])
        return sd_fill_empty(place, SD_ITEM_BYTES, 0);
    return sd_fill_control(place, header[SD_CONTROL], header[SD_CONTROL_LENGTH], how, last);
}

SD_INLINE sd_place sd_last_passed_place(sd_place place, __u32 how)
{
    return place + (how >> SD_HOW_SNAP_SHIFT) + SD_PASSED_ROOM;
}

/* Adds the msg_len at `address` to the total, and to the list while that has room. */
SD_FILLER int sd_add_message_length(sd_place place, __u64 address)
{
    struct sd_item *item = sd_memory_at(place);
    __u32 length;
    __u64 used;

    if (!sd_exists(item) || !sd_read_user(&length, address, sizeof length))
        return 0;
    item->total = sd_saturated((__u64)item->total + length);
    used = sd_bounded(sd_size_of(item), SD_MESSAGE_LIMIT * sizeof length);
    if (used == SD_MESSAGE_LIMIT * sizeof length) {
        item->marks = SD_TRUNCATED;
        return 1;
    }
    *(__u32 *)(sd_bytes(item) + used) = length;
    item->size = used + sizeof length;
    return 1;
}

SD_FILLER sd_place sd_fill_messages(sd_place lengths, __u64 vector, __u64 result, __u32 how)
{
    struct sd_item *item = sd_open_item(lengths, SD_ITEM_BYTES);
    __u64 word = how & SD_HOW_NARROW ? 4 : 8;
    __u64 step = 8 * word, length_at = vector + 7 * word; /* in a struct mmsghdr */
    sd_place place, last = sd_last_passed_place(lengths, how);
    long index;

    if (!sd_exists(item))
        return lengths;
    SD_LOOP
    for (index = 0; index < SD_VECTOR_LIMIT && index < (__s64)result; index++) {
        if (!sd_add_message_length(lengths, length_at))
            break;
        length_at += step;
    }
    place = sd_after(lengths, item);
    SD_LOOP
    for (index = 0; index < SD_MESSAGE_LIMIT && index * sizeof(__u32) < sd_size_of(item); index++) {
        place = sd_fill_message(place, vector, ((__u32 *)sd_bytes(item))[index], how, last);
        vector += step;
        how &= SD_HOW_FLAGS;
    }
    return place;
}

#endif
