#include "trace_event.h"
#include "linux/proc/host_root.h"

#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static FILE *open_description(const char *name, const char *part)
{
    static const char *const places[] = {"/sys/kernel/tracing", "/sys/kernel/debug/tracing"};
    FILE *file = NULL;
    for (size_t i = 0; !file && i < sizeof places / sizeof *places; i++) {
        char path[128];
        snprintf(path, sizeof path, "%s/events/%s/%s", places[i], name, part);
        file = fopen(path, "re");
        /* A container has no tracefs unless it is given one. */
        file = file ? file : open_lines_in_root(scap_host_root(), path);
    }
    return file;
}

bool trace_event_has_field(const char *name, const char *field)
{
    FILE *file = open_description(name, "format");
    if (!file)
        return false;
    char line[256], declaration[64];
    snprintf(declaration, sizeof declaration, " %s;", field);
    bool found = false;
    while (!found && fgets(line, sizeof line, file))
        found = strstr(line, declaration) != NULL;
    fclose(file);
    return found;
}

/* 0 if there is none. */
static unsigned long read_id(const char *name)
{
    FILE *file = open_description(name, "id");
    if (!file)
        return 0;
    char text[16];
    unsigned long id = fgets(text, sizeof text, file) ? strtoul(text, NULL, 10) : 0;
    fclose(file);
    return id;
}

int trace_event_open(const char *name)
{
    unsigned long id = read_id(name);
    if (!id)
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
