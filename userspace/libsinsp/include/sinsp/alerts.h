/* A consumer that runs a rule set. */
#ifndef SINSP_ALERTS_H
#define SINSP_ALERTS_H

#include <sinsp/pipeline.h>
#include <sinsp/rules.h>

typedef void sinsp_alert_handler(void *context, struct sinsp_rule *rule, struct sinsp_event *event);

/*
 * Marks each event that matches, and calls `handle`, unless it is NULL, for each of its rules. The rules are
 * compiled, and borrowed until the pipeline is closed. NULL on failure.
 */
SCAP_API struct sinsp_consumer *sinsp_pipeline_add_rules(struct sinsp_pipeline *pipeline,
                                                         struct sinsp_rules *rules,
                                                         sinsp_alert_handler *handle, void *context,
                                                         struct scap_error *error);
/* For that consumer, but not from its handler. The rules before may be freed at once. */
SCAP_API void sinsp_alerts_replace_rules(struct sinsp_consumer *consumer, struct sinsp_rules *rules);

#endif
