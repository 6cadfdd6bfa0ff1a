/* The fast paths that write and read events, against the general code beside them, on seeded input. */
#include "file/event_reader.h"
#include "file/event_writer.h"
#include "linux/decode/decode.h"
#include "linux/decode/params.h"
#include "support/dice.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define ROUNDS 100000
#define VALUE_LIMIT 150 /* past the longest run that the writer copies without a call */
#define NEXT_BLOCK_SIZE 64
#define TEST(name) static void name(void **state __attribute__((unused)))

/* A writer, and a reader of the one block that it holds. */
struct side {
    struct event_writer writer;
    struct event_reader reader;
    struct event_memory memory;
    size_t carrier_head_size;
};

static struct side fast, plain;

static int set_up(void **state)
{
    (void)state;
    for (struct side *side = &fast; side; side = side == &fast ? &plain : NULL) {
        assert_true(event_writer_init(&side->writer));
        event_reader_init(&side->reader);
        side->reader.extended = true;
        side->carrier_head_size = side->writer.carrier.size;
    }
    return 0;
}

static void empty(struct side *side)
{
    side->writer.blocks.size = 0;
    side->writer.carrier.size = side->carrier_head_size;
}

static struct event_reader *reader_for(struct side *side, const struct side *written)
{
    const struct file_buffer *carrier = &written->writer.carrier;
    event_reader_start_batch(&side->reader, &side->memory);
    side->reader.carried.size = 0;
    file_buffer_put(&side->reader.carried, carrier->data + written->carrier_head_size,
                    carrier->size - written->carrier_head_size);
    return &side->reader;
}

static struct scap_event any_event(void)
{
    static uint8_t room[SCAP_PARAM_LIMIT * (sizeof(uint16_t) + VALUE_LIMIT)];
    struct scap_event event = {
        .time = dice_bits(), .tid = (int64_t)dice_bits(), .cpu = (uint16_t)dice_bits()};
    while (!scap_type_info(event.type = (uint16_t)dice_below(SCAP_TYPE_LIMIT)))
        continue;
    const struct scap_type_info *info = scap_type_info(event.type);
    unsigned count = dice_one_in(2) ? info->file_param_count : (unsigned)dice_below(info->param_count + 1U);
    struct params params = start_params(room, count);
    for (unsigned i = 0; i < count; i++) {
        uint8_t value[VALUE_LIMIT];
        size_t size = dice_one_in(12)        ? 0
                      : info->params[i].size ? info->params[i].size
                                             : dice_below(VALUE_LIMIT);
        for (size_t j = 0; j < size; j++)
            value[j] = (uint8_t)dice_bits();
        if (!i && event.type >= SCAP_GENERIC_BASE)
            store16(value, (uint16_t)((event.type - SCAP_GENERIC_BASE) / 2));
        mark_truncated(&params, dice_one_in(40));
        put_bytes(&params, value, size);
    }
    finish_params(&params, &event);
    if (dice_one_in(4))
        event.flags =
            (uint16_t)(dice_bits() & (SCAP_EVENT_STATE_ONLY | SCAP_EVENT_INVENTED | SCAP_EVENT_COMPAT));
    return event;
}

static void assert_same_event(const struct scap_event *one, const struct scap_event *other)
{
    struct scap_event heads[] = {*one, *other};
    heads[0].params = heads[1].params = NULL;
    assert_memory_equal(&heads[0], &heads[1], sizeof *heads);
    assert_memory_equal(one->params, other->params, one->params_size);
}

/* The extensions may differ in what they repeat, so the blocks are compared as we and as others read them. */
TEST(the_fast_writer_saves_what_the_general_one_does)
{
    unsigned taken = 0;
    for (unsigned round = 0; round < ROUNDS; round++) {
        struct scap_event event = any_event(), ours[2], theirs[2];
        struct scap_error error;
        empty(&fast);
        empty(&plain);
        if (!event_write_usual(&fast.writer, &event, 1))
            continue;
        taken++;
        assert_true(event_write_any(&plain.writer, &event, false, &error));
        struct side *sides[] = {&fast, &plain};
        for (size_t i = 0; i < 2; i++) {
            const struct file_buffer *block = &sides[i]->writer.blocks;
            assert_int_equal(block_total(block->data), block->size);
            assert_int_equal(load32(block->data + block->size - sizeof(uint32_t)), block->size);
            struct event_reader *reader = reader_for(sides[i], sides[i]);
            reader->extended = false;
            assert_int_equal(event_reader_read(reader, block->data, true, &theirs[i]), EVENT_READ);
            reader->extended = true;
            assert_int_equal(event_reader_read(reader, block->data, true, &ours[i]), EVENT_READ);
            assert_same_event(&ours[i], &event);
        }
        assert_same_event(&theirs[0], &theirs[1]);
    }
    assert_in_range(taken, ROUNDS / 2, ROUNDS - ROUNDS / 50);
}

/* Half of the blocks have a bit changed. The fast reader may leave any block, but must be right if it takes
 * one. */
TEST(the_fast_reader_gives_what_the_general_one_does)
{
    unsigned taken = 0;
    for (unsigned round = 0; round < ROUNDS; round++) {
        struct scap_event event = any_event(), quick, general;
        struct scap_error error;
        empty(&plain);
        assert_true(event_write_any(&plain.writer, &event, false, &error));
        uint8_t *block = plain.writer.blocks.data;
        size_t size = plain.writer.blocks.size;
        if (dice_one_in(2)) {
            size_t place = dice_below(size);
            block[place] ^= (uint8_t)(1 << dice_below(8));
        }
        const uint8_t *at = block;
        if (!event_reader_run(reader_for(&fast, &plain), &at, block + size + NEXT_BLOCK_SIZE, &quick, 1)) {
            assert_ptr_equal(at, block);
            continue;
        }
        taken++;
        assert_ptr_equal(at, block + block_total(block));
        assert_int_equal(load32(at - sizeof(uint32_t)), block_total(block));
        assert_int_equal(event_reader_read(reader_for(&plain, &plain), block, true, &general), EVENT_READ);
        assert_same_event(&quick, &general);
    }
    assert_in_range(taken, ROUNDS / 3, ROUNDS - ROUNDS / 10);
}

TEST(dropping_empty_parameters_equals_never_putting_them)
{
    for (unsigned round = 0; round < ROUNDS / 10; round++) {
        uint8_t rooms[2][SCAP_PARAM_LIMIT * (sizeof(uint16_t) + sizeof(uint64_t))];
        unsigned count = (unsigned)dice_below(SCAP_PARAM_LIMIT),
                 own = (unsigned)dice_below(SCAP_PARAM_LIMIT - count);
        struct params dropped = start_params(rooms[0], count + own), direct = start_params(rooms[1], count);
        for (unsigned i = 0; i < count; i++) {
            uint64_t value = dice_bits();
            put_bytes(&dropped, &value, value % sizeof value);
            put_bytes(&direct, &value, value % sizeof value);
        }
        const struct params format = dropped;
        for (unsigned i = 0; i < own; i++)
            put_absent(&dropped);
        drop_empty_params(&dropped, &format);
        struct scap_event events[2] = {0};
        finish_params(&dropped, &events[0]);
        finish_params(&direct, &events[1]);
        assert_same_event(&events[0], &events[1]);
    }
}

TEST(one_comparison_of_a_records_size_equals_three)
{
    for (uint64_t round = 0; round < 2 * (uint64_t)SD_RING_SLACK; round++) {
        uint64_t size = round <= SD_RING_SLACK + 64 ? round : dice_magnitude();
        assert_int_equal(scap_is_record_size(size),
                         size % 8 == 0 && size >= sizeof(struct sd_record) && size <= SD_RING_SLACK);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fast_writer_saves_what_the_general_one_does),
        cmocka_unit_test(the_fast_reader_gives_what_the_general_one_does),
        cmocka_unit_test(dropping_empty_parameters_equals_never_putting_them),
        cmocka_unit_test(one_comparison_of_a_records_size_equals_three),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
