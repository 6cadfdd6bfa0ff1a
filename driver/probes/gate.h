/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The evaluator of gates (abi/control.h). Each test clears the clauses that it rules out, and a record is
 * made if any clause is left. A test that is in doubt keeps its clauses, since userspace filters again.
 *
 * The cheap tests come first, and call nothing: sd_apply_hints(), then sd_test_outcome(). If clauses with
 * other tests remain, sd_evaluate_gate() makes those.
 */
#ifndef SD_PROBES_GATE_H
#define SD_PROBES_GATE_H

#include "call.h"
#include "durations.h"
#include "thread_tests.h"

SD_SMALL_FILLER __u32 sd_classify(int fd);
SD_FILLER __u32 sd_tcp_ports(int fd);

SD_INLINE __u64 sd_gate_of(struct sd_capture *capture, __u32 slot, bool is_exit)
{
    return SD_LOAD(sd_settings_of(capture)->call_gates[is_exit][sd_valid_slot(slot)]);
}

SD_INLINE __u64 sd_keep_clauses(__u64 gate, __u32 clauses)
{
    return (__u64)clauses << 32 | (__u32)gate;
}

SD_INLINE __u64 sd_test_outcome(struct sd_capture *capture, __u64 gate, __u64 result)
{
    const struct sd_tests *tests = sd_tests_of(capture, gate);

    return gate & sd_keep_clauses(~0U, sd_is_error(result) ? tests->by_outcome[1] : tests->by_outcome[0]);
}

SD_INLINE bool sd_can_change_descriptor(struct sd_capture *capture, const struct sd_call *call)
{
    const struct sd_change_test *test = &sd_copy_plan_of(capture, call->slot)->change_test;
    __u64 value = sd_argument(call, test->argument);
    __u32 command = value;

    if (test->is_address)
        return value != 0;
    return command == test->commands[0] || command == test->commands[1] || command == test->commands[2];
}

/* The classes of the descriptors that a copy plan lists. One of them may be the call's result. */
SD_CAPTURE_FILLER(__u32, sd_classify_listed, __u32 slot, __u64 arguments_at, int result)
{
    const struct sd_plan *plan = sd_copy_plan_of(capture, slot);
    __u32 classes = 0, abi = slot / SD_SLOTS_PER_ABI;
    int which;

    SD_UNROLL
    for (which = 0; which < 2; which++) {
        __u8 index = plan->descriptors[which];

        if (index < SD_NO_VALUE)
            classes |=
                sd_classify(index == SD_RESULT ? result : (int)sd_fetch_argument(abi, arguments_at, index));
    }
    return classes ? classes : SD_ANY_CLASS;
}

SD_INLINE __u32 sd_classes_of_call(struct sd_capture *capture, const struct sd_call *call, __u64 gate)
{
    __u32 classes, send_flags;

    if (gate & SD_GATE_FIRST_FD)
        classes = sd_classify(sd_argument(call, 0));
    else
        classes = SD_WITH_CAPTURE(sd_classify_listed, call->slot, call->arguments_at,
                                  call->is_exit ? (int)call->result : -1);
    if (classes != SD_CLASS_TCP)
        return classes;
    /* With MSG_FASTOPEN a send also connects its socket, and so matters to every clause. */
    send_flags = sd_copy_plan_of(capture, call->slot)->send_flags;
    return send_flags && sd_argument(call, send_flags) & MSG_FASTOPEN ? SD_ANY_CLASS : classes;
}

SD_INLINE bool sd_exit_may_pass(struct sd_capture *capture, const struct sd_call *call)
{
    __u64 gate = sd_gate_of(capture, call->slot, true);

    return sd_apply_hints(capture, &gate, call->task) && sd_clauses_of(gate);
}

/* By the exit of a close its descriptor is gone, so the enter stashes the class for it. */
SD_INLINE __u32 sd_test_class(struct sd_capture *capture, const struct sd_call *call, __u64 gate,
                              const struct sd_tests *tests, __u32 clauses)
{
    bool uses_stash = gate & SD_GATE_STASHES_CLASS;
    __u32 classes = SD_ANY_CLASS;

    if (uses_stash && call->is_exit)
        classes = sd_unstash(capture, SD_FIELD(call->task, pid)) & SD_ANY_CLASS ?: SD_ANY_CLASS;
    else if (clauses & tests->testing_class || (uses_stash && sd_exit_may_pass(capture, call)))
        classes = sd_classes_of_call(capture, call, gate);
    if (uses_stash && !call->is_exit)
        sd_stash(capture, SD_FIELD(call->task, pid), classes);
    return tests->by_classes[classes & SD_ANY_CLASS];
}

/* An enter that is held back loses its clauses, but may still have a class to stash. */
SD_INLINE __u64 sd_test_duration(struct sd_capture *capture, const struct sd_call *call, __u64 gate)
{
    if (call->is_exit)
        gate = sd_stop_stopwatch(capture, call, gate);
    else if (sd_clauses_of(gate) && sd_start_stopwatch(capture, call))
        gate = sd_keep_clauses(gate, 0);
    return gate & ~(__u64)SD_GATE_BY_DURATION;
}

/* Whether nothing is left to test, stash or record. */
SD_INLINE bool sd_is_settled(__u64 gate)
{
    return !(gate & sd_keep_clauses(SD_GATE_OPEN | SD_GATE_STASHES_CLASS, ~0U));
}

/* The clauses that admit either end of the socket. */
SD_CAPTURE_FILLER(__u32, sd_test_ports, __u64 gate, int fd)
{
    __u32 ports = sd_tcp_ports(fd);

    if (!ports)
        return ~0U;
    return sd_look_up(capture, gate, SD_BY_PORT, ports >> 16, 0) |
           sd_look_up(capture, gate, SD_BY_PORT, ports & 0xffff, 0);
}

SD_INLINE bool sd_needs_evaluation(struct sd_capture *capture, __u64 gate)
{
    return gate & (SD_GATE_BY_DURATION | SD_GATE_BY_CLASS | SD_GATE_BY_CHANGE) ||
           (sd_clauses_of(gate) && sd_clauses_of(gate) & sd_tests_of(capture, gate)->testing_thread);
}

/* Returns the gate with the clauses that hold for a call, by any ABI. */
SD_INLINE __u64 sd_evaluate_gate(struct sd_capture *capture, const struct sd_call *call, __u64 gate)
{
    const struct sd_tests *tests = sd_tests_of(capture, gate);
    __u32 clauses = sd_clauses_of(gate);

    if (call->is_exit && gate & SD_GATE_BY_CHANGE && !sd_can_change_descriptor(capture, call))
        clauses &= ~tests->testing_change;
    if (gate & SD_GATE_BY_CLASS) {
        clauses &= sd_test_class(capture, call, gate, tests, clauses);
        if (SD_RARELY(gate & SD_GATE_BY_PORT) && clauses)
            clauses &= SD_WITH_CAPTURE(sd_test_ports, gate, sd_argument(call, 0));
    }
    if (clauses & tests->testing_thread)
        clauses = SD_WITH_CAPTURE(sd_test_thread, gate, clauses);
    return sd_keep_clauses(gate, clauses);
}

/* These two are for a gate whose tests have all been made. */
SD_INLINE bool sd_wants_record(__u64 gate)
{
    return gate & SD_GATE_OPEN || sd_clauses_of(gate);
}

SD_INLINE bool sd_wants_payload(struct sd_capture *capture, const struct sd_call *call, __u64 gate)
{
    __u32 clauses = sd_clauses_of(gate);

    if (!call->is_exit)
        return false;
    return gate & SD_GATE_PAYLOAD ||
           (clauses && clauses & sd_tests_of(capture, gate)->payload_clauses[sd_valid_slot(call->slot)]);
}

/* For a switch, a signal or a page fault. Only the pid and the name are tested here. */
SD_INLINE bool sd_thread_passes(struct sd_capture *capture, __u64 gate, struct task_struct *task)
{
    return gate & SD_GATE_OPEN || (sd_apply_hints(capture, &gate, task) &&
                                   sd_test_pid_and_name(capture, gate, sd_clauses_of(gate), task));
}

#endif
