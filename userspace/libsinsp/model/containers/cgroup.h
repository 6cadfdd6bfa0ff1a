/* Recognises a container or a unit by the path of a cgroup. driver/probes/containers.h has to keep up. */
#ifndef SINSP_MODEL_CONTAINERS_CGROUP_H
#define SINSP_MODEL_CONTAINERS_CGROUP_H

#include "model/containers/container.h"

#define SHORT_ID_SIZE 12
#define FULL_ID_SIZE 64

/* The texts lie in the path. */
struct cgroup_match {
    struct scap_bytes id, full_id;
    enum container_type type;
    bool needs_proof; /* any cgroup could have such a path, so it counts only if the runtime knows the id */
};

/* Where containers are nested, it finds the innermost. */
bool cgroup_find_container(struct scap_bytes path, struct cgroup_match *match);
/* The systemd unit that the path lies in; no value if there is none. */
struct scap_bytes cgroup_find_unit(struct scap_bytes path);

#endif
