/* Descriptor tables and the paths that name files. */
#include "model/state/path.h"
#include "support/machine.h"

#define CLOEXEC SCAP_FILE_FLAGS_O_CLOEXEC
#define KERNEL_CLOEXEC 0x80000

static void exec_closes_marked_descriptors_only_if_it_succeeds(void **state)
{
    (void)state;
    opens(SHELL, 3, "/marked", CLOEXEC);
    opens(SHELL, 4, "/plain", 0);
    EXIT(SHELL, EXECVE, "res=-2|exe=missing|comm=missing");
    assert_string_equal(shown_for_fd(SHELL, 3, "%proc.name %fd.name"), "sh /marked");
    runs(SHELL, "cat");
    assert_no_fd(SHELL, 3);
    assert_fd(SHELL, 4, "/plain");
}

static void every_call_that_makes_a_descriptor_can_mark_it(void **state)
{
    (void)state;
    EXIT(SHELL, SOCKET, "fd=3|domain=2|type=%d|proto=0", 1 | KERNEL_CLOEXEC);
    EXIT(SHELL, SOCKETPAIR, "res=0|fd1=4|fd2=5|domain=1|type=%d", 1 | KERNEL_CLOEXEC);
    EXIT(SHELL, ACCEPT4, "fd=6|tuple=1.1.1.1:1->2.2.2.2:2|flags=%d", KERNEL_CLOEXEC);
    EXIT(SHELL, PIPE2, "res=0|fd1=7|fd2=8|flags=%u", CLOEXEC);
    EXIT(SHELL, EVENTFD2, "res=9|flags=%u", CLOEXEC);
    EXIT(SHELL, SIGNALFD4, "res=10|flags=%u|fd=-1", CLOEXEC);
    EXIT(SHELL, INOTIFY_INIT1, "res=11|flags=%u", CLOEXEC);
    EXIT(SHELL, TIMERFD_CREATE, "res=12|cloexec=1");
    EXIT(SHELL, EPOLL_CREATE1, "res=13|flags=1");
    EXIT(SHELL, MEMFD_CREATE, "fd=14|name=m|flags=1");
    EXIT(SHELL, PIDFD_OPEN, "fd=15|pid=1");
    EXIT(SHELL, PERF_EVENT_OPEN, "fd=16|cloexec=1");
    EXIT(SHELL, DUP3, "res=17|oldfd=0|newfd=17|flags=%u", CLOEXEC);
    EXIT(SHELL, EPOLL_CREATE, "res=18|size=1");
    assert_thread(SHELL, "%proc.fdopencount", "17");
    runs(SHELL, "cat");
    assert_thread(SHELL, "%proc.fdopencount", "2");
}

static void fcntl_and_ioctl_set_and_clear_the_mark(void **state)
{
    (void)state;
    for (int number = 3; number <= 6; number++)
        opens(SHELL, number, "/a", number > 4 ? CLOEXEC : 0);
    EXIT(SHELL, FCNTL, "res=0|fd=3|cmd=%u|arg=1", SCAP_FCNTL_COMMANDS_F_SETFD);
    EXIT(SHELL, IOCTL, "res=0|fd=4|request=0x5451");
    EXIT(SHELL, FCNTL, "res=0|fd=5|cmd=%u|arg=0", SCAP_FCNTL_COMMANDS_F_SETFD);
    EXIT(SHELL, IOCTL, "res=0|fd=6|request=0x5450");
    runs(SHELL, "cat");
    assert_no_fd(SHELL, 3);
    assert_no_fd(SHELL, 4);
    assert_fd(SHELL, 5, "/a");
    assert_fd(SHELL, 6, "/a");
}

static void a_copy_replaces_its_target_and_has_its_own_mark(void **state)
{
    (void)state;
    opens(SHELL, 3, "/a", CLOEXEC);
    assert_shows(EXIT(SHELL, DUP2, "res=0|oldfd=3|newfd=0"), "%fd.num %fd.name", "0 /a");
    EXIT(SHELL, DUP2, "res=3|oldfd=3|newfd=3");
    EXIT(SHELL, FCNTL, "res=10|fd=3|cmd=%u", SCAP_FCNTL_COMMANDS_F_DUPFD);
    EXIT(SHELL, FCNTL, "res=11|fd=0|cmd=%u", SCAP_FCNTL_COMMANDS_F_DUPFD_CLOEXEC);
    ENTER(SHELL, DUP_124, "fd=3");
    EXIT(SHELL, DUP_124, "res=12");
    EXIT(SHELL, DUP2, "res=-9|oldfd=77|newfd=0");
    runs(SHELL, "cat");
    assert_fd(SHELL, 0, "/a");
    assert_no_fd(SHELL, 3);
    assert_fd(SHELL, 10, "/a");
    assert_no_fd(SHELL, 11);
    assert_fd(SHELL, 12, "/a");
}

static void a_copy_of_an_unknown_descriptor_drops_the_old_name(void **state)
{
    (void)state;
    EXIT(SHELL, DUP2, "res=0|oldfd=77|newfd=0");
    assert_no_fd(SHELL, 0);
}

static void only_ebadf_leaves_a_descriptor_open(void **state)
{
    (void)state;
    EXIT(SHELL, CLOSE, "res=-9|fd=0");
    assert_fd(SHELL, 0, "/dev/tty");
    assert_shows(EXIT(SHELL, CLOSE, "res=-4|fd=0"), "%fd.name", "/dev/tty");
    assert_no_fd(SHELL, 0);
}

static void a_late_close_spares_a_reused_number(void **state)
{
    (void)state;
    child_returns(101, SHELL, THREAD_FLAGS);
    for (int has_enter = 0; has_enter <= 1; has_enter++) {
        opens(SHELL, 3, "/old", 0);
        if (has_enter)
            ENTER(SHELL, CLOSE, "fd=3");
        opens(101, 3, "/new", 0);
        assert_shows(EXIT(SHELL, CLOSE, "res=0|fd=3"), "%fd.name", "/old");
        assert_shows(EXIT(SHELL, CLOSE, "res=0|fd=3"), "%fd.name", "/new");
        assert_no_fd(101, 3);
    }
}

static void a_close_that_was_missed_does_not_spare_the_next(void **state)
{
    (void)state;
    child_returns(101, SHELL, THREAD_FLAGS);
    opens(101, 0, "/new", 0);
    ENTER(SHELL, CLOSE, "fd=0");
    assert_shows(EXIT(SHELL, CLOSE, "res=0|fd=0"), "%fd.name", "/new");
    assert_no_fd(101, 0);
}

static void close_range_honours_its_flags(void **state)
{
    (void)state;
    child_returns(101, SHELL, THREAD_FLAGS);
    for (int number = 3; number < 200; number++)
        opens(SHELL, (int64_t)number * number, "/a", 0);
    EXIT(101, CLOSE_RANGE, "res=0|first=10|last=0xffffffff|flags=%u",
         SCAP_CLOSE_RANGE_FLAGS_CLOSE_RANGE_UNSHARE);
    assert_thread(101, "%proc.fdopencount", "2");
    EXIT(SHELL, CLOSE_RANGE, "res=0|first=17|last=0xffffffff|flags=%u",
         SCAP_CLOSE_RANGE_FLAGS_CLOSE_RANGE_CLOEXEC);
    EXIT(SHELL, CLOSE_RANGE, "res=-22|first=0|last=99|flags=0");
    assert_thread(SHELL, "%proc.fdopencount", "198");
    runs(SHELL, "cat");
    assert_thread(SHELL, "%proc.fdopencount", "3");
}

#define RIGHTS(length) "\\x" length "\\0\\0\\0\\0\\0\\0\\0\\x01\\0\\0\\0\\x01\\0\\0\\0"
#define PIDFD "\\x14\\0\\0\\0\\0\\0\\0\\0\\x01\\0\\0\\0\\x04\\0\\0\\0"

static void control_messages_bring_descriptors_within_their_bounds(void **state)
{
    (void)state;
    EXIT(SHELL, RECVMSG, "res=-11|msgcontrol=" RIGHTS("14") "\\x05\\0\\0\\0|fd=0");
    EXIT(SHELL, RECVMSG, "res=1|msgcontrol=" RIGHTS("02") "\\x05\\0\\0\\0|fd=0");
    EXIT(SHELL, PIDFD_GETFD, "fd=-1");
    assert_thread(SHELL, "%proc.fdopencount", "1");
    EXIT(SHELL, RECVMSG, "res=1|msgcontrol=" RIGHTS("ff") "\\x05\\0\\0\\0\\x06\\0|fd=0");
    assert_thread(SHELL, "%proc.fdopencount", "2");
    assert_shows(EXIT(SHELL, RECVMSG,
                      "res=1|msgcontrol=" RIGHTS("14") "\\x07\\0\\0\\0\\0\\0\\0\\0" PIDFD
                                                       "\\x08\\0\\0\\0|fd=0"),
                 "%fd.name", "/dev/tty");
    EXIT(SHELL, PIDFD_GETFD, "fd=9");
    assert_thread(SHELL, "%proc.fdopencount", "5");
    assert_string_equal(shown_for_fd(SHELL, 8, "%fd.type"), "pidfd");
}

static const char *opened(int64_t dirfd, const char *path)
{
    return shown(script_handle(machine), EXIT(SHELL, OPENAT, "fd=9|dirfd=%d|name=%s", (int)dirfd, path),
                 "%fd.name");
}

static void paths_resolve_against_the_base_of_the_moment(void **state)
{
    (void)state;
    assert_string_equal(opened(-100, "./a//b/../c/"), "/home/a/c");
    assert_string_equal(opened(-100, "../../.."), "/");
    unsigned both = SCAP_FILE_FLAGS_O_DIRECTORY | SCAP_FILE_FLAGS_O_TMPFILE;
    assert_shows(opens(SHELL, 3, "/tmp", both | SCAP_FILE_FLAGS_O_RDWR), "%fd.type", "file");
    assert_shows(opens(SHELL, 3, "/etc", both | SCAP_FILE_FLAGS_O_RDONLY), "%fd.type", "directory");
    assert_string_equal(opened(3, "hosts"), "/etc/hosts");
    assert_string_equal(opened(3, ""), "/etc");
    assert_string_equal(opened(3, "/var/x"), "/var/x");
    EXIT(SHELL, CHDIR, "res=-2|path=/missing");
    EXIT(SHELL, CHDIR, "res=0|path=ada");
    assert_string_equal(opened(-100, "x"), "/home/ada/x");
    EXIT(SHELL, FCHDIR, "res=0|fd=3");
    assert_fd(SHELL, 9, "/home/ada/x");
    assert_string_equal(opened(-100, "x"), "/etc/x");
    assert_shows(opens(SHELL, -2, "gone", 0), "%fd.name", "/etc/gone");
}

static void an_unknown_base_is_never_made_up(void **state)
{
    (void)state;
    assert_string_equal(opened(77, "../etc/x"), "<UNKNOWN>/../etc/x");
    assert_string_equal(opened(9, "../../../y"), "<UNKNOWN>/../../y");
    EXIT(SHELL, FCHDIR, "res=0|fd=77");
    assert_string_equal(opened(-100, "./x"), "x");
    assert_shows(EXIT(SHELL, OPENAT, "fd=9|dirfd=-100|name=x|kernel_path=/true/x"), "%fd.name", "/true/x");
    assert_shows(EXIT(SHELL, OPENAT, "fd=9|dirfd=-100|name=%09000d", 1), "%fd.name", "<UNKNOWN>");
    EXIT(SHELL, GETCWD, "res=5|path=/srv");
    assert_string_equal(opened(-100, "x"), "/srv/x");
}

static void after_chroot_paths_are_as_the_process_sees_them(void **state)
{
    (void)state;
    EXIT(SHELL, CHDIR, "res=0|path=/jail/work");
    EXIT(SHELL, CHROOT, "res=0|path=..");
    assert_string_equal(opened(-100, "x"), "/work/x");
    assert_string_equal(opened(-100, "../../x"), "/x");
    EXIT(SHELL, CHROOT, "res=0|path=/wo");
    assert_string_equal(opened(-100, "x"), "x");
    assert_string_equal(thread_of(SHELL)->directories->root.data, "/jail/wo");
}

static void events_that_raced_the_scan_are_not_applied_twice(void **state)
{
    (void)state;
    script_fd(machine,
              &(struct scap_fd){.tid = SHELL, .number = 4, .kind = SCAP_FD_FILE, .name = TEXT("/copy")});
    scan_lasts(7);
    EXIT(SHELL, CLOSE_RANGE, "res=0|first=3|last=9|flags=0");
    EXIT(SHELL, FCNTL, "res=0|fd=4|cmd=%u|arg=1", SCAP_FCNTL_COMMANDS_F_SETFD);
    assert_shows(opens(SHELL, 4, "/earlier", 0), "%fd.name", "/earlier");
    EXIT(SHELL, CLOSE, "res=0|fd=4");
    EXIT(SHELL, CHDIR, "res=0|path=home");
    EXIT(SHELL, DUP2, "res=4|oldfd=3|newfd=4");
    EXIT(SHELL, CLOSE, "res=0|fd=3");
    assert_fd(SHELL, 4, "/copy");
    assert_string_equal(opened(-100, "x"), "/home/x");
}

static void an_event_after_its_own_process_was_scanned_applies_in_full(void **state)
{
    (void)state;
    script_fd(machine,
              &(struct scap_fd){.tid = SHELL, .number = 4, .kind = SCAP_FD_FILE, .name = TEXT("/old")});
    scan_lasts(9);
    thread_of(SHELL)->fds->scan_lead = 9 * (uint64_t)SCRIPT_STEP;
    EXIT(SHELL, DUP2, "res=4|oldfd=0|newfd=4");
    assert_fd(SHELL, 4, "/dev/tty");
}

static void what_came_and_went_before_the_scan_does_not_stay(void **state)
{
    (void)state;
    scan_lasts(9);
    thread_of(SHELL)->fds->scan_lead = 0;
    EXIT(SHELL, DUP2, "res=4|oldfd=0|newfd=4");
    EXIT(SHELL, CLOSE, "res=0|fd=4");
    assert_no_fd(SHELL, 4);

    opens(SHELL, 5, "/brief", 0);
    assert_fd(SHELL, 5, "/brief");
    EXIT(SHELL + 1, CLOSE, "res=0|fd=5"); /* a thread of the shell's, which is gone by its turn */
    ends(SHELL + 1);
    assert_no_fd(SHELL, 5);
    assert_fd(SHELL, 0, "/dev/tty");
}

static void a_transfer_reads_one_descriptor_and_writes_another(void **state)
{
    (void)state;
    static const char format[] = "%fd.name %evt.io_dir %evt.io_bytes";
    static const struct {
        unsigned type;
        const char *params;
    } transfers[] = {
        {SCAP_SENDFILE_EXIT, "res=70|out_fd=0|in_fd=3"},
        {SCAP_SPLICE_EXIT, "res=70|fd_in=3|fd_out=0"},
        {SCAP_COPY_FILE_RANGE_EXIT, "res=70|fdout=0|fdin=3"},
    };
    opens(SHELL, 3, "/source", 0);
    for (size_t i = 0; i < sizeof transfers / sizeof *transfers; i++) {
        struct sinsp_event *event =
            script_event(machine, SHELL, transfers[i].type, "%s", transfers[i].params);
        assert_int_equal(sinsp_event_sides(event), 2);
        sinsp_event_view(event, SINSP_SIDE_READ);
        assert_shows(event, format, "/source read 70");
        sinsp_event_view(event, SINSP_SIDE_WRITE);
        assert_shows(event, format, "/dev/tty write 70");
    }
}

static void a_path_is_tidy_unless_a_slash_ends_it_or_has_a_slash_or_dot_after_it(void **state)
{
    (void)state;
    for (size_t size = 3; size <= 40; size++) {
        char path[40];
        memset(path, '.', size);
        memcpy(path, "/0", 2);
        assert_true(path_is_tidy((struct scap_bytes){path, size}));
        for (size_t at = 2; at < size; at++) {
            for (const char *next = "/.-0"; *next; next++) {
                char copy[sizeof path + 1];
                memcpy(copy, path, size);
                copy[at] = '/';
                copy[at + 1] = *next;
                assert_int_equal(path_is_tidy((struct scap_bytes){copy, size}),
                                 at + 1 < size && *next != '/' && *next != '.');
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MACHINE_TEST(exec_closes_marked_descriptors_only_if_it_succeeds),
        MACHINE_TEST(every_call_that_makes_a_descriptor_can_mark_it),
        MACHINE_TEST(fcntl_and_ioctl_set_and_clear_the_mark),
        MACHINE_TEST(a_copy_replaces_its_target_and_has_its_own_mark),
        MACHINE_TEST(a_copy_of_an_unknown_descriptor_drops_the_old_name),
        MACHINE_TEST(only_ebadf_leaves_a_descriptor_open),
        MACHINE_TEST(a_late_close_spares_a_reused_number),
        MACHINE_TEST(a_close_that_was_missed_does_not_spare_the_next),
        MACHINE_TEST(close_range_honours_its_flags),
        MACHINE_TEST(control_messages_bring_descriptors_within_their_bounds),
        MACHINE_TEST(paths_resolve_against_the_base_of_the_moment),
        cmocka_unit_test(a_path_is_tidy_unless_a_slash_ends_it_or_has_a_slash_or_dot_after_it),
        MACHINE_TEST(an_unknown_base_is_never_made_up),
        MACHINE_TEST(after_chroot_paths_are_as_the_process_sees_them),
        MACHINE_TEST(events_that_raced_the_scan_are_not_applied_twice),
        MACHINE_TEST(an_event_after_its_own_process_was_scanned_applies_in_full),
        MACHINE_TEST(what_came_and_went_before_the_scan_does_not_stay),
        MACHINE_TEST(a_transfer_reads_one_descriptor_and_writes_another),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
