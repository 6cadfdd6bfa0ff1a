/*
 * Stacks. A live plan takes them for the events of any reader that has evt.stack or evt.kstack among its
 * fields or filters. These calls narrow that, and have recordings save stacks too. See docs/stacks.md.
 */
#ifndef SINSP_STACKS_H
#define SINSP_STACKS_H

#include <sinsp/sinsp.h>

#define SINSP_DEFAULT_STACK_RATE 1000

struct sinsp_stack_options {
    size_t size;
    /* Only the events that pass it have stacks, live or from a file, and recordings save those. "" is all. */
    const char *filter;
    uint32_t rate; /* a second, at most */
};

/* Replaces any earlier choice. A plan that has been applied has to be made again. */
SCAP_API bool sinsp_choose_stacks(struct sinsp *sinsp, const struct sinsp_stack_options *options,
                                  struct scap_error *error);
/* Of the open source's stacks that have been read or saved: those that were taken, and those past the rate.
 */
SCAP_API void sinsp_stack_counts(const struct sinsp *sinsp, uint64_t *taken, uint64_t *left_out);

#endif
