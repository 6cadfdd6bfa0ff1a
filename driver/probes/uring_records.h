/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Writes the records of io_uring operations, of the files that have no descriptor, and of what is not shown.
 */
#ifndef SD_PROBES_URING_RECORDS_H
#define SD_PROBES_URING_RECORDS_H

#include "call_records.h"
#include "uring_operations.h"

/* A file that an operation uses. Without its address, it is the one that has the descriptor. */
struct sd_operand_file {
    __u64 address;
    __s32 fd;
    __u32 unused;
};

struct sd_completion {
    struct sd_operand_file subject, made;
    __u64 result;
    __u32 handle;
    __u32 how;
};

SD_INLINE struct sd_held_file sd_hold_operand(__u64 address, int fd)
{
    return address ? (struct sd_held_file){(struct file *)address} : sd_hold_descriptor(sd_current(), fd);
}

SD_FILLER sd_place sd_fill_operand_file(sd_place place, __u64 address, int fd, __u32 how)
{
    struct sd_item *item = sd_open_item(place, SD_ITEM_FILE);
    struct sd_held_file held;

    if (!sd_exists(item))
        return place;
    held = sd_hold_operand(address, fd);
    place = sd_fill_held_file(held, place, item, fd, how);
    sd_release_file(held);
    return place;
}

SD_FILLER sd_place sd_fill_operand_socket(sd_place place, __u64 address, int fd, __u32 how)
{
    struct sd_item *item = sd_open_item(place, SD_ITEM_SOCKET);
    struct sd_held_file held;

    if (!sd_exists(item))
        return place;
    held = sd_hold_operand(address, fd);
    item->size = sd_describe_socket(held, (struct sd_socket *)sd_bytes(item), how);
    if (!item->size)
        item->marks = held.file ? SD_UNREADABLE : SD_SKIPPED;
    sd_release_file(held);
    return sd_after(place, item);
}

/* Beside its class, for the sums. */
#define SD_OPERAND_IS_FILE (SD_ANY_CLASS + 1)

SD_FILLER __u32 sd_classify_operand(__u64 address, int fd)
{
    struct sd_held_file held = sd_hold_operand(address, fd);
    __u32 class = sd_class_of_file(held);

    if (class == SD_CLASS_NOT_SOCKET && sd_is_file(held))
        class |= SD_OPERAND_IS_FILE;
    sd_release_file(held);
    return class;
}

SD_INLINE __u64 sd_inode_number(__u64 file)
{
    return SD_READ(SD_READ((struct file *)file, f_inode), i_ino);
}

SD_INLINE __u32 *sd_report_of(struct sd_capture *capture, __u32 pid, __u32 subject)
{
    __u32(*reported)[sizeof sd_settings_of(capture)->uring.reported / sizeof(__u32)] =
        &sd_settings_of(capture)->uring.reported;

    return &(*reported)[(((__u64)pid << 32 | subject) * SD_HASH_FACTOR >> 32) %
                        (sizeof *reported / sizeof **reported)];
}

/* Each epoch reports again, for a reader that has lost the record or its tables. */
SD_INLINE bool sd_is_news(struct sd_capture *capture, __u32 pid, __u32 subject, __u64 facts)
{
    __u32 digest = (((facts * SD_HASH_FACTOR + pid) * SD_HASH_FACTOR + subject) * SD_HASH_FACTOR >> 32) +
                   sd_settings_of(capture)->epoch;
    __u32 *reported = sd_report_of(capture, pid, subject);

    if (SD_LOAD(*reported) == digest)
        return false;
    SD_STORE(*reported, digest);
    return true;
}

SD_CAPTURE_FILLER(int, sd_report_gap, __u32 pid, __u32 reason, __u32 opcode)
{
    struct sd_uring_gap_record *record;
    struct sd_writer writer;

    if (!sd_is_news(capture, pid, ~(reason << 8 | opcode), 0) ||
        !sd_begin(capture, &writer, SD_RECORD_URING_GAP, pid, true))
        return 0;
    record = (struct sd_uring_gap_record *)writer.record;
    record->reason = reason;
    record->opcode = opcode;
    sd_commit(capture, &writer, writer.start + sizeof *record);
    return 0;
}

/* With no address, a real descriptor is described as it is now, and a made-up one is given up. */
SD_CAPTURE_FILLER(int, sd_report_file, __u32 tid, __u32 pid, int fd, __u64 address)
{
    struct sd_writer writer;
    sd_place end;

    /* A path depends on the root of the thread that walks it. */
    if (!address)
        SD_STORE(*sd_report_of(capture, pid, fd), 0);
    else if (!sd_is_news(capture, pid, fd,
                         address + sd_inode_number(address) + SD_LOW_HALF(sd_current(), fs)))
        return 0;
    if (!sd_begin(capture, &writer, SD_RECORD_URING_FILE, tid, true))
        return 0;
    sd_confine_items(capture, writer.ring);
    ((struct sd_uring_file_record *)writer.record)->fd = fd;
    end = writer.start + sizeof(struct sd_uring_file_record);
    if (address || fd < SD_FIRST_MADE_UP_FD) {
        end = sd_fill_operand_file(end, address, fd, address ? SD_WITH_PATH : SD_WITH_PATH | SD_HOW_PASSED);
        end = sd_fill_operand_socket(end, address, fd, SD_HOW_PASSED);
    }
    sd_commit(capture, &writer, end);
    return 0;
}

SD_INLINE bool sd_begin_operation(struct sd_capture *capture, struct sd_writer *writer, __u8 kind,
                                  __u32 handle, const struct sd_operation *operation)
{
    __u16 slot = sd_operation_plan_of(capture, operation->opcode)->slot;
    struct sd_call_record *record;

    if (!sd_begin(capture, writer, kind, operation->tid, sd_copy_plan_of(capture, slot)->changes_state))
        return false;
    sd_confine_items(capture, writer->ring);
    record = (struct sd_call_record *)writer->record;
    record->header.abi = operation->marks;
    record->header.slot = slot;
    record->header.number = handle;
    __builtin_memcpy(record->values, operation->values, sizeof record->values);
    return true;
}

SD_FILLER sd_place sd_fill_early_copy(sd_place place, const struct sd_copy *copy,
                                      struct sd_operation *operation)
{
    __u64 value;

    if (!sd_exists(copy) || !sd_exists(operation))
        return place;
    value = operation->values[copy->value & SD_NO_VALUE];
    if (copy->kind == SD_COPY_BASE_AT && sd_is_relative(value))
        operation->relative_names |= 1 << (copy->value & SD_NO_VALUE);
    if (!sd_is_early_copy(copy))
        return place;
    if (copy->kind == SD_COPY_STRING)
        return sd_fill_string(place, value, copy->limit);
    if (copy->kind == SD_COPY_STRUCT)
        return sd_fill_array(place, value, copy->limit, 1, copy->limit);
    return sd_fill_array(place, value, operation->values[copy->count & SD_NO_VALUE], copy->unit, copy->limit);
}

SD_CAPTURE_FILLER(int, sd_write_names, __u32 handle)
{
    struct sd_operation *operation = sd_operation_at(capture, handle);
    const struct sd_copy *copies;
    struct sd_writer writer;
    sd_place end;
    int index;

    if (!sd_exists(operation) ||
        !sd_begin_operation(capture, &writer, SD_RECORD_URING_NAMES, handle, operation))
        return 0;
    copies = sd_copy_plan_of(capture, writer.record->slot)->copies[1];
    end = writer.start + sizeof(struct sd_call_record);
    SD_LOOP
    for (index = 0; index < SD_COPY_LIMIT; index++)
        end = sd_fill_early_copy(end, &copies[index], operation);
    operation->marks |= SD_HAS_NAMES;
    sd_commit(capture, &writer, end);
    return 0;
}

SD_FILLER sd_place sd_fill_operand_base(sd_place place, int dirfd)
{
    struct sd_held_file held;

    if (dirfd == AT_FDCWD)
        return sd_fill_cwd(place, sd_current());
    held = sd_hold_descriptor(sd_current(), dirfd);
    place = sd_fill_held_path(held, place);
    sd_release_file(held);
    return place;
}

/* As sd_fill_copy(), but of the operation's own files, and with a place kept for each early copy. */
SD_INLINE sd_place sd_fill_late_copy(sd_place place, const struct sd_copy *copy,
                                     const struct sd_named_call *record,
                                     const struct sd_completion *completion, __u32 relative_names)
{
    const struct sd_operand_file *file = copy->value == SD_RESULT ? &completion->made : &completion->subject;
    __u64 value = sd_recorded_value(record, copy->value), count = sd_recorded_value(record, copy->count);
    __u32 how = completion->how | copy->flags;
    struct sd_span span;

    if (sd_is_early_copy(copy))
        return sd_fill_empty(place, SD_ITEM_BYTES, SD_COPIED_EARLIER);
    switch (sd_is_skipped(copy, record) ? SD_COPY_END : copy->kind) {
    case SD_COPY_PAYLOAD:
    case SD_COPY_STRUCT:
        span = sd_span_of(copy, copy->kind, record, how);
        return sd_fill_bytes(place, value, span.total, span.limit);
    case SD_COPY_IOVEC:
        return sd_fill_iovec(place, value, count, completion->result, how);
    case SD_COPY_MESSAGE:
        return sd_fill_message(place, value, completion->result, how, sd_last_passed_place(place, how));
    case SD_COPY_SOCKET:
    case SD_COPY_SHOWN_SOCKET:
        return sd_fill_operand_socket(place, file->address, file->fd, how);
    case SD_COPY_FILE:
    case SD_COPY_NAMED_FILE:
        return sd_fill_operand_file(place, file->address, file->fd, how);
    case SD_COPY_BASE_AT:
        if (relative_names >> (copy->value & SD_NO_VALUE) & 1)
            return sd_fill_operand_base(place, count);
        break;
    default:
        break;
    }
    return sd_fill_empty(place, SD_ITEM_BYTES, SD_SKIPPED);
}

SD_FILLER sd_place sd_fill_completion_copy(sd_place place, const struct sd_copy *copy,
                                           const struct sd_named_call *record,
                                           const struct sd_completion *completion, __u32 relative_names)
{
    return sd_exists(copy) && sd_exists(record) && sd_exists(completion)
               ? sd_fill_late_copy(place, copy, record, completion, relative_names)
               : place;
}

/* The enter takes the time of its exit in the ring, so that no record of another CPU comes between them. */
SD_CAPTURE_FILLER(__u64, sd_write_operation_enter, __u32 handle, int first_value)
{
    struct sd_operation *operation = sd_operation_at(capture, handle);
    struct sd_call_record *record;
    struct sd_writer writer;
    __u64 time;

    if (!sd_exists(operation) ||
        !sd_begin_operation(capture, &writer, SD_RECORD_URING_ENTER, handle, operation))
        return 0;
    record = (struct sd_call_record *)writer.record;
    record->values[0] = first_value;
    record->values[SD_RESULT] = operation->start;
    time = record->header.time;
    sd_commit(capture, &writer, writer.start + sizeof *record);
    return time;
}

/* `has_data` is false if argument 1 no longer leads to the operation's data. */
SD_CAPTURE_FILLER(int, sd_write_operation_exit, const struct sd_completion *completion, __u64 time,
                  int has_data)
{
    struct sd_operation *operation =
        sd_exists(completion) ? sd_operation_at(capture, completion->handle) : NULL;
    struct sd_call_record *record;
    const struct sd_copy *copies;
    struct sd_writer writer;
    sd_place end;
    int index;

    if (!sd_exists(operation) ||
        !sd_begin_operation(capture, &writer, SD_RECORD_URING_EXIT, completion->handle, operation))
        return 0;
    record = (struct sd_call_record *)writer.record;
    record->header.time = time ?: record->header.time;
    if (completion->subject.fd >= SD_FIRST_MADE_UP_FD)
        record->values[0] = completion->subject.fd;
    if (!has_data)
        record->values[1] = 0;
    record->values[SD_RESULT] = completion->result;
    copies = sd_copy_plan_of(capture, record->header.slot)->copies[1];
    end = writer.start + sizeof *record;
    SD_LOOP
    for (index = 0;
         index < SD_COPY_LIMIT && copies[index].kind != SD_COPY_END && end <= writer.start + SD_RECORD_LIMIT;
         index++)
        end = sd_fill_completion_copy(end, &copies[index], (struct sd_named_call *)record, completion,
                                      operation->relative_names);
    sd_commit(capture, &writer, end);
    return 0;
}

#endif
