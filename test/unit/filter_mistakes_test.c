/* A mistake in a filter is refused, with its place and a remedy. */
#include "questions/filter/parser.h"
#include "support/script.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static struct script *script;

static int set_up(void **state)
{
    (void)state;
    script = script_new();
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    script_free(script);
    return 0;
}

static struct scap_error refusal_of(const char *text)
{
    struct scap_error error;
    if (sinsp_filter_new(script_handle(script), text, &error))
        fail_msg("%.100s was accepted", text);
    return error;
}

/* A ` in the filter marks the place of the caret. */
static const struct {
    const char *filter, *message;
} mistakes[] = {
    {"`proc.nam=a", "did you mean 'proc.name'?"},
    {"`proc.namex=a", "did you mean 'proc.name'?"},
    {"fd.num=1 and `evt.arg.sizee=1", "did you mean 'size'?"},
    {"`nginx", "as in proc.name=nginx"},
    {"proc.name`", "expected an operator"},
    {"evt.failed `and fd.num=1", "did you mean evt.failed=true?"},
    {"proc.name `contain a", "did you mean contains?"},
    {"proc.name `like a", "did you mean glob?"},
    {"proc.name not `contains a", "did you mean not proc.name contains?"},
    {"proc.name=`", "expected a value"},
    {"proc.name!=`=a", "needs quotes"},
    {"proc.name=`(a, b)", "did you mean in (...)?"},
    {"proc.name=a `AND fd.num=1", "did you mean and?"},
    {"proc.name=a `|| fd.num=1", "did you mean or?"},
    {"proc.name=a`&&fd.num=1", "did you mean and?"},
    {"`!proc.name=a", "did you mean not?"},
    {"proc.name=my `program", "needs quotes"},
    {"proc.name=a`\\ b", "needs quotes"},
    {"proc.name=a`(b", "needs quotes"},
    {"proc.name=a and`", "expected a field"},
    {"proc.name=`'a", "never closed"},
    {"proc.name=`\xe2\x80\x9cx\xe2\x80\x9d", "curly quote"},
    {"`(proc.name=a", "never closed"},
    {"proc.name=a`)", "closes nothing"},
    {"proc.aname`[1=a", "never closed"},
    {"proc.name in `a", "in parentheses"},
    {"proc.name in (a `b)", "expected a comma"},
    {"proc.pid `contains 1", "is a number"},
    {"evt.buffer `icontains a", "raw bytes"},
    {"evt.buffer bcontains `0d0", "pairs of hex digits"},
    {"fd.sip `> 1.2.3.4", "is an address"},
    {"fd.types `= file", "is a list"},
    {"proc.pid=`abc", "is not a number"},
    {"proc.pid=`1e6", "is not a number"},
    {"proc.pid=`1.5", "not a whole number"},
    {"proc.pid in (1, `)", "is not a number"},
    {"proc.pid=`18446744073709551616", "64 bits"},
    {"evt.num>`-1", "never negative"},
    {"evt.latency>`1MiB", "is a size"},
    {"evt.latency>`10sec", "use ns, us, ms, s"},
    {"evt.rawres>`1M", "use B, KB, MB"},
    {"evt.rawres=`ENOENT", "did you mean evt.res?"},
    {"evt.arg.size>`big", "is not a number"},
    {"evt.arg.timeout>`10ms", "is a time"},
    {"evt.rawarg.size contains `1", "did you mean evt.arg.size?"},
    {"evt.failed=`True", "did you mean true?"},
    {"fd.sport=`65616", "from 0 to 65535"},
    {"fd.port=`no-such-service", "name of a service"},
    {"fd.sip=`10.0.0.0/8", "did you mean fd.snet?"},
    {"fd.ip=`10.0.0.256", "not an IPv4 or IPv6 address"},
    {"fd.net=`10.0.0.0/33", "from 0 to 32"},
    {"evt.type=`opne", "did you mean open?"},
    {"evt.type in (read, `wirte)", "did you mean write?"},
    {"evt.type contains `zzz", "no event type"},
    {"evt.res=`ENOEN", "did you mean ENOENT?"},
    {"evt.res=`0", "did you mean evt.rawres?"},
    {"evt.dir=`exit", "its values are: > <"},
    {"fd.type=`flie", "did you mean file?"},
    {"fd.l4proto=`TCP", "did you mean tcp?"},
    {"evt.around[1]>`5", "takes ="},
    {"proc.name regex 'a(`'", "bad regular expression"},
    {"proc.name regex '`(a)\\1'", "back-references"},
    {"`tolowr(proc.name)=a", "did you mean tolower?"},
    {"tolower(`proc.pid)=a", "needs a string"},
    {"tolower(`proc.aname)=a", "no single value"},
    {"concat(proc.name`)=a", "needs another input"},
    {"`val(proc.name)=a", "only on the right"},
    {"proc.pid=`val(proc.name)", "cannot be compared"},
    {"`fd.port=val(fd.sport)", "no single value"},
};

static void each_mistake_has_a_caret_and_a_remedy(void **state)
{
    (void)state;
    for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++) {
        const char *marked = mistakes[i].filter, *mark = strchr(marked, '`');
        int column = (int)(mark - marked);
        struct sinsp_text text = {0}, ending = {0};
        sinsp_text_printf(&text, "%.*s%s%c", column, marked, mark + 1, '\0');
        sinsp_text_printf(&ending, "\n  %s\n  %*s^%c", text.data, column, "", '\0');
        struct scap_error error = refusal_of(text.data);
        if (!strstr(error.message, mistakes[i].message) ||
            strcmp(strchr(error.message, '\n'), ending.data) != 0)
            fail_msg("%s gave: %s", marked, error.message);
        sinsp_text_free(&text);
        sinsp_text_free(&ending);
    }
}

static void the_place_is_one_printable_line(void **state)
{
    (void)state;
    assert_string_equal(refusal_of("fd.num=1 or\nfd.name=\xc3\xa9\x1b\tor fd.num=\x1b\nor fd.num=2").message,
                        "line 2: fd.num is numeric, and \".\" is not a number\n"
                        "  fd.name=\xc3\xa9. or fd.num=.\n"
                        "                       ^");
}

static void expect_limit(const char *opening, const char *middle, const char *closing, unsigned count,
                         const char *message)
{
    struct sinsp_text text = {0};
    for (unsigned i = 0; i < count; i++)
        sinsp_text_append(&text, opening, strlen(opening));
    sinsp_text_append(&text, middle, strlen(middle));
    for (unsigned i = 0; i < count; i++)
        sinsp_text_append(&text, closing, strlen(closing));
    sinsp_text_append(&text, "", 1);
    struct scap_error error;
    struct sinsp_filter *filter = sinsp_filter_new(script_handle(script), text.data, &error);
    assert_true(message ? !filter && strstr(error.message, message) : filter != NULL);
    sinsp_filter_free(filter);
    sinsp_text_free(&text);
}

static void limits_are_stated(void **state)
{
    (void)state;
    expect_limit("(fd.num=1 or not ", "fd.num=2", ")", FILTER_NESTING_LIMIT, NULL);
    expect_limit("(", "fd.num=2", ")", FILTER_NESTING_LIMIT + 1, "more than 100 levels");
    expect_limit("tolower(", "fd.name", ")", 50000, "more than 100 levels");
    expect_limit("not ", "fd.num=2", "", 100000, NULL);
    expect_limit("fd.num=1 or ", "fd.num=2", "", 100000, "limited to 1048576 bytes");
    expect_limit(" ", "", "", 3, "empty");
}

static void an_unlikely_value_gets_a_notice(void **state)
{
    (void)state;
    struct scap_error error;
    sinsp_filter_free(sinsp_filter_new(script_handle(script),
                                       "proc.name=systemd-journald or fd.name=*.log or fd.name='*'", &error));
    assert_string_equal(script_notices(script),
                        "Linux keeps 15 bytes of a process's name; did you mean systemd-journal?\n"
                        "the * in *.log stands for itself; for a pattern use fd.name glob\n");
}

static void what_resembles_a_filter(void **state)
{
    (void)state;
    const char *const filters[] = {"proc.nam=curl", "not (fd.num in (1)", "proc.aname[2] exists",
                                   "len(fd.name)>1"};
    const char *const others[] = {"",      "out.scap",   "fd.sport",    "a=b",
                                  "1.5=x", "/tmp/a.b=c", "a.txt input", "("};
    for (size_t i = 0; i < sizeof filters / sizeof *filters; i++)
        assert_true(sinsp_filter_resembles(filters[i]));
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        assert_false(sinsp_filter_resembles(others[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_mistake_has_a_caret_and_a_remedy),
        cmocka_unit_test(the_place_is_one_printable_line),
        cmocka_unit_test(limits_are_stated),
        cmocka_unit_test(an_unlikely_value_gets_a_notice),
        cmocka_unit_test(what_resembles_a_filter),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
