/* Seeded random filters, built from values that events have really had, so that many match some of them. */
#ifndef TEST_SUPPORT_RANDOM_FILTER_H
#define TEST_SUPPORT_RANDOM_FILTER_H

#include <sinsp/field.h>

struct random_filters;

struct random_filters *random_filters_new(struct sinsp *sinsp, uint64_t seed);
void random_filters_free(struct random_filters *filters);

/* Takes a sample of the event's values. */
void random_filters_learn(struct random_filters *filters, struct sinsp_event *event);

/* Appends one line, with no NUL, that nests at most `depth` levels. */
void random_filter(struct random_filters *filters, unsigned depth, struct sinsp_text *text);

unsigned random_below(struct random_filters *filters, unsigned limit);

#endif
