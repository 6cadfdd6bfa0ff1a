/* What the pipeline's files share. */
#ifndef SINSP_PIPELINE_PIPELINE_H
#define SINSP_PIPELINE_PIPELINE_H

#include "model/handle.h"
#include "pipeline/clock.h"

#include <sinsp/pipeline.h>

/* What has been found out about the current event. A consumer takes it if one of its own bits is set. */
enum finding {
    FOUND_UNSUPPRESSED = 1 << 0,
    FOUND_PASSING = 1 << 1,          /* and it is no transfer */
    FOUND_PASSING_TRANSFER = 1 << 2, /* in its usual view */
    FOUND_READ_SIDE = 1 << 3,
    FOUND_WRITE_SIDE = 1 << 4,
    FOUND_MARKED = 1 << 5,
};

struct sinsp_consumer {
    struct sinsp_consumer_calls calls;
    void *context;
    struct sinsp_pipeline *pipeline;
    struct sinsp_consumer *next;
    uint64_t timer;
    bool has_started;
    bool takes_packs;       /* among its raw events: see scap/clip.h */
    bool also_takes_marked; /* besides those of its intake */

    /* As it last declared. */
    enum sinsp_intake intake;
    unsigned takes;                     /* enum finding */
    const struct sinsp_reader *readers; /* the first of its own in the plan */
    size_t reader_count;
    bool copies_raw; /* it takes every event, and most of them through `raw_events` */
};

/* The consumers that have a use for one type of event. */
struct audience {
    struct sinsp_filter *screen; /* the pipeline's filter, if an event that fails it needs nothing more */
    uint64_t least_latency;      /* an event with less is of use only to the copiers */
    bool is_plain;               /* an event that passes `screen` goes straight to the consumers */
    bool is_unknown;             /* no event of the type has come since the plan was made */
    bool is_transfer, needs_sides;
    bool may_repeat;                    /* one that comes from a file may also have been made from payloads */
    struct sinsp_consumer *consumers[]; /* ends in NULL */
};

struct request_making {
    struct tracker *tracker;        /* NULL unless somebody reads what it makes */
    struct sinsp_consumer consumer; /* it is on no list, and comes last in each audience */
    bool reads_encrypted, has_lacked_calls;
    uint64_t untold_encrypted;
};

struct sinsp_pipeline {
    struct sinsp *sinsp;
    struct sinsp_pipeline_options options;
    struct sinsp_consumer *consumers;
    struct sinsp_filter *filter, *unsuppressed; /* either may be NULL */
    struct sinsp_text filter_text;              /* ends in a NUL */
    uint64_t filter_changes;
    bool has_snap_length;
    uint32_t snap_length;

    struct sinsp_plan *plan;
    const struct sinsp_reader *counting_reader; /* for the limits and the counts; or NULL */
    bool must_replan;
    bool has_limits;          /* that each accepted event has to be tested against */
    struct audience *copiers; /* the consumers with `copies_raw`, or NULL if there is none */

    /* Of the source. */
    const char *source;
    bool is_live, is_stopping, has_failed;
    bool is_saving; /* a flight recorder is, on another thread */
    bool is_timed;  /* by a timer, or by the limit in seconds */
    struct steady_clock clock;
    uint64_t end_time; /* of the limit in seconds, on the clock */
    uint64_t events_left;
    uint64_t accepted, suppressed;
    uint64_t flushed_at;
    unsigned findings;                 /* enum finding */
    const struct scap_event *uncopied; /* the first event that the copiers have not been given */
    struct observer observer;
    struct request_making requests;
    struct scap_error *error;

    const struct audience *audiences[SCAP_TYPE_LIMIT]; /* NULL where only the copiers have a use */
};

/* planning.c */

/* Asks the consumers what they read. False if memory ran out. */
bool pipeline_declare(struct sinsp_pipeline *pipeline);
/* The same, and then tells the open source and the stream. */
bool pipeline_plan(struct sinsp_pipeline *pipeline, struct scap_error *error);
/* Works out the audience of a type whose own is unknown. False if memory ran out. */
bool pipeline_find_audience(struct sinsp_pipeline *pipeline, unsigned type);
void pipeline_forget_plan(struct sinsp_pipeline *pipeline);

/* requests.c */

/* Starts or stops making requests, as the plan's readers need. */
bool requests_plan(struct sinsp_pipeline *pipeline, struct scap_error *error);
bool requests_take_type(const struct sinsp_pipeline *pipeline, const struct scap_type_info *info);
void requests_take_new_tables(struct sinsp_pipeline *pipeline);
/* Delivers those that are still open, and frees the rest. */
void requests_finish(struct sinsp_pipeline *pipeline);

/* packing.c */

uint64_t audience_least_latency(const struct audience *audience, unsigned type);
/* Tells the source which calls it need not decode. */
bool pipeline_plan_packs(struct sinsp_pipeline *pipeline, struct scap_error *error);

/* loop.c */

/* Its type has an audience. */
bool pipeline_deliver_made_event(struct sinsp_pipeline *pipeline, struct sinsp_event *event);

/* Moves the clock on to `time`, and runs the timers that are due. `event` is NULL if none has that time. */
bool pipeline_run_timers(struct sinsp_pipeline *pipeline, uint64_t time, struct sinsp_event *event);
/* For a hidden event that a parser inserts: the copiers first get the events before the one being parsed. */
bool pipeline_copy_earlier_events(struct sinsp_pipeline *pipeline);
/* Runs a source whose consumers have started, until it ends or has to. */
bool pipeline_loop(struct sinsp_pipeline *pipeline);

#endif
