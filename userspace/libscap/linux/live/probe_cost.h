/* What the probes cost. The kernel charges their time to the traced threads, so it can only be estimated. */
#ifndef SCAP_LIVE_PROBE_COST_H
#define SCAP_LIVE_PROBE_COST_H

#include "driver.h"
#include "host.h"

/* In nanoseconds. Call it before the driver starts. */
uint64_t probe_cost_of_event(const struct driver *driver, struct host_clock *clock);

#endif
