#include "host.h"
#include "linux/proc/namespaces.h"
#include "linux/proc/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define STEP_NS 1000000 /* a smaller change of the offset is only the noise of measuring it */

enum lockdown host_lockdown(void)
{
    char modes[128];
    proc_read_text(AT_FDCWD, "/sys/kernel/security/lockdown", modes, sizeof modes);
    if (strstr(modes, "[confidentiality]"))
        return LOCKDOWN_CONFIDENTIALITY;
    return strstr(modes, "[integrity]") ? LOCKDOWN_INTEGRITY : LOCKDOWN_NONE;
}

uint32_t host_cpu_limit(void)
{
    char ranges[4096];
    size_t end = proc_read_text(AT_FDCWD, "/sys/devices/system/cpu/possible", ranges, sizeof ranges).size;
    if (end == 0)
        return (uint32_t)sysconf(_SC_NPROCESSORS_CONF);
    while (end > 0 && ranges[end - 1] != '-' && ranges[end - 1] != ',')
        end--;
    return (uint32_t)strtoul(ranges + end, NULL, 10) + 1;
}

bool host_is_in_pid_namespace(void)
{
    uint64_t inode = proc_namespace(AT_FDCWD, "/proc/self/ns/pid");
    return inode != 0 && inode != INITIAL_PID_NAMESPACE;
}

static uint64_t read_clock(clockid_t id)
{
    struct timespec time;
    clock_gettime(id, &time);
    return (uint64_t)time.tv_sec * SCAP_NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

uint64_t host_clock_now(const struct host_clock *clock)
{
    return read_clock(CLOCK_MONOTONIC) - clock->namespace_offset;
}

uint64_t host_clock_refresh(struct host_clock *clock)
{
    uint64_t before, wall, after;
    do {
        before = host_clock_now(clock);
        wall = read_clock(CLOCK_REALTIME);
        after = host_clock_now(clock);
    } while (after - before > STEP_NS / 4 && clock->wall_offset == 0);
    uint64_t offset = wall - after;
    if (after - before <= STEP_NS / 4 && llabs((long long)(offset - clock->wall_offset)) > STEP_NS)
        clock->wall_offset = offset;
    return after;
}

void host_clock_init(struct host_clock *clock)
{
    char offsets[256];
    proc_read_text(AT_FDCWD, "/proc/self/timens_offsets", offsets, sizeof offsets);
    char *rest;
    long long seconds = strtoll(proc_value_of(offsets, "monotonic"), &rest, 10);
    clock->namespace_offset = (uint64_t)seconds * SCAP_NS_PER_SECOND + strtoull(rest, NULL, 10);
    clock->wall_offset = 0;
    host_clock_refresh(clock);
}
