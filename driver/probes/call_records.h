/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Writes the record of a call's enter or exit: its registers, then the copies that its copy plan lists. */
#ifndef SD_PROBES_CALL_RECORDS_H
#define SD_PROBES_CALL_RECORDS_H

#include "attributes.h"
#include "connections.h"
#include "copies.h"
#include "gate.h"
#include "ring.h"
#include "stacks.h"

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
                                const struct sd_plan *plan)
{
    struct sd_call_record *record = (struct sd_call_record *)header;

    header->abi = call->abi;
    header->slot = call->slot;
    header->number = call->number;
    record->values[SD_RESULT] = call->result;
    if (call->abi != SD_ABI_COMPAT) {
        sd_copy_registers(record->values, call->regs, false, plan->arg_count);
        return;
    }
    if (call->arguments_at)
        sd_fetch_arguments(record, call->arguments_at, plan->arg_count);
    else
        sd_copy_registers(record->values, call->regs, true, plan->arg_count);
    if (!sd_is_error(call->result))
        record->values[SD_RESULT] = (__u32)call->result;
}

/* At the exit, the registers still hold the call's arguments. libscap times no call that changes its input.
 */
SD_CAPTURE_FILLER(int, sd_write_late_enter, __u32 slot, __u32 number, __u64 arguments_at)
{
    struct task_struct *task = sd_current();
    struct sd_call call = {sd_user_registers(task), task, 0, arguments_at, number, slot,
                           slot / SD_SLOTS_PER_ABI};
    struct sd_stopwatch *watch = sd_stopwatch_of(capture, SD_FIELD(task, pid));
    const struct sd_plan *plan = sd_copy_plan_of(capture, slot);
    struct sd_writer writer;
    sd_place end;

    if (!sd_sees(capture, task) ||
        !sd_begin(capture, &writer, SD_RECORD_LATE_ENTER, SD_FIELD(task, pid), false))
        return 0;
    sd_describe_call(writer.record, &call, plan);
    end = writer.start + sizeof(struct sd_call_record);
    if (plan->copies[0][0].kind != SD_COPY_END)
        end = sd_fill_enter_copies(end, writer.start + SD_RECORD_LIMIT, plan->copies[0], SD_COPY_LIMIT,
                                   (struct sd_named_call *)writer.record,
                                   call.abi == SD_ABI_NATIVE ? 0 : SD_HOW_NARROW);
    ((struct sd_call_record *)writer.record)->values[SD_RESULT] = watch->start;
    watch->has_paired = true;
    sd_commit(capture, &writer, end);
    return 0;
}

SD_INLINE void sd_write_call(struct sd_capture *capture, const struct sd_call *call, __u64 gate)
{
    const bool is_exit = call->is_exit;
    const struct sd_plan *plan = sd_copy_plan_of(capture, call->slot);
    const struct sd_copy *copies = plan->copies[is_exit];
    struct sd_writer writer;
    sd_place end;

    if (SD_RARELY(gate & SD_GATE_STACKS))
        sd_consider_call_stack(capture, call);
    if (is_exit || gate & SD_GATE_CHECKS_ATTRIBUTES)
        sd_check_attributes(capture, call->task);
    if (is_exit)
        sd_check_connection(capture, call, plan);
    if (!sd_reserve(capture, &writer, is_exit ? SD_RECORD_EXIT : SD_RECORD_ENTER, SD_FIELD(call->task, pid),
                    is_exit ? plan->changes_state : 0))
        return;
    sd_describe_call(writer.record, call, plan);
    /* The clock is read this late because few registers now have to be saved across that call. */
    writer.record->time = sd_now();
    end = writer.start + sizeof(struct sd_call_record);
    if (copies[0].kind != SD_COPY_END) {
        __u32 how = call->abi == SD_ABI_NATIVE ? 0 : SD_HOW_NARROW;

        if (sd_wants_payload(capture, call, gate))
            how |= SD_HOW_IN_FULL | sd_min(SD_LOAD(sd_settings_of(capture)->snap_length), SD_SNAP_LIMIT)
                                        << SD_HOW_SNAP_SHIFT;
        end = sd_fill_copies(end, copies, (struct sd_named_call *)writer.record, how, is_exit);
    }
    sd_commit(capture, &writer, end);
}

#endif
