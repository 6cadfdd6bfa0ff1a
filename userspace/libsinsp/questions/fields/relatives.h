/* Many process fields ask the same question of the event's process or of one of its relatives. */
#ifndef SINSP_QUESTIONS_FIELDS_RELATIVES_H
#define SINSP_QUESTIONS_FIELDS_RELATIVES_H

#include "questions/fields/rows.h"

/* As a row's variant. */
enum relative {
    RELATIVE_SELF,
    RELATIVE_PARENT,
    RELATIVE_ANCESTOR, /* the field's index says which, or else its `nth` */
    RELATIVE_SESSION_LEADER,
    RELATIVE_GROUP_LEADER,
    RELATIVE_VIRTUAL_GROUP_LEADER,
};

/* The id of the session or group that such a leader leads; -1 if unknown. */
int64_t process_id_led_by(const struct sinsp_process *process, enum relative leader);

/* NULL if it is not known. */
const struct sinsp_thread *thread_relative(const struct sinsp_field *field, const struct sinsp_event *event);

/* The thread that the field is about, or NULL. */
static inline const struct sinsp_thread *subject(const struct sinsp_field *field,
                                                 const struct sinsp_event *event)
{
    return field->row->variant == RELATIVE_SELF ? event->thread : thread_relative(field, event);
}

#define PARENT_FIELD(name, kind, extract, ...)                                                               \
    FIELD(name, kind, ANCESTRY, extract, __VA_ARGS__, .variant = RELATIVE_PARENT)
#define ANCESTOR_FIELD(name, kind, extract, ...)                                                             \
    FIELD(name, kind, ANCESTRY, extract, __VA_ARGS__, .variant = RELATIVE_ANCESTOR,                          \
          .argument = ARGUMENT_ANCESTOR)
#define LEADER_FIELD(name, leader, extract, ...)                                                             \
    FIELD(name, STRING, ANCESTRY, extract, __VA_ARGS__, .variant = RELATIVE_##leader##_LEADER,               \
          .needs = NEED_CREDENTIALS)

#endif
