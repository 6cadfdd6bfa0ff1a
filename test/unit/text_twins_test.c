/* Each fast way to build text against a plain twin, from the C library where it has one, on seeded input. */
#include "ground/text/address.h"
#include "questions/format/buffer.h"
#include "questions/format/clock.h"
#include "support/bustle.h"
#include "support/dice.h"

#include <sinsp/field.h>
#include <sinsp/format.h>

#include <arpa/inet.h>
#include <ctype.h>
#include <inttypes.h>
#include <locale.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <time.h>
#include <wchar.h>

#include <cmocka.h>

#define ROUNDS 20000
#define SAMPLE_LIMIT 100
#define REPLACEMENT_CHARACTER 0xfffd
#define TEST(name) static void name(void **state __attribute__((unused)))
#define EXPECT(...) sinsp_text_printf(&plain, __VA_ARGS__)

static struct sinsp_text fast, plain;

/* The next round starts after a few spaces, and at times with no room, so that the text has to grow. */
static void compare(void)
{
    text_char(&fast, '\0');
    text_char(&plain, '\0');
    assert_string_equal(fast.data, plain.data);
    assert_int_equal(fast.size, plain.size);
    fast.size = plain.size = 0;
    if (dice_one_in(4)) {
        sinsp_text_free(&fast);
        fast = (struct sinsp_text){0};
    }
    int indent = (int)dice_below(20);
    sinsp_text_printf(&fast, "%*s", indent, "");
    EXPECT("%*s", indent, "");
}

/* Printable but for a few odd bytes or characters. It ends with its memory, where a sanitizer sees a read. */
static struct scap_bytes any_bytes(void)
{
    static const char *const oddities[] = {"\"",
                                           "\\",
                                           "\r\n",
                                           "\r",
                                           "\n",
                                           "\x7f",
                                           "\xc2\x9f",
                                           "\xc2\xa0",
                                           "\xe2\x80\xa7",
                                           "\xe2\x80\xa8",
                                           "\xe2\x80\xae",
                                           "\xe2\x81\xa6",
                                           "\xe2\x81\xaa",
                                           "\xed\x9f\xbf",
                                           "\xed\xa0\x80",
                                           "\xe0\x9f\xbf",
                                           "\xc0\x80",
                                           "\xf0\x9f\x98\x80",
                                           "\xf4\x8f\xbf\xbf",
                                           "\xf4\x90\x80\x80"};
    static char memory[SAMPLE_LIMIT];
    size_t size = dice_below(SAMPLE_LIMIT);
    char *bytes = memory + SAMPLE_LIMIT - size;
    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)(' ' + dice_below(0x7f - ' '));
    for (size_t left = size ? dice_below(dice_one_in(4) ? size : 3) : 0; left; left--) {
        size_t at = dice_below(size);
        const char *odd = oddities[dice_below(sizeof oddities / sizeof *oddities)];
        if (dice_one_in(2))
            bytes[at] = (char)dice_bits();
        else
            while (*odd && at < size)
                bytes[at++] = *odd++;
    }
    return (struct scap_bytes){bytes, size};
}

static void put_number(char *(*put)(char *at, uint64_t number), uint64_t number)
{
    text_char(&fast, ' ');
    text_commit(&fast, put(text_reserve(&fast, TEXT_NUMBER_ROOM), number));
}

TEST(numbers_equal_printf)
{
    for (unsigned round = 0; round < ROUNDS; round++) {
        uint64_t number = dice_magnitude();
        text_signed(&fast, (int64_t)-number);
        put_number(put_unsigned, number);
        put_number(put_upper_hex, number);
        put_number(put_lower_hex, number);
        put_number(put_octal, number);
        text_commit(&fast, put_two_digits(text_reserve(&fast, 2), number % 100));
        clock_render_seconds(&fast, number);
        EXPECT("%" PRId64 " %" PRIu64 " %" PRIX64 " %" PRIx64 " %" PRIo64, (int64_t)-number, number, number,
               number, number);
        EXPECT("%02u%llu.%09llu", (unsigned)(number % 100), number / SCAP_NS_PER_SECOND,
               number % SCAP_NS_PER_SECOND);
        compare();
    }
}

TEST(addresses_equal_inet_ntop)
{
    for (unsigned round = 0; round < ROUNDS; round++) {
        uint16_t groups[IPV6_SIZE / 2];
        for (size_t i = 0; i < IPV6_SIZE / 2; i++)
            groups[i] = !dice_one_in(3) ? 0 : dice_one_in(3) ? UINT16_MAX : (uint16_t)dice_magnitude();
        bool is_ipv4 = dice_one_in(4);
        char expected[INET6_ADDRSTRLEN];
        text_address(&fast, (const uint8_t *)groups, is_ipv4 ? IPV4_SIZE : IPV6_SIZE);
        EXPECT("%s", inet_ntop(is_ipv4 ? AF_INET : AF_INET6, groups, expected, sizeof expected));
        compare();
    }
}

TEST(the_cached_clock_equals_strftime)
{
    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
    tzset();
    struct clock_cache cache = {0};
    uint64_t now = 0;
    for (unsigned round = 0; round < ROUNDS; round++) {
        now = dice_one_in(20) ? dice_bits() >> 2 : now + dice_below(SCAP_NS_PER_SECOND);
        unsigned parts = (unsigned)dice_below(8);
        clock_render(&cache, &fast, now, parts);
        time_t second = (time_t)(now / SCAP_NS_PER_SECOND);
        char expected[32];
        strftime(expected, sizeof expected, "%F %T",
                 parts & CLOCK_ISO ? gmtime(&second) : localtime(&second));
        if (parts & CLOCK_DATE)
            EXPECT("%.10s%c", expected, parts & CLOCK_ISO ? 'T' : ' ');
        EXPECT("%s", strchr(expected, ' ') + 1);
        if (parts & CLOCK_FRACTION)
            EXPECT(".%09llu", now % SCAP_NS_PER_SECOND);
        EXPECT("%s", parts & CLOCK_ISO ? "+0000" : "");
        compare();
    }
}

/* The size of the character at the start. A byte that starts none is taken alone, and `*code` is then -1. */
static size_t take_character(const char *bytes, size_t size, long *code)
{
    wchar_t wide;
    size_t taken = mbrtowc(&wide, bytes, size, &(mbstate_t){0});
    *code = taken > size || wide > 0x10ffff ? -1 : wide;
    return *code > 0 ? taken : 1;
}

TEST(printable_text_equals_a_walk_by_characters)
{
    for (unsigned round = 0; round < ROUNDS; round++) {
        struct scap_bytes bytes = any_bytes();
        sinsp_text_append_printable(&fast, bytes.data, bytes.size);
        for (size_t at = 0, size; at < bytes.size; at += size) {
            long code;
            size = take_character(bytes.data + at, bytes.size - at, &code);
            bool is_hidden = code < ' ' || (code >= 0x7f && code <= 0x9f) ||
                             (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
            EXPECT("%.*s", (int)size, is_hidden ? "...." : bytes.data + at);
        }
        compare();
    }
}

static void expect_in_json(long code)
{
    static const char *const escapes[] = {['"'] = "\\\"", ['\\'] = "\\\\", ['\b'] = "\\b", ['\f'] = "\\f",
                                          ['\n'] = "\\n", ['\r'] = "\\r",  ['\t'] = "\\t"};
    if (code <= '\\' && escapes[code])
        EXPECT("%s", escapes[code]);
    else if (code >= ' ' && code < 0x7f)
        EXPECT("%c", (int)code);
    else if (code <= 0xffff)
        EXPECT("\\u%04lx", code);
    else
        EXPECT("\\u%04lx\\u%04lx", 0xd800 + (code - 0x10000) / 1024, 0xdc00 + code % 1024);
}

TEST(json_strings_equal_a_walk_by_characters)
{
    for (unsigned round = 0; round < ROUNDS; round++) {
        struct scap_bytes bytes = any_bytes();
        sinsp_text_append_json(&fast, bytes.data, bytes.size);
        EXPECT("\"");
        for (size_t at = 0; at < bytes.size;) {
            long code;
            at += take_character(bytes.data + at, bytes.size - at, &code);
            expect_in_json(code < 0 ? REPLACEMENT_CHARACTER : code);
        }
        EXPECT("\"");
        compare();
    }
}

static void expect_dots(const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        EXPECT("%c", isprint((uint8_t)bytes[i]) ? bytes[i] : '.');
}

static void expect_ascii(struct scap_bytes bytes)
{
    EXPECT("\n");
    for (size_t i = bytes.data[0] == '\n'; i < bytes.size; i++) {
        char byte = bytes.data[i];
        if (byte == '\r' && i + 1 < bytes.size && bytes.data[i + 1] == '\n')
            continue;
        if (isprint((uint8_t)byte) || byte == '\t' || byte == '\n' || byte == '\r')
            EXPECT("%c", byte == '\r' ? '\n' : byte);
    }
}

static void expect_hex(struct scap_bytes bytes, bool with_text)
{
    for (size_t row = 0; row < bytes.size; row += 16) {
        size_t size = bytes.size - row < 16 ? bytes.size - row : 16;
        EXPECT("\n\t0x%04zx:", row);
        for (size_t i = 0; i < size; i++)
            EXPECT("%s%02x", i % 2 ? "" : " ", (uint8_t)bytes.data[row + i]);
        if (with_text) {
            EXPECT("%*s", (int)((16 - size) / 2 * 5 + 2), "");
            expect_dots(bytes.data + row, size);
        }
    }
    EXPECT("\n");
}

static void expect_base64(struct scap_bytes bytes)
{
    size_t bits = 8 * bytes.size, count = 0;
    for (; 6 * count < bits; count++) {
        int digit = 0;
        for (size_t bit = 6 * count; bit < 6 * count + 6; bit++)
            digit = 2 * digit + (bit < bits && ((uint8_t)bytes.data[bit / 8] & 0x80 >> bit % 8));
        EXPECT("%c", digit < 26 ? 'A' + digit : digit < 52 ? 'a' + digit - 26 : "0123456789+/"[digit - 52]);
    }
    for (; count % 4; count++)
        EXPECT("=");
}

TEST(buffers_equal_their_plain_forms)
{
    for (unsigned round = 0; round < ROUNDS; round++) {
        struct scap_bytes bytes = any_bytes();
        enum sinsp_buffer_mode mode = (enum sinsp_buffer_mode)dice_below(SINSP_BUFFER_BASE64 + 1);
        buffer_render(&fast, bytes, mode, true);
        if (mode == SINSP_BUFFER_DOTS || !bytes.size)
            expect_dots(bytes.data, bytes.size);
        else if (mode == SINSP_BUFFER_ASCII)
            expect_ascii(bytes);
        else if (mode == SINSP_BUFFER_BASE64)
            expect_base64(bytes);
        else
            expect_hex(bytes, mode == SINSP_BUFFER_HEX_ASCII);
        compare();
    }
}

#define PIECE_COUNT 8

/* A format prints the fields of a thread once, and copies them until the thread changes. */
static void compare_lines(void)
{
    static const char *const names[] = {
        "proc.name", "proc.pid",  "thread.tid", "thread.vtid",  "proc.pname",     "proc.cmdline",
        "proc.cwd",  "user.name", "user.uid",   "container.id", "container.name", "evt.type",
        "evt.dir",   "evt.num",   "evt.time",   "evt.info",     "fd.name"};
    struct script *script = script_new();
    struct scap_error error;
    struct sinsp_field *fields[PIECE_COUNT];
    int gaps[PIECE_COUNT];
    struct sinsp_text layout = {0};
    text_char(&layout, '*');
    for (size_t i = 0; i < PIECE_COUNT; i++) {
        const char *name = names[dice_below(sizeof names / sizeof *names)];
        fields[i] = sinsp_field(script_handle(script), name, &error);
        gaps[i] = (int)(1 + dice_below(dice_one_in(4) ? 2 * TEXT_SLACK : 2));
        sinsp_text_printf(&layout, "%%%s%*s", name, gaps[i], "|");
    }
    text_char(&layout, '\0');
    struct sinsp_format *format = sinsp_format_new(script_handle(script), layout.data, false, &error);
    assert_non_null(format);
    for (unsigned step = 0; step < 500; step++) {
        struct sinsp_event *event = bustle_event(script, step);
        if (!event)
            continue;
        assert_true(sinsp_format_event(format, event, &fast));
        for (size_t i = 0; i < PIECE_COUNT; i++)
            EXPECT("%s%*s", sinsp_field_text(fields[i], event, &plain) ? "" : "<NA>", gaps[i], "|");
        compare();
    }
    sinsp_format_free(format);
    sinsp_text_free(&layout);
    script_free(script);
}

TEST(lines_equal_their_fields_printed_one_by_one)
{
    for (unsigned round = 0; round < 60; round++)
        compare_lines();
}

/* The twins decode UTF-8 with mbrtowc(). */
static int set_up(void **state)
{
    (void)state;
    fast.size = plain.size = 0;
    return !setlocale(LC_CTYPE, "C.UTF-8");
}

#define CASE(name) cmocka_unit_test_setup(name, set_up)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(numbers_equal_printf),
        CASE(addresses_equal_inet_ntop),
        CASE(the_cached_clock_equals_strftime),
        CASE(printable_text_equals_a_walk_by_characters),
        CASE(json_strings_equal_a_walk_by_characters),
        CASE(buffers_equal_their_plain_forms),
        CASE(lines_equal_their_fields_printed_one_by_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
