/* Which circles of waits are deadlocks. */
#include "support/machine.h"

#include <sinsp/stuck.h>
#include <sinsp/text.h>

#include <inttypes.h>

enum {
    A = 200,
    B = 300,
    HELPER = 301
};

static void add_row(void *text, const struct sinsp_stuck_row *row)
{
    static const char letters[] = "iwsd";
    sinsp_text_printf(text, "%" PRId64 ":%c%s ", row->who.tid, letters[row->level],
                      row->circle.size ? "*" : "");
}

/* Each thread with the first letter of its level, and a star on the one that tells a circle. */
static void assert_levels(const char *expected)
{
    struct sinsp_pipeline *pipeline = sinsp_pipeline_new(script_handle(machine), NULL);
    struct sinsp_stuck *stuck = sinsp_stuck_new(pipeline, NULL, NULL);
    struct sinsp_text text = {0};
    assert_true(sinsp_stuck_visit(stuck, add_row, &text));
    sinsp_text_append(&text, "", 1);
    assert_string_equal(text.data, expected);
    sinsp_text_free(&text);
    sinsp_stuck_free(stuck);
    sinsp_pipeline_close(pipeline, NULL);
}

#define BLOCKS(tid, call, params)                                                                            \
    ENTER(tid, BLOCKED, "state=1|since=1|%s|type=%d", params, SCAP_##call##_ENTER)

static void fork_both(void)
{
    child_returns(A, SHELL, 0);
    child_returns(B, SHELL, 0);
}

static void crossed_locks_are_no_deadlock_while_another_thread_could_unlock(void **state)
{
    (void)state;
    fork_both();
    child_returns(HELPER, B, THREAD_FLAGS);
    BLOCKS(A, FLOCK, "holder=300");
    BLOCKS(B, FLOCK, "holder=200");
    assert_levels("200:s 300:s ");
    BLOCKS(HELPER, NANOSLEEP, "wchan=x");
    assert_levels("200:s 300:s 301:i ");
    BLOCKS(HELPER, FUTEX, "addr=16|owner=300");
    assert_levels("200:d* 300:d 301:s ");
    script_bare(machine, A, SCAP_UNBLOCKED_ENTER);
    assert_levels("300:s 301:s ");
}

static void a_thread_can_deadlock_on_its_own_mutex(void **state)
{
    (void)state;
    BLOCKS(SHELL, FUTEX, "addr=16|owner=100");
    assert_levels("100:d* ");
}

static void a_private_mutex_is_not_held_by_another_process(void **state)
{
    (void)state;
    fork_both();
    BLOCKS(A, FUTEX, "addr=16|owner=300");
    BLOCKS(B, FUTEX, "addr=32|owner=200");
    assert_levels("200:s 300:s ");
    BLOCKS(A, FUTEX, "addr=16|owner=300|shared=1");
    BLOCKS(B, FUTEX, "addr=32|owner=200|shared=1");
    assert_levels("200:d* 300:d ");
}

static void fork_with_two_pipes(void)
{
    EXIT(SHELL, PIPE, "res=0|fd1=3|fd2=4|ino=71");
    EXIT(SHELL, PIPE, "res=0|fd1=5|fd2=6|ino=72");
    fork_both();
    for (int fd = 3; fd <= 6; fd++)
        EXIT(SHELL, CLOSE, "res=0|fd=%d", fd);
}

static void workers_that_read_one_pipe_are_no_deadlock(void **state)
{
    (void)state;
    fork_with_two_pipes();
    BLOCKS(A, READ, "fd=3");
    BLOCKS(B, READ, "fd=3");
    assert_levels("200:w 300:w ");
}

static void two_that_read_from_each_other_are_one(void **state)
{
    (void)state;
    fork_with_two_pipes();
    BLOCKS(A, READ, "fd=3");
    BLOCKS(B, READ, "fd=5");
    assert_levels("200:d* 300:d ");
    child_returns(400, A, 0); /* it has the pipes too, and can write */
    assert_levels("200:w 300:w ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MACHINE_TEST(crossed_locks_are_no_deadlock_while_another_thread_could_unlock),
        MACHINE_TEST(a_thread_can_deadlock_on_its_own_mutex),
        MACHINE_TEST(a_private_mutex_is_not_held_by_another_process),
        MACHINE_TEST(workers_that_read_one_pipe_are_no_deadlock),
        MACHINE_TEST(two_that_read_from_each_other_are_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
