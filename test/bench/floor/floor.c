// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Two probes that do nothing: the least that a tracer of every system call can cost. */
#include <linux/module.h>
#include <linux/string.h>
#include <linux/tracepoint.h>

static struct tracepoint *enter_point;
static struct tracepoint *exit_point;

static void do_nothing(void *data, struct pt_regs *registers, long number_or_result)
{
}

static void note_tracepoint(struct tracepoint *point, void *unused)
{
    if (strcmp(point->name, "sys_enter") == 0)
        enter_point = point;
    if (strcmp(point->name, "sys_exit") == 0)
        exit_point = point;
}

static int __init floor_init(void)
{
    int error;

    for_each_kernel_tracepoint(note_tracepoint, NULL);
    if (!enter_point || !exit_point)
        return -ENOENT;
    error = tracepoint_probe_register(enter_point, do_nothing, NULL);
    if (error)
        return error;
    error = tracepoint_probe_register(exit_point, do_nothing, NULL);
    if (error) {
        tracepoint_probe_unregister(enter_point, do_nothing, NULL);
        tracepoint_synchronize_unregister();
    }
    return error;
}

static void __exit floor_exit(void)
{
    tracepoint_probe_unregister(exit_point, do_nothing, NULL);
    tracepoint_probe_unregister(enter_point, do_nothing, NULL);
    tracepoint_synchronize_unregister();
}

module_init(floor_init);
module_exit(floor_exit);
MODULE_DESCRIPTION("Empty system call probes, for sysdrill's benchmark");
MODULE_LICENSE("Dual MIT/GPL");
