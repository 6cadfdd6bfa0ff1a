/* What a budget leaves out of the stream. A recording says so, and its replay tells the user. */
#ifndef SINSP_MODEL_SHEDDING_H
#define SINSP_MODEL_SHEDDING_H

#include "model/built_event.h"

#include <sinsp/shedding.h>

struct shedding {
    enum sinsp_shedding asked;  /* of the kernel, by the next plan */
    enum sinsp_shedding stated; /* by the latest shed event, and so true of the events after it */
    enum sinsp_shedding told;   /* in a replay: the deepest that the user has heard of */

    /* The latest event that shedding_state() made, which a recorder holds until it is next flushed. */
    struct scap_event event;
    struct {
        uint16_t length;
        uint8_t step;
    } params;
};

/* Live, between events: tells the recorders of a step. */
void shedding_state(struct sinsp *sinsp, enum sinsp_shedding step);
void parse_shed(struct sinsp_event *event);
/* NULL if memory ran out. */
struct built_event *shedding_event_new(enum sinsp_shedding step);

#endif
