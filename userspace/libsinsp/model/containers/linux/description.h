/*
 * Builds the object of the format's container event from the runtimes' own JSON. Every function takes NULL.
 */
#ifndef SINSP_MODEL_CONTAINERS_LINUX_DESCRIPTION_H
#define SINSP_MODEL_CONTAINERS_LINUX_DESCRIPTION_H

#include "model/containers/cgroup.h"

#include <cjson/cJSON.h>

#define LABEL_POD_NAME "io.kubernetes.pod.name"
#define LABEL_POD_NAMESPACE "io.kubernetes.pod.namespace"
#define LABEL_POD_UID "io.kubernetes.pod.uid"
#define LABEL_CONTAINER_NAME "io.kubernetes.container.name"

const cJSON *json_member(const cJSON *object, const char *key);
/* NULL if it is missing, empty or no text. */
const char *json_text(const cJSON *object, const char *key);
bool json_text_is(const cJSON *object, const char *key, const char *expected);

/* Every member that other readers expect, with nothing known. */
cJSON *description_new(const char *full_id);

/* These replace a member. A text that is NULL leaves it as it is. */
void description_set(cJSON *description, const char *key, cJSON *value);
void description_set_text(cJSON *description, const char *key, const char *text);
void description_set_flag(cJSON *description, const char *key, bool flag);
void description_set_type(cJSON *description, enum container_type type);

/* From REPOSITORY[:TAG][@DIGEST], and from an id with or without its "sha256:". */
void description_set_image(cJSON *description, const char *reference);
void description_set_image_id(cJSON *description, const char *id);
/* From an RFC 3339 time. */
void description_set_created(cJSON *description, const char *time);
void description_set_healthcheck(cJSON *description, const cJSON *healthcheck);

void description_set_label(cJSON *description, const char *key, const char *value);
/* Copies an object's texts into "labels" or "pod_sandbox_labels". */
void description_set_labels(cJSON *description, const char *key, const cJSON *labels);
/* Says which pod it is in. */
void description_set_sandbox(cJSON *description, const char *sandbox_id, const cJSON *sandbox_labels);

struct description_mount {
    const char *source, *destination, *mode, *propagation;
    bool writable;
};

void description_add_mount(cJSON *description, const struct description_mount *mount);

/* Mounts, privileges, shared namespaces and the user, from an OCI runtime's config.json. */
void description_add_oci_spec(cJSON *description, const cJSON *spec);
/* A namespace that a pod's container joins by its path is the host's if the sandbox's is. */
void description_join_namespaces(cJSON *description, const cJSON *spec, const cJSON *sandbox_spec);

#endif
