/* How long a thread slept, where the scheduler's probes saw only its waking. */
#include "support/machine.h"

enum {
    CHILD = 200
};

static uint64_t sleep_that_ends_now(int64_t tid, bool is_ongoing)
{
    ENTER(tid, OFFCPU, "asleep=-1|ongoing=%d", is_ongoing);
    return thread_of(tid)->schedule.latest.asleep;
}

static void has_a_seen_wait(int64_t tid)
{
    ENTER(tid, OFFCPU, "queued=500");
}

static void cut_the_recording(void)
{
    script_thread(machine, &(struct scap_thread){.tid = SHELL, .comm = TEXT("sh")});
    script_load(machine);
}

static void it_counts_from_the_start_or_the_birth(void **state)
{
    (void)state;
    has_a_seen_wait(INIT);
    child_returns(CHILD, SHELL, 0);
    assert_int_equal(sleep_that_ends_now(CHILD, false), SCRIPT_STEP);
    assert_int_equal(sleep_that_ends_now(SHELL, false), 3 * SCRIPT_STEP);
}

static void a_reading_before_its_end_does_not_lose_it(void **state)
{
    (void)state;
    has_a_seen_wait(INIT);
    assert_int_equal(sleep_that_ends_now(SHELL, true), SCRIPT_STEP);
    assert_int_equal(sleep_that_ends_now(SHELL, false), 2 * SCRIPT_STEP);
}

static void it_counts_from_an_enter_across_cuts(void **state)
{
    (void)state;
    has_a_seen_wait(SHELL);
    script_bare(machine, SHELL, SCAP_NANOSLEEP_ENTER);
    cut_the_recording();
    has_a_seen_wait(SHELL);
    cut_the_recording();
    assert_int_equal(sleep_that_ends_now(SHELL, false), 2 * SCRIPT_STEP);
}

static void a_call_that_has_returned_does_not_date_it(void **state)
{
    (void)state;
    has_a_seen_wait(SHELL);
    script_bare(machine, SHELL, SCAP_NANOSLEEP_ENTER);
    cut_the_recording();
    EXIT(SHELL, NANOSLEEP, "res=0");
    assert_int_equal(sleep_that_ends_now(SHELL, false), 0);
}

static void nor_does_a_call_whose_exit_was_lost(void **state)
{
    (void)state;
    has_a_seen_wait(SHELL);
    script_bare(machine, SHELL, SCAP_NANOSLEEP_ENTER);
    cut_the_recording();
    script_bare(machine, SHELL, SCAP_NANOSLEEP_ENTER);
    EXIT(SHELL, NANOSLEEP, "res=0");
    cut_the_recording();
    assert_int_equal(sleep_that_ends_now(SHELL, false), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MACHINE_TEST(it_counts_from_the_start_or_the_birth),
        MACHINE_TEST(a_reading_before_its_end_does_not_lose_it),
        MACHINE_TEST(it_counts_from_an_enter_across_cuts),
        MACHINE_TEST(a_call_that_has_returned_does_not_date_it),
        MACHINE_TEST(nor_does_a_call_whose_exit_was_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
