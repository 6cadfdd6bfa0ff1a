/*
 * The one loop from a source to everything that uses its events. It owns the order of starting, the filter,
 * the two sides of a transfer, limits, timers and push-down. A consumer says what it reads, and is called.
 * examples/slowest_calls.c is a whole program.
 */
#ifndef SINSP_PIPELINE_H
#define SINSP_PIPELINE_H

#include <sinsp/plan.h>

#include <signal.h>

struct sinsp_pipeline;
struct sinsp_consumer;

struct sinsp_pipeline_options {
    size_t size;
    /* A source ends after this many events have passed the filter, not counting internal ones. */
    uint64_t event_limit;
    /* Or after this long: live from the start, and in a file from the first event that passes. */
    uint64_t seconds_limit;
    /* The threads with these names are hidden from every consumer. It ends in NULL. */
    const char *const *suppressed_names;
    /* For a signal handler to set. A live source then ends once its rings are empty, and a file at once. */
    const volatile sig_atomic_t *interrupted;
    bool limits_count_internal;
    bool limits_ignore_filter;
    bool exact_counts; /* deliver whatever it takes for sinsp_pipeline_counts() to miss no event of a file */
    bool no_pushdown;  /* take every event, and offer each to every consumer */
};

/* NULL on failure. Close it before its handle is freed, and do not call sinsp_next() while it runs. */
SCAP_API struct sinsp_pipeline *sinsp_pipeline_new(struct sinsp *sinsp, struct scap_error *error);
/* Replaces the options, between sources. */
SCAP_API bool sinsp_pipeline_configure(struct sinsp_pipeline *pipeline,
                                       const struct sinsp_pipeline_options *options,
                                       struct scap_error *error);
/* Closes every consumer and frees the pipeline, whatever the result. */
SCAP_API bool sinsp_pipeline_close(struct sinsp_pipeline *pipeline, struct scap_error *error);

/* Each runs one source to its end. A pipeline can run several in turn. */
SCAP_API bool sinsp_pipeline_run_file(struct sinsp_pipeline *pipeline, const char *path,
                                      struct scap_error *error);
SCAP_API bool sinsp_pipeline_run_files(struct sinsp_pipeline *pipeline,
                                       const struct scap_files_options *options, struct scap_error *error);
SCAP_API bool sinsp_pipeline_run_live(struct sinsp_pipeline *pipeline,
                                      const struct scap_live_options *options, struct scap_error *error);
/* Prepares the consumers, and appends what a live run would ask of the kernel, and why. */
SCAP_API bool sinsp_pipeline_explain(struct sinsp_pipeline *pipeline, struct sinsp_text *text,
                                     struct scap_error *error);

/* The rest may be called at any time, by a consumer too. */

/* Events must pass this as well as the filter so far. */
SCAP_API bool sinsp_pipeline_add_filter(struct sinsp_pipeline *pipeline, const char *text,
                                        struct scap_error *error);
/* In place of the whole filter; "" is none. A failure changes nothing. */
SCAP_API bool sinsp_pipeline_replace_filter(struct sinsp_pipeline *pipeline, const char *text,
                                            struct scap_error *error);
/* The whole filter, "" if there is none. It lives until the next one is added. */
SCAP_API const char *sinsp_pipeline_filter_text(const struct sinsp_pipeline *pipeline);
/* The longest that anybody asks for holds, up to SCAP_SNAP_LENGTH_LIMIT. */
SCAP_API bool sinsp_pipeline_ask_snap_length(struct sinsp_pipeline *pipeline, uint32_t bytes,
                                             struct scap_error *error);
/* Ends the source after the current event, as a success. */
SCAP_API void sinsp_pipeline_stop(struct sinsp_pipeline *pipeline);
SCAP_API bool sinsp_pipeline_is_stopping(const struct sinsp_pipeline *pipeline);
/* Has the consumers declare again, before the next event. */
SCAP_API void sinsp_pipeline_replan(struct sinsp_pipeline *pipeline);
/* Passes the current event on to the later consumers that take SINSP_MARKED_EVENTS. */
SCAP_API void sinsp_pipeline_mark(struct sinsp_pipeline *pipeline);
/* The path of the open source, "" if it is live, and NULL while the consumers are being prepared. */
SCAP_API const char *sinsp_pipeline_source(const struct sinsp_pipeline *pipeline);
/* Of the latest source: the events that passed the filter and were of use, and those suppressed by name. */
SCAP_API void sinsp_pipeline_counts(const struct sinsp_pipeline *pipeline, uint64_t *accepted,
                                    uint64_t *suppressed);

/* Which events a consumer takes. */
enum sinsp_intake {
    SINSP_PASSING_EVENTS, /* those that pass the pipeline's filter */
    SINSP_ANY_SIDE,       /* and a transfer, such as sendfile, that passes as its read or as its write */
    SINSP_EACH_SIDE,      /* and a transfer once for each side that passes, under sinsp_event_view() */
    SINSP_UNFILTERED_EVENTS,
    SINSP_MARKED_EVENTS, /* see sinsp_pipeline_mark(); such a consumer needs no reader of its own */
};

/*
 * What a consumer does. Any call may be NULL. Consumers are called in their order, and one that returns false
 * ends the run with its error.
 */
struct sinsp_consumer_calls {
    size_t size;

    /* Before each source is opened. */
    bool (*prepare)(void *context, struct scap_error *error);
    /*
     * Adds a reader for each set of events that it uses; the pipeline's filter is put before each. It is then
     * spared most of the types that its readers' filters rule out, but must still test those filters itself.
     * What the readers borrow has to last until the next call, or until sinsp_pipeline_replan().
     */
    enum sinsp_intake (*declare)(void *context, struct sinsp_plan *plan);
    /* The source runs, and its first tables are loaded. */
    bool (*start)(void *context, struct scap_error *error);

    bool (*event)(void *context, struct sinsp_event *event, struct scap_error *error);
    /*
     * An event that it does not take, but that a copy of the tables needs: one that changed them, an internal
     * one, or one that the source itself hides.
     */
    bool (*hidden_event)(void *context, struct sinsp_event *event, struct scap_error *error);
    /*
     * For a consumer that only copies events. While there is no filter and no limit but a live source's time,
     * the events that no other consumer needs come here, many at a time, in place of `event`; but never an
     * exit that lacks its enter. If no consumer does more than copy, descriptors are not followed at all.
     */
    bool (*raw_events)(void *context, const struct scap_event *events, size_t count,
                       struct scap_error *error);
    /* The raw events that it has been given are valid until this returns. */
    bool (*end_of_batch)(void *context, struct scap_error *error);
    /* The tables have been replaced, by a file's next section or by a new scan of /proc. */
    bool (*new_tables)(void *context, struct scap_error *error);

    /*
     * The timer is due, and has been cleared. `now` is on the pipeline's clock. `event` is the one that
     * reached it, which has yet to be filtered and delivered, or a row with only a time.
     */
    bool (*tick)(void *context, uint64_t now, struct sinsp_event *event, struct scap_error *error);
    /* Every 25 ms of real time, or as soon after as the source allows. `is_idle`: no event is waiting. */
    bool (*flush)(void *context, bool is_idle, struct scap_error *error);
    /* The source has ended, even by a failure, at the time of `row`. Only a consumer that started gets this.
     */
    bool (*end)(void *context, uint64_t now, struct sinsp_event *row, struct scap_error *error);
    /* The last call, from sinsp_pipeline_close(). */
    bool (*close)(void *context, struct scap_error *error);
};

/* Puts a consumer in front of `before`, or last if that is NULL. NULL on failure, and nothing is then called.
 */
SCAP_API struct sinsp_consumer *sinsp_pipeline_add(struct sinsp_pipeline *pipeline,
                                                   const struct sinsp_consumer_calls *calls, void *context,
                                                   struct sinsp_consumer *before, struct scap_error *error);
/*
 * Prepares and starts the consumers that have been added while the source runs, which otherwise get no
 * `prepare`, `start` or `end` from it. Call it from a `flush`.
 */
SCAP_API bool sinsp_pipeline_start_added(struct sinsp_pipeline *pipeline, struct scap_error *error);
/* No more calls come, not even `close`. Another consumer may do this only from its `prepare` or `flush`. NULL
 * is ignored. */
SCAP_API void sinsp_consumer_remove(struct sinsp_consumer *consumer);

/*
 * The pipeline's clock starts at the events' own time and runs with it, live even while none comes. But it
 * never steps back, and it ignores a stray time stamp and a live machine's clock being set.
 * The consumer's one timer is due at `time` on that clock: 0 is the next event, and UINT64_MAX never.
 */
SCAP_API void sinsp_consumer_set_timer(struct sinsp_consumer *consumer, uint64_t time);

#endif
