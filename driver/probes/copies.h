/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Hands each copy of a plan to its filler. */
#ifndef SD_PROBES_COPIES_H
#define SD_PROBES_COPIES_H

#include "messages.h"
#include "process.h"

#define SD_ERRNO_LIMIT 4095

SD_INLINE bool sd_is_error(__u64 result)
{
    return result >= (__u64)-SD_ERRNO_LIMIT;
}

SD_INLINE __u64 sd_recorded_value(const struct sd_call_record *record, __u32 index)
{
    return record->values[sd_bounded(index, SD_RESULT)];
}

SD_INLINE sd_place sd_fill_payload(sd_place place, const struct sd_copy *copy,
                                   const struct sd_call_record *record, __u32 how)
{
    return sd_fill_bytes(place, sd_recorded_value(record, copy->value),
                         sd_not_negative(sd_recorded_value(record, copy->count)), how >> SD_HOW_SNAP_SHIFT);
}

/* A record whose plan starts with a string. A filler may read as much of any record, as its type tells the
 * verifier. */
struct sd_named_call {
    struct sd_call_record call;
    struct sd_item name;
    char first_letter;
};

SD_INLINE bool sd_names_absolute_path(const struct sd_named_call *record)
{
    return record->name.size && !record->name.marks && record->first_letter == '/';
}

/* The kinds that make sense only after a call. Leaving them out of the enter spares the verifier. */
SD_INLINE sd_place sd_fill_result(sd_place place, const struct sd_copy *copy,
                                  const struct sd_call_record *record, __u32 how)
{
    __u64 value = sd_recorded_value(record, copy->value);

    switch (copy->kind) {
    case SD_COPY_FILE:
        return sd_fill_file(place, sd_descriptor(value, how), how);
    case SD_COPY_NAMED_FILE:
        if (how & SD_HOW_IN_FULL || !sd_names_absolute_path((const struct sd_named_call *)record))
            return sd_fill_file(place, value, how);
        return sd_fill_empty(sd_fill_file(place, value, how & ~SD_WITH_PATH), SD_ITEM_PATH, SD_SKIPPED);
    case SD_COPY_STRING_LIST:
        return sd_fill_string_list(place, value, copy->limit, how);
    case SD_COPY_SIZED:
        return sd_fill_sized(place, value, sd_recorded_value(record, copy->count), copy->limit);
    case SD_COPY_MESSAGES:
        return sd_fill_messages(place, value, record->values[SD_RESULT], how);
    case SD_COPY_CWD:
        return sd_fill_cwd(place, sd_current());
    case SD_COPY_MEMORY:
        return sd_fill_memory(place);
    case SD_COPY_CREDENTIALS:
        return sd_fill_credentials(place);
    case SD_COPY_PROCESS:
        return sd_fill_own_process(place, how);
    default:
        return sd_fill_empty(place, SD_ITEM_BYTES, SD_SKIPPED);
    }
}

SD_INLINE sd_place sd_fill_copy(sd_place place, const struct sd_copy *copy,
                                const struct sd_call_record *record, __u32 how, bool is_exit)
{
    __u64 value = sd_recorded_value(record, copy->value), count = sd_recorded_value(record, copy->count);
    __u64 result = record->values[SD_RESULT];
    __u8 flags = copy->flags;

    if (flags &&
        (flags & (sd_is_error(result) ? SD_IF_SUCCEEDED : SD_IF_FAILED) || (flags & SD_IF_GIVEN && !count)))
        return sd_fill_empty(place, SD_ITEM_BYTES, SD_SKIPPED);
    if (copy->kind == SD_COPY_PAYLOAD)
        return sd_fill_payload(place, copy, record, how);
    how |= flags;
    switch (copy->kind) {
    case SD_COPY_STRING:
        return sd_fill_string(place, value, copy->limit);
    case SD_COPY_STRUCT:
        return sd_fill_array(place, value, copy->limit, 1, copy->limit);
    case SD_COPY_ARRAY:
        return sd_fill_array(place, value, count, copy->unit, copy->limit);
    case SD_COPY_IOVEC:
        return sd_fill_iovec(place, value, count, result, how);
    case SD_COPY_MESSAGE:
        return is_exit ? sd_fill_message(place, value, result, how, sd_last_passed_place(place, how))
                       : sd_fill_message_to_come(place, value, how);
    case SD_COPY_SOCKET:
        return sd_fill_socket(place, sd_descriptor(value, how));
    default:
        return is_exit ? sd_fill_result(place, copy, record, how)
                       : sd_fill_empty(place, SD_ITEM_BYTES, SD_SKIPPED);
    }
}

SD_FILLER sd_place sd_fill_enter_copy(sd_place place, const struct sd_copy *copy,
                                      const struct sd_call_record *record, __u32 how)
{
    return sd_exists(copy) && sd_exists(record) ? sd_fill_copy(place, copy, record, how, false) : place;
}

SD_FILLER sd_place sd_fill_exit_copy(sd_place place, const struct sd_copy *copy,
                                     const struct sd_named_call *record, __u32 how)
{
    return sd_exists(copy) && sd_exists(record) ? sd_fill_copy(place, copy, &record->call, how, true) : place;
}

/* The first copy must not be SD_COPY_END. */
SD_INLINE sd_place sd_fill_copies(sd_place place, const struct sd_copy *copy,
                                  const struct sd_call_record *record, __u32 how, bool is_exit)
{
    sd_place last = place - sizeof *record + SD_RECORD_LIMIT;
    int left = SD_COPY_LIMIT;

    /* Plain reads and writes are the commonest calls by far. */
    if (is_exit && copy[0].kind == SD_COPY_PAYLOAD && !copy[0].flags && copy[1].kind == SD_COPY_END)
        return sd_fill_payload(place, copy, record, how);
    SD_LOOP
    do {
        place = is_exit ? sd_fill_exit_copy(place, copy, (const struct sd_named_call *)record, how)
                        : sd_fill_enter_copy(place, copy, record, how);
    } while (--left && (++copy)->kind != SD_COPY_END && place <= last);
    return place;
}

#endif
