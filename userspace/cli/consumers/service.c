/* Running as a service: readiness, the watchdog, and reading --settings again. */
#include "consumers.h"
#include "output.h"
#include "platform.h"
#include "supervisor.h"

#include <sinsp/alerts.h>

#define WATCHDOG_PERIOD_NS SCAP_NS_PER_SECOND

static const char *first_missing(const struct word_list *words, const struct word_list *from)
{
    for (size_t i = 0; i < words->count; i++) {
        size_t at = 0;
        while (at < from->count && strcmp(words->items[i], from->items[at]) != 0)
            at++;
        if (at == from->count)
            return words->items[i];
    }
    return NULL;
}

static bool can_follow(const struct options *old, const struct options *fresh, struct scap_error *error)
{
    const char *changed = first_missing(&fresh->fixed_uses, &old->fixed_uses);
    if (!changed)
        changed = fresh->flight.window_ns ? first_missing(&old->fixed_uses, &fresh->fixed_uses) : "--flight";
    return !changed || scap_fail(error, "to add or remove %s takes a restart", changed);
}

/* All that a mistake can make fail comes before the first change. */
static bool adopt(struct session *session, const struct session *fresh, struct scap_error *error)
{
    struct sinsp_rules *rules = alerts_load(session, &fresh->options, error);
    if (!rules || !flight_configure(session, &fresh->options, error)) {
        sinsp_rules_free(rules);
        return false;
    }
    sinsp_alerts_replace_rules(session->alerts, rules);
    sinsp_rules_free(session->rules);
    session->rules = rules;
    if (session->budget)
        sinsp_budget_set(session->budget, fresh->options.budget);
    const char *filter = sinsp_pipeline_filter_text(fresh->pipeline);
    return strcmp(filter, sinsp_pipeline_filter_text(session->pipeline)) == 0 ||
           sinsp_pipeline_replace_filter(session->pipeline, filter, error);
}

static void reload(struct session *session)
{
    struct session fresh;
    struct scap_error error;
    bool is_adopted = session_open(&fresh, session->words, &error) &&
                      can_follow(&session->options, &fresh.options, &error) && adopt(session, &fresh, &error);
    session_close(&fresh);
    if (is_adopted)
        output_message("the settings of %s are in force", session->options.settings_path);
    else
        output_message("the old settings stay in force: %s", error.message);
    supervisor_tell(is_adopted ? "STATUS="
                               : "STATUS=The last reload was refused, and the old settings stay in force");
}

static bool on_prepare(void *context, struct scap_error *error)
{
    const struct session *session = context;
    (void)error;
    if (options_reload(&session->options))
        supervisor_listen_for(REQUEST_RELOAD);
    return true;
}

static bool on_start(void *context, struct scap_error *error)
{
    (void)context, (void)error;
    supervisor_tell("READY=1");
    return true;
}

static bool on_flush(void *context, bool is_idle, struct scap_error *error)
{
    static uint64_t told_at;
    (void)is_idle, (void)error;
    if (platform_monotonic_ns() - told_at >= WATCHDOG_PERIOD_NS) {
        told_at = platform_monotonic_ns();
        supervisor_tell("WATCHDOG=1");
    }
    if (supervisor_take(REQUEST_RELOAD))
        reload(context);
    return true;
}

bool add_service(struct session *session, struct scap_error *error)
{
    static const struct sinsp_consumer_calls calls = {sizeof calls, .prepare = on_prepare, .start = on_start,
                                                      .flush = on_flush};
    const struct options *options = &session->options;
    return !(options_are_live(options) || options_reload(options)) ||
           sinsp_pipeline_add(session->pipeline, &calls, session, NULL, error);
}
