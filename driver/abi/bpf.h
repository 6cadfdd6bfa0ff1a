/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Constants that libscap sets before it loads the eBPF object. The verifier drops the code they rule out. */
#ifndef SD_ABI_BPF_H
#define SD_ABI_BPF_H

#include "control.h"

struct sd_constants {
    __u64 ring_size;
    __u32 page_kb;
    __u32 is_scoped;
    __u64 completion_is_struct; /* as the tracepoint io_uring_complete gives it, since Linux 6.13 */
};

#define SD_SCOPE_PAGE_SIZE 4096 /* the scope is an array map with values of this size */

#endif
