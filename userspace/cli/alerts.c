#include "alerts.h"

#include "output.h"
#include "platform.h"

bool alerts_open(struct alerts *alerts, const struct session *session, struct scap_error *error)
{
    const struct options *options = &session->options;
    *alerts = (struct alerts){.options = options};
    if (!options->rule_paths.count)
        return true;

    bool captures = options->action == ACTION_CAPTURE;
    struct sinsp_rules_options wishes = {.size = sizeof wishes,
                                         .min_priority = options->min_priority,
                                         .resolve_hosts = captures && options_are_live(options)};
    alerts->rules = sinsp_rules_new(session->sinsp, &wishes, error);
    if (!alerts->rules)
        return false;
    for (size_t i = 0; i < options->rule_paths.count; i++)
        if (!sinsp_rules_load(alerts->rules, options->rule_paths.items[i], error))
            return false;
    if (!sinsp_rules_compile(alerts->rules, error))
        return false;
    if (captures && sinsp_rules_count(alerts->rules, SINSP_RULES_ENABLED) == 0)
        output_message("no rule is enabled, so there will be no alerts");
    return !(captures && options->syslog) || platform_syslog_open(error);
}

void alerts_close(struct alerts *alerts)
{
    if (alerts->rules)
        sinsp_rules_free(alerts->rules);
    sinsp_text_free(&alerts->line);
}

static __attribute__((noinline)) void raise_alert(struct alerts *alerts, struct sinsp_rule *rule,
                                                  struct sinsp_event *event)
{
    const struct options *options = alerts->options;
    struct sinsp_text *line = &alerts->line;
    if (options->quiet && !options->syslog)
        return;
    line->size = 0;
    sinsp_rule_alert(rule, event, options->json, line);
    if (options->syslog)
        platform_syslog((int)sinsp_rule_severity(rule), (struct scap_bytes){line->data, line->size});
    if (!options->quiet) {
        sinsp_text_append(line, "\n", 1);
        output_text(line);
    }
}

bool alerts_event(struct alerts *alerts, struct sinsp_event *event)
{
    size_t count = sinsp_rules_match(alerts->rules, event);
    for (size_t i = 0; i < count; i++)
        raise_alert(alerts, sinsp_rules_matched(alerts->rules, i), event);
    return count > 0;
}

bool alerts_validate(const struct session *session, struct scap_error *error)
{
    struct alerts alerts;
    bool valid = alerts_open(&alerts, session, error);
    if (valid)
        printf("valid: %zu rules enabled, %zu disabled, %zu skipped; %zu macros, %zu lists\n",
               sinsp_rules_count(alerts.rules, SINSP_RULES_ENABLED),
               sinsp_rules_count(alerts.rules, SINSP_RULES_DISABLED),
               sinsp_rules_count(alerts.rules, SINSP_RULES_SKIPPED),
               sinsp_rules_count(alerts.rules, SINSP_RULES_MACROS),
               sinsp_rules_count(alerts.rules, SINSP_RULES_LISTS));
    alerts_close(&alerts);
    return valid;
}
