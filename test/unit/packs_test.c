/* Rings that are drained into packs, kept in clips and read back, against the same rings decoded at once. */
#include "linux/live/rings.h"
#include "support/dice.h"
#include "support/fake_rings.h"

#include <scap/clip.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define CALL_COUNT 20000
#define ROUND_CALLS 300
#define QUICK_NS 4
#define WALL_OFFSET 1000000000

struct side {
    struct ring_memory memory;
    struct rings rings;
    struct scap_writer *writer;
    struct scap_clip *clips[CALL_COUNT / ROUND_CALLS + 2];
    size_t clip_count, packed_reads;
};

static void open_side(struct side *side, uint32_t ring_count, const uint64_t *quick_ns)
{
    *side = (struct side){.memory = fake_rings_new(ring_count, SD_RING_SIZE_MIN),
                          .writer = scap_writer_open_memory(NULL)};
    assert_true(rings_init(&side->rings, &side->memory));
    packing_choose(&side->rings.packing, quick_ns);
    scap_writer_section(side->writer);
}

static void count_read(void *context, int64_t tid, int64_t fd, int64_t result)
{
    (void)result;
    assert_true(tid > 0 && fd == 3);
    ((struct side *)context)->packed_reads++;
}

static void drain(struct side *side, uint64_t horizon)
{
    struct scap_event events[64];
    assert_int_equal(rings_begin_round(&side->rings, horizon, WALL_OFFSET), 0);
    for (size_t count; (count = rings_drain(&side->rings, events, 1 + dice_below(64))) > 0;) {
        for (size_t i = 0; i < count; i++)
            if (events[i].type == SCAP_PACK_ENTER)
                scap_pack_visit_io(&events[i], count_read, side);
        assert_true(scap_writer_events(side->writer, events, count, NULL));
    }
    assert_non_null(side->clips[side->clip_count++] = scap_writer_cut(side->writer, NULL));
}

static void close_side(struct side *side)
{
    for (size_t i = 0; i < side->clip_count; i++)
        scap_clip_free(side->clips[i]);
    scap_writer_close(side->writer, NULL);
    rings_free(&side->rings);
    free(side->memory.first);
}

static bool read_one(struct scap *reader, struct scap_event *event)
{
    enum scap_status status;
    size_t count;
    while ((status = scap_next(reader, event, 1, &count, NULL)) == SCAP_IDLE || status == SCAP_SNAPSHOT)
        continue;
    assert_int_not_equal(status, SCAP_ERROR);
    return status == SCAP_EVENTS;
}

static void assert_same_events(const struct side *plain, const struct side *packed)
{
    struct scap *expected = scap_open_clips(plain->clips, plain->clip_count, NULL);
    struct scap *got = scap_open_clips(packed->clips, packed->clip_count, NULL);
    struct scap_event events[64], wanted;
    size_t count, total = 0;
    while (scap_next(got, events, 1 + dice_below(64), &count, NULL) < SCAP_END) {
        for (const struct scap_event *event = events; event < events + count; event++, total++) {
            assert_true(read_one(expected, &wanted));
            assert_int_equal(event->time, wanted.time);
            assert_true(event->tid == wanted.tid && event->type == wanted.type && event->cpu == wanted.cpu &&
                        event->truncated == wanted.truncated && event->params_size == wanted.params_size);
            assert_memory_equal(event->params, wanted.params, wanted.params_size);
        }
    }
    assert_int_equal(total, 2 * CALL_COUNT);
    scap_close(got);
    scap_close(expected);
}

/* The CPUs take turns at random, so that their calls overlap. No two records have the same time. */
static void compare(uint32_t ring_count)
{
    static uint64_t quick_ns[SCAP_TYPE_LIMIT] = {[SCAP_READ_ENTER] = QUICK_NS};
    static struct side sides[2];
    open_side(&sides[0], ring_count, NULL);
    open_side(&sides[1], ring_count, quick_ns);
    uint64_t time = 0, entered_at[8] = {0}, quick_count = 0;
    for (size_t begun = 0, ended = 0; ended < CALL_COUNT;) {
        uint32_t cpu = (uint32_t)dice_below(ring_count);
        bool is_exit = entered_at[cpu];
        if (!is_exit && begun == CALL_COUNT)
            continue;
        time += 1 + dice_one_in(8) * QUICK_NS;
        uint16_t size = is_exit ? (uint16_t)dice_below(dice_one_in(200) ? 12000 : 100) : 0;
        for (int i = 0; i < 2; i++)
            fake_rings_add_read(&sides[i].memory, cpu, time, cpu + 1, size)->kind =
                is_exit ? SD_RECORD_EXIT : SD_RECORD_ENTER;
        quick_count += is_exit && time - entered_at[cpu] < QUICK_NS;
        entered_at[cpu] = is_exit ? 0 : time;
        ++*(is_exit ? &ended : &begun);
        if (!is_exit || (ended % ROUND_CALLS && ended < CALL_COUNT))
            continue;
        uint64_t horizon = time - (ended < CALL_COUNT ? dice_below(20) : 0);
        drain(&sides[0], horizon);
        drain(&sides[1], horizon);
    }
    assert_same_events(&sides[0], &sides[1]);
    assert_in_range(sides[1].packed_reads, quick_count * 9 / 10, quick_count);
    for (uint32_t cpu = 0; cpu < ring_count; cpu++)
        assert_int_equal(sides[1].rings.stats[cpu].delivered, sides[0].rings.stats[cpu].delivered);
    close_side(&sides[0]);
    close_side(&sides[1]);
}

static void packs_read_back_as_the_merged_rings(void **state)
{
    (void)state;
    compare(1);
    compare(2);
    compare(7);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(packs_read_back_as_the_merged_rings)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
