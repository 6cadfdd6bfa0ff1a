/* Reads the runtimes' files with care: a rootless runtime's belong to a user, and we are root. */
#ifndef SINSP_MODEL_CONTAINERS_LINUX_DISK_H
#define SINSP_MODEL_CONTAINERS_LINUX_DISK_H

#include <scap/base.h>

#include <cjson/cJSON.h>
#include <limits.h>
#include <sys/types.h>

/* A bigger file counts as missing. */
#define DISK_FILE_LIMIT ((size_t)32 << 20)

/* Whose files to read: the machine's, or those of one user. */
struct disk {
    const char *root;
    const char *home; /* NULL for the machine's */
    uid_t owner;      /* with a home, a file that anyone else owns counts as missing */
};

struct disk_path {
    char text[PATH_MAX];
};

/* Empty, and so not found, if it is too long. */
struct disk_path disk_path(const char *format, ...) SCAP_PRINTF(1, 2);

/* A regular file, or -1. Never blocks on a pipe or opens a device. */
int disk_open(const struct disk *disk, const char *path);
/* NULL if it is missing or is no JSON, as it may not be while it is written. */
cJSON *disk_json(const struct disk *disk, const char *path);
/* The first `key = "value"` of a TOML file; empty if there is none. */
struct disk_path disk_toml_value(const struct disk *disk, const char *path, const char *key);
/* The folder in `parent` under which `rest` is a file; empty if there is none. */
struct disk_path disk_folder_with(const struct disk *disk, const char *parent, const char *rest);
/* From the local password file; empty if the user is not in it. */
struct disk_path disk_home_of(const struct disk *disk, uid_t user);

#endif
