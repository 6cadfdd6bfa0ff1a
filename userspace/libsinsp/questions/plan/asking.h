/* Events of a private type flow only to those who ask for them, so that the default output stays sysdig's. */
#ifndef SINSP_QUESTIONS_PLAN_ASKING_H
#define SINSP_QUESTIONS_PLAN_ASKING_H

#include "questions/filter/expr.h"

/*
 * Whether the filter selects the type by name, as evt.type=NAME does, or by one of its own fields. Merely
 * letting it pass is not asking.
 */
bool filter_asks_for(const struct expr *filter, unsigned type);

#endif
