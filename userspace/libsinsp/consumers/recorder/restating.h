/*
 * A filtered recording leaves out environments, and the many events that change only a thread's memory sizes
 * and fault counts. It restates both in hidden events, before a kept event that could show them.
 */
#ifndef SINSP_CONSUMERS_RECORDER_RESTATING_H
#define SINSP_CONSUMERS_RECORDER_RESTATING_H

#include "consumers/recorder/recorder.h"

static inline bool needs_no_restating(const struct sinsp_recorder *recorder,
                                      const struct sinsp_thread *thread)
{
    const struct sinsp_process *process = thread->process;
    return recorder->has_kept && (process->environment_saved_by & thread->counters_saved_by &
                                  process->leader->counters_saved_by & recorder->bit);
}

/* False with the cause in the recorder's `failure`. */
bool restate_thread(struct sinsp_recorder *recorder, const struct sinsp_event *event);

/* When the recorder closes, since a later one may get the same bit. */
void forget_what_was_restated(const struct sinsp_recorder *recorder);

#endif
