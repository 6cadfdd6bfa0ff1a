#include "jit_map.h"

#include "ground/bytes.h"
#include "ground/text/append.h"
#include "model/containers/linux/disk.h"
#include "roots.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#define BLOCK_BITS 14
#define FUNCTION_SIZE_LIMIT (4U << 20)
#define PIECE_SIZE (64U << 10) /* also the longest line */
#define TAIL_SIZE 128

struct link {
    uint64_t start;
    uint32_t size, name_at;
    uint32_t older; /* its index plus one, as the map of blocks has it too; or 0 */
};

size_t jit_map_bytes(const struct jit_map *map)
{
    return map->text.size + map->links.size + id_map_bytes(&map->blocks);
}

void jit_map_free(struct jit_map *map)
{
    sinsp_text_free(&map->text);
    sinsp_text_free(&map->links);
    id_map_free(&map->blocks);
}

/* START SIZE NAME, where the newline has been replaced by a NUL. */
static void add_line(struct jit_map *map, const char *line, size_t room)
{
    char *rest;
    uint64_t start = strtoull(line, &rest, 16), size = strtoull(rest, &rest, 16);
    if (*rest != ' ' || !size || size > FUNCTION_SIZE_LIMIT || start > INT64_MAX)
        return;
    for (int64_t block = (int64_t)(start >> BLOCK_BITS);
         block <= (int64_t)((start + size - 1) >> BLOCK_BITS) && jit_map_bytes(map) < room; block++) {
        struct link link = {start, (uint32_t)size, (uint32_t)(rest + 1 - map->text.data),
                            (uint32_t)(uintptr_t)id_map_get(&map->blocks, block)};
        text_bytes(&map->links, (const char *)&link, sizeof link);
        if (!map->links.failed)
            id_map_put(&map->blocks, block, (void *)(map->links.size / sizeof link));
    }
}

/* False once there is no further whole line. */
static bool read_piece(struct jit_map *map, int fd, size_t room)
{
    char *line = text_reserve(&map->text, PIECE_SIZE), *first = line;
    ssize_t size = line ? pread(fd, line, PIECE_SIZE, (off_t)map->text.size) : 0;
    for (char *end; size > 0 && (end = memchr(line, '\n', (size_t)(first + size - line))); line = end + 1) {
        *end = '\0';
        add_line(map, line, room);
        text_commit(&map->text, end + 1);
    }
    return line != first;
}

/* Most runtimes append, but Java writes the file anew. */
static bool continues(const struct jit_map *map, int fd)
{
    char tail[TAIL_SIZE];
    size_t size = map->text.size < sizeof tail ? map->text.size : sizeof tail, at = map->text.size - size;
    if (pread(fd, tail, size, (off_t)at) != (ssize_t)size)
        return false;
    for (size_t i = 0; i < size; i++)
        if ((tail[i] == '\n' ? '\0' : tail[i]) != map->text.data[at + i])
            return false;
    return true;
}

void jit_map_read(struct jit_map *map, int fd, size_t file_size, size_t room)
{
    if (!continues(map, fd))
        jit_map_free(map);
    while (map->text.size < file_size && jit_map_bytes(map) < room && read_piece(map, fd, room))
        continue;
}

/* Anybody can write to /tmp, and an earlier process may have had the same pid. */
static bool is_own_file(const struct stat *status, const struct sinsp_thread *thread)
{
    uint64_t started = thread->process->start_time / SCAP_NS_PER_SECOND;
    return (status->st_uid == thread->uid || status->st_uid == 0) &&
           (uint64_t)status->st_mtime + 1 >= started;
}

void jit_map_update(struct jit_map *map, const struct sinsp_thread *thread, size_t room)
{
    const struct sinsp_process *process = thread->process;
    int64_t own_pid = process->vpid > 0 ? process->vpid : process->pid;
    struct disk_path path = disk_path("/tmp/perf-%" PRId64 ".map", own_pid);
    struct stat status;
    int fd = open_in_root(proc_id_of(thread), path.text, &status);
    if (fd < 0 && own_pid == process->pid)
        fd = open_in_root(ROOT_OF_HOST, path.text, &status);
    if (fd < 0)
        return;
    if (is_own_file(&status, thread))
        jit_map_read(map, fd, (size_t)status.st_size, room);
    close(fd);
}

struct scap_bytes jit_map_find(const struct jit_map *map, uint64_t address)
{
    const struct link *links = (const void *)map->links.data;
    for (size_t next = (uintptr_t)id_map_get(&map->blocks, (int64_t)(address >> BLOCK_BITS)); next;
         next = links[next - 1].older)
        if (address - links[next - 1].start < links[next - 1].size)
            return bytes_before(bytes_of(map->text.data + links[next - 1].name_at), '\r');
    return NO_BYTES;
}
