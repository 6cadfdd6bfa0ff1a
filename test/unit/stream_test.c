/* Pairing, numbering, gaps and notices. */
#include "model/state/snapshot.h"
#include "support/machine.h"

static void an_older_exit_takes_its_descriptor_from_the_enter(void **state)
{
    (void)state;
    ENTER(SHELL, READ, "fd=0|size=9");
    ENTER(SHELL, SWITCH, "next=0");
    assert_shows(EXIT(SHELL, READ, "res=1|data=x"), "%fd.name %evt.latency", "/dev/tty 2000");
    assert_shows(EXIT(SHELL, READ, "res=1|data=x"), "%fd.type %evt.latency", "<NA> 0");
    ENTER(SHELL, WRITE, "fd=0|size=9");
    assert_shows(EXIT(SHELL, READ, "res=1|data=x"), "%fd.type %evt.latency", "<NA> 0");
}

static void an_enter_whose_exit_the_kernel_left_out_is_not_paired_later(void **state)
{
    (void)state;
    script_load(machine);
    script_handle(machine)->selective = true;
    ENTER(SHELL, READ, "fd=7|size=9");
    assert_shows(EXIT(SHELL, READ, "res=1|fd=0"), "%fd.name %evt.latency", "/dev/tty 0");
    ENTER(SHELL, READ, "fd=0|size=9");
    assert_shows(EXIT(SHELL, READ, "res=1|fd=0"), "%evt.latency", "1000");
}

static void hidden_events_are_counted_and_invented_ones_are_not(void **state)
{
    (void)state;
    script_flags(machine, SCAP_EVENT_STATE_ONLY);
    assert_null(opens(SHELL, 3, "/a", 0));
    ENTER(SHELL, READ, "fd=3|size=9");
    script_flags(machine, SCAP_EVENT_INVENTED);
    assert_null(ENTER(SHELL, READ, "fd=3|size=9"));
    assert_shows(EXIT(SHELL, READ, "res=1|fd=3"), "%evt.num %fd.name %evt.latency", "3 /a 0");
}

static void a_gap_is_told_once_a_second_and_voids_pending_enters(void **state)
{
    (void)state;
    ENTER(SHELL, READ, "fd=0|size=9");
    for (int i = 0; i < 3; i++)
        ENTER(-1, DROP, "ratio=0|count=10");
    assert_shows(EXIT(SHELL, READ, "res=1|fd=0"), "%evt.latency", "0");
    assert_non_null(strstr(script_notices(machine), "10 events were lost"));
    assert_null(strstr(script_notices(machine), "20 events"));
    script_wait(machine, SCAP_NS_PER_SECOND);
    opens(SHELL, 3, "/a", 0);
    assert_non_null(strstr(script_notices(machine), "20 events were lost"));
}

static void io_uring_is_told_once(void **state)
{
    (void)state;
    EXIT(SHELL, IO_URING_SETUP, "res=-38");
    assert_string_equal(script_notices(machine), "");
    EXIT(SHELL, IO_URING_ENTER, "res=1|fd=5");
    EXIT(SHELL, IO_URING_SETUP, "res=3");
    const char *notice = strstr(script_notices(machine), "I/O totals are incomplete");
    assert_non_null(notice);
    assert_null(strstr(notice, "io_uring"));
}

static void a_new_section_starts_afresh_and_counts_on(void **state)
{
    (void)state;
    opens(SHELL, 3, "/a", 0);
    script_thread(machine, &(struct scap_thread){.tid = SHELL, .comm = TEXT("other")});
    assert_string_equal(shown_for_fd(SHELL, 3, "%evt.num %proc.name %fd.type"), "2 other <NA>");
}

/* As a live capture does, with a scan that finds only init and the shell. */
static bool rescan(void)
{
    struct sinsp *sinsp = script_handle(machine);
    script_load(machine);
    script_thread(machine, &(struct scap_thread){.tid = INIT, .comm = TEXT("init")});
    script_thread(machine, &(struct scap_thread){.tid = SHELL, .ptid = INIT, .comm = TEXT("scanned")});
    script_fd(machine,
              &(struct scap_fd){.tid = SHELL, .number = 3, .kind = SCAP_FD_FILE, .name = TEXT("/new")});
    script_withhold_snapshot(machine);
    struct tables *scanned = snapshot_load(sinsp, NULL);
    assert_non_null(scanned);
    bool has_kept = snapshot_keep_missed(scanned, sinsp->tables);
    tables_free(sinsp->tables);
    sinsp->tables = scanned;
    return has_kept;
}

static void a_rescan_keeps_those_it_missed_for_their_last_events(void **state)
{
    (void)state;
    opens(SHELL, 3, "/old", 0);
    child_returns(200, SHELL, 0);
    runs(200, "brief");
    child_returns(201, 200, THREAD_FLAGS);
    child_returns(101, SHELL, THREAD_FLAGS);
    assert_true(rescan());
    assert_string_equal(shown_for_fd(200, 3, "%proc.name %proc.pname %fd.name"), "brief scanned /old");
    opens(200, 4, "/shared", 0);
    assert_fd(201, 4, "/shared");
    assert_string_equal(shown_for_fd(101, 3, "%proc.pid %fd.name"), "100 /new");
    ends(201);
    ends(200);
    assert_null(thread_of(200));

    assert_non_null(thread_of(101)); /* its end was lost */
    gaps_end_missed(script_handle(machine));
    assert_null(thread_of(101));
    assert_false(rescan());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MACHINE_TEST(an_older_exit_takes_its_descriptor_from_the_enter),
        MACHINE_TEST(an_enter_whose_exit_the_kernel_left_out_is_not_paired_later),
        MACHINE_TEST(hidden_events_are_counted_and_invented_ones_are_not),
        MACHINE_TEST(a_gap_is_told_once_a_second_and_voids_pending_enters),
        MACHINE_TEST(io_uring_is_told_once),
        MACHINE_TEST(a_new_section_starts_afresh_and_counts_on),
        MACHINE_TEST(a_rescan_keeps_those_it_missed_for_their_last_events),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
