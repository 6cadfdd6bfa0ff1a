// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Attaches the shared probes to the kernel's tracepoints, once for each capture. */
#include "primitives.h"

#include "compat/tracepoints.h"
#include "probes/probes.h"

#include "compat/uring.h"

#include <linux/vmalloc.h>

static void probe_sys_enter(void *capture, struct pt_regs *regs, long number)
{
    sd_on_enter(capture, regs, number);
}

static void probe_sys_exit(void *capture, struct pt_regs *regs, long result)
{
    sd_on_exit(capture, regs, sd_call_number(regs), result);
}

static void probe_sched_process_fork(void *capture, struct task_struct *parent, struct task_struct *child)
{
    sd_on_fork(capture, child);
}

static void probe_sched_process_exec(void *capture, struct task_struct *task, pid_t old_tid,
                                     struct linux_binprm *program)
{
    sd_on_exec(capture, old_tid, program->filename);
}

static void probe_sched_process_exit(void *capture, struct task_struct *task SD_MORE_OF_SCHED_PROCESS_EXIT)
{
    sd_on_thread_exit(capture);
}

static void probe_task_rename(void *capture, struct task_struct *task, const char *name)
{
    sd_on_rename(capture, task, name);
}

static void probe_sched_switch(void *capture, bool preempted, struct task_struct *previous,
                               struct task_struct *next SD_MORE_OF_SCHED_SWITCH)
{
    sd_on_handover(capture, preempted, next);
    sd_on_switch(capture, next);
}

static void probe_signal_generate(void *capture, int signal, struct kernel_siginfo *info,
                                  struct task_struct *task, int is_for_group, int outcome)
{
    sd_on_signal_sent(capture, signal, info, task, is_for_group, outcome);
}

static void probe_sched_waking(void *capture, struct task_struct *task)
{
    sd_on_waking(capture, task);
}

static void probe_sched_wakeup(void *capture, struct task_struct *task)
{
    sd_on_woken(capture, task, false);
}

static void probe_sched_wakeup_new(void *capture, struct task_struct *task)
{
    sd_on_woken(capture, task, true);
}

static void probe_signal_deliver(void *capture, int signal, struct kernel_siginfo *info,
                                 struct k_sigaction *action)
{
    sd_on_signal(capture, signal, info);
}

static void probe_page_fault(void *capture, unsigned long address, struct pt_regs *regs, unsigned long error)
{
    sd_on_page_fault(capture, address, instruction_pointer(regs), error);
}

/* Registration takes any pointer, so a changed prototype has to fail here. */
static void __maybe_unused check_probe_types(void)
{
    check_trace_callback_type_sys_enter(probe_sys_enter);
    check_trace_callback_type_sys_exit(probe_sys_exit);
    check_trace_callback_type_sched_process_fork(probe_sched_process_fork);
    check_trace_callback_type_sched_process_exec(probe_sched_process_exec);
    check_trace_callback_type_sched_process_exit(probe_sched_process_exit);
    check_trace_callback_type_task_rename(probe_task_rename);
    check_trace_callback_type_sched_switch(probe_sched_switch);
    check_trace_callback_type_signal_generate(probe_signal_generate);
    check_trace_callback_type_sched_waking(probe_sched_waking);
    check_trace_callback_type_sched_wakeup(probe_sched_wakeup);
    check_trace_callback_type_sched_wakeup_new(probe_sched_wakeup_new);
    check_trace_callback_type_signal_deliver(probe_signal_deliver);
    SD_CHECK_PAGE_FAULT_PROBE(probe_page_fault);
}

struct hook {
    const char *name;
    void *probe;
    struct tracepoint *tracepoint; /* NULL if this kernel lacks it, as arm64 does those of page faults */
};

/* Forks come first, so that the scope has every new child by the time that calls are recorded. */
static struct hook hooks[] = {{"sched_process_fork", probe_sched_process_fork},
                              {"sched_process_exec", probe_sched_process_exec},
                              {"sched_process_exit", probe_sched_process_exit},
                              {"task_rename", probe_task_rename},
                              {"sys_exit", probe_sys_exit},
                              {"sys_enter", probe_sys_enter},
                              {"signal_generate", probe_signal_generate},
                              {"signal_deliver", probe_signal_deliver},
                              {"sched_switch", probe_sched_switch},
                              {"sched_wakeup", probe_sched_wakeup},
                              {"sched_wakeup_new", probe_sched_wakeup_new},
                              {"sched_waking", probe_sched_waking},
                              {"page_fault_user", probe_page_fault},
                              {"page_fault_kernel", probe_page_fault},
                              SD_URING_HOOKS};

static void match_tracepoint(struct tracepoint *tracepoint, void *unused)
{
    size_t index;

    for (index = 0; index < ARRAY_SIZE(hooks); index++) {
        if (!strcmp(hooks[index].name, tracepoint->name))
            hooks[index].tracepoint = tracepoint;
    }
}

/* The tracepoints' symbols are not exported to modules, so they are found by name. */
int sd_find_tracepoints(void)
{
    size_t index;

    for_each_kernel_tracepoint(match_tracepoint, NULL);
    for (index = 0; index < ARRAY_SIZE(hooks); index++) {
        if (!hooks[index].tracepoint && sd_kinds_served_by(hooks[index].name) & SD_EVERY_CAPTURE) {
            pr_err("sysdrill: this kernel has no %s tracepoint\n", hooks[index].name);
            return -ENODEV;
        }
    }
    return 0;
}

bool sd_follows_uring(void)
{
    return SD_FOLLOWS_URING;
}

/* Takes back, among the first `count` hooks, the step from the kinds `before` to those `now`. */
static void detach_first(struct sd_capture *capture, size_t count, __u64 before, __u64 now)
{
    while (count--) {
        if (sd_becomes_needed(hooks[count].name, before, now))
            tracepoint_probe_unregister(hooks[count].tracepoint, hooks[count].probe, capture);
    }
    tracepoint_synchronize_unregister();
}

int sd_attach(struct sd_capture *capture, __u64 kinds)
{
    size_t index;

    if (kinds & SD_KIND(URING_EXIT) && !capture->operations) {
        capture->operations = vzalloc(SD_OPERATIONS_SIZE);
        if (!capture->operations)
            return -ENOMEM;
    }
    for (index = 0; index < ARRAY_SIZE(hooks); index++) {
        const struct hook *hook = &hooks[index];
        int error;

        if (!sd_becomes_needed(hook->name, capture->kinds, kinds))
            continue;
        error =
            hook->tracepoint ? tracepoint_probe_register(hook->tracepoint, hook->probe, capture) : -ENOENT;
        if (error) {
            detach_first(capture, index, capture->kinds, kinds);
            return error;
        }
    }
    capture->kinds |= kinds;
    return 0;
}

void sd_detach(struct sd_capture *capture)
{
    if (capture->kinds)
        detach_first(capture, ARRAY_SIZE(hooks), 0, capture->kinds);
    capture->kinds = 0;
}
