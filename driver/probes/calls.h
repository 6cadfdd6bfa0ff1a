/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Any system call: find its slot, ask its gate, and follow its plan. */
#ifndef SD_PROBES_CALLS_H
#define SD_PROBES_CALLS_H

#include "copies.h"
#include "gate.h"
#include "registers.h"
#include "ring.h"

#define SD_NOTED_EXECVEAT 0x100U /* a note that no set of classes equals */

struct sd_call {
    __u64 result;
    __u64 arguments_at; /* in user memory; 0 if they are in registers */
    __u32 number, slot, abi;
    bool is_exit;
};

SD_INLINE __u64 sd_valid_slot(__u64 slot)
{
    return sd_bounded(slot, SD_SLOT_COUNT - 1);
}

SD_INLINE const struct sd_plan *sd_plan_of(struct sd_capture *capture, __u32 slot)
{
    const struct sd_plan *plan = &sd_settings_of(capture)->plans[sd_valid_slot(slot)];

    SD_KEEP(plan);
    return plan;
}

SD_INLINE __u64 sd_gate_of(struct sd_capture *capture, const struct sd_call *call)
{
    return SD_LOAD(
        sd_settings_of(capture)->call_gates[sd_bounded(call->is_exit, 1)][sd_valid_slot(call->slot)]);
}

/* Sets the ABI and the slot from the number. */
SD_INLINE void sd_identify(struct sd_capture *capture, struct sd_call *call, bool compat)
{
    __u32 index = call->number;

    call->abi = compat ? SD_ABI_COMPAT : SD_ABI_NATIVE;
    if (!compat && SD_X32_BIT != 0 && index - SD_X32_BIT < SD_NUMBER_LIMIT) {
        call->abi = SD_ABI_X32;
        index -= SD_X32_BIT;
    }
    call->slot = SD_SLOT(call->abi, index < SD_NUMBER_LIMIT ? index : SD_UNKNOWN_SLOT);
    /* A call that really was numbered -1 fails with ENOSYS. */
    if (call->is_exit && index == ~0U && call->result != (__u64)-ENOSYS) {
        const struct sd_settings *settings = sd_settings_of(capture);

        call->slot = compat ? settings->role_slots[SD_ABI_COMPAT][SD_ROLE_SIGRETURN]
                            : settings->role_slots[SD_ABI_NATIVE][SD_ROLE_SIGRETURN];
        call->number = call->slot - SD_SLOT(call->abi, 0);
    }
}

SD_INLINE __u64 sd_argument(__u32 abi, __u32 index)
{
    return sd_register(sd_user_registers(sd_current()), abi == SD_ABI_COMPAT, index);
}

/* The low half of one of a call's values. */
SD_SMALL_FILLER __u32 sd_value(const struct sd_call *call, __u32 index)
{
    if (!sd_exists(call))
        return ~0U;
    if (index == SD_RESULT)
        return call->is_exit ? call->result : ~0U;
    if (call->arguments_at)
        return sd_fetch_int(call->arguments_at + index * sizeof(int));
    return sd_argument(call->abi, index);
}

/* With MSG_FASTOPEN a send connects its socket, and so matters to every clause. */
SD_INLINE __u32 sd_classes_of_send(__u32 classes, __u32 flags)
{
    return flags & MSG_FASTOPEN ? SD_ANY_CLASS : classes;
}

SD_INLINE __u32 sd_classes_now(const struct sd_call *call, const struct sd_plan *plan)
{
    __u32 classes = 0;

    if (plan->descriptors[0] < SD_NO_VALUE)
        classes = sd_classify(sd_value(call, plan->descriptors[0]));
    if (plan->descriptors[1] < SD_NO_VALUE)
        classes |= sd_classify(sd_value(call, plan->descriptors[1]));
    if (classes == SD_CLASS_TCP && plan->send_flags)
        return sd_classes_of_send(classes, sd_value(call, plan->send_flags));
    return classes ? classes : SD_ANY_CLASS;
}

/* The enter of a call that closes a descriptor notes its class, unless the exit will be turned away anyway.
 */
SD_INLINE bool sd_may_pass_exit(struct sd_capture *capture, __u32 slot, struct task_struct *task)
{
    __u64 gate = SD_LOAD(sd_settings_of(capture)->call_gates[1][sd_valid_slot(slot)]);

    return sd_glance_at_thread(capture, &gate, task) && sd_clauses_of(gate);
}

SD_INLINE __u32 sd_noted_classes(struct sd_capture *capture, __u32 tid)
{
    return sd_take_note(capture, tid, 0) & SD_ANY_CLASS ?: SD_ANY_CLASS;
}

/* Does what a role asks for. Returns the gate to go on with: 0 if the record is made elsewhere. */
SD_STAGE(__u64, sd_play_role, struct sd_call *call, __u64 gate, __u32 tid)
{
    const struct sd_plan *plan;
    __u64 first;

    if (!sd_exists(call))
        return 0;
    plan = sd_plan_of(capture, call->slot);
    first = sd_argument(call->abi, 0);
    switch (plan->role) {
    case SD_ROLE_SOCKETCALL:
        if (first >= SD_SOCKETCALL_LIMIT)
            return gate;
        call->slot = SD_SLOT(call->abi, SD_SOCKETCALL_SLOT(first));
        /* 1 is as unreadable as NULL, and does not mean "in registers". */
        call->arguments_at = sd_argument(SD_ABI_COMPAT, 1) ?: 1;
        return sd_gate_of(capture, call);
    case SD_ROLE_ARGS_IN_MEMORY:
        call->arguments_at = first ?: 1;
        return gate;
    case SD_ROLE_CLOSES:
        if (!call->is_exit)
            sd_leave_note(capture, tid,
                          sd_may_pass_exit(capture, call->slot, sd_current()) ? sd_classes_now(call, plan)
                                                                              : 0);
        return gate;
    case SD_ROLE_EXECVE:
    case SD_ROLE_EXECVEAT:
        /* By the time an execveat succeeds, x86 has renumbered it as execve. */
        if (!call->is_exit)
            sd_leave_note(capture, tid, plan->role == SD_ROLE_EXECVEAT ? SD_NOTED_EXECVEAT : 0);
        return call->is_exit && call->result == 0 ? 0 : gate;
    case SD_ROLE_CLONE:
    case SD_ROLE_FORK:
        return call->is_exit && call->result == 0 ? 0 : gate;
    default:
        return gate;
    }
}

SD_INLINE __u32 sd_test_outcome(const struct sd_tests *tests, __u64 result)
{
    return sd_is_error(result) ? tests->by_outcome[1] : tests->by_outcome[0];
}

/* An open gate if any clauses hold, or 0. */
SD_INLINE __u64 sd_verdict(const struct sd_tests *tests, __u32 clauses, __u32 slot, bool is_exit)
{
    if (!clauses)
        return 0;
    return is_exit && clauses & tests->payload_clauses[sd_valid_slot(slot)] ? SD_GATE_OPEN | SD_GATE_PAYLOAD
                                                                            : SD_GATE_OPEN;
}

/* The clauses that admit the classes of any call. */
SD_CAPTURE_FILLER(__u32, sd_test_classes, __u64 gate, __u32 slot, __u32 is_exit, __u64 result,
                  __u64 arguments_at)
{
    const struct sd_call call = {
        .result = result, .arguments_at = arguments_at, .abi = slot / SD_SLOTS_PER_ABI, .is_exit = is_exit};
    const struct sd_plan *plan = sd_plan_of(capture, slot);
    __u32 classes;

    if (is_exit && plan->role == SD_ROLE_CLOSES)
        classes = sd_noted_classes(capture, SD_FIELD(sd_current(), pid));
    else
        classes = sd_classes_now(&call, plan);
    return sd_tests_of(capture, gate)->by_classes[sd_bounded(classes, SD_ANY_CLASS)];
}

SD_FILLER int sd_fetch_arguments(struct sd_call_record *record, __u64 address, __u64 count)
{
    __u32 words[SD_ARG_COUNT] = {0};
    int index;

    if (!sd_exists(record))
        return 0;
    if (!sd_read_user(words, address, sd_bounded(count, SD_ARG_COUNT) * sizeof *words))
        __builtin_memset(words, 0, sizeof words);
    SD_UNROLL
    for (index = 0; index < SD_ARG_COUNT; index++)
        record->values[index] = words[index];
    return 0;
}

SD_INLINE void sd_describe_call(struct sd_record *header, const struct sd_call *call,
                                const struct pt_regs *regs, const struct sd_plan *plan)
{
    struct sd_call_record *record = (struct sd_call_record *)header;

    header->abi = call->abi;
    header->slot = call->slot;
    header->number = call->number;
    record->values[SD_RESULT] = call->result;
    if (call->abi != SD_ABI_COMPAT) {
        sd_copy_registers(record->values, regs, false, plan->arg_count);
        return;
    }
    if (call->arguments_at)
        sd_fetch_arguments(record, call->arguments_at, plan->arg_count);
    else
        sd_copy_registers(record->values, regs, true, plan->arg_count);
    if (!sd_is_error(call->result))
        record->values[SD_RESULT] = (__u32)call->result;
}

SD_INLINE void sd_write_call(struct sd_capture *capture, const struct sd_call *call,
                             const struct pt_regs *regs, __u64 gate, __u32 tid, bool is_exit)
{
    const struct sd_plan *plan = sd_plan_of(capture, call->slot);
    const struct sd_copy *copies = plan->copies[is_exit];
    struct sd_writer writer;
    sd_place end;

    if (!sd_reserve(capture, &writer, is_exit ? SD_RECORD_EXIT : SD_RECORD_ENTER, tid,
                    is_exit ? plan->changes_state : 0))
        return;
    sd_describe_call(writer.record, call, regs, plan);
    /* Here, little else has to be kept across the call of the clock. */
    writer.record->time = sd_now();
    end = writer.start + sizeof(struct sd_call_record);
    if (copies[0].kind != SD_COPY_END) {
        __u32 how = call->abi == SD_ABI_NATIVE ? 0 : SD_HOW_NARROW;

        if (is_exit && gate & SD_GATE_PAYLOAD)
            how |= SD_HOW_IN_FULL | sd_min(SD_LOAD(sd_settings_of(capture)->snap_length), SD_SNAP_LIMIT)
                                        << SD_HOW_SNAP_SHIFT;
        end = sd_fill_copies(end, copies, (struct sd_named_call *)writer.record, how, is_exit);
    }
    sd_commit(capture, &writer, end);
}

/* Whether the capture sees this call. A scope that waits for an exec opens here. */
SD_INLINE bool sd_sees_call(struct sd_capture *capture, const struct sd_call *call, __u32 pid)
{
    __u8 membership = sd_membership(capture, pid), role;

    if (!SD_RARELY(membership == SD_INSIDE_FROM_EXEC))
        return membership == SD_INSIDE;
    role = sd_plan_of(capture, call->slot)->role;
    if (call->is_exit || (role != SD_ROLE_EXECVE && role != SD_ROLE_EXECVEAT))
        return false;
    sd_set_membership(capture, pid, SD_INSIDE);
    return true;
}

/* Makes the tests that are left for `clauses`. Returns an open gate, or 0. */
SD_INLINE __u64 sd_judge(struct sd_capture *capture, struct sd_call call, __u64 gate, __u32 clauses)
{
    const struct sd_tests *tests = sd_tests_of(capture, gate);

    if (clauses & tests->testing_thread)
        clauses = SD_WITH_CAPTURE(sd_test_thread, gate, clauses);
    if (clauses & tests->testing_class && !(gate & (SD_GATE_BY_FIRST | SD_GATE_BY_NOTE)))
        clauses &=
            SD_WITH_CAPTURE(sd_test_classes, gate, call.slot, call.is_exit, call.result, call.arguments_at);
    return sd_verdict(tests, clauses, call.slot, call.is_exit);
}

/* Any call, by any ABI. */
SD_INLINE void sd_handle_call(struct sd_capture *capture, struct sd_call call, const struct pt_regs *regs,
                              __u64 gate)
{
    struct task_struct *task = sd_current();
    __u32 tid = SD_FIELD(task, pid);
    const bool is_exit = call.is_exit;

    if (!sd_sees_call(capture, &call, SD_FIELD(task, tgid)))
        return;
    if (gate & SD_GATE_ROLE) {
        struct sd_call lent = call;

        gate = SD_WITH_CAPTURE(sd_play_role, &lent, gate, tid);
        call.slot = lent.slot;
        call.arguments_at = lent.arguments_at;
    }
    if (!(gate & SD_GATE_OPEN)) {
        __u32 clauses = sd_clauses_of(gate);

        if (is_exit)
            clauses &= sd_test_outcome(sd_tests_of(capture, gate), call.result);
        gate = sd_judge(capture, call, gate & ~(__u64)(SD_GATE_BY_FIRST | SD_GATE_BY_NOTE), clauses);
    }
    if (gate)
        sd_write_call(capture, &call, regs, gate, tid, is_exit);
}

SD_INLINE void sd_handle_unusual(struct sd_capture *capture, const struct pt_regs *regs, __u64 result,
                                 bool is_exit)
{
    struct sd_call call = {.result = result, .number = sd_call_number(regs), .is_exit = is_exit};
    __u64 gate;

    sd_identify(capture, &call, sd_is_compat_call(sd_current(), regs));
    /* The verifier need not tell the ways here apart. */
    SD_FORGET(call.slot);
    SD_FORGET(call.abi);
    gate = sd_gate_of(capture, &call);
    if (gate)
        sd_handle_call(capture, call, regs, gate);
}

SD_SUBROUTINE void sd_unusual_enter(struct sd_capture *capture, const struct pt_regs *regs)
{
    sd_handle_unusual(capture, regs, 0, false);
}

SD_SUBROUTINE void sd_unusual_exit(struct sd_capture *capture, const struct pt_regs *regs, __u64 result)
{
    sd_handle_unusual(capture, regs, result, true);
}

#endif
