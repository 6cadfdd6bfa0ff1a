/* The enters of the calls that were under way when a capture began, made from /proc. */
#ifndef SCAP_LIVE_UNDER_WAY_H
#define SCAP_LIVE_UNDER_WAY_H

#include "event_queue.h"
#include "linux/proc/proc.h"
#include "linux/proc/sleep.h"
#include "rings.h"

struct under_way {
    bool is_selected[SCAP_TYPE_LIMIT / 2]; /* by pair of types: its enters */
    struct event_queue enters;
    uint64_t time; /* of them all, on the records' clock */
};

/* NULL selects everything. */
void under_way_select(struct under_way *calls, const struct scap_selection *selection);
/* These two are for when the probes have been attached, and the rings have yet to be drained. */
/* When the capture began: the time of its first record, or else `now`. */
uint64_t under_way_start(const struct rings *rings, uint64_t now);
void under_way_find(struct under_way *calls, const struct proc_scope *scope, const struct rings *rings);

/* Replaces a call whose arguments lie in memory, such as socketcall, with the one that it stands for. */
void under_way_unwrap(struct proc_sleep *sleep);
/* As much of the text at an address as `size` bytes hold, with a NUL. Returns its size; 0 if unreadable. */
size_t under_way_read_text(const struct proc_sleep *sleep, uint64_t address, char *text, size_t size);

#endif
