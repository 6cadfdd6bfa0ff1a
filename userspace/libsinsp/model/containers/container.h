/* Containers. The id comes from a thread's cgroups at once, and the rest from a container event, if ever. */
#ifndef SINSP_MODEL_CONTAINERS_CONTAINER_H
#define SINSP_MODEL_CONTAINERS_CONTAINER_H

#include "model/state/users.h"

/* The format's numbers. */
enum container_type {
    CONTAINER_DOCKER,
    CONTAINER_LXC,
    CONTAINER_LIBVIRT_LXC,
    CONTAINER_MESOS,
    CONTAINER_RKT,
    CONTAINER_CUSTOM,
    CONTAINER_CRI,
    CONTAINER_CONTAINERD,
    CONTAINER_CRIO,
    CONTAINER_BPM,
    CONTAINER_STATIC,
    CONTAINER_PODMAN,
    CONTAINER_UNKNOWN,
};

struct container_mount {
    struct scap_bytes source, destination, mode, propagation;
    bool writable;
};

struct container_label {
    struct scap_bytes key, value;
};

enum container_probe {
    PROBE_HEALTHCHECK,
    PROBE_LIVENESS,
    PROBE_READINESS,
    PROBE_COUNT,
};

/* What a container event said. A text that it left out has no value. */
struct container_details {
    struct scap_bytes full_id, name, image, image_id, image_repository, image_tag, image_digest;
    struct scap_bytes sandbox_id, cni_json;
    struct scap_bytes probes[PROBE_COUNT]; /* a command and its arguments, joined by spaces */
    bool privileged, host_pid, host_network, host_ipc;
    uint32_t ip;         /* a.b.c.d as a << 24 | ...; 0 if none */
    uint64_t start_time; /* ns since the epoch; 0 if unknown */
    struct container_mount *mounts;
    struct container_label *labels, *pod_labels;
    size_t mount_count, label_count, pod_label_count;

    struct scap_bytes json; /* the event's text, for recordings */
    struct cJSON *tree;     /* the texts above lie in it */
    size_t tree_bytes;
};

struct sinsp_container {
    struct scap_bytes id; /* 12 hex digits, or a name of the runtime's choosing */
    uint8_t type;         /* enum container_type */
    bool described;       /* until then, `details` is all zero */
    struct container_details details;
    struct accounts accounts;

    uint32_t references;
    uint64_t idle_since; /* orders those with no references, oldest first */
};

/* "docker", "cri-o" and so on; "unknown" for a number with no name. */
const char *container_type_name(unsigned type);

/* Finds or adds one, with no reference of the caller's. NULL if memory ran out. */
struct sinsp_container *container_get(struct sinsp *sinsp, struct scap_bytes id, enum container_type type);
/* The one that these controller=path items lie in, with a reference; NULL for the host. */
struct sinsp_container *container_of_cgroups(struct sinsp *sinsp, struct scap_bytes list);
void container_release(struct sinsp *sinsp, struct sinsp_container *container);
/* Renews the generation of its threads, or with NULL of the host's. */
void container_changed(struct sinsp *sinsp, const struct sinsp_container *container);
/* Takes in the text of a container event, and gives its container. NULL if it names none. */
struct sinsp_container *container_describe(struct sinsp *sinsp, struct scap_bytes json);
/* Forgets containers that no thread is in, oldest first, until `keep` of them are left. */
void containers_trim(struct sinsp *sinsp, size_t keep);

#endif
