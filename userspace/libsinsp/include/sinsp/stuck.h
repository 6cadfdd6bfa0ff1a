/* The threads that are blocked, what on, and who is at the other end. docs/stuck.md has the meanings. */
#ifndef SINSP_STUCK_H
#define SINSP_STUCK_H

#include <sinsp/pipeline.h>

enum sinsp_stuck_level {
    SINSP_STUCK_IDLE,    /* it waits for work or for time to pass, as far as can be told */
    SINSP_STUCK_WAITING, /* for input, which may or may not be due */
    SINSP_STUCK_STUCK,
    SINSP_STUCK_DEADLOCKED,
};

/* A process, and for a mutex or a join one of its threads. All texts are as traced, and may be empty. */
struct sinsp_stuck_party {
    int64_t pid, tid; /* the tid is 0 for a whole process */
    struct scap_bytes name;
};

struct sinsp_stuck_row {
    struct sinsp_stuck_party who;
    struct scap_bytes container_id, container_name;
    uint32_t level;     /* enum sinsp_stuck_level */
    const char *awaits; /* one word, such as "file_lock" */
    bool awaits_reply;  /* it is a client that reads from its connection */
    bool has_ended;     /* before now; only the longest such waits are kept, and none that was not stuck */
    uint64_t duration;  /* at least, in ns */

    const char *state; /* these three are "" or empty if unknown */
    struct scap_bytes call, wait_channel;
    int64_t fd;               /* -1 if it has none */
    struct scap_bytes object; /* the descriptor's name, a path, or a futex's address */

    const struct sinsp_stuck_party *others; /* at the other end: the first few */
    size_t other_count;
    struct scap_bytes summary; /* all that in words: "a lock on /x, held by flock (12)" */
    /* For one thread of each deadlock, the whole circle in words. */
    struct scap_bytes circle;
};

struct sinsp_stuck;

/*
 * Follows the threads that pass the pipeline's filter, as a consumer in front of `before`, or last if that is
 * NULL. Each source starts from nothing. NULL on failure. Free it before the pipeline is closed.
 */
SCAP_API struct sinsp_stuck *sinsp_stuck_new(struct sinsp_pipeline *pipeline, struct sinsp_consumer *before,
                                             struct scap_error *error);
SCAP_API void sinsp_stuck_free(struct sinsp_stuck *stuck);

/*
 * Visits the present waits and then those that have ended, each by falling level and duration. A row is
 * borrowed for the call. False if memory ran out.
 */
SCAP_API bool sinsp_stuck_visit(struct sinsp_stuck *stuck,
                                void (*visit)(void *context, const struct sinsp_stuck_row *row),
                                void *context);

#endif
