/* From a filter through the plan, the selection and the settings to the driver's own evaluator of gates. */
#include "linux/decode/decode.h"
#include "linux/live/settings.h"
#include "questions/plan/sums.h"
#include "support/host_gate.h"
#include "support/machine.h"
#include "support/planning.h"

#include <errno.h>
#include <fcntl.h>
#include <sinsp/filter.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

#define FILTER_COUNT 300
#define CALLS_PER_FILTER 100
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define PICK(array) (array)[(size_t)random() % COUNT_OF(array)]

enum {
    FILE_FD = HOST_FILE_FD,
    PIPE_FD,
    TCP_FD,
    UDP_FD,
    UNIX_FD,
    CLOSED_FD
};

#define CLASSES                                                                                              \
    {                                                                                                        \
        [FILE_FD] = SD_CLASS_NOT_SOCKET, [PIPE_FD] = SD_CLASS_NOT_SOCKET, [TCP_FD] = SD_CLASS_TCP,           \
        [UDP_FD] = SD_CLASS_OTHER_IP, [UNIX_FD] = SD_CLASS_LOCAL_STREAM                                      \
    }

/* Two pids share a hint, two tids a stash, and some names have stale bytes after their NUL. */
static const struct host_thread threads[] = {
    {200, 200, 0, "nginx", "host", CLASSES},
    {201, 200, 0, "worker\0-process", "host", CLASSES},
    {200 + SD_HINT_COUNT, 200 + SD_HINT_COUNT, 33, "sh\0nx", "c0ffee123456", CLASSES},
    {300, 300, 33, "redis-server", "c0ffee654321", CLASSES},
    {400, 400, 1000, "redis-se\0ver", "host", CLASSES},
    {500, 500, 1000, "fifteen-letters", "c0ffee123456", CLASSES},
};

static const struct scap_fd descriptors[] = {
    {.number = FILE_FD, .kind = SCAP_FD_FILE, .name = {"/data", 5}},
    {.number = PIPE_FD, .kind = SCAP_FD_PIPE},
    {.number = TCP_FD,
     .kind = SCAP_FD_IPV4,
     .protocol = SCAP_PROTOCOL_TCP,
     .source = {{10, 0, 0, 2}, HOST_CLIENT_PORT},
     .destination = {{10, 0, 0, 1}, HOST_SERVER_PORT}},
    {.number = UDP_FD,
     .kind = SCAP_FD_IPV6,
     .protocol = SCAP_PROTOCOL_UDP,
     .destination = {{0xfe, 0x80}, 53}},
    {.number = UNIX_FD, .kind = SCAP_FD_UNIX, .name = {"/socket", 7}},
};

/* The parameters of each call's events. In an exit they follow its result, and %d is the descriptor. */
static const struct kind_of_call {
    unsigned type;
    const char *enter, *result, *exit;
} kinds[] = {
    {SCAP_READ_ENTER, "fd=%d", "res", "data=text|fd=%d"},
    {SCAP_WRITE_ENTER, "fd=%d", "res", "data=text|fd=%d"},
    {SCAP_RECVFROM_ENTER, "fd=%d", "res", "data=text|fd=%d"},
    {SCAP_SENDTO_ENTER, "fd=%d", "res", "data=text|fd=%d"},
    {SCAP_SENDFILE_ENTER, "out_fd=%d|in_fd=3", "res", "out_fd=%d|in_fd=3"},
    {SCAP_LSEEK_ENTER, "fd=%d", "res", "fd=%d"},
    {SCAP_FCNTL_ENTER, "fd=%d", "res", "fd=%d"},
    {SCAP_CLOSE_ENTER, "fd=%d", "res", "fd=%d"},
    {SCAP_DUP2_ENTER, "fd=%d", "res", "oldfd=%d|newfd=3"},
    {SCAP_OPENAT_ENTER, "dirfd=%d|name=/data", "fd", "dirfd=%d|name=/data"},
    {SCAP_MKDIRAT_ENTER, "", "res", "dirfd=%d"},
};

#define IO_KINDS 5       /* the first kinds move bytes */
#define THREAD_CHECKS 17 /* the first checks are of the thread */

static const char *const checks[] = {
    "proc.name=nginx",
    "proc.name=sh",
    "proc.name=redis-se",
    "proc.name in (worker, redis-server)",
    "proc.name!=sh",
    "proc.name=fifteen-letters",
    "proc.name!=fifteen-letters-and-more",
    "proc.pid=200",
    "proc.pid in (1224, 300)",
    "proc.pid!=200",
    "thread.tid=201",
    "thread.tid!=300",
    "user.uid=33",
    "user.uid!=0",
    "container.id=c0ffee123456",
    "container.id=host",
    "container.id!=host",
    "evt.failed=true",
    "evt.failed=false",
    "evt.res=EAGAIN",
    "evt.res!=SUCCESS",
    "evt.rawres>0",
    "evt.rawres<=0",
    "evt.rawres>=-11",
    "fd.type=file",
    "fd.type=ipv6",
    "fd.type in (pipe, unix)",
    "fd.typechar=4",
    "fd.l4proto=udp",
    "fd.l4proto!=tcp",
    "fd.sockfamily=unix",
    "fd.port=80",
    "fd.port=53",
    "fd.port!=81",
    "fd.cport=4000",
    "fd.sport in (4000, 443)",
    "fd.proto=https",
    "fd.ip=10.0.0.1",
    "evt.type=close",
    "evt.type in (read, sendto, dup2)",
    "evt.type!=write",
    "evt.dir=<",
    "evt.is_io=true",
    "fd.name contains data",
    "evt.buffer contains x",
    "proc.name contains e",
    "fd.num>4",
    "evt.latency>1000000",
    "evt.latency>=2000000",
    "evt.latency.s>0",
    "evt.latency<1000000",
};

static struct sd_settings settings;

/* Uses the two banks in turn, as a live capture does. */
static void select_for_questions(const struct questions *questions)
{
    static unsigned bank;
    settings.own_pid = SD_NO_PID;
    settings_set_copy_plans(&settings);
    settings_select(&settings, selection_for(script_handle(machine), questions), bank ^= 1);
}

static void select_for(const char *filter, const char *format)
{
    select_for_questions(&(struct questions){.readers = {{filter, format, false}}});
}

/* Gives userspace the same threads and descriptors that the probes see. */
static void load_threads(void)
{
    static char cgroups[COUNT_OF(threads)][96];
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        const struct host_thread *thread = &threads[i];
        int size = snprintf(cgroups[i], sizeof cgroups[i], "memory=/docker/%s%052d", thread->container, 0);
        script_thread(
            machine, &(struct scap_thread){
                         .tid = thread->tid,
                         .pid = thread->pid,
                         .vtid = thread->tid,
                         .vpid = thread->pid,
                         .uid = thread->uid,
                         .comm = {thread->name, strlen(thread->name)},
                         .cgroups = {cgroups[i], strcmp(thread->container, "host") == 0 ? 0 : (size_t)size}});
        for (size_t at = 0; at < COUNT_OF(descriptors) && thread->tid == thread->pid; at++) {
            struct scap_fd fd = descriptors[at];
            fd.tid = thread->tid;
            script_fd(machine, &fd);
        }
    }
    script_load(machine);
}

static void write_filter(struct sinsp_text *text, unsigned depth)
{
    static const char *const joints[] = {" and ", " and ", " or ", " or ", " and not ", " or not "};
    if (depth == 0) {
        sinsp_text_printf(text, "%s", PICK(checks));
        return;
    }
    sinsp_text_printf(text, "(");
    write_filter(text, depth - 1);
    sinsp_text_printf(text, "%s", PICK(joints));
    write_filter(text, (unsigned)random() % depth);
    sinsp_text_printf(text, ")");
}

/* The first slot from `start` on, by whichever ABI, that is a call of this type. */
static unsigned slot_of(unsigned type, unsigned start)
{
    unsigned slot = start;
    while (scap_plans[slot].type != type)
        slot = (slot + 1) % SD_SLOT_COUNT;
    return slot;
}

static struct host_call random_call(unsigned type)
{
    static const int64_t results[] = {FILE_FD, FILE_FD, -EAGAIN, -EIO};
    struct host_call call = {&PICK(threads),
                             slot_of(type, (unsigned)random() % SD_SLOT_COUNT),
                             {FILE_FD + (uint64_t)random() % (CLOSED_FD + 1 - FILE_FD), FILE_FD},
                             PICK(results)};
    call.arguments[4] = (uint64_t)random() % 2; /* the address of a sendto or a recvfrom */
    return call;
}

#pragma GCC diagnostic ignored "-Wformat-nonliteral"
static struct sinsp_event *event_of(const struct kind_of_call *kind, const struct host_call *call,
                                    bool is_exit)
{
    char params[64];
    snprintf(params, sizeof params, is_exit ? kind->exit : kind->enter, (int)call->arguments[0]);
    if (!is_exit)
        return script_event(machine, call->thread->tid, kind->type, "%s", params);
    return script_event(machine, call->thread->tid, kind->type + 1, "%s=%d|%s", kind->result,
                        (int)call->result, params);
}

struct tally {
    unsigned matched, unmatched, rejected;
};

static void try_random_call(struct sinsp_filter *filter, const char *text, struct tally *tally)
{
    const struct kind_of_call *kind = &PICK(kinds);
    struct host_call call = random_call(kind->type);
    struct host_thread after = *call.thread;
    for (int is_exit = 0; is_exit < 2; is_exit++) {
        static const uint64_t waits[] = {0, 2000000 - SCRIPT_STEP, SCAP_NS_PER_SECOND};
        uint64_t wait = PICK(waits);
        script_wait(machine, wait);
        host_time += wait + SCRIPT_STEP;
        struct sinsp_event *event = event_of(kind, &call, is_exit);
        enum host_verdict verdict = host_gate(&settings, &call, is_exit);
        bool has_data = is_exit && strstr(kind->exit, "data=");
        if (!sinsp_filter_matches(filter, event)) {
            tally->unmatched++;
            tally->rejected += verdict == REJECTED;
        } else if (verdict < (has_data ? RECORDED_WITH_PAYLOAD : RECORDED)) {
            fail_msg(
                "%s matches, but slot %u gives only %d for %s", text, call.slot, verdict,
                shown(script_handle(machine), event, "%thread.tid %evt.dir %evt.type %evt.args %fd.num"));
        } else {
            tally->matched++;
        }
        if (kind->type == SCAP_CLOSE_ENTER) { /* by its exit, the number may be open again as anything */
            after.classes[call.arguments[0]] = (uint8_t)(1U << random() % 5);
            call.thread = &after;
        }
    }
    if (kind->type == SCAP_CLOSE_ENTER || kind->type == SCAP_DUP2_ENTER || kind->type == SCAP_OPENAT_ENTER)
        load_threads();
}

static void whatever_a_filter_matches_the_gate_passes(void **state)
{
    (void)state;
    const char *seed = getenv("SYSDRILL_TEST_SEED");
    srandom(seed ? (unsigned)strtoul(seed, NULL, 0) : 1);
    load_threads();
    struct tally tally = {0};
    for (unsigned round = 0; round < FILTER_COUNT; round++) {
        struct sinsp_text text = {0};
        write_filter(&text, round % 5);
        sinsp_text_append(&text, "", 1);
        select_for(text.data, "%evt.buffer");
        struct sinsp_filter *filter = sinsp_filter_new(script_handle(machine), text.data, NULL);
        for (unsigned i = 0; i < CALLS_PER_FILTER; i++)
            try_random_call(filter, text.data, &tally);
        sinsp_filter_free(filter);
        sinsp_text_free(&text);
    }
    assert_in_range(tally.matched, tally.unmatched / 4, tally.unmatched * 4);
    assert_in_range(tally.rejected, tally.unmatched / 2, tally.unmatched);
}

/* What a top table would add up for the event, over its sides. */
static uint64_t bytes_under(struct sinsp_filter *filter, struct sinsp_event *event)
{
    struct sinsp_field *amount = sinsp_field(script_handle(machine), "evt.io_bytes", NULL);
    unsigned sides = sinsp_event_sides(event);
    uint64_t total = 0;
    for (unsigned side = 0; side < sides; side++) {
        struct sinsp_value value;
        sinsp_event_view(event, sides == 1 ? SINSP_SIDE_USUAL : side ? SINSP_SIDE_WRITE : SINSP_SIDE_READ);
        if (sinsp_filter_matches(filter, event) && sinsp_field_value(amount, event, &value))
            total += (uint64_t)value.number;
    }
    sinsp_event_view(event, SINSP_SIDE_USUAL);
    return total;
}

static void a_sum_gets_what_userspace_would_add_up(void **state)
{
    (void)state;
    load_threads();
    unsigned counted = 0, left_out = 0;
    for (unsigned round = 0; round < FILTER_COUNT / 5; round++) {
        bool of_files = round % 2;
        char text[256];
        snprintf(text, sizeof text, "evt.is_io=true and evt.dir=< and %s and (%s %s %s)",
                 of_files ? "fd.type=file" : "fd.type in (ipv4, ipv6)", checks[random() % THREAD_CHECKS],
                 random() % 2 ? "or" : "and not", checks[random() % THREAD_CHECKS]);
        select_for_questions(&(struct questions){.readers = {{text, NULL, false}}, .adds_up = true});
        struct sinsp_filter *filter = sinsp_filter_new(script_handle(machine), text, NULL);
        for (unsigned i = 0; i < CALLS_PER_FILTER; i++) {
            const struct kind_of_call *kind = &kinds[random() % IO_KINDS];
            struct host_call call = random_call(kind->type);
            if (call.arguments[0] == CLOSED_FD)
                call.result = -EBADF;
            struct sinsp_event *event = event_of(kind, &call, true);
            assert_in_set(host_gate(&settings, &call, true), ((LargestIntegralType[]){REJECTED, SUMMED}), 2);
            uint64_t added = of_files ? host_file_bytes : host_network_bytes;
            uint64_t kept = kernel_sum_passes(filter_expr(filter), event) ? added : 0;
            if (kept != bytes_under(filter, event))
                fail_msg("%s: slot %u adds %u for descriptor %u", text, call.slot, (unsigned)kept,
                         (unsigned)call.arguments[0]);
            counted += kept != 0;
            left_out += !kernel_sum_passes(filter_expr(filter), event) && !added;
        }
        sinsp_filter_free(filter);
    }
    assert_true(counted > CALLS_PER_FILTER && left_out > CALLS_PER_FILTER);
}

/* Makes the call by each of its numbers in each ABI, and expects the same of every exit. */
static void expect(enum host_verdict verdict, unsigned type, struct host_call call)
{
    for (call.slot = 0; call.slot < SD_SLOT_COUNT; call.slot++) {
        if (scap_plans[call.slot].type != type)
            continue;
        host_gate(&settings, &call, false);
        if (host_gate(&settings, &call, true) != verdict)
            fail_msg("slot %u should give %d for %s", call.slot, verdict, call.thread->name);
    }
}

#define CALL(thread_index, result, ...) ((struct host_call){&threads[thread_index], 0, {__VA_ARGS__}, result})

static void each_test_of_a_thread_rejects_the_others(void **state)
{
    (void)state;
    static const char *const filters[COUNT_OF(threads)] = {
        "proc.pid=200 and thread.tid!=201", "proc.name=worker",   "proc.pid=1224",
        "container.id=c0ffee654321",        "proc.name=redis-se", "user.uid=1000 and container.id!=host"};
    for (size_t chosen = 0; chosen < COUNT_OF(threads); chosen++) {
        select_for(filters[chosen], NULL);
        for (size_t i = 0; i < COUNT_OF(threads); i++)
            expect(i == chosen ? RECORDED : REJECTED, SCAP_READ_ENTER, CALL(i, 0, FILE_FD));
    }
}

static void outcomes_and_classes_are_tested_by_every_abi(void **state)
{
    (void)state;
    select_for("evt.type=read and fd.l4proto=tcp and evt.failed=true", "%evt.buffer");
    expect(RECORDED_WITH_PAYLOAD, SCAP_READ_ENTER, CALL(0, -EAGAIN, TCP_FD));
    expect(RECORDED_WITH_PAYLOAD, SCAP_READ_ENTER, CALL(0, -EBADF, CLOSED_FD));
    expect(REJECTED, SCAP_READ_ENTER, CALL(0, 1, TCP_FD));
    expect(REJECTED, SCAP_READ_ENTER, CALL(0, -EAGAIN, UDP_FD));
    expect(RECORDED, SCAP_CLOSE_ENTER, CALL(0, 0, TCP_FD));
    expect(REJECTED, SCAP_CLOSE_ENTER, CALL(0, 0, FILE_FD));
}

static void only_a_tcp_socket_is_judged_by_its_ports(void **state)
{
    (void)state;
    select_for("evt.type=read and fd.port=443 or evt.type=write and fd.sport in (80, 443)", NULL);
    expect(REJECTED, SCAP_READ_ENTER, CALL(0, 1, TCP_FD));
    expect(RECORDED, SCAP_READ_ENTER, CALL(0, 1, UDP_FD));
    expect(RECORDED, SCAP_WRITE_ENTER, CALL(0, 1, TCP_FD));
    expect(RECORDED, SCAP_CLOSE_ENTER, CALL(0, 0, TCP_FD));
}

static void state_takes_only_the_calls_that_can_change_a_descriptor(void **state)
{
    (void)state;
    select_for("evt.type=lseek", "%fd.name");
    expect(RECORDED, SCAP_FCNTL_ENTER, CALL(0, 9, FILE_FD, F_DUPFD_CLOEXEC));
    expect(REJECTED, SCAP_FCNTL_ENTER, CALL(0, 0, FILE_FD, F_GETFL));
    expect(RECORDED, SCAP_SENDTO_ENTER, CALL(0, 1, UDP_FD, 0, 0, 0, 0x2000));
    expect(REJECTED, SCAP_SENDTO_ENTER, CALL(0, 1, UDP_FD));
    expect(REJECTED, SCAP_SENDTO_ENTER, CALL(0, 1, TCP_FD, 0, 0, 0, 0x2000));
    expect(RECORDED, SCAP_SENDTO_ENTER, CALL(0, 1, TCP_FD, 0, 0, MSG_FASTOPEN, 0x2000));
}

static void the_exit_of_a_close_has_the_class_that_its_enter_saw(void **state)
{
    (void)state;
    select_for("evt.type=close and fd.type=ipv4", NULL);
    struct host_thread thread = threads[0];
    struct host_call call = {&thread, slot_of(SCAP_CLOSE_ENTER, 0), {TCP_FD}, 0};
    host_gate(&settings, &call, false);
    thread.classes[TCP_FD] = SD_CLASS_NOT_SOCKET;
    assert_int_equal(host_gate(&settings, &call, true), RECORDED);
    host_gate(&settings, &call, false);
    thread.classes[TCP_FD] = 0;
    assert_int_equal(host_gate(&settings, &call, true), REJECTED);
}

static void a_close_whose_stash_was_overwritten_passes(void **state)
{
    (void)state;
    select_for("evt.type=close and fd.type=ipv4", NULL);
    struct host_call first = CALL(0, 0, TCP_FD), second = CALL(2, 0, FILE_FD);
    first.slot = second.slot = slot_of(SCAP_CLOSE_ENTER, 0);
    assert_int_equal(first.thread->tid % SD_STASH_COUNT, second.thread->tid % SD_STASH_COUNT);
    host_gate(&settings, &first, false);
    host_gate(&settings, &second, false);
    assert_int_equal(host_gate(&settings, &first, true), RECORDED);
    assert_int_equal(host_gate(&settings, &second, true), REJECTED);
}

static void only_a_slow_call_is_recorded_and_its_enter_comes_late(void **state)
{
    (void)state;
    select_for("evt.latency>=1000", NULL);
    memset(settings.stopwatches, 0, sizeof settings.stopwatches);
    struct host_call call = CALL(0, 0, FILE_FD);
    for (unsigned round = 0; round < 3 * SD_ABI_COUNT; round++) {
        bool is_slow = round % 3 == 0;
        call.slot = slot_of(SCAP_READ_ENTER, SD_SLOT(round / 3, 0));
        assert_int_equal(host_gate(&settings, &call, false), REJECTED);
        host_time += is_slow ? 1000 : 999;
        assert_int_equal(host_gate(&settings, &call, true), is_slow ? RECORDED : REJECTED);
        assert_int_equal(host_wrote_late_enter, is_slow);
    }
    struct host_thread rival = threads[0];
    rival.tid += SD_STOPWATCH_COUNT;
    call.thread = &rival;
    assert_int_equal(host_gate(&settings, &call, false), RECORDED);
    assert_int_equal(host_gate(&settings, &call, true), RECORDED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MACHINE_TEST(whatever_a_filter_matches_the_gate_passes),
        MACHINE_TEST(a_sum_gets_what_userspace_would_add_up),
        MACHINE_TEST(each_test_of_a_thread_rejects_the_others),
        MACHINE_TEST(outcomes_and_classes_are_tested_by_every_abi),
        MACHINE_TEST(only_a_tcp_socket_is_judged_by_its_ports),
        MACHINE_TEST(state_takes_only_the_calls_that_can_change_a_descriptor),
        MACHINE_TEST(the_exit_of_a_close_has_the_class_that_its_enter_saw),
        MACHINE_TEST(only_a_slow_call_is_recorded_and_its_enter_comes_late),
        MACHINE_TEST(a_close_whose_stash_was_overwritten_passes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
