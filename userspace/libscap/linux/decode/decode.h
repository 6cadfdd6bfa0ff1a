/* From the records of a ring to events, and the copy plans that tell the kernel side what to put in them. */
#ifndef SCAP_DECODE_H
#define SCAP_DECODE_H

#include <scap/event.h>

#include "abi/control.h"

/* For the machine that this was built for, by SD_SLOT. A number with no name has the type "<unknown>". */
extern const struct sd_plan scap_plans[SD_SLOT_COUNT];

/* The most bytes of parameters that a record of this size can become. */
#define SCAP_DECODE_ROOM(record_size) (2 * (size_t)(record_size) + 16384)

/*
 * A multiple of 8, from a header's size to a ring's slack. Rotating right by 3 makes a misaligned or too
 * small size huge, so one comparison tests all three conditions.
 */
static inline bool scap_is_record_size(uint64_t size)
{
    uint64_t body = size - sizeof(struct sd_record);
    return (body >> 3 | body << 61) <= (SD_RING_SLACK - sizeof(struct sd_record)) >> 3;
}

/*
 * Fills all of `event` but `time` and `cpu`. The parameters are written to `room`, of
 * SCAP_DECODE_ROOM(record->size) bytes, though not always from its first byte.
 *
 * The caller has checked the size with scap_is_record_size(), and that as many bytes can be read. Nothing
 * else is trusted. False means that the record is malformed and makes no event.
 */
bool scap_decode_record(const struct sd_record *record, uint8_t *room, struct scap_event *event);

/* Generated from the `make` lines of the schema. These set only the type, flags and parameters. */
#define SCAP_DECODE_SMALL_ROOM 192
void scap_make_counters(uint64_t major_faults, uint64_t minor_faults, uint64_t size_kb, uint64_t resident_kb,
                        uint64_t swap_kb, uint8_t *room, struct scap_event *event);
void scap_make_netbytes(uint64_t bytes, uint64_t file_bytes, uint8_t *room, struct scap_event *event);
void scap_make_drop(uint64_t count, uint8_t *room, struct scap_event *event);
void scap_make_procinfo(uint64_t user_ticks, uint64_t system_ticks, uint64_t runtime, uint8_t *room,
                        struct scap_event *event);

#endif
