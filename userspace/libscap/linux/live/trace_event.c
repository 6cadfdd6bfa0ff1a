#include "trace_event.h"

#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* 0 if there is none. */
static unsigned long read_id(const char *tracefs, const char *name)
{
    char path[128], text[16];
    snprintf(path, sizeof path, "%s/events/%s/id", tracefs, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    unsigned long id = fgets(text, sizeof text, file) ? strtoul(text, NULL, 10) : 0;
    fclose(file);
    return id;
}

int trace_event_open(const char *name)
{
    unsigned long id = read_id("/sys/kernel/tracing", name);
    if (!id && !(id = read_id("/sys/kernel/debug/tracing", name)))
        return -1;
    /* It is never enabled, so perf itself counts and records nothing. */
    struct perf_event_attr event = {
        .type = PERF_TYPE_TRACEPOINT, .size = sizeof event, .config = id, .disabled = 1};
    return (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

bool trace_event_attach(int event_fd, int program_fd)
{
    return ioctl(event_fd, PERF_EVENT_IOC_SET_BPF, program_fd) == 0;
}
