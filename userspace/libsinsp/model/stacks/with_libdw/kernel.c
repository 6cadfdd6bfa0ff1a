#include "kernel.h"

#include "ground/text/append.h"
#include "model/stacks/frames.h"

#include <stdio.h>
#include <stdlib.h>

/* kallsyms gives no sizes. This keeps a module that is loaded later from taking its neighbour's last name. */
#define FUNCTION_SIZE_LIMIT (32U << 10)

void kernel_names_load(struct kernel_names *names)
{
    FILE *file = names->is_loaded ? NULL : fopen("/proc/kallsyms", "re");
    names->is_loaded = true;
    if (!file)
        return;
    for (char line[1024], *rest; fgets(line, sizeof line, file);) {
        uint64_t address = strtoull(line, &rest, 16);
        if (!address || strlen(rest) < sizeof " T " || !strchr("TtWw", rest[1]))
            continue;
        struct scap_bytes name = {rest + 3, strcspn(rest + 3, "\t\n")};
        if (bytes_equal(name, bytes_of("__sched_text_start")))
            names->scheduler_start = address;
        else if (bytes_equal(name, bytes_of("__sched_text_end")))
            names->scheduler_end = address;
        else if (!bytes_start_with(name, bytes_of("__pfx_"))) /* the padding before a function */
            symbols_add(&names->symbols, address, FUNCTION_SIZE_LIMIT, name, rest[1] == 't');
    }
    fclose(file);
    symbols_sort(&names->symbols);
}

void kernel_names_append(const struct kernel_names *names, struct scap_bytes addresses,
                         struct sinsp_text *text)
{
    for (size_t at = 0; at + sizeof(uint64_t) <= addresses.size; at += sizeof(uint64_t)) {
        uint64_t address;
        memcpy(&address, addresses.data + at, sizeof address);
        /* eBPF and /proc/PID/stack leave out the scheduler's own frames, and the module cannot. */
        if (!address || (address >= names->scheduler_start && address < names->scheduler_end))
            continue;
        const char *name = symbols_find(&names->symbols, address - 1);
        append_symbol(text, name ? name : FRAME_UNKNOWN);
        text_char(text, '\0');
    }
}
