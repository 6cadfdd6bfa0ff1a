/* Rule sets: what a file means, the alerts that it gives, and its mistakes. */
#include "ground/bytes.h"
#include "support/script.h"

#include <scap/schema.h>
#include <sinsp/rules.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <time.h>
#include <zlib.h>

#include <cmocka.h>

#define CAT 7
#define RULE(name, condition) "- rule: " name "\n  condition: " condition "\n  output: o\n  priority: info\n"
#define TEST(name) static void name(void **state __attribute__((unused)))

static struct script *script;
static struct sinsp_rules *rules;
static struct sinsp_text text;
static struct scap_error error;

static int set_up(void **state)
{
    (void)state;
    script = script_new();
    script_thread(script, &(struct scap_thread){.tid = CAT, .comm = TEXT("cat"), .cwd = TEXT("/")});
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    sinsp_rules_free(rules);
    rules = NULL;
    sinsp_text_free(&text);
    script_free(script);
    return 0;
}

/* The second file may be NULL. */
static bool try_loading(const char *first, const char *second, const char *min_priority)
{
    struct sinsp_rules_options options = {.size = sizeof options, .min_priority = min_priority};
    sinsp_rules_free(rules);
    rules = sinsp_rules_new(script_handle(script), &options, &error);
    return rules && sinsp_rules_load_bytes(rules, "a.yaml", bytes_of(first), &error) &&
           (!second || sinsp_rules_load_bytes(rules, "b.yaml", bytes_of(second), &error)) &&
           sinsp_rules_compile(rules, &error);
}

static void load(const char *first, const char *second)
{
    if (!try_loading(first, second, NULL))
        fail_msg("%s", error.message);
}

static struct sinsp_event *opening(const char *path)
{
    return script_event(script, CAT, SCAP_OPEN_EXIT, "fd=3|name=%s|flags=1", path);
}

/* The names of the rules that match, run together. */
static const char *fired(struct sinsp_event *event)
{
    text.size = 0;
    size_t count = sinsp_rules_match(rules, event);
    for (size_t i = 0; i < count; i++)
        sinsp_text_printf(&text, "%s", sinsp_rule_name(sinsp_rules_matched(rules, i)));
    sinsp_text_append(&text, "", 1);
    return text.data;
}

static const char *alert(struct sinsp_event *event, bool json)
{
    text.size = 0;
    assert_int_equal(sinsp_rules_match(rules, event), 1);
    sinsp_rule_alert(sinsp_rules_matched(rules, 0), event, json, &text);
    sinsp_text_append(&text, "", 1);
    return text.data;
}

TEST(macros_and_lists_may_nest_and_come_later)
{
    load(RULE("A",
              "secret and not fd.name in (none)") "- {macro: secret, condition: 'fd.name in (files, /x)'}\n"
                                                  "- {list: more, items: ['/(c)']}\n"
                                                  "- {list: files, items: [/a b, more, '\"/q\\x41\"', "
                                                  "'/back\\x41']}\n"
                                                  "- {list: none, items: []}\n",
         NULL);
    const char *const paths[] = {"/a b", "/(c)", "/qA", "/back\\x5cx41", "/x"};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++)
        assert_string_equal(fired(opening(paths[i])), "A");
    assert_string_equal(fired(opening("/more")), "");
}

TEST(a_rule_fires_once_per_call_unless_it_names_the_direction)
{
    load(RULE("A", "proc.name=cat") RULE("B", "proc.name=cat and entering")
             RULE("C", "evt.arg.next exists") "- {macro: entering, condition: evt.dir=>}",
         NULL);
    assert_string_equal(fired(script_event(script, CAT, SCAP_READ_ENTER, "fd=3|size=1")), "B");
    assert_string_equal(fired(script_event(script, CAT, SCAP_READ_EXIT, "res=0")), "A");
    assert_string_equal(fired(script_event(script, CAT, SCAP_SWITCH_ENTER, "next=0")), "ABC");
    assert_string_equal(fired(script_bare(script, CAT, SCAP_EXIT_GROUP_ENTER)), "AB");
}

TEST(an_older_exit_takes_arguments_from_its_enter)
{
    load("- {rule: A, condition: evt.type=setuid and evt.arg.uid=5, output: '%evt.rawarg.uid', priority: "
         "info}",
         NULL);
    assert_string_equal(fired(script_event(script, CAT, SCAP_SETUID_ENTER, "uid=5")), "");
    assert_string_equal(alert(script_event(script, CAT, SCAP_SETUID_EXIT, "res=0"), false),
                        "22:13:20.000001000: Informational 5");
}

TEST(minus_one_is_any_failed_open)
{
    load(RULE("A", "evt.type=open and fd.num=-1"), NULL);
    assert_string_equal(fired(script_event(script, CAT, SCAP_OPEN_EXIT, "fd=-13|name=/a")), "A");
    assert_string_equal(fired(opening("/a")), "");
}

TEST(a_stateful_rule_keeps_its_place)
{
    load(RULE("A", "evt.type=open") RULE("B", "evt.type=open and util.cnt=2") RULE("C", "evt.type=open"),
         NULL);
    assert_string_equal(fired(opening("/a")), "AC");
    assert_string_equal(fired(opening("/a")), "ABC");
}

TEST(exceptions)
{
    load(
        "- {list: logs, items: [/l1, /l2]}\n" RULE(
            "A", "evt.type=open or evt.type=creat") "  exceptions:\n"
                                                    "    - {name: one, fields: fd.name, values: [/s, logs, "
                                                    "'/q\"r']}\n"
                                                    "    - {name: pair, fields: [proc.name, fd.name], "
                                                    "values: [[cat, /p q], [ls, /n]]}\n"
                                                    "    - name: mixed\n"
                                                    "      fields: [fd.directory, fd.filename]\n"
                                                    "      comps: [in, startswith]\n"
                                                    "      values: [[[/d, /e], x], ['(/f)', y]]\n"
                                                    "    - {name: later, fields: [fd.name], comps: [glob]}\n",
        "- rule: A\n"
        "  exceptions: [{name: later, values: [['*.tmp']]}, {name: new, fields: fd.name, comps: endswith, "
        "values: [z]}]\n"
        "  override: {exceptions: append}\n");
    const char *const excepted[] = {"/s", "/l2", "/q\"r", "/p q", "/e/x1", "/f/y", "/a.tmp", "/z"};
    const char *const others[] = {"/n", "/logs", "/e/y", "/g/x"};
    for (size_t i = 0; i < sizeof excepted / sizeof *excepted; i++)
        assert_string_equal(fired(opening(excepted[i])), "");
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        assert_string_equal(fired(opening(others[i])), "A");
}

TEST(later_files_append_override_replace_and_switch)
{
    load("- {list: l, items: [/a]}\n- {macro: m, condition: fd.name=/a}\n" RULE("A", "fd.name in (l)")
             RULE("B", "m") RULE("C", "fd.name=/a") RULE("D", "fd.name=/a") RULE("E", "fd.name=/a")
                 RULE("F", "fd.name=/b") "  enabled: false\n",
         "- {list: l, items: [/b], append: true}\n"
         "- {macro: m, condition: or fd.name=/b, override: {condition: append}}\n"
         "- {rule: C, condition: fd.name=/b, priority: alert, override: {condition: replace, priority: "
         "replace}}\n" RULE("D", "fd.name=/b") "- {rule: E, enabled: false}\n---\n"
                                               "- {rule: F, enabled: true, override: {enabled: replace}}\n");
    assert_string_equal(fired(opening("/a")), "AB");
    assert_string_equal(fired(opening("/b")), "ABCDF");
    assert_int_equal(sinsp_rule_severity(sinsp_rules_matched(rules, 2)), 1);
    assert_int_equal(sinsp_rules_count(rules, SINSP_RULES_DISABLED), 1);
}

TEST(anchors_and_merges)
{
    load("- &base {rule: A, condition: fd.name=/a, output: o, priority: info}\n- {<<: *base, rule: B}\n",
         NULL);
    assert_string_equal(fired(opening("/a")), "AB");
}

TEST(contents_in_memory_may_be_gzipped)
{
    char yaml[] = RULE("A", "fd.name=/a"), packed[256];
    z_stream stream = {.next_in = (Bytef *)yaml,
                       .avail_in = sizeof yaml - 1,
                       .next_out = (Bytef *)packed,
                       .avail_out = sizeof packed};
    assert_int_equal(deflateInit2(&stream, 1, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY), Z_OK);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    deflateEnd(&stream);
    rules = sinsp_rules_new(script_handle(script), NULL, &error);
    assert_true(sinsp_rules_load_bytes(rules, "a.gz", (struct scap_bytes){packed, stream.total_out}, &error));
    assert_true(sinsp_rules_compile(rules, &error));
    assert_string_equal(fired(opening("/a")), "A");
}

TEST(the_minimum_priority_leaves_rules_out)
{
    const char *yaml = RULE("A", "fd.num=3") "- {rule: B, condition: fd.num=3, output: o, priority: Notice}";
    assert_true(try_loading(yaml, NULL, "NOTICE"));
    assert_string_equal(fired(opening("/a")), "B");
    assert_false(try_loading(yaml, NULL, "loud"));
    assert_non_null(strstr(error.message, "\"loud\" is no priority"));
}

TEST(what_cannot_run_here_is_skipped_with_a_notice)
{
    load("- {macro: audit, condition: ka.verb=get}\n" RULE("A", "audit") "  source: k8s_audit\n" RULE(
             "B",
             "zz.top=1") "  skip-if-unknown-filter: true\n" RULE("C",
                                                                 "proc.name in (shell_name) or "
                                                                 "fd.sip.name=localhost") "  colour: red\n"
                                                                                          "- {list: "
                                                                                          "shell_names, "
                                                                                          "items: [sh]}\n",
         NULL);
    assert_int_equal(sinsp_rules_count(rules, SINSP_RULES_SKIPPED), 2);
    const char *const notices[] = {
        "a.yaml:16: rule 'C': ignoring the unknown key colour\n",
        "a.yaml:6: rule 'A': its events come from k8s_audit, not from system calls; the rule is skipped\n",
        "a.yaml:8: rule 'B': unknown field 'zz.top'",
        "a.yaml:13: rule 'C': shell_name names no list and is taken as a value; did you mean shell_names?\n"};
    for (size_t i = 0; i < sizeof notices / sizeof *notices; i++)
        if (!strstr(script_notices(script), notices[i]))
            fail_msg("%s", script_notices(script));
}

TEST(alerts_as_text_and_as_json)
{
    load("- rule: Caf\xc3\xa9 \"x\"\n  condition: evt.type=open\n  priority: WARNING\n  tags: [b, a, b]\n"
         "  output: |\n    Opened %fd.name\n    by %toupper(proc.name) %proc.pid %fd.sport\n",
         NULL);
    assert_string_equal(alert(opening("/a\\x1b\\x0a\""), false),
                        "22:13:20.000000000: Warning Opened /a..\" by CAT 7 <NA>");
    assert_string_equal(
        alert(opening("/a\\x1b\""), true),
        "{\"hostname\":\"scripted\",\"output\":\"22:13:20.000001000: Warning Opened /a.\\\" by CAT 7 <NA>\","
        "\"output_fields\":{\"evt.time\":1700000000000001000,\"fd.name\":\"/a\\u001b\\\"\","
        "\"fd.sport\":null,\"proc.pid\":7,\"toupper(proc.name)\":\"CAT\"},\"priority\":\"Warning\","
        "\"rule\":\"Caf\\u00e9 \\\"x\\\"\",\"source\":\"syscall\",\"tags\":[\"a\",\"b\"],"
        "\"time\":\"2023-11-14T22:13:20.000001000Z\"}");
}

static void expect_refusal(const char *yaml, const char *start, const char *more)
{
    if (try_loading(yaml, NULL, NULL))
        fail_msg("accepted: %.300s", yaml);
    if (!bytes_start_with(bytes_of(error.message), bytes_of(start)) || !strstr(error.message, more))
        fail_msg("expected %s ... %s, and got %s", start, more, error.message);
}

TEST(a_mistake_names_its_file_line_and_rule)
{
    expect_refusal(RULE("A", ">\n    fd.num=1 and\n\n    fd.num=2 and\n    fd.nam=x"),
                   "a.yaml:6: rule 'A': unknown field", "^");
    expect_refusal(RULE("A", "opend") "- {macro: opened, condition: fd.num=1}",
                   "a.yaml:2: rule 'A': no macro", "did you mean opened?");
    expect_refusal(RULE("A", "m") "- {macro: m, condition: fd.num=x}",
                   "a.yaml:5: macro 'm': ", "\na.yaml:1: rule 'A': this rule uses it");
    expect_refusal("- {macro: m, condition: fd.num=}", "a.yaml:1: macro 'm': ", "expected a value");
    expect_refusal(RULE("A", "fd.num=1") "- {rule: A, append: true,\n   condition: fd.num=2}",
                   "a.yaml:6: rule 'A': ", "expected and, or");
    expect_refusal("- {rule: A, condition: fd.num=1,\n   output: '%fd.naem', priority: info}",
                   "a.yaml:2: rule 'A': in the output", "fd.name");
    expect_refusal("- {rule: A, condition: fd.num=1, output: o}",
                   "a.yaml:1: rule 'A': ", "priority is missing");
    expect_refusal("- {rule: A, condition: fd.num=1, output: o, priority: high}",
                   "a.yaml:1: rule 'A': ", "no priority");
    expect_refusal(RULE("A", "fd.num=1") "  enabled: maybe", "a.yaml:5: rule 'A': ", "true or false");
    expect_refusal(RULE("A", "fd.name=a: b"), "a.yaml:2: rule 'A': bad YAML", "put quotes around");
    expect_refusal("- rule: A\n\tcondition: x", "a.yaml:2: ", "not tabs");
    expect_refusal("```yaml\n- rule: A", "a.yaml:1: ", "Markdown");
    expect_refusal("- rule:\xc2\xa0Z\n  condition: x", "a.yaml:2: ", "no-break spaces");
    expect_refusal("rule: A", "a.yaml:1: ", "start with a dash");
    expect_refusal("- {rule: A, output: o, override: {output: replace}}", "a.yaml:1: ", "no earlier rule");
    expect_refusal("- {list: l, items: [a], append: true}", "a.yaml:1: list 'l': ", "no earlier list");
    expect_refusal(RULE("A", "fd.num=1") "- {rule: A, priority: debug, override: {priority: append}}",
                   "a.yaml:5: rule 'A': ", "must be replace");
    expect_refusal(RULE("A", "fd.num=1") "- {rule: A, output: p, tags: [], override: {tags: append}}",
                   "a.yaml:5: rule 'A': ", "append or replace output");
    expect_refusal(
        RULE("A", "fd.num=1") "  exceptions: [{name: e, fields: [fd.num, fd.name], values: [[1]]}]",
        "a.yaml:5: rule 'A': ", "one value for each field");
    expect_refusal(RULE("A", "fd.num=1") "  exceptions: [{name: e, fields: fd.nam}]",
                   "a.yaml:5: rule 'A': ", "unknown field");
}

TEST(cycles_are_refused)
{
    expect_refusal(RULE("A", "m") "- {macro: m, condition: n}\n- {macro: n, condition: not m}",
                   "a.yaml:6: macro 'n': ", "cycle");
    expect_refusal("- &a {list: l, items: *a}", "a.yaml:1: ", "no earlier anchor");
}

/* Level n is made of level n - 1, which `@` stands for, as `#` does for n. */
static void expect_runaway(const char *base, const char *level, unsigned count, const char *message)
{
    text.size = 0;
    sinsp_text_printf(&text, "%s", base);
    for (unsigned n = 1; n <= count; n++)
        for (const char *at = level; *at; at++)
            if (*at == '@' || *at == '#')
                sinsp_text_printf(&text, "%u", n - (*at == '@'));
            else
                sinsp_text_append(&text, at, 1);
    sinsp_text_append(&text, "", 1);
    expect_refusal(text.data, "a.yaml:", message);
}

TEST(runaway_expansion_is_refused)
{
    expect_runaway("- {macro: m0, condition: fd.num>1}\n", "- {macro: m#, condition: m@ or m@}\n", 60,
                   "more than 100000 terms");
    expect_runaway("- {macro: m0, condition: fd.num=1}\n", "- {macro: m#, condition: m@ or m@}\n", 60,
                   "more than 100000 terms");
    expect_runaway("- {macro: m0, condition: fd.num>1}\n", "- {macro: m#, condition: not m@}\n", 500,
                   "more than 400 levels");
    expect_runaway("", "- {macro: m@, condition: m#}\n", 500, "more than 100 levels");
    expect_runaway("- {list: l0, items: [a]}\n", "- {list: l#, items: [l@, l@]}\n", 60,
                   "more than 500000 values");
    expect_runaway(RULE("A", "fd.name in (l500)"), "- {list: l#, items: [l@]}\n", 500,
                   "more than 100 levels");
    expect_runaway("", "- {list: l#, items: []}\n", 100001, "limited to 100000 lists");
    expect_runaway("- &a0 [x]\n", "- &a# [*a@, *a@, *a@, *a@, *a@, *a@]\n", 60, "more than 1000000 values");
    expect_runaway("- rule: A\n  output: o\n  priority: info\n  condition: fd.num>0",
                   " and (fd.num=# or proc.pid=#)", 2001, "more than 2000 groups");
    expect_runaway("- {list: l0, items: [a]}\n",
                   "- {list: l#, items: [l@, l@]}\n- {macro: m#, condition: 'fd.name in (l#, l#, l#)'}\n", 17,
                   "more than 500000 values");
    expect_runaway("", "[", 100000, "more than 16 levels");
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    setenv("TZ", "UTC", 1);
    tzset();
    const struct CMUnitTest tests[] = {
        CASE(macros_and_lists_may_nest_and_come_later),
        CASE(a_rule_fires_once_per_call_unless_it_names_the_direction),
        CASE(an_older_exit_takes_arguments_from_its_enter),
        CASE(minus_one_is_any_failed_open),
        CASE(a_stateful_rule_keeps_its_place),
        CASE(exceptions),
        CASE(later_files_append_override_replace_and_switch),
        CASE(anchors_and_merges),
        CASE(contents_in_memory_may_be_gzipped),
        CASE(the_minimum_priority_leaves_rules_out),
        CASE(what_cannot_run_here_is_skipped_with_a_notice),
        CASE(alerts_as_text_and_as_json),
        CASE(a_mistake_names_its_file_line_and_rule),
        CASE(cycles_are_refused),
        CASE(runaway_expansion_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
