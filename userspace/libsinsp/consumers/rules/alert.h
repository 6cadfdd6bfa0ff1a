/* A compiled rule, and the alerts that it gives. */
#ifndef SINSP_CONSUMERS_RULES_ALERT_H
#define SINSP_CONSUMERS_RULES_ALERT_H

#include "consumers/rules/definitions.h"

#include <sinsp/rules.h>

/* What Falco adds to an alert. We add it to one from a container, unless the rule places %container.info
 * itself. */
#define CONTAINER_SUFFIX                                                                                     \
    " container_id=%container.id container_name=%container.name"                                             \
    " container_image_repository=%container.image.repository container_image_tag=%container.image.tag"       \
    " k8s_pod_name=%k8s.pod.name k8s_ns_name=%k8s.ns.name"

struct sinsp_rule {
    const struct definition *definition;
    struct sinsp_filter condition;
    const char *output;   /* as a format */
    bool captures;        /* its alerts trigger a flight recorder */
    bool names_container; /* with %container.info */
    /* By whether it is JSON, and whether it ends in CONTAINER_SUFFIX. All but the first are made when needed.
     */
    struct sinsp_format *formats[2][2];
    struct sinsp_text scratch;
};

/* Compiles the definition's output. */
bool alert_prepare(struct sinsp_rule *rule, struct definitions *definitions, struct scap_error *error);
void alert_release(struct sinsp_rule *rule);

#endif
