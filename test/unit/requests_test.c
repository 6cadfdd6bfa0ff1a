/*
 * Real exchanges of every protocol, cut at random. Each byte of a connection has its place for a time, and
 * the reference is what the tracker makes of them one by one, which says exactly where each request and reply
 * lies.
 */
#include "support/dice.h"
#include "support/script.h"
#include "support/talk.h"

#include <sinsp/format.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#define FIXTURE "test/fixtures/requests-0.2.scap.zst"
#define CONNECTION_LIMIT 128
#define REPORT_LIMIT 256
#define ROUNDS 12
#define EOF_SIZE 9

struct report {
    char proto[16], method[32], target[1100], status[32];
    int64_t start, answer, end; /* places; -1 if unknown */
    int64_t request_bytes, reply_bytes;
    bool is_matched;
};

struct reports {
    struct report items[REPORT_LIMIT];
    size_t count;
};

struct connection {
    uint64_t serial;
    bool is_datagram;
    struct sinsp_text bytes;
    struct sinsp_text marks; /* one for each byte */
    struct reports *reference;
};

enum mark {
    IS_READ = 1 << 0,
    STARTS_CALL = 1 << 1,
};

/* What a capture does to the calls. */
struct damage {
    size_t split_chance, snap_length, loss_chance; /* 0 for none */
    size_t first_place;
};

static struct connection connections[CONNECTION_LIMIT];
static size_t connection_count;

static void copy_text(char *room, size_t size, struct sinsp_event *event, unsigned name)
{
    struct scap_bytes text = event_named_text(event, name);
    snprintf(room, size, "%.*s", (int)text.size, text.size ? text.data : "");
}

static int64_t number_of(struct sinsp_event *event, unsigned name, int64_t offset)
{
    int64_t number;
    return event_named_integer(event, name, &number) ? number + offset : -1;
}

static void note_report(void *context, struct sinsp_event *event)
{
    struct reports *reports = context;
    if (event->raw->type != SCAP_REQUEST_ENTER)
        return;
    assert_true(reports->count < REPORT_LIMIT);
    struct report *report = &reports->items[reports->count++];
    *report = (struct report){.start = number_of(event, SCAP_P_start, -(int64_t)SCRIPT_START)};
    copy_text(report->proto, sizeof report->proto, event, SCAP_P_proto);
    copy_text(report->method, sizeof report->method, event, SCAP_P_method);
    copy_text(report->target, sizeof report->target, event, SCAP_P_target);
    copy_text(report->status, sizeof report->status, event, SCAP_P_status);
    report->answer = number_of(event, SCAP_P_wait, report->start);
    report->end = number_of(event, SCAP_P_duration, report->start);
    report->request_bytes = number_of(event, SCAP_P_request_bytes, 0);
    report->reply_bytes = number_of(event, SCAP_P_reply_bytes, 0);
}

/* `calls` gets, for each place, the one at which its read or write starts. */
static void replay(const struct connection *connection, struct damage damage, struct reports *reports,
                   int64_t *calls)
{
    reports->count = 0;
    struct talk *talk = talk_new(connection->is_datagram ? TALK_IN_DATAGRAMS : TALK_AS_CLIENT,
                                 damage.first_place > 0, note_report, reports);
    const char *marks = connection->marks.data;
    for (size_t first = 0, end; first < connection->bytes.size; first = end) {
        end = first;
        do
            calls[end++] = (int64_t)first;
        while (end < connection->bytes.size && !(marks[end] & STARTS_CALL) &&
               (connection->is_datagram || !damage.split_chance || !dice_one_in(damage.split_chance)));
        size_t size = end - first,
               kept = damage.snap_length && damage.snap_length < size ? damage.snap_length : size;
        if (damage.loss_chance && dice_one_in(damage.loss_chance))
            talk_lose_events(talk);
        else if (first >= damage.first_place)
            talk_move(talk, marks[first] & IS_READ, (struct scap_bytes){connection->bytes.data + first, kept},
                      size, first);
    }
    assert_true(talk_end(talk));
}

static void add_call(struct sinsp_event *event, struct scap_bytes data)
{
    struct connection *connection = connections;
    while (connection < connections + connection_count && connection->serial != event->fd->serial)
        connection++;
    if (connection == connections + connection_count) {
        assert_true(connection_count++ < CONNECTION_LIMIT);
        *connection = (struct connection){.serial = event->fd->serial,
                                          .is_datagram = event->fd->protocol == SCAP_PROTOCOL_UDP};
    }
    sinsp_text_append(&connection->bytes, data.data, data.size);
    for (size_t i = 0; i < data.size; i++) {
        char mark = (char)((event->info->flags & SCAP_TYPE_READS_FD ? IS_READ : 0) | (i ? 0 : STARTS_CALL));
        sinsp_text_append(&connection->marks, &mark, 1);
    }
}

static int load_connections(void **state)
{
    (void)state;
    struct sinsp *sinsp = sinsp_new(NULL, NULL);
    assert_true(sinsp_open_file(sinsp, FIXTURE, NULL) && sinsp_start(sinsp, NULL));
    for (struct sinsp_event *event; sinsp_next(sinsp, &event, NULL) == SCAP_EVENTS;) {
        uint64_t size;
        if (event_io_bytes(event, &size) && size && event_fd(event))
            add_call(event, event_named_param(event, SCAP_P_data));
    }
    sinsp_free(sinsp);
    for (struct connection *each = connections; each < connections + connection_count; each++) {
        int64_t *calls = calloc(each->bytes.size, sizeof *calls);
        each->reference = calloc(1, sizeof *each->reference);
        replay(each, (struct damage){.split_chance = 1}, each->reference, calls);
        free(calls);
    }
    return 0;
}

static int free_connections(void **state)
{
    (void)state;
    for (struct connection *each = connections; each < connections + connection_count; each++) {
        sinsp_text_free(&each->bytes);
        sinsp_text_free(&each->marks);
        free(each->reference);
    }
    return 0;
}

static bool is_same(const struct report *got, const struct report *real, const int64_t *calls)
{
    return got->start == calls[real->start] && got->answer == calls[real->answer] &&
           got->end == calls[real->end] && !strcmp(got->method, real->method) &&
           !strcmp(got->target, real->target) && !strcmp(got->status, real->status) &&
           got->request_bytes == real->request_bytes && got->reply_bytes == real->reply_bytes;
}

/* A cut statement may end in a part of a literal or a list, or in a character that would have begun one. */
static bool is_start_of(const char *got, const char *real)
{
    size_t size = strlen(got);
    return !strncmp(got, real, size - (size > 0));
}

/* Whatever it tells is true. */
static bool is_consistent(const struct report *got, const struct report *real, const int64_t *calls)
{
    bool has_status = strcmp(got->status, "unknown") != 0;
    bool is_error_without_code = !strcmp(got->status, "ERROR") && strcmp(real->status, "OK") != 0;
    /* Until one has been seen, it is not known whether MySQL ends its reply to a PREPARE with an EOF packet.
     */
    int64_t least_end =
        real->end - (!strcmp(real->proto, "mysql") && !strcmp(real->method, "PREPARE") ? EOF_SIZE : 0);
    return !strcmp(got->proto, real->proto) && (got->start < 0 || got->start >= calls[real->start]) &&
           got->start <= real->end && is_start_of(got->target, real->target) &&
           (!has_status || is_error_without_code || !strcmp(got->status, real->status)) &&
           (got->answer < 0 || (real->answer >= 0 && got->answer == calls[real->answer])) &&
           (got->end < 0 || got->end >= calls[least_end]);
}

typedef bool comparison(const struct report *got, const struct report *real, const int64_t *calls);

/* Each report has to match a real request of its own. Gives how many there were with a status. */
static size_t check(const struct connection *connection, struct damage damage, comparison *matches)
{
    static struct reports reports;
    struct reports *reference = connection->reference;
    int64_t *calls = calloc(connection->bytes.size, sizeof *calls);
    replay(connection, damage, &reports, calls);
    for (size_t i = 0; i < reference->count; i++)
        reference->items[i].is_matched = false;
    size_t known = 0;
    for (const struct report *got = reports.items; got < reports.items + reports.count; got++) {
        struct report *real = reference->items, *end = real + reference->count;
        bool is_known = strcmp(got->status, "unknown") != 0;
        while (real < end && (real->is_matched || !matches(got, real, calls)))
            real++;
        if (real == end)
            fail_msg(
                "%s %s '%s' %s at %lld, %lld to %lld is not real: splits %zu, snap %zu, losses %zu, from %zu",
                got->proto, got->method, got->target, got->status, (long long)got->start,
                (long long)got->answer, (long long)got->end, damage.split_chance, damage.snap_length,
                damage.loss_chance, damage.first_place);
        real->is_matched = is_known;
        known += is_known;
    }
    free(calls);
    return known;
}

static size_t count_known(const struct reports *reports, const char *proto)
{
    size_t count = 0;
    for (const struct report *each = reports->items; each < reports->items + reports->count; each++)
        count += strcmp(each->status, "unknown") != 0 && (!proto || !strcmp(each->proto, proto));
    return count;
}

/* test/guest/test_requests.py holds the requests of the same load equal to the servers' logs. */
static void test_a_byte_at_a_time_every_request_is_found(void **state)
{
    (void)state;
    static const struct {
        const char *proto;
        size_t count;
    } logged[] = {{"http", 15}, {"http2", 6}, {"dns", 7}, {"redis", 145}, {"mysql", 58}, {"postgres", 26}};
    for (size_t i = 0; i < sizeof logged / sizeof *logged; i++) {
        size_t count = 0;
        for (const struct connection *each = connections; each < connections + connection_count; each++)
            count += count_known(each->reference, logged[i].proto);
        assert_int_equal(count, logged[i].count);
    }
}

static void test_splitting_the_calls_changes_nothing(void **state)
{
    (void)state;
    for (const struct connection *each = connections; each < connections + connection_count; each++)
        for (size_t round = 0; round < ROUNDS && !each->is_datagram; round++)
            assert_int_equal(check(each, (struct damage){.split_chance = round ? 4U << round : 0}, is_same),
                             count_known(each->reference, NULL));
}

/* `least_percent` of the requests keep their status, so that saying nothing does not pass. */
static void check_damage(bool cuts, bool loses, bool joins_late, size_t least_percent)
{
    size_t known = 0, real = 0;
    for (const struct connection *each = connections; each < connections + connection_count; each++) {
        for (size_t round = 0; round < ROUNDS; round++) {
            struct damage damage = {.split_chance = dice_one_in(2) ? 0 : 50 + dice_below(500),
                                    .snap_length = cuts ? 1 + dice_below(dice_one_in(4) ? 4096 : 200) : 0,
                                    .loss_chance = loses ? 5 + dice_below(30) : 0,
                                    .first_place = joins_late ? dice_below(each->bytes.size) : 0};
            known += check(each, damage, is_consistent);
            real += count_known(each->reference, NULL);
        }
    }
    assert_in_range(100 * known, least_percent * real, 100 * real);
}

static void test_cut_payloads_are_never_paired_wrongly(void **state)
{
    (void)state;
    check_damage(true, false, false, 55);
}

static void test_nor_are_they_after_lost_events(void **state)
{
    (void)state;
    check_damage(false, true, false, 70);
}

static void test_nor_after_joining_late(void **state)
{
    (void)state;
    check_damage(false, false, true, 20);
}

static void test_nor_with_all_three(void **state)
{
    (void)state;
    check_damage(true, true, true, 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_byte_at_a_time_every_request_is_found),
        cmocka_unit_test(test_splitting_the_calls_changes_nothing),
        cmocka_unit_test(test_cut_payloads_are_never_paired_wrongly),
        cmocka_unit_test(test_nor_are_they_after_lost_events),
        cmocka_unit_test(test_nor_after_joining_late),
        cmocka_unit_test(test_nor_with_all_three),
    };
    return cmocka_run_group_tests(tests, load_connections, free_connections);
}
