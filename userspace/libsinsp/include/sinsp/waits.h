/* Where each process's time goes, and what it waits on. docs/waits.md defines the kinds. Times are in ns. */
#ifndef SINSP_WAITS_H
#define SINSP_WAITS_H

#include <sinsp/pipeline.h>

enum sinsp_wait_kind {
    SINSP_WAIT_CPU,
    SINSP_WAIT_FILE,
    SINSP_WAIT_NETWORK,
    SINSP_WAIT_LOCKS,
    SINSP_WAIT_SLEEP,
    SINSP_WAIT_OTHER,
    SINSP_WAIT_IDLE,
    SINSP_WAIT_RUNNABLE,
    SINSP_WAIT_THROTTLED,
    SINSP_WAIT_FAULTS,
};

#define SINSP_WAIT_KIND_LIMIT 16
#define SINSP_WAITS_KEY_LIMIT 8

/* "cpu", "file" and so on; NULL past the last kind. */
SCAP_API const char *sinsp_wait_kind_name(unsigned kind);

/* One thing that a process waited on. All texts are as traced, control characters included. */
struct sinsp_wait_cause {
    size_t size;
    uint32_t kind;        /* enum sinsp_wait_kind */
    struct scap_bytes on; /* a path, a connection, a lock, the neighbour or the cgroup */
    uint64_t time, count, longest;
    uint64_t disk; /* the part of `time` in which it waited for a disk */

    /* Of a lock: the thread that ended the longest wait; 0 if unknown. Its name may be empty. */
    int64_t waker_tid;
    struct scap_bytes waker_name;

    /* Of TCP connections: the longest smoothed round trip, and the segments that this end has sent again. */
    bool has_tcp_facts;
    uint64_t round_trip, retransmissions;
};

/* A process that takes another name gets another row. */
struct sinsp_waits_row {
    size_t size;
    int64_t pid;
    struct scap_bytes name;
    struct scap_bytes container_id, container_name; /* as the fields of those names; the name may be empty */
    struct scap_bytes keys[SINSP_WAITS_KEY_LIMIT];  /* those of the options, as text; empty if absent */
    uint32_t threads;
    uint64_t times[SINSP_WAIT_KIND_LIMIT];        /* by kind, summed over the threads */
    uint64_t disk;                                /* a part of the time of SINSP_WAIT_FILE */
    const struct sinsp_wait_cause *const *causes; /* longest first */
    size_t cause_count;
};

struct sinsp_waits_options {
    size_t size;
    const char *name;        /* for --explain; borrowed */
    const char *const *keys; /* more fields of a process for its row, such as proc.unit. It ends in NULL */
    uint32_t cause_limit;    /* how many causes a row shows; 15 by default */
    uint32_t ended_limit; /* how many ended processes are kept; 1,000 by default. The least busy go first */
    /*
     * Optional: told of each time off a CPU once it has been judged, which for a wait in the middle of a
     * request is at the reply. `on` may be empty, and lives for the call.
     */
    void (*on_wait)(void *context, int64_t tid, enum sinsp_wait_kind kind, uint64_t time,
                    struct scap_bytes on);
    void *context;
};

struct sinsp_waits;

/*
 * Follows the processes that pass the pipeline's filter, as a consumer in front of `before`, or last if that
 * is NULL. Each source starts from nothing. NULL on failure. Free it before the pipeline is closed.
 */
SCAP_API struct sinsp_waits *sinsp_waits_new(struct sinsp_pipeline *pipeline,
                                             const struct sinsp_waits_options *options,
                                             struct sinsp_consumer *before, struct scap_error *error);
SCAP_API void sinsp_waits_free(struct sinsp_waits *waits);

/*
 * Visits the first `limit` rows, or all for 0, with the totals since the start or the last clearing. Those
 * with the most work and hindrance come first; sleeping, idling and SINSP_WAIT_OTHER only break ties.
 * Waits that are still going on are judged as they look now, so a total never falls. Those and CPU times are
 * as of the latest sample, which comes each second. A row is borrowed for the call. False if memory ran out.
 */
SCAP_API bool sinsp_waits_visit(struct sinsp_waits *waits, size_t limit,
                                void (*visit)(void *context, const struct sinsp_waits_row *row),
                                void *context);
/* Starts an interval: every total is zero again, and the processes that have ended are forgotten. */
SCAP_API void sinsp_waits_clear(struct sinsp_waits *waits);

#endif
