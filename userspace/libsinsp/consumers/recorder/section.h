/* Writes the tables in memory as the start of a section, from which a replay rebuilds them. */
#ifndef SINSP_CONSUMERS_RECORDER_SECTION_H
#define SINSP_CONSUMERS_RECORDER_SECTION_H

#include "model/handle.h"

#include <sinsp/recorder.h>

struct section {
    struct sinsp *sinsp;
    struct scap_writer *writer;
    struct sinsp_filter *thread_filter; /* or NULL */
    bool hides_environments;            /* see bystanders.h */
    struct sinsp_filter *known_matches; /* the threads that pass this keep their environments; or NULL */
    bool is_checkpoint;                 /* it must not count as having restated anything */
    struct origin_notes origin;
    uint16_t recorder_bit;
    uint64_t time;         /* for the events that restate what a snapshot cannot hold */
    uint64_t hidden_count; /* events that a replay has to count here */
    /* NULL, or the event that comes first. The tables already show what it did, and it must replay the same.
     */
    struct sinsp_event *first_event;
};

bool section_write(const struct section *section, struct scap_error *error);

#endif
