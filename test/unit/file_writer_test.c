/* What the writer adds for other readers, and what is left on disk when things go wrong. */
#include "support/scratch.h"
#include "support/transcript.h"

#include <scap/writer.h>

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static struct scap_error error;

/* An event with up to two 64-bit parameters, until the next call. */
static const struct scap_event *event_of(unsigned type, int64_t tid, unsigned count, int64_t first,
                                         int64_t second)
{
    static uint8_t params[2 * (sizeof(uint16_t) + sizeof(int64_t))];
    static struct scap_event event;
    const uint16_t lengths[] = {8, 8};
    const int64_t values[] = {first, second};
    memcpy(params, lengths, count * sizeof lengths[0]);
    memcpy(params + count * sizeof lengths[0], values, count * sizeof values[0]);
    event = (struct scap_event){.tid = tid,
                                .params = params,
                                .params_size = 10 * count,
                                .type = (uint16_t)type,
                                .param_count = (uint16_t)count};
    return &event;
}

static const struct scap_event *close_exit(int64_t fd)
{
    return event_of(SCAP_CLOSE_EXIT, 1, 2, 0, fd);
}

static struct scap_writer *start(const char *path, enum scap_compression compression)
{
    struct scap_writer *writer = scap_writer_open(path, compression, &error);
    assert_non_null(writer);
    scap_writer_section(writer);
    return writer;
}

static void assert_reads_as(const char *path, const char *expected)
{
    char *text = transcript_of_file(path);
    assert_same_lines(text, expected);
    free(text);
}

/* With our signature spoilt, the file reads as it does for others. */
static void assert_others_read(const char *path, const char *expected)
{
    size_t size;
    char *data = scratch_read(path, &size);
    *(char *)memmem(data, size, "sysdrill", 8) = 'S';
    scratch_write_bytes(path, data, size);
    free(data);
    char *text = transcript_of_file(path);
    assert_has_text(text, expected);
    free(text);
}

static void files_are_their_owners_alone(void **state)
{
    (void)state;
    const char *fresh = scratch_path("fresh"), *old = scratch_path("old");
    scratch_write(old, "%5000s", "");
    assert_int_equal(chmod(old, 0666), 0);
    mode_t mask = umask(0);
    for (int i = 0; i < 2; i++) {
        struct scap_writer *writer = start(i ? old : fresh, SCAP_PLAIN);
        struct stat status;
        assert_int_equal(stat(i ? old : fresh, &status), 0);
        assert_int_equal(status.st_mode & 07777, 0600);
        assert_int_equal(status.st_size, 0);
        assert_true(scap_writer_close(writer, &error));
    }
    umask(mask);
}

static void a_file_with_no_events_has_one_for_others(void **state)
{
    (void)state;
    const char *path = scratch_path("empty");
    assert_true(scap_writer_close(scap_writer_open(path, SCAP_PLAIN, &error), &error));
    assert_reads_as(path, "section\n");
    assert_others_read(path, "tid=-1 flags=1 id='sysdrill%00'");
}

static void enters_are_invented_only_where_they_belong(void **state)
{
    (void)state;
    const char *path = scratch_path("invented");
    struct scap_writer *writer = start(path, SCAP_PLAIN);
    assert_true(scap_writer_invent_enter(writer, close_exit(7), &error));
    assert_true(scap_writer_invent_enter(writer, event_of(SCAP_CLOSE_EXIT, 2, 1, 0, 0), &error));
    assert_true(scap_writer_invent_enter(writer, event_of(SCAP_DUP2_EXIT, 3, 2, 9, 4), &error));
    assert_true(scap_writer_invent_enter(writer, event_of(SCAP_CLONE_EXIT, 4, 1, 5, 0), &error));
    assert_true(scap_writer_invent_enter(writer, event_of(SCAP_CLONE_EXIT, 5, 1, 0, 0), &error));
    assert_true(scap_writer_invent_enter(writer, event_of(SCAP_CLOSE_RANGE_EXIT, 6, 1, 0, 0), &error));
    assert_true(scap_writer_invent_enter(writer, event_of(SCAP_DROP_EXIT, 7, 0, 0, 0), &error));
    assert_true(scap_writer_close(writer, &error));
    assert_reads_as(path, "section\n"
                          "close type=4 tid=1 flags=2 fd=7\n"
                          "close type=4 tid=2 flags=2 fd=''\n"
                          "dup2 type=362 tid=3 flags=2 fd=4\n"
                          "clone type=222 tid=4 flags=2\n");
    assert_others_read(path, "close type=4 tid=2 flags=1 fd=-1\ndup type=124 tid=3 flags=1 fd=4\n");
}

static void an_exec_by_another_thread_gets_an_enter_under_the_leader(void **state)
{
    (void)state;
    const char *path = scratch_path("exec");
    struct scap_writer *writer = start(path, SCAP_PLAIN);
    assert_true(scap_writer_event(writer, event_of(SCAP_EXECVE_ENTER, 10, 0, 0, 0), &error));
    assert_true(scap_writer_event(writer, event_of(SCAP_EXECVE_EXIT, 10, 1, 0, 0), &error));
    assert_true(scap_writer_event(writer, event_of(SCAP_EXECVE_ENTER, 11, 0, 0, 0), &error));
    assert_true(scap_writer_event(writer, event_of(SCAP_EXECVE_EXIT, 10, 1, 0, 0), &error));
    assert_true(scap_writer_close(writer, &error));
#define FIRST_THREE "section\nexecve type=292 tid=10\nexecve type=293 tid=10 res=0\nexecve type=292 tid=11\n"
    assert_reads_as(path, FIRST_THREE "execve type=293 tid=10 res=0\n");
    assert_others_read(path, FIRST_THREE
                       "execve type=292 tid=10 flags=1 filename='%00'\nexecve type=293 tid=10 res=0\n");
}

static void a_bad_event_is_refused_and_spoils_nothing(void **state)
{
    (void)state;
    const char *path = scratch_path("refused");
    struct scap_writer *writer = scap_writer_open(path, SCAP_PLAIN, &error);
    assert_false(scap_writer_event(writer, close_exit(1), &error));
    assert_has_text(error.message, "before the first section");
    scap_writer_section(writer);
    assert_false(scap_writer_event(writer, event_of(510, 1, 0, 0, 0), &error));

    uint32_t size = 16 << 20;
    uint8_t *params = calloc(1, sizeof size + size);
    memcpy(params, &size, sizeof size);
    struct scap_event huge = {.params = params,
                              .params_size = 4 + size,
                              .type = SCAP_CONTAINER_ENTER,
                              .param_count = 1,
                              .flags = SCAP_EVENT_WIDE};
    assert_false(scap_writer_event(writer, &huge, &error));
    assert_has_text(error.message, "the limit is 16 MiB");
    free(params);
    assert_true(scap_writer_event(writer, close_exit(2), &error));
    assert_true(scap_writer_close(writer, &error));
    assert_reads_as(path, "section\nclose type=5 tid=1 res=0 fd=2\n");
}

/* Checks that the events count up from 0, and gives how many there are. */
static int64_t count_closes(const char *path, enum scap_status *last)
{
    struct scap *scap = scap_open_file(path, &error);
    assert_non_null(scap);
    int64_t total = 0;
    do {
        struct scap_event events[64];
        size_t count;
        *last = scap_next(scap, events, 64, &count, &error);
        for (size_t i = 0; i < count; i++, total++) {
            int64_t fd;
            if (!scap_event_integer(&events[i], SCAP_CLOSE_EXIT_fd, &fd) || fd != total)
                fail();
        }
    } while (*last != SCAP_END && *last != SCAP_ERROR);
    scap_close(scap);
    return total;
}

static void what_was_flushed_survives_a_kill(void **state)
{
    (void)state;
    const char *path = scratch_path("killed");
    for (int compression = SCAP_PLAIN; compression <= SCAP_ZSTD; compression++) {
        pid_t child = fork();
        if (child == 0) {
            struct scap_writer *writer = start(path, (enum scap_compression)compression);
            for (int fd = 0; fd < 10100; fd++)
                if (!scap_writer_event(writer, close_exit(fd), &error) ||
                    (fd == 9999 && !scap_writer_flush(writer, &error)))
                    _exit(1);
            raise(SIGKILL);
        }
        int status;
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_true(WIFSIGNALED(status));
        enum scap_status last;
        assert_int_equal(count_closes(path, &last), 10000);
        assert_int_equal(last, compression == SCAP_PLAIN ? SCAP_END : SCAP_ERROR);
    }
}

static void what_fitted_survives_a_full_disk(void **state)
{
    (void)state;
    const char *path = scratch_path("full");
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    for (int compression = SCAP_PLAIN; compression <= SCAP_ZSTD; compression++) {
        struct scap_writer *writer = start(path, (enum scap_compression)compression);
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){100001, usual.rlim_max});
        for (int fd = 0; scap_writer_event(writer, close_exit(fd), &error);)
            fd++;
        int cause = errno;
        setrlimit(RLIMIT_FSIZE, &usual);
        assert_int_equal(cause, EFBIG);
        assert_has_text(error.message, "full: File too large");
        assert_false(scap_writer_event(writer, close_exit(0), &error));
        assert_false(scap_writer_close(writer, &error));

        enum scap_status last;
        assert_true(count_closes(path, &last) >= (100001 - 76) / 60);
        assert_int_equal(last, compression == SCAP_PLAIN ? SCAP_END : SCAP_ERROR);
    }
}

static void the_size_is_that_of_the_file(void **state)
{
    (void)state;
    const char *path = scratch_path("size");
    for (int compression = SCAP_PLAIN; compression <= SCAP_ZSTD; compression++) {
        struct scap_writer *writer = start(path, (enum scap_compression)compression);
        for (int fd = 0; fd < 5000; fd++)
            assert_true(scap_writer_event(writer, close_exit(fd), &error));
        uint64_t foreseen = scap_writer_size(writer);
        assert_true(scap_writer_flush(writer, &error));
        struct stat status;
        assert_int_equal(stat(path, &status), 0);
        assert_int_equal(scap_writer_size(writer), status.st_size);
        assert_in_range(foreseen, status.st_size * 9 / 10, status.st_size * 11 / 10);
        assert_true(scap_writer_close(writer, &error));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_are_their_owners_alone),
        cmocka_unit_test(a_file_with_no_events_has_one_for_others),
        cmocka_unit_test(enters_are_invented_only_where_they_belong),
        cmocka_unit_test(an_exec_by_another_thread_gets_an_enter_under_the_leader),
        cmocka_unit_test(a_bad_event_is_refused_and_spoils_nothing),
        cmocka_unit_test(what_was_flushed_survives_a_kill),
        cmocka_unit_test(what_fitted_survives_a_full_disk),
        cmocka_unit_test(the_size_is_that_of_the_file),
    };
    return cmocka_run_group_tests(tests, scratch_create, scratch_remove);
}
