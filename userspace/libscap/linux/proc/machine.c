#include "machine.h"

#include "host_root.h"
#include "interfaces.h"
#include "namespaces.h"
#include "text.h"

#include <limits.h>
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

/* A mock tree is never that of a container. */
static bool is_in_container(const char *root)
{
    return !root && host_root_is_elsewhere();
}

/* The first line that is no comment. */
static void read_configured_name(char *name, size_t size)
{
    FILE *file = open_lines_in_root(scap_host_root(), "etc/hostname");
    if (!file)
        return;
    for (char line[LINE_MAX]; !name[0] && fgets(line, sizeof line, file);) {
        const char *word = proc_skip_words(line, 0);
        snprintf(name, size, "%.*s", (int)strcspn(word, "# \t\r\n"), word);
    }
    fclose(file);
}

/* The kernel tells each reader the name of its own UTS namespace, and a container's is not the host's. */
static void read_name(int proc, const char *root, char *name, size_t size)
{
    const char *chosen = getenv("SYSDRILL_HOSTNAME");
    if (chosen && *chosen) {
        snprintf(name, size, "%s", chosen);
        return;
    }
    int way_back = -1;
    if (is_in_container(root) && proc_namespace(proc, "thread-self/ns/uts") != INITIAL_UTS_NAMESPACE) {
        int init = proc_open_numbered_folder(proc, 1);
        way_back = namespace_enter(init, "uts");
        close(init);
        if (way_back < 0) {
            read_configured_name(name, size);
            return;
        }
    }
    proc_read_text(proc, "sys/kernel/hostname", name, size);
    name[strcspn(name, "\n")] = '\0';
    if (way_back >= 0)
        namespace_leave(way_back);
}

void proc_read_machine(int proc, const char *root, struct scap_machine *machine)
{
    char text[256];
    *machine = (struct scap_machine){.cpus = (uint32_t)sysconf(_SC_NPROCESSORS_ONLN)};
    read_name(proc, root, machine->hostname, sizeof machine->hostname);
    proc_read_text(proc, "sys/kernel/pid_max", text, sizeof text);
    machine->max_pid = proc_number(text, 10, 0);
    proc_read_text(proc, "meminfo", text, sizeof text);
    machine->memory_bytes = proc_number(proc_value_of(text, "MemTotal:"), 10, 0) * 1024;
    machine->boot_time = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME);
}

bool proc_visit_interfaces(int proc, const char *root, const struct scap_snapshot_visitor *visitor)
{
    if (!is_in_container(root))
        return root || proc_visit_own_interfaces(visitor);
    int init = proc_open_numbered_folder(proc, 1);
    if (init < 0)
        return true;
    bool whole = namespace_is_ours(init, "net") ? proc_visit_own_interfaces(visitor)
                                                : proc_visit_interfaces_of(init, visitor);
    close(init);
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

static bool visit_lines(const char *root, const char *path,
                        bool (*visit)(const char *, const struct scap_snapshot_visitor *),
                        const struct scap_snapshot_visitor *visitor)
{
    FILE *file = open_lines_in_root(root ? root : scap_host_root(), path);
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
    return (!visitor->user || visit_lines(root, "etc/passwd", visit_user, visitor)) &&
           (!visitor->group || visit_lines(root, "etc/group", visit_group, visitor));
}
