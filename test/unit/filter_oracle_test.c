/* Compiled filters and rule sets against the plain evaluator, on built and on recorded events. */
#include "consumers/rules/rules.h"
#include "questions/filter/graph.h"
#include "support/bustle.h"
#include "support/plain_evaluator.h"
#include "support/random_filter.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#define EVENT_LIMIT 1500
#define FILTER_COUNT 100
#define RULE_COUNT 100
#define MACRO_COUNT 10
#define SAMPLING_STEP 11
#define TINY_BUDGET 3000

/* The events of one capture, or the built ones if there is no path. */
struct events {
    const char *path;
    struct script *script;
    struct sinsp *sinsp;
    unsigned step;
};

static struct events open_events(const char *path)
{
    struct events events = {.path = path};
    if (!path) {
        events.script = script_new();
        events.sinsp = script_handle(events.script);
        return events;
    }
    FILE *file = fopen(path, "rb");
    if (!file)
        skip();
    else
        fclose(file);
    struct scap_error error;
    events.sinsp = sinsp_new(NULL, &error);
    assert_true(sinsp_open_file(events.sinsp, path, &error) && sinsp_start(events.sinsp, &error));
    return events;
}

static struct sinsp_event *next_event(struct events *events)
{
    struct sinsp_event *event = NULL;
    struct scap_error error;
    while (!event && events->step < EVENT_LIMIT) {
        unsigned step = events->step++;
        if (events->script)
            event = bustle_event(events->script, step);
        else if (sinsp_next(events->sinsp, &event, &error) != SCAP_EVENTS)
            return NULL;
    }
    return event;
}

static void close_events(struct events *events)
{
    if (events->script)
        script_free(events->script);
    else
        sinsp_free(events->sinsp);
}

static uint64_t seed(void)
{
    const char *chosen = getenv("SYSDRILL_TEST_SEED");
    return chosen ? strtoull(chosen, NULL, 0) : 1;
}

static struct random_filters *learn(struct events *events)
{
    struct random_filters *filters = random_filters_new(events->sinsp, seed());
    for (struct sinsp_event *event; (event = next_event(events));)
        if (events->step % SAMPLING_STEP == 0)
            random_filters_learn(filters, event);
    return filters;
}

struct trial {
    struct sinsp_text text;
    struct sinsp_filter *filter;
    unsigned matches;
};

static void try_filter(struct trial *trial, struct sinsp_event *event)
{
    const struct expr *expr = filter_expr(trial->filter);
    bool expected = plainly_holds(expr, event);
    if (sinsp_filter_matches(trial->filter, event) != expected)
        fail_msg("event %d should give %d for %s", (int)event->number, expected, trial->text.data);
    if (expr_verdict(expr, event->raw->type) == (expected ? VERDICT_NEVER : VERDICT_ALWAYS))
        fail_msg("event %d contradicts the verdict on its type for %s", (int)event->number, trial->text.data);
    trial->matches += expected;
}

static void compare_filters(void **state)
{
    struct events sampled = open_events(*state), events = open_events(*state);
    struct random_filters *filters = learn(&sampled);
    struct trial trials[FILTER_COUNT] = {0};
    for (unsigned i = 0; i < FILTER_COUNT; i++) {
        struct scap_error error;
        random_filter(filters, i % 3, &trials[i].text);
        sinsp_text_append(&trials[i].text, "", 1);
        trials[i].filter = filter_new(events.sinsp, bytes_of(trials[i].text.data), HOSTS_LOCAL_ONLY,
                                      i % 10 ? GRAPH_BUDGET : TINY_BUDGET, &error);
        if (!trials[i].filter)
            fail_msg("%s", error.message);
    }
    unsigned event_count = 0, selective = 0;
    for (struct sinsp_event *event; (event = next_event(&events)); event_count++)
        for (unsigned i = 0; i < FILTER_COUNT; i++)
            try_filter(&trials[i], event);
    for (unsigned i = 0; i < FILTER_COUNT; i++) {
        selective += trials[i].matches && trials[i].matches < event_count;
        sinsp_filter_free(trials[i].filter);
        sinsp_text_free(&trials[i].text);
    }
    assert_in_range(selective, FILTER_COUNT / 3, FILTER_COUNT);
    random_filters_free(filters);
    close_events(&sampled);
    close_events(&events);
}

static struct sinsp_rules *compile_rules(struct sinsp *sinsp, const struct sinsp_text *macros,
                                         const struct sinsp_text *yaml, size_t budget)
{
    struct scap_error error;
    struct sinsp_rules *rules = sinsp_rules_new(sinsp, NULL, &error);
    rules->graph_budget = budget;
    if (!sinsp_rules_load_bytes(rules, "macros", (struct scap_bytes){macros->data, macros->size}, &error) ||
        !sinsp_rules_load_bytes(rules, "rules", (struct scap_bytes){yaml->data, yaml->size}, &error) ||
        !sinsp_rules_compile(rules, &error))
        fail_msg("%s", error.message);
    return rules;
}

static void write_rule(struct random_filters *filters, unsigned number, struct sinsp_text *yaml)
{
    sinsp_text_printf(yaml, "- rule: r%u\n  output: o\n  priority: info\n  condition: |\n    ", number);
    if (number % 2)
        sinsp_text_printf(yaml, "m%u and ", random_below(filters, MACRO_COUNT));
    random_filter(filters, number % 3, yaml);
    sinsp_text_printf(yaml, "\n");
    if (number % 7 == 0)
        sinsp_text_printf(yaml,
                          "  exceptions: [{name: e, fields: [fd.num, evt.failed], values: [[3, false]]}]\n");
}

static size_t compare_alerts(struct sinsp_rules *together, struct sinsp_rules *const *alone,
                             struct sinsp_event *event)
{
    size_t count = sinsp_rules_match(together, event), expected = 0;
    event->marks |= EVENT_WHOLE_CALL;
    for (unsigned i = 0; i < RULE_COUNT; i++) {
        if (!plainly_holds(alone[i]->conditions[0], event))
            continue;
        assert_true(expected < count);
        assert_string_equal(sinsp_rule_name(sinsp_rules_matched(together, expected++)),
                            sinsp_rule_name(alone[i]->enabled));
    }
    event->marks &= ~EVENT_WHOLE_CALL;
    assert_int_equal(count, expected);
    return count;
}

static void compare_rules(void **state)
{
    struct events sampled = open_events(*state), events = open_events(*state);
    struct random_filters *filters = learn(&sampled);
    struct sinsp_text macros = {0}, all = {0};
    for (unsigned i = 0; i < MACRO_COUNT; i++) {
        sinsp_text_printf(&macros, "- macro: m%u\n  condition: |\n    ", i);
        random_filter(filters, 1, &macros);
        sinsp_text_printf(&macros, i % 2 ? " or not m%u\n" : "\n", i / 2);
    }
    struct sinsp_rules *alone[RULE_COUNT];
    for (unsigned i = 0; i < RULE_COUNT; i++) {
        struct sinsp_text one = {0};
        write_rule(filters, i, &one);
        alone[i] = compile_rules(events.sinsp, &macros, &one, GRAPH_BUDGET);
        sinsp_text_append(&all, one.data, one.size);
        sinsp_text_free(&one);
    }
    struct sinsp_rules *together = compile_rules(events.sinsp, &macros, &all, GRAPH_BUDGET);
    size_t alert_count = 0, event_count = 0;
    for (struct sinsp_event *event; (event = next_event(&events)); event_count++)
        alert_count += compare_alerts(together, alone, event);
    assert_in_range(alert_count, event_count, event_count * RULE_COUNT * 3 / 4);

    for (unsigned i = 0; i < RULE_COUNT; i++)
        sinsp_rules_free(alone[i]);
    sinsp_rules_free(together);
    sinsp_text_free(&macros);
    sinsp_text_free(&all);
    random_filters_free(filters);
    close_events(&sampled);
    close_events(&events);
}

#define ON(test, capture)                                                                                    \
    {                                                                                                        \
#test " on " capture, test, NULL, NULL, "../shared/captures/" capture                                \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(compare_filters),
        ON(compare_filters, "libs-curl_google.scap"),
        ON(compare_filters, "sysflow-nginx.scap"),
        ON(compare_filters, "derived/exit-only-tcp.scap"),
        cmocka_unit_test(compare_rules),
        ON(compare_rules, "sysflow-client-server-tcp-client-server.scap"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
