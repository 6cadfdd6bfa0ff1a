/* Which system call each io_uring operation stands for, and the decoding of its records as that call's. */
#ifndef SCAP_LIVE_URING_H
#define SCAP_LIVE_URING_H

#include <scap/selection.h>

#include "abi/control.h"

void uring_set_plans(struct sd_uring_settings *settings);
/* Whether a selection, which may be NULL for everything, has a use for any operation. */
bool uring_is_selected(const struct scap_selection *selection);

/* The names that operations under way were given. All zero is empty. */
struct uring_names {
    struct sd_call_record **records; /* by handle */
    size_t size;                     /* of them all */
    struct sd_call_record *whole;    /* room to put an exit together */
};

void uring_names_free(struct uring_names *names);

/* As scap_decode_record(). An enter gets its own time. SD_RECORD_URING_NAMES is kept, and makes no event. */
bool uring_record_decode(struct uring_names *names, const struct sd_record *record, uint64_t wall_offset,
                         uint8_t *room, struct scap_event *event);

#endif
