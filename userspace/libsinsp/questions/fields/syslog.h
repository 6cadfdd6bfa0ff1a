/* Writes to /dev/log. */
#ifndef SINSP_QUESTIONS_FIELDS_SYSLOG_H
#define SINSP_QUESTIONS_FIELDS_SYSLOG_H

#include "model/event.h"

#include <sinsp/text.h>

/* Appends "syslog sev=info msg=TEXT", fit for a terminal. False if the event carries no log message. */
bool syslog_render(struct sinsp_event *event, struct sinsp_text *text);

#endif
