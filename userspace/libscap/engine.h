/* The operations that a source of events supplies. scap.c forwards the public calls to them. */
#ifndef SCAP_ENGINE_H
#define SCAP_ENGINE_H

#include <scap/scap.h>

/* An engine's own struct starts with this one. */
struct scap {
    const struct scap_engine *engine;
};

struct scap_engine {
    enum scap_status (*next)(struct scap *scap, struct scap_event *events, size_t capacity, size_t *count,
                             struct scap_error *error);
    bool (*snapshot)(struct scap *scap, const struct scap_snapshot_visitor *visitor,
                     struct scap_error *error);
    void (*stats)(struct scap *scap, struct scap_stats *stats);
    void (*close)(struct scap *scap);

    /* NULL unless the engine is live. */
    bool (*start)(struct scap *scap, struct scap_error *error);
    void (*stop)(struct scap *scap);
    bool (*select)(struct scap *scap, const struct scap_selection *selection, struct scap_error *error);
    bool (*set_snap_length)(struct scap *scap, uint32_t bytes, struct scap_error *error);
    void (*pack_calls)(struct scap *scap, const uint64_t *quick_ns);
    uint64_t (*clock)(const struct scap *scap);
};

#endif
