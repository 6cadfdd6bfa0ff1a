/* Any bytes as a JIT's map, and as a binary's tables of symbols. A traced process can write both. */
#include "model/stacks/with_libdw/elf_files.h"
#include "model/stacks/with_libdw/jit_map.h"

#include <stddef.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define SECTION_NAMES "\0.gopclntab"
#define ADDRESSES_TRIED 64

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int file_of(const void *head, size_t head_size, const uint8_t *data, size_t size)
{
    int fd = memfd_create("input", 0);
    if (write(fd, head, head_size) != (ssize_t)head_size || write(fd, data, size) != (ssize_t)size)
        abort();
    return fd;
}

/* The bytes are the symbols, their names and Go's table, all at once. */
static int binary_of(const uint8_t *data, size_t size)
{
    struct head {
        Elf64_Ehdr header;
        Elf64_Shdr sections[5];
        char names[16];
    } head = {
        {ELFMAG "\2\1\1", ET_DYN, ELF_OWN_MACHINE, EV_CURRENT, .e_shoff = offsetof(struct head, sections),
         .e_shentsize = sizeof(Elf64_Shdr), .e_shnum = 5, .e_shstrndx = 1},
        {{0},
         {0, SHT_STRTAB, .sh_offset = offsetof(struct head, names), .sh_size = sizeof SECTION_NAMES},
         {0, SHT_STRTAB, .sh_offset = sizeof head, .sh_size = size},
         {0, SHT_SYMTAB, .sh_offset = sizeof head, .sh_size = size - size % sizeof(Elf64_Sym), .sh_link = 2},
         {1, SHT_PROGBITS, .sh_offset = sizeof head, .sh_size = size}},
        SECTION_NAMES,
    };
    return file_of(&head, sizeof head, data, size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct jit_map map = {0};
    int fd = file_of("", 0, data, size);
    jit_map_read(&map, fd, size, 1 << 16);
    close(fd);

    elf_version(EV_CURRENT);
    struct elf_file file = elf_file_open(binary_of(data, size));
    struct symbols symbols = {0};
    if (!file.elf)
        abort();
    elf_file_add_symbols(&file, &symbols);
    symbols_sort(&symbols);

    struct sinsp_text text = {0};
    for (uint64_t address = 0; address < ADDRESSES_TRIED; address++) {
        append_frame_name(&text, jit_map_find(&map, address));
        if (symbols_find(&symbols, address))
            append_symbol(&text, symbols_find(&symbols, address));
    }
    sinsp_text_free(&text);
    symbols_free(&symbols);
    elf_file_close(&file);
    jit_map_free(&map);
    return 0;
}
