/* A finder runs one analysis, and says what in its results is worth a finding. */
#ifndef SINSP_CONSUMERS_FINDINGS_FINDER_H
#define SINSP_CONSUMERS_FINDINGS_FINDER_H

#include "ground/bytes.h"
#include "ground/text/amounts.h"
#include "ground/text/append.h"

#include <sinsp/findings.h>

/* Among findings of one severity, in the order of their rank: causes before what they may cause. */
enum finding_kind {
    FINDING_DEADLOCK,
    FINDING_OOM,
    FINDING_CRASH,
    FINDING_EXHAUSTED,
    FINDING_THROTTLED,
    FINDING_KILLED,
    FINDING_STUCK,
    FINDING_PACKET_LOSS,
    FINDING_SLOW_DISK,
    FINDING_PAGING,
    FINDING_SLOW_NETWORK,
    FINDING_CONTENDED,
    FINDING_LEAK,
    FINDING_FAILED_REQUESTS,
    FINDING_UNREACHABLE,
    FINDING_STARVED,
    FINDING_CROWDED,
    FINDING_SLOW_REQUESTS,
    FINDING_WAITING,
    FINDING_FAILING,
    FINDING_DENIED,
    FINDING_BUSY,
    FINDING_FILE_BYTES,
    FINDING_NETWORK_BYTES,
    FINDING_KIND_COUNT,
};

/* For a %.*s. */
#define PRINTED(bytes) (int)(bytes).size, (bytes).data

/* Who a finding is about. */
struct subject {
    int64_t pid; /* 0 if it stands for all of that name */
    struct scap_bytes name, container;
};

struct report {
    uint64_t span;          /* how long the source has run, in ns; never 0 */
    struct sinsp_text text; /* the sentence of the next finding, so far */
    struct kept_finding **findings;
    size_t count, capacity;
    bool out_of_memory;
};

/* Appends "nginx (12) in web" to the sentence. */
void report_subject(struct report *report, const struct subject *subject);
/*
 * Ends the sentence, and makes it a finding. Within a kind, the greater figure comes first. The filter of its
 * command is `filter`, or if that is NULL the subject's pid.
 */
void report_add(struct report *report, enum finding_kind kind, enum sinsp_severity severity,
                const struct subject *subject, double figure, const char *filter);
/* Whether there is a finding of this kind about the process. */
bool report_has(const struct report *report, enum finding_kind kind, int64_t pid);

struct finder {
    /* Adds its consumers in front of `before`. NULL on failure. */
    void *(*open)(struct sinsp_pipeline *pipeline, struct sinsp_consumer *before, struct scap_error *error);
    void (*close)(void *state);
    void (*clear)(void *state); /* for a new source; may be NULL */
    /* False if memory ran out. */
    bool (*find)(void *state, struct report *report);
};

extern const struct finder STUCK_FINDER, DEATH_FINDER, CALL_FINDER, REQUEST_FINDER, LEAK_FINDER, WAIT_FINDER;

/* What a finder's `open` starts with. NULL if memory ran out. */
void *finder_state(size_t size, struct scap_error *error);

#endif
