#include "consumers/rules/rules.h"

#include "consumers/rules/conditions.h"
#include "consumers/rules/priority.h"
#include "questions/filter/ascii.h"
#include "questions/filter/graph.h"

#include <stdlib.h>

#define UNKNOWN_FIELD "a rule with an unknown field"

struct sinsp_rules *sinsp_rules_new(struct sinsp *sinsp, const struct sinsp_rules_options *given,
                                    struct scap_error *error)
{
    struct sinsp_rules_options options;
    unsigned least_severity = SEVERITY_DEBUG;
    if (!scap_options_copy(&options, sizeof options, given, error) ||
        (options.min_priority && !priority_parse(bytes_of(options.min_priority), &least_severity, error)))
        return NULL;
    if (options.matching > SINSP_MATCH_FIRST) {
        scap_fail(error, "the option `matching` must be SINSP_MATCH_ALL or SINSP_MATCH_FIRST");
        return NULL;
    }
    struct sinsp_rules *rules = malloc(sizeof *rules);
    if (!rules) {
        scap_fail(error, "out of memory");
        return NULL;
    }
    *rules = (struct sinsp_rules){.definitions = {.sinsp = sinsp},
                                  .least_severity = least_severity,
                                  .hosts = options.resolve_hosts ? HOSTS_OPTIONAL : HOSTS_LOCAL_ONLY,
                                  .match_limit = options.matching == SINSP_MATCH_FIRST ? 1 : SIZE_MAX,
                                  .graph_budget = GRAPH_BUDGET};
    return rules;
}

void sinsp_rules_free(struct sinsp_rules *rules)
{
    if (!rules)
        return;
    for (size_t i = 0; i < rules->enabled_count; i++)
        alert_release(&rules->enabled[i]);
    sinsp_format_free(rules->container_format);
    graph_free(rules->graph);
    pool_free(&rules->pool);
    definitions_free(&rules->definitions);
    free(rules);
}

/* The error holds why. */
static bool skip_rule(struct sinsp_rules *rules, const char *kind, const struct scap_error *reason)
{
    struct scap_bytes line = bytes_before(bytes_of(reason->message), '\n');
    struct scap_error notice;
    scap_fail(&notice, "%.*s; the rule is skipped", (int)line.size, line.data);
    notices_add_placed(&rules->definitions.notices, kind, notice.message);
    rules->skipped_count++;
    return true;
}

static bool is_enabled(const struct sinsp_rules *rules, const struct definition *rule)
{
    return !rule->disabled && rule->severity <= rules->least_severity;
}

static bool add_rule(struct sinsp_rules *rules, struct compiler *compiler,
                     const struct definition *definition)
{
    struct scap_error *error = compiler->error;
    const struct node *source = definition->source;
    if (source && !bytes_are(source->text, "syscall")) {
        node_fail(source, definition->subject, error, "its events come from %.*s, not from system calls",
                  SHOWN(source->text));
        return skip_rule(rules, source->text.data, error);
    }
    struct sinsp_rule rule = {.definition = definition, .condition.root = compile_rule(compiler, definition)};
    if (!rule.condition.root)
        return definition->skip_if_unknown && compiler->unknown_field &&
               skip_rule(rules, UNKNOWN_FIELD, error);
    if (!alert_prepare(&rule, &rules->definitions, error))
        return definition->skip_if_unknown && skip_rule(rules, UNKNOWN_FIELD, error);
    if (!is_enabled(rules, definition)) {
        alert_release(&rule);
        rules->disabled_count++;
        return true;
    }
    rules->conditions[rules->enabled_count] = rule.condition.root;
    rules->enabled[rules->enabled_count++] = rule;
    rules->weight += rule.condition.root->weight;
    return rules->weight <= RULES_WEIGHT_LIMIT ||
           node_fail(definition->item, definition->subject, error,
                     "the rules expand to more than %d terms in all", RULES_WEIGHT_LIMIT);
}

/* A macro that no rule uses needs only the right syntax, as in Falco: it may be meant for another event
 * source. */
static bool compile_definition(struct sinsp_rules *rules, struct compiler *compiler,
                               enum definition_kind kind, struct definition *definition)
{
    compiler->placed = compiler->unknown_field = compiler->wrong_type = false;
    if (kind == DEFINES_RULE)
        return add_rule(rules, compiler, definition);
    if (kind == DEFINES_MACRO)
        return compile_macro(compiler, definition) || compiler->unknown_field || compiler->wrong_type;
    return compile_list(compiler, definition);
}

/* Either the enabled rules, with what they use; or all the rest. */
static bool compile_part(struct sinsp_rules *rules, struct compiler *compiler, bool enabled)
{
    for (unsigned kind = 0; kind < DEFINITION_KINDS; kind++) {
        const struct definition_table *table = &rules->definitions.tables[kind];
        for (size_t i = 0; i < table->count; i++)
            if ((kind == DEFINES_RULE && is_enabled(rules, table->items[i])) == enabled &&
                !compile_definition(rules, compiler, kind, table->items[i]))
                return false;
    }
    return true;
}

/* What will not run is only checked: it asks no resolver and gives no notice. It comes last, since a macro is
 * compiled once. */
static bool compile_all(struct sinsp_rules *rules, struct scap_error *error)
{
    struct compiler compiler = {
        .definitions = &rules->definitions, .pool = &rules->pool, .hosts = rules->hosts, .error = error};
    if (!compile_part(rules, &compiler, true))
        return false;
    compiler.hosts = HOSTS_LOCAL_ONLY;
    rules->definitions.notices.muted = true;
    return compile_part(rules, &compiler, false);
}

/* Falco has a setting for whether rules opt in. Here they do as soon as one of them has. */
static void choose_capturing_rules(struct sinsp_rules *rules)
{
    struct sinsp_rule *const end = rules->enabled + rules->enabled_count;
    bool any_opts_in = false;
    for (const struct sinsp_rule *rule = rules->enabled; rule < end; rule++)
        any_opts_in |= rule->definition->captures;
    for (struct sinsp_rule *rule = rules->enabled; rule < end; rule++)
        rule->captures = rule->definition->has_capture_key ? rule->definition->captures : !any_opts_in;
}

bool sinsp_rules_compile(struct sinsp_rules *rules, struct scap_error *error)
{
    if (rules->enabled)
        return scap_fail(error, "a rule set is compiled only once");
    struct definitions *definitions = &rules->definitions;
    size_t count = definitions->tables[DEFINES_RULE].count;
    rules->enabled = arena_take(&definitions->arena, count * sizeof *rules->enabled);
    rules->conditions = arena_take(&definitions->arena, count * sizeof(struct expr *));
    rules->container_format = sinsp_format_new(definitions->sinsp, CONTAINER_SUFFIX, false, error);
    if (!rules->enabled || !rules->conditions || !rules->container_format)
        return scap_fail(error, "out of memory");
    bool compiled = compile_all(rules, error);
    definitions_tell(definitions);
    if (!compiled)
        return false;
    choose_capturing_rules(rules);
    rules->graph = graph_new(&rules->pool, rules->conditions, rules->enabled_count, rules->graph_budget);
    return rules->graph || scap_fail(error, "out of memory");
}

size_t sinsp_rules_count(const struct sinsp_rules *rules, enum sinsp_rules_count what)
{
    switch (what) {
    case SINSP_RULES_ENABLED:
        return rules->enabled_count;
    case SINSP_RULES_DISABLED:
        return rules->disabled_count;
    case SINSP_RULES_SKIPPED:
        return rules->skipped_count;
    case SINSP_RULES_MACROS:
        return rules->definitions.tables[DEFINES_MACRO].count;
    case SINSP_RULES_LISTS:
        return rules->definitions.tables[DEFINES_LIST].count;
    }
    return 0;
}

void sinsp_rules_plan(struct sinsp_rules *rules, struct sinsp_plan *plan, const struct sinsp_filter *filter)
{
    for (size_t i = 0; i < rules->enabled_count; i++) {
        struct sinsp_rule *rule = &rules->enabled[i];
        struct sinsp_reader *reader = sinsp_plan_reader(plan, sinsp_rule_name(rule));
        sinsp_reader_never_shed(reader);
        sinsp_reader_filter(reader, &rule->condition);
        sinsp_reader_filter(reader, filter);
        sinsp_reader_format(reader, rule->formats[false][false]);
        sinsp_reader_format(reader, rule->names_container ? NULL : rules->container_format);
    }
}

size_t sinsp_rules_match(struct sinsp_rules *rules, struct sinsp_event *event)
{
    event->marks |= EVENT_WHOLE_CALL;
    size_t count = graph_match(rules->graph, event);
    event->marks &= ~EVENT_WHOLE_CALL;
    return count < rules->match_limit ? count : rules->match_limit;
}

struct sinsp_rule *sinsp_rules_matched(const struct sinsp_rules *rules, size_t index)
{
    return &rules->enabled[graph_matches(rules->graph)[index]];
}
