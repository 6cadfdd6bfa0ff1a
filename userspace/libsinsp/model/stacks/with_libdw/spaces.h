/*
 * The executable memory of each process. It is known from the kernel's `mapping` events, from the process's
 * ancestors since their last exec, and from /proc. Start with all zero.
 */
#ifndef SINSP_MODEL_STACKS_SPACES_H
#define SINSP_MODEL_STACKS_SPACES_H

#include "binaries.h"
#include "jit_map.h"

/* The `layout` parameter, which tells one exec's memory from another's. */
struct image {
    uint64_t start_code, end_code, start_stack;
};

struct spaces {
    struct id_map by_pid;
    size_t sweep_at; /* at this many, those of the processes that have gone are freed */
    size_t mapping_count, jit_bytes;
    struct binaries binaries;
};

/* The process whose stack is being unwound. */
struct subject {
    struct spaces *spaces;
    const struct tables *tables;
    const struct sinsp_thread *thread;
    struct image image;
    uint64_t time;
    bool has_read_jit_map;
};

/* What lies at an address. It is borrowed until the next is looked up. */
struct code {
    bool is_mapped;
    struct binary *binary; /* NULL if the memory is anonymous, or its file cannot be read */
    uint64_t address;      /* in the binary; without one, the offset in the file */
    const char *path;      /* NULL if the memory is anonymous */
};

void spaces_read_all(struct spaces *spaces, const struct tables *tables);
void spaces_note_mapping(struct spaces *spaces, const struct tables *tables, const struct scap_event *event);
struct code spaces_find_code(const struct subject *subject, uint64_t address);
/* No value unless the process's JIT map names the address. */
struct scap_bytes spaces_find_jit_name(struct subject *subject, uint64_t address);
void spaces_free(struct spaces *spaces);

#endif
