/* The calls that have been entered, oldest first, so that those which block can be found. */
#ifndef SINSP_CONSUMERS_WAITING_CALLS_H
#define SINSP_CONSUMERS_WAITING_CALLS_H

#include "model/handle.h"

struct waiting_call {
    int64_t tid;
    uint64_t enter_number;
    uint64_t since; /* on the pipeline's clock */
};

/*
 * Start with all zero. A call that has returned may stay until room is needed, so there are at most four
 * times as many as there are threads.
 */
struct waiting_calls {
    struct waiting_call *items;
    size_t first, end, capacity;
};

/* False if memory ran out. */
bool waiting_calls_add(struct waiting_calls *calls, const struct sinsp *sinsp, struct waiting_call call);

bool waiting_calls_have(const struct waiting_calls *calls, uint64_t enter_number);

static inline const struct waiting_call *waiting_calls_oldest(const struct waiting_calls *calls)
{
    return calls->first < calls->end ? &calls->items[calls->first] : NULL;
}

/* Its thread, if that is still in the call. */
struct sinsp_thread *waiting_call_thread(const struct waiting_call *call, const struct sinsp *sinsp);

#endif
