/* What follows lost events: a notice and, live, a fresh scan. Both are held to one a second. */
#ifndef SINSP_MODEL_GAPS_H
#define SINSP_MODEL_GAPS_H

#include <sinsp/sinsp.h>

struct gaps {
    uint64_t untold_count; /* lost events that no notice has covered */
    uint64_t told_skipped; /* scap_stats.skipped at the last notice */
    uint64_t next_notice_time;
    bool is_scan_due;
    uint64_t next_scan_time;
    /* A scan is ahead of the events still in the rings, and waits here until they reach `scan_start`. */
    struct tables *scanned;
    uint64_t scan_start;
    bool awaits_missed; /* the tables hold threads that the scan missed, whose ends should come */
};

static inline bool gaps_are_open(const struct gaps *gaps)
{
    return gaps->untold_count || gaps->is_scan_due || gaps->scanned || gaps->awaits_missed;
}

void gaps_add(struct sinsp *sinsp, uint64_t time, uint64_t count);
/*
 * Call it before each batch, with libscap's status and the time that the batch reaches. Gives the tables that
 * are to replace the present ones, or NULL.
 */
struct tables *gaps_attend(struct sinsp *sinsp, enum scap_status status, uint64_t reached);
/* Once the events have passed the scan, any thread that it missed and that is still there has lost its end.
 */
void gaps_end_missed(struct sinsp *sinsp);
/* Tells of any loss that is still untold, and forgets the rest. */
void gaps_close(struct sinsp *sinsp);

#endif
