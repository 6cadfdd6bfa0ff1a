/* A rule set. */
#ifndef SINSP_CONSUMERS_RULES_RULES_H
#define SINSP_CONSUMERS_RULES_RULES_H

#include "consumers/rules/alert.h"

/* Of all enabled rules together, with their macros written out. */
#define RULES_WEIGHT_LIMIT 2000000

struct sinsp_rules {
    struct graph *graph; /* NULL until the set is compiled */
    struct sinsp_rule *enabled;
    const struct expr **conditions; /* of the enabled rules */
    size_t enabled_count, disabled_count, skipped_count;
    size_t weight;
    size_t match_limit;
    struct sinsp_format *container_format; /* tells a plan what alerts from containers read */

    struct definitions definitions;
    struct pool pool;
    unsigned least_severity;
    enum host_policy hosts;
    size_t graph_budget;
};

#endif
