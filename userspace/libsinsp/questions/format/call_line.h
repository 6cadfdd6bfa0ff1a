/* A system call as strace writes it. */
#ifndef SINSP_QUESTIONS_FORMAT_CALL_LINE_H
#define SINSP_QUESTIONS_FORMAT_CALL_LINE_H

#include "model/event.h"

#include <sinsp/text.h>

/* Whether such an event has a line: it is a call's enter or exit, a signal, or a thread's end. */
static inline bool type_has_call_line(unsigned type)
{
    const struct scap_type_info *info = scap_type_info(type);
    return (info->flags & SCAP_TYPE_SYSCALL) || type == SCAP_SIGNALDELIVER_ENTER ||
           info->effect == SCAP_EFFECT_PROCEXIT;
}

/* As evt.call gives it. It is fit for a terminal. */
void call_line_render(struct sinsp_event *event, struct sinsp_text *text);

#endif
