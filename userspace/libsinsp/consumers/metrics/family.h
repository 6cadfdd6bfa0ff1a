/* One metric: a bounded number of series, each with its labels and its running totals. */
#ifndef SINSP_CONSUMERS_METRICS_FAMILY_H
#define SINSP_CONSUMERS_METRICS_FAMILY_H

#include "ground/map.h"

#include <sinsp/text.h>

/* The upper bounds of a histogram of durations, in ns. */
#define HISTOGRAM_BOUNDS 14
extern const uint64_t histogram_bounds[HISTOGRAM_BOUNDS];

/* A histogram's values are the count below each bound, and then these. */
enum {
    HISTOGRAM_COUNT = HISTOGRAM_BOUNDS,
    HISTOGRAM_SUM,
    HISTOGRAM_VALUES,
};

struct family {
    const char *name, *help;
    bool is_histogram;
    bool is_in_ns; /* and shown in seconds */
    struct text_map series;
};

/* The value is made fit to be one, whatever its bytes. */
void labels_add(struct sinsp_text *labels, const char *name, struct scap_bytes value);

/* The totals to add to. Past the limit, new labels share one series. NULL if memory ran out. */
uint64_t *family_totals(struct family *family, const struct sinsp_text *labels, size_t limit, uint64_t now);
/* Forgets the series that nothing has been added to since that time. */
void family_expire(struct family *family, uint64_t time);
void family_render(const struct family *family, struct sinsp_text *text);

#endif
