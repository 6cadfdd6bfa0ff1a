/*
 * Gives events their stacks. A stack arrives as a hidden event shortly before its owner: live as a copy of
 * memory, which is unwound only if somebody reads it, and from a file with its names.
 */
#ifndef SINSP_MODEL_STACKS_STACKS_H
#define SINSP_MODEL_STACKS_STACKS_H

#include "ground/map.h"
#include "model/event.h"

/* Of the open source. */
struct stacks {
    struct id_map waiting;       /* struct built_event, by its owner's thread and type */
    struct built_event *current; /* of the latest event with EVENT_HAS_STACK */
    bool has_read_current;
    struct unwinder *unwinder; /* NULL unless a live source has been asked for stacks */
    uint64_t given, left_out;  /* of those that were read */
};

/* What sinsp_choose_stacks() was told. It outlasts a source. */
struct stack_choice {
    struct sinsp_filter *filter; /* NULL chooses every event */
    bool (*matches)(struct sinsp_filter *filter, struct sinsp_event *event);
    bool is_for_recordings;
    uint32_t rate;
};

static inline bool type_serves_stacks(unsigned type)
{
    return type == SCAP_STACK_ENTER || type == SCAP_STACKCOPY_ENTER || type == SCAP_MAPPING_ENTER;
}

/* Before a live source is asked for stacks. It may be called again. */
bool stacks_prepare(struct sinsp *sinsp, bool with_kernel, struct scap_error *error);
void stacks_note_tables(struct sinsp *sinsp);
void stacks_close_source(struct sinsp *sinsp);

/* For an event of a type that serves stacks. */
void stacks_take(struct sinsp *sinsp, const struct scap_event *raw);
/* For each other event while a stack is waiting. */
void stacks_attach(struct sinsp_event *event);

/* A `stack` event that lasts as long as this one, or NULL. */
const struct scap_event *event_stack(const struct sinsp_event *event);
/* Its frames (frames.h), which have no value if it has none. */
struct scap_bytes event_frames(const struct sinsp_event *event);

#endif
