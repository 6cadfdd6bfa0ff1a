/* The handle. */
#ifndef SINSP_MODEL_HANDLE_H
#define SINSP_MODEL_HANDLE_H

#include "ground/bytes.h"
#include "model/containers/container.h"
#include "model/event.h"
#include "model/gaps.h"
#include "model/origin.h"
#include "model/shedding.h"
#include "model/stacks/stacks.h"
#include "model/state/tables.h"
#include "model/stream.h"
#include "model/uring.h"

/* State that another part of the library makes on first use. The handle calls `free` at its own end. */
struct sinsp_slot {
    void *data;
    void (*free)(void *data);
};

#define SPARE_STEP 16
#define SPARE_SIZE_LIMIT 512

/* Small blocks of state that were freed, by size. Descriptors come and go too often for malloc(). */
struct spares {
    void *first[SPARE_SIZE_LIMIT / SPARE_STEP];
    size_t count;
};

struct sinsp {
    struct sinsp_options options;
    struct sinsp_slot fields; /* freed after the filters */
    struct sinsp_slot filters;
    struct sinsp_slot plan;         /* also freed when a source is opened */
    struct sinsp_slot stack_choice; /* struct stack_choice; freed before the filters */

    struct tables *tables;        /* never NULL, but replaced between events */
    struct text_map containers;   /* struct sinsp_container by id */
    uint64_t ancestry_generation; /* never 0; changes with any thread's generation, birth, death or parent */
    uint64_t source_generation;   /* changes when a source is opened */
    uint64_t first_time, last_time;
    uint64_t last_run_time; /* of whatever the latest switch took off its CPU */

    bool selective;        /* the kernel has been asked to leave events out */
    uint64_t paired_since; /* then an enter from before this time may not belong to its thread's next exit */
    uint8_t lapsed_classes[SCAP_TYPE_LIMIT / 2]; /* by call: those for which some plan has left out enters */

    bool has_schedule;       /* the source gives offcpu events */
    uint64_t schedule_start; /* since when, if that is after `first_time` */

    struct scap *scap; /* NULL until a source is open */
    struct sinsp_event event;
    struct stream stream;
    struct gaps gaps;
    struct origin origin;
    struct shedding shedding;
    struct stacks stacks;
    struct sinsp_event fd_row, time_row; /* for sinsp/tables.h */
    struct scap_event time_row_raw;

    uint64_t serial; /* the latest generation, stamp or identity to be handed out */
    size_t state_bytes;
    struct spares spares;
    bool out_of_memory;
    bool has_tables;
    bool told_of_eviction;
    struct uring_state uring;
    uint16_t recorder_bits; /* one for each recorder that is open */
    size_t idle_containers;
    uint64_t descriptions;             /* of containers, so far */
    uint64_t account_waits_paid_until; /* see accounts/watch.c */
    struct container_lookup *lookup;   /* NULL unless the source is live */
    struct type_handling handling[SCAP_TYPE_LIMIT];
    uint8_t param_indexes[SCAP_TYPE_LIMIT][SCAP_PARAM_NAME_COUNT]; /* filled on demand */
};

static inline uint64_t next_serial(struct sinsp *sinsp)
{
    return ++sinsp->serial;
}

/* Has the next call of sinsp_next() look at what was left for after this event. */
static inline void interrupt_stream(struct sinsp *sinsp)
{
    sinsp->stream.stop = sinsp->stream.next;
}

/* Makes `scap` the source, and owns it. Given NULL, it only closes the source before, and fails. */
bool sinsp_open(struct sinsp *sinsp, struct scap *scap, struct scap_error *error);

/* Live, has the tables scanned afresh soon, as after a gap but with no notice. */
void sinsp_request_rescan(struct sinsp *sinsp);

/* Tells the user, through the `notice` option. */
void sinsp_notice(struct sinsp *sinsp, const char *format, ...) SCAP_PRINTF(2, 3);

#endif
