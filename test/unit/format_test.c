/* Format strings, the parameters of the printed line, and JSON. */
#include "support/printing.h"
#include "support/script.h"

#include <setjmp.h>
#include <sinsp/format.h>
#include <stdarg.h>
#include <stdlib.h>
#include <time.h>

#include <cmocka.h>

#define CURL 7
#define HOSTILE 8

static struct script *script;

static int set_up(void **state)
{
    (void)state;
    setenv("TZ", "UTC", 1);
    tzset();
    script = script_new();
    script_user(script, &(struct scap_user){.uid = 0, .name = TEXT("root")});
    script_thread(script, &(struct scap_thread){.tid = CURL, .comm = TEXT("curl"), .cwd = TEXT("/work")});
    script_thread(script, &(struct scap_thread){
                              .tid = HOSTILE, .comm = TEXT("\033[2J\"caf\xc3\xa9\xff"), .cwd = TEXT("/\n")});
    script_fd(script,
              &(struct scap_fd){.tid = CURL, .number = 3, .kind = SCAP_FD_FILE, .name = TEXT("/etc/hosts")});
    script_fd(script,
              &(struct scap_fd){.tid = CURL, .number = 4, .kind = SCAP_FD_DIRECTORY, .name = TEXT("/srv")});
    script_fd(script, &(struct scap_fd){.tid = CURL,
                                        .number = 5,
                                        .kind = SCAP_FD_IPV4,
                                        .protocol = SCAP_PROTOCOL_TCP,
                                        .role = SCAP_ROLE_CLIENT,
                                        .source = {{10, 0, 0, 1}, 40000},
                                        .destination = {{10, 0, 0, 2}, 80}});
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    script_free(script);
    return 0;
}

static void configure(struct sinsp_options options)
{
    options.size = sizeof options;
    assert_true(sinsp_configure(script_handle(script), &options, NULL));
}

static const char *arguments(unsigned type, const char *params)
{
    return printed(script_event(script, CURL, type, "%s", params), "%evt.args");
}

static void format_strings(void **state)
{
    (void)state;
    struct sinsp_event *event = script_event(script, CURL, SCAP_READ_ENTER, "fd=3|size=80");
    assert_string_equal(printed(event, "%evt.num %proc.name (%thread.tid) %evt.dir %evt.type %evt.info"),
                        "1 curl (7) > read fd=3(<f>/etc/hosts) size=80 ");
    assert_string_equal(printed(event, "%proc.namexyz %proc.pid.%thread.tid"), "curlxyz 7.7");
    assert_string_equal(printed(event, "[%6proc.name][%2proc.name][%0proc.name]"), "[curl  ][cu][curl]");
    assert_string_equal(printed(event, "%evt.arg.size,%evt.arg[0],%evt.rawarg.fd"), "80,<f>/etc/hosts,3");
    assert_string_equal(printed(event, "a\\n\\t\\e\\\\\\q\\"), "a\n\t\033\\\\q\\");
    assert_string_equal(printed(event, "%toupper(basename(fd.name))!"), "HOSTS!");
    assert_string_equal(printed(event, "%evt.failed %evt.is_io %proc.aname"), "false true curl");
    assert_string_equal(printed(event, "a literal that is longer than one copy of a fixed size %evt.num"),
                        "a literal that is longer than one copy of a fixed size 1");
}

static void an_absent_field_skips_the_line_unless_starred(void **state)
{
    (void)state;
    struct sinsp_event *event = script_bare(script, CURL, SCAP_GETUID_ENTER);
    assert_string_equal(printed(event, "%proc.name %fd.name"), "(skipped)");
    assert_string_equal(printed(event, "*%fd.name|%6fd.name|%2fd.name|%evt.args|"), "<NA>|<NA>  |<N||");
    assert_string_equal(printed_json(event, "%proc.name %fd.name"), "(skipped)");
    assert_string_equal(printed_json(event, "*%fd.name %fd.sip"), "{\"fd.name\":null,\"fd.sip\":null}");
}

static void cached_parts_follow_the_thread_and_the_type(void **state)
{
    (void)state;
    struct sinsp_format *format =
        sinsp_format_new(script_handle(script), "%proc.name %evt.type;", false, NULL);
    struct sinsp_text lines = {0};
    sinsp_format_event(format, script_bare(script, CURL, SCAP_GETUID_ENTER), &lines);
    sinsp_format_event(format, script_bare(script, CURL, SCAP_GETUID_ENTER), &lines);
    sinsp_format_event(format, script_bare(script, CURL, SCAP_GETGID_ENTER), &lines);
    sinsp_format_event(format, script_bare(script, 99, SCAP_GETUID_ENTER), &lines);
    script_event(script, CURL, SCAP_PRCTL_EXIT, "res=0|option=%u|arg2_str=worker",
                 SCAP_PRCTL_OPTIONS_PR_SET_NAME);
    sinsp_format_event(format, script_bare(script, CURL, SCAP_GETUID_ENTER), &lines);
    sinsp_text_append(&lines, "", 1);
    assert_string_equal(lines.data, "curl getuid;curl getuid;curl getgid;<NA> getuid;worker getuid;");
    sinsp_text_free(&lines);
    sinsp_format_free(format);
}

static void mistakes_name_their_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "it is empty"},
        {"a%", "ends in a %"},
        {"%%", "%% has no meaning"},
        {"%-5proc.name", "cannot be negative"},
        {"%99999999999999999999proc.name", "limit of 4096"},
        {"%proc.nmae", "did you mean 'proc.name'?"},
        {"% x", "a field is missing"},
        {"%fd.ip", "only be used in a filter"},
        {"%evt.arg", "needs an argument"},
        {"%evt.arg.flgas", "did you mean 'flags'?"},
        {"%evt.type.is.opne", "did you mean 'open'?"},
        {"%proc.aname[x]", "takes a whole number"},
        {"%proc.aname[99999999999999999999]", "takes a whole number"},
        {"%proc.aname[1", "is not closed"},
        {"%span.id", "needs tracers"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct scap_error error;
        assert_null(sinsp_format_new(script_handle(script), cases[i][0], false, &error));
        if (!strstr(error.message, cases[i][1]))
            fail_msg("%s: %s", cases[i][0], error.message);
    }
}

static void times_in_each_mode(void **state)
{
    (void)state;
    static const char *const expected[][2] = {
        [SINSP_TIME_OF_DAY] = {"22:13:20.000000000", "22:13:20.000001000"},
        [SINSP_TIME_EPOCH] = {"1700000000.000002000", "1700000000.000003000"},
        [SINSP_TIME_SINCE_START] = {"0.000004000", "0.000005000"},
        [SINSP_TIME_LATENCY] = {"0.000000000", "0.000001000"},
        [SINSP_TIME_SINCE_PREVIOUS] = {"0.000000000", "0.000001000"},
    };
    for (uint32_t mode = 0; mode <= SINSP_TIME_SINCE_PREVIOUS; mode++) {
        configure((struct sinsp_options){.time_mode = mode});
        struct sinsp_format *format = sinsp_format_new(script_handle(script), "%evt.outputtime", false, NULL);
        for (unsigned is_exit = 0; is_exit < 2; is_exit++) {
            struct sinsp_text line = {0};
            assert_true(
                sinsp_format_event(format, script_bare(script, CURL, SCAP_GETUID_ENTER + is_exit), &line));
            sinsp_text_append(&line, "", 1);
            assert_string_equal(line.data, expected[mode][is_exit]);
            sinsp_text_free(&line);
        }
        sinsp_format_free(format);
    }
}

static void numbers_show_their_meaning(void **state)
{
    (void)state;
    assert_string_equal(arguments(SCAP_STAT_EXIT, "res=-2|path=../a/./b"),
                        "res=-2(ENOENT) path=../a/./b(/a/b) ");
    assert_string_equal(arguments(SCAP_STAT_EXIT, "res=-4000|path=/a"), "res=-4000 path=/a ");
    assert_string_equal(arguments(SCAP_UNLINKAT_EXIT, "res=0|dirfd=4|name=x|flags=513"),
                        "res=0 dirfd=4(<d>/srv) name=x(/srv/x) flags=513(AT_REMOVEDIR|0x1) ");
    assert_string_equal(arguments(SCAP_UNLINKAT_EXIT, "res=0|dirfd=99|name=x|flags=0"),
                        "res=0 dirfd=99 name=x(x) flags=0 ");
    assert_string_equal(arguments(SCAP_KILL_ENTER, "pid=7|sig=9"), "pid=7(curl) sig=9(SIGKILL) ");
    assert_string_equal(arguments(SCAP_SETRESUID_ENTER, "ruid=0|euid=5|suid=0xffffffff"),
                        "ruid=0(root) euid=5(<NA>) suid=-1(<NONE>) ");
    assert_string_equal(arguments(SCAP_NANOSLEEP_ENTER, "interval=1500000000"), "interval=1500000000(1.5s) ");
    assert_string_equal(arguments(SCAP_CHMOD_EXIT, "res=0|filename=/x|mode=0600"),
                        "res=0 filename=/x mode=0600(S_IWUSR|S_IRUSR) ");
    assert_string_equal(
        arguments(SCAP_PPOLL_ENTER,
                  "fds=\\x02\\0\\x05\\0\\0\\0\\0\\0\\0\\0\\x11\\0\\x09\\0\\0\\0\\0\\0\\0\\0\\x01\\0|timeout=-"
                  "1|sigmask=5"),
        "fds=5:411 9:?1 timeout=none sigmask=SIGHUP SIGQUIT ");
}

static void addresses_and_service_names(void **state)
{
    (void)state;
    assert_string_equal(arguments(SCAP_BIND_EXIT, "res=-1|addr=[::1]:80"), "res=-1(EPERM) addr=::1:80 ");
    assert_string_equal(arguments(SCAP_CONNECT_EXIT, "res=-2|tuple=a1->b2 /run/x"),
                        "res=-2(ENOENT) tuple=a1->b2 /run/x ");
    assert_string_equal(arguments(SCAP_SENDTO_ENTER, "fd=5|size=1|tuple="),
                        "fd=5(<4t>10.0.0.1:40000->10.0.0.2:80) size=1 tuple=NULL ");
    configure((struct sinsp_options){.resolve_ports = true});
    struct sinsp_event *event =
        script_event(script, CURL, SCAP_SENDTO_ENTER, "fd=5|size=1|tuple=10.0.0.1:40000->10.0.0.2:80");
    assert_string_equal(
        printed(event, "%evt.args"),
        "fd=5(<4t>10.0.0.1:40000->10.0.0.2:http) size=1 tuple=10.0.0.1:40000->10.0.0.2:http ");
    assert_string_equal(printed(event, "%fd.name %fd.sproto %fd.sport"),
                        "10.0.0.1:40000->10.0.0.2:http http 80");
}

static void an_exit_repeats_its_enter_only_if_there_was_none(void **state)
{
    (void)state;
    script_event(script, CURL, SCAP_READ_ENTER, "fd=3|size=80");
    struct sinsp_event *event = script_event(script, CURL, SCAP_READ_EXIT, "res=2|data=hi|fd=3|size=80");
    assert_string_equal(printed(event, "%evt.args%evt.arg.size"), "res=2 data=hi 80");
    assert_string_equal(arguments(SCAP_READ_EXIT, "res=2|data=hi|fd=3|size=80"),
                        "res=2 data=hi fd=3(<f>/etc/hosts) size=80 ");
    assert_string_equal(arguments(SCAP_READ_EXIT, "res=2|data=hi|fd=|size="), "res=2 data=hi ");
}

static void a_generic_call_shows_its_arguments_and_result(void **state)
{
    (void)state;
    struct sinsp_event *event = script_event(script, CURL, SCAP_GETPID_EXIT, "ID=1|nativeID=39|res=7");
    assert_string_equal(printed(event, "%evt.type %evt.args%evt.rawres %evt.arg.nativeID"),
                        "getpid res=7 7 39");
    assert_string_equal(arguments(SCAP_GETPID_EXIT, "ID=1"), "");
}

static void a_value_cut_by_the_capture_is_marked(void **state)
{
    (void)state;
    static const uint8_t params[] = {8, 0, 2, 0, 200, 0, 0, 0, 0, 0, 0, 0, 'h', 'i'};
    struct scap_event raw = {.time = SCRIPT_START,
                             .tid = CURL,
                             .type = SCAP_READ_EXIT,
                             .params = params,
                             .params_size = sizeof params,
                             .param_count = 2,
                             .truncated = 1 << SCAP_READ_EXIT_data};
    struct sinsp_event *event = script_raw(script, &raw);
    assert_string_equal(printed(event, "%evt.args|%evt.buffer"), "res=200 data=hi... |hi");
    assert_string_equal(printed(event, "%evt.params"),
                        "{\"res\":200,\"data\":\"hi\",\"truncated\":[\"data\"]}");
}

static void traced_text_is_never_an_escape(void **state)
{
    (void)state;
    struct sinsp_event *event =
        script_event(script, HOSTILE, SCAP_OPEN_EXIT, "fd=3|name=\\x1b]0;x\\x07|flags=1|mode=0|dev=0");
    assert_string_equal(printed(event, "%proc.name %fd.name %evt.rawarg.name %tolower(proc.cwd)"),
                        ".[2J\"caf\xc3\xa9. /./.]0;x. .]0;x. /./");
    assert_string_equal(printed(event, "%evt.args"),
                        "fd=3(<f>/./.]0;x.) name=.]0;x.(/./.]0;x.) flags=1(O_RDONLY) mode=0 dev=0 ");
    assert_string_equal(printed(event, "%9proc.name|"), ".[2J\"caf.|");
    assert_string_equal(printed_json(event, "%proc.name"),
                        "{\"proc.name\":\"\\u001b[2J\\\"caf\\u00e9\\ufffd\"}");
    configure((struct sinsp_options){.buffer_mode = SINSP_BUFFER_ASCII});
    event = script_event(script, HOSTILE, SCAP_READ_EXIT, "res=4|data=\\x1b\\x9bx\\x07");
    assert_string_equal(printed(event, "%evt.buffer"), "\nx");
}

static void json_has_sorted_keys_and_exact_values(void **state)
{
    (void)state;
    struct sinsp_event *event =
        script_event(script, CURL, SCAP_LSEEK_ENTER, "fd=5|offset=0x7fffffffffffffff|whence=1");
    assert_string_equal(
        printed_json(event, "text %9proc.name %evt.time %proc.name %fd.sip %fd.sport %evt.failed "
                            "%evt.rawarg.offset %evt.arg.offset"),
        "{\"evt.arg.offset\":\"9223372036854775807\",\"evt.failed\":false,\"evt.rawarg.offset\":"
        "9223372036854775807,"
        "\"evt.time\":1700000000000000000,\"fd.sip\":\"10.0.0.2\",\"fd.sport\":80,\"proc.name\":\"curl\"}");
    assert_string_equal(
        printed_json(event, "%fd.types %evt.latency.ns %proc.fdusage"),
        "{\"evt.latency.ns\":0,\"fd.types\":[\"directory\",\"ipv4\",\"file\"],\"proc.fdusage\":0.0}");
    assert_string_equal(printed_json(event, "*%proc.env[\"A\"]"), "{\"proc.env[\\\"A\\\"]\":null}");
    assert_string_equal(printed_json(event, "no fields"), "{}");
}

static const char *params(unsigned type, const char *values)
{
    return printed(script_event(script, CURL, type, "%s", values), "%evt.params");
}

static void params_are_a_typed_object(void **state)
{
    (void)state;
    assert_string_equal(
        params(SCAP_OPEN_EXIT, "fd=-2|name=a\"b|flags=4097|mode=0644"),
        "{\"fd\":-2,\"name\":\"a\\\"b\",\"flags\":[\"O_RDONLY\",\"O_CLOEXEC\"],\"mode\":420}");
    assert_string_equal(params(SCAP_LSEEK_ENTER, "fd=3|offset=-1|whence=2"),
                        "{\"fd\":3,\"offset\":18446744073709551615,\"whence\":\"SEEK_END\"}");
    assert_string_equal(params(SCAP_CONNECT_EXIT, "res=0|tuple=1.2.3.4:5->6.7.8.9:10"),
                        "{\"res\":0,\"tuple\":{\"source\":{\"address\":\"1.2.3.4\",\"port\":5},"
                        "\"destination\":{\"address\":\"6.7.8.9\",\"port\":10}}}");
    assert_string_equal(params(SCAP_BIND_EXIT, "res=0|addr=/run/x"),
                        "{\"res\":0,\"addr\":{\"path\":\"/run/x\"}}");
    assert_string_equal(params(SCAP_EXECVE_EXIT, "res=-2|exe=ls|args=-l\\0a b\\0"),
                        "{\"res\":-2,\"exe\":\"ls\",\"args\":[\"-l\",\"a b\"]}");
    assert_string_equal(printed_json(script_bare(script, CURL, SCAP_GETUID_ENTER), "%evt.params"),
                        "{\"evt.params\":{}}");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(format_strings),
        TEST(an_absent_field_skips_the_line_unless_starred),
        TEST(cached_parts_follow_the_thread_and_the_type),
        TEST(mistakes_name_their_cause),
        TEST(times_in_each_mode),
        TEST(numbers_show_their_meaning),
        TEST(addresses_and_service_names),
        TEST(an_exit_repeats_its_enter_only_if_there_was_none),
        TEST(a_generic_call_shows_its_arguments_and_result),
        TEST(a_value_cut_by_the_capture_is_marked),
        TEST(traced_text_is_never_an_escape),
        TEST(json_has_sorted_keys_and_exact_values),
        TEST(params_are_a_typed_object),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
