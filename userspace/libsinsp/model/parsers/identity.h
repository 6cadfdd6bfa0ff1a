/* What the exits of clone and exec say about their thread. Whatever an older type lacks stays as it was. */
#ifndef SINSP_MODEL_PARSERS_IDENTITY_H
#define SINSP_MODEL_PARSERS_IDENTITY_H

#include "model/parsers/parsers.h"

/* The name, command line, cgroups and credentials: all that a child has in common with its parent. */
void read_program(const struct sinsp_event *event, struct sinsp_thread *thread);
/* That, the counters and the ids, for the thread that the event is about. */
void read_identity(const struct sinsp_event *event, struct sinsp_thread *thread);
/* The enum scap_thread_fact bits that say which of the event's exe, args and env are cut. */
uint32_t read_cuts(const struct sinsp_event *event);
/* The capabilities and the login uid, and the process's terminal, group and session. */
void read_attributes(const struct sinsp_event *event, struct sinsp_thread *thread);

#endif
