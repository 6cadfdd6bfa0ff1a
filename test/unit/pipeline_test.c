/* What the pipeline promises its consumers, on the recorded servers and on a clock by itself. */
#include "pipeline/clock.h"
#include "support/machine.h"
#include "support/scratch.h"

#include <sinsp/printer.h>
#include <sinsp/recorder.h>

#include <inttypes.h>
#include <stdio.h>

#define SERVERS "test/fixtures/servers-0.1.scap.zst"
#define LINE "*%evt.rawtime %proc.name %evt.dir %evt.type %evt.latency %fd.name"
#define SECOND SCAP_NS_PER_SECOND

static struct scap_error error;

struct run {
    struct sinsp *sinsp;
    struct sinsp_pipeline *pipeline;
};

static struct run new_run(const char *filter, bool no_pushdown)
{
    struct run run = {sinsp_new(NULL, &error), NULL};
    run.pipeline = sinsp_pipeline_new(run.sinsp, &error);
    struct sinsp_pipeline_options options = {.size = sizeof options, .no_pushdown = no_pushdown};
    assert_true(sinsp_pipeline_configure(run.pipeline, &options, &error));
    assert_true(!filter || sinsp_pipeline_add_filter(run.pipeline, filter, &error));
    return run;
}

static void finish(struct run run, const char *path)
{
    if (!sinsp_pipeline_run_file(run.pipeline, path, &error) || !sinsp_pipeline_close(run.pipeline, &error))
        fail_msg("%s", error.message);
    sinsp_free(run.sinsp);
}

static void keep_lines(void *context, struct sinsp_text *lines)
{
    sinsp_text_append(context, lines->data, lines->size);
}

static struct sinsp_text printed(const char *path, const char *filter, bool no_pushdown)
{
    struct sinsp_text lines = {0};
    struct run run = new_run(filter, no_pushdown);
    struct sinsp_printer_options options = {sizeof options, LINE, keep_lines, &lines, .json = false};
    assert_non_null(sinsp_pipeline_add_printer(run.pipeline, &options, &error));
    finish(run, path);
    return lines;
}

static void assert_same_lines(struct sinsp_text got, struct sinsp_text expected)
{
    assert_true(expected.size > 0);
    assert_int_equal(got.size, expected.size);
    assert_true(memcmp(got.data, expected.data, got.size) == 0);
    sinsp_text_free(&got);
    sinsp_text_free(&expected);
}

/* A consumer that writes down what it is called for. */
struct witness {
    struct run run;
    struct sinsp_consumer *consumer;
    enum sinsp_intake intake;
    const char *marked_type;
    struct sinsp_format *format;
    struct sinsp_text log;
    uint64_t events, fails_at;
};

static bool note(void *context, const char *word)
{
    sinsp_text_printf(&((struct witness *)context)->log, "%s ", word);
    return true;
}

static bool on_prepare(void *context, struct scap_error *unused)
{
    (void)unused;
    return note(context, "prepare");
}

static enum sinsp_intake declare(void *context, struct sinsp_plan *plan)
{
    sinsp_plan_reader(plan, "the witness");
    return ((struct witness *)context)->intake;
}

static bool on_start(void *context, struct scap_error *unused)
{
    (void)unused;
    return note(context, "start");
}

static bool on_event(void *context, struct sinsp_event *event, struct scap_error *failure)
{
    struct witness *witness = context;
    if (witness->format && sinsp_format_event(witness->format, event, &witness->log))
        note(witness, "");
    if (witness->marked_type && strcmp(sinsp_event_info(event)->name, witness->marked_type) == 0)
        sinsp_pipeline_mark(witness->run.pipeline);
    return ++witness->events != witness->fails_at || scap_fail(failure, "had enough");
}

static bool on_end(void *context, uint64_t now, struct sinsp_event *row, struct scap_error *unused)
{
    (void)unused;
    assert_int_equal(now, sinsp_event_raw(row)->time);
    return note(context, "end");
}

static bool on_close(void *context, struct scap_error *unused)
{
    struct witness *witness = context;
    (void)unused;
    sinsp_format_free(witness->format);
    sinsp_text_append(&witness->log, "close", sizeof "close");
    return true;
}

static void add_witness(struct witness *witness, const char *format)
{
    static const struct sinsp_consumer_calls calls = {
        sizeof calls, on_prepare, declare, on_start, .event = on_event, .end = on_end, .close = on_close};
    witness->format = format ? sinsp_format_new(witness->run.sinsp, format, false, &error) : NULL;
    witness->consumer = sinsp_pipeline_add(witness->run.pipeline, &calls, witness, NULL, &error);
    assert_non_null(witness->consumer);
}

static void assert_log(struct witness *witness, const char *expected)
{
    assert_string_equal(witness->log.data, expected);
    sinsp_text_free(&witness->log);
}

static void each_source_is_prepared_started_and_ended(void **state)
{
    (void)state;
    struct witness witness = {.run = new_run("evt.type=accept and evt.rawres>0 and proc.name=nginx", false)};
    add_witness(&witness, NULL);
    assert_true(sinsp_pipeline_run_file(witness.run.pipeline, SERVERS, &error));
    finish(witness.run, SERVERS);
    assert_int_equal(witness.events, 2 * 19);
    assert_log(&witness, "prepare start end prepare start end close");
}

static void a_failing_consumer_ends_the_run_and_the_others_are_told(void **state)
{
    (void)state;
    struct witness failing = {.run = new_run(NULL, false), .fails_at = 5}, other = {.run = failing.run};
    add_witness(&failing, NULL);
    add_witness(&other, NULL);
    assert_false(sinsp_pipeline_run_file(failing.run.pipeline, SERVERS, &error));
    assert_string_equal(error.message, "had enough");
    assert_true(sinsp_pipeline_close(failing.run.pipeline, &error));
    sinsp_free(failing.run.sinsp);
    assert_int_equal(other.events, 4);
    assert_log(&failing, "prepare start end close");
    assert_log(&other, "prepare start end close");
}

static void sparing_consumers_the_other_types_changes_nothing(void **state)
{
    (void)state;
    const char *filters[] = {"evt.type=close",
                             "evt.dir=< and fd.type=ipv4",
                             "evt.is_io=true and evt.latency>100us",
                             "not evt.type in (read, write)",
                             "evt.deltatime>1ms and evt.type=openat",
                             "evt.type=futex and evt.dir=<"};
    for (size_t i = 0; i < sizeof filters / sizeof *filters; i++)
        assert_same_lines(printed(SERVERS, filters[i], false), printed(SERVERS, filters[i], true));
}

static void a_transfer_is_given_as_each_consumer_asks(void **state)
{
    (void)state;
    struct run run = new_run("evt.type=sendfile and evt.dir=< and fd.name=/srv/www/page", false);
    struct witness usual = {.run = run}, any = {.run = run, .intake = SINSP_ANY_SIDE},
                   each = {.run = run, .intake = SINSP_EACH_SIDE};
    add_witness(&usual, NULL);
    add_witness(&any, "%fd.type");
    add_witness(&each, "%fd.type");
    finish(run, SERVERS);
    assert_int_equal(usual.events, 0);
    assert_int_equal(any.events, 19);
    assert_int_equal(each.events, 19);
    assert_true(strstr(any.log.data, "ipv4") && !strstr(any.log.data, "file"));
    assert_true(strstr(each.log.data, "file") && !strstr(each.log.data, "ipv4"));
    sinsp_text_free(&usual.log);
    sinsp_text_free(&any.log);
    sinsp_text_free(&each.log);
}

static void several_recorders_each_save_their_own(void **state)
{
    (void)state;
    const enum sinsp_intake intakes[] = {SINSP_MARKED_EVENTS, SINSP_PASSING_EVENTS, SINSP_UNFILTERED_EVENTS};
    const char *meanings[] = {"evt.dir=< and evt.type=recvfrom", "evt.dir=<", NULL};
    char paths[3][FILENAME_MAX];
    struct witness marker = {.run = new_run("evt.dir=<", false), .marked_type = "recvfrom"};
    add_witness(&marker, NULL);
    for (int i = 0; i < 3; i++) {
        snprintf(paths[i], sizeof paths[i], "%s%d", scratch_path("recording"), i);
        struct sinsp_recorder_options options = {.size = sizeof options, .path = paths[i]};
        assert_non_null(sinsp_pipeline_add_recorder(marker.run.pipeline, &options, intakes[i], &error));
    }
    finish(marker.run, SERVERS);
    for (int i = 0; i < 3; i++)
        assert_same_lines(printed(paths[i], NULL, false), printed(SERVERS, meanings[i], false));
    sinsp_text_free(&marker.log);
}

static void a_program_with_its_own_loop_still_records(void **state)
{
    (void)state;
    struct sinsp *sinsp = sinsp_new(NULL, &error);
    assert_true(sinsp_open_file(sinsp, SERVERS, &error) && sinsp_start(sinsp, &error));
    struct sinsp_recorder_options options = {.size = sizeof options, .path = scratch_path("copy")};
    struct sinsp_recorder *recorder = sinsp_recorder_new(sinsp, &options, &error);
    uint64_t count = 0;
    enum scap_status status;
    while ((status = sinsp_recorder_copy(recorder, UINT64_MAX, &count, &error)) == SCAP_EVENTS)
        continue;
    assert_int_equal(status, SCAP_END);
    assert_true(sinsp_recorder_close(recorder, &error));
    sinsp_free(sinsp);
    assert_same_lines(printed(scratch_path("copy"), NULL, false), printed(SERVERS, NULL, false));
}

/* The clock's readings after events at these seconds, each of which knows the next if `looks_ahead`. */
static void assert_readings(const int *seconds, bool looks_ahead, const char *expected)
{
    struct steady_clock clock;
    steady_clock_reset(&clock, 0);
    char readings[128] = "";
    for (; *seconds; seconds++) {
        steady_clock_advance(&clock, (uint64_t)seconds[0] * SECOND,
                             looks_ahead * (uint64_t)seconds[1] * SECOND);
        size_t used = strlen(readings);
        snprintf(readings + used, sizeof readings - used, " %" PRIu64, (uint64_t)(clock.now / SECOND));
    }
    assert_string_equal(readings + 1, expected);
}

static void the_clock_goes_on_after_a_step_back_and_ignores_a_stray_time(void **state)
{
    (void)state;
    const int stepped[] = {5000, 5001, 1400, 1401, 1402, 0}, ahead[] = {5000, 300000, 5001, 5002, 0},
              behind[] = {5000, 7, 5001, 0}, silence[] = {5000, 300000, 300001, 0};
    assert_readings(stepped, true, "5000 5001 5001 5002 5003");
    assert_readings(stepped, false, "5000 5001 5001 5001 5002");
    for (int looks_ahead = 0; looks_ahead < 2; looks_ahead++) {
        assert_readings(ahead, looks_ahead, "5000 5000 5001 5002");
        assert_readings(behind, looks_ahead, "5000 5000 5001");
    }
    assert_readings(silence, true, "5000 300000 300001");
    assert_readings(silence, false, "5000 5000 300001");
}

static void a_live_clock_does_not_follow_a_step_ahead(void **state)
{
    (void)state;
    struct steady_clock clock;
    steady_clock_reset(&clock, 5000 * SECOND);
    assert_in_range(steady_clock_advance(&clock, 9000 * SECOND, 0), 3900 * SECOND, 4000 * SECOND);
    assert_in_range(clock.now, 5000 * SECOND, 5100 * SECOND);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_source_is_prepared_started_and_ended),
        cmocka_unit_test(a_failing_consumer_ends_the_run_and_the_others_are_told),
        cmocka_unit_test(sparing_consumers_the_other_types_changes_nothing),
        cmocka_unit_test(a_transfer_is_given_as_each_consumer_asks),
        IN_SCRATCH(several_recorders_each_save_their_own),
        IN_SCRATCH(a_program_with_its_own_loop_still_records),
        cmocka_unit_test(the_clock_goes_on_after_a_step_back_and_ignores_a_stray_time),
        cmocka_unit_test(a_live_clock_does_not_follow_a_step_ahead),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
