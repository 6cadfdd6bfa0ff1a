/* Many patterns on one field, over a tiny alphabet, so that their words overlap in every way. */
#include "consumers/rules/rules.h"
#include "support/plain_evaluator.h"
#include "support/random_filter.h"
#include "support/script.h"

#include <scap/schema.h>

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define TEXT_COUNT 400

static void append_letters(struct random_filters *random, const char *alphabet, unsigned count,
                           struct sinsp_text *text)
{
    while (count--)
        sinsp_text_append(text, alphabet + random_below(random, (unsigned)strlen(alphabet)), 1);
}

static struct sinsp_rules *random_patterns(struct sinsp *sinsp, struct random_filters *random, unsigned count,
                                           unsigned shortest)
{
    static const char *const operators[] = {"startswith ", "contains ", "icontains ", "endswith ",
                                            "glob *",      "iglob ?*",  "pmatch (",   "= "};
    struct sinsp_text yaml = {0};
    for (unsigned i = 0; i < count; i++) {
        const char *op = operators[count < 8 ? 0 : i % 8];
        sinsp_text_printf(&yaml, "- {rule: r%u, output: o, priority: info, condition: 'evt.arg.name %s", i,
                          op);
        append_letters(random, op[0] == 'p' ? "ab" : "aaabbbA/", shortest + random_below(random, 4), &yaml);
        if (strstr(op, "glob"))
            append_letters(random, "ab/**?[]!\\-", random_below(random, 5), &yaml);
        sinsp_text_printf(&yaml, "%s'}\n", op[0] == 'p' ? ")" : strstr(op, "glob") ? "*" : "");
    }
    struct scap_error error;
    struct sinsp_rules *rules = sinsp_rules_new(sinsp, NULL, &error);
    if (!sinsp_rules_load_bytes(rules, "rules", (struct scap_bytes){yaml.data, yaml.size}, &error) ||
        !sinsp_rules_compile(rules, &error))
        fail_msg("%s", error.message);
    sinsp_text_free(&yaml);
    return rules;
}

static size_t compare(struct sinsp_rules *rules, struct sinsp_event *event, const char *text)
{
    size_t count = sinsp_rules_match(rules, event), found = 0;
    for (struct sinsp_rule *rule = rules->enabled; rule < rules->enabled + rules->enabled_count; rule++) {
        bool matched = found < count && sinsp_rules_matched(rules, found) == rule;
        if (matched != plainly_holds(rule->condition.root, event))
            fail_msg("%s is wrong about %s", rule->definition->condition.nodes[0]->text.data, text);
        found += matched;
    }
    return count;
}

static void patterns_match_together_as_they_do_alone(void **state)
{
    (void)state;
    static const unsigned shapes[][2] = {{5, 1}, {64, 1}, {64, 4}, {16, 5}, {64, 6}, {128, 8}, {16, 3}};
    struct script *script = script_new();
    struct random_filters *random = random_filters_new(script_handle(script), 1);
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        struct sinsp_rules *rules =
            random_patterns(script_handle(script), random, shapes[i][0], shapes[i][1]);
        size_t matches = 0;
        for (unsigned j = 0; j < TEXT_COUNT; j++) {
            struct sinsp_text text = {0};
            append_letters(random, "/", 1, &text);
            append_letters(random, j % 2 ? "aaabbbA/" : "abz", random_below(random, 30), &text);
            sinsp_text_append(&text, "", 1);
            const char *path = text.data + (text.data[1] && j % 3);
            matches += compare(rules, script_event(script, 1, SCAP_OPEN_EXIT, "fd=3|name=%s", path), path);
            sinsp_text_free(&text);
        }
        assert_true(matches > 0);
        sinsp_rules_free(rules);
    }
    random_filters_free(random);
    script_free(script);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(patterns_match_together_as_they_do_alone)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
