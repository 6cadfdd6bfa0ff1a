/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The probes of sys_enter and sys_exit: find the call's gate, evaluate it, and write the record.
 *
 * These steps are compiled twice. The fast path takes native calls without a role, which are nearly all, and
 * there the ABI is a constant. The slow path takes any call. In the module each step of the fast path is a
 * function of its own, so that a call which is rejected early saves no registers.
 */
#ifndef SD_PROBES_CALLS_H
#define SD_PROBES_CALLS_H

#include "gate.h"
#include "scope.h"

SD_INLINE void sd_write_call(struct sd_capture *capture, const struct sd_call *call, __u64 gate);
SD_INLINE void sd_sum_call(struct sd_capture *capture, const struct sd_call *call, __u64 gate);
SD_CAPTURE_FILLER(int, sd_write_late_enter, __u32 slot, __u32 number, __u64 arguments_at);
SD_CAPTURE_FILLER(int, sd_write_mapping, __u64 address);

/* Whether the capture sees this call. A process that waits for its exec joins the scope at its first event.
 */
SD_INLINE bool sd_sees_call(struct sd_capture *capture, const struct sd_call *call)
{
    __u32 pid = SD_FIELD(call->task, tgid);
    __u8 membership = sd_membership(capture, pid), role;

    if (!SD_RARELY(membership == SD_INSIDE_FROM_EXEC))
        return membership == SD_INSIDE;
    role = sd_copy_plan_of(capture, call->slot)->role;
    if (role != SD_ROLE_EXECVE && role != SD_ROLE_EXECVEAT)
        return false;
    sd_set_membership(capture, pid, SD_INSIDE);
    return true;
}

/* Returns the gate to go on with: 0 for an exit whose record comes from a probe in threads.h. */
SD_INLINE __u64 sd_handle_role(struct sd_capture *capture, struct sd_call *call, __u64 gate)
{
    __u8 role = sd_copy_plan_of(capture, call->slot)->role;
    __u64 first = sd_argument(call, 0);

    switch (role) {
    case SD_ROLE_SOCKETCALL:
        if (first >= SD_SOCKETCALL_LIMIT)
            return gate;
        call->slot = SD_SLOT(call->abi, SD_SOCKETCALL_SLOT(first));
        /* The address 1 is as unreadable as NULL, and does not mean "in registers". */
        call->arguments_at = sd_argument(call, 1) ?: 1;
        return sd_gate_of(capture, call->slot, call->is_exit);
    case SD_ROLE_ARGS_IN_MEMORY:
        call->arguments_at = first ?: 1;
        return gate;
    case SD_ROLE_EXECVE:
    case SD_ROLE_EXECVEAT:
        /* By the time an execveat succeeds, x86 has renumbered it as execve. */
        if (!call->is_exit)
            sd_stash(capture, SD_FIELD(call->task, pid), role == SD_ROLE_EXECVEAT ? SD_STASHED_EXECVEAT : 0);
        return call->is_exit && call->result == 0 ? 0 : gate;
    case SD_ROLE_CLONE:
    case SD_ROLE_FORK:
        return call->is_exit && call->result == 0 ? 0 : gate;
    case SD_ROLE_MAPS:
        if (call->is_exit)
            SD_WITH_CAPTURE(sd_write_mapping, call->result);
        return gate;
    default:
        return gate;
    }
}

/*
 * Of a call with the number -1. rt_sigreturn has that only at its exit. A call that is cancelled while a
 * debugger holds it has it at its enter too, and one that was really given it fails with ENOSYS.
 */
SD_INLINE void sd_recognise_sigreturn(struct sd_capture *capture, struct sd_call *call)
{
    const struct sd_settings *settings = sd_settings_of(capture);
    __u32 tid = SD_FIELD(call->task, pid);

    if (!call->is_exit) {
        sd_stash(capture, tid, SD_STASHED_NO_CALL);
    } else if (sd_unstash(capture, tid) != SD_STASHED_NO_CALL && call->result != (__u64)-ENOSYS) {
        call->slot = call->abi == SD_ABI_COMPAT ? settings->role_slots[SD_ABI_COMPAT][SD_ROLE_SIGRETURN]
                                                : settings->role_slots[SD_ABI_NATIVE][SD_ROLE_SIGRETURN];
        call->number = call->slot - SD_SLOT(call->abi, 0);
    }
}

/* Each SD_FORGET lets the verifier follow the rest once, and not once for each branch that leads there. */
SD_INLINE void sd_take_slow_path(struct sd_capture *capture, const struct pt_regs *regs, __u64 result,
                                 bool is_exit)
{
    struct sd_call call = {regs, sd_current(), result, .number = sd_call_number(regs), .is_exit = is_exit};
    __u64 gate;

    sd_identify(capture, &call, sd_is_compat_call(call.task, regs));
    if (call.number == ~0U)
        sd_recognise_sigreturn(capture, &call);
    SD_FORGET(call.slot);
    SD_FORGET(call.abi);
    gate = sd_gate_of(capture, call.slot, is_exit);
    if (!gate || !sd_sees_call(capture, &call))
        return;
    if (gate & SD_GATE_ROLE)
        gate = sd_handle_role(capture, &call, gate);
    SD_FORGET(call.slot);
    SD_FORGET(call.arguments_at);
    SD_FORGET(gate);
    if (!sd_apply_hints(capture, &gate, call.task))
        return;
    if (is_exit && gate & SD_GATE_SUMS) {
        sd_sum_call(capture, &call, gate);
        return;
    }
    if (is_exit)
        gate = sd_test_outcome(capture, gate, result);
    if (gate & SD_GATE_BY_DURATION)
        gate = sd_test_duration(capture, &call, gate);
    SD_FORGET(gate);
    gate = sd_evaluate_gate(capture, &call, gate);
    if (!sd_wants_record(gate))
        return;
    if (is_exit && gate & SD_GATE_OWES_ENTER)
        SD_WITH_CAPTURE(sd_write_late_enter, call.slot, call.number, call.arguments_at);
    sd_write_call(capture, &call, gate);
}

SD_SUBROUTINE void sd_slow_enter(struct sd_capture *capture, const struct pt_regs *regs)
{
    sd_take_slow_path(capture, regs, 0, false);
}

SD_SUBROUTINE void sd_slow_exit(struct sd_capture *capture, const struct pt_regs *regs, __u64 result)
{
    sd_take_slow_path(capture, regs, result, true);
}

/* The fast path keeps a call in registers, and makes a struct of it only for inlined code. */
#define SD_NATIVE_PARAMETERS                                                                                 \
    struct sd_capture *capture, const struct pt_regs *regs, __u32 number, __u64 gate, struct task_struct *task
#define SD_NATIVE_CALL(result, is_exit)                                                                      \
    (&(const struct sd_call){regs, task, result, 0, number, number, SD_ABI_NATIVE, is_exit})

SD_SUBROUTINE void sd_write_enter(SD_NATIVE_PARAMETERS)
{
    if (sd_sees(capture, task))
        sd_write_call(capture, SD_NATIVE_CALL(0, false), gate);
}

SD_SUBROUTINE void sd_write_exit(SD_NATIVE_PARAMETERS, __u64 result)
{
    if (sd_sees(capture, task))
        sd_write_call(capture, SD_NATIVE_CALL(result, true), gate);
}

SD_SUBROUTINE void sd_sum_exit(SD_NATIVE_PARAMETERS, __u64 result)
{
    if (sd_sees(capture, task))
        sd_sum_call(capture, SD_NATIVE_CALL(result, true), gate);
}

SD_SUBROUTINE void sd_evaluate_enter(SD_NATIVE_PARAMETERS)
{
    if (gate & SD_GATE_BY_DURATION &&
        sd_is_settled(gate = sd_test_duration(capture, SD_NATIVE_CALL(0, false), gate)))
        return;
    gate = sd_evaluate_gate(capture, SD_NATIVE_CALL(0, false), gate);
    if (sd_wants_record(gate))
        sd_write_enter(capture, regs, number, gate, task);
}

SD_SUBROUTINE void sd_evaluate_exit(SD_NATIVE_PARAMETERS, __u64 result)
{
    if (gate & SD_GATE_BY_DURATION &&
        sd_is_settled(gate = sd_test_duration(capture, SD_NATIVE_CALL(result, true), gate)))
        return;
    gate = sd_evaluate_gate(capture, SD_NATIVE_CALL(result, true), gate);
    if (!sd_wants_record(gate))
        return;
    if (SD_RARELY(gate & SD_GATE_OWES_ENTER))
        SD_WITH_CAPTURE(sd_write_late_enter, number, number, 0);
    sd_write_exit(capture, regs, number, gate, task, result);
}

/*
 * The native gate is read before the ABI is known. libscap keeps it non-zero if the 32-bit call needs that.
 */
SD_INLINE void sd_on_call(struct sd_capture *capture, const struct pt_regs *regs, __u64 number, __u64 result,
                          bool is_exit)
{
    __u64 gate = SD_GATE_ROLE; /* any other number, such as x32's, takes the slow path */
    struct task_struct *task;

    SD_OPAQUE(number);
    if (!SD_RARELY(number >= SD_NUMBER_LIMIT))
        gate = SD_LOAD(sd_settings_of(capture)->call_gates[is_exit][number]);
    if (!gate)
        return;
    task = sd_current();
    if (!sd_apply_hints(capture, &gate, task))
        return;
    if (SD_RARELY(gate & (SD_GATE_ROLE | SD_GATE_SUMS) || sd_is_compat_call(task, regs))) {
        if (is_exit && gate & SD_GATE_SUMS && !sd_is_compat_call(task, regs))
            sd_sum_exit(capture, regs, number, gate, task, result);
        else if (is_exit)
            sd_slow_exit(capture, regs, result);
        else
            sd_slow_enter(capture, regs);
        return;
    }
    if (is_exit && sd_clauses_of(gate))
        gate = sd_test_outcome(capture, gate, result);
    if (sd_needs_evaluation(capture, gate)) {
        if (sd_is_scoped(capture) && !sd_sees(capture, task))
            return;
        if (is_exit)
            sd_evaluate_exit(capture, regs, number, gate, task, result);
        else
            sd_evaluate_enter(capture, regs, number, gate, task);
    } else if (sd_wants_record(gate)) {
        if (is_exit)
            sd_write_exit(capture, regs, number, gate, task, result);
        else
            sd_write_enter(capture, regs, number, gate, task);
    }
}

#define sd_on_enter(capture, regs, number) sd_on_call(capture, regs, number, 0, false)
#define sd_on_exit(capture, regs, number, result) sd_on_call(capture, regs, number, result, true)

#endif
