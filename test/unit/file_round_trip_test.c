/* Any snapshot and any event read back exactly, while what other readers see stays within their limits. */
#include "support/scratch.h"
#include "support/transcript.h"

#include <scap/writer.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define NOISE_SIZE ((size_t)256 << 10)

static uint64_t seed;
static char noise[NOISE_SIZE];

static uint64_t any(void)
{
    seed ^= seed << 13;
    seed ^= seed >> 7;
    seed ^= seed << 17;
    return seed;
}

static size_t below(size_t limit)
{
    return (size_t)(any() >> 16) % limit;
}

static bool one_in(size_t chances)
{
    return below(chances) == 0;
}

/* Many members are zero, and those that are not often repeat. */
static void fill(void *item, size_t size)
{
    memset(item, 0, size);
    for (size_t at = 0; at + sizeof(uint32_t) <= size; at += sizeof(uint32_t))
        if (one_in(3))
            memcpy((char *)item + at, noise + below(3), sizeof(uint32_t));
}

static struct scap_bytes any_text(void)
{
    static const size_t sizes[] = {0, 1, 7, 20, 255, 256, 1023, 1024, 4095, 4096, 4097, 70000};
    if (one_in(8))
        return (struct scap_bytes){NULL, 0};
    return (struct scap_bytes){noise + below(2),
                               sizes[below(one_in(3) ? sizeof sizes / sizeof sizes[0] : 4)]};
}

/* Everything goes both to the file and to the transcript that it must give. */
struct trial {
    struct scap_writer *writer;
    const struct scap_snapshot_visitor *file;
    struct transcript expected;
};

#define GIVE(trial, member, item)                                                                            \
    assert_true((trial)->file->member((trial)->file->context, item) &&                                       \
                (trial)->expected.visitor.member(&(trial)->expected, item))

static void give_surroundings(struct trial *trial)
{
    struct scap_machine machine = {"host", (uint32_t)any(), any(), any(), any()};
    if (one_in(2))
        memset(machine.hostname, 'h', sizeof machine.hostname - 1);
    if (!one_in(4))
        GIVE(trial, machine, &machine);
    for (size_t left = below(4); left; left--) {
        struct scap_interface interface = {.name = any_text(), .is_ipv6 = one_in(2), .link_speed = any()};
        fill(interface.address, interface.is_ipv6 ? 16 : 4);
        fill(interface.netmask, interface.is_ipv6 ? 16 : 4);
        fill(interface.broadcast, interface.is_ipv6 ? 16 : 4);
        GIVE(trial, interface, &interface);
    }
    for (size_t left = below(8); left; left--) {
        struct scap_user user = {(uint32_t)any(), (uint32_t)any(), any_text(), any_text(), any_text()};
        struct scap_group group = {(uint32_t)any(), any_text()};
        GIVE(trial, user, &user);
        GIVE(trial, group, &group);
    }
}

static void give_threads(struct trial *trial, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct scap_thread thread;
        fill(&thread, sizeof thread);
        thread.tid = (int64_t)i;
        struct scap_bytes *texts[] = {&thread.comm, &thread.exe,  &thread.exe_path, &thread.cwd,
                                      &thread.root, &thread.args, &thread.env,      &thread.cgroups};
        for (size_t j = 0; j < sizeof texts / sizeof texts[0]; j++)
            *texts[j] = any_text();
        GIVE(trial, thread, &thread);
    }
    for (size_t i = 0; i < 3 * count; i++) {
        struct scap_fd fd;
        fill(&fd, sizeof fd);
        fd.tid = (int64_t)(one_in(4) ? below(count) : i / 3);
        fd.kind = (uint8_t)(one_in(20) ? SCAP_FD_UNKNOWN : SCAP_FD_DIRECTORY + below(SCAP_FD_PIDFD - 1));
        fd.close_on_exec = one_in(2);
        fd.name = any_text();
        fd.raw_name = any_text();
        GIVE(trial, fd, &fd);
    }
}

static void start_section(struct trial *trial, size_t threads)
{
    trial->file = scap_writer_section(trial->writer);
    transcript_section(&trial->expected);
    give_surroundings(trial);
    give_threads(trial, threads);
}

static size_t any_value_size(const struct scap_param_info *param, bool is_wide)
{
    if (one_in(10))
        return 0;
    if (param->size)
        return param->size;
    if (one_in(40))
        return is_wide && one_in(2) ? 100000 : 64700 + below(836);
    return 1 + below(one_in(10) ? 600 : 24);
}

static struct scap_event any_event(unsigned type)
{
    static uint8_t params[SCAP_PARAM_LIMIT * 100004];
    const struct scap_type_info *info = scap_type_info(type);
    size_t counts[] = {info->param_count, info->format_param_count, info->file_param_count,
                       below(info->param_count + 1u)};
    struct scap_event event = {
        .time = any(),
        .tid = (int64_t)below(200) - 1,
        .params = params,
        .type = (uint16_t)type,
        .param_count = (uint16_t)counts[below(4)],
        .cpu = (uint16_t)any(),
        .flags = (uint16_t)(one_in(3)                       ? below(16)
                            : info->flags & SCAP_TYPE_LARGE ? SCAP_EVENT_WIDE
                                                            : 0),
    };
    if (event.param_count && one_in(5))
        event.truncated = 1u << below(event.param_count) % 32;
    bool is_wide = event.flags & SCAP_EVENT_WIDE;
    size_t width = is_wide ? 4 : 2, size = event.param_count * width;
    for (unsigned i = 0; i < event.param_count; i++) {
        size_t length = any_value_size(&info->params[i], is_wide);
        memcpy(params + i * width, &length, width);
        memcpy(params + size, noise + below(1000), length);
        if (i == 0 && length && type >= SCAP_GENERIC_BASE && !one_in(10))
            memcpy(params + size, &(uint16_t){(uint16_t)((type - SCAP_GENERIC_BASE) / 2)}, sizeof(uint16_t));
        size += length;
    }
    event.params_size = (uint32_t)size;
    return event;
}

static void give_events(struct trial *trial, unsigned rounds)
{
    struct scap_error error;
    for (unsigned i = 0; i < rounds * SCAP_TYPE_LIMIT; i++) {
        unsigned type = i % SCAP_TYPE_LIMIT;
        if (!scap_type_info(type) || (type >= SCAP_GENERIC_BASE && !one_in(4)))
            continue;
        struct scap_event event = any_event(type);
        transcript_event(&trial->expected, &event);
        assert_true(scap_writer_event(trial->writer, &event, &error));
        if (one_in(500))
            assert_true(scap_writer_flush(trial->writer, &error));
    }
}

static const char *start_trial(struct trial *trial, uint64_t new_seed, enum scap_compression compression)
{
    seed = new_seed * 0x9E3779B97F4A7C15u;
    for (size_t i = 0; i < NOISE_SIZE; i++)
        noise[i] = (char)('a' + below(8) * below(2));
    const char *path = scratch_path("trial%d.scap", (int)new_seed);
    struct scap_error error;
    trial->writer = scap_writer_open(path, compression, &error);
    assert_non_null(trial->writer);
    transcript_begin(&trial->expected);
    return path;
}

static void end_trial(struct trial *trial, const char *path)
{
    struct scap_error error;
    assert_true(scap_writer_close(trial->writer, &error));
    char *expected = transcript_end(&trial->expected), *actual = transcript_of_file(path);
    assert_same_lines(actual, expected);
    free(expected);
    free(actual);
}

static void everything_reads_back_exactly(void **state)
{
    (void)state;
    for (unsigned round = 0; round < 3; round++) {
        struct trial trial;
        const char *path = start_trial(&trial, 1 + round, (enum scap_compression)round);
        for (unsigned section = 0; section < 3; section++) {
            start_section(&trial, section == 2 ? 0 : 20);
            give_events(&trial, section == 1 ? 0 : round == SCAP_PLAIN ? 6 : 1);
        }
        end_trial(&trial, path);
    }
}

static void a_snapshot_of_many_blocks_reads_back_exactly(void **state)
{
    (void)state;
    struct trial trial;
    const char *path = start_trial(&trial, 4, SCAP_PLAIN);
    start_section(&trial, 1500);
    give_events(&trial, 1);
    end_trial(&trial, path);
}

static uint32_t word_at(const char *at)
{
    uint32_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

/* Checks each block's size, and spoils our signature, so that the file reads as it does for others. */
static void hide_the_extension(const char *path)
{
    size_t size;
    char *data = scratch_read(path, &size);
    for (char *block = data; block < data + size; block += word_at(block + 4)) {
        uint32_t type = word_at(block);
        if (type == 0x80534452)
            block[8] = 'S';
        if (type == 0x216 || type == 0x217)
            assert_true(word_at(block + 4) <= 65544 && word_at(block + (type == 0x216 ? 26 : 30)) < 65000);
    }
    scratch_write_bytes(path, data, size);
    free(data);
}

static bool check_plain_thread(void *context, const struct scap_thread *thread)
{
    ++*(size_t *)context;
    assert_true(thread->comm.size <= 1023 && thread->exe.size <= 1023 && thread->exe_path.size <= 1023);
    assert_true(thread->cwd.size <= 1023 && thread->root.size <= 1023);
    const struct scap_bytes lists[] = {thread->args, thread->env, thread->cgroups};
    for (size_t i = 0; i < sizeof lists / sizeof lists[0]; i++)
        assert_true(lists[i].size < 4096 || (lists[i].size == 4096 && !lists[i].data[4095]));
    assert_int_equal(thread->facts, SCAP_THREAD_HAS_CAPABILITIES | SCAP_THREAD_HAS_EXE_WRITABLE);
    return true;
}

static bool check_plain_fd(void *context, const struct scap_fd *fd)
{
    (void)context;
    assert_true(fd->kind <= SCAP_FD_FILE && fd->name.size <= 1023);
    return true;
}

static void check_plain_event(const struct scap_event *event)
{
    const struct scap_type_info *info = scap_type_info(event->type);
    assert_true(event->type >= SCAP_GENERIC_BASE ? event->type <= SCAP_GENERIC_TYPE(328, 1)
                                                 : info->file_type == event->type);
    assert_true(event->type != SCAP_CLOSE_RANGE_ENTER && event->type != SCAP_KEYCTL_ENTER);
    assert_true(event->param_count <= info->file_param_count);
    for (unsigned i = 0; i < event->param_count; i++) {
        const struct scap_param_info *param = &info->params[i];
        size_t size = scap_event_param(event, i).size;
        assert_true(size || param->type == SCAP_BYTEBUF || param->type == SCAP_SOCKADDR ||
                    param->type == SCAP_SOCKTUPLE);
        assert_true(!param->size || size == param->size);
    }
}

static void other_readers_see_only_what_they_accept(void **state)
{
    (void)state;
    struct trial trial;
    const char *path = start_trial(&trial, 5, SCAP_PLAIN);
    start_section(&trial, 50);
    give_events(&trial, 6);
    end_trial(&trial, path);
    hide_the_extension(path);

    struct scap_error error;
    struct scap *scap = scap_open_file(path, &error);
    struct scap_event event;
    size_t count, threads = 0, events = 0;
    struct scap_snapshot_visitor visitor = {sizeof visitor, &threads, .thread = check_plain_thread,
                                            .fd = check_plain_fd};
    assert_int_equal(scap_next(scap, &event, 1, &count, &error), SCAP_SNAPSHOT);
    assert_true(scap_snapshot(scap, &visitor, &error));
    for (; scap_next(scap, &event, 1, &count, &error) == SCAP_EVENTS; events++)
        check_plain_event(&event);
    assert_int_equal(scap_next(scap, &event, 1, &count, &error), SCAP_END);
    assert_int_equal(threads, 50);
    assert_true(events > 2400);
    scap_close(scap);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(everything_reads_back_exactly),
        cmocka_unit_test(a_snapshot_of_many_blocks_reads_back_exactly),
        cmocka_unit_test(other_readers_see_only_what_they_accept),
    };
    return cmocka_run_group_tests(tests, scratch_create, scratch_remove);
}
