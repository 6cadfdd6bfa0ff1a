/* Whichever gzip library is built in, against zlib, with input and room that come in small pieces. */
#include "file/gzip.h"

#include <setjmp.h>
#include <stdarg.h>
#include <zlib.h>

#include <cmocka.h>

#define GZIP_WRAPPER (MAX_WBITS + 16)
#define PLAIN_SIZE 3000

static uint8_t plain[PLAIN_SIZE], packed[2 * PLAIN_SIZE], unpacked[2 * PLAIN_SIZE];

static int make_plain(void **state)
{
    (void)state;
    for (size_t i = 0; i < PLAIN_SIZE; i++)
        plain[i] = (uint8_t)(i * i / 97 % 23);
    return 0;
}

static void zlib_reads_what_is_packed_with_any_room(void **state)
{
    (void)state;
    for (size_t room = 16; room < 600; room++) {
        struct gzip_packer *packer = gzip_packer_new();
        z_stream stream = {.next_in = packed, .next_out = unpacked, .avail_out = sizeof unpacked};
        assert_int_equal(inflateInit2(&stream, GZIP_WRAPPER), Z_OK);
        struct gzip_flow flow = {.from = plain, .to = packed};
        for (int half = 1; half <= 3; half++) {
            bool is_last = half == 3;
            flow.size = is_last ? 0 : PLAIN_SIZE / 2;
            do
                flow.room = room;
            while (gzip_pack(packer, &flow, is_last) == GZIP_GOING);
            stream.avail_in = (uInt)(flow.to - stream.next_in);
            assert_int_equal(inflate(&stream, Z_NO_FLUSH), is_last ? Z_STREAM_END : Z_OK);
            assert_int_equal(stream.total_out, flow.from - plain);
            assert_int_equal(stream.avail_in, 0);
        }
        assert_memory_equal(unpacked, plain, PLAIN_SIZE);
        inflateEnd(&stream);
        gzip_packer_free(packer);
    }
}

static size_t pack_with_a_full_header(void)
{
    uint8_t text[] = "every optional part";
    gz_header header = {.extra = text, .extra_len = sizeof text, .name = text, .comment = text, .hcrc = 1};
    z_stream stream = {
        .next_in = plain, .avail_in = PLAIN_SIZE, .next_out = packed, .avail_out = sizeof packed};
    assert_int_equal(deflateInit2(&stream, 6, Z_DEFLATED, GZIP_WRAPPER, 8, Z_DEFAULT_STRATEGY), Z_OK);
    assert_int_equal(deflateSetHeader(&stream, &header), Z_OK);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    deflateEnd(&stream);
    return stream.total_out;
}

static void a_member_is_read_to_its_last_byte_in_pieces_of_any_size(void **state)
{
    (void)state;
    size_t size = pack_with_a_full_header();
    for (size_t step = 1; step < 200; step++) {
        struct gzip_unpacker *unpacker = gzip_unpacker_new();
        struct gzip_flow flow = {.from = packed, .to = unpacked};
        enum gzip_status status;
        const char *reason;
        do {
            flow.size = flow.room = step;
            status = gzip_unpack(unpacker, &flow, &reason);
        } while (status == GZIP_GOING);
        assert_int_equal(status, GZIP_ENDED);
        assert_int_equal(flow.from - packed, size);
        assert_int_equal(flow.to - unpacked, PLAIN_SIZE);
        assert_memory_equal(unpacked, plain, PLAIN_SIZE);
        gzip_unpacker_free(unpacker);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(zlib_reads_what_is_packed_with_any_room),
        cmocka_unit_test(a_member_is_read_to_its_last_byte_in_pieces_of_any_size),
    };
    return cmocka_run_group_tests(tests, make_plain, NULL);
}
