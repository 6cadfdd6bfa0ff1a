/* Tables from a snapshot, and the marks by which one that we wrote restores them exactly. */
#ifndef SINSP_MODEL_STATE_SNAPSHOT_H
#define SINSP_MODEL_STATE_SNAPSHOT_H

#include "model/state/tables.h"

/* These are stored in files, and so are the numbers of enum fd_connection and enum thread_origin. */
enum snapshot_mark {
    MARK_STATE = 0xf,       /* a descriptor's connection, or a thread's origin */
    MARK_RESTATED = 1 << 4, /* the other marks are set */
    FD_MARK_HAS_ENDS = 1 << 5,
    FD_MARK_SCANNED = 1 << 6,
    FD_MARK_BOUND = 1 << 7, /* to its destination, with port 0 */
    FD_MARK_PASSING_PEER = 1 << 8,
    THREAD_MARK_EXITED = 1 << 5,
    THREAD_MARK_SUBREAPER = 1 << 6,
    THREAD_MARK_SCANNED_DIRECTORIES = 1 << 7,
};

/* The upper bits of a thread's marks hold its descriptors' `scan_lead`, in these units; all ones is none. */
#define SCAN_LEAD_SHIFT 8
#define SCAN_LEAD_UNIT 4096
#define NO_SCAN_LEAD (UINT32_MAX >> SCAN_LEAD_SHIFT)

/* A hidden notification with this id opens a section. Its text is the tables' `scan_end`, in decimal. */
#define SCAN_END_NOTIFICATION "sysdrill.scan_end"

/* Asks the open source for its snapshot. NULL on failure. */
struct tables *snapshot_load(struct sinsp *sinsp, struct scap_error *error);

/*
 * A scan misses whoever ends before its turn, though their last events are still to come. This copies them
 * from the tables that `scanned` replaces, unless the scan before missed them too. Whether there were any.
 */
bool snapshot_keep_missed(struct tables *scanned, const struct tables *before);

/* The time now, as live events count it. */
uint64_t wall_clock(void);

#endif
