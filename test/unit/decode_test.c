/* Records that a test guest cannot easily be made to produce, and the parameters that no line shows. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <scap/lists.h>
#include <scap/schema.h>

#include <netinet/in.h>
#include <poll.h>
#include <sys/syscall.h>

#include "linux/decode/decode.h"

#define RECORD_LIMIT 65536

static union {
    struct sd_call_record call;
    uint8_t bytes[RECORD_LIMIT];
} record;
static uint8_t room[SCAP_DECODE_ROOM(RECORD_LIMIT)];
static struct scap_event event;

static void start_record(unsigned kind, unsigned number, int64_t result)
{
    record.call = (struct sd_call_record){
        .header = {.size = sizeof record.call, .kind = (uint8_t)kind, .slot = (uint16_t)number},
        .values[SD_RESULT] = (uint64_t)result,
    };
}

static struct sd_item *add_item(unsigned kind, unsigned marks, const void *bytes, size_t size)
{
    struct sd_item *item = (struct sd_item *)(record.bytes + record.call.header.size);
    *item = (struct sd_item){(uint16_t)size, (uint8_t)kind, (uint8_t)marks, (uint32_t)size};
    memcpy(item + 1, bytes, size);
    record.call.header.size += SD_ITEM_SPAN((uint32_t)size);
    return item;
}

#define ADD_TEXT(kind, marks, text) add_item(kind, marks, text, sizeof(text) - 1)
#define ADD_STRUCT(kind, value) add_item(kind, 0, &(value), sizeof(value))

static void decode(void)
{
    assert_true(scap_decode_record(&record.call.header, room, &event));
}

static void assert_bytes(struct scap_bytes value, const char *wanted, size_t size)
{
    assert_int_equal(value.size, size);
    assert_memory_equal(value.data, wanted, size);
}

#define ASSERT_PARAM(index, text) assert_bytes(scap_event_param(&event, index), text, sizeof(text) - 1)

static void decode_fchdir(unsigned marks, const char *names, size_t size)
{
    start_record(SD_RECORD_EXIT, SYS_fchdir, 0);
    add_item(SD_ITEM_PATH, marks, names, size);
    decode();
}

static void test_a_path_is_turned_round(void **state)
{
    (void)state;
    decode_fchdir(0, "c\0bb\0a", 7);
    ASSERT_PARAM(SCAP_FCHDIR_EXIT_kernel_path, "/a/bb/c\0");
    decode_fchdir(0, "", 0);
    ASSERT_PARAM(SCAP_FCHDIR_EXIT_kernel_path, "/\0");
    decode_fchdir(SD_PSEUDO, "[eventfd]", 10);
    ASSERT_PARAM(SCAP_FCHDIR_EXIT_kernel_path, "[eventfd]\0");
}

static void test_a_path_that_is_not_wholly_known_does_not_look_true(void **state)
{
    (void)state;
    decode_fchdir(SD_TRUNCATED, "passwd\0etc", 11);
    ASSERT_PARAM(SCAP_FCHDIR_EXIT_kernel_path, ".../etc/passwd\0");
    assert_int_equal(event.truncated, 1U << SCAP_FCHDIR_EXIT_kernel_path);
    decode_fchdir(SD_UNREADABLE, "", 0);
    assert_int_equal(event.param_count, SCAP_FCHDIR_EXIT_kernel_path);
}

static void test_an_ordinary_open_has_only_the_formats_parameters(void **state)
{
    (void)state;
    struct sd_file file = {.inode = 9, .device = 259 << 20 | 0x123, .mode = 0100644};
    int64_t device;
    start_record(SD_RECORD_EXIT, SYS_openat, 3);
    ADD_TEXT(SD_ITEM_BYTES, 0, "/etc/hosts\0");
    ADD_STRUCT(SD_ITEM_FILE, file);
    ADD_TEXT(SD_ITEM_PATH, 0, "hosts\0etc\0");
    decode();
    assert_int_equal(event.param_count, scap_type_info(SCAP_OPENAT_EXIT)->format_param_count);
    ASSERT_PARAM(SCAP_OPENAT_EXIT_name, "/etc/hosts\0");
    assert_true(scap_event_integer(&event, SCAP_OPENAT_EXIT_dev, &device));
    assert_int_equal(device, 0x110323);
}

static void start_birth(void)
{
    struct sd_process process = {.tid = 8, .pid = 7, .flags = SD_SHARES_MEMORY | SD_IN_PID_NAMESPACE};
    start_record(SD_RECORD_EXIT, SYS_clone, 0);
    ADD_TEXT(SD_ITEM_BYTES, SD_UNREADABLE, ""); /* where a pidfd would be */
    ADD_STRUCT(SD_ITEM_PROCESS, process);
    ADD_TEXT(SD_ITEM_BYTES, 0, "sh\0-c\0");
    for (int i = 0; i < 3; i++)
        ADD_TEXT(SD_ITEM_PATH, 0, "");
    ADD_TEXT(SD_ITEM_CGROUP, 0, "\0b\0a\0");
}

static void test_cgroups_of_either_version(void **state)
{
    (void)state;
    start_birth();
    decode();
    ASSERT_PARAM(SCAP_CLONE_EXIT_cgroups, "cpuset=/a/b\0cpu=/a/b\0cpuacct=/a/b\0io=/a/b\0memory=/a/b\0");
    ADD_TEXT(SD_ITEM_CGROUP, 0, "memory\0docker\0");
    decode();
    ASSERT_PARAM(SCAP_CLONE_EXIT_cgroups, "memory=/docker\0unified=/a/b\0");
}

static void test_a_child_has_the_flags_that_the_kernel_found(void **state)
{
    (void)state;
    int64_t flags;
    start_birth();
    record.call.values[0] = 0x400; /* CLONE_FILES, which the facts deny */
    decode();
    assert_true(scap_event_integer(&event, SCAP_CLONE_EXIT_flags, &flags));
    assert_int_equal(flags, SCAP_CLONE_FLAGS_CLONE_VM | SCAP_CLONE_FLAGS_CLONE_THREAD |
                                SCAP_CLONE_FLAGS_CLONE_CHILD_IN_PIDNS);
}

static void add_message(uint16_t port, int passed_fd)
{
    struct sockaddr_in sender = {AF_INET, htons(port), {htonl(0x0a000001)}, {0}};
    struct sd_file file = {.fd = passed_fd, .inode = 77, .open_flags = 1, .flags = SD_FILE_CLOSE_ON_EXEC};
    ADD_STRUCT(SD_ITEM_BYTES, sender);
    ADD_TEXT(SD_ITEM_BYTES, 0, "");
    ADD_TEXT(SD_ITEM_BYTES, 0, "");
    ADD_STRUCT(SD_ITEM_FILE, file);
    ADD_TEXT(SD_ITEM_PATH, 0, "log\0");
    ADD_TEXT(SD_ITEM_SOCKET, SD_UNREADABLE, "");
}

static void test_each_message_has_its_own_peer_and_descriptors(void **state)
{
    (void)state;
    struct sd_socket socket = {.family = AF_INET, .local_port = 53, .local_address = {10, 0, 0, 2}};
    uint32_t lengths[] = {5, 6};
    start_record(SD_RECORD_EXIT, SYS_recvmmsg, 2);
    ADD_STRUCT(SD_ITEM_SOCKET, socket);
    ADD_STRUCT(SD_ITEM_BYTES, lengths);
    add_message(1, 20);
    add_message(2, 21);
    decode();

    struct scap_bytes messages = scap_event_param(&event, SCAP_RECVMMSG_EXIT_messages);
    struct scap_bytes passed = scap_event_param(&event, SCAP_RECVMMSG_EXIT_passed);
    struct scap_message message;
    struct scap_passed_descriptor descriptor;
    for (int i = 0; i < 2; i++) {
        const char tuple[] = {AF_INET, 10, 0, 0, 1, (char)(i + 1), 0, 10, 0, 0, 2, 53, 0};
        assert_true(scap_next_message(&messages, &message));
        assert_int_equal(message.length, lengths[i]);
        assert_bytes(message.tuple, tuple, sizeof tuple);
        assert_true(scap_next_descriptor(&passed, &descriptor));
        assert_int_equal(descriptor.fd, 20 + i);
        assert_int_equal(descriptor.inode, 77);
        assert_int_equal(descriptor.flags, SCAP_FILE_FLAGS_O_WRONLY | SCAP_FILE_FLAGS_O_CLOEXEC);
        assert_bytes(descriptor.path, "/log", sizeof "/log");
    }
    assert_false(scap_next_message(&messages, &message));
    assert_false(scap_next_descriptor(&passed, &descriptor));
}

static void test_ready_descriptors_past_the_copy_are_marked(void **state)
{
    (void)state;
    struct pollfd list[] = {{4, POLLIN, 0}, {5, POLLOUT, POLLOUT | POLLMSG}};
    start_record(SD_RECORD_EXIT, SYS_ppoll, 2);
    add_item(SD_ITEM_BYTES, SD_TRUNCATED, list, sizeof list);
    decode();
    ASSERT_PARAM(SCAP_PPOLL_EXIT_fds, "\1\0\5\0\0\0\0\0\0\0\4\x80");
    assert_int_equal(event.truncated, 1U << SCAP_PPOLL_EXIT_fds);
}

static void test_a_malformed_record_makes_no_event_or_an_empty_value(void **state)
{
    (void)state;
    start_record(SD_RECORD_KIND_COUNT, SYS_read, 0);
    assert_false(scap_decode_record(&record.call.header, room, &event));
    start_record(SD_RECORD_EXIT, SD_SLOT_COUNT, 0);
    assert_false(scap_decode_record(&record.call.header, room, &event));
    start_record(SD_RECORD_EXIT, SYS_read, 4);
    record.call.header.size -= 8;
    assert_false(scap_decode_record(&record.call.header, room, &event));
    start_record(SD_RECORD_EXIT, SYS_read, 4);
    ADD_TEXT(SD_ITEM_BYTES, 0, "data")->size = 9;
    decode();
    assert_null(scap_event_param(&event, SCAP_READ_EXIT_data).data);
}

static void test_a_call_uses_only_the_arguments_that_its_plan_counts(void **state)
{
    (void)state;
    for (unsigned slot = 0; slot < 2 * SD_SLOT_COUNT; slot++) {
        const struct sd_plan *plan = &scap_plans[slot / 2];
        for (const struct sd_copy *copy = plan->copies[slot % 2];
             copy < plan->copies[slot % 2] + SD_COPY_LIMIT; copy++) {
            assert_true(!copy->value || copy->value < plan->arg_count || copy->value >= SD_RESULT);
            assert_true(!copy->count || copy->count < plan->arg_count || copy->count >= SD_RESULT);
        }
        uint8_t first[1024];
        start_record(slot % 2 ? SD_RECORD_EXIT : SD_RECORD_ENTER, slot / 2, 0);
        decode();
        size_t size = event.params_size;
        assert_in_range(size, 0, sizeof first);
        memcpy(first, event.params, size);
        for (unsigned index = plan->arg_count; index < SD_ARG_COUNT; index++)
            record.call.values[index] = 0x0123456789abcdef;
        decode();
        assert_int_equal(event.params_size, size);
        assert_memory_equal(event.params, first, size);
    }
}

static void test_every_slot_decodes_to_a_live_type(void **state)
{
    (void)state;
    for (unsigned slot = 0; slot < SD_SLOT_COUNT; slot++) {
        for (unsigned kind = SD_RECORD_ENTER; kind <= SD_RECORD_EXIT; kind++) {
            start_record(kind, slot, 0);
            decode();
            const struct scap_type_info *info = scap_type_info(event.type);
            assert_true(info->flags & SCAP_TYPE_LIVE);
            assert_int_equal(scap_type_is_exit(event.type), kind == SD_RECORD_EXIT);
            assert_in_range(event.param_count, info->format_param_count, info->param_count);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_path_is_turned_round),
        cmocka_unit_test(test_a_path_that_is_not_wholly_known_does_not_look_true),
        cmocka_unit_test(test_an_ordinary_open_has_only_the_formats_parameters),
        cmocka_unit_test(test_cgroups_of_either_version),
        cmocka_unit_test(test_a_child_has_the_flags_that_the_kernel_found),
        cmocka_unit_test(test_each_message_has_its_own_peer_and_descriptors),
        cmocka_unit_test(test_ready_descriptors_past_the_copy_are_marked),
        cmocka_unit_test(test_a_malformed_record_makes_no_event_or_an_empty_value),
        cmocka_unit_test(test_a_call_uses_only_the_arguments_that_its_plan_counts),
        cmocka_unit_test(test_every_slot_decodes_to_a_live_type),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
