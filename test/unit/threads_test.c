/* Threads and processes: births, execs, deaths and what each inherits. */
#include "support/machine.h"

#include "model/state/memory.h"

#define FILES SCAP_CLONE_FLAGS_CLONE_FILES
#define FS SCAP_CLONE_FLAGS_CLONE_FS

static void a_late_parent_does_not_undo_what_the_child_did(void **state)
{
    (void)state;
    child_returns(101, SHELL, 0);
    runs(101, "cat");
    opens(101, 3, "/a", 0);
    parent_returns(101, SHELL, 0);
    assert_thread(101, "%proc.name %proc.ppid %proc.pname", "cat 100 sh");
    assert_fd(101, 3, "/a");
}

static void a_late_child_has_what_its_parent_had_at_the_fork(void **state)
{
    (void)state;
    opens(SHELL, 3, "/a", 0);
    parent_returns(101, SHELL, 0);
    EXIT(SHELL, CLOSE, "res=0|fd=3");
    opens(SHELL, 4, "/b", 0);
    child_returns(101, SHELL, 0);
    assert_fd(101, 3, "/a");
    assert_no_fd(101, 4);
}

static void a_child_that_has_ended_is_not_brought_back(void **state)
{
    (void)state;
    child_returns(101, SHELL, SCAP_CLONE_FLAGS_CLONE_VFORK);
    assert_shows(ends(101), "%proc.name", "sh");
    parent_returns(101, SHELL, SCAP_CLONE_FLAGS_CLONE_VFORK);
    assert_null(thread_of(101));
    parent_returns(101, SHELL, 0);
    assert_non_null(thread_of(101));
}

static void a_result_inside_a_pid_namespace_names_no_global_thread(void **state)
{
    (void)state;
    EXIT(SHELL, CLONE, "res=1|flags=0|vtid=7");
    assert_thread(INIT, "%proc.name", "init");
    EXIT(SHELL, CLONE, "res=8|flags=0|vtid=7");
    assert_null(thread_of(8));
}

static void churn(int64_t first, int64_t count)
{
    for (int64_t tid = first; tid < first + count; tid++) {
        child_returns(tid, SHELL, 0);
        opens(tid, 3, "file", 0);
        EXIT(tid, EXECVE, "res=0|exe=true|cgroups=cpu=/docker/%012llx%052x", (long long)tid, 0);
        ends(tid);
        parent_returns(tid, SHELL, 0);
    }
}

static void memory_stays_flat_under_churn(void **state)
{
    (void)state;
    churn(1000, 5000);
    size_t before = script_handle(machine)->state_bytes;
    churn(6000, 20500);
    assert_int_equal(script_handle(machine)->tables->threads.count, 2);
    assert_in_range(script_handle(machine)->state_bytes, 1, before + before / 2);
}

static void the_quietest_threads_go_when_the_tables_are_full(void **state)
{
    (void)state;
    for (int64_t tid = 200; tid < 220; tid++)
        child_returns(tid, SHELL, 0);
    struct sinsp *sinsp = script_handle(machine);
    size_t ballast = ((size_t)STATE_LIMIT_MIB << 20) - sinsp->state_bytes;
    sinsp->state_bytes += ballast;
    opens(219, 3, "/a", 0);
    assert_null(thread_of(200));
    assert_fd(219, 3, "/a");
    assert_non_null(strstr(script_notices(machine), "limit of 512 MiB"));
    sinsp->state_bytes -= ballast;
}

static void descriptors_and_directories_are_shared_separately(void **state)
{
    (void)state;
    child_returns(101, SHELL, FILES);
    child_returns(102, SHELL, FS);
    opens(SHELL, 3, "/a", 0);
    EXIT(SHELL, CHDIR, "res=0|path=/tmp");
    assert_string_equal(shown_for_fd(101, 3, "%proc.pid %fd.name"), "101 /a");
    assert_shows(opens(101, 4, "x", 0), "%fd.name", "/home/x");
    assert_no_fd(102, 3);
    assert_shows(opens(102, 4, "x", 0), "%fd.name", "/tmp/x");
}

static void a_thread_may_have_its_own_descriptors(void **state)
{
    (void)state;
    child_returns(101, SHELL, SCAP_CLONE_FLAGS_CLONE_THREAD);
    opens(101, 3, "/a", 0);
    assert_thread(101, "%proc.pid %proc.nthreads %proc.ppid", "100 2 1");
    assert_no_fd(SHELL, 3);
}

static void a_childs_ids_count_for_more_than_its_flags(void **state)
{
    (void)state;
    parent_returns(101, SHELL, THREAD_FLAGS);
    EXIT(101, CLONE3, "res=0|pid=100|ptid=1|flags=0");
    EXIT(102, CLONE3, "res=0|pid=100|ptid=1|flags=0");
    EXIT(103, CLONE3, "res=0|pid=103|ptid=100|flags=0xffffffff");
    opens(SHELL, 3, "/a", 0);
    assert_string_equal(shown_for_fd(101, 3, "%proc.pid %fd.name"), "100 /a");
    assert_string_equal(shown_for_fd(102, 3, "%proc.pid %fd.name"), "100 /a");
    assert_no_fd(103, 3);
}

static void clone_parent_makes_a_sibling(void **state)
{
    (void)state;
    child_returns(101, SHELL, SCAP_CLONE_FLAGS_CLONE_PARENT);
    parent_returns(102, SHELL, SCAP_CLONE_FLAGS_CLONE_PARENT);
    assert_thread(101, "%proc.ppid %fd.name", "1 /dev/tty");
    assert_thread(102, "%proc.ppid %fd.name", "1 /dev/tty");
}

static void unshare_parts_only_what_it_names(void **state)
{
    (void)state;
    child_returns(101, SHELL, THREAD_FLAGS);
    EXIT(101, UNSHARE, "res=0|flags=%u", FILES);
    opens(101, 3, "/a", 0);
    EXIT(101, CHDIR, "res=0|path=/tmp");
    assert_no_fd(SHELL, 3);
    EXIT(101, UNSHARE, "res=0|flags=%u", FS);
    EXIT(101, CHDIR, "res=0|path=/var");
    assert_shows(opens(SHELL, 3, "x", 0), "%fd.name", "/tmp/x");
}

static void a_fork_copies_descriptors_on_the_first_write(void **state)
{
    (void)state;
    child_returns(101, SHELL, 0);
    assert_ptr_equal(thread_of(101)->fds->slots, thread_of(SHELL)->fds->slots);
    EXIT(101, CLOSE, "res=0|fd=0");
    assert_no_fd(101, 0);
    assert_fd(SHELL, 0, "/dev/tty");
}

static void a_thread_that_execs_takes_the_leaders_place(void **state)
{
    (void)state;
    child_returns(101, SHELL, THREAD_FLAGS);
    child_returns(102, SHELL, THREAD_FLAGS);
    ENTER(SHELL, READ, "fd=0|size=1");
    ENTER(101, EXECVE, "filename=bin/cat");
    ends(SHELL);
    assert_shows(runs(SHELL, "cat"), "%proc.name %proc.exepath %evt.latency %proc.nthreads",
                 "cat /home/bin/cat 2000 1");
    assert_null(thread_of(101));
    assert_null(thread_of(102));
    assert_thread(SHELL, "%fd.name %proc.ppid", "/dev/tty 1");
}

static void a_process_outlives_its_leader(void **state)
{
    (void)state;
    child_returns(101, SHELL, THREAD_FLAGS);
    child_returns(102, SHELL, 0);
    ends(SHELL);
    assert_thread(101, "%proc.pid %proc.nthreads %fd.name", "100 1 /dev/tty");
    assert_thread(102, "%proc.ppid", "100");
    ends(101);
    assert_null(thread_of(SHELL));
    assert_thread(102, "%proc.ppid", "1");
}

static void a_reused_id_inherits_nothing_from_its_last_holder(void **state)
{
    (void)state;
    child_returns(101, SHELL, 0);
    parent_returns(101, SHELL, 0);
    runs(101, "old");
    opens(101, 3, "/old", 0);
    child_returns(102, 101, 0);
    child_returns(101, INIT, 0);
    assert_thread(101, "%proc.name %proc.ppid", "init 1");
    assert_no_fd(101, 3);
    assert_thread(102, "%proc.ppid", "1");
}

static void orphans_go_to_the_nearest_subreaper_or_where_the_kernel_says(void **state)
{
    (void)state;
    EXIT(SHELL, PRCTL, "res=0|option=%u|arg2_int=1", SCAP_PRCTL_OPTIONS_PR_SET_CHILD_SUBREAPER);
    for (int64_t tid = 101; tid <= 104; tid++)
        child_returns(tid, tid - 1, 0);
    ends(102);
    assert_thread(103, "%proc.ppid", "100");
    ENTER(103, PROCEXIT, "status=0|reaper_tid=101");
    assert_thread(104, "%proc.ppid %proc.apid[2]", "101 100");
}

static void orphans_stay_in_their_pid_namespace(void **state)
{
    (void)state;
    EXIT(101, CLONE, "res=0|pid=101|ptid=100|flags=0|vtid=1|vpid=1");
    child_returns(102, 101, 0);
    child_returns(103, 102, 0);
    ends(102);
    assert_thread(103, "%proc.ppid", "101");
}

static void a_loop_of_parents_is_cut(void **state)
{
    (void)state;
    script_thread(machine, &(struct scap_thread){.tid = 7, .ptid = 8});
    script_thread(machine, &(struct scap_thread){.tid = 8, .ptid = 7});
    assert_false(thread_of(7)->process->parent && thread_of(8)->process->parent);
    child_returns(101, SHELL, 0);
    child_returns(102, 101, 0);
    ENTER(SHELL, PROCEXIT, "status=0|reaper_tid=102");
    assert_null(thread_of(101)->process->parent);
}

static void names_and_ids_follow_the_thread(void **state)
{
    (void)state;
    EXIT(SHELL, PRCTL, "res=0|option=%u|arg2_str=a-name-that-is-too-long", SCAP_PRCTL_OPTIONS_PR_SET_NAME);
    EXIT(SHELL, SETRESUID, "res=0|ruid=5|euid=-1|suid=5");
    EXIT(SHELL, SETGID, "res=0|gid=0|new_gid=100000");
    EXIT(SHELL, SETSID, "res=100");
    EXIT(SHELL, SETRLIMIT, "res=0|cur=64|max=64|resource=%u", SCAP_RLIMIT_RESOURCES_RLIMIT_NOFILE);
    assert_thread(SHELL, "%proc.name %user.name %group.gid %proc.sid %proc.fdlimit",
                  "a-name-that-is- ada 100000 100 64");
    EXIT(SHELL, SETUID, "res=-1|uid=0");
    assert_thread(SHELL, "%user.uid", "1000");
}

static void counters_follow_switches_mappings_and_samples(void **state)
{
    (void)state;
    ENTER(INIT, SWITCH, "next=100");
    ENTER(SHELL, SWITCH, "next=1|pgft_maj=2|pgft_min=3|vm_size=4|vm_rss=5|vm_swap=6");
    assert_thread(SHELL, "%thread.pfmajor %thread.pfminor %proc.vmsize %proc.vmrss %proc.vmswap",
                  "2 3 4 5 6");
    assert_int_equal(thread_of(SHELL)->total_run_time, SCRIPT_STEP);
    EXIT(SHELL, BRK, "res=0|vm_size=7|vm_rss=8|vm_swap=9");
    assert_thread(SHELL, "%proc.vmsize %proc.vmrss %proc.vmswap", "7 8 9");
    ENTER(SHELL, PROCINFO, "cpu_usr=100|cpu_sys=100");
    script_wait(machine, 2 * SCAP_NS_PER_SECOND);
    ENTER(SHELL, PROCINFO, "cpu_usr=150|cpu_sys=120");
    struct cpu_percentages cpu = cpu_percentages(&thread_of(SHELL)->cpu);
    assert_true(cpu.user == 25 && cpu.system == 10);
}

static void cpu_time_counts_once_where_samples_are_out_of_order(void **state)
{
    (void)state;
    ENTER(SHELL, PROCINFO, "runtime=700");
    ENTER(SHELL, PROCINFO, "runtime=500");
    assert_int_equal(cpu_last_use(&thread_of(SHELL)->cpu), 0);
    ENTER(SHELL, PROCINFO, "runtime=900");
    assert_int_equal(cpu_last_use(&thread_of(SHELL)->cpu), 200);
}

static void a_scanned_child_keeps_its_descriptors_when_its_birth_arrives(void **state)
{
    (void)state;
    script_thread(machine, &(struct scap_thread){.tid = 101, .ptid = SHELL, .comm = TEXT("cat")});
    script_fd(machine, &(struct scap_fd){.tid = 101, .number = 5, .kind = SCAP_FD_FILE, .name = TEXT("/a")});
    scan_lasts(1);
    child_returns(101, SHELL, 0);
    assert_fd(101, 5, "/a");
    child_returns(101, SHELL, 0);
    assert_no_fd(101, 5);
}

static void a_leader_that_the_scan_missed_is_stood_in_for(void **state)
{
    (void)state;
    script_thread(machine,
                  &(struct scap_thread){.tid = 201, .pid = 200, .ptid = SHELL, .comm = TEXT("worker")});
    assert_thread(201, "%proc.pid %proc.ppid %proc.nthreads", "200 100 1");
    ends(201);
    assert_null(thread_of(200));
}

static void a_clone_gives_its_pidfd_to_the_parent_until_an_exec(void **state)
{
    (void)state;
    child_returns(200, SHELL, 0);
    assert_shows(EXIT(SHELL, CLONE, "res=200|caller_tid=100|pidfd=3"), "%fd.type", "<NA>");
    assert_string_equal(shown_for_fd(SHELL, 3, "%fd.type"), "pidfd");
    assert_no_fd(200, 3);
    runs(SHELL, "next");
    assert_no_fd(SHELL, 3);
}

static void a_process_that_ends_before_the_scan_is_named_by_its_death(void **state)
{
    (void)state;
    assert_shows(ENTER(200, DEATH, "ret=3|comm=grep"), "%proc.name %proc.pid %container.id", "grep 200 <NA>");
    ends(200);
    assert_null(thread_of(200));
    assert_shows(ENTER(SHELL, DEATH, "ret=3|comm=sh"), "%proc.name %container.id", "sh host");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MACHINE_TEST(a_late_parent_does_not_undo_what_the_child_did),
        MACHINE_TEST(a_late_child_has_what_its_parent_had_at_the_fork),
        MACHINE_TEST(a_child_that_has_ended_is_not_brought_back),
        MACHINE_TEST(a_result_inside_a_pid_namespace_names_no_global_thread),
        MACHINE_TEST(memory_stays_flat_under_churn),
        MACHINE_TEST(the_quietest_threads_go_when_the_tables_are_full),
        MACHINE_TEST(descriptors_and_directories_are_shared_separately),
        MACHINE_TEST(a_thread_may_have_its_own_descriptors),
        MACHINE_TEST(a_childs_ids_count_for_more_than_its_flags),
        MACHINE_TEST(clone_parent_makes_a_sibling),
        MACHINE_TEST(unshare_parts_only_what_it_names),
        MACHINE_TEST(a_fork_copies_descriptors_on_the_first_write),
        MACHINE_TEST(a_thread_that_execs_takes_the_leaders_place),
        MACHINE_TEST(a_process_outlives_its_leader),
        MACHINE_TEST(a_clone_gives_its_pidfd_to_the_parent_until_an_exec),
        MACHINE_TEST(a_reused_id_inherits_nothing_from_its_last_holder),
        MACHINE_TEST(orphans_go_to_the_nearest_subreaper_or_where_the_kernel_says),
        MACHINE_TEST(orphans_stay_in_their_pid_namespace),
        MACHINE_TEST(a_loop_of_parents_is_cut),
        MACHINE_TEST(names_and_ids_follow_the_thread),
        MACHINE_TEST(counters_follow_switches_mappings_and_samples),
        MACHINE_TEST(cpu_time_counts_once_where_samples_are_out_of_order),
        MACHINE_TEST(a_scanned_child_keeps_its_descriptors_when_its_birth_arrives),
        MACHINE_TEST(a_leader_that_the_scan_missed_is_stood_in_for),
        MACHINE_TEST(a_process_that_ends_before_the_scan_is_named_by_its_death),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
