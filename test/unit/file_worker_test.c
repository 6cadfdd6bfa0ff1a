/* Captures that are big enough to be packed and read ahead on a second thread. */
#include "support/scratch.h"

#include <scap/scap.h>
#include <scap/schema.h>
#include <scap/writer.h>

#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define EVENT_COUNT 120000
#define SECTION_LENGTH 50000
#define GIANT_EVERY 33333
#define GIANT_SIZE 700000

static struct scap_error error;

/* Always the same for a number: reads of noise, some of which need an extension, and a few giants. */
static struct scap_event event_numbered(uint64_t number)
{
    static uint8_t params[sizeof(uint32_t) + GIANT_SIZE];
    struct scap_event event = {.time = number, .tid = 1, .params = params};
    size_t head;
    if (number % GIANT_EVERY == GIANT_EVERY - 1) {
        uint32_t length = GIANT_SIZE;
        head = sizeof length;
        memcpy(params, &length, head);
        event.type = SCAP_CONTAINER_ENTER;
        event.flags = SCAP_EVENT_WIDE;
        event.param_count = 1;
        event.params_size = sizeof params;
    } else {
        uint16_t lengths[] = {sizeof(int64_t), number % 97, sizeof(int64_t)};
        event.type = SCAP_READ_EXIT;
        event.param_count = number % 3 ? 2 : 3;
        event.truncated = number % 5 ? 0 : 2;
        head = event.param_count * sizeof *lengths;
        memcpy(params, lengths, head);
        event.params_size = (uint32_t)head + lengths[0] + lengths[1] + (number % 3 ? 0 : lengths[2]);
    }
    for (size_t i = head; i < event.params_size; i++) {
        number = number * 6364136223846793005U + 1;
        params[i] = (uint8_t)(number >> 56);
    }
    return event;
}

static bool write_events(struct scap_writer *writer, uint64_t from, uint64_t to)
{
    for (uint64_t number = from; number < to; number++) {
        if (number % SECTION_LENGTH == 0)
            scap_writer_section(writer);
        struct scap_event event = event_numbered(number);
        if (!scap_writer_event(writer, &event, &error))
            return false;
    }
    return true;
}

static const char *write_capture(enum scap_compression compression)
{
    const char *path = scratch_path("big");
    struct scap_writer *writer = scap_writer_open(path, compression, &error);
    assert_true(write_events(writer, 0, EVENT_COUNT));
    assert_true(scap_writer_close(writer, &error));
    return path;
}

static bool is_numbered(const struct scap_event *event, uint64_t number)
{
    struct scap_event wanted = event_numbered(number);
    return event->time == number && event->truncated == wanted.truncated &&
           event->params_size == wanted.params_size &&
           !memcmp(event->params, wanted.params, wanted.params_size);
}

/* Reads on from event `*number` until it has passed `to`, or the capture stops. Any wrong event aborts. */
static enum scap_status read_events(struct scap *scap, uint64_t *number, uint64_t to)
{
    enum scap_status status;
    do {
        struct scap_event events[100];
        size_t count;
        status = scap_next(scap, events, 100, &count, &error);
        for (size_t i = 0; i < count; i++)
            if (!is_numbered(&events[i], (*number)++))
                abort();
    } while (status != SCAP_END && status != SCAP_ERROR && *number <= to);
    return status;
}

static uint64_t count_events(const char *path, enum scap_status last)
{
    struct scap *scap = scap_open_file(path, &error);
    uint64_t number = 0;
    assert_int_equal(read_events(scap, &number, UINT64_MAX), last);
    scap_close(scap);
    return number;
}

static void every_event_comes_back_and_a_cut_loses_only_the_rest(void **state)
{
    (void)state;
    for (int compression = SCAP_PLAIN; compression <= SCAP_ZSTD; compression++) {
        const char *path = write_capture((enum scap_compression)compression);
        assert_int_equal(count_events(path, SCAP_END), EVENT_COUNT);
        struct stat status;
        assert_int_equal(stat(path, &status), 0);
        assert_int_equal(truncate(path, status.st_size - 1001), 0);
        assert_in_range(count_events(path, SCAP_ERROR), EVENT_COUNT - 2000, EVENT_COUNT - 1);
        assert_non_null(strstr(error.message, "cut short"));
    }
}

static void a_flush_waits_for_the_compressor(void **state)
{
    (void)state;
    const char *path = scratch_path("flushed");
    struct scap_writer *writer = scap_writer_open(path, SCAP_GZIP, &error);
    assert_true(write_events(writer, 0, EVENT_COUNT));
    uint64_t foreseen = scap_writer_size(writer);
    assert_true(scap_writer_flush(writer, &error));
    assert_in_range(scap_writer_size(writer), foreseen / 100 * 97, foreseen / 100 * 103);
    assert_int_equal(count_events(path, SCAP_ERROR), EVENT_COUNT);
    assert_true(scap_writer_close(writer, &error));
}

static void assert_child_succeeds(pid_t child)
{
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

/* As a program does that becomes a daemon. */
static void the_child_of_a_fork_carries_on(void **state)
{
    (void)state;
    const char *path = scratch_path("forked");
    pid_t child = fork();
    if (child == 0) {
        struct scap_writer *writer = scap_writer_open(path, SCAP_GZIP, &error);
        bool is_well = write_events(writer, 0, EVENT_COUNT * 3 / 4);
        int status = 1;
        if (fork() != 0)
            _exit(!is_well || wait(&status) < 0 || status);
        _exit(!write_events(writer, EVENT_COUNT * 3 / 4, EVENT_COUNT) || !scap_writer_close(writer, &error));
    }
    assert_child_succeeds(child);
    assert_int_equal(count_events(path, SCAP_END), EVENT_COUNT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_event_comes_back_and_a_cut_loses_only_the_rest),
        cmocka_unit_test(a_flush_waits_for_the_compressor),
        cmocka_unit_test(the_child_of_a_fork_carries_on),
    };
    return cmocka_run_group_tests(tests, scratch_create, scratch_remove);
}
