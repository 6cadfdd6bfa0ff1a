/* Secrets in every place that a capture can hold text, and the bytes of the redacted file. */
#include "support/scratch.h"

#include "consumers/redaction/redactor.h"
#include "model/built_event.h"
#include "model/param.h"

#include <scap/lists.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define SECRET "hunter2"
#define SECRET_ADDRESS "\xcb\x01\x71\x4d"
#define TEXT(literal) ((struct scap_bytes){literal, sizeof(literal)})
#define BYTES(literal) ((struct scap_bytes){literal, sizeof(literal) - 1})
#define SECRETS (SINSP_PAYLOADS | SINSP_ENVIRONMENTS | SINSP_ARGUMENTS)
#define EVERYTHING (SECRETS | SINSP_KINDS_WITH_STAND_INS)

static const char DESCRIPTION[] =
    "{\"later\":\"" SECRET "\",\"container\":{\"id\":\"" SECRET "\",\"name\":\"" SECRET "\",\"type\":0,"
    "\"env\":[\"A=" SECRET "\"],\"labels\":{\"" SECRET "\":1,\"io.kubernetes.pod.name\":\"" SECRET "\"},"
    "\"Healthcheck\":{\"exe\":\"" SECRET "\"},\"Mounts\":[{\"Source\":\"/" SECRET "\",\"x\":\"" SECRET
    "\"},\"" SECRET "\"],\"ip\":\"" SECRET "\",\"cni_json\":\"" SECRET "\",\"image\":[\"" SECRET "\"]}}";

/* Each round plants another form of the values that have several. */
static struct scap_bytes planted(const struct scap_param_info *param, int round, char *room)
{
    const struct scap_bytes tuples[] = {BYTES("\2" SECRET_ADDRESS "pp" SECRET_ADDRESS "pp"),
                                        TEXT("\1source..destinat/" SECRET), BYTES("\21" SECRET)};
    const struct scap_bytes addresses[] = {BYTES("\2" SECRET_ADDRESS "pp"), TEXT("\1/" SECRET),
                                           BYTES("\12" SECRET_ADDRESS "twelve bytespp")};
    const struct scap_passed_descriptor passed = {.tuple = tuples[round], .path = TEXT("/" SECRET)};
    if (param->type < SCAP_CHARBUF)
        return (struct scap_bytes){"\0\0\0\0\0\0\0", param->size};
    if (param->type == SCAP_SOCKTUPLE || param->type == SCAP_SOCKADDR)
        return param->type == SCAP_SOCKTUPLE ? tuples[round] : addresses[round];
    if (param->name_id == SCAP_P_passed)
        return (struct scap_bytes){room, scap_put_descriptor(room, &passed, true)};
    if (param->name_id == SCAP_P_messages)
        return (struct scap_bytes){room, scap_put_message(room, &(struct scap_message){1, tuples[round]})};
    if (param->name_id == SCAP_P_cgroups)
        return TEXT("cpu=/" SECRET ".slice/docker-" SECRET ".scope");
    if (round && (param->name_id == SCAP_P_json || param->name_id == SCAP_P_data))
        return TEXT(DESCRIPTION);
    return round == 2 && param->name_id == SCAP_P_name ? TEXT("container") : TEXT(SECRET "/" SECRET);
}

static void plant_in_events(struct scap_writer *writer)
{
    for (unsigned each = 0; each < 3 * SCAP_TYPE_LIMIT; each++) {
        const struct scap_type_info *info = scap_type_info(each / 3);
        struct scap_bytes values[SCAP_PARAM_LIMIT];
        char rooms[SCAP_PARAM_LIMIT][2 * SCAP_LIST_ENTRY_ROOM];
        if (!info)
            continue;
        for (unsigned i = 0; i < info->param_count; i++) {
            bool is_listed_as_safe = content_of(info, i) == HOLDS_NOTHING_SECRET && !info->params[i].size;
            values[i] = is_listed_as_safe ? NO_BYTES : planted(&info->params[i], (int)(each % 3), rooms[i]);
        }
        struct built_event *built = built_event_new(each / 3, values, info->param_count);
        assert_true(scap_writer_invent_enter(writer, &built->event, NULL));
        assert_true(scap_writer_event(writer, &built->event, NULL));
        free(built);
    }
}

static void plant_in_tables(const struct scap_snapshot_visitor *visitor)
{
    const struct scap_bytes secret = BYTES(SECRET);
    const struct scap_endpoint end = {SECRET_ADDRESS, 80};
    void *context = visitor->context;
    assert_true(visitor->machine(context, &(struct scap_machine){.hostname = SECRET}));
    assert_true(visitor->interface(
        context, &(struct scap_interface){secret, false, SECRET_ADDRESS, "\xff", SECRET_ADDRESS, 0}));
    assert_true(visitor->user(context, &(struct scap_user){1, 1, secret, secret, secret}));
    assert_true(visitor->group(context, &(struct scap_group){1, secret}));
    assert_true(visitor->thread(context, &(struct scap_thread){.tid = 1,
                                                               .pid = 1,
                                                               .comm = secret,
                                                               .exe = BYTES("-" SECRET),
                                                               .exe_path = secret,
                                                               .cwd = secret,
                                                               .root = secret,
                                                               .args = secret,
                                                               .env = secret,
                                                               .cgroups = TEXT("cpu=/" SECRET)}));
    for (unsigned kind = 0; kind <= SCAP_FD_PIDFD; kind++) {
        struct scap_fd fd = {
            .tid = 1, .number = kind, .kind = (uint8_t)kind, .name = secret, .raw_name = secret};
        if (kind >= SCAP_FD_IPV4 && kind <= SCAP_FD_IPV6_LISTENER)
            fd.source = fd.destination = end;
        assert_true(visitor->fd(context, &fd));
    }
}

static const char *write_planted(unsigned kinds)
{
    const char *path = scratch_path("planted.scap");
    struct redactor *redactor = redactor_new(kinds, BYTES("key"));
    struct scap_writer *writer = scap_writer_open(path, SCAP_PLAIN, NULL);
    if (kinds)
        scap_writer_edit(writer, &redactor->editor);
    plant_in_tables(scap_writer_section(writer));
    plant_in_events(writer);
    assert_true(scap_writer_close(writer, NULL));
    redactor_free(redactor);
    return path;
}

static bool holds(const char *path, const char *text)
{
    size_t size;
    char *bytes = scratch_read(path, &size);
    bool is_there = memmem(bytes, size, text, strlen(text));
    free(bytes);
    return is_there;
}

static void no_secret_is_left_in_any_parameter_or_item(void **state)
{
    (void)state;
    assert_true(holds(write_planted(0), SECRET) && holds(write_planted(0), SECRET_ADDRESS));
    assert_false(holds(write_planted(EVERYTHING), SECRET));
    assert_false(holds(write_planted(EVERYTHING), SECRET_ADDRESS));
}

static void assert_info_has(unsigned redacted, const char *expected)
{
    struct sinsp_text text = {0};
    assert_true(sinsp_file_info(write_planted(redacted), true, &text, NULL));
    sinsp_text_append(&text, "", 1);
    if (!strstr(text.data, expected))
        fail_msg("%s lacks %s", text.data, expected);
    sinsp_text_free(&text);
}

static void info_finds_just_the_kinds_that_are_left(void **state)
{
    (void)state;
    assert_info_has(
        0, "[\"payloads\", \"environments\", \"arguments\", \"paths\", \"addresses\", \"names\", \"other\"]");
    assert_info_has(SINSP_ENVIRONMENTS, "[\"payloads\", \"arguments\", \"paths\", \"addresses\", \"names\"]");
    assert_info_has(SECRETS, "\"holds\":[\"paths\", \"addresses\", \"names\"]");
    assert_info_has(EVERYTHING, "\"holds\":[],\"stand_ins\":[\"paths\", \"addresses\", \"names\"]");
}

static void a_text_parameter_that_is_added_later_is_unknown(void **state)
{
    (void)state;
    const struct scap_param_info params[] = {{.name = "name", .type = SCAP_CHARBUF},
                                             {.name = "token", .type = SCAP_BYTEBUF}};
    const struct scap_type_info later = {.name = "later", .params = params, .param_count = 2};
    assert_int_equal(content_of(&later, 0), HOLDS_UNKNOWN);
    assert_int_equal(content_of(&later, 1), HOLDS_UNKNOWN);
}

/* The example in the appendix of Aumasson and Bernstein's paper. */
static void the_hash_is_siphash(void **state)
{
    (void)state;
    const struct stand_in_key key = {{0x0706050403020100, 0x0f0e0d0c0b0a0908}};
    assert_int_equal(keyed_hash(&key, BYTES("\0\1\2\3\4\5\6\7\10\11\12\13\14\15\16")), 0xa129ca6149be45e5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(no_secret_is_left_in_any_parameter_or_item),
        IN_SCRATCH(info_finds_just_the_kinds_that_are_left),
        cmocka_unit_test(a_text_parameter_that_is_added_later_is_unknown),
        cmocka_unit_test(the_hash_is_siphash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
