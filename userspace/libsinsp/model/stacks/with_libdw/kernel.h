/* The names of the running kernel's functions. Start with all zero. */
#ifndef SINSP_MODEL_STACKS_KERNEL_H
#define SINSP_MODEL_STACKS_KERNEL_H

#include "symbols.h"

struct kernel_names {
    bool is_loaded;
    struct symbols symbols;
    uint64_t scheduler_start, scheduler_end;
};

void kernel_names_load(struct kernel_names *names);
/* Appends a name and a NUL for each return address. No address gets into a capture. */
void kernel_names_append(const struct kernel_names *names, struct scap_bytes addresses,
                         struct sinsp_text *text);

#endif
