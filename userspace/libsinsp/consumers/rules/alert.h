/* A compiled rule, and the alerts that it gives. */
#ifndef SINSP_CONSUMERS_RULES_ALERT_H
#define SINSP_CONSUMERS_RULES_ALERT_H

#include "consumers/rules/definitions.h"

#include <sinsp/rules.h>

struct sinsp_rule {
    const struct definition *definition;
    struct sinsp_filter condition;
    const char *output; /* as a format */
    struct sinsp_format *line;
    struct sinsp_format *fields; /* made for the first alert in JSON */
    struct sinsp_text scratch;
};

/* Compiles the definition's output. */
bool alert_prepare(struct sinsp_rule *rule, struct definitions *definitions, struct scap_error *error);
void alert_release(struct sinsp_rule *rule);

#endif
