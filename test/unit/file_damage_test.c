/* Files that are cut, damaged, compressed or slow to arrive. */
#include "support/handmade.h"
#include "support/scratch.h"
#include "support/transcript.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define HEADER_SIZE 28
#define CLOSE_SIZE 52
#define SECOND_EVENT (HEADER_SIZE + CLOSE_SIZE)
#define THREE_EVENTS "section\nclose type=4 fd=1\nclose type=4 fd=2\nclose type=4 fd=3\n"

static struct handmade *three_events(void)
{
    struct handmade *file = handmade_file();
    for (int fd = 1; fd <= 3; fd++)
        handmade_close(file, fd);
    return file;
}

static size_t count_of(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static void what_is_no_capture_is_refused(void **state)
{
    (void)state;
    struct handmade *file = handmade_empty();
    assert_same_lines(handmade_read(file), "error: FILE is empty: it holds no capture\n");
    handmade_put(file, "t", "1 12:00:00 0 sh (1) > close fd=3\n");
    assert_has_text(handmade_read(file), "error: FILE is not a capture: give a .scap file");
    handmade_put(handmade_empty(), "4z", 0x184D2204, 40);
    assert_has_text(handmade_read(file), "compressed with LZ4: unpack it");
    handmade_put(handmade_empty(), "444z", 0x0A0D0D0A, 0x1C000000, 0x4D3C2B1A, 16);
    assert_has_text(handmade_read(file), "opposite byte order");
    handmade_put(handmade_empty(), "{4 22 8}", 0x0A0D0D0A, 0x1A2B3C4D, 2, 0, I64(-1));
    assert_has_text(handmade_read(file), "version 2 of the format");
    handmade_put(handmade_file(), "{224}", 1, 1, 0, 0);
    assert_has_text(handmade_read(file), "it holds network packets");

    struct scap_error error;
    assert_null(scap_open_file(scratch_path("missing"), &error));
    assert_has_text(error.message, "missing: No such file or directory");
    assert_null(scap_open_file(scratch_root(), &error));
    assert_has_text(error.message, "is a directory");
}

static void a_cut_anywhere_keeps_the_whole_events(void **state)
{
    (void)state;
    const struct handmade *file = three_events();
    for (size_t size = HEADER_SIZE; size <= file->size; size++) {
        const char *text = handmade_read_part(file, size);
        size_t whole = (size - HEADER_SIZE) / CLOSE_SIZE;
        char message[128];
        snprintf(message, sizeof message, "error: FILE: reading stopped at offset %zu: it is cut short",
                 HEADER_SIZE + whole * CLOSE_SIZE);
        assert_int_equal(count_of(text, "close type"), whole);
        if ((size - HEADER_SIZE) % CLOSE_SIZE)
            assert_has_text(text, message);
        else
            assert_lacks_text(text, "error");
    }
    assert_has_text(handmade_read_part(file, 20), "offset 0: it is cut short");
}

static const char *read_with_second_event_changed(size_t at, uint32_t value)
{
    struct handmade *file = three_events();
    memcpy(file->data + SECOND_EVENT + at, &value, sizeof value);
    return handmade_read(file);
}

static void a_broken_frame_ends_the_file(void **state)
{
    (void)state;
    static const struct {
        size_t at;
        uint32_t value;
        const char *reason;
    } faults[] = {
        {4, 0, "a block cannot be 0 bytes long"},    {4, 50, "a block cannot be 50 bytes long"},
        {4, 56, "a block's two lengths differ"},     {48, 48, "a block's two lengths differ"},
        {4, 0xfffffff0, "over the limit of 17 MiB"},
    };
    for (size_t i = 0; i < sizeof faults / sizeof faults[0]; i++) {
        const char *text = read_with_second_event_changed(faults[i].at, faults[i].value);
        assert_has_text(
            text, "section\nclose type=4 fd=1\nerror: FILE: reading stopped at offset 80: it is damaged");
        assert_has_text(text, faults[i].reason);
    }
    struct handmade *file = handmade_file();
    handmade_put(file, "44", 0x215, 0x7ffffff0);
    assert_has_text(handmade_read(file), "metadata is over the limit of 1024 MiB");
}

static void damage_inside_an_event_costs_only_that_event(void **state)
{
    (void)state;
    enum {
        LENGTH = 26,
        COUNT = 32,
        FIRST_LENGTH = 36
    };
    static const uint32_t faults[][2] = {{LENGTH, 0},         {LENGTH, 25},         {LENGTH, 35},
                                         {LENGTH, 4000},      {LENGTH, UINT32_MAX}, {COUNT, 0},
                                         {COUNT, 0x80000001}, {FIRST_LENGTH, 7},    {FIRST_LENGTH, 60000}};
    for (size_t i = 0; i < sizeof faults / sizeof faults[0]; i++)
        assert_same_lines(read_with_second_event_changed(faults[i][0], faults[i][1]),
                          "section\nclose type=4 fd=1\nclose type=4 fd=3\n"
                          "error: FILE is damaged at offset 80: 1 unreadable record was left out\n");
}

static void damage_inside_a_list_costs_only_its_rest(void **state)
{
    (void)state;
    struct handmade *file = handmade_file();
    handmade_put(file, "{[1 4s] 4 1 4s}", 0x220, 1, 1, "a", 5000, 1, 2, "b");
    handmade_put(file, "{8 881 z} {1 4s}", 0x203, I64(1), I64(0), I64(0), 99, 20, 0x206, 1, 3, "c");
    handmade_close(file, 1);
    assert_has_text(handmade_read(file),
                    "section\ngroup gid=1 name='a'\ngroup gid=3 name='c'\nclose type=4 fd=1\n"
                    "error: FILE is damaged at offset 48:");
}

struct packed {
    uint8_t data[512];
    int size;
};

static struct packed gzip_of(const uint8_t *data, size_t size)
{
    struct packed packed;
    z_stream stream = {.next_in = (uint8_t *)data,
                       .avail_in = (uInt)size,
                       .next_out = packed.data,
                       .avail_out = sizeof packed.data};
    assert_int_equal(deflateInit2(&stream, 6, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY), Z_OK);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    packed.size = (int)stream.total_out;
    deflateEnd(&stream);
    return packed;
}

static struct packed zstd_of(const uint8_t *data, size_t size)
{
    struct packed packed;
    ZSTD_CCtx *context = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    packed.size = (int)ZSTD_compress2(context, packed.data, sizeof packed.data, data, size);
    ZSTD_freeCCtx(context);
    return packed;
}

static void parts_of_any_compression_follow_one_another(void **state)
{
    (void)state;
    struct handmade *file = three_events();
    struct packed parts[] = {
        gzip_of(file->data, file->size), zstd_of(file->data, file->size), {.size = (int)file->size}};
    memcpy(parts[2].data, file->data, file->size);
    for (int i = 0; i < 9; i++) {
        handmade_put(handmade_empty(), "bb", parts[i / 3].data, parts[i / 3].size, parts[i % 3].data,
                     parts[i % 3].size);
        assert_same_lines(handmade_read(file), THREE_EVENTS THREE_EVENTS);
    }
    /* A member may end inside a block, a skippable frame may lead, and zeros may follow. */
    struct packed head = gzip_of(parts[2].data, 99),
                  tail = gzip_of(parts[2].data + 99, (size_t)parts[2].size - 99);
    handmade_put(handmade_empty(), "44t bbz", 0x184D2A50, 2, "hi", head.data, head.size, tail.data, tail.size,
                 512);
    assert_same_lines(handmade_read(file), THREE_EVENTS);
}

static void damaged_compression_is_reported_after_the_events(void **state)
{
    (void)state;
    struct handmade *file = three_events();
    struct packed parts[] = {gzip_of(file->data, file->size), zstd_of(file->data, file->size)};
    for (int i = 0; i < 2; i++) {
        handmade_put(handmade_empty(), "b", parts[i].data, parts[i].size);
        for (size_t size = 1; size < file->size; size++)
            assert_has_text(handmade_read_part(file, size), "error: FILE");
        assert_has_text(handmade_read_part(file, file->size - 1), THREE_EVENTS
                        "error: FILE: reading stopped at offset 184 of the unpacked data: it is cut short");
        file->data[file->size - 1] ^= 1;
        assert_has_text(handmade_read(file), THREE_EVENTS "error: FILE: reading stopped at offset 184");
        assert_has_text(handmade_read(file), "data cannot be unpacked");
    }
}

static enum scap_status next_one(struct scap *scap, size_t *total)
{
    struct scap_event event;
    struct scap_error error;
    size_t count;
    enum scap_status status = scap_next(scap, &event, 1, &count, &error);
    *total += count;
    return status;
}

/* Nothing else runs, so a reader that blocked would never return. */
static void a_pipe_gives_each_event_as_soon_as_it_is_whole(void **state)
{
    (void)state;
    const struct handmade *file = three_events();
    const char *path = scratch_path("pipe");
    assert_int_equal(mkfifo(path, 0600), 0);
    struct scap_error error;
    struct scap *scap = scap_open_file(path, &error);
    assert_non_null(scap);
    size_t events = 0;
    assert_int_equal(next_one(scap, &events), SCAP_IDLE);
    assert_int_equal(next_one(scap, &events), SCAP_IDLE);

    int writer = open(path, O_WRONLY);
    for (size_t size = 1; size <= file->size; size++) {
        assert_int_equal(write(writer, &file->data[size - 1], 1), 1);
        if (size == SECOND_EVENT)
            assert_int_equal(next_one(scap, &events), SCAP_SNAPSHOT);
        if (size >= SECOND_EVENT && (size - HEADER_SIZE) % CLOSE_SIZE == 0)
            assert_int_equal(next_one(scap, &events), SCAP_EVENTS);
        assert_int_equal(next_one(scap, &events), SCAP_IDLE);
    }
    close(writer);
    assert_int_equal(next_one(scap, &events), SCAP_END);
    assert_int_equal(events, 3);
    scap_close(scap);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_no_capture_is_refused),
        cmocka_unit_test(a_cut_anywhere_keeps_the_whole_events),
        cmocka_unit_test(a_broken_frame_ends_the_file),
        cmocka_unit_test(damage_inside_an_event_costs_only_that_event),
        cmocka_unit_test(damage_inside_a_list_costs_only_its_rest),
        cmocka_unit_test(parts_of_any_compression_follow_one_another),
        cmocka_unit_test(damaged_compression_is_reported_after_the_events),
        cmocka_unit_test(a_pipe_gives_each_event_as_soon_as_it_is_whole),
    };
    return cmocka_run_group_tests(tests, scratch_create, scratch_remove);
}
