/* What Falco loads, we load, and a rule means the same. */
#include "ground/bytes.h"
#include "support/script.h"
#include "support/transcript.h"

#include <scap/schema.h>
#include <sinsp/filter.h>
#include <sinsp/rules.h>

#include <netdb.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define VI 7
#define BOXED 8
#define RULE(name, condition) "- rule: " name "\n  condition: " condition "\n  output: o\n  priority: info\n"
#define TEST(name) static void name(void **state __attribute__((unused)))

static struct script *script;
static struct sinsp_rules_options options;
static struct sinsp_rules *rules;
static struct sinsp_text text, hosts_asked;
static struct scap_error error;

/* Takes the place of the C library's, so that no query leaves this program. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int getaddrinfo(const char *name, const char *service, const struct addrinfo *wanted, struct addrinfo **found)
{
    (void)service, (void)wanted, (void)found;
    sinsp_text_printf(&hosts_asked, "%s ", name);
    return EAI_NONAME;
}

static int set_up(void **state)
{
    (void)state;
    options = (struct sinsp_rules_options){.size = sizeof options};
    script = script_new();
    script_thread(script, &(struct scap_thread){.tid = VI, .comm = TEXT("vi"), .cwd = TEXT("/")});
    script_thread(
        script,
        &(struct scap_thread){
            .tid = BOXED,
            .comm = TEXT("sh"),
            .cwd = TEXT("/"),
            .cgroups = TEXT("cpu=/docker/abcdef0123450000000000000000000000000000000000000000000000000000")});
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    sinsp_rules_free(rules);
    rules = NULL;
    sinsp_text_free(&text);
    sinsp_text_free(&hosts_asked);
    script_free(script);
    return 0;
}

static void load(const char *yaml)
{
    sinsp_rules_free(rules);
    rules = sinsp_rules_new(script_handle(script), &options, &error);
    if (!rules || !sinsp_rules_load_bytes(rules, "a.yaml", bytes_of(yaml), &error) ||
        !sinsp_rules_compile(rules, &error))
        fail_msg("%s", error.message);
}

/* The names of the rules that match when the thread opens a file, run together. */
static const char *fired(int64_t tid)
{
    text.size = 0;
    size_t count =
        sinsp_rules_match(rules, script_event(script, tid, SCAP_OPEN_EXIT, "fd=3|name=/a|flags=1"));
    for (size_t i = 0; i < count; i++)
        sinsp_text_printf(&text, "%s", sinsp_rule_name(sinsp_rules_matched(rules, i)));
    sinsp_text_append(&text, "", 1);
    return text.data;
}

/* From the priority on, for a line of text. */
static const char *alert(int64_t tid, bool json)
{
    struct sinsp_event *event = script_event(script, tid, SCAP_OPEN_EXIT, "fd=3|name=/a|flags=1");
    assert_int_equal(sinsp_rules_match(rules, event), 1);
    text.size = 0;
    sinsp_rule_alert(sinsp_rules_matched(rules, 0), event, json, &text);
    sinsp_text_append(&text, "", 1);
    return json ? text.data : strchr(text.data, ' ') + 1;
}

TEST(the_first_match_alone_is_an_option)
{
    const char *yaml = RULE("A", "proc.name=sh") RULE("B", "util.cnt>0") RULE("C", "evt.type=open");
    load(yaml);
    assert_string_equal(fired(BOXED), "ABC");
    options.matching = SINSP_MATCH_FIRST;
    load(yaml);
    assert_string_equal(fired(BOXED), "A");
    assert_string_equal(fired(VI), "B");
    load(RULE("A", "proc.name=sh"));
    assert_string_equal(fired(VI), "");
    options.matching++;
    assert_null(sinsp_rules_new(script_handle(script), &options, &error));
}

TEST(unknown_and_repeated_keys_get_a_notice_of_each_kind)
{
    load(RULE("A", "fd.num=3") "  tag: [a]\n  Enabled: false\n  condition: fd.num=4\n" RULE(
        "B", "fd.num=3") "  tag: [b]\n  exceptions: [{name: e, field: x, fields: proc.name, values: [vi]}]\n"
                         "- {rules: C}\n- {name: D, condition: fd.num=3}\n");
    assert_string_equal(fired(VI), "A");
    assert_same_lines(
        script_notices(script),
        "a.yaml:5: rule 'A': ignoring the unknown key tag; did you mean tags? (and 1 more like it)\n"
        "a.yaml:6: rule 'A': ignoring the unknown key Enabled; did you mean enabled?\n"
        "a.yaml:7: rule 'A': condition is given twice, and the first counts; a new item starts with a dash\n"
        "a.yaml:13: rule 'B': ignoring the unknown key field; did you mean fields?\n"
        "a.yaml:14: ignoring the unknown key rules; did you mean rule?\n"
        "a.yaml:15: ignoring this item, which has no rule, macro or list key with its name\n");
}

TEST(a_notice_that_explains_a_refusal_is_told)
{
    rules = sinsp_rules_new(script_handle(script), NULL, &error);
    assert_false(sinsp_rules_load_bytes(rules, "a.yaml", bytes_of("- {macro: m, conditon: x}"), &error));
    assert_has_text(script_notices(script), "did you mean condition?");
}

TEST(what_is_disabled_looks_up_no_host_and_gives_no_notice)
{
    options.resolve_hosts = true;
    options.min_priority = "info";
    load("- {macro: unused, condition: fd.sip.name=unused.invalid}\n"
         "- {macro: pool, condition: fd.sip.name=pool.invalid}\n"
         "- {macro: both, condition: fd.sip.name=both.invalid}\n" RULE(
             "A", "pool or both") "  enabled: false\n"
                                  "- {rule: B, condition: fd.sip.name=debug.invalid, output: '%evt.arg.zzz', "
                                  "priority: debug}\n" RULE("C", "both"));
    assert_true(
        bytes_equal((struct scap_bytes){hosts_asked.data, hosts_asked.size}, bytes_of("both.invalid ")));
    assert_has_text(script_notices(script), "cannot find the host both.invalid");
    assert_int_equal(strlen(strchr(script_notices(script), '\n')), 1);
}

TEST(an_item_names_only_a_list_that_is_already_there)
{
    load("- {list: early, items: [vi]}\n- {list: vi, items: [sh]}\n- {list: sh, items: [sh]}\n"
         "- {list: grown, items: []}\n- {list: local, items: [early]}\n"
         "- {list: grown, items: [local], append: true}\n" RULE("A", "proc.name in (early)")
             RULE("B", "proc.name in (sh)") RULE("C", "proc.name in (grown)"));
    assert_string_equal(fired(VI), "AC");
    assert_string_equal(fired(BOXED), "B");
    assert_same_lines(
        script_notices(script),
        "a.yaml:1: list 'early': vi is taken as a word, since the list of that name comes later\n");
}

TEST(an_item_with_commas_is_several_values)
{
    load(
        "- {list: two, items: ['nano, vi']}\n- {list: quoted, items: ['\"a, b\",\"sh\"']}\n"
        "- {list: one, items: ['\"nano, vi\"', 'x y, vi', 'vi,', '']}\n" RULE("A", "proc.name in (two)") RULE(
            "B", "proc.name in (quoted)") RULE("C", "proc.name in (one)")
            RULE("D", "fd.num=3") "  exceptions: [{name: e, fields: proc.name, values: ['nano, vi']}]\n" RULE(
                "E", "fd.num=3") "  exceptions: [{name: e, fields: [proc.name], comps: [in], values: [[['a, "
                                 "sh']]]}]\n");
    assert_string_equal(fired(VI), "AE");
    assert_string_equal(fired(BOXED), "BD");
}

TEST(a_list_of_one_item_is_a_value)
{
    load("- {list: editor, items: [vi]}\n- {list: sh, items: [a, b]}\n" RULE("A", "proc.name = editor") RULE(
        "B", "proc.name startswith editor") RULE("C", "proc.name = \"editor\"") RULE("D", "proc.name=sh")
             RULE("E", "fd.num=3") "  exceptions: [{name: e, fields: [proc.name], values: [[editor]]}]\n");
    assert_string_equal(fired(VI), "AB");
    assert_string_equal(fired(BOXED), "DE");
    assert_has_text(script_notices(script), "rule 'D': = takes one value, so sh is taken as a word");
}

TEST(what_a_typed_filter_may_not_say_gets_a_notice_in_a_rule)
{
    static const struct {
        const char *condition, *fired, *notice;
    } cases[] = {
        {"evt.res != -1", "A", "evt.res is never \"-1\""},
        {"evt.res = 0", "", "evt.res is never \"0\""},
        {"evt.type in (nosuchcall, open)", "A", "evt.type is never \"nosuchcall\""},
        {"evt.type startswith zzz", "", "no event type's name passes"},
        {"fd.type in (ip, file) and evt.category != network", "A", "evt.category is never"},
        {"user.uid != -1", "A", "user.uid is never negative"},
        {"fd.sip.name in (*.pool.invalid)", "", "is not a host name"},
        {"evt.arg.cmdline != x or evt.rawarg.zzz not in (1)", "", "no event has evt.arg.cmdline"},
        {"not evt.arg.cmdline exists and fd.num=3", "A", "no event has evt.arg.cmdline"},
        {"not k8s.deployment.label[app] = x", "A", "no event has k8s.deployment.label[app],"},
        {"not k8s.ns.label.a.io/b-c = x", "A", "no event has k8s.ns.label.a.io/b-c,"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char yaml[256];
        snprintf(yaml, sizeof yaml, RULE("A", "%s"), cases[i].condition);
        size_t told = strlen(script_notices(script));
        load(yaml);
        assert_string_equal(fired(VI), cases[i].fired);
        assert_has_text(script_notices(script) + told, cases[i].notice);
        assert_null(sinsp_filter_new(script_handle(script), cases[i].condition, &error));
    }
}

TEST(a_macro_that_no_rule_uses_needs_only_syntax)
{
    load("- {macro: a, condition: fd.num=x}\n- {macro: b, condition: fd.num contains 1}\n" RULE("A",
                                                                                                "fd.num=3"));
    assert_string_equal(fired(VI), "A");
    assert_string_equal(script_notices(script), "");
}

TEST(hosts_with_no_address_share_one_notice)
{
    load(RULE("A", "fd.sip.name in (a.invalid, b.invalid)") RULE("B", "fd.rip.name=c.invalid"));
    assert_int_equal(hosts_asked.size, 0);
    assert_same_lines(script_notices(script),
                      "a.yaml:2: rule 'A': the host a.invalid is looked up only for a live capture, "
                      "so here no address equals it (and 2 more like it)\n");
}

TEST(two_exceptions_may_share_a_name)
{
    load(RULE("A", "fd.num=3") "  exceptions: [{name: e, fields: fd.name, values: [/b]},\n"
                               "               {name: e, fields: proc.name, values: [vi]}]\n");
    assert_string_equal(fired(VI), "");
    assert_string_equal(fired(BOXED), "A");
}

TEST(replacing_what_is_not_there_defines_it)
{
    load("- {list: l, items: [vi], override: {items: replace}}\n"
         "- {macro: m, condition: proc.name in (l), override: {condition: replace}}\n" RULE(
             "A", "m") "  override: {condition: replace}\n");
    assert_string_equal(fired(VI), "A");
    assert_string_equal(fired(BOXED), "");
}

TEST(an_output_may_start_with_a_star_and_name_any_argument)
{
    load("- {rule: A, condition: fd.num=3, priority: info, output: '*(%evt.arg.cmdline) %evt.arg.name *'}");
    assert_string_equal(alert(VI, false), "Informational (<NA>) /a *");
    assert_same_lines(script_notices(script),
                      "a.yaml:1: rule 'A': no event has evt.arg.cmdline, so it is shown as <NA>\n");
}

TEST(an_alert_from_a_container_names_it)
{
    script_event(
        script, -1, SCAP_CONTAINER_ENTER, "json=%s",
        "{\"container\": {\"id\": \"abcdef012345\", \"type\": 0, \"name\": \"web\", \"image\": \"shop:1\", "
        "\"imagerepo\": \"shop\", \"imagetag\": \"1\", \"labels\": {\"io.kubernetes.pod.name\": \"web-0\", "
        "\"io.kubernetes.pod.namespace\": \"prod\"}}}");
    load(RULE("A", "fd.num=3"));
    assert_string_equal(alert(VI, false), "Informational o");
    assert_string_equal(
        alert(BOXED, false),
        "Informational o container_id=abcdef012345 container_name=web "
        "container_image_repository=shop container_image_tag=1 k8s_pod_name=web-0 k8s_ns_name=prod");
    assert_has_text(alert(BOXED, true), "\"container.name\":\"web\"");
    assert_lacks_text(alert(VI, true), "container");
    load("- {rule: A, condition: fd.num=3, priority: info, output: '(%container.info)'}");
    assert_string_equal(alert(BOXED, false), "Informational (container_id=abcdef012345 container_name=web)");
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(the_first_match_alone_is_an_option),
        CASE(unknown_and_repeated_keys_get_a_notice_of_each_kind),
        CASE(a_notice_that_explains_a_refusal_is_told),
        CASE(what_is_disabled_looks_up_no_host_and_gives_no_notice),
        CASE(an_item_names_only_a_list_that_is_already_there),
        CASE(an_item_with_commas_is_several_values),
        CASE(a_list_of_one_item_is_a_value),
        CASE(what_a_typed_filter_may_not_say_gets_a_notice_in_a_rule),
        CASE(a_macro_that_no_rule_uses_needs_only_syntax),
        CASE(hosts_with_no_address_share_one_notice),
        CASE(two_exceptions_may_share_a_name),
        CASE(replacing_what_is_not_there_defines_it),
        CASE(an_output_may_start_with_a_star_and_name_any_argument),
        CASE(an_alert_from_a_container_names_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
