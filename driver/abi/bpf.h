/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What libscap fixes in the eBPF object before loading it. The verifier drops the code that these rule out.
 */
#ifndef SD_ABI_BPF_H
#define SD_ABI_BPF_H

#include "control.h"

struct sd_constants {
    __u64 ring_size;
    __u32 page_kb;
    __u16 is_scoped;
    __u16 names_are_padded; /* with NULs, as they are since Linux 5.17 */
};

#define SD_SCOPE_PAGE_SIZE 4096 /* the scope is an array map with values of this size */

#endif
