/* The records in which the probes add up bytes (driver/probes/sums.h). */
#ifndef SCAP_LIVE_SUM_RECORDS_H
#define SCAP_LIVE_SUM_RECORDS_H

#include <scap/event.h>

#include "abi/record.h"

/* Stops a sum from growing, and makes an event of it. False if the record is no sum. */
bool sum_record_decode(const struct sd_record *record, uint8_t *room, struct scap_event *event);

#endif
