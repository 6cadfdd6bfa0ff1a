/* A build without live capture has no runtime to ask. */
#include "model/containers/lookup.h"

struct container_lookup *container_lookup_new(const char *root)
{
    (void)root;
    return NULL;
}

void container_lookup_free(struct container_lookup *lookup)
{
    (void)lookup;
}

void container_lookup_ask(struct container_lookup *lookup, struct scap_bytes full_id,
                          struct scap_bytes cgroup)
{
    (void)lookup;
    (void)full_id;
    (void)cgroup;
}

char *container_lookup_prove(struct container_lookup *lookup, struct scap_bytes id)
{
    (void)lookup;
    (void)id;
    return NULL;
}

void container_lookup_settle(struct container_lookup *lookup, unsigned milliseconds)
{
    (void)lookup;
    (void)milliseconds;
}

char *container_lookup_take(struct container_lookup *lookup)
{
    (void)lookup;
    return NULL;
}
