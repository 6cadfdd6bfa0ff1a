#include "consumers/waiting_calls.h"

#include <stdlib.h>

#define FIRST_CAPACITY 64

struct sinsp_thread *waiting_call_thread(const struct waiting_call *call, const struct sinsp *sinsp)
{
    struct sinsp_thread *thread = tables_thread(sinsp->tables, call->tid);
    return thread && thread->enter && thread->enter_number == call->enter_number ? thread : NULL;
}

static bool make_room(struct waiting_calls *calls, const struct sinsp *sinsp)
{
    size_t kept = 0;
    for (size_t i = calls->first; i < calls->end; i++)
        if (waiting_call_thread(&calls->items[i], sinsp))
            calls->items[kept++] = calls->items[i];
    calls->first = 0;
    calls->end = kept;
    if (kept < calls->capacity / 2)
        return true;
    size_t capacity = calls->capacity ? 2 * calls->capacity : FIRST_CAPACITY;
    struct waiting_call *items = realloc(calls->items, capacity * sizeof *items);
    if (!items)
        return false;
    calls->items = items;
    calls->capacity = capacity;
    return true;
}

bool waiting_calls_add(struct waiting_calls *calls, const struct sinsp *sinsp, struct waiting_call call)
{
    if (calls->end == calls->capacity && !make_room(calls, sinsp))
        return false;
    calls->items[calls->end++] = call;
    return true;
}

static int compare_numbers(const void *number, const void *call)
{
    uint64_t wanted = *(const uint64_t *)number, found = ((const struct waiting_call *)call)->enter_number;
    return (wanted > found) - (wanted < found);
}

bool waiting_calls_have(const struct waiting_calls *calls, uint64_t enter_number)
{
    const struct waiting_call *oldest = waiting_calls_oldest(calls);
    return oldest &&
           bsearch(&enter_number, oldest, calls->end - calls->first, sizeof *oldest, compare_numbers);
}
