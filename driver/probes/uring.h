/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The probes of io_uring. A submission is noted in a table, and its completion is recorded as a call's exit.
 * A request's own arguments are in structures that change with each release, so they are read from the
 * submission queue instead. Files and results are the kernel's.
 */
#ifndef SD_PROBES_URING_H
#define SD_PROBES_URING_H

#include "scope.h"
#include "uring_records.h"

/* From the kernel's interface to programs. */
#define SD_SETUP_SQE128 (1U << 10)
#define SD_SQE_FIXED_FILE (1U << 0)
#define SD_SQE_BUFFER_SELECT (1U << 5)
#define SD_SQE_SKIP_SUCCESS (1U << 6)
#define SD_CQE_BUFFER (1U << 0)
#define SD_CQE_MORE (1U << 1)
#define SD_SQE_SIZE 64
#define SD_RECVMSG_HEADER_SIZE 16

struct sd_submission {
    __u8 opcode, flags;
    __u16 ioprio;
    __s32 fd;
    __u64 offset, address;
    __u32 length, operation_flags;
    __u64 user_data;
    __u16 buffer, personality;
    __u32 file_index; /* or, in its lower half, the length of an address */
};

#define SD_SLOT_MASK ((1U << SD_FIXED_SLOT_BITS) - 1)

SD_INLINE int sd_fixed_fd(__u64 ring, __u32 slot)
{
    __u32 hash = (__u32)(ring * SD_HASH_FACTOR >> 32) % ((SD_FIRST_MADE_UP_FD >> SD_FIXED_SLOT_BITS) - 1);

    return SD_FIRST_FIXED_FD + (hash << SD_FIXED_SLOT_BITS) + (slot & SD_SLOT_MASK);
}

SD_INLINE int sd_stray_fd(__u64 file)
{
    return SD_FIRST_MADE_UP_FD + (sd_inode_number(file) & SD_SLOT_MASK);
}

/* The polling thread of a ring works for its whole process. */
SD_INLINE void sd_set_owner(struct sd_operation *operation, struct task_struct *task)
{
    __u32 pid = SD_READ(task, tgid), tid = SD_READ(task, pid);

    SD_OPAQUE(tid);
    operation->pid = pid;
    operation->tid = SD_READ(task, flags) & PF_IO_WORKER ? pid : tid;
}

SD_INLINE __u32 sd_how_wide(void)
{
    struct mm_struct *mm = SD_FIELD(sd_current(), mm);

    return mm && SD_FIELD(mm, task_size) >> 32 == 0 ? SD_HOW_NARROW : 0;
}

/* The entry that the kernel has just made the request from, unless the program has already changed it. */
SD_INLINE bool sd_read_submission(struct sd_submission *entry, struct io_kiocb *request)
{
    struct io_ring_ctx *ring = SD_READ(request, ctx);
    __u32 mask = SD_READ(ring, sq_entries) - 1, index = (SD_READ(ring, cached_sq_head) - 1) & mask;
    __u32 *order = SD_READ(ring, sq_array);
    __u64 size = SD_READ(ring, flags) & SD_SETUP_SQE128 ? 2 * SD_SQE_SIZE : SD_SQE_SIZE;

    return (!order || sd_peek(&index, order + index, sizeof index)) &&
           sd_peek(entry, (char *)SD_READ(ring, sq_sqes) + (index & mask) * size, sizeof *entry) &&
           entry->opcode == SD_READ(request, opcode) && entry->user_data == SD_READ(request, cqe.user_data);
}

SD_FILLER __u64 sd_operand_of(const struct sd_submission *entry, __u32 operand)
{
    switch (sd_exists(entry) ? operand : SD_OPERAND_NONE) {
    case SD_OPERAND_FD:
        return entry->fd;
    case SD_OPERAND_OFFSET:
        return entry->offset;
    case SD_OPERAND_ADDRESS:
        return entry->address;
    case SD_OPERAND_LENGTH:
        return entry->length;
    case SD_OPERAND_FLAGS:
        return entry->operation_flags;
    case SD_OPERAND_ADDRESS_LENGTH:
        return (__u16)entry->file_index;
    default:
        return 0;
    }
}

/*
 * Of the iovecs and the msghdr, which a program may reuse once it has submitted. If they have changed by the
 * completion, its data is unknown. On the way this notes a message's preamble.
 */
SD_FILLER __u32 sd_digest_vector(struct sd_operation *operation, __u32 traits, __u32 how)
{
    __u64 header[SD_MESSAGE_WORDS] = {0};

    if (!sd_exists(operation) || !(traits & (SD_OP_VECTOR | SD_OP_MESSAGE)))
        return 0;
    header[SD_IOV] = operation->values[1];
    header[SD_IOV_LENGTH] = operation->values[2];
    if (traits & SD_OP_MESSAGE && !sd_read_words(header, operation->values[1], SD_MESSAGE_WORDS, how))
        return 0;
    if (traits & SD_OP_ALWAYS_MULTISHOT)
        operation->preamble = SD_RECVMSG_HEADER_SIZE + header[SD_NAME_LENGTH] + header[SD_CONTROL_LENGTH];
    if (traits & SD_OP_RECEIVES)
        header[SD_NAME_LENGTH] = 0;
    return header[SD_NAME] + header[SD_CONTROL] +
           sd_digest_memory(header[SD_NAME], header[SD_NAME] + (__u32)header[SD_NAME_LENGTH]) +
           sd_digest_memory(header[SD_IOV], header[SD_IOV] + header[SD_IOV_LENGTH] * 2 * sd_word_size(how));
}

SD_CAPTURE_FILLER(int, sd_keep_submission, __u32 handle, const struct sd_submission *entry, __u64 request,
                  __u32 traits)
{
    struct sd_operation *operation = sd_operation_at(capture, handle);
    __u64 ring = (__u64)SD_READ((struct io_kiocb *)request, ctx);
    const struct sd_operation_plan *plan;
    int index;

    if (!sd_exists(operation) || !sd_exists(entry))
        return 0;
    plan = sd_operation_plan_of(capture, entry->opcode);
    *operation = (struct sd_operation){request, entry->user_data, sd_now(), .opcode = entry->opcode};
    sd_set_owner(operation, (struct task_struct *)sd_current_address());
    SD_LOOP
    for (index = 0; index < SD_ARG_COUNT; index++)
        operation->values[index] = sd_operand_of(entry, plan->operands[index]);
    if (traits & SD_OP_ON_FILE && entry->flags & SD_SQE_FIXED_FILE)
        operation->values[0] = sd_fixed_fd(ring, entry->fd);
    if (traits & SD_OP_CLOSES && entry->file_index)
        operation->values[0] = sd_fixed_fd(ring, entry->file_index - 1);
    if (traits & SD_OP_MAKES_FILE)
        operation->file_index = entry->file_index;
    operation->vector_digest = sd_digest_vector(operation, traits, sd_how_wide());
    if (entry->flags & SD_SQE_BUFFER_SELECT)
        operation->values[1] = 0;
    return operation->values[plan->first_name & SD_NO_VALUE] != 0;
}

SD_INLINE void sd_on_submission(struct sd_capture *capture, __u64 address)
{
    struct io_kiocb *request = (struct io_kiocb *)address;
    __u32 pid = SD_FIELD(sd_current(), tgid), handle = SD_NO_HANDLE, traits;
    const struct sd_operation_plan *plan;
    struct sd_submission entry;
    __u8 opcode;

    if (sd_membership(capture, pid) != SD_INSIDE)
        return;
    opcode = SD_READ(request, opcode);
    plan = sd_operation_plan_of(capture, opcode);
    traits = plan->traits;
    if (!(traits & (SD_OP_SHOWN | SD_OP_QUIET)))
        SD_WITH_CAPTURE(sd_report_gap, pid, SD_GAP_UNDECODED, opcode);
    if (!(traits & SD_OP_SHOWN) || !sd_gate_of(capture, plan->slot, true))
        return;
    if (sd_read_submission(&entry, request)) {
        if (entry.flags & SD_SQE_SKIP_SUCCESS) {
            SD_WITH_CAPTURE(sd_report_gap, pid, SD_GAP_NO_COMPLETION, opcode);
            return;
        }
        if (entry.ioprio & plan->multishot_flags)
            traits |= SD_OP_ALWAYS_MULTISHOT;
        handle =
            sd_place_operation(capture, traits & SD_OP_ALWAYS_MULTISHOT
                                            ? sd_multishot_key((__u64)SD_READ(request, ctx), entry.user_data)
                                            : address);
    }
    if (handle == SD_NO_HANDLE)
        SD_WITH_CAPTURE(sd_report_gap, pid, SD_GAP_NOT_KEPT, opcode);
    else if (SD_WITH_CAPTURE(sd_keep_submission, handle, &entry, address, traits))
        SD_WITH_CAPTURE(sd_write_names, handle);
}

/* Takes on a request whose submission was not seen, as far as it tells of itself. False if it is not shown.
 */
SD_CAPTURE_FILLER(int, sd_adopt, __u32 handle, __u64 address)
{
    struct sd_operation *operation = sd_operation_at(capture, handle);
    struct io_kiocb *request = (struct io_kiocb *)address;
    __u8 opcode = SD_READ(request, opcode);
    __u64 file = (__u64)SD_READ(request, file);

    if (!sd_exists(operation) || !(sd_operation_plan_of(capture, opcode)->traits & SD_OP_ON_FILE) || !file)
        return false;
    *operation = (struct sd_operation){address, SD_READ(request, cqe.user_data), .opcode = opcode,
                                       .marks = SD_IS_ADOPTED};
    sd_set_owner(operation, sd_request_task(request));
    operation->values[0] = sd_stray_fd(file);
    operation->classes = sd_classify_operand(file, 0);
    return true;
}

/*
 * A waiting request has become ready, perhaps in an interrupt. For a multishot one from before the capture,
 * this is the only sight of the request and its file.
 */
SD_INLINE void sd_on_request_ready(struct sd_capture *capture, __u64 address)
{
    struct io_kiocb *request = (struct io_kiocb *)address;
    const struct sd_operation_plan *plan = sd_operation_plan_of(capture, SD_READ(request, opcode));
    struct sd_operation *operation;
    __u32 handle, pid;

    if ((!plan->multishot_flags && !(plan->traits & SD_OP_ALWAYS_MULTISHOT)) ||
        !sd_gate_of(capture, plan->slot, true))
        return;
    pid = SD_READ(sd_request_task(request), tgid);
    if (sd_membership(capture, pid) != SD_INSIDE || sd_find_operation(capture, address) != SD_NO_HANDLE)
        return;
    handle = sd_place_operation(
        capture, sd_multishot_key((__u64)SD_READ(request, ctx), SD_READ(request, cqe.user_data)));
    if (handle == SD_NO_HANDLE) {
        SD_WITH_CAPTURE(sd_report_gap, pid, SD_GAP_NOT_KEPT, SD_READ(request, opcode));
        return;
    }
    operation = sd_operation_at(capture, handle);
    if (!sd_exists(operation))
        return;
    if (operation->request != address && !SD_WITH_CAPTURE(sd_adopt, handle, address))
        sd_end_operation(capture, handle);
    else if (operation->marks & SD_IS_ADOPTED)
        SD_WITH_CAPTURE(sd_report_file, operation->tid, pid, operation->values[0],
                        (__u64)SD_READ(request, file));
}

SD_FILLER __u64 sd_file_of_descriptor(int fd)
{
    struct sd_held_file held = sd_hold_descriptor(sd_current(), fd);

    sd_release_file(held);
    return (__u64)held.file; /* only to be compared */
}

/* Settles the subject's number and address. The request's own file wins over whatever has its descriptor now.
 */
SD_INLINE void sd_find_subject(struct sd_operand_file *subject, __u64 ring)
{
    __u64 now;

    if (subject->fd >= SD_FIRST_FIXED_FD && !subject->address)
        subject->address = sd_fixed_file(ring, subject->fd & SD_SLOT_MASK);
    if (subject->fd >= SD_FIRST_MADE_UP_FD || !subject->address)
        return;
    now = sd_file_of_descriptor(subject->fd);
    if (now && now != subject->address)
        subject->fd = sd_stray_fd(subject->address);
}

/* False if nothing shows whether the result is a descriptor or a slot. */
SD_INLINE bool sd_find_made(struct sd_completion *completion, const struct sd_operation *operation,
                            __u64 ring)
{
    __u32 index = operation->file_index, slot = index == SD_INDEX_ANY_SLOT ? completion->result : index - 1;

    completion->made.fd = completion->result;
    if (operation->marks & SD_IS_ADOPTED) {
        slot = completion->result;
        if (!sd_fixed_file(ring, slot))
            return completion->result != 0;
        if (sd_classify_operand(0, slot) == operation->classes)
            return false;
    } else if (!index) {
        return true;
    }
    completion->made.address = sd_fixed_file(ring, slot);
    completion->result = completion->made.fd = sd_fixed_fd(ring, slot);
    return true;
}

/* Returns the gate with the clauses that hold. A worker may complete what another thread submitted. */
SD_CAPTURE_FILLER(__u64, sd_test_operation, __u64 gate, const struct sd_completion *completion, __u32 classes)
{
    struct sd_operation *operation =
        sd_exists(completion) ? sd_operation_at(capture, completion->handle) : NULL;
    const struct sd_tests *tests = sd_tests_of(capture, gate);
    struct task_struct *task = sd_current();
    __u32 clauses;

    if (!sd_exists(operation))
        return 0;
    clauses = sd_clauses_of(sd_test_outcome(capture, gate, completion->result)) &
              tests->by_classes[classes & SD_ANY_CLASS];
    if (operation->start && sd_now() - operation->start < tests->least_duration)
        clauses &= ~tests->testing_duration;
    if (!(clauses & tests->testing_thread))
        return sd_keep_clauses(gate, clauses);
    if (operation->tid == (__u32)SD_FIELD(task, pid))
        clauses = SD_WITH_CAPTURE(sd_test_thread, gate, clauses);
    else if (operation->tid == operation->pid)
        clauses = sd_test_pid_and_name(capture, gate, clauses, SD_FIELD(task, group_leader));
    return sd_keep_clauses(gate, clauses);
}

SD_CAPTURE_FILLER(int, sd_write_operation_sum, __u32 tid, __u64 bytes, __u64 file_bytes)
{
    struct sd_writer writer;

    if (!sd_begin(capture, &writer, SD_RECORD_SUM, tid, false))
        return 0;
    ((struct sd_sum_record *)writer.record)->identity = 0; /* so that it never grows */
    ((struct sd_sum_record *)writer.record)->bytes = bytes;
    ((struct sd_sum_record *)writer.record)->file_bytes = file_bytes;
    sd_commit(capture, &writer, writer.start + sizeof(struct sd_sum_record));
    return 0;
}

/* Returns the completion's `how` plus one, or 0 if it makes no record of its own. */
SD_CAPTURE_FILLER(__u32, sd_select_operation, const struct sd_completion *completion)
{
    struct sd_operation *operation =
        sd_exists(completion) ? sd_operation_at(capture, completion->handle) : NULL;
    const struct sd_operation_plan *plan;
    __u32 classes = SD_ANY_CLASS;
    struct sd_call call = {.is_exit = true};
    __u64 gate;

    if (!sd_exists(operation))
        return 0;
    plan = sd_operation_plan_of(capture, operation->opcode);
    call.slot = plan->slot;
    gate = sd_gate_of(capture, call.slot, true);
    if (gate & (SD_GATE_BY_CLASS | SD_GATE_SUMS) && plan->traits & SD_OP_ON_FILE)
        classes =
            operation->classes ?: sd_classify_operand(completion->subject.address, completion->subject.fd);
    if (sd_clauses_of(gate))
        gate = SD_WITH_CAPTURE(sd_test_operation, gate, completion, classes);
    if (!sd_wants_record(gate))
        return 0;
    if (gate & SD_GATE_SUMS) {
        __u8 peek_flags = sd_copy_plan_of(capture, call.slot)->peek_flags;

        if ((__s64)completion->result > 0 && !(classes & ~(SD_CLASS_TCP | SD_CLASS_OTHER_IP)) &&
            !(peek_flags && operation->values[peek_flags & SD_NO_VALUE] & SD_MSG_PEEK))
            SD_WITH_CAPTURE(sd_write_operation_sum, operation->tid, completion->result, 0);
        else if ((__s64)completion->result > 0 && classes & SD_OPERAND_IS_FILE &&
                 sd_tests_of(capture, gate)->sums_files)
            SD_WITH_CAPTURE(sd_write_operation_sum, operation->tid, 0, completion->result);
        return 0;
    }
    if (!sd_wants_payload(capture, &call, gate))
        return 1;
    return 1 + (SD_HOW_IN_FULL | sd_min(SD_LOAD(sd_settings_of(capture)->snap_length), SD_SNAP_LIMIT)
                                     << SD_HOW_SNAP_SHIFT);
}

/* Settles the result and the files. False if the result cannot be told. */
SD_CAPTURE_FILLER(int, sd_settle_completion, struct sd_completion *completion, __u64 ring, __u32 flags)
{
    struct sd_operation *operation =
        sd_exists(completion) ? sd_operation_at(capture, completion->handle) : NULL;
    __u32 traits;

    if (!sd_exists(operation))
        return false;
    traits = sd_operation_plan_of(capture, operation->opcode)->traits;
    completion->subject.fd = traits & (SD_OP_ON_FILE | SD_OP_CLOSES) ? (int)operation->values[0] : -1;
    completion->made.fd = -1;
    if (traits & SD_OP_ON_FILE)
        sd_find_subject(&completion->subject, ring);
    if (sd_is_error(completion->result))
        return true;
    if (traits & SD_OP_MAKES_FILE)
        return sd_find_made(completion, operation, ring);
    completion->result = sd_not_negative(completion->result - operation->preamble);
    return !(operation->marks & SD_IS_ADOPTED && traits & SD_OP_MESSAGE && flags & SD_CQE_BUFFER);
}

/* What has to precede the exit. Returns whether its data can still be found. */
SD_CAPTURE_FILLER(int, sd_introduce_completion, const struct sd_completion *completion, __u32 flags)
{
    struct sd_operation *operation =
        sd_exists(completion) ? sd_operation_at(capture, completion->handle) : NULL;
    __u32 traits;

    if (!sd_exists(operation))
        return false;
    traits = sd_operation_plan_of(capture, operation->opcode)->traits & ~SD_OP_ALWAYS_MULTISHOT;
    if (completion->subject.fd >= SD_FIRST_MADE_UP_FD && completion->subject.address)
        SD_WITH_CAPTURE(sd_report_file, operation->tid, operation->pid, completion->subject.fd,
                        completion->subject.address);
    if (flags & SD_CQE_BUFFER && completion->how >> SD_HOW_SNAP_SHIFT)
        SD_WITH_CAPTURE(sd_report_gap, operation->pid, SD_GAP_CHOSEN_BUFFER, operation->opcode);
    return sd_digest_vector(operation, traits, completion->how) == operation->vector_digest;
}

/* Completions are posted in batches, so by now a closed descriptor may already be another file's. */
SD_CAPTURE_FILLER(int, sd_conclude_completion, const struct sd_completion *completion, __u32 flags)
{
    struct sd_operation *operation =
        sd_exists(completion) ? sd_operation_at(capture, completion->handle) : NULL;
    bool has_changed;
    int fd;

    if (!sd_exists(operation))
        return 0;
    fd = completion->subject.fd;
    if (sd_operation_plan_of(capture, operation->opcode)->traits & SD_OP_CLOSES)
        has_changed = fd >= SD_FIRST_MADE_UP_FD || sd_file_of_descriptor(fd);
    else
        has_changed = fd >= SD_FIRST_MADE_UP_FD && fd < SD_FIRST_FIXED_FD && !(flags & SD_CQE_MORE);
    if (has_changed)
        SD_WITH_CAPTURE(sd_report_file, operation->tid, operation->pid, fd, 0);
    return 0;
}

/* The operation that a completion belongs to. A message from another ring has none. */
SD_CAPTURE_FILLER(__u32, sd_find_completed, __u64 ring, __u64 request, __u64 user_data)
{
    __u32 handle = request ? sd_find_operation(capture, request) : SD_NO_HANDLE;
    struct sd_operation *operation;

    if (handle == SD_NO_HANDLE)
        handle = sd_find_operation(capture, sd_multishot_key(ring, user_data));
    if (!request)
        return handle;
    operation = handle != SD_NO_HANDLE ? sd_operation_at(capture, handle) : NULL;
    if (operation && operation->request == request) {
        if (operation->user_data == user_data &&
            operation->opcode == SD_READ((struct io_kiocb *)request, opcode))
            return handle;
        sd_end_operation(capture, handle);
    }
    handle = sd_spare_handle();
    return SD_WITH_CAPTURE(sd_adopt, handle, request) ? handle : SD_NO_HANDLE;
}

SD_INLINE void sd_show_completion(struct sd_capture *capture, struct sd_completion *completion,
                                  const struct sd_operation *operation, __u64 ring, __u32 flags)
{
    __u64 time = 0;
    int has_data;

    if (!SD_WITH_CAPTURE(sd_settle_completion, completion, ring, flags)) {
        SD_WITH_CAPTURE(sd_report_gap, operation->pid, SD_GAP_UNKNOWN_RESULT, operation->opcode);
        return;
    }
    completion->how = SD_WITH_CAPTURE(sd_select_operation, completion);
    if (!completion->how--)
        return;
    completion->how |= sd_how_wide();
    if (operation->tid == (__u32)SD_FIELD(sd_current(), pid))
        sd_check_attributes(capture, sd_current());
    has_data = SD_WITH_CAPTURE(sd_introduce_completion, completion, flags);
    if (operation->start &&
        sd_gate_of(capture, sd_operation_plan_of(capture, operation->opcode)->slot, false))
        time =
            SD_WITH_CAPTURE(sd_write_operation_enter, completion->handle,
                            completion->subject.fd >= 0 ? completion->subject.fd : (int)operation->values[0]);
    SD_WITH_CAPTURE(sd_write_operation_exit, completion, time, has_data);
    SD_WITH_CAPTURE(sd_conclude_completion, completion, flags);
}

SD_INLINE bool sd_is_ending(struct task_struct *task)
{
    return SD_FIELD(task, flags) & (PF_KTHREAD | PF_EXITING) ||
           SD_FIELD(SD_FIELD(task, signal), flags) & SIGNAL_GROUP_EXIT;
}

/* `request` is 0 unless this is the request's last completion, or that of a zero-copy send. */
SD_INLINE void sd_on_completion(struct sd_capture *capture, __u64 ring, __u64 request, __u64 user_data,
                                int result, __u32 flags)
{
    struct sd_completion completion = {.result = result};
    struct task_struct *task = sd_current();
    struct sd_operation *operation;

    if (!request && !(flags & SD_CQE_MORE))
        return;
    sd_pin();
    completion.handle = SD_WITH_CAPTURE(sd_find_completed, ring, request, user_data);
    operation = completion.handle != SD_NO_HANDLE ? sd_operation_at(capture, completion.handle) : NULL;
    if (operation) {
        if (request)
            completion.subject.address = (__u64)SD_READ((struct io_kiocb *)request, file);
        /* Only a thread of the owner has its memory and descriptors. Any other is cancelling what it left. */
        if (operation->pid == (__u32)SD_FIELD(task, tgid) && !sd_is_ending(task) && sd_sees(capture, task))
            sd_show_completion(capture, &completion, operation, ring, flags);
        if (request)
            sd_end_operation(capture, completion.handle);
        else if (operation->start)
            operation->start = sd_now(); /* the next one has waited since this one */
    }
    sd_unpin();
}

SD_INLINE void sd_on_completion_overflow(struct sd_capture *capture)
{
    if (sd_sees(capture, sd_current()) && !sd_is_ending(sd_current()))
        SD_WITH_CAPTURE(sd_report_gap, SD_FIELD(sd_current(), tgid), SD_GAP_OVERFLOW, 0);
}

#endif
