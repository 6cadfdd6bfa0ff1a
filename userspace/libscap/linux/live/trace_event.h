/* The kernel's trace events as perf offers them, which is one way to attach an eBPF program. */
#ifndef SCAP_LIVE_TRACE_EVENT_H
#define SCAP_LIVE_TRACE_EVENT_H

#include <stdbool.h>

/* `name` is like "sched/sched_process_fork". Gives a descriptor, or -1 without tracefs or the privilege. */
int trace_event_open(const char *name);

bool trace_event_has_field(const char *name, const char *field);
/* The program then runs for every thread, until the descriptor is closed. Sets errno on failure. */
bool trace_event_attach(int event_fd, int program_fd);

#endif
