/* Reads the JSON of a container event. */
#ifndef SINSP_MODEL_CONTAINERS_DETAILS_H
#define SINSP_MODEL_CONTAINERS_DETAILS_H

#include "model/containers/container.h"

/* Longer events are ignored. */
#define CONTAINER_JSON_LIMIT (4 << 20)

/* False if it names no container. `id` lies in the details; `type` is left alone if the text has none. */
bool container_details_read(struct sinsp *sinsp, struct scap_bytes json, struct container_details *details,
                            struct scap_bytes *id, unsigned *type);
void container_details_free(struct sinsp *sinsp, struct container_details *details);

#endif
