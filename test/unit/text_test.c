#include "ground/text/address.h"
#include "questions/format/buffer.h"
#include "questions/format/clock.h"
#include "questions/format/flags.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <cmocka.h>

#define BYTES(literal) literal, sizeof(literal) - 1

static struct sinsp_text text;

/* What has been appended since the last call. */
static const char *taken(void)
{
    text_char(&text, '\0');
    assert_false(text.failed);
    text.size = 0;
    return text.data;
}

static const char *printable(const char *bytes, size_t size)
{
    sinsp_text_append_printable(&text, bytes, size);
    return taken();
}

static const char *json(const char *bytes, size_t size)
{
    sinsp_text_append_json(&text, bytes, size);
    return taken();
}

static const char *buffer(enum sinsp_buffer_mode mode, const char *bytes, size_t size)
{
    buffer_render(&text, (struct scap_bytes){bytes, size}, mode, false);
    return taken();
}

static void check_number(uint64_t number)
{
    char expected[128], actual[128], *at = actual;
    snprintf(expected, sizeof expected, "%" PRIu64 " %" PRId64 " %" PRIX64 " %" PRIo64, number,
             (int64_t)number, number, number);
    at = put_string(put_unsigned(at, number), " ");
    at = put_string(put_signed(at, (int64_t)number), " ");
    at = put_string(put_upper_hex(at, number), " ");
    *put_octal(at, number) = '\0';
    assert_string_equal(actual, expected);
}

static void numbers_equal_printf_around_every_power(void **state)
{
    (void)state;
    for (uint64_t power = 1, digits = 0; digits < 20; digits++, power *= 10)
        for (uint64_t number = power - 1; number != power + 2; number++)
            check_number(number);
    for (unsigned bit = 0; bit < 64; bit++) {
        check_number(1ULL << bit);
        check_number(UINT64_MAX >> bit);
    }
}

static void controls_and_bad_utf8_become_dots(void **state)
{
    (void)state;
    assert_string_equal(printable(BYTES("a\033[2J\n\r\t\177\0z")), "a.[2J.....z");
    assert_string_equal(printable(BYTES("caf\xc3\xa9 \xe2\x82\xac \xf0\x9f\x98\x80")),
                        "caf\xc3\xa9 \xe2\x82\xac \xf0\x9f\x98\x80");
    /* CSI raw and in UTF-8, an overlong ESC, a surrogate, a change of direction, a character cut short. */
    assert_string_equal(
        printable(BYTES("\x9b|\xc2\x9b|\xc0\x9b|\xed\xa0\x80|\xe2\x80\xae\xe2\x80\xac|\xe2\x82")),
        ".|..|..|...|......|..");
    assert_string_equal(printable(NULL, 0), "");
}

static void a_control_is_found_at_every_position(void **state)
{
    (void)state;
    for (size_t size = 1; size < 70; size++) {
        for (size_t at = 0; at < size; at++) {
            char bytes[72] = "", expected[72] = "";
            memset(bytes, 'x', size);
            memset(expected, 'x', size);
            bytes[at] = '\033';
            expected[at] = '.';
            assert_string_equal(printable(bytes, size), expected);
            assert_string_equal(buffer(SINSP_BUFFER_DOTS, bytes, size), expected);
            assert_memory_equal(json(bytes, size) + 1 + at, "\\u001b", 6);
        }
    }
}

static void json_strings_are_valid_ascii(void **state)
{
    (void)state;
    assert_string_equal(json(BYTES("a\"b\\c/\n\t\r\b\f\0\177")),
                        "\"a\\\"b\\\\c/\\n\\t\\r\\b\\f\\u0000\\u007f\"");
    assert_string_equal(json(BYTES("\xc3\xa9\xf0\x9f\x98\x80")), "\"\\u00e9\\ud83d\\ude00\"");
    assert_string_equal(json(BYTES("\xff\xed\xa0\x80")), "\"\\ufffd\\ufffd\\ufffd\\ufffd\"");
    assert_string_equal(json(NULL, 0), "\"\"");
}

static void buffers_in_each_mode(void **state)
{
    (void)state;
    assert_string_equal(buffer(SINSP_BUFFER_DOTS, BYTES("GET /\r\n\0\xff")), "GET /....");
    assert_string_equal(buffer(SINSP_BUFFER_ASCII, BYTES("a\tb\r\nc\033\rd")), "\na\tb\nc\nd");
    assert_string_equal(buffer(SINSP_BUFFER_HEX, BYTES("0123456789abcdef\n\0z")),
                        "\n\t0x0000: 3031 3233 3435 3637 3839 6162 6364 6566\n\t0x0010: 0a00 7a\n");
    assert_string_equal(buffer(SINSP_BUFFER_HEX_ASCII, BYTES("\nabc")),
                        "\n\t0x0000: 0a61 6263                                .abc\n");
    assert_string_equal(buffer(SINSP_BUFFER_HEX_ASCII, BYTES("a")),
                        "\n\t0x0000: 61                                     a\n");
    assert_string_equal(buffer(SINSP_BUFFER_BASE64, BYTES("f")), "Zg==");
    assert_string_equal(buffer(SINSP_BUFFER_BASE64, BYTES("fo")), "Zm8=");
    assert_string_equal(buffer(SINSP_BUFFER_BASE64, BYTES("foo\xff\xfe\xfd")), "Zm9v//79");
    for (int mode = SINSP_BUFFER_DOTS; mode <= SINSP_BUFFER_BASE64; mode++)
        assert_string_equal(buffer(mode, NULL, 0), "");
}

static void only_dots_are_cut_and_only_past_eighty(void **state)
{
    (void)state;
    char bytes[81];
    memset(bytes, 'a', sizeof bytes);
    assert_string_equal(buffer(SINSP_BUFFER_DOTS, bytes, 80) + 75, "aaaaa");
    assert_string_equal(buffer(SINSP_BUFFER_DOTS, bytes, 81) + 75, "aa...");
    assert_int_equal(strlen(buffer(SINSP_BUFFER_ASCII, bytes, 81)), 82);
    assert_false(buffer_render(&text, (struct scap_bytes){bytes, 81}, SINSP_BUFFER_DOTS, true));
    assert_int_equal(strlen(taken()), 81);
}

static const char *address(const char *bytes, size_t size)
{
    text_address(&text, (const uint8_t *)bytes, size);
    return taken();
}

static void addresses_take_their_shortest_form(void **state)
{
    (void)state;
    assert_string_equal(address(BYTES("\x0a\0\xff\x01")), "10.0.255.1");
    assert_string_equal(address(BYTES("\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0")), "::");
    assert_string_equal(address(BYTES("\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\1")), "::1");
    assert_string_equal(address(BYTES("\xfe\x80\0\0\0\0\0\0\0\0\0\0\0\0\0\0")), "fe80::");
    assert_string_equal(address(BYTES("\0\0\0\0\0\0\0\0\0\0\xff\xff\1\2\3\4")), "::ffff:1.2.3.4");
    assert_string_equal(address(BYTES("\0\1\0\0\0\0\0\2\0\0\0\0\0\3\0\4")), "1::2:0:0:3:4");
    assert_string_equal(address(BYTES("\0\1\0\0\0\2\0\3\0\4\0\5\0\6\xab\xcd")), "1:0:2:3:4:5:6:abcd");
}

static void durations_take_a_unit(void **state)
{
    (void)state;
    static const struct {
        uint64_t nanoseconds;
        const char *text;
    } cases[] = {{0, "0ns"},
                 {999, "999ns"},
                 {1000, "1.00us"},
                 {9999, "9.99us"},
                 {10000, "10us"},
                 {1234567, "1.23ms"},
                 {999999999, "999ms"},
                 {12345678901, "12.34s"},
                 {123456789012, "2:3"},
                 {3601000000000, "01:00:01"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        clock_render_human(&text, cases[i].nanoseconds);
        assert_string_equal(taken(), cases[i].text);
    }
}

static void the_clock_follows_a_change_to_summer_time(void **state)
{
    (void)state;
    struct clock_cache cache = {0};
    const uint64_t change = 1711846800 * SCAP_NS_PER_SECOND;
    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
    tzset();
    clock_render(&cache, &text, change - 1, CLOCK_DATE | CLOCK_FRACTION);
    assert_string_equal(taken(), "2024-03-31 01:59:59.999999999");
    clock_render(&cache, &text, change + 7, CLOCK_FRACTION);
    assert_string_equal(taken(), "03:00:00.000000007");
    clock_render(&cache, &text, change, CLOCK_DATE | CLOCK_FRACTION | CLOCK_ISO);
    assert_string_equal(taken(), "2024-03-31T01:00:00.000000000+0000");
}

static const char *flags(const char *set, uint32_t value, bool with_newer)
{
    flags_render(&text, scap_flag_set_named(set), value, with_newer);
    return taken();
}

static void flags_name_their_bits_and_show_the_rest(void **state)
{
    (void)state;
    assert_string_equal(flags("file_flags", 0, false), "O_NONE");
    assert_string_equal(flags("file_flags", 4103, false), "O_CREAT|O_RDWR|O_CLOEXEC");
    assert_string_equal(flags("file_flags", 1 | 1U << 25, false), "O_RDONLY|0x2000000");
    assert_string_equal(flags("file_flags", 1U << 25, false), "");
    assert_string_equal(flags("file_flags", 16390, false), "O_CREAT|O_WRONLY");
    assert_string_equal(flags("file_flags", 16390, true), "O_CREAT|O_WRONLY|O_F_CREATED");
    assert_string_equal(flags("socket_families", 1, false), "AF_LOCAL");
    assert_string_equal(flags("socket_families", 99, false), "");
}

static void cached_flags_equal_fresh_ones(void **state)
{
    (void)state;
    static struct flag_cache cache;
    static const char *const sets[] = {"file_flags", "clone_flags", "fcntl_commands"};
    for (uint32_t round = 0; round < 3000; round++) {
        const char *set = sets[round % 3];
        uint32_t value = round % 5 ? round % 61 : round % 100 * 0x9e3779b9U;
        char *fresh = strdup(flags(set, value, false));
        flags_render_cached(&cache, &text, scap_flag_set_named(set), value);
        assert_string_equal(taken(), fresh);
        free(fresh);
    }
}

static const char *suggested(const char *word)
{
    static const char *const names[] = {"proc.pname", "proc.name", "fd.name", "open", "topprocs_net"};
    struct sinsp_suggestion suggestion = {.word = {word, strlen(word)}};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        sinsp_suggest(&suggestion, names[i]);
    return suggestion.best;
}

static void suggestions_are_near_or_nothing(void **state)
{
    (void)state;
    assert_string_equal(suggested("proc.nmae"), "proc.name");
    assert_string_equal(suggested("FD.NAME"), "fd.name");
    assert_string_equal(suggested("opne"), "open");
    assert_string_equal(suggested("topproc"), "topprocs_net");
    assert_null(suggested("close"));
    assert_null(suggested(""));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_equal_printf_around_every_power),
        cmocka_unit_test(controls_and_bad_utf8_become_dots),
        cmocka_unit_test(a_control_is_found_at_every_position),
        cmocka_unit_test(json_strings_are_valid_ascii),
        cmocka_unit_test(buffers_in_each_mode),
        cmocka_unit_test(only_dots_are_cut_and_only_past_eighty),
        cmocka_unit_test(addresses_take_their_shortest_form),
        cmocka_unit_test(durations_take_a_unit),
        cmocka_unit_test(the_clock_follows_a_change_to_summer_time),
        cmocka_unit_test(flags_name_their_bits_and_show_the_rest),
        cmocka_unit_test(cached_flags_equal_fresh_ones),
        cmocka_unit_test(suggestions_are_near_or_nothing),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    sinsp_text_free(&text);
    return failures;
}
