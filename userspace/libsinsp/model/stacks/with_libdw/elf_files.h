/*
 * ELF files, and the separate debug files that belong to them. The search is our own and not libdwfl's, which
 * knows no containers and may ask a server.
 */
#ifndef SINSP_MODEL_STACKS_ELF_FILES_H
#define SINSP_MODEL_STACKS_ELF_FILES_H

#include "roots.h"
#include "symbols.h"

#include <gelf.h>

#ifdef __aarch64__
#define ELF_OWN_MACHINE EM_AARCH64
#else
#define ELF_OWN_MACHINE EM_X86_64
#endif

/* The most that is read of one file's debug information. Its other tables may take twice that. */
#define ELF_TABLE_LIMIT ((size_t)128 << 20)

/* It is read and not mapped, since a mapped file that somebody overwrites would kill us. */
struct elf_file {
    Elf *elf; /* NULL if there is none */
    int fd;
    size_t table_bytes; /* the most that is read of it, debug information aside */
};

/* Takes the descriptor, which may be -1. Only a file for this machine, with sections, counts. */
struct elf_file elf_file_open(int fd);
/* Keeps what has been read, and frees the descriptor, which could hold up an unmount. */
void elf_file_finish_reading(struct elf_file *file);
void elf_file_close(struct elf_file *file);

/* The bytes that the sections whose names start so would take in memory. */
size_t elf_file_table_size(const struct elf_file *file, const char *prefix);
void elf_file_add_symbols(const struct elf_file *file, struct symbols *symbols);

/* By the build id or the debug link of the binary at `path`. */
struct elf_file find_debug_file(const struct elf_file *binary, const char *path, const struct roots *roots);
/* By its build id, or else at `path` if the file there has that id. */
struct elf_file find_by_build_id(struct scap_bytes id, const char *path, const struct roots *roots);

#endif
