/* Whom the driver blames for a wait for a CPU, on made-up schedules. */
#include "abi/control.h"
#include "probes/primitives.h"
#include "support/dice.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define SD_UNROLL
#define SD_OPAQUE(value) ((void)0)
#include "probes/rivals.h"

#define WAIT_COUNT 10000
#define MILLISECOND 1000000ULL
#define TEST(name) static void name(void **state __attribute__((unused)))

enum {
    IDLE,
    VICTIM,
    FIRST,
    SECOND,
    THIRD,
    PROCESS_COUNT
};

/* The victim runs, then waits while the others take these turns. Gives each one's percentage of the blame. */
static void share_blame(const uint64_t turns[PROCESS_COUNT], unsigned percentages[PROCESS_COUNT])
{
    struct sd_runs runs = {0};
    unsigned blamed[PROCESS_COUNT] = {0};
    uint64_t now = 0;
    for (int wait = 0; wait < WAIT_COUNT; wait++) {
        now += MILLISECOND + dice_below(MILLISECOND);
        sd_note_run(&runs, VICTIM, now);
        uint64_t queued_at = now;
        for (uint32_t pid = FIRST; pid < PROCESS_COUNT; pid++)
            if (turns[pid])
                sd_note_run(&runs, pid, now += turns[pid]);
        blamed[sd_rival_since(&runs, queued_at, now)]++;
    }
    for (int pid = 0; pid < PROCESS_COUNT; pid++)
        percentages[pid] = (blamed[pid] * 100 + WAIT_COUNT / 2) / WAIT_COUNT;
}

TEST(each_is_named_in_proportion_to_its_time)
{
    unsigned shares[PROCESS_COUNT];
    share_blame((uint64_t[]){[FIRST] = 7 * MILLISECOND, 2 * MILLISECOND, MILLISECOND}, shares);
    assert_in_range(shares[FIRST], 68, 72);
    assert_in_range(shares[SECOND], 18, 22);
    assert_in_range(shares[THIRD], 8, 12);
}

TEST(a_run_from_before_the_wait_is_not_named)
{
    unsigned shares[PROCESS_COUNT];
    share_blame((uint64_t[]){[THIRD] = MILLISECOND}, shares);
    assert_int_equal(shares[THIRD], 100);
}

TEST(a_short_run_is_named_only_if_there_was_no_long_one)
{
    unsigned shares[PROCESS_COUNT];
    share_blame((uint64_t[]){[SECOND] = MILLISECOND, SD_LONG_WAIT_NS - 1}, shares);
    assert_int_equal(shares[SECOND], 100);
    share_blame((uint64_t[]){[THIRD] = SD_LONG_WAIT_NS - 1}, shares);
    assert_int_equal(shares[THIRD], 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_is_named_in_proportion_to_its_time),
        cmocka_unit_test(a_run_from_before_the_wait_is_not_named),
        cmocka_unit_test(a_short_run_is_named_only_if_there_was_no_long_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
