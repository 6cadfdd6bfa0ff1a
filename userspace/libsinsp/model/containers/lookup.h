/*
 * Finds what the container runtimes of this machine know about a container, from their state on disk. For
 * live captures only. Answers are the JSON of the format's container event, so a replay learns them the same
 * way.
 */
#ifndef SINSP_MODEL_CONTAINERS_LOOKUP_H
#define SINSP_MODEL_CONTAINERS_LOOKUP_H

#include <scap/base.h>

struct container_lookup;

/* `root` stands for "/". NULL if out of memory, and in a build without live capture. */
struct container_lookup *container_lookup_new(const char *root);
void container_lookup_free(struct container_lookup *lookup);

/*
 * Asks about a container, once, by the id in its cgroup path: all 64 digits, or a name of the runtime's
 * choosing. `cgroup` is that path, which tells whose rootless storage to search. It never blocks: a
 * background thread searches, and tries again for a while if the runtime has not yet written its files.
 */
void container_lookup_ask(struct container_lookup *lookup, struct scap_bytes full_id,
                          struct scap_bytes cgroup);

/*
 * For an id of the form NAMESPACE/NAME: a bare description if containerd runs such a task now, which the
 * caller frees. Otherwise NULL, as also with no `lookup`. It looks only at containerd's settings and its
 * folder in /run.
 */
char *container_lookup_prove(struct container_lookup *lookup, struct scap_bytes id);

/* Waits, `milliseconds` at most, until every question so far has been tried once. */
void container_lookup_settle(struct container_lookup *lookup, unsigned milliseconds);

/*
 * The next answer, NUL-terminated, which the caller frees; NULL if none is ready, at the price of one atomic
 * load. A container that is never found gets no answer.
 */
char *container_lookup_take(struct container_lookup *lookup);

#endif
