/* What a container can tell of its host, on mock trees: cgroups, memory limits and addresses. */
#include "linux/proc/host_root.h"
#include "linux/proc/interfaces.h"
#include "linux/proc/own_cgroups.h"
#include "support/scratch.h"
#include "support/transcript.h"

#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

#define HOST_CGROUPS "proc/1/root/sys/fs/cgroup"
#define MOUNT(root, point, type, options)                                                                    \
    "30 20 0:25 " root " " point " rw shared:4 - " type " none " options "\n"

static void set_mounts(const char *process, const char *lines)
{
    scratch_write(scratch_path("proc/%s/mountinfo", process), "%s", lines);
}

static void set_own_cgroups(const char *lines, bool is_in_namespace)
{
    scratch_write(scratch_path("proc/self/cgroup"), "%s", lines);
    scratch_link(scratch_path("proc/self/ns/cgroup"), is_in_namespace ? "cgroup:[7]" : "cgroup:[4026531835]");
}

static void add_cgroup(const char *folder, bool is_ours)
{
    scratch_write(scratch_path("%s/cgroup.procs", folder), "%d0\n%d\n", getpid(), is_ours ? getpid() : 0);
}

static const char *whole_path(uint64_t hierarchy, const char *path)
{
    static struct cgroup_roots roots;
    static char room[PATH_MAX];
    cgroup_roots_find(scratch_root(), &roots);
    return cgroup_whole_path(&roots, hierarchy, path, room);
}

static void paths_in_a_cgroup_namespace_become_the_hosts(void **state)
{
    (void)state;
    set_own_cgroups("0::/worker\n", true);
    set_mounts("self", MOUNT("/", "/sys/fs/cgroup", "cgroup2", "rw"));
    set_mounts("1", "\n1 2\n" MOUNT("/", "/", "ext4", "rw") MOUNT("/../..", "/sys/fs/cgroup", "cgroup2", "rw")
                        MOUNT("/../../../other", "/mnt", "cgroup2", "rw"));
    add_cgroup("sys/fs/cgroup/worker", true);
    assert_string_equal(whole_path(0, "/../a"), "/../a");

    add_cgroup(HOST_CGROUPS "/a-longer-name/b/worker", false);
    add_cgroup(HOST_CGROUPS "/pods/a/worker", false);
    add_cgroup(HOST_CGROUPS "/pods/we\\x2d[1]/worker", true);
    add_cgroup(HOST_CGROUPS "/pods/z/worker", false);
    assert_string_equal(whole_path(0, "/"), "/pods/we\\x2d[1]");
    assert_string_equal(whole_path(0, "/..x"), "/pods/we\\x2d[1]/..x");
    assert_string_equal(whole_path(0, "/.."), "/pods");
    assert_string_equal(whole_path(0, "/../a"), "/pods/a");
    assert_string_equal(whole_path(0, "/../.."), "/");
    assert_string_equal(whole_path(0, "/../../system.slice/db.service"), "/system.slice/db.service");
    assert_string_equal(whole_path(0, "/../../../up"), "/../../../up");
    assert_string_equal(whole_path(3, "/../a"), "/../a");
}

static void each_hierarchy_of_version_1_has_its_own_root(void **state)
{
    (void)state;
    set_own_cgroups("5:cpu,cpuacct:/\n4:memory:/\n3:cpuset:/\nbroken\n", true);
    set_mounts("self", MOUNT("/", "/a\\040host/cpuset", "cgroup", "rw,cpuset")
                           MOUNT("/..", "/a\\040host/cpu", "cgroup", "rw,cpu,cpuacct")
                               MOUNT("/../..", "/a\\040host/memory", "cgroup", "rw,memory"));
    add_cgroup("a host/cpuset", true);
    add_cgroup("a host/cpu/one", true);
    add_cgroup("a host/memory/docker/two", true);
    scratch_write(scratch_path("a host/memory/docker/two/memory.limit_in_bytes"), "4096\n");
    assert_string_equal(whole_path(3, "/x"), "/x");
    assert_string_equal(whole_path(4, "/../x"), "/docker/x");
    assert_string_equal(whole_path(5, "/x"), "/one/x");
    assert_int_equal(cgroup_memory_limit(scratch_root()), 4096);
}

static void the_memory_limit_is_the_lowest_on_the_way_up(void **state)
{
    (void)state;
    assert_int_equal(cgroup_memory_limit(scratch_root()), UINT64_MAX);
    set_own_cgroups("0::/\n", true);
    set_mounts("self", MOUNT("/", "/sys/fs/cgroup", "cgroup2", "rw"));
    add_cgroup("sys/fs/cgroup", true);
    scratch_write(scratch_path("sys/fs/cgroup/memory.max"), "9000\n");
    assert_int_equal(cgroup_memory_limit(scratch_root()), 9000);

    set_mounts("1", MOUNT("/../../..", "/sys/fs/cgroup", "cgroup2", "rw"));
    add_cgroup(HOST_CGROUPS "/pods/pod/own", true);
    scratch_write(scratch_path(HOST_CGROUPS "/pods/pod/own/memory.max"), "9000\n");
    scratch_write(scratch_path(HOST_CGROUPS "/pods/pod/memory.max"), "max\n");
    scratch_write(scratch_path(HOST_CGROUPS "/pods/memory.max"), "7000\n");
    scratch_write(scratch_path(HOST_CGROUPS "/../memory.max"), "1\n");
    assert_int_equal(cgroup_memory_limit(scratch_root()), 7000);
}

/* As Docker does it on version 1: no namespace, and only the container's own folder is mounted. */
static void a_mount_may_start_at_our_cgroup(void **state)
{
    (void)state;
    set_own_cgroups("4:memory:/docker/own\n", false);
    set_mounts("self", MOUNT("/docker/o", "/elsewhere", "cgroup", "rw,memory")
                           MOUNT("/docker/own", "/sys/fs/cgroup/memory", "cgroup", "rw,memory"));
    add_cgroup("sys/fs/cgroup/memory", true);
    scratch_write(scratch_path("sys/fs/cgroup/memory/memory.limit_in_bytes"), "5000\n");
    assert_int_equal(cgroup_memory_limit(scratch_root()), 5000);
    assert_string_equal(whole_path(4, "/docker/x"), "/docker/x");
}

static void an_absolute_link_stays_in_the_hosts_root(void **state)
{
    (void)state;
    scratch_write(scratch_path("host/store/passwd"), "the host's");
    scratch_link(scratch_path("host/etc/passwd"), "/store/passwd");
    char line[32];
    FILE *file = open_lines_in_root(scratch_path("host"), "/etc/passwd");
    assert_non_null(file);
    assert_string_equal(fgets(line, sizeof line, file), "the host's");
    fclose(file);
}

static void addresses_come_from_the_routes_of_another_namespace(void **state)
{
    (void)state;
    static const char table[] =
        "  +-- 0.0.0.0/0 3 0 5\n     |-- 0.0.0.0\n        /0 universe UNICAST\n"
        "     |-- 10.1.2.3\n        /32 host LOCAL\n        /32 host LOCAL\n"
        "     |-- 10.1.2.255\n        /32 link BROADCAST\n"
        "     |-- 127.0.0.0\n        /8 host LOCAL\n     |-- 127.0.0.1\n        /32 host LOCAL\n"
        "     |-- 192.0.2.7\n        /32 host LOCAL\n";
    scratch_write(scratch_path("net/fib_trie"), "Main:\n%sLocal:\n%s", table, table);
    scratch_write(scratch_path("net/route"),
                  "Iface\tDestination\tGateway \tFlags\tRefCnt\tUse\tMetric\tMask\n"
                  "eth0\t00000000\t0102010A\t0003\t0\t0\t0\t00000000\n"
                  "wide\t0000000A\t00000000\t0001\t0\t0\t0\t000000FF\n"
                  "eth0\t0002010A\t00000000\t0001\t0\t0\t0\t00FFFFFF\n"
                  "eth0\t000200C0\t0102010A\t0003\t0\t0\t0\t00FFFFFF\n");
    scratch_write(scratch_path("net/if_inet6"),
                  "fd0000000000000000000000000000a1 02 44 00 80     eth0\nshort\n");
    struct transcript transcript;
    transcript_begin(&transcript);
    int task = open(scratch_root(), O_PATH);
    assert_true(proc_visit_interfaces_of(task, &transcript.visitor));
    close(task);
    char *text = transcript_end(&transcript);
    assert_same_lines(
        text, "interface name='eth0' address=10.1.2.3 netmask=255.255.255.0\n"
              "interface name='lo' address=127.0.0.1 netmask=255.0.0.0\n"
              "interface name='' address=192.0.2.7 netmask=255.255.255.255\n"
              "interface name='eth0' is_ipv6=1 address=fd00::a1 netmask=ffff:ffff:ffff:ffff:f000::\n");
    free(text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(paths_in_a_cgroup_namespace_become_the_hosts),
        IN_SCRATCH(each_hierarchy_of_version_1_has_its_own_root),
        IN_SCRATCH(the_memory_limit_is_the_lowest_on_the_way_up),
        IN_SCRATCH(a_mount_may_start_at_our_cgroup),
        IN_SCRATCH(an_absolute_link_stays_in_the_hosts_root),
        IN_SCRATCH(addresses_come_from_the_routes_of_another_namespace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
