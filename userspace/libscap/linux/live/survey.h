/*
 * Finds the threads that are blocked, with no probe. A thread whose CPU time has not moved between two
 * readings is looked up in /proc once, for a blocked event, and gets an unblocked event when it has moved.
 */
#ifndef SCAP_LIVE_SURVEY_H
#define SCAP_LIVE_SURVEY_H

#include "cpu_times.h"
#include "event_queue.h"
#include "host.h"

/* All zero is a survey that has not begun. */
struct survey {
    struct sleeper *sleepers; /* every thread, by pid and tid */
    size_t count;
    unsigned round;
    struct event_queue events;
};

/* `times` have just been read. Nothing changes if memory runs out. */
void survey_take(struct survey *survey, const struct cpu_times *times, const struct proc_scope *scope,
                 const struct host_clock *clock);
/* Takes back what it has said, since that will not be kept up. It can begin again. */
void survey_end(struct survey *survey);
void survey_free(struct survey *survey);

#endif
