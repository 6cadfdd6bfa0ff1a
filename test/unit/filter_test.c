/* What each construct of the filter language means, on one event. */
#include "questions/filter/graph.h"
#include "support/script.h"

#include <scap/schema.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define WORKER 30

static struct script *script;
static struct sinsp_event *event;

static int set_up(void **state)
{
    (void)state;
    script = script_new();
    script_thread(script, &(struct scap_thread){.tid = 10, .comm = TEXT("sshd")});
    script_thread(script, &(struct scap_thread){.tid = 20, .ptid = 10, .comm = TEXT("bash")});
    script_thread(script, &(struct scap_thread){.tid = WORKER,
                                                .ptid = 20,
                                                .comm = TEXT("Nginx"),
                                                .exe = TEXT("aGVsbG8="),
                                                .args = TEXT("-nt\0one\0--long\0-x\0-ttwo\0file\0-n\0"),
                                                .cwd = TEXT("/srv"),
                                                .vm_rss_kb = 2048});
    event = script_event(script, WORKER, SCAP_OPEN_EXIT, "fd=3|name=/etc/ssh/a b.conf|flags=1|mode=0644");
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    script_free(script);
    return 0;
}

static struct sinsp_filter *compile(const char *text)
{
    struct scap_error error;
    struct sinsp_filter *filter = sinsp_filter_new(script_handle(script), text, &error);
    if (!filter)
        fail_msg("%s", error.message);
    return filter;
}

/* The first answer is worked out, and the later ones are remembered. */
static void expect(bool wanted, const char *const *texts)
{
    for (; *texts; texts++) {
        struct sinsp_filter *filter = compile(*texts);
        for (int i = 0; i < 3; i++)
            if (sinsp_filter_matches(filter, event) != wanted)
                fail_msg("%s should be %s", *texts, wanted ? "true" : "false");
        sinsp_filter_free(filter);
    }
}

#define TRUE_OF_EVENT(...) expect(true, (const char *const[]){__VA_ARGS__, NULL})
#define FALSE_OF_EVENT(...) expect(false, (const char *const[]){__VA_ARGS__, NULL})
#define TEST(name) static void name(void **state __attribute__((unused)))

TEST(not_binds_tighter_than_and_than_or)
{
    TRUE_OF_EVENT("fd.num=3 or fd.num=4 and fd.num=5", "fd.num=4 and fd.num=5 or fd.num=3",
                  "not not fd.num=3", "not fd.num=3 or fd.num=3", "(fd.num=4)or(fd.num=3)", "not(fd.num = 4)",
                  "fd.num==3\r\nand\tevt.dir=<",
                  "fd.num=3\xc2\xa0"
                  "and evt.dir=<");
    FALSE_OF_EVENT("(fd.num=3 or fd.num=4) and fd.num=5", "not not not fd.num=3", "not fd.num=4 and fd.num=5",
                   "fd.num!=4 and fd.num!=3");
}

TEST(strings)
{
    TRUE_OF_EVENT("proc.name=Nginx", "proc.name==Nginx", "proc.name!=nginx", "proc.name<nginx",
                  "proc.name>=Ng", "proc.name contains gin", "proc.name icontains NGI",
                  "proc.name startswith Ng", "proc.name endswith nx", "proc.name in (a, Nginx)",
                  "proc.name intersects (Nginx)", "proc.name not in (a, b)", "proc.name contains ''",
                  "proc.name!=proc.name", "proc.name!=a=b,c");
    FALSE_OF_EVENT("proc.name=Ng*", "proc.name contains NGI", "proc.name startswith gi",
                   "proc.name endswith Ng", "proc.name in ()", "proc.name not in (Nginx)", "proc.name>Nginx");
}

TEST(quotes_and_escapes)
{
    TRUE_OF_EVENT("fd.filename=\"a b.conf\"", "fd.filename='a b.conf'", "fd.filename=a\\x20b.conf",
                  "fd.name startswith '\\/etc'");
    event = script_event(script, WORKER, SCAP_READ_EXIT, "res=9|data=a\\x0d\\x0a\\0\"\\x5cq)|fd=3");
    TRUE_OF_EVENT("evt.buffer contains \"\\r\\n\"", "evt.buffer contains \\x0d\\x0a\\x00",
                  "evt.buffer endswith \"\\\"\\\\q)\"", "evt.buffer contains '\\q'",
                  "evt.buffer bcontains 0D0a00", "evt.buffer bstartswith 610d",
                  "evt.arg.data startswith a...", "len(evt.buffer)=8");
    FALSE_OF_EVENT("evt.buffer contains \\r\\n", "evt.buffer bstartswith 0d", "evt.buffer contains ...");
}

TEST(patterns)
{
    TRUE_OF_EVENT("fd.name glob /etc/*.conf", "fd.name glob '*/? ?.*'", "fd.name glob /[a-f]tc/[!x]*",
                  "fd.name glob *[[:space:]]*", "fd.name iglob /ETC/[S]*", "fd.name pmatch (/etc)",
                  "fd.name pmatch (/x, /etc/ssh/)", "fd.name pmatch (/e*/ssh)", "fd.name pmatch (/)",
                  "fd.name regex '/etc/(ssh|ssl)/.*\\.conf'", "fd.name regex '.*\\bssh\\b.*'",
                  "proc.name regex 'N|Nginx'");
    FALSE_OF_EVENT("fd.name glob /etc/ssh", "fd.name glob /ETC/*", "fd.name glob '/etc/\\*'",
                   "fd.name glob /[e", "fd.name pmatch (/et)", "fd.name pmatch (/ssh)",
                   "fd.name pmatch ('/etc/ssh/a b.conf/x')", "fd.name regex ssh", "fd.name regex /etc");
}

TEST(a_regex_that_explodes_still_gets_its_answer)
{
    event = script_event(script, WORKER, SCAP_OPEN_EXIT, "fd=4|name=/%060db|flags=1", 0);
    TRUE_OF_EVENT("fd.filename regex '(0|00)+c|0+b'");
    FALSE_OF_EVENT("fd.filename regex '(0|00)+'");
    assert_string_equal(script_notices(script), "");
}

TEST(quantifiers)
{
    TRUE_OF_EVENT("proc.name startswith anyof (x, Ng)", "proc.name contains allof (N, x)",
                  "proc.name contains oneof (N, q)", "proc.name != anyof (Nginx, a)", "proc.name!=anyof");
    FALSE_OF_EVENT("proc.name startswith anyof (x, y)", "proc.name contains allof (N, q)",
                   "proc.name contains oneof (N, x)", "proc.name != allof (Nginx, a)");
}

TEST(an_absent_field_fails_every_operator)
{
    event = script_bare(script, WORKER, SCAP_GETUID_ENTER);
    FALSE_OF_EVENT("fd.name=x", "fd.name!=x", "fd.name exists", "fd.name not in (x)", "fd.name contains ''",
                   "fd.port!=1", "evt.res!=SUCCESS", "evt.arg.fd!=3", "len(fd.name)>=0",
                   "proc.name!=val(fd.name)");
    TRUE_OF_EVENT("not fd.name=x", "not fd.name in (x)", "evt.failed=false");
}

TEST(numbers_and_units)
{
    script_event(script, WORKER, SCAP_READ_ENTER, "fd=3|size=8");
    script_wait(script, 1500000000 - SCRIPT_STEP);
    event = script_event(script, WORKER, SCAP_READ_EXIT, "res=1048576|data=x");
    TRUE_OF_EVENT("evt.latency=1.5s", "evt.latency>10ms", "evt.latency=1500000us", "evt.latency<1m",
                  "evt.latency.s=1s", "evt.rawres>=1MiB", "evt.rawres>1MB", "evt.rawres=0x100000",
                  "evt.rawres>-1", "evt.rawres in (1, 1024KiB)", "proc.vmrss=2MiB", "proc.pid=+030",
                  "evt.rawres<18446744073709551615", "evt.rawres>-9223372036854775808",
                  "evt.around[1700000001400000000]=101", "evt.around[1700000001400000000]=1s");
    FALSE_OF_EVENT("evt.latency>1.5s", "evt.rawres>1MiB", "evt.around[1700000001400000000]=99");
}

TEST(numeric_arguments_compare_as_numbers)
{
    TRUE_OF_EVENT("evt.arg.mode=0644", "evt.rawarg.mode=420", "evt.rawarg.name contains ssh",
                  "evt.arg.name>/a");
    event = script_event(script, WORKER, SCAP_READ_ENTER, "fd=3|size=8");
    TRUE_OF_EVENT("evt.arg.size<1000", "evt.arg[1]<1KiB", "evt.arg.size=8", "evt.arg.fd=3",
                  "evt.arg.fd in (3, 4)", "evt.arg.fd contains /etc", "evt.arg.fd!=4", "evt.rawarg.size<=8");
    FALSE_OF_EVENT("evt.arg.size>1000", "evt.arg[1]>1000", "evt.arg.fd!=3", "evt.arg.fd not in (3)");
    event = script_event(script, WORKER, SCAP_READ_EXIT, "res=-2");
    TRUE_OF_EVENT("evt.arg.res=ENOENT", "evt.arg.res=-2", "evt.arg.res<0", "evt.res=ENOENT");
}

TEST(addresses_and_ports)
{
    event = script_event(script, WORKER, SCAP_ACCEPT4_EXIT, "fd=5|tuple=10.1.2.3:40000->127.0.0.1:80");
    TRUE_OF_EVENT("fd.ip=10.1.2.3", "fd.ip=127.0.0.1", "fd.ip!=10.0.0.1", "fd.cip in (::1, 10.1.2.3)",
                  "fd.net=10.0.0.0/8", "fd.cnet=10.1.2.2/31", "fd.net=0.0.0.0/0", "fd.net!=192.168.0.0/16",
                  "fd.port=80", "fd.port=http", "fd.port>39999", "fd.port=80 and fd.port=40000",
                  "fd.sip.name=localhost", "fd.cip.name!=localhost");
    FALSE_OF_EVENT("fd.ip!=10.1.2.3", "fd.port!=80", "fd.port not in (80)", "fd.snet=10.0.0.0/8",
                   "fd.cnet=10.1.2.4/30", "fd.net=::/0", "fd.cip.name=localhost");
    event = script_event(script, WORKER, SCAP_ACCEPT4_EXIT, "fd=5|tuple=[2001:db8::7]:40000->[::1]:80");
    TRUE_OF_EVENT("fd.cip=2001:DB8:0::7", "fd.cnet=2001:db8::/32", "fd.cnet=2001:db8::1",
                  "fd.sip.name=localhost");
    FALSE_OF_EVENT("fd.cnet=2001:db8:0:1::7", "fd.cnet=2001:db8::/126", "fd.net=0.0.0.0/0");
    event = script_event(script, WORKER, SCAP_SOCKET_EXIT, "fd=6|domain=1|type=1|proto=0");
    FALSE_OF_EVENT("fd.net=0.0.0.0/0");
}

TEST(an_older_name_finds_the_newer_type)
{
    event = script_event(script, WORKER, SCAP_ACCEPT4_EXIT, "fd=-11");
    TRUE_OF_EVENT("evt.type=accept", "evt.type=accept4", "evt.type in (read, accept)",
                  "evt.type endswith ccept", "syscall.type=accept");
    FALSE_OF_EVENT("evt.type!=accept", "evt.type not in (accept)");
    event = script_event(script, WORKER, SCAP_ACCEPT_EXIT, "fd=-11");
    FALSE_OF_EVENT("evt.type=accept4");
}

TEST(any_ancestor_may_pass)
{
    TRUE_OF_EVENT("proc.aname=sshd and proc.aname=bash", "proc.aname!=bash and proc.aname!=sshd",
                  "proc.aname[2]=sshd", "proc.apid=10", "proc.aname not in (init)");
    FALSE_OF_EVENT("proc.aname=Nginx", "proc.aname[1]=sshd", "proc.aname not in (sshd)");
}

TEST(transformers_and_fields_on_the_right)
{
    TRUE_OF_EVENT("tolower(proc.name)=nginx", "toupper(basename(fd.name))='A B.CONF'", "len(proc.name)=5",
                  "b64(proc.exe)=hello", "concat(proc.name, '@', proc.pname)=Nginx@bash",
                  "join(\"-\", (proc.pname, 'x', proc.name))=bash-x-Nginx", "proc.name!=val(proc.pname)",
                  "proc.pid>val(proc.ppid)", "fd.filename=basename(fd.name)", "fd.type in val(fd.types)");
    FALSE_OF_EVENT("b64(fd.name) exists", "proc.name=val(proc.pname)", "proc.name=tolower(proc.name)");
}

TEST(lists)
{
    script_event(script, WORKER, SCAP_ACCEPT4_EXIT, "fd=5|tuple=10.1.2.3:40000->127.0.0.1:80");
    event = script_bare(script, WORKER, SCAP_GETUID_ENTER);
    TRUE_OF_EVENT("fd.types in (file, ipv4, pipe)", "fd.types intersects (ipv4)", "len(fd.types)=2",
                  "join(',', getopt(proc.args, 'nt:'))=n,t,one,?,t,two", "getopt(proc.args, 'nt:')[t]=two",
                  "getopt(('-a', '--', '-b'), 'ab') in (a)");
    FALSE_OF_EVENT("fd.types in (file)", "fd.types intersects (pipe)",
                   "getopt(proc.args, 'nt:q:')[q] exists");
}

TEST(a_remembered_answer_ends_with_a_change)
{
    struct sinsp_filter *own = compile("proc.name=Nginx and fd.name contains ssh");
    struct sinsp_filter *parent = compile("proc.pname=bash");
    event = script_event(script, WORKER, SCAP_READ_ENTER, "fd=3|size=8");
    assert_true(sinsp_filter_matches(own, event) && sinsp_filter_matches(parent, event));
    script_event(script, 20, SCAP_PRCTL_EXIT, "res=0|option=%d|arg2_str=zsh", SCAP_PRCTL_OPTIONS_PR_SET_NAME);
    event = script_event(script, WORKER, SCAP_READ_ENTER, "fd=3|size=8");
    assert_true(sinsp_filter_matches(own, event) && !sinsp_filter_matches(parent, event));
    script_event(script, WORKER, SCAP_OPEN_EXIT, "fd=3|name=/tmp/x|flags=1");
    assert_false(sinsp_filter_matches(own, script_event(script, WORKER, SCAP_READ_ENTER, "fd=3|size=8")));
    sinsp_filter_free(own);
    sinsp_filter_free(parent);
}

TEST(a_stateful_field_is_read_in_written_order)
{
    struct sinsp_filter *filter = compile("evt.dir=> and util.cnt=2");
    assert_false(sinsp_filter_matches(filter, event));
    assert_false(sinsp_filter_matches(filter, script_bare(script, WORKER, SCAP_GETUID_ENTER)));
    assert_true(sinsp_filter_matches(filter, script_bare(script, WORKER, SCAP_GETUID_ENTER)));
    assert_false(sinsp_filter_matches(filter, script_bare(script, WORKER, SCAP_GETUID_ENTER)));
    sinsp_filter_free(filter);
}

TEST(a_chain_of_equalities_is_one_set)
{
    struct sinsp_filter *filter = compile("proc.name=a or proc.name in (b, c) or proc.name=d");
    assert_int_equal(filter_expr(filter)->kind, EXPR_CHECK);
    assert_int_equal(filter_expr(filter)->check.constant_count, 4);
    sinsp_filter_free(filter);
}

TEST(verdicts_on_types)
{
    struct sinsp_filter *filter = compile("evt.type=close or (evt.is_io=true and evt.res=EAGAIN)");
    assert_int_equal(expr_verdict(filter_expr(filter), SCAP_CLOSE_ENTER), VERDICT_ALWAYS);
    assert_int_equal(expr_verdict(filter_expr(filter), SCAP_READ_EXIT), VERDICT_MAYBE);
    assert_int_equal(expr_verdict(filter_expr(filter), SCAP_READ_ENTER), VERDICT_NEVER);
    assert_int_equal(expr_verdict(filter_expr(filter), SCAP_OPEN_EXIT), VERDICT_NEVER);
    assert_string_equal(sinsp_filter_event_field(filter), "evt.type");
    sinsp_filter_free(filter);
    filter = compile("tolower(proc.name)=a or fd.name=b");
    assert_null(sinsp_filter_event_field(filter));
    sinsp_filter_free(filter);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(not_binds_tighter_than_and_than_or),
        CASE(strings),
        CASE(quotes_and_escapes),
        CASE(patterns),
        CASE(a_regex_that_explodes_still_gets_its_answer),
        CASE(quantifiers),
        CASE(an_absent_field_fails_every_operator),
        CASE(numbers_and_units),
        CASE(numeric_arguments_compare_as_numbers),
        CASE(addresses_and_ports),
        CASE(an_older_name_finds_the_newer_type),
        CASE(any_ancestor_may_pass),
        CASE(transformers_and_fields_on_the_right),
        CASE(lists),
        CASE(a_remembered_answer_ends_with_a_change),
        CASE(a_stateful_field_is_read_in_written_order),
        CASE(a_chain_of_equalities_is_one_set),
        CASE(verdicts_on_types),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
