#include "listing.h"

#include "model/state/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define RANGE_LIMIT 340 /* Linux's, for the lines of a uid_map */
#define TEXT_LIMIT 4096 /* of an entry's name, home and shell together */

/* From the ids of a user namespace to those of the initial one. */
struct id_ranges {
    size_t count;
    struct id_range {
        uint64_t inner, outer, length;
    } ranges[RANGE_LIMIT];
};

static bool read_ranges(int64_t pid, enum account_kind kind, struct id_ranges *map)
{
    char text[64];
    *map = (struct id_ranges){!pid, {{0, 0, SCAP_NO_ID}}};
    snprintf(text, sizeof text, "/proc/%" PRId64 "/%cid_map", pid, kind == ACCOUNT_USERS ? 'u' : 'g');
    FILE *file = pid ? fopen(text, "re") : NULL;
    if (!file) {
        /* A kernel without user namespaces has no such file. */
        map->count = !pid || access("/proc/self/uid_map", F_OK) != 0;
        return map->count;
    }
    while (map->count < RANGE_LIMIT && fgets(text, sizeof text, file)) {
        struct id_range *range = &map->ranges[map->count++];
        char *rest;
        range->inner = strtoull(text, &rest, 10);
        range->outer = strtoull(rest, &rest, 10);
        range->length = strtoull(rest, &rest, 10);
    }
    fclose(file);
    return map->count;
}

static uint32_t outer_id(const struct id_ranges *map, uint64_t inner)
{
    for (const struct id_range *range = map->ranges; range < map->ranges + map->count; range++)
        if (inner - range->inner < range->length)
            return (uint32_t)(range->outer + inner - range->inner);
    return SCAP_NO_ID;
}

/* As in the C library, the first line with an id names it. Lines with + or - stand for a directory service.
 */
static bool add_entry(struct id_map *entries, struct scap_user entry)
{
    size_t size = entry.name.size + entry.home.size + entry.shell.size;
    if (entry.uid == SCAP_NO_ID || !entry.name.size || strchr("+-", entry.name.data[0]) ||
        size > TEXT_LIMIT || id_map_get(entries, entry.uid))
        return true;
    struct scap_user *copy = malloc(sizeof *copy + size + 3);
    if (!copy || !id_map_put(entries, entry.uid, copy)) {
        free(copy);
        return false;
    }
    char *room = (char *)(copy + 1);
    *copy = entry;
    copy->name = store_text(&room, entry.name);
    copy->home = store_text(&room, entry.home);
    copy->shell = store_text(&room, entry.shell);
    return true;
}

static bool next_entry(FILE *file, enum account_kind kind, char *room, size_t size, struct scap_user *entry)
{
    struct passwd user, *found_user;
    struct group group, *found_group;
    if (kind == ACCOUNT_GROUPS) {
        if (fgetgrent_r(file, &group, room, size, &found_group) != 0)
            return false;
        *entry = (struct scap_user){group.gr_gid, group.gr_gid, bytes_of(group.gr_name), NO_BYTES, NO_BYTES};
        return true;
    }
    if (fgetpwent_r(file, &user, room, size, &found_user) != 0)
        return false;
    *entry = (struct scap_user){user.pw_uid, user.pw_gid, bytes_of(user.pw_name), bytes_of(user.pw_dir),
                                bytes_before(bytes_of(user.pw_shell), '\r')};
    return true;
}

static bool parse(char *text, size_t size, int64_t pid, enum account_kind kind, struct id_map *entries)
{
    /* A group's line may be the whole file, with a pointer for each member of two bytes. */
    size_t room_size = (1 + sizeof(char *) / 2) * size + TEXT_LIMIT;
    char *room = malloc(room_size);
    FILE *file = fmemopen(text, size, "r");
    struct id_ranges map;
    bool is_whole = room && file && read_ranges(pid, kind, &map);
    struct scap_user entry;
    while (is_whole && (!pid || entries->count < ACCOUNT_ENTRY_LIMIT) &&
           next_entry(file, kind, room, room_size, &entry)) {
        entry.uid = outer_id(&map, entry.uid);
        entry.gid = kind == ACCOUNT_GROUPS ? entry.uid : entry.gid;
        is_whole = add_entry(entries, entry);
    }
    if (file)
        fclose(file);
    free(room);
    return is_whole;
}

/* No more than the size is read, since some files of /proc are regular and never end. */
static bool read_entries(int place, size_t size, int64_t pid, enum account_kind kind, struct id_map *entries)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", place);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    char *text = malloc(size);
    bool is_whole = text && read(fd, text, size) == (ssize_t)size && parse(text, size, pid, kind, entries);
    free(text);
    close(fd);
    return is_whole;
}

/* Links are followed as the process would follow them, and never out of its root. O_PATH opens nothing. */
static int find_file(int root, enum account_kind kind)
{
    struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    return (int)syscall(SYS_openat2, root, kind == ACCOUNT_USERS ? "etc/passwd" : "etc/group", &how,
                        sizeof how);
}

void account_listing_read(int root, int64_t pid, enum account_kind kind, struct account_listing *listing)
{
    struct stat status = {0};
    int place = find_file(root, kind);
    bool is_known =
        place < 0 ? errno == ENOENT || errno == ENOTDIR || errno == ELOOP : !fstat(place, &status);
    struct account_stamp stamp = {status.st_dev, status.st_ino, (uint64_t)status.st_size,
                                  (uint64_t)status.st_ctim.tv_sec * SCAP_NS_PER_SECOND +
                                      (uint64_t)status.st_ctim.tv_nsec};
    if (is_known && memcmp(&stamp, &listing->stamp, sizeof stamp) != 0) {
        bool has_entries =
            S_ISREG(status.st_mode) && stamp.size && (!pid || stamp.size <= ACCOUNT_FILE_LIMIT);
        listing->is_new = !has_entries || read_entries(place, stamp.size, pid, kind, &listing->entries);
        listing->stamp = stamp;
    }
    if (place >= 0)
        close(place);
}

void account_listing_free(struct account_listing *listing)
{
    const struct id_entry *entry;
    for (size_t cursor = 0; (entry = id_map_next(&listing->entries, &cursor));)
        free(entry->value);
    id_map_free(&listing->entries);
}
