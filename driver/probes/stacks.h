/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Copies the registers and the user stack for chosen records, which userspace unwinds. A thread's user stack
 * is the same at a call's exit as at its enter, so nothing is copied until a call has proved slow or failed.
 */
#ifndef SD_PROBES_STACKS_H
#define SD_PROBES_STACKS_H

#include "kernel_stacks.h"
#include "mappings.h"

/* Returns the stack pointer. */
SD_INLINE __u64 sd_copy_frame_registers(__u64 *to, const struct pt_regs *regs)
{
#ifdef SD_X86_64
    to[0] = regs->ax, to[1] = regs->dx, to[2] = regs->cx, to[3] = regs->bx;
    to[4] = regs->si, to[5] = regs->di, to[6] = regs->bp, to[7] = regs->sp;
    to[8] = regs->r8, to[9] = regs->r9, to[10] = regs->r10, to[11] = regs->r11;
    to[12] = regs->r12, to[13] = regs->r13, to[14] = regs->r14, to[15] = regs->r15;
    to[16] = regs->ip;
#else
    sd_peek(to, regs->regs, 31 * sizeof *to);
    to[31] = regs->sp;
    to[32] = regs->pc;
#endif
    return regs->sp;
}

/* Copies from `address` to the end of its page. Returns 0 if that cannot be read. */
SD_FILLER int sd_copy_stack_page(sd_place place, __u64 address)
{
    void *to = sd_memory_at(place);

    return sd_exists(to) &&
           sd_read_user(to, address, sd_bounded(SD_STACK_PAGE - address % SD_STACK_PAGE, SD_STACK_PAGE));
}

/* A page in the middle of a stack is missing if it has only held a buffer that was never written. */
SD_FILLER int sd_copy_stack(sd_place place, __u64 bottom, __u64 top)
{
    struct sd_stack_copy_record *record = sd_memory_at(place);
    __u64 address = bottom;
    int page;

    if (!sd_exists(record))
        return 0;
    record->memory_size = record->holes = 0;
    SD_LOOP
    for (page = 0; page < SD_STACK_PAGES && address < top; page++) {
        bool is_read = sd_copy_stack_page(place + sizeof *record + (address - bottom), address);

        address += SD_STACK_PAGE - address % SD_STACK_PAGE;
        if (is_read)
            record->memory_size = sd_min(address, top) - bottom;
        else
            record->holes |= 1U << page;
    }
    return 0;
}

/* The main thread's stack ends at its arguments, and another's at its thread-local storage. */
SD_INLINE __u64 sd_stack_top(struct task_struct *task, __u64 bottom, __u64 start_stack)
{
    __u64 storage = sd_thread_pointer(task);

    return sd_min(start_stack >= bottom ? start_stack : ~0ULL, storage > bottom ? storage : ~0ULL);
}

SD_CAPTURE_FILLER(int, sd_write_stack, __u32 owner_kind, __u32 slot)
{
    struct task_struct *task = sd_current();
    struct mm_struct *mm = SD_FIELD(task, mm);
    struct sd_stack_copy_record *record;
    struct sd_writer writer;
    __u64 bottom;
    bool is_rare;

    if (!mm || !sd_begin(capture, &writer, SD_RECORD_STACK, SD_FIELD(task, pid), false))
        return 0;
    record = (struct sd_stack_copy_record *)writer.record;
    record->stack.header.slot = slot;
    record->stack.owner_kind = owner_kind;
    is_rare = sd_is_rare_site(capture, task, writer.record->time);
    if (!sd_has_room_for_stack(capture, is_rare, writer.ring) ||
        !sd_can_pay_for_stack(capture, is_rare, writer.record->time)) {
        sd_commit(capture, &writer, writer.start + sizeof record->stack);
        return 0;
    }
    sd_pay_for_stack(capture, task, writer.record->time);
    sd_confine_items(capture, writer.ring);
    writer.record->kind = SD_RECORD_STACK_COPY;
    record->kernel_count =
        owner_kind == SD_RECORD_EXIT ? sd_take_sleep(capture, record->kernel, SD_FIELD(task, pid)) : 0;
    sd_describe_image(&record->image, mm);
    bottom = sd_copy_frame_registers(record->registers, sd_user_registers(task));
    sd_copy_stack(writer.start, bottom, sd_stack_top(task, bottom, record->image.start_stack));
    sd_commit(capture, &writer, writer.start + sizeof *record + SD_ALIGN(record->memory_size));
    return 0;
}

/* Whether a clause of the gate holds for the current thread, and for its call's descriptors. */
SD_INLINE bool sd_stack_gate_holds(struct sd_capture *capture, __u64 gate, __u32 slot, int result)
{
    const struct sd_tests *tests = sd_tests_of(capture, gate);
    __u32 clauses = sd_clauses_of(gate);

    if (clauses & tests->testing_class && slot < SD_SLOTS_PER_ABI)
        clauses &= tests->by_classes[SD_WITH_CAPTURE(sd_classify_listed, slot, 0, result) & SD_ANY_CLASS];
    if (clauses & tests->testing_thread)
        clauses = SD_WITH_CAPTURE(sd_test_thread, gate, clauses);
    return clauses;
}

/* These two are for a gate with SD_GATE_STACKS, whose record is about to be written. */
SD_CAPTURE_FILLER(int, sd_consider_enter_stack, __u32 slot)
{
    __u64 gate = SD_LOAD(sd_stacks_of(capture)->call_gates[0][sd_valid_slot(slot)]);

    if (gate && sd_stack_gate_holds(capture, gate, slot, -1))
        SD_WITH_CAPTURE(sd_write_stack, SD_RECORD_ENTER, slot);
    sd_note_call_start(capture, SD_FIELD(sd_current(), pid));
    return 0;
}

SD_CAPTURE_FILLER(int, sd_consider_exit_stack, __u32 slot, __u64 result)
{
    const struct sd_stacks *stacks = sd_stacks_of(capture);
    __u64 gate = sd_test_outcome(capture, SD_LOAD(stacks->call_gates[1][sd_valid_slot(slot)]), result);

    if (gate & stacks->testing_duration &&
        sd_now() - sd_call_start(capture, SD_FIELD(sd_current(), pid)) < stacks->least_duration)
        gate &= ~stacks->testing_duration;
    SD_FORGET(gate);
    if (sd_clauses_of(gate) && sd_stack_gate_holds(capture, gate, slot, result))
        SD_WITH_CAPTURE(sd_write_stack, SD_RECORD_EXIT, slot);
    return 0;
}

SD_INLINE void sd_consider_call_stack(struct sd_capture *capture, const struct sd_call *call)
{
    if (call->is_exit)
        SD_WITH_CAPTURE(sd_consider_exit_stack, call->slot, call->result);
    else
        SD_WITH_CAPTURE(sd_consider_enter_stack, call->slot);
}

SD_INLINE void sd_consider_signal_stack(struct sd_capture *capture)
{
    __u64 gate = SD_LOAD(sd_stacks_of(capture)->signal_gate);

    if (gate && SD_WITH_CAPTURE(sd_test_thread, gate, sd_clauses_of(gate)))
        SD_WITH_CAPTURE(sd_write_stack, SD_RECORD_SIGNAL, 0);
}

#endif
