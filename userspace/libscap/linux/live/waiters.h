/* The waits that are still going on, read from the probes' own table. */
#ifndef SCAP_LIVE_WAITERS_H
#define SCAP_LIVE_WAITERS_H

#include "abi/control.h"

#include <scap/event.h>

/* Makes an offcpu event of the thread's wait up to `now`, on the probes' clock. False if it has no long one.
 */
bool waiter_decode(const struct sd_settings *settings, int64_t tid, uint64_t now, uint8_t *room,
                   struct scap_event *event);

#endif
