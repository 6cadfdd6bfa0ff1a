/*
 * Keeps the names of users and groups true during a live capture. Each change to a passwd or group file
 * enters the stream as hidden events, so a replay has the same names at the same places.
 */
#ifndef SINSP_MODEL_ACCOUNTS_WATCH_H
#define SINSP_MODEL_ACCOUNTS_WATCH_H

#include "model/handle.h"

/* For the parsers of a thread's birth, exec, new credentials and end: looks at the files that it sees. */
void accounts_check_for(const struct sinsp_event *event);
/* Between events. Looks at the files that have gone unchecked for longest, if that is over a second. */
void accounts_check_stalest(struct sinsp *sinsp);
/* For tables that nobody has been told of yet. */
void accounts_check_all(struct sinsp *sinsp);

#endif
