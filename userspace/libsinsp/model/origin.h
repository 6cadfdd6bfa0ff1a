/* How the source was captured, which a recording passes on. */
#ifndef SINSP_MODEL_ORIGIN_H
#define SINSP_MODEL_ORIGIN_H

#include "model/built_event.h"

struct sinsp;

/* Of the open source. */
struct origin {
    struct built_event *stated; /* a file's latest origin event, or NULL */
    uint32_t snap_length;       /* these two are of a live source */
    int64_t scope_pid;
};

/* What a recorder adds to it. */
struct origin_notes {
    const char *filter, *trigger; /* either may be NULL */
    bool is_selective;
    uint64_t began;
};

/* The origin event of a recording of the source. NULL if memory ran out. */
struct built_event *origin_event_new(struct sinsp *sinsp, const struct origin_notes *notes);
struct built_event *origin_event_copy(const struct scap_event *raw);
/* A file that does not say is taken to be from a machine like this one. */
bool origin_is_arm(const struct sinsp *sinsp);

#endif
