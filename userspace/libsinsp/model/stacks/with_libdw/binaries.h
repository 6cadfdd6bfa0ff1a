/* Programs and libraries, each read once however many processes have it. Start a cache with all zero. */
#ifndef SINSP_MODEL_STACKS_BINARIES_H
#define SINSP_MODEL_STACKS_BINARIES_H

#include "roots.h"

#include <elfutils/libdw.h>

struct binary;

struct binaries {
    struct text_map by_stamp;
    struct binary *vdso;
    size_t bytes;        /* about what they take in memory */
    uint64_t generation; /* changes when they are freed */
};

/* All that is known of one address in a binary. */
struct site {
    Dwarf_Frame *rules; /* for finding the caller's registers; NULL if the binary has none here */
    bool is_signal_frame;
    size_t size;
    char frames[]; /* see frames.h */
};

/* Takes the descriptor, which may be -1. NULL if that is no binary for this machine. */
struct binary *binaries_load(struct binaries *binaries, int fd, const struct stat *status, const char *path,
                             const struct roots *roots);
/* For a file that can no longer be opened. NULL unless it has been loaded before. */
struct binary *binaries_recall(const struct binaries *binaries, const char *path, uint64_t inode);
/* The kernel's own library, which is the same in our process as in any other. */
struct binary *binaries_vdso(struct binaries *binaries, const struct roots *roots);
/* Frees them all if they take too much memory. */
void binaries_trim(struct binaries *binaries);
void binaries_free(struct binaries *binaries);

/* An overlay file system may put a layer's number in the high bits, in some of the places that give one. */
static inline bool is_same_inode(uint64_t left, uint64_t right)
{
    return (uint32_t)left == (uint32_t)right;
}

/* The addresses here are the binary's own, as addr2line takes them. */
struct binary_layout {
    uint64_t entry, code_start, code_end;
    char *loader; /* the path of a program's dynamic loader, or NULL */
};

const struct binary_layout *binary_layout(const struct binary *binary);
/* False if there is no code at that offset in the file. */
bool binary_address_at(const struct binary *binary, uint64_t offset, uint64_t *address);
/* A return address stands for the call before it. The site lasts as long as the binary. NULL without memory.
 */
const struct site *binary_site(struct binaries *binaries, struct binary *binary, uint64_t address,
                               bool is_return);

#endif
