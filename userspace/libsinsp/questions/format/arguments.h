/* An event's parameters as text. All that these append is fit for a terminal. */
#ifndef SINSP_QUESTIONS_FORMAT_ARGUMENTS_H
#define SINSP_QUESTIONS_FORMAT_ARGUMENTS_H

#include "model/param.h"

#include <sinsp/text.h>

/* As evt.args gives them: "name=value " or "name=value(meaning) " for each. */
void arguments_render(struct sinsp_event *event, struct sinsp_text *text);

/* As evt.arg gives one: its meaning if it has one, and otherwise its value. */
void argument_render(struct sinsp_event *event, struct sinsp_text *text, const struct param *param);

/* I/O data in the handle's buffer mode. True if it was shortened. */
bool payload_render(const struct sinsp_event *event, struct sinsp_text *text, struct scap_bytes payload);

/* As evt.params gives them: a JSON object. */
void arguments_render_json(struct sinsp_event *event, struct sinsp_text *text);

#endif
