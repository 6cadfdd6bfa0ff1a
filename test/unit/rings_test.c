/* The merge of the rings, against a plain list of what was written. */
#include "linux/live/rings.h"
#include "support/fake_rings.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define RECORD_COUNT 20000
#define WALL_OFFSET 1000000000

struct fixture {
    struct ring_memory memory;
    struct rings rings;
    uint32_t random;
};

static void open_rings(struct fixture *fixture, uint32_t count)
{
    fixture->memory = fake_rings_new(count, SD_RING_SIZE_MIN);
    fixture->random = count;
    assert_true(rings_init(&fixture->rings, &fixture->memory));
}

static void close_rings(struct fixture *fixture)
{
    rings_free(&fixture->rings);
    free(fixture->memory.first);
}

static uint32_t below(struct fixture *fixture, uint32_t limit)
{
    fixture->random = fixture->random * 1664525 + 1013904223;
    return (fixture->random >> 8) % limit;
}

/* Record n has the time and tid n + 1. */
struct written {
    uint16_t cpu, size;
};

static void check_event(const struct scap_event *event, uint32_t index, struct written written)
{
    assert_int_equal(event->tid, index + 1);
    assert_int_equal(event->time, index + 1 + WALL_OFFSET);
    assert_int_equal(event->cpu, written.cpu);
    struct scap_bytes data = scap_event_param(event, SCAP_READ_EXIT_data);
    assert_int_equal(data.size, written.size);
    if (data.size > 0)
        assert_int_equal((uint8_t)data.data[data.size - 1], (index + 1) % 256);
}

static void merge_at_random(uint32_t ring_count)
{
    static struct written list[RECORD_COUNT];
    struct fixture fixture;
    open_rings(&fixture, ring_count);
    uint32_t written = 0, read = 0, cpu = 0;
    while (read < RECORD_COUNT) {
        for (uint32_t left = below(&fixture, 600); left > 0 && written < RECORD_COUNT; left--) {
            cpu = below(&fixture, 3) ? cpu : below(&fixture, ring_count);
            uint16_t size = (uint16_t)below(&fixture, below(&fixture, 100) ? 100 : SD_SNAP_LIMIT);
            if (fake_rings_add_read(&fixture.memory, cpu, written + 1, written + 1, size))
                list[written++] = (struct written){(uint16_t)cpu, size};
        }
        uint32_t horizon = read + below(&fixture, written - read + 1);
        assert_int_equal(rings_begin_round(&fixture.rings, horizon, WALL_OFFSET), 0);
        struct scap_event events[64];
        for (size_t count; (count = rings_drain(&fixture.rings, events, 1 + below(&fixture, 64))) > 0;) {
            for (size_t i = 0; i < count; i++, read++)
                check_event(&events[i], read, list[read]);
        }
        assert_int_equal(read, horizon);
    }
    for (cpu = 0; cpu < ring_count; cpu++)
        assert_int_equal(fake_ring(&fixture.memory, cpu)->tail, fake_ring(&fixture.memory, cpu)->head);
    close_rings(&fixture);
}

static void records_come_out_in_order_up_to_each_horizon(void **state)
{
    (void)state;
    const uint32_t counts[] = {1, 2, 3, 4, 7, 256};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++)
        merge_at_random(counts[i]);
}

static void a_record_published_late_does_not_turn_time_back(void **state)
{
    (void)state;
    struct fixture fixture;
    struct scap_event event;
    open_rings(&fixture, 2);
    fake_rings_add_read(&fixture.memory, 0, 20, 1, 0);
    rings_begin_round(&fixture.rings, 30, 0);
    assert_int_equal(rings_drain(&fixture.rings, &event, 1), 1);
    fake_rings_add_read(&fixture.memory, 1, 10, 2, 0);
    rings_begin_round(&fixture.rings, 40, 0);
    assert_int_equal(rings_drain(&fixture.rings, &event, 1), 1);
    assert_int_equal(event.tid, 2);
    assert_int_equal(event.time, 20);
    close_rings(&fixture);
}

static void each_loss_is_reported_once(void **state)
{
    (void)state;
    struct fixture fixture;
    open_rings(&fixture, 2);
    fake_ring(&fixture.memory, 0)->dropped = 3;
    fake_ring(&fixture.memory, 1)->dropped = 4;
    assert_int_equal(rings_begin_round(&fixture.rings, 1, 0), 7);
    fake_ring(&fixture.memory, 1)->dropped = 6;
    assert_int_equal(rings_begin_round(&fixture.rings, 2, 0), 2);
    assert_int_equal(rings_begin_round(&fixture.rings, 3, 0), 0);
    assert_int_equal(fixture.rings.stats[1].dropped, 6);
    close_rings(&fixture);
}

static void a_damaged_ring_counts_as_loss_and_recovers(void **state)
{
    (void)state;
    const uint32_t bad_sizes[] = {0, 8, 81, 4096, UINT32_MAX - 7};
    for (size_t i = 0; i < sizeof bad_sizes / sizeof *bad_sizes; i++) {
        struct fixture fixture;
        struct scap_event events[2];
        open_rings(&fixture, 1);
        fake_rings_add_read(&fixture.memory, 0, 1, 1, 10)->size = bad_sizes[i];
        rings_begin_round(&fixture.rings, 1, 0);
        assert_int_equal(rings_drain(&fixture.rings, events, 2), 0);
        fake_rings_add_read(&fixture.memory, 0, 2, 2, 10);
        assert_int_equal(rings_begin_round(&fixture.rings, 2, 0), 1);
        assert_int_equal(rings_drain(&fixture.rings, events, 2), 1);
        close_rings(&fixture);
    }
}

static void the_reader_sleeps_only_below_the_watermark(void **state)
{
    (void)state;
    struct fixture fixture;
    open_rings(&fixture, 2);
    fake_rings_add_read(&fixture.memory, 1, 1, 1, 100);
    assert_true(rings_ask_for_wake_up(&fixture.rings));
    const struct sd_ring *ring = fake_ring(&fixture.memory, 1);
    assert_in_range(ring->wake_at, ring->head + 1, SD_RING_SIZE_MIN / 4);
    fake_rings_add_read(&fixture.memory, 1, 2, 1, SD_SNAP_LIMIT);
    assert_false(rings_ask_for_wake_up(&fixture.rings));
    close_rings(&fixture);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_come_out_in_order_up_to_each_horizon),
        cmocka_unit_test(a_record_published_late_does_not_turn_time_back),
        cmocka_unit_test(each_loss_is_reported_once),
        cmocka_unit_test(a_damaged_ring_counts_as_loss_and_recovers),
        cmocka_unit_test(the_reader_sleeps_only_below_the_watermark),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
