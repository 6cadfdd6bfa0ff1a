/* The kernel side of one capture, as the module or as eBPF programs. Both share the same memory with us. */
#ifndef SCAP_LIVE_DRIVER_H
#define SCAP_LIVE_DRIVER_H

#include <scap/base.h>

#include "abi/control.h"
#include "abi/hooks.h"

struct driver_request {
    uint32_t ring_size;
    bool scoped;
    const char *module_path;
};

struct ring_memory {
    uint8_t *first; /* the others follow, SD_RING_STRIDE(size) apart */
    uint32_t count;
    uint32_t size;
};

/* An engine's own struct starts with this one. The memory starts zeroed. */
struct driver {
    const struct driver_operations *operations;
    struct sd_settings *settings;
    uint8_t *scope; /* SD_PID_LIMIT bytes, or NULL */
    struct ring_memory rings;
    int wake_fd; /* readable once a ring has reached its `wake_at` */
    bool follows_uring;
};

struct driver_operations {
    const char *name;
    /* Attaches to the tracepoints that these kinds of record need. A later call adds to them. */
    bool (*start)(struct driver *driver, uint64_t kinds, struct scap_error *error);
    void (*stop)(struct driver *driver);
    void (*close)(struct driver *driver);
    /* These two may be NULL. */
    void (*woken)(struct driver *driver);      /* makes `wake_fd` unreadable again */
    uint64_t (*missed)(struct driver *driver); /* how often the kernel has not run a probe at all */
};

/* NULL on failure, with the cause and the remedy. */
struct driver *kmod_open(const struct driver_request *request, struct scap_error *error);
struct driver *bpf_open(const struct driver_request *request, struct scap_error *error);

#endif
