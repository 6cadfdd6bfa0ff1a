/* The handle. */
#ifndef SINSP_HANDLE_H
#define SINSP_HANDLE_H

#include "bytes.h"
#include "containers/container.h"
#include "event.h"
#include "state/tables.h"

/* State that another part of the library makes on first use. The handle calls `free` at its own end. */
struct sinsp_slot {
    void *data;
    void (*free)(void *data);
};

struct sinsp {
    struct sinsp_options options;
    struct sinsp_slot fields; /* freed after the filters */
    struct sinsp_slot filters;

    struct tables *tables;        /* never NULL, but replaced between events */
    struct text_map containers;   /* struct sinsp_container by id */
    uint64_t ancestry_generation; /* never 0; changes with any thread's generation, birth, death or parent */
    uint64_t source_generation;   /* changes when a source is opened */
    uint64_t first_time, last_time;

    struct scap *scap; /* NULL until a source is open */
    struct sinsp_event event;
};

/* Tells the user, through the `notice` option. */
void sinsp_notice(struct sinsp *sinsp, const char *format, ...) SCAP_PRINTF(2, 3);

#endif
