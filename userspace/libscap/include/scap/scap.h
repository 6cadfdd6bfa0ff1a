/* libscap: a stream of events from the running kernel or from a capture file. One thread per handle. */
#ifndef SCAP_SCAP_H
#define SCAP_SCAP_H

#include <scap/schema.h>
#include <scap/selection.h>
#include <scap/snapshot.h>

struct scap;

#define SCAP_DEFAULT_SNAP_LENGTH 80
#define SCAP_SNAP_LENGTH_LIMIT 64000

enum scap_live_engine {
    SCAP_ENGINE_AUTO, /* the module if it loads, otherwise eBPF */
    SCAP_ENGINE_KMOD,
    SCAP_ENGINE_BPF,
};

struct scap_live_options {
    size_t size;
    uint32_t engine; /* enum scap_live_engine */
    /*
     * Trace only this process and its descendants, present and future; 0 for the whole machine. The stream
     * ends once that process has exited. With SYSDRILL_SCOPED_ONLY=1 in the environment, 0 is refused.
     */
    int64_t scope_pid;
    bool scope_from_exec; /* deliver nothing until that process next calls exec */
    bool page_faults;
    bool own_events;         /* do not leave out the calling process */
    bool large_environment;  /* fetch from /proc an environment that the kernel side cut */
    uint64_t ring_size;      /* bytes per CPU, rounded up to a power of two */
    const char *module_path; /* a module file to try, if it exists, before the installed one */
};

/* "-" is standard input. NULL on failure. */
SCAP_API struct scap *scap_open_file(const char *path, struct scap_error *error);

#define SCAP_FILE_COUNT_LIMIT 10000

struct scap_files_options {
    size_t size;
    const char *const *paths; /* borrowed; ends in NULL */
    /* In ns since the epoch. Earlier events are SCAP_EVENT_STATE_ONLY, and those from `to` on are left out.
     */
    uint64_t from, to;
    void (*notice)(void *context, const char *message);
    void *notice_context;
};

/* One recording of all the files, in the order in which they begin. A file's fault fails it only at the end.
 */
SCAP_API struct scap *scap_open_files(const struct scap_files_options *options, struct scap_error *error);
/* When such a recording begins and ends. `end` may be NULL, which saves reading the last files. */
SCAP_API bool scap_files_span(const char *const *paths, uint64_t *start, uint64_t *end,
                              struct scap_error *error);

/*
 * Where a live capture finds the host's files: $HOST_ROOT if that is set, /proc/1/root in a container, and
 * otherwise "/". Absolute links below it lead from it.
 */
SCAP_API const char *scap_host_root(void);
/* As open(), but links are followed as a process with that root would follow them, and never out of it. */
SCAP_API int scap_open_in_root(const char *root, const char *path, int flags);
/* Prepares the rings. Nothing is captured before scap_start(). */
SCAP_API struct scap *scap_open_live(const struct scap_live_options *options, struct scap_error *error);
SCAP_API void scap_close(struct scap *scap);

/* Both may be called at any time, and do nothing on a file. NULL selects everything, as at the start. */
SCAP_API bool scap_select(struct scap *scap, const struct scap_selection *selection,
                          struct scap_error *error);
SCAP_API bool scap_set_snap_length(struct scap *scap, uint32_t bytes, struct scap_error *error);

SCAP_API bool scap_start(struct scap *scap, struct scap_error *error);
/* Ends a live capture. scap_next() then delivers what the rings still hold, and SCAP_END. */
SCAP_API void scap_stop(struct scap *scap);

enum scap_status {
    SCAP_EVENTS,   /* one or more events */
    SCAP_IDLE,     /* none for now: time to flush output and look at signals; the next call may sleep 50 ms */
    SCAP_SNAPSHOT, /* the tables start afresh: call scap_snapshot(), or carry on without them */
    SCAP_END,
    SCAP_ERROR, /* every whole event before the fault has been delivered */
};

/*
 * Fills up to `capacity` events, whose bytes live until the next call. The first status is SCAP_SNAPSHOT, and
 * so is that of each further section of a file.
 */
SCAP_API enum scap_status scap_next(struct scap *scap, struct scap_event *events, size_t capacity,
                                    size_t *count, struct scap_error *error);

/*
 * A file gives its metadata, once, straight after SCAP_SNAPSHOT. A live capture scans /proc, within its
 * scope, and may be asked again at any time.
 */
SCAP_API bool scap_snapshot(struct scap *scap, const struct scap_snapshot_visitor *visitor,
                            struct scap_error *error);

struct scap_cpu_stats {
    uint64_t delivered, dropped;
};

struct scap_stats {
    size_t size;
    const char *engine;                /* "kmod", "bpf" or "file", for display */
    uint64_t delivered, dropped;       /* by the kernel side; 0 for a file */
    uint32_t cpu_count;                /* 0 for a file */
    const struct scap_cpu_stats *cpus; /* lives until the next call */
    double progress;                   /* percent of a file that has been read */
    uint64_t
        skipped; /* of those dropped: with room in the rings, as the kernel did not run an eBPF program */
    const char *kernel; /* its release, as `uname -r` prints it; NULL for a file */
    uint64_t
        event_cost;     /* an estimate of the nanoseconds that the probes spend on each event; 0 for a file */
    bool follows_uring; /* io_uring operations are delivered */
    uint64_t sampled_until; /* the time of the last round of procinfo events that has been delivered whole */
};

SCAP_API void scap_stats(struct scap *scap, struct scap_stats *stats);
SCAP_API bool scap_is_live(const struct scap *scap);
/* Live: a time, on the events' clock, before which every event has been delivered. 0 for a file. */
SCAP_API uint64_t scap_clock(const struct scap *scap);

#endif
