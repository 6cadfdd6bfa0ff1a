/* The per-event path: from the open source, through the filter, to every consumer. */
#ifndef CLI_EVENT_LOOP_H
#define CLI_EVENT_LOOP_H

#include "capture.h"

/* Until the source ends, a limit is reached, a signal comes or stdout can take no more. */
bool event_loop_run(struct capture *capture, struct scap_error *error);

#endif
