/* The /proc scan on a mock tree: odd names, tasks that vanish, namespaces and scopes. */
#include "linux/proc/proc.h"
#include "support/scratch.h"
#include "support/transcript.h"

#include <sys/inotify.h>
#include <unistd.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define IP_HEADING                                                                                           \
    "  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode\n"
#define IP_ROW(ends, state, inode)                                                                           \
    "   0: " ends " " state " 00000000:00000000 00:00000000 00000000     0        0 " inode " 1 0 100\n"

struct task {
    int pid, tid, parent;
    const char *name, *children;
    bool is_zombie;
    int inner_pid; /* 0 outside a pid namespace */
};

static const char *task_path(int pid, int tid, const char *name)
{
    return scratch_path("proc/%d/task/%d/%s", pid, tid, name);
}

static void add_task(struct task task)
{
    int tid = task.tid ? task.tid : task.pid;
    char inner[16] = "";
    if (task.inner_pid)
        snprintf(inner, sizeof inner, "\t%d", task.inner_pid);
    scratch_write(task_path(task.pid, tid, "stat"),
                  "%d (%s) %c %d 70 60 34816 -1 0 11 0 12 0 13 14 0 0 20 0 1 0 %d 0\n", tid,
                  task.name ? task.name : "task", task.is_zombie ? 'Z' : 'S', task.parent, tid * 100);
    scratch_write(
        task_path(task.pid, tid, "status"),
        "Name:\tUid:\\n\nTgid:\t%d\nUid:\t1\t2\t3\t4\nGid:\t5\t6\t7\t8\nNStgid:\t%d%s\nNSpid:\t%d%s\nNSpgid:"
        "\t70%s\n"
        "VmSize:\t  30 kB\nVmRSS:\t  20 kB\nVmSwap:\t  10 kB\nCapInh:\t01\nCapPrm:\t1f\nCapEff:\t10\n",
        task.pid, task.pid, inner, tid, inner, inner);
    scratch_write(task_path(task.pid, tid, "children"), "%s", task.children ? task.children : "");
    scratch_link(task_path(task.pid, tid, "ns/pid"), task.inner_pid ? "pid:[2]" : "pid:[1]");
    static const char *const also_at_the_top[] = {"stat", "status", "ns"};
    for (size_t i = 0; tid == task.pid && i < sizeof also_at_the_top / sizeof also_at_the_top[0]; i++)
        scratch_link(scratch_path("proc/%d/%s", tid, also_at_the_top[i]),
                     task_path(tid, tid, also_at_the_top[i]));
}

static char *scan(struct proc_scope scope)
{
    static char *text;
    struct transcript transcript;
    struct scap_error error;
    transcript_begin(&transcript);
    scope.root = scratch_root();
    assert_true(proc_snapshot(&scope, &transcript.visitor, &error));
    free(text);
    return text = transcript_end(&transcript);
}

static char *scan_all(void)
{
    return scan((struct proc_scope){0});
}

static void the_machine_and_its_local_accounts(void **state)
{
    (void)state;
    scratch_write(scratch_path("proc/sys/kernel/hostname"), "db1\n");
    scratch_write(scratch_path("proc/sys/kernel/pid_max"), "4194304\n");
    scratch_write(scratch_path("proc/meminfo"), "MemTotal:        2048 kB\n");
    scratch_write(scratch_path("etc/passwd"),
                  "# note\nroot:x:0:0:Root:/root:/bin/bash\r\n\n+@staff::::::\nshort:x:5\n"
                  "odd:x:nine:9:::\nwww:x:33:34::/var/www:");
    scratch_write(scratch_path("etc/group"), "adm:x:4:%100000s\n+:::\nlast:x:9", "member");
    const char *text = scan_all();
    assert_has_text(text, "machine hostname='db1' cpus=");
    assert_has_text(text, " memory_bytes=2097152 max_pid=4194304 boot_time=");
    assert_same_lines(strchr(text, '\n') + 1, "user name='root' home='/root' shell='/bin/bash'\n"
                                              "user uid=33 gid=34 name='www' home='/var/www' shell=''\n"
                                              "group gid=4 name='adm'\ngroup gid=9 name='last'\n");
}

static void a_process_with_an_awkward_name(void **state)
{
    (void)state;
    add_task((struct task){.pid = 5, .parent = 1, .name = "a) Z 9 (b\nc"});
    add_task((struct task){.pid = 5, .tid = 6, .parent = 1, .name = ""});
    scratch_write_bytes(task_path(5, 5, "cmdline"), "-sh\0-c\0\0x y", 12);
    scratch_write_bytes(task_path(5, 5, "environ"), "A=1\0B=2", 8);
    scratch_write(task_path(5, 5, "cgroup"), "3:cpu,cpuacct:/a:b\n2:name=systemd:/s\n0::/c\n");
    scratch_write(task_path(5, 5, "loginuid"), "1000");
    scratch_write(task_path(5, 5, "limits"), "Max processes  9  9\nMax open files  1024  4096  files\n");
    scratch_link(task_path(5, 5, "cwd"), "/two\nlines");
    scratch_link(task_path(5, 5, "root"), "/");
    const char *text = scan_all();
#define SHARED                                                                                               \
    "exe='-sh' exe_path='' cwd='/two%0alines' root='/' args='-c%00%00x y%00' env='A=1%00B=2%00' "            \
    "cgroups='cpu=/a:b%00cpuacct=/a:b%00unified=/c%00' fd_limit=1024 facts=17 "
    assert_has_text(
        text, "thread tid=5 pid=5 ptid=1 vtid=5 vpid=5 sid=60 vpgid=70 pgid=70 comm='a) Z 9 (b%0ac' " SHARED
              "uid=2 gid=6 login_uid=1000 tty=34816 vm_size_kb=30 vm_rss_kb=20 vm_swap_kb=10 "
              "major_faults=12 minor_faults=11 cap_inheritable=1 cap_permitted=31 cap_effective=16 ");
    assert_has_text(text, "thread tid=6 pid=5 ptid=1 vtid=6 vpid=5 sid=60 vpgid=70 pgid=70 comm='' " SHARED
                          "clone_flags=43011 ");

    struct proc_scope scope = {.root = scratch_root()};
    struct proc_cpu_time time;
    assert_true(proc_cpu_time(&scope, 5, 5, &time));
    assert_true(time.user == 13 && time.system == 14);
    assert_false(proc_cpu_time(&scope, 5, 7, &time));
    char environment[6];
    scratch_link(scratch_path("proc/5/environ"), "task/5/environ");
    assert_int_equal(proc_environment(&scope, 5, environment, sizeof environment), sizeof environment);
    assert_memory_equal(environment, "A=1\0B=", sizeof environment);
    assert_int_equal(proc_environment(&scope, 9, environment, sizeof environment), 0);
}

static void the_dead_are_left_out_but_for_a_leader_with_living_threads(void **state)
{
    (void)state;
    add_task((struct task){.pid = 10, .is_zombie = true});
    scratch_path("proc/11/");
    scratch_write(task_path(12, 12, "stat"), "12 (cut");
    add_task((struct task){.pid = 20, .name = "leader", .is_zombie = true});
    add_task((struct task){.pid = 20, .tid = 21, .name = "worker"});
    scratch_path("proc/20/task/22/");
    scratch_write(task_path(20, 21, "cmdline"), "server");
    scratch_link(task_path(20, 21, "fd/3"), "pipe:[8]");
    const char *text = strchr(scan_all(), '\n') + 1;
    assert_int_equal(strncmp(text, "thread tid=20 ", 14), 0);
    assert_has_text(text, "comm='leader' exe='server'");
    assert_has_text(text, "fd tid=20 number=3 kind=7 name='pipe:[8]' inode=8\nthread tid=21 ");
    assert_lacks_text(text, "tid=22");
}

static int64_t number_after(const char *text, const char *line, const char *key)
{
    return strtoll(strstr(strstr(text, line), key) + strlen(key), NULL, 10);
}

static void a_pid_namespace_is_as_old_as_its_first_process(void **state)
{
    (void)state;
    add_task((struct task){.pid = 3, .inner_pid = 8});
    add_task((struct task){.pid = 9, .inner_pid = 1});
    const char *text = scan_all();
    int64_t boot = number_after(text, "machine", "boot_time=");
    assert_has_text(text, "thread tid=3 pid=3 vtid=8 vpid=8 sid=60 vpgid=8 pgid=70");
    assert_int_equal(number_after(text, "tid=3", " start_time=") - boot, 3 * SCAP_NS_PER_SECOND);
    assert_int_equal(number_after(text, "tid=3", "pidns_start_time=") - boot, 9 * SCAP_NS_PER_SECOND);
}

static void add_socket_user(int pid, const char *namespace, int first_inode, int last_inode)
{
    add_task((struct task){.pid = pid});
    scratch_link(task_path(pid, pid, "ns/net"), namespace);
    for (int inode = first_inode; inode <= last_inode; inode++) {
        char link[32];
        snprintf(link, sizeof link, "socket:[%d]", inode);
        scratch_link(scratch_path("proc/%d/task/%d/fd/%d", pid, pid, inode), link);
    }
}

static void sockets_come_from_one_reading_of_each_namespace(void **state)
{
    (void)state;
    add_socket_user(1, "net:[100]", 1, 9);
    scratch_write(task_path(1, 1, "net/tcp"),
                  IP_HEADING IP_ROW("00000000:9000 00000000:0000", "0A", "1")
                      IP_ROW("0100007F:9000 0200007F:A000", "01", "2")
                          IP_ROW("0200007F:A000 0100007F:9000", "01", "3")
                              IP_ROW("0100007F:0050 0200007F:A001", "01", "10") "   5: damaged\n");
    scratch_write(
        task_path(1, 1, "net/udp6"),
        IP_HEADING IP_ROW("00000000000000000000000001000000:0035 00000000000000000000000000000000:0000", "07",
                          "4"));
    scratch_write(task_path(1, 1, "net/raw"), IP_HEADING IP_ROW("00000000:0001 00000000:0000", "07", "5"));
    scratch_write(task_path(1, 1, "net/unix"),
                  "Num RefCount Protocol Flags Type St Inode Path\n"
                  "0000000000000000: 00000002 00000000 00010000 0001 01     6 /run/a b\nc\n"
                  "0000000000000000: 00000003 00000000 00000000 0001 02     0 /run/a b\nc\n"
                  "0000000000000000: 00000003 00000000 00000000 0001 03     7\n");
    scratch_write(task_path(1, 1, "net/netlink"),
                  "sk Eth Pid Groups Rmem Wmem Dump Locks Drops Inode\n0 0 0 0 0 0 0 2 0 8\n");
    add_socket_user(2, "net:[100]", 9, 10);
    scratch_write(task_path(2, 2, "net/tcp"), IP_HEADING IP_ROW("00000000:0001 00000000:0000", "0A", "9"));
    add_socket_user(3, "net:[200]", 11, 11);
    scratch_write(task_path(3, 3, "net/tcp"), IP_HEADING IP_ROW("0100007F:9000 0100007F:A000", "01", "11"));

    const char *text = scan_all();
/* The states 0A and 07, in the top four bits. */
#define LISTENING " marks=2684354560\n"
#define UNCONNECTED " marks=1879048192\n"
#define CONNECTION                                                                                           \
    "source.address=127.0.0.2 source.port=40960 destination.address=127.0.0.1 destination.port=36864"
    assert_has_text(text, "number=1 kind=5 name='' protocol=2 source.port=36864 inode=1" LISTENING);
    assert_has_text(text, "number=2 kind=3 name='' protocol=2 role=2 " CONNECTION);
    assert_has_text(text, "number=3 kind=3 name='' protocol=2 role=1 " CONNECTION);
    assert_has_text(
        text, "number=4 kind=6 name='' protocol=3 source.address=::1 source.port=53 inode=4" UNCONNECTED);
    assert_has_text(text, "number=5 kind=3 name='' protocol=4 inode=5" UNCONNECTED);
    assert_has_text(text, "number=6 kind=8 name='/run/a b%0ac' inode=6\n");
    assert_has_text(text, "number=7 kind=8 name='' role=1 inode=7\n");
    assert_has_text(text, "number=8 kind=15 name='' inode=8\n");
    assert_has_text(text, "tid=2 number=9 kind=10 name='' inode=9\n");
    assert_has_text(text, "tid=2 number=10 kind=3 name='' protocol=2 role=2 source.address=127.0.0.2");
    assert_has_text(text, "tid=3 number=11 kind=3 name='' protocol=2 role=1 ");
}

static bool add_to_sum(void *context, int64_t pid, int64_t tid)
{
    *(int64_t *)context += 1000 * pid + tid;
    return true;
}

static void a_scope_opens_no_other_folder(void **state)
{
    (void)state;
    add_task((struct task){.pid = 1, .name = "outsider", .children = "20 30 40 "});
    add_task((struct task){.pid = 30, .parent = 1, .name = "outsider"});
    add_task((struct task){.pid = 20, .parent = 1, .children = "23 99 "});
    add_task((struct task){.pid = 20, .tid = 21, .parent = 1, .children = "22 "});
    add_task((struct task){.pid = 22, .parent = 20, .children = "4 "});
    add_task((struct task){.pid = 23, .parent = 20, .name = "outsider"});
    add_task((struct task){.pid = 4, .parent = 22});
    add_task((struct task){.pid = 40, .parent = 1, .name = "orphan"});
    int watcher = inotify_init1(IN_NONBLOCK);
    static const char *const others[] = {"1", "1/task", "1/task/1", "30", "30/task", "30/task/30"};
    for (size_t i = 0; i < sizeof others / sizeof others[0]; i++)
        assert_true(inotify_add_watch(watcher, scratch_path("proc/%s", others[i]), IN_ALL_EVENTS) >= 0);

    struct proc_scope scope = {(const int64_t[]){40, 20, 77, 20}, 4, .skip_pid = 23, .root = scratch_root()};
    const char *text = scan(scope);
    assert_lacks_text(text, "outsider");
    assert_has_text(text, "thread tid=4 pid=4 ptid=22");
    assert_has_text(text, "orphan");
    int64_t sum = 0;
    assert_true(proc_each_thread(&scope, add_to_sum, &sum));
    assert_int_equal(sum, 4004 + 20020 + 20021 + 22022 + 40040);
    scope.pid_count = 0;
    assert_lacks_text(scan(scope), "thread");

    char events[4096];
    assert_int_equal(read(watcher, events, sizeof events), -1);
    assert_has_text(scan_all(), "outsider");
    assert_true(read(watcher, events, sizeof events) > 0);
    close(watcher);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(the_machine_and_its_local_accounts),
        IN_SCRATCH(a_process_with_an_awkward_name),
        IN_SCRATCH(the_dead_are_left_out_but_for_a_leader_with_living_threads),
        IN_SCRATCH(a_pid_namespace_is_as_old_as_its_first_process),
        IN_SCRATCH(sockets_come_from_one_reading_of_each_namespace),
        IN_SCRATCH(a_scope_opens_no_other_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
