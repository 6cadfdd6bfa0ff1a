/* Regular expressions that must match a whole value, with a bound on the work for each. */
#ifndef SINSP_QUESTIONS_FILTER_REGEX_H
#define SINSP_QUESTIONS_FILTER_REGEX_H

#include <sinsp/sinsp.h>

struct regex;

/* NULL on a mistake, and `offset` is then its place in the pattern. */
struct regex *regex_new(struct sinsp *sinsp, struct scap_bytes pattern, size_t *offset,
                        struct scap_error *error);
void regex_free(struct regex *regex);

/* False, with one notice for each expression, if the bound is reached. */
bool regex_matches(struct regex *regex, struct scap_bytes text);

#endif
