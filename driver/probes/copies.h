/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Follows a copy plan, by calling the filler of each copy. */
#ifndef SD_PROBES_COPIES_H
#define SD_PROBES_COPIES_H

#include "messages.h"
#include "process.h"

#define SD_SEARCHED_NAME_SIZE 192

SD_FILLER __u64 sd_fetch_pointer(__u64 address)
{
    __u64 pointer;

    return sd_read_user(&pointer, address, sizeof pointer) ? pointer : 0;
}

/*
 * A call's record and the start of its first item, which is often a file name. The verifier lets a filler
 * read as many bytes as its argument's type has, so fillers take every record as this type.
 */
struct sd_named_call {
    struct sd_call_record call;
    struct sd_item name;
    char first_letter;
};

/* The index comes from userspace. A bad one gives a wrong value, but never reads outside the record. */
SD_INLINE __u64 sd_recorded_value(const struct sd_named_call *record, __u32 index)
{
    const __u64 *values = (const __u64 *)record + sizeof(struct sd_record) / sizeof(__u64);

    return values[index & SD_NO_VALUE];
}

SD_INLINE bool sd_is_absolute(const struct sd_named_call *record)
{
    return !record->name.marks && record->first_letter == '/';
}

/*
 * Whether an absolute name may have two dots in a row after its first component. After a symbolic link, ".."
 * does not lead where the text says. A long name is not searched, and the bytes after the NUL are not masked:
 * a wrong yes only costs a path.
 */
SD_INLINE bool sd_may_climb(const struct sd_named_call *record)
{
    const __u64 ones = 0x0101010101010101ULL;
    const char *name = (const char *)(&record->name + 1);
    __u64 size = record->name.size, at;

    SD_LOOP
    for (at = sizeof "/a/" - 1; at < SD_SEARCHED_NAME_SIZE; at += sizeof ones) {
        /* A byte is 0 where a dot has another after it. */
        __u64 pairs =
            (*(const __u64 *)(name + at) ^ '.' * ones) | (*(const __u64 *)(name + at + 1) ^ '.' * ones);

        if ((pairs - ones) & ~pairs & ones << 7)
            return true;
        SD_OPAQUE(size);
        if (at + sizeof ones + sizeof ".." > size)
            return false;
    }
    return true;
}

SD_INLINE sd_place sd_fill_absolute_file(sd_place place, const struct sd_named_call *record, __u32 how)
{
    __u64 result = record->call.values[SD_RESULT];

    if (sd_is_error(result))
        return place;
    return sd_fill_file(place, result,
                        how & SD_HOW_IN_FULL || sd_may_climb(record) ? SD_WITH_PATH : SD_HOW_NAMED);
}

/* The kinds of copy that only exits have. The enter's program is verified faster without them. */
SD_INLINE sd_place sd_fill_result(sd_place place, const struct sd_copy *copy,
                                  const struct sd_named_call *record, __u32 how)
{
    __u64 value = sd_recorded_value(record, copy->value);

    switch (copy->kind) {
    case SD_COPY_FILE:
    case SD_COPY_NAMED_FILE:
        return sd_fill_file(place, value, how);
    case SD_COPY_SHOWN_SOCKET:
        return how & SD_HOW_IN_FULL ? sd_fill_socket(place, value, how)
                                    : sd_fill_empty(place, SD_ITEM_BYTES, SD_SKIPPED);
    case SD_COPY_STRING_LIST:
        return sd_fill_string_list(place, value, copy->limit, how);
    case SD_COPY_SIZED:
        return sd_fill_sized(place, value, sd_recorded_value(record, copy->count), copy->limit);
    case SD_COPY_MESSAGES:
        return sd_fill_messages(place, value, record->call.values[SD_RESULT], how);
    case SD_COPY_CWD:
        return sd_fill_cwd(place, sd_current());
    case SD_COPY_BASE:
        return sd_fill_base(place, value, AT_FDCWD);
    case SD_COPY_BASE_AT:
        return sd_fill_base(place, value, sd_recorded_value(record, copy->count));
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

/* What a copy of plain bytes asks for. */
struct sd_span {
    __u64 total, limit;
};

SD_INLINE struct sd_span sd_span_of(const struct sd_copy *copy, __u8 kind, const struct sd_named_call *record,
                                    __u32 how)
{
    __u64 count = sd_recorded_value(record, copy->count), limit = sd_min(copy->limit, SD_TEXT_LIMIT);

    if (kind == SD_COPY_PAYLOAD)
        return (struct sd_span){sd_not_negative(count), how >> SD_HOW_SNAP_SHIFT};
    return (struct sd_span){kind == SD_COPY_STRUCT ? limit : sd_array_size(count, copy->unit), limit};
}

SD_INLINE bool sd_is_given(const struct sd_copy *copy, const struct sd_named_call *record)
{
    __u64 value = sd_recorded_value(record, copy->count);

    return value && (copy->kind != SD_COPY_SOCKET || !copy->unit || value & copy->unit);
}

SD_INLINE bool sd_is_skipped(const struct sd_copy *copy, const struct sd_named_call *record)
{
    __u8 flags = copy->flags;

    return flags && ((flags & SD_IF_GIVEN && !sd_is_given(copy, record)) ||
                     flags & (sd_is_error(record->call.values[SD_RESULT]) ? SD_IF_SUCCEEDED : SD_IF_FAILED));
}

SD_INLINE sd_place sd_fill_copy(sd_place place, const struct sd_copy *copy,
                                const struct sd_named_call *record, __u32 how, bool is_exit)
{
    __u8 kind = copy->kind;
    __u64 value;

    if (sd_is_skipped(copy, record))
        return sd_fill_empty(place, SD_ITEM_BYTES, SD_SKIPPED);
    value = sd_recorded_value(record, copy->value);
    if (is_exit && kind == SD_COPY_STRUCT && copy->flags & SD_INDIRECT)
        value = sd_fetch_pointer(value + copy->unit);
    if (kind == SD_COPY_STRING)
        return sd_fill_string(place, value, copy->limit);
    if (kind == SD_COPY_PAYLOAD || kind == SD_COPY_STRUCT || kind == SD_COPY_ARRAY) {
        struct sd_span span = sd_span_of(copy, kind, record, how);

        return sd_fill_bytes(place, value, span.total, span.limit);
    }
    how |= copy->flags;
    switch (kind) {
    case SD_COPY_IOVEC:
        return sd_fill_iovec(place, value, sd_recorded_value(record, copy->count),
                             record->call.values[SD_RESULT], how);
    case SD_COPY_MESSAGE:
        return is_exit ? sd_fill_message(place, value, record->call.values[SD_RESULT], how,
                                         sd_last_passed_place(place, how))
                       : sd_fill_message_at_enter(place, value, how);
    case SD_COPY_SOCKET:
        return sd_fill_socket(place, value, how);
    default:
        return is_exit ? sd_fill_result(place, copy, record, how)
                       : sd_fill_empty(place, SD_ITEM_BYTES, SD_SKIPPED);
    }
}

SD_SMALL_FILLER sd_place sd_fill_enter_copy(sd_place place, const struct sd_copy *copy,
                                            const struct sd_named_call *record, __u32 how)
{
    return sd_exists(copy) && sd_exists(record) ? sd_fill_copy(place, copy, record, how, false) : place;
}

SD_SMALL_FILLER sd_place sd_fill_exit_copy(sd_place place, const struct sd_copy *copy,
                                           const struct sd_named_call *record, __u32 how)
{
    return sd_exists(copy) && sd_exists(record) ? sd_fill_copy(place, copy, record, how, true) : place;
}

/* `left` counts this copy and those that the copy plan has room for after it. */
SD_INLINE sd_place sd_fill_each_copy(sd_place place, sd_place last, const struct sd_copy *copy, int left,
                                     const struct sd_named_call *record, __u32 how, bool is_exit)
{
    SD_LOOP
    do {
        place = is_exit ? sd_fill_exit_copy(place, copy, record, how)
                        : sd_fill_enter_copy(place, copy, record, how);
    } while (--left && (++copy)->kind != SD_COPY_END && place <= last);
    return place;
}

SD_SUBROUTINE sd_place sd_fill_enter_copies(sd_place place, sd_place last, const struct sd_copy *copy,
                                            int left, const struct sd_named_call *record, __u32 how)
{
    return sd_fill_each_copy(place, last, copy, left, record, how, false);
}

SD_SUBROUTINE sd_place sd_fill_exit_copies(sd_place place, sd_place last, const struct sd_copy *copy,
                                           int left, const struct sd_named_call *record, __u32 how)
{
    return sd_fill_each_copy(place, last, copy, left, record, how, true);
}

/*
 * Most copy plans start with a buffer or a name. Its item lies right after the record, so it can be written
 * without sd_memory_at(), which is a map lookup in eBPF. Returns the item's span, or 0 for any other copy.
 */
SD_INLINE __u64 sd_put_first_copy(const struct sd_copy *copy, struct sd_named_call *record, __u32 how,
                                  bool is_exit)
{
    __u8 kind = copy->kind;

    if (copy->flags)
        return 0;
    if (kind == SD_COPY_STRUCT || (is_exit && kind == SD_COPY_PAYLOAD)) {
        struct sd_span span = sd_span_of(copy, is_exit ? kind : SD_COPY_STRUCT, record, how);

        return sd_put_bytes(&record->name, sd_recorded_value(record, copy->value), span.total, span.limit);
    }
    return kind == SD_COPY_STRING
               ? sd_put_string(&record->name, sd_recorded_value(record, copy->value), copy->limit)
               : 0;
}

/* The first copy must not be SD_COPY_END. */
SD_INLINE sd_place sd_fill_copies(sd_place place, const struct sd_copy *copy, struct sd_named_call *record,
                                  __u32 how, bool is_exit)
{
    __u64 span = sd_put_first_copy(copy, record, how, is_exit);
    sd_place last = place - sizeof record->call + SD_RECORD_LIMIT;
    int left = SD_COPY_LIMIT;

    if (span) {
        place += span;
        left--;
        if ((++copy)->kind == SD_COPY_END)
            return place;
        if (is_exit && copy->kind == SD_COPY_NAMED_FILE && sd_is_absolute(record))
            return sd_fill_absolute_file(place, record, how);
    }
    return is_exit ? sd_fill_exit_copies(place, last, copy, left, record, how)
                   : sd_fill_enter_copies(place, last, copy, left, record, how);
}

#endif
