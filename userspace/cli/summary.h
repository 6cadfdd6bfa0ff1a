/* -S: how many events there were of each kind. */
#ifndef CLI_SUMMARY_H
#define CLI_SUMMARY_H

#include <scap/event.h>

struct summary {
    uint64_t counts[SCAP_TYPE_LIMIT];
};

void summary_print(const struct summary *summary);

#endif
