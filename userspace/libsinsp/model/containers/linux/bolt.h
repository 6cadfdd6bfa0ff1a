/*
 * Reads a bolt database, the tree of buckets in which containerd and Podman keep their containers. It takes
 * no lock, as the runtime holds it; a page rewritten meanwhile gives a miss, and the lookup is tried again.
 */
#ifndef SINSP_MODEL_CONTAINERS_LINUX_BOLT_H
#define SINSP_MODEL_CONTAINERS_LINUX_BOLT_H

#include <cjson/cJSON.h>

/*
 * The bucket at a path of names that ends in NULL, as an object: buckets are objects and values are texts, up
 * to their first NUL. `depth` levels of buckets within it are filled in, and deeper ones left empty. NULL if
 * missing.
 */
cJSON *bolt_read_bucket(int fd, const char *const *path, unsigned depth);

#endif
