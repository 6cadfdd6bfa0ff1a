#include "machine.h"

#include "text.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define USER_FIELDS 7
#define GROUP_FIELDS 3

static uint64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * SCAP_NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

void proc_read_machine(int proc, struct scap_machine *machine)
{
    char text[256];
    *machine = (struct scap_machine){.cpus = (uint32_t)sysconf(_SC_NPROCESSORS_ONLN)};
    proc_read_text(proc, "sys/kernel/hostname", machine->hostname, sizeof machine->hostname);
    machine->hostname[strcspn(machine->hostname, "\n")] = '\0';
    proc_read_text(proc, "sys/kernel/pid_max", text, sizeof text);
    machine->max_pid = proc_number(text, 10, 0);
    proc_read_text(proc, "meminfo", text, sizeof text);
    machine->memory_bytes = proc_number(proc_value_of(text, "MemTotal:"), 10, 0) * 1024;
    machine->boot_time = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME);
}

static void copy_address(uint8_t *to, const struct sockaddr *from)
{
    if (from && from->sa_family == AF_INET)
        memcpy(to, (const char *)from + offsetof(struct sockaddr_in, sin_addr), sizeof(struct in_addr));
    else if (from && from->sa_family == AF_INET6)
        memcpy(to, (const char *)from + offsetof(struct sockaddr_in6, sin6_addr), sizeof(struct in6_addr));
}

bool proc_visit_interfaces(const struct scap_snapshot_visitor *visitor)
{
    struct ifaddrs *all;
    if (!visitor->interface || getifaddrs(&all) != 0)
        return true;
    bool whole = true;
    for (const struct ifaddrs *one = all; whole && one; one = one->ifa_next) {
        int family = one->ifa_addr ? one->ifa_addr->sa_family : AF_UNSPEC;
        if (family != AF_INET && family != AF_INET6)
            continue;
        struct scap_interface interface = {
            .name = {one->ifa_name, strlen(one->ifa_name)},
            .is_ipv6 = family == AF_INET6,
        };
        copy_address(interface.address, one->ifa_addr);
        copy_address(interface.netmask, one->ifa_netmask);
        if (one->ifa_flags & IFF_BROADCAST)
            copy_address(interface.broadcast, one->ifa_broadaddr);
        whole = visitor->interface(visitor->context, &interface);
    }
    freeifaddrs(all);
    return whole;
}

/*
 * False for a comment, a line with too few fields, and the + and - lines that stand for a directory service.
 */
static bool split_account(const char *line, struct scap_bytes *fields, size_t count)
{
    if (strchr("#+-:", line[0]))
        return false;
    for (size_t i = 0; i < count; i++) {
        fields[i] = (struct scap_bytes){line, strcspn(line, ":\r\n")};
        line += fields[i].size;
        if (*line != ':')
            return i + 1 == count;
        line++;
    }
    return true;
}

static uint32_t id_of(struct scap_bytes field)
{
    uint64_t id = proc_number(field.data, 10, SCAP_NO_ID);
    return id < SCAP_NO_ID ? (uint32_t)id : SCAP_NO_ID;
}

static bool visit_user(const char *line, const struct scap_snapshot_visitor *visitor)
{
    struct scap_bytes fields[USER_FIELDS];
    if (!split_account(line, fields, USER_FIELDS))
        return true;
    struct scap_user user = {id_of(fields[2]), id_of(fields[3]), fields[0], fields[5], fields[6]};
    return user.uid == SCAP_NO_ID || visitor->user(visitor->context, &user);
}

static bool visit_group(const char *line, const struct scap_snapshot_visitor *visitor)
{
    struct scap_bytes fields[GROUP_FIELDS];
    if (!split_account(line, fields, GROUP_FIELDS))
        return true;
    struct scap_group group = {id_of(fields[2]), fields[0]};
    return group.gid == SCAP_NO_ID || visitor->group(visitor->context, &group);
}

static bool visit_lines(int etc, const char *name,
                        bool (*visit)(const char *, const struct scap_snapshot_visitor *),
                        const struct scap_snapshot_visitor *visitor)
{
    FILE *file = proc_open_lines(etc, name);
    if (!file)
        return true;
    bool whole = true;
    char *line = NULL;
    for (size_t capacity = 0; whole && getline(&line, &capacity, file) > 0;)
        whole = visit(line, visitor);
    free(line);
    fclose(file);
    return whole;
}

bool proc_visit_accounts(const char *root, const struct scap_snapshot_visitor *visitor)
{
    int etc = proc_open_top_folder(root, "etc");
    if (etc < 0)
        return true;
    bool whole = (!visitor->user || visit_lines(etc, "passwd", visit_user, visitor)) &&
                 (!visitor->group || visit_lines(etc, "group", visit_group, visitor));
    close(etc);
    return whole;
}
