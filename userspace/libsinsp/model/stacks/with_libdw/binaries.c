#include "binaries.h"

#include "elf_files.h"
#include "model/containers/linux/disk.h"
#include "model/stacks/frames.h"
#include "source_lines.h"

#include <elfutils/libdwelf.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#define CACHE_LIMIT ((size_t)512 << 20)
/* Past this no more debug information is read, so that the cache does not fill and empty again and again. */
#define DEBUG_LIMIT ((size_t)256 << 20)
#define BINARY_OVERHEAD (64U << 10)
#define SITE_OVERHEAD 512
#define SEGMENT_LIMIT 4

struct stamp {
    uint64_t device, inode, size, seconds, nanoseconds;
};

struct binary {
    struct stamp stamp;
    struct binary_layout layout;
    Elf64_Phdr code[SEGMENT_LIMIT];
    size_t code_count;

    struct elf_file file, debug_file, shared_debug_file;
    Dwarf *dwarf, *shared_dwarf; /* dwz moves what a package's files have in common into the second */
    Dwarf_CFI *eh_frame;
    struct symbols symbols;
    struct id_map sites; /* by twice the address, plus one for a return address */
    char path[];
};

static void binary_free(struct binary *binary)
{
    const struct id_entry *entry;
    for (size_t cursor = 0; (entry = id_map_next(&binary->sites, &cursor));) {
        free(((struct site *)entry->value)->rules);
        free(entry->value);
    }
    id_map_free(&binary->sites);
    symbols_free(&binary->symbols);
    dwarf_cfi_end(binary->eh_frame);
    dwarf_end(binary->dwarf);
    dwarf_end(binary->shared_dwarf);
    elf_file_close(&binary->file);
    elf_file_close(&binary->debug_file);
    elf_file_close(&binary->shared_debug_file);
    free(binary->layout.loader);
    free(binary);
}

static void read_layout(struct binary *binary)
{
    struct binary_layout *layout = &binary->layout;
    *layout = (struct binary_layout){elf64_getehdr(binary->file.elf)->e_entry, UINT64_MAX, 0, NULL};
    GElf_Phdr segment;
    for (int i = 0; i < UINT8_MAX && gelf_getphdr(binary->file.elf, i, &segment); i++) {
        if (segment.p_type == PT_INTERP && !layout->loader) {
            char path[PATH_MAX];
            ssize_t size = pread(binary->file.fd, path, sizeof path, (off_t)segment.p_offset);
            layout->loader = size > 0 ? strndup(path, (size_t)size) : NULL;
        }
        if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X) || binary->code_count == SEGMENT_LIMIT)
            continue;
        binary->code[binary->code_count++] = segment;
        if (segment.p_vaddr < layout->code_start)
            layout->code_start = segment.p_vaddr;
        layout->code_end = segment.p_vaddr + segment.p_filesz;
    }
}

static Dwarf *read_dwarf(struct binaries *binaries, const struct elf_file *file)
{
    if (!file->elf)
        return NULL;
    size_t size = elf_file_table_size(file, ".debug_") + elf_file_table_size(file, ".zdebug_");
    if (!size || size > ELF_TABLE_LIMIT || binaries->bytes + size > DEBUG_LIMIT)
        return NULL;
    binaries->bytes += size;
    return dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
}

static void read_debug_information(struct binaries *binaries, struct binary *binary,
                                   const struct roots *roots)
{
    binary->dwarf = read_dwarf(binaries, binary->debug_file.elf ? &binary->debug_file : &binary->file);
    const char *path;
    const void *id;
    ssize_t id_size = binary->dwarf ? dwelf_dwarf_gnu_debugaltlink(binary->dwarf, &path, &id) : 0;
    if (id_size <= 0)
        return;
    binary->shared_debug_file = find_by_build_id((struct scap_bytes){id, (size_t)id_size}, path, roots);
    binary->shared_dwarf = read_dwarf(binaries, &binary->shared_debug_file);
    if (binary->shared_dwarf && dwelf_dwarf_gnu_debugaltlink(binary->shared_dwarf, &path, &id) == 0) {
        dwarf_setalt(binary->dwarf, binary->shared_dwarf);
        return;
    }
    /* Or libdw would open whatever path the file names. */
    dwarf_end(binary->dwarf);
    binary->dwarf = NULL;
}

static struct binary *binary_new(struct binaries *binaries, int fd, const char *path,
                                 const struct roots *roots)
{
    elf_version(EV_CURRENT);
    struct elf_file file = elf_file_open(fd);
    struct binary *binary = file.elf ? calloc(1, sizeof *binary + strlen(path) + 1) : NULL;
    if (!binary) {
        elf_file_close(&file);
        return NULL;
    }
    memcpy(binary->path, path, strlen(path));
    binary->file = file;
    binary->debug_file = find_debug_file(&file, path, roots);
    read_layout(binary);
    if (elf_file_table_size(&file, ".eh_frame")) /* or libdw would look for one by reading the whole file */
        binary->eh_frame = dwarf_getcfi_elf(file.elf);
    elf_file_add_symbols(&file, &binary->symbols);
    elf_file_add_symbols(&binary->debug_file, &binary->symbols);
    symbols_sort(&binary->symbols);
    read_debug_information(binaries, binary, roots);
    elf_file_finish_reading(&binary->file);
    elf_file_finish_reading(&binary->debug_file);
    elf_file_finish_reading(&binary->shared_debug_file);
    binaries->bytes += BINARY_OVERHEAD + file.table_bytes + binary->debug_file.table_bytes +
                       binary->symbols.entries.size + binary->symbols.names.size;
    return binary;
}

static struct scap_bytes key_of(const struct stamp *stamp)
{
    return (struct scap_bytes){(const char *)stamp, sizeof *stamp};
}

struct binary *binaries_load(struct binaries *binaries, int fd, const struct stat *status, const char *path,
                             const struct roots *roots)
{
    if (fd < 0)
        return NULL;
    struct stamp stamp = {status->st_dev, status->st_ino, (uint64_t)status->st_size,
                          (uint64_t)status->st_ctim.tv_sec, (uint64_t)status->st_ctim.tv_nsec};
    struct binary *binary = text_map_get(&binaries->by_stamp, key_of(&stamp));
    if (binary) {
        close(fd);
        return binary;
    }
    if (!(binary = binary_new(binaries, fd, path, roots)))
        return NULL;
    binary->stamp = stamp;
    if (text_map_put(&binaries->by_stamp, key_of(&binary->stamp), binary))
        return binary;
    binary_free(binary);
    return NULL;
}

struct binary *binaries_recall(const struct binaries *binaries, const char *path, uint64_t inode)
{
    struct binary *newest = NULL;
    const struct text_entry *entry;
    for (size_t cursor = 0; (entry = text_map_next(&binaries->by_stamp, &cursor));) {
        struct binary *binary = entry->value;
        if (is_same_inode(binary->stamp.inode, inode) && strcmp(binary->path, path) == 0 &&
            (!newest || binary->stamp.seconds > newest->stamp.seconds))
            newest = binary;
    }
    return newest;
}

struct binary *binaries_vdso(struct binaries *binaries, const struct roots *roots)
{
    const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    if (binaries->vdso || !image)
        return binaries->vdso;
    int fd = memfd_create("vdso", MFD_CLOEXEC);
    if (fd >= 0 && write(fd, image, image->e_shoff + (size_t)image->e_shnum * image->e_shentsize) < 0) {
        close(fd);
        return NULL;
    }
    return binaries->vdso = binary_new(binaries, fd, "[vdso]", roots);
}

void binaries_free(struct binaries *binaries)
{
    const struct text_entry *entry;
    for (size_t cursor = 0; (entry = text_map_next(&binaries->by_stamp, &cursor));)
        binary_free(entry->value);
    text_map_free(&binaries->by_stamp);
    if (binaries->vdso)
        binary_free(binaries->vdso);
    *binaries = (struct binaries){.generation = binaries->generation + 1};
}

void binaries_trim(struct binaries *binaries)
{
    if (binaries->bytes > CACHE_LIMIT)
        binaries_free(binaries);
}

const struct binary_layout *binary_layout(const struct binary *binary)
{
    return &binary->layout;
}

bool binary_address_at(const struct binary *binary, uint64_t offset, uint64_t *address)
{
    for (const Elf64_Phdr *code = binary->code; code < binary->code + binary->code_count; code++) {
        /* A return address may be the segment's end. */
        if (offset - code->p_offset <= code->p_filesz) {
            *address = offset - code->p_offset + code->p_vaddr;
            return true;
        }
    }
    return false;
}

static Dwarf_Frame *rules_at(const struct binary *binary, uint64_t address)
{
    Dwarf_Frame *rules;
    if (dwarf_cfi_addrframe(binary->eh_frame, address, &rules) == 0 ||
        dwarf_cfi_addrframe(dwarf_getcfi(binary->dwarf), address, &rules) == 0)
        return rules;
    return NULL;
}

static struct site *site_new(const struct binary *binary, uint64_t address, bool is_return)
{
    uint64_t inside = address - is_return;
    Dwarf_Frame *rules = rules_at(binary, inside);
    bool is_signal_frame = false;
    dwarf_frame_info(rules, NULL, NULL, &is_signal_frame);

    struct sinsp_text frames = {0};
    append_frames_at(&frames, is_signal_frame ? NULL : binary->dwarf, inside,
                     is_signal_frame ? FRAME_SIGNAL : symbols_find(&binary->symbols, inside),
                     disk_path("%.256s+0x%" PRIx64, binary->path, address).text);
    struct site *site = frames.failed ? NULL : malloc(sizeof *site + frames.size);
    if (site) {
        *site = (struct site){rules, is_signal_frame, frames.size};
        memcpy(site->frames, frames.data, frames.size);
    } else {
        free(rules);
    }
    sinsp_text_free(&frames);
    return site;
}

const struct site *binary_site(struct binaries *binaries, struct binary *binary, uint64_t address,
                               bool is_return)
{
    int64_t key = (int64_t)(address << 1 | is_return);
    struct site *site = id_map_get(&binary->sites, key);
    if (site)
        return site;
    if ((!id_map_has_room(&binary->sites) && !id_map_grow(&binary->sites)) ||
        !(site = site_new(binary, address, is_return)))
        return NULL;
    id_map_swap(&binary->sites, key, site);
    binaries->bytes += SITE_OVERHEAD + site->size;
    return site;
}
