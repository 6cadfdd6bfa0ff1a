#include "pipeline/pipeline.h"

#include <sinsp/alerts.h>

#include <stdlib.h>

struct alerts {
    struct sinsp_pipeline *pipeline;
    struct sinsp_rules *rules;
    sinsp_alert_handler *handle;
    void *context;
};

static enum sinsp_intake declare(void *context, struct sinsp_plan *plan)
{
    const struct alerts *alerts = context;
    sinsp_rules_plan(alerts->rules, plan, NULL);
    return SINSP_PASSING_EVENTS;
}

static __attribute__((noinline)) void raise_alerts(const struct alerts *alerts, struct sinsp_event *event,
                                                   size_t count)
{
    sinsp_pipeline_mark(alerts->pipeline);
    for (size_t i = 0; alerts->handle && i < count; i++)
        alerts->handle(alerts->context, sinsp_rules_matched(alerts->rules, i), event);
}

static __attribute__((flatten)) bool on_event(void *context, struct sinsp_event *event,
                                              struct scap_error *error)
{
    const struct alerts *alerts = context;
    (void)error;
    size_t count = sinsp_rules_match(alerts->rules, event);
    if (count)
        raise_alerts(alerts, event, count);
    return true;
}

static bool on_close(void *context, struct scap_error *error)
{
    (void)error;
    free(context);
    return true;
}

struct sinsp_consumer *sinsp_pipeline_add_rules(struct sinsp_pipeline *pipeline, struct sinsp_rules *rules,
                                                sinsp_alert_handler *handle, void *context,
                                                struct scap_error *error)
{
    static const struct sinsp_consumer_calls calls = {sizeof calls, .declare = declare, .event = on_event,
                                                      .close = on_close};
    struct alerts *alerts = malloc(sizeof *alerts);
    if (!alerts) {
        scap_fail(error, "out of memory");
        return NULL;
    }
    *alerts = (struct alerts){pipeline, rules, handle, context};
    struct sinsp_consumer *consumer = sinsp_pipeline_add(pipeline, &calls, alerts, NULL, error);
    if (!consumer)
        free(alerts);
    return consumer;
}

void sinsp_alerts_replace_rules(struct sinsp_consumer *consumer, struct sinsp_rules *rules)
{
    struct alerts *alerts = consumer->context;
    alerts->rules = rules;
    sinsp_pipeline_replan(alerts->pipeline);
}
