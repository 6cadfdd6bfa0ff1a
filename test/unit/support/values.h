/* Builds an event from its parameters as text, in the notation that script.h describes. */
#ifndef TEST_SUPPORT_VALUES_H
#define TEST_SUPPORT_VALUES_H

#include "model/built_event.h"

/* The caller frees it. NULL for a name that the type lacks, or a value that does not parse. */
struct built_event *event_from_text(unsigned type, const char *params);

#endif
