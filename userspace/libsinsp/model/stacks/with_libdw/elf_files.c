#include "elf_files.h"

#include "ground/bytes.h"
#include "model/containers/linux/disk.h"

#include <elfutils/libdwelf.h>
#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

#define DEBUG_FOLDER "/usr/lib/debug"
#define GO_TABLE ".gopclntab"
#define NO_FILE ((struct elf_file){.fd = -1})
#define BUILD_ID_LIMIT 64
#define SECTION_LIMIT 4096
#define TABLES_LIMIT (2 * ELF_TABLE_LIMIT)
#define OLD_COMPRESSION_RATIO 8 /* a .zdebug section's header does not have its size */

static struct scap_bytes name_of(Elf *elf, const Elf64_Shdr *section)
{
    size_t names;
    return bytes_of(elf_getshdrstrndx(elf, &names) == 0 ? elf_strptr(elf, names, section->sh_name) : NULL);
}

/* Whether the section may be read whatever its size. Debug information is weighed by itself. */
static bool is_table(Elf *elf, const Elf64_Shdr *section)
{
    struct scap_bytes name = name_of(elf, section);
    if (section->sh_type == SHT_NOBITS || bytes_start_with(name, bytes_of(".debug_")) ||
        bytes_start_with(name, bytes_of(".zdebug_")))
        return false;
    return section->sh_type != SHT_PROGBITS || !(section->sh_flags & SHF_ALLOC) ||
           bytes_start_with(name, bytes_of(".eh_frame")) || bytes_start_with(name, bytes_of(".gnu_debug")) ||
           bytes_end_with(name, bytes_of(GO_TABLE));
}

/* A sparse file can claim tables of any size, and libelf would read them. False if they pass the limit. */
static bool weigh_tables(struct elf_file *file, size_t names_index)
{
    const Elf64_Shdr *names = elf64_getshdr(elf_getscn(file->elf, names_index));
    if (!names || names->sh_size > ELF_TABLE_LIMIT || names->sh_flags & SHF_COMPRESSED)
        return false;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        if (!header || !is_table(file->elf, header))
            continue;
        if (header->sh_size > TABLES_LIMIT - file->table_bytes || header->sh_flags & SHF_COMPRESSED)
            return false;
        file->table_bytes += header->sh_size;
    }
    return true;
}

struct elf_file elf_file_open(int fd)
{
    Elf64_Ehdr header;
    struct elf_file file = {NULL, fd, 0};
    if (fd >= 0 && pread(fd, &header, sizeof header, 0) == sizeof header &&
        header.e_machine == ELF_OWN_MACHINE && header.e_shnum && header.e_shnum <= SECTION_LIMIT)
        file.elf = elf_begin(fd, ELF_C_READ, NULL);
    if (file.elf && elf64_getehdr(file.elf) && weigh_tables(&file, header.e_shstrndx))
        return file;
    elf_end(file.elf);
    if (fd >= 0)
        close(fd);
    return NO_FILE;
}

void elf_file_finish_reading(struct elf_file *file)
{
    if (!file->elf || file->fd < 0)
        return;
    elf_cntl(file->elf, ELF_C_FDDONE);
    close(file->fd);
    file->fd = -1;
}

void elf_file_close(struct elf_file *file)
{
    elf_file_finish_reading(file);
    elf_end(file->elf);
    file->elf = NULL;
}

size_t elf_file_table_size(const struct elf_file *file, const char *prefix)
{
    size_t total = 0;
    for (Elf_Scn *section = NULL; total <= ELF_TABLE_LIMIT && (section = elf_nextscn(file->elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        if (!header || header->sh_type == SHT_NOBITS ||
            !bytes_start_with(name_of(file->elf, header), bytes_of(prefix)))
            continue;
        const Elf64_Chdr *packed = header->sh_size <= ELF_TABLE_LIMIT ? elf64_getchdr(section) : NULL;
        uint64_t size = packed ? packed->ch_size : header->sh_size;
        total += size > ELF_TABLE_LIMIT ? ELF_TABLE_LIMIT + 1
                                        : size * (prefix[1] == 'z' ? OLD_COMPRESSION_RATIO : 1);
    }
    return total;
}

static struct scap_bytes contents_of(Elf_Scn *section)
{
    const Elf_Data *data = elf_getdata(section, NULL);
    return data && data->d_buf ? (struct scap_bytes){data->d_buf, data->d_size} : NO_BYTES;
}

static struct scap_bytes text_at(struct scap_bytes texts, uint64_t offset)
{
    return offset < texts.size ? bytes_before(bytes_after(texts, offset), '\0') : NO_BYTES;
}

static void add_table(struct scap_bytes table, struct scap_bytes names, struct symbols *symbols)
{
    Elf64_Sym symbol;
    for (size_t at = 0; at + sizeof symbol <= table.size && symbols->names.size < ELF_TABLE_LIMIT;
         at += sizeof symbol) {
        memcpy(&symbol, table.data + at, sizeof symbol);
        if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF)
            symbols_add(symbols, symbol.st_value, symbol.st_size, text_at(names, symbol.st_name),
                        ELF64_ST_BIND(symbol.st_info) == STB_LOCAL);
    }
}

/* A stripped Go program still has its runtime's table of functions. This is its form since Go 1.18. */
static void add_go_table(struct scap_bytes table, uint64_t text_start, struct symbols *symbols)
{
    struct {
        uint32_t magic, sizes;
        uint64_t function_count, file_count, text_start, names, units, files, counters, functions;
    } header;
    struct {
        uint32_t start, description, end;
    } function;
    uint32_t name;
    if (table.size < sizeof header)
        return;
    memcpy(&header, table.data, sizeof header);
    if ((header.magic | 1) != 0xfffffff1 || header.functions > table.size || header.names > table.size)
        return;
    struct scap_bytes functions = bytes_after(table, header.functions);
    for (size_t at = 0; header.function_count-- && at + sizeof function <= functions.size &&
                        symbols->names.size < ELF_TABLE_LIMIT;
         at += 2 * sizeof(uint32_t)) {
        memcpy(&function, functions.data + at, sizeof function);
        if (function.description > functions.size - 2 * sizeof name)
            return;
        memcpy(&name, functions.data + function.description + sizeof name, sizeof name);
        symbols_add(symbols, (header.text_start ? header.text_start : text_start) + function.start,
                    function.end - function.start, text_at(table, header.names + name), false);
    }
}

void elf_file_add_symbols(const struct elf_file *file, struct symbols *symbols)
{
    uint64_t text_start = 0;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        if (!header)
            continue;
        struct scap_bytes name = name_of(file->elf, header);
        Elf_Scn *linked = elf_getscn(file->elf, header->sh_link);
        if ((header->sh_type == SHT_SYMTAB || header->sh_type == SHT_DYNSYM) && elf64_getshdr(linked) &&
            elf64_getshdr(linked)->sh_type == SHT_STRTAB)
            add_table(contents_of(section), contents_of(linked), symbols);
        else if (bytes_equal(name, bytes_of(".text")))
            text_start = header->sh_addr;
        else if (bytes_end_with(name, bytes_of(GO_TABLE)) && is_table(file->elf, header))
            add_go_table(contents_of(section), text_start, symbols);
    }
}

static struct scap_bytes build_id_of(Elf *elf)
{
    const void *id;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &id);
    return size > 0 ? (struct scap_bytes){id, (size_t)size} : NO_BYTES;
}

static bool has_checksum(int fd, off_t size, uint32_t checksum)
{
    uint8_t piece[16384];
    uLong sum = crc32(0, NULL, 0);
    ssize_t got;
    for (off_t at = 0; at < size && (got = pread(fd, piece, sizeof piece, at)) > 0; at += got)
        sum = crc32(sum, piece, (uInt)got);
    return sum == checksum;
}

/* The file has to have the build id, or the checksum if there is no id. */
static struct elf_file find_at(const char *path, struct scap_bytes id, uint32_t checksum,
                               const struct roots *roots)
{
    for (size_t i = 0; i < roots->count; i++) {
        struct stat status;
        struct elf_file file = elf_file_open(open_in_root(roots->tids[i], path, &status));
        if (file.elf && (id.size ? bytes_equal(id, build_id_of(file.elf))
                                 : (size_t)status.st_size <= ELF_TABLE_LIMIT &&
                                       has_checksum(file.fd, status.st_size, checksum)))
            return file;
        elf_file_close(&file);
    }
    return NO_FILE;
}

struct elf_file find_by_build_id(struct scap_bytes id, const char *path, const struct roots *roots)
{
    if (!id.size || id.size > BUILD_ID_LIMIT)
        return NO_FILE;
    char digits[2 * BUILD_ID_LIMIT + 1];
    for (size_t i = 0; i < id.size; i++)
        snprintf(digits + 2 * i, 3, "%02x", (unsigned char)id.data[i]);
    struct elf_file file =
        find_at(disk_path(DEBUG_FOLDER "/.build-id/%.2s/%s.debug", digits, digits + 2).text, id, 0, roots);
    return file.elf || !path ? file : find_at(path, id, 0, roots);
}

struct elf_file find_debug_file(const struct elf_file *binary, const char *path, const struct roots *roots)
{
    static const struct {
        const char *before, *after;
    } folders[] = {{"", ""}, {"", "/.debug"}, {DEBUG_FOLDER, ""}}; /* around the binary's own */
    struct scap_bytes id = build_id_of(binary->elf);
    struct elf_file file = find_by_build_id(id, NULL, roots);
    GElf_Word checksum;
    const char *link = dwelf_elf_gnu_debuglink(binary->elf, &checksum), *slash = strrchr(path, '/');
    for (size_t i = 0; !file.elf && link && slash && i < sizeof folders / sizeof *folders; i++) {
        struct disk_path place =
            disk_path("%s%.*s%s/%s", folders[i].before, (int)(slash - path), path, folders[i].after, link);
        if (strcmp(place.text, path) != 0)
            file = find_at(place.text, id, checksum, roots);
    }
    return file;
}
