/* The procinfo events that come from the probes, at an exec and an exit. */
#ifndef SCAP_LIVE_CPU_RECORDS_H
#define SCAP_LIVE_CPU_RECORDS_H

#include "rings.h"

/* As scap_decode_record(), for a record that lies in the reader's ring. False unless it is a CPU_TIME. */
bool cpu_record_decode(const struct rings *rings, const struct ring_reader *reader,
                       const struct sd_record *record, uint8_t *room, struct scap_event *event);

#endif
