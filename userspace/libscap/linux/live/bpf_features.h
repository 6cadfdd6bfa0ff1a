/* What the running kernel's eBPF offers. Vendors backport, so its version number is never consulted. */
#ifndef SCAP_LIVE_BPF_FEATURES_H
#define SCAP_LIVE_BPF_FEATURES_H

#include <stdbool.h>

struct bpf_features {
    const char *missing;          /* something that every one of our objects needs; NULL if nothing is */
    bool has_casts;               /* a program can call bpf_rdonly_cast() */
    bool is_preemptible;          /* a tracepoint's program can be preempted */
    bool lists_modules;           /* their types can be read, which takes CAP_SYS_ADMIN */
    const char *uring_submission; /* the tracepoint's name; NULL if io_uring cannot be followed */
    bool completion_is_struct;
};

/* False, with errno set, if no program can be loaded at all. */
bool bpf_find_features(struct bpf_features *features);

#endif
