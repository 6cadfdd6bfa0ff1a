#include "support/script.h"

#include <sinsp/top.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#define FILE_COUNT 700
#define FIRST_FD 3

struct sums {
    double by_file[FILE_COUNT];
    size_t rows;
    double previous_value;
    char previous_name[32];
};

/* Names of every length from 2 to 18 bytes, so that keys end at each place in a word. */
static void name_file(char name[32], int file)
{
    snprintf(name, 32, "/%0*d", file % 17 + 1, file);
}

static void check_row(void *context, const struct sinsp_top_row *row)
{
    struct sums *sums = context;
    char name[32];
    snprintf(name, sizeof name, "%.*s", (int)row->keys[0].size, row->keys[0].data);
    assert_true(row->value == sums->by_file[strtol(name + 1, NULL, 10)]);
    assert_int_equal(row->keys[1].size, 0);
    if (sums->rows++ > 0)
        assert_true(row->value < sums->previous_value ||
                    (row->value == sums->previous_value && strcmp(name, sums->previous_name) > 0));
    sums->previous_value = row->value;
    memcpy(sums->previous_name, name, sizeof name);
}

static void random_writes_add_up_as_they_do_in_an_array(void **state)
{
    (void)state;
    struct script *script = script_new();
    script_thread(script, &(struct scap_thread){.tid = 7, .comm = TEXT("writer"), .cwd = TEXT("/")});
    struct sinsp_top_options options = {.size = sizeof options,
                                        .keys = (const char *[]){"fd.name", "fd.sport", NULL},
                                        .optional_keys = 1 << 1,
                                        .sum = "evt.rawres",
                                        .filter = "evt.type=write"};
    struct scap_error error;
    struct sinsp_top *top = sinsp_top_new(script_handle(script), &options, &error);
    assert_non_null(top);
    assert_true(sinsp_top_may_count(top, SCAP_WRITE_EXIT));
    assert_false(sinsp_top_may_count(top, SCAP_OPEN_EXIT));
    for (int file = 0; file < FILE_COUNT; file++) {
        char name[32];
        name_file(name, file);
        sinsp_top_event(top, script_event(script, 7, SCAP_OPEN_EXIT, "fd=%d|name=%s", FIRST_FD + file, name));
    }

    uint32_t seed = 1;
    for (int round = 0; round < 2; round++) {
        struct sums sums = {0};
        size_t files_written = 0;
        for (int i = 0; i < 3000; i++) {
            seed = seed * 1664525 + 1013904223;
            int file = (int)(seed >> 8) % FILE_COUNT, result = (int)(seed >> 28) - 3;
            sinsp_top_event(
                top, script_event(script, 7, SCAP_WRITE_EXIT, "res=%d|fd=%d", result, FIRST_FD + file));
            files_written += result > 0 && sums.by_file[file] == 0;
            sums.by_file[file] += result > 0 ? result : 0;
        }
        assert_true(sinsp_top_visit(top, round ? 5 : 0, check_row, &sums));
        assert_int_equal(sums.rows, round ? 5 : files_written);
        assert_int_equal(sinsp_top_overflow(top), 0);
        sinsp_top_clear(top);
    }
    sinsp_top_free(top);
    script_free(script);
}

static void mistakes_are_refused_with_their_cause(void **state)
{
    (void)state;
    const char *name[] = {"proc.name", NULL}, *too_many[SINSP_TOP_FIELD_LIMIT + 2] = {NULL};
    for (int i = 0; i <= SINSP_TOP_FIELD_LIMIT; i++)
        too_many[i] = "proc.name";
    struct {
        struct sinsp_top_options options;
        const char *cause;
    } cases[] = {
        {{.sum = "evt.count"}, "at least one key"},
        {{.keys = too_many, .sum = "evt.count"}, "at most 16"},
        {{.keys = name}, "either"},
        {{.keys = name, .sum = "evt.count", .distinct = name}, "either"},
        {{.keys = name, .sum = "fd.name"}, "not a number"},
        {{.keys = name, .sum = "evt.count", .filter = "proc.nam=x"}, "proc.name"},
    };
    struct script *script = script_new();
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct scap_error error;
        cases[i].options.size = sizeof cases[i].options;
        assert_null(sinsp_top_new(script_handle(script), &cases[i].options, &error));
        assert_non_null(strstr(error.message, cases[i].cause));
    }
    script_free(script);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_writes_add_up_as_they_do_in_an_array),
        cmocka_unit_test(mistakes_are_refused_with_their_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
