/* How many requests took each time, to a few decimal digits. */
#ifndef SINSP_CONSUMERS_SUMS_DURATIONS_H
#define SINSP_CONSUMERS_SUMS_DURATIONS_H

#include "ground/map.h"

#include <sinsp/requests.h>

/* The durations that are kept whole are those below a `precision` of 10, 100 or 1000. */
#define FULL_PRECISION 1000

/* Start with all zero. */
struct sinsp_durations {
    struct id_map counts; /* by duration; each value is a number, and no pointer */
};

/* Both are false if memory ran out. */
bool durations_add(struct sinsp_durations *durations, uint64_t nanoseconds, unsigned precision);
bool durations_coarsen(struct sinsp_durations *durations, unsigned precision);

#endif
