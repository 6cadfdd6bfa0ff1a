/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What one call adds to its thread's sum (sums.h). Like gate.h, it also compiles for the tests on the host.
 */
#ifndef SD_PROBES_AMOUNTS_H
#define SD_PROBES_AMOUNTS_H

#include "gate.h"

#define SD_MSG_PEEK 2

struct sd_amounts {
    __u64 network, file;
};

SD_SMALL_FILLER __u32 sd_is_file_descriptor(int fd);
SD_FILLER __u64 sd_bytes_of_messages(__u64 vector, __u32 count, __u32 abi);

SD_INLINE void sd_add_side(struct sd_amounts *amounts, const struct sd_tests *tests, int fd, __u64 bytes)
{
    __u32 class = sd_classify(fd);

    if (!(class & ~(SD_CLASS_TCP | SD_CLASS_OTHER_IP)))
        amounts->network += bytes;
    else if (class == SD_CLASS_NOT_SOCKET && tests->sums_files && sd_is_file_descriptor(fd))
        amounts->file += bytes;
}

/* What evt.io_bytes would be, once for each of the call's descriptors that is an IP socket or a file. */
SD_INLINE struct sd_amounts sd_amounts_of(const struct sd_call *call, const struct sd_plan *plan,
                                          const struct sd_tests *tests)
{
    struct sd_amounts amounts = {0, 0};

    if (SD_RARELY(plan->descriptors[1] != SD_NO_VALUE)) {
        sd_add_side(&amounts, tests, sd_argument(call, plan->descriptors[0]), call->result);
        sd_add_side(&amounts, tests, sd_argument(call, plan->descriptors[1]), call->result);
        return amounts;
    }
    if (!plan->peek_flags || !(sd_argument(call, plan->peek_flags) & SD_MSG_PEEK))
        sd_add_side(&amounts, tests, sd_argument(call, 0), call->result);
    if (SD_RARELY(plan->messages) && amounts.network)
        amounts.network = sd_bytes_of_messages(sd_argument(call, plan->messages), call->result, call->abi);
    return amounts;
}

SD_INLINE struct sd_amounts sd_amounts_to_add(struct sd_capture *capture, const struct sd_call *call,
                                              __u64 gate)
{
    const struct sd_tests *tests = sd_tests_of(capture, gate);

    if ((__s64)call->result <= 0 || (SD_RARELY(sd_clauses_of(gate) & tests->testing_thread) &&
                                     !SD_WITH_CAPTURE(sd_test_thread, gate, sd_clauses_of(gate))))
        return (struct sd_amounts){0, 0};
    return sd_amounts_of(call, sd_copy_plan_of(capture, call->slot), tests);
}

#endif
