/* io_uring: the pairing of operations, the files that have no descriptor, and the notices of what is not
 * shown. */
#ifndef SINSP_MODEL_URING_H
#define SINSP_MODEL_URING_H

#include "model/event.h"

#define URING_ENTER_ROOM 128
#define URING_REASON_LIMIT 6
#define URING_OPCODE_LIMIT 256

/*
 * An operation's hidden enter comes just before its exit. It is kept here and not in the thread, which is
 * usually in a call of its own meanwhile.
 */
struct uring_state {
    struct scap_event enter;
    uint8_t enter_params[URING_ENTER_ROOM];
    bool has_enter;

    bool has_seen_ring;
    bool told_reasons[URING_REASON_LIMIT], told_opcodes[URING_OPCODE_LIMIT];
};

void uring_keep_enter(struct uring_state *uring, const struct scap_event *enter);
/* NULL if the exit has none. It lasts until the next one is kept. */
const struct scap_event *uring_take_enter(struct uring_state *uring, const struct scap_event *exit);

/* Gives a notice if new tables hold a ring, and the source does not show operations. */
void uring_check_tables(struct sinsp *sinsp);

#endif
