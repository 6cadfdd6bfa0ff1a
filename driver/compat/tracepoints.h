/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The tracepoints whose prototypes differ between releases. features.c says since when. */
#ifndef SD_COMPAT_TRACEPOINTS_H
#define SD_COMPAT_TRACEPOINTS_H

#include <trace/events/sched.h>
#include <trace/events/signal.h>
#include <trace/events/syscalls.h>
#include <trace/events/task.h>

#include "detected.h"

#ifdef SD_HAS_SWITCH_STATE
#define SD_MORE_OF_SCHED_SWITCH , unsigned int previous_state
#else
#define SD_MORE_OF_SCHED_SWITCH
#endif

#ifdef SD_HAS_EXIT_GROUP_DEAD
#define SD_MORE_OF_SCHED_PROCESS_EXIT , bool group_dead
#else
#define SD_MORE_OF_SCHED_PROCESS_EXIT
#endif

#if defined(SD_HAS_COMMON_PAGE_FAULT_HEADER)
#include <trace/events/exceptions.h>
#define SD_CHECK_PAGE_FAULT_PROBE(probe) check_trace_callback_type_page_fault_user(probe)
#elif defined(CONFIG_X86)
#include <asm/trace/exceptions.h>
#define SD_CHECK_PAGE_FAULT_PROBE(probe) check_trace_callback_type_page_fault_user(probe)
#else
#define SD_CHECK_PAGE_FAULT_PROBE(probe) ((void)0)
#endif

#endif
