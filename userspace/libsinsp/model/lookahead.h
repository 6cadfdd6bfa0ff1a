/*
 * Once the tables outgrow the processor's caches, an event waits for memory several times in a row. Fetching
 * for a whole batch ahead, one link of the chain at a time, lets those waits overlap. It changes no result.
 */
#ifndef SINSP_MODEL_LOOKAHEAD_H
#define SINSP_MODEL_LOOKAHEAD_H

#include "model/handle.h"

void look_ahead(struct sinsp *sinsp, const struct scap_event *events, size_t count);

#endif
