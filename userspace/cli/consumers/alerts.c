/* --rules: loads the rule set and prints its alerts. */
#include "consumers.h"
#include "output.h"
#include "platform.h"
#include "streams.h"

#include <sinsp/alerts.h>

struct sinsp_rules *alerts_load(const struct session *session, const struct options *options,
                                struct scap_error *error)
{
    struct sinsp_rules_options wishes = {
        .size = sizeof wishes,
        .min_priority = options->min_priority,
        .matching = options->rule_matching,
        .resolve_hosts = options->action == ACTION_CAPTURE && options_are_live(options),
    };
    struct sinsp_rules *rules = sinsp_rules_new(session->sinsp, &wishes, error);
    bool loaded = rules != NULL;
    for (size_t i = 0; loaded && i < options->rule_paths.count; i++)
        loaded = sinsp_rules_load(rules, options->rule_paths.items[i], error);
    if (loaded && sinsp_rules_compile(rules, error))
        return rules;
    sinsp_rules_free(rules);
    return NULL;
}

static void raise_alert(void *context, struct sinsp_rule *rule, struct sinsp_event *event)
{
    static struct sinsp_text line; /* its room is kept from one alert to the next */
    const struct session *session = context;
    const struct options *options = &session->options;
    if (session->flight)
        sinsp_flight_alert(session->flight, rule, event);
    if (session->metrics)
        sinsp_metrics_alert(session->metrics, rule);
    line.size = 0;
    sinsp_rule_alert(rule, event, options->display.json, &line);
    if (options->syslog)
        streams_syslog((int)sinsp_rule_severity(rule), (struct scap_bytes){line.data, line.size});
    if (!options->quiet) {
        sinsp_text_append(&line, "\n", 1);
        output_text(&line);
    }
}

bool add_alerts(struct session *session, struct scap_error *error)
{
    struct options *options = &session->options;
    if (!options->rule_paths.count && !options_reload(options)) /* which may bring some */
        return true;
    if (!(session->rules = alerts_load(session, &session->options, error)))
        return false;
    if (options->action == ACTION_CAPTURE) {
        if (options->rule_paths.count && sinsp_rules_count(session->rules, SINSP_RULES_ENABLED) == 0)
            output_message("no rule is enabled, so there will be no alerts");
        if (options->syslog && !platform_syslog_open(error))
            return false;
    }
    bool is_unheard =
        options->quiet && !options->syslog && !options->flight.window_ns && !options->metrics_address;
    session->alerts = sinsp_pipeline_add_rules(session->pipeline, session->rules,
                                               is_unheard ? NULL : raise_alert, session, error);
    return session->alerts != NULL;
}

bool alerts_validate(struct session *session, struct scap_error *error)
{
    if (!(session->rules = alerts_load(session, &session->options, error)))
        return false;
    printf("valid: %zu rules enabled, %zu disabled, %zu skipped; %zu macros, %zu lists\n",
           sinsp_rules_count(session->rules, SINSP_RULES_ENABLED),
           sinsp_rules_count(session->rules, SINSP_RULES_DISABLED),
           sinsp_rules_count(session->rules, SINSP_RULES_SKIPPED),
           sinsp_rules_count(session->rules, SINSP_RULES_MACROS),
           sinsp_rules_count(session->rules, SINSP_RULES_LISTS));
    return true;
}
