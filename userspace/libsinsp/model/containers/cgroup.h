/* Recognises a container by the path of a cgroup. */
#ifndef SINSP_MODEL_CONTAINERS_CGROUP_H
#define SINSP_MODEL_CONTAINERS_CGROUP_H

#include "model/containers/container.h"

#define SHORT_ID_SIZE 12
#define FULL_ID_SIZE 64

/* The texts lie in the path. */
struct cgroup_match {
    struct scap_bytes id, full_id;
    enum container_type type;
};

/* Where containers are nested, it finds the innermost. */
bool cgroup_find_container(struct scap_bytes path, struct cgroup_match *match);

#endif
