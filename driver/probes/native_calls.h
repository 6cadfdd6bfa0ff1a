/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The probes of sys_enter and sys_exit. They take a short way through calls.h for the native calls that have
 * no role, which are nearly all. Each step stays out of line in the module, so that a call which is turned
 * away early saves no registers.
 */
#ifndef SD_PROBES_NATIVE_CALLS_H
#define SD_PROBES_NATIVE_CALLS_H

#include "calls.h"

struct sd_native_call {
    const struct pt_regs *regs;
    struct task_struct *task;
    __u64 result;
    __u32 number;
    bool is_exit;
};

SD_INLINE struct sd_call sd_as_call(struct sd_native_call call)
{
    return (struct sd_call){
        .result = call.result, .number = call.number, .slot = call.number, .is_exit = call.is_exit};
}

SD_INLINE __u32 sd_class_of_first(struct sd_capture *capture, struct sd_native_call call)
{
    __u32 class = sd_classify(sd_register(call.regs, false, 0)), send_flags;

    if (class != SD_CLASS_TCP)
        return class;
    send_flags = sd_plan_of(capture, call.number)->send_flags;
    return send_flags ? sd_classes_of_send(class, sd_register(call.regs, false, send_flags)) : class;
}

SD_INLINE bool sd_can_change_descriptor(struct sd_capture *capture, struct sd_native_call call)
{
    const struct sd_telling *telling = &sd_plan_of(capture, call.number)->telling;
    __u64 value = sd_register(call.regs, false, telling->argument);
    __u32 command = value;

    if (telling->is_address)
        return value != 0;
    return command == telling->commands[0] || command == telling->commands[1] ||
           command == telling->commands[2];
}

/* Tests the clauses that a glance has left. Returns an open gate, or 0. */
SD_INLINE __u64 sd_weigh(struct sd_capture *capture, struct sd_native_call call, __u64 gate)
{
    const struct sd_tests *tests = sd_tests_of(capture, gate);
    __u32 clauses = sd_clauses_of(gate), classes = SD_ANY_CLASS;
    bool leaves_note = !call.is_exit && gate & SD_GATE_BY_NOTE, needs_class;

    if (call.is_exit)
        clauses &= sd_test_outcome(tests, call.result);
    if (call.is_exit && gate & SD_GATE_BY_TELLING && !sd_can_change_descriptor(capture, call)) {
        clauses &= ~tests->testing_change;
        if (!clauses)
            return 0;
    }
    needs_class = clauses & tests->testing_class;
    if (leaves_note)
        needs_class |= sd_may_pass_exit(capture, call.number, call.task);
    if (needs_class && (leaves_note || gate & SD_GATE_BY_FIRST))
        classes = sd_class_of_first(capture, call);
    if (leaves_note)
        sd_leave_note(capture, SD_FIELD(call.task, pid), classes);
    else if (gate & SD_GATE_BY_NOTE)
        classes = sd_noted_classes(capture, SD_FIELD(call.task, pid));
    if (gate & SD_GATE_OPEN)
        return gate;
    if (gate & (SD_GATE_BY_FIRST | SD_GATE_BY_NOTE))
        clauses &= tests->by_classes[classes & SD_ANY_CLASS];
    return clauses ? sd_judge(capture, sd_as_call(call), gate, clauses) : 0;
}

SD_INLINE void sd_pass(struct sd_capture *capture, struct sd_native_call call, __u64 gate)
{
    struct sd_call whole = sd_as_call(call);

    if (sd_sees(capture, call.task))
        sd_write_call(capture, &whole, call.regs, gate, SD_FIELD(call.task, pid), call.is_exit);
}

#define SD_STEP_PARAMETERS                                                                                   \
    struct sd_capture *capture, const struct pt_regs *regs, __u32 number, __u64 gate, struct task_struct *task

SD_SUBROUTINE void sd_pass_enter(SD_STEP_PARAMETERS)
{
    sd_pass(capture, (struct sd_native_call){regs, task, 0, number, false}, gate);
}

SD_SUBROUTINE void sd_pass_exit(SD_STEP_PARAMETERS, __u64 result)
{
    sd_pass(capture, (struct sd_native_call){regs, task, result, number, true}, gate);
}

SD_SUBROUTINE void sd_weigh_enter(SD_STEP_PARAMETERS)
{
    gate = sd_weigh(capture, (struct sd_native_call){regs, task, 0, number, false}, gate);
    if (gate)
        sd_pass_enter(capture, regs, number, gate, task);
}

SD_SUBROUTINE void sd_weigh_exit(SD_STEP_PARAMETERS, __u64 result)
{
    gate = sd_weigh(capture, (struct sd_native_call){regs, task, result, number, true}, gate);
    if (gate)
        sd_pass_exit(capture, regs, number, gate, task, result);
}

/* Whether the outcome is all that is left to test, as it is for everyone's opens under a filter on names. */
SD_INLINE bool sd_rests_on_outcome(struct sd_capture *capture, __u64 gate)
{
    const struct sd_tests *tests;

    if (gate & (SD_GATE_OPEN | SD_GATE_BY_FIRST | SD_GATE_BY_NOTE | SD_GATE_BY_TELLING))
        return false;
    tests = sd_tests_of(capture, gate);
    return !(sd_clauses_of(gate) & (tests->testing_thread | tests->testing_class));
}

/* A number with junk in its upper half takes the long way. */
SD_INLINE void sd_on_call(struct sd_capture *capture, const struct pt_regs *regs, __u64 number, __u64 result,
                          bool is_exit)
{
    __u64 gate = SD_GATE_ROLE;
    struct task_struct *task;

    SD_OPAQUE(number);
    if (!SD_RARELY(number >= SD_NUMBER_LIMIT))
        gate = SD_LOAD(sd_settings_of(capture)->call_gates[is_exit][number]);
    if (!gate)
        return;
    task = sd_current();
    if (!sd_glance_at_thread(capture, &gate, task))
        return;
    if (SD_RARELY(gate & SD_GATE_ROLE || sd_is_compat_call(task, regs))) {
        if (is_exit)
            sd_unusual_exit(capture, regs, result);
        else
            sd_unusual_enter(capture, regs);
        return;
    }
    if (is_exit && sd_rests_on_outcome(capture, gate)) {
        const struct sd_tests *tests = sd_tests_of(capture, gate);

        gate = sd_verdict(tests, sd_clauses_of(gate) & sd_test_outcome(tests, result), number, true);
    }
    if ((gate & (SD_GATE_OPEN | SD_GATE_BY_NOTE)) == SD_GATE_OPEN) {
        if (is_exit)
            sd_pass_exit(capture, regs, number, gate, task, result);
        else
            sd_pass_enter(capture, regs, number, gate, task);
    } else if ((sd_clauses_of(gate) || gate & SD_GATE_BY_NOTE) &&
               (!sd_is_scoped(capture) || sd_sees(capture, task))) {
        if (is_exit)
            sd_weigh_exit(capture, regs, number, gate, task, result);
        else
            sd_weigh_enter(capture, regs, number, gate, task);
    }
}

#define sd_on_enter(capture, regs, number) sd_on_call(capture, regs, number, 0, false)
#define sd_on_exit(capture, regs, number, result) sd_on_call(capture, regs, number, result, true)

#endif
