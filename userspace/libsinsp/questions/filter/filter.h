/* A filter: an expression, and the graph that decides it. */
#ifndef SINSP_QUESTIONS_FILTER_FILTER_H
#define SINSP_QUESTIONS_FILTER_FILTER_H

#include "questions/filter/parser.h"

/* A rule's condition is one of these with only a root, for push-down to read. */
struct sinsp_filter {
    struct graph *graph;
    const struct expr *root;
    struct pool pool;
};

/* sinsp_filter_new(), with a say in what it fixes. */
struct sinsp_filter *filter_new(struct sinsp *sinsp, struct scap_bytes text, enum host_policy hosts,
                                size_t graph_budget, struct scap_error *error);

#endif
