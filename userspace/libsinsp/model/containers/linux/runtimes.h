/* Where each runtime keeps what it knows of a container. */
#ifndef SINSP_MODEL_CONTAINERS_LINUX_RUNTIMES_H
#define SINSP_MODEL_CONTAINERS_LINUX_RUNTIMES_H

#include "description.h"
#include "disk.h"

enum finding {
    FINDING_NONE, /* the description has not been touched */
    FINDING_PART, /* the runtime may yet write more */
    FINDING_WHOLE,
};

/* `id` is safe to put in a path. */
enum finding docker_describe(const struct disk *disk, const char *id, cJSON *description);
/* Podman and CRI-O, which share a storage library. */
enum finding podman_describe(const struct disk *disk, const char *id, cJSON *description);
/* For these two the id may be NAMESPACE/NAME. */
enum finding containerd_describe(const struct disk *disk, const char *id, cJSON *description);
bool containerd_has_task(const struct disk *disk, const char *id);

#endif
