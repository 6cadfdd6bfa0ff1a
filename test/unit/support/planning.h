/* The selection that a live capture would give the kernel side for some readers. Misuse fails the test. */
#ifndef TEST_SUPPORT_PLANNING_H
#define TEST_SUPPORT_PLANNING_H

#include <scap/selection.h>
#include <sinsp/sinsp.h>

struct question {
    const char *filter, *format; /* either may be NULL */
    bool reads_anything;
};

struct questions {
    struct question readers[2]; /* the second counts only if it has a filter */
    const char *shared_filter;
    bool is_recorded;
    bool adds_up; /* each reader only adds up evt.io_bytes under its filter */
};

/* It lasts until the next call. */
const struct scap_selection *selection_for(struct sinsp *sinsp, const struct questions *questions);

#endif
