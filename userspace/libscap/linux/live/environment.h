/* Completes from /proc an environment that the kernel side cut. */
#ifndef SCAP_LIVE_ENVIRONMENT_H
#define SCAP_LIVE_ENVIRONMENT_H

#include "abi/control.h"

#define ENVIRONMENT_LIMIT 40000 /* the rest of an exec's event still fits beside it */
#define ENVIRONMENT_ROOM (SD_RECORD_BASE_LIMIT + ENVIRONMENT_LIMIT)

/*
 * Takes the record of an exit. Gives the record itself, or a completed copy in `room`, which has
 * ENVIRONMENT_ROOM bytes.
 */
const struct sd_record *environment_complete(void *room, const struct sd_record *record);

#endif
