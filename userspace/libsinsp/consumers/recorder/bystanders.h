/*
 * A filtered recording needs the state of processes that it keeps no event of, since any may come to match.
 * It has no use for their secrets. So it leaves out every environment, and gives a process its own when that
 * matches. With a thread filter it leaves out the whole process until then.
 */
#ifndef SINSP_CONSUMERS_RECORDER_BYSTANDERS_H
#define SINSP_CONSUMERS_RECORDER_BYSTANDERS_H

#include "model/built_event.h"
#include "model/handle.h"

static inline bool type_sets_environment(const struct scap_type_info *info)
{
    return info->effect == SCAP_EFFECT_EXEC || info->effect == SCAP_EFFECT_ENVIRONMENT;
}

/*
 * The event less what it read or wrote, and if `hides_environments` less those too. `*copy` is NULL if it
 * holds none of them, and otherwise for the caller to free. False if memory ran out.
 */
bool event_without_secrets(const struct sinsp *sinsp, const struct scap_event *raw, bool hides_environments,
                           struct built_event **copy);

/* A container's description less its environment, to be freed with cJSON_free(). NULL if it has none. */
char *description_without_environment(struct scap_bytes json);

/* An environment that is left out counts as cut short, so that it is not taken for an empty one. */
void thread_item_hide_environment(struct scap_thread *item);
/* Leaves only the name and the ids. */
void thread_item_reduce_to_name(struct scap_thread *item);

#endif
