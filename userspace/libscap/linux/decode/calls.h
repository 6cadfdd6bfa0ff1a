/*
 * What the generated decoders are made of. A source `name(...)` in the schema calls the function `name` in
 * one of these headers if it gives an integer, and `put_name` if it gives a parameter of varying size.
 */
#ifndef SCAP_DECODE_CALLS_H
#define SCAP_DECODE_CALLS_H

/* For the constants that changes_if= names. */
#include <fcntl.h>
#include <sys/ioctl.h>

#include "linux/decode/commands.h"
#include "linux/decode/deaths.h"
#include "linux/decode/decode.h"
#include "linux/decode/files.h"
#include "linux/decode/ids.h"
#include "linux/decode/messages.h"
#include "linux/decode/processes.h"
#include "linux/decode/readiness.h"
#include "linux/decode/sockets.h"
#include "linux/decode/stacks.h"

/* Sets the parameters of an event that already has its type. */
#define CALL_DECODER(name)                                                                                   \
    void name(const struct sd_call_record *restrict record, uint8_t *restrict room,                          \
              struct scap_event *restrict event)
typedef CALL_DECODER(call_decoder);

struct call_decoding {
    call_decoder *decode;
    uint16_t type, flags; /* of the event */
};

/* By SD_SLOT: of the enter, then of the exit. */
extern const struct call_decoding scap_call_decodings[SD_SLOT_COUNT][2];

struct record_decoding {
    void (*decode)(const void *record, uint8_t *room, struct scap_event *event);
    size_t size; /* of the record's struct */
};

/* By enum sd_record_kind, for the records that are not a call's. */
extern const struct record_decoding scap_record_decodings[SD_RECORD_KIND_COUNT];

#endif
