/* What goes to stderr about one source: -P, --stats, -v and losses. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include "session.h"

#include <time.h>

struct report {
    const struct session *session;
    uint64_t accepted, suppressed; /* the main loop counts these */
    clock_t cpu_at_start;
    uint64_t started_at, rates_at;
    struct scap_cpu_stats *cpus_before; /* as they were at `rates_at` */
    int percent_shown;
};

void report_start(struct report *report, const struct session *session);
/* `now` is platform_monotonic_ns(). */
void report_update(struct report *report, uint64_t now);
void report_end(struct report *report);

#endif
