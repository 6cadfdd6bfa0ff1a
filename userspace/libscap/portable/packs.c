/* Only a live capture makes packs. */
#include "file/clip.h"

void scap_pack_visit_io(const struct scap_event *event, scap_io_visitor *visit, void *context)
{
    (void)event, (void)visit, (void)context;
}

struct unpacker *unpacker_new(void)
{
    return NULL;
}

void unpacker_free(struct unpacker *unpacker)
{
    (void)unpacker;
}

bool unpacker_add(struct unpacker *unpacker, const struct scap_event *pack)
{
    (void)unpacker, (void)pack;
    return false;
}

bool unpacker_take(struct unpacker *unpacker, const struct scap_event *next, struct scap_event *events,
                   size_t capacity, size_t *count) /* NOLINT(readability-non-const-parameter) */
{
    (void)unpacker, (void)next, (void)events;
    return *count < capacity;
}
