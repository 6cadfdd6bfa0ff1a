/* The functions that `as=` can name in the schema. */
#ifndef SINSP_QUESTIONS_FORMAT_CALL_FORMS_H
#define SINSP_QUESTIONS_FORMAT_CALL_FORMS_H

#include "questions/format/call_values.h"

/* file_forms.c */
FORM(signed);
FORM(octal);
FORM(hex);
FORM(pointer);
FORM(list);
FORM(descriptor);
FORM(descriptor_pair);
FORM(creation_mode);
FORM(file_mode);
FORM(device);
FORM(nanoseconds);
FORM(fcntl_argument);
FORM(fcntl_result);

/* socket_forms.c */
FORM(source);
FORM(destination);
FORM(protocol);
FORM(socket_level);
FORM(socket_option);
FORM(option_value);
FORM(polled);
FORM(polled_count);
FORM(poll_results);
FORM(readable);
FORM(writable);
FORM(exceptional);
FORM(epoll_events);

/* process_forms.c */
FORM(command);
FORM(environment);
FORM(limit);
FORM(prctl_argument);
FORM(exit_signal);
FORM(wait_status);
FORM(child_status);
FORM(handler);
FORM(signal_set);
FORM(signal_result);

/* Between the dashes of a line like `--- SIGCHLD {si_code=CLD_EXITED, si_pid=12, si_status=0} ---`. */
void render_delivered_signal(struct sinsp_event *event, struct sinsp_text *text);
/* Like `exited with 0` or `killed by SIGSEGV (core dumped)`. */
void render_thread_end(struct sinsp_event *event, struct sinsp_text *text);

/* Another parameter of the same call, or `otherwise` if it has no value. */
static inline int64_t other_number(const struct sinsp_event *event, unsigned name_id, int64_t otherwise)
{
    int64_t number;
    return event_named_integer(event, name_id, &number) ? number : otherwise;
}

#endif
