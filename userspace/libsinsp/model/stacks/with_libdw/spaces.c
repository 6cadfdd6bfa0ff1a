#include "spaces.h"

#include "ground/bytes.h"
#include "model/containers/linux/disk.h"

#include <scap/schema.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MAPPING_LIMIT 500000
#define MAPPINGS_OF_ONE_LIMIT 8192
#define JIT_LIMIT ((size_t)128 << 20)
#define FIRST_SWEEP 1024
#define GENERATION_LIMIT 16
#define REREAD_NS SCAP_NS_PER_SECOND
#define UNKNOWN_OFFSET UINT64_MAX /* the mapping starts at its binary's first code */
#define STARTCODE_FIELD 26        /* of /proc/PID/stat */
#define DELETED " (deleted)"

struct mapping {
    struct mapping *next;
    uint64_t start, end, offset, inode;
    uint64_t time; /* 0 if /proc gave it */
    struct binary *binary;
    uint64_t binary_generation; /* that of the cache, plus one, when the file was looked for */
    char path[];
};

struct space {
    struct image image;
    struct mapping *mappings;
    size_t count;
    uint64_t entry;     /* the loader's first instruction, until the loader has its mapping */
    uint64_t next_read; /* of /proc */
    struct jit_map jit;
};

static void remove_overlapping(struct spaces *spaces, struct space *space, uint64_t start, uint64_t end)
{
    for (struct mapping **link = &space->mappings, *mapping; (mapping = *link);) {
        if (mapping->start >= end || mapping->end <= start) {
            link = &mapping->next;
            continue;
        }
        *link = mapping->next;
        free(mapping);
        space->count--;
        spaces->mapping_count--;
    }
}

static void add_mapping(struct spaces *spaces, struct space *space, const struct mapping *facts,
                        struct scap_bytes path)
{
    if (facts->start >= facts->end || space->count == MAPPINGS_OF_ONE_LIMIT)
        return;
    struct mapping *mapping = calloc(1, sizeof *mapping + path.size + 1);
    if (!mapping)
        return;
    *mapping = *facts;
    if (path.size)
        memcpy(mapping->path, path.data, path.size);
    mapping->next = space->mappings;
    space->mappings = mapping;
    space->count++;
    spaces->mapping_count++;
}

static void forget_process(struct spaces *spaces, int64_t pid)
{
    struct space *space = id_map_remove(&spaces->by_pid, pid);
    if (!space)
        return;
    remove_overlapping(spaces, space, 0, UINT64_MAX);
    spaces->jit_bytes -= jit_map_bytes(&space->jit);
    jit_map_free(&space->jit);
    free(space);
}

/* Forgets the processes that are not in the tables, which with NULL is all. */
static void sweep(struct spaces *spaces, const struct tables *tables)
{
    const struct id_entry *entry;
    for (size_t cursor = 0; (entry = id_map_next(&spaces->by_pid, &cursor));) {
        if (!tables || !tables_thread(tables, entry->key)) {
            forget_process(spaces, entry->key);
            cursor--; /* a removal may move a later entry into this place */
        }
    }
    spaces->sweep_at = 2 * (size_t)spaces->by_pid.count + FIRST_SWEEP;
}

static struct space *space_with(const struct spaces *spaces, int64_t pid, const struct image *image)
{
    struct space *space = id_map_get(&spaces->by_pid, pid);
    return space && memcmp(&space->image, image, sizeof *image) == 0 ? space : NULL;
}

/* Makes it if the process has none, or has one from before an exec. NULL if memory ran out. */
static struct space *space_of(struct spaces *spaces, const struct tables *tables, int64_t pid,
                              const struct image *image)
{
    if (spaces->mapping_count > MAPPING_LIMIT)
        sweep(spaces, NULL);
    struct space *space = space_with(spaces, pid, image);
    if (space)
        return space;
    forget_process(spaces, pid);
    if (spaces->by_pid.count >= spaces->sweep_at)
        sweep(spaces, tables);
    if (!(space = calloc(1, sizeof *space)) || !id_map_put(&spaces->by_pid, pid, space)) {
        free(space);
        return NULL;
    }
    space->image = *image;
    return space;
}

/* False for a kernel thread, and for a process that has gone. */
static bool read_image(int64_t id, struct image *image)
{
    char line[1024];
    FILE *file = fopen(disk_path("/proc/%" PRId64 "/stat", id).text, "re");
    if (!file)
        return false;
    line[fread(line, 1, sizeof line - 1, file)] = '\0';
    fclose(file);
    char *at = strrchr(line, ')');
    for (int field = 2; at && field < STARTCODE_FIELD; field++)
        at = strchr(at + 1, ' ');
    if (!at)
        return false;
    image->start_code = strtoull(at, &at, 10);
    image->end_code = strtoull(at, &at, 10);
    image->start_stack = strtoull(at, &at, 10);
    return image->start_stack;
}

static bool still_runs(int64_t id, const struct image *image)
{
    struct image now;
    return read_image(id, &now) && memcmp(&now, image, sizeof now) == 0;
}

/* START-END PERMISSIONS OFFSET DEVICE INODE PATH */
static void add_line(struct spaces *spaces, struct space *space, char *at)
{
    struct mapping facts = {.start = strtoull(at, &at, 16)};
    facts.end = *at ? strtoull(at + 1, &at, 16) : 0;
    if (strlen(at) < sizeof " r-xp " || at[3] != 'x')
        return;
    facts.offset = strtoull(at + 5, &at, 16);
    if (!*at || !(at = strchr(at + 1, ' ')))
        return;
    facts.inode = strtoull(at, &at, 10);
    struct scap_bytes path = bytes_before(bytes_of(at + strspn(at, " ")), '\n');
    if (bytes_end_with(path, bytes_of(DELETED)))
        path.size -= strlen(DELETED);
    add_mapping(spaces, space, &facts,
                facts.inode || bytes_equal(path, bytes_of("[vdso]")) ? path : NO_BYTES);
}

/* Replaces the space's mappings, unless the process has gone or runs another program by now. */
static void read_mappings(struct spaces *spaces, struct space *space, int64_t id)
{
    FILE *file = fopen(disk_path("/proc/%" PRId64 "/maps", id).text, "re");
    if (!file)
        return;
    struct space read = {0};
    for (char line[PATH_MAX + 128]; fgets(line, sizeof line, file);)
        add_line(spaces, &read, line);
    fclose(file);
    bool is_true = read.count && still_runs(id, &space->image);
    remove_overlapping(spaces, is_true ? space : &read, 0, UINT64_MAX);
    if (is_true) {
        space->mappings = read.mappings;
        space->count = read.count;
        space->entry = 0;
    }
}

void spaces_read_all(struct spaces *spaces, const struct tables *tables)
{
    const struct id_entry *entry;
    for (size_t cursor = 0;
         spaces->mapping_count < MAPPING_LIMIT / 2 && (entry = id_map_next(&tables->threads, &cursor));) {
        const struct sinsp_thread *thread = entry->value;
        struct image image;
        struct space *space;
        if (thread == thread->process->leader && read_image(thread->tid, &image) &&
            (space = space_of(spaces, tables, thread->tid, &image)))
            read_mappings(spaces, space, thread->tid);
    }
}

static uint64_t number_in(const struct scap_event *event, unsigned index)
{
    int64_t value;
    return scap_event_integer(event, index, &value) ? (uint64_t)value : 0;
}

void spaces_note_mapping(struct spaces *spaces, const struct tables *tables, const struct scap_event *event)
{
    const struct sinsp_thread *thread = tables_thread(tables, event->tid);
    struct scap_bytes layout = scap_event_param(event, SCAP_MAPPING_ENTER_layout);
    struct image image;
    if (layout.size != sizeof image)
        return;
    memcpy(&image, layout.data, sizeof image);
    struct space *space = space_of(spaces, tables, thread ? thread->process->pid : event->tid, &image);
    if (!space)
        return;
    uint64_t entry = number_in(event, SCAP_MAPPING_ENTER_entry);
    struct mapping facts = {.start = number_in(event, SCAP_MAPPING_ENTER_addr),
                            .offset = entry ? UNKNOWN_OFFSET : number_in(event, SCAP_MAPPING_ENTER_offset),
                            .inode = number_in(event, SCAP_MAPPING_ENTER_ino),
                            .time = event->time};
    facts.end = facts.start + number_in(event, SCAP_MAPPING_ENTER_length);
    if (entry)
        space->entry = entry;
    remove_overlapping(spaces, space, facts.start, facts.end);
    add_mapping(spaces, space, &facts, bytes_before(scap_event_param(event, SCAP_MAPPING_ENTER_path), '\0'));
}

static struct mapping *mapping_at(const struct space *space, uint64_t address)
{
    struct mapping *mapping = space->mappings;
    while (mapping && (address < mapping->start || address >= mapping->end))
        mapping = mapping->next;
    return mapping;
}

/* Opens the mapping's file by its path, under the first root in which that leads to its inode. */
static int open_by_path(const struct mapping *mapping, const struct roots *roots, int64_t *root,
                        struct stat *status)
{
    for (size_t i = 0; i < roots->count; i++) {
        int fd = open_in_root(*root = roots->tids[i], mapping->path, status);
        if (fd >= 0 && is_same_inode(status->st_ino, mapping->inode))
            return fd;
        if (fd >= 0)
            close(fd);
    }
    return -1;
}

/* /proc also has a file that has been deleted or replaced, as by an upgrade, for as long as it is mapped. */
static int open_by_address(const struct subject *subject, const struct mapping *mapping, struct stat *status)
{
    uint64_t page = (uint64_t)getpagesize();
    int64_t id = proc_id_of(subject->thread);
    int fd =
        open_mapped_file(id, mapping->start / page * page, (mapping->end + page - 1) / page * page, status);
    if (fd < 0 || is_same_inode(status->st_ino, mapping->inode) ||
        (!mapping->time && still_runs(id, &subject->image)))
        return fd;
    close(fd);
    return -1;
}

static struct binary *load_binary(const struct subject *subject, const struct mapping *mapping)
{
    struct binaries *binaries = &subject->spaces->binaries;
    struct roots roots = roots_of(subject->tables, subject->thread);
    if (!mapping->inode) /* a 32-bit program has another vDSO than ours */
        return strcmp(mapping->path, "[vdso]") == 0 && mapping->start > UINT32_MAX
                   ? binaries_vdso(binaries, &roots)
                   : NULL;
    struct stat status;
    int64_t root;
    int fd = open_by_address(subject, mapping, &status);
    if (fd < 0)
        fd = open_by_path(mapping, &roots, &root, &status);
    return fd < 0 ? binaries_recall(binaries, mapping->path, mapping->inode)
                  : binaries_load(binaries, fd, &status, mapping->path, &roots);
}

static struct binary *binary_of(const struct subject *subject, struct mapping *mapping)
{
    uint64_t generation = subject->spaces->binaries.generation + 1;
    if (mapping->binary_generation != generation && mapping->path[0]) {
        mapping->binary_generation = generation;
        mapping->binary = load_binary(subject, mapping);
    }
    return mapping->binary;
}

/* The kernel maps the loader with no mmap. The program names it, and its entry point tells where it lies. */
static void add_loader(const struct subject *subject, struct space *space)
{
    uint64_t entry = space->entry;
    space->entry = 0;
    struct mapping *program = mapping_at(space, space->image.start_code);
    struct binary *binary = program && !mapping_at(space, entry) ? binary_of(subject, program) : NULL;
    const char *path = binary ? binary_layout(binary)->loader : NULL;
    struct roots roots = roots_of(subject->tables, subject->thread);
    struct stat status;
    int64_t root;
    int fd = path ? open_by_path(program, &roots, &root, &status) : -1;
    if (fd < 0)
        return;
    close(fd);
    fd = open_in_root(root, path, &status);
    if (!(binary = binaries_load(&subject->spaces->binaries, fd, &status, path, &roots)))
        return;
    const struct binary_layout *layout = binary_layout(binary);
    uint64_t base = entry - layout->entry;
    struct mapping facts = {.start = base + layout->code_start,
                            .end = base + layout->code_end,
                            .offset = UNKNOWN_OFFSET,
                            .inode = status.st_ino,
                            .time = program->time};
    if (base % (uint64_t)getpagesize() == 0)
        add_mapping(subject->spaces, space, &facts, bytes_of(path));
}

/* A child has what its parent had mapped by the time of the fork. */
static struct mapping *find_in_family(const struct subject *subject, uint64_t address)
{
    const struct sinsp_process *process = subject->thread->process;
    uint64_t until = UINT64_MAX;
    for (int generation = 0; process && generation < GENERATION_LIMIT; generation++) {
        struct space *space = space_with(subject->spaces, process->pid, &subject->image);
        if (space && space->entry && !mapping_at(space, address))
            add_loader(subject, space);
        struct mapping *mapping = space ? mapping_at(space, address) : NULL;
        if (mapping)
            return mapping->time <= until ? mapping : NULL;
        until = process->start_time;
        process = process->parent;
    }
    return NULL;
}

static struct space *own_space(const struct subject *subject)
{
    return space_of(subject->spaces, subject->tables, subject->thread->process->pid, &subject->image);
}

static struct mapping *find_in_proc(const struct subject *subject, uint64_t address)
{
    struct space *space = own_space(subject);
    if (!space || subject->time < space->next_read)
        return NULL;
    space->next_read = subject->time + REREAD_NS;
    read_mappings(subject->spaces, space, proc_id_of(subject->thread));
    return mapping_at(space, address);
}

struct code spaces_find_code(const struct subject *subject, uint64_t address)
{
    struct mapping *mapping = find_in_family(subject, address);
    if (!mapping && !(mapping = find_in_proc(subject, address)))
        return (struct code){0};
    struct code code = {true, binary_of(subject, mapping), address - mapping->start,
                        mapping->path[0] ? mapping->path : NULL};
    if (mapping->offset == UNKNOWN_OFFSET) {
        code.address += code.binary ? binary_layout(code.binary)->code_start : 0;
        return code;
    }
    code.address += mapping->offset;
    if (code.binary && !binary_address_at(code.binary, code.address, &code.address))
        code.binary = NULL;
    return code;
}

struct scap_bytes spaces_find_jit_name(struct subject *subject, uint64_t address)
{
    struct spaces *spaces = subject->spaces;
    struct space *space = own_space(subject);
    if (!space)
        return NO_BYTES;
    if (!subject->has_read_jit_map) {
        subject->has_read_jit_map = true;
        if (spaces->jit_bytes >= JIT_LIMIT)
            sweep(spaces, subject->tables);
        spaces->jit_bytes -= jit_map_bytes(&space->jit);
        jit_map_update(&space->jit, subject->thread,
                       spaces->jit_bytes < JIT_LIMIT ? JIT_LIMIT - spaces->jit_bytes : 0);
        spaces->jit_bytes += jit_map_bytes(&space->jit);
    }
    return jit_map_find(&space->jit, address);
}

void spaces_free(struct spaces *spaces)
{
    while (spaces->by_pid.count)
        sweep(spaces, NULL);
    id_map_free(&spaces->by_pid);
    binaries_free(&spaces->binaries);
}
