/* The compiled filter's slow twin: it walks the tree, caches nothing, and leans on the C library. */
#ifndef TEST_SUPPORT_PLAIN_EVALUATOR_H
#define TEST_SUPPORT_PLAIN_EVALUATOR_H

#include "questions/filter/expr.h"

bool plainly_holds(const struct expr *expr, struct sinsp_event *event);

#endif
