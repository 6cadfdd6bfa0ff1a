/* The filters that trigger a save, and the limit on how often each cause may. */
#ifndef SINSP_CONSUMERS_FLIGHT_TRIGGERS_H
#define SINSP_CONSUMERS_FLIGHT_TRIGGERS_H

#include "ground/map.h"

#include <sinsp/plan.h>

struct trigger {
    struct sinsp_filter *filter;
    char *text; /* as it was given */
    char *name; /* or else the same */
};

struct triggers {
    struct trigger *items;
    size_t count;
};

/* `texts` may be NULL. Free them whatever the result. */
bool triggers_compile(struct triggers *triggers, struct sinsp *sinsp, const char *const *texts,
                      struct scap_error *error);
void triggers_declare(const struct triggers *triggers, struct sinsp_plan *plan);
void triggers_free(struct triggers *triggers);

enum allowance_verdict {
    ALLOWED,
    NEWLY_SPENT,
    STILL_SPENT,
};

/* Each name is allowed an hour's saves at once, and then has them spaced evenly. Start with an empty map. */
enum allowance_verdict allowances_take(struct text_map *allowances, const char *name, uint64_t now,
                                       uint64_t per_hour);
void allowances_clear(struct text_map *allowances);

#endif
