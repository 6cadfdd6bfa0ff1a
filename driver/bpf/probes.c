// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The shared probes as eBPF programs. Each gets its tracepoint's arguments as an array. */
#include "primitives.h"

#include "probes/probes.h"

char licence_name[] SEC("license") = "Dual MIT/GPL";

#ifdef SD_PREEMPTIBLE
#include "unpreemptible.h"
#endif

/*
 * libscap attaches them in this order. Forks come first, so that the scope has every new child by the time
 * that calls are recorded.
 */
SEC("tp_btf/sched_process_fork") int on_fork(__u64 *arguments)
{
    sd_on_fork(capture, (struct task_struct *)arguments[1]);
    return 0;
}

SEC("tp_btf/sched_process_exec") int on_exec(__u64 *arguments)
{
    sd_on_exec(capture, arguments[1], SD_READ((struct linux_binprm *)arguments[2], filename));
    return 0;
}

SEC("tp_btf/sched_process_exit") int on_thread_exit(__u64 *arguments)
{
    sd_on_thread_exit(capture);
    return 0;
}

SEC("tp_btf/task_rename") int on_rename(__u64 *arguments)
{
    sd_on_rename(capture, (struct task_struct *)arguments[0], (const char *)arguments[1]);
    return 0;
}

SEC("tp_btf/sys_exit") int on_exit(__u64 *arguments)
{
    const struct pt_regs *regs = (struct pt_regs *)arguments[0];

    sd_on_exit(capture, regs, sd_call_number(regs), arguments[1]);
    return 0;
}

SEC("tp_btf/sys_enter") int on_enter(__u64 *arguments)
{
    sd_on_enter(capture, (struct pt_regs *)arguments[0], arguments[1]);
    return 0;
}

SEC("tp_btf/signal_generate") int on_signal_sent(__u64 *arguments)
{
    sd_on_signal_sent(capture, arguments[0], (struct kernel_siginfo *)arguments[1],
                      (struct task_struct *)arguments[2], (int)arguments[3], arguments[4]);
    return 0;
}

SEC("tp_btf/signal_deliver") int on_signal(__u64 *arguments)
{
    sd_on_signal(capture, arguments[0], (struct kernel_siginfo *)arguments[1]);
    return 0;
}

SEC("tp_btf/sched_switch") int on_switch(__u64 *arguments)
{
    sd_on_handover(capture, arguments[0], (struct task_struct *)arguments[2]);
    sd_on_switch(capture, (struct task_struct *)arguments[2]);
    return 0;
}

SEC("tp_btf/sched_wakeup") int on_woken(__u64 *arguments)
{
    sd_on_woken(capture, (struct task_struct *)arguments[0], false);
    return 0;
}

SEC("tp_btf/sched_wakeup_new") int on_first_woken(__u64 *arguments)
{
    sd_on_woken(capture, (struct task_struct *)arguments[0], true);
    return 0;
}

SEC("tp_btf/sched_waking") int on_waking(__u64 *arguments)
{
    sd_on_waking(capture, (struct task_struct *)arguments[0]);
    return 0;
}

#include "uring.h"

#ifdef SD_X86_64
SEC("tp_btf/page_fault_user") int on_fault_user(__u64 *arguments)
{
    sd_on_page_fault(capture, arguments[0], ((struct pt_regs *)arguments[1])->ip, arguments[2]);
    return 0;
}

SEC("tp_btf/page_fault_kernel") int on_fault_kernel(__u64 *arguments)
{
    sd_on_page_fault(capture, arguments[0], ((struct pt_regs *)arguments[1])->ip, arguments[2]);
    return 0;
}
#endif
