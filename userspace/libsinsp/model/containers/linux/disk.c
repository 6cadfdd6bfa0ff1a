#include "disk.h"

#include <scap/scap.h>

#include <dirent.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct disk_path disk_path(const char *format, ...)
{
    struct disk_path path;
    va_list values;
    va_start(values, format);
    int length = vsnprintf(path.text, sizeof path.text, format, values);
    va_end(values);
    if (length < 0 || (size_t)length >= sizeof path.text)
        path.text[0] = '\0';
    return path;
}

int disk_open(const struct disk *disk, const char *path)
{
    /* O_PATH finds out what the file is without opening it. */
    int place = path[0] == '/' ? scap_open_in_root(disk->root, path, O_PATH) : -1;
    if (place < 0)
        return -1;
    struct stat status;
    int fd = -1;
    if (fstat(place, &status) == 0 && S_ISREG(status.st_mode) &&
        (!disk->home || status.st_uid == disk->owner))
        fd = open(disk_path("/proc/self/fd/%d", place).text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    close(place);
    return fd;
}

/* NUL-terminated, for the caller to free; or NULL. */
static char *read_text(const struct disk *disk, const char *path)
{
    int fd = disk_open(disk, path);
    if (fd < 0)
        return NULL;
    struct stat status;
    char *text = NULL;
    if (fstat(fd, &status) == 0 && (uint64_t)status.st_size <= DISK_FILE_LIMIT)
        text = malloc((size_t)status.st_size + 1);
    if (text) {
        ssize_t size = read(fd, text, (size_t)status.st_size);
        text[size > 0 ? size : 0] = '\0';
    }
    close(fd);
    return text;
}

cJSON *disk_json(const struct disk *disk, const char *path)
{
    char *text = read_text(disk, path);
    cJSON *json = text ? cJSON_Parse(text) : NULL;
    free(text);
    return json;
}

struct disk_path disk_toml_value(const struct disk *disk, const char *path, const char *key)
{
    struct disk_path value = {""};
    char *text = read_text(disk, path);
    for (char *rest = text, *line; !value.text[0] && (line = strsep(&rest, "\n"));) {
        line += strspn(line, " \t");
        if (strncmp(line, key, strlen(key)) != 0)
            continue;
        line += strlen(key);
        line += strspn(line, " \t");
        if (*line++ != '=')
            continue;
        line += strspn(line, " \t");
        if (*line == '"' || *line == '\'')
            value = disk_path("%.*s", (int)strcspn(line + 1, "\"'"), line + 1);
    }
    free(text);
    return value;
}

struct disk_path disk_folder_with(const struct disk *disk, const char *parent, const char *rest)
{
    struct disk_path found = {""};
    int folder = parent[0] == '/' ? scap_open_in_root(disk->root, parent, O_RDONLY | O_DIRECTORY) : -1;
    DIR *listing = folder < 0 ? NULL : fdopendir(folder);
    if (!listing) {
        if (folder >= 0)
            close(folder);
        return found;
    }
    for (const struct dirent *entry; !found.text[0] && (entry = readdir(listing));) {
        int fd = entry->d_name[0] == '.'
                     ? -1
                     : disk_open(disk, disk_path("%s/%s/%s", parent, entry->d_name, rest).text);
        if (fd >= 0) {
            close(fd);
            found = disk_path("%s/%s", parent, entry->d_name);
        }
    }
    closedir(listing);
    return found;
}

struct disk_path disk_home_of(const struct disk *disk, uid_t user)
{
    struct disk_path home = {""};
    char *text = read_text(disk, "/etc/passwd");
    FILE *file = text ? fmemopen(text, strlen(text), "r") : NULL;
    struct passwd entry, *result;
    char texts[PATH_MAX];
    while (file && !home.text[0] && fgetpwent_r(file, &entry, texts, sizeof texts, &result) == 0)
        if (entry.pw_uid == user)
            home = disk_path("%s", entry.pw_dir);
    if (file)
        fclose(file);
    free(text);
    return home;
}
