/* A flight recorder: it keeps the latest events in memory, and saves them when something triggers it. */
#ifndef SINSP_FLIGHT_H
#define SINSP_FLIGHT_H

#include <sinsp/budget.h>
#include <sinsp/recorder.h>
#include <sinsp/rules.h>

#define SINSP_FLIGHT_DEFAULT_MEMORY (64ULL << 20)
#define SINSP_FLIGHT_DEFAULT_DISK (1ULL << 30)
#define SINSP_FLIGHT_DEFAULT_RATE 10

struct sinsp_flight;

/* What became of one save. Times are those of events. It lives for the length of the call. */
struct sinsp_flight_save {
    const char *path;    /* NULL if it failed */
    const char *failure; /* or NULL */
    const char *trigger; /* the first one's name, or its filter if it has none */
    uint64_t time, start, end;
    uint64_t event_count, size;
    uint64_t trigger_count; /* that share the file */
    uint64_t suppressed;    /* triggers that saved nothing, since the save before */
    uint64_t shedding;      /* enum sinsp_shedding: the deepest step of a budget in it */
    bool is_shortened;      /* by the limit on memory */
};

struct sinsp_flight_options {
    size_t size;
    /*
     * Its path is the folder, and its file_limit the most saves to keep there. It must not rotate. The path
     * is copied, and whatever else it points to is borrowed until the pipeline is closed.
     */
    const struct sinsp_recorder_options *recording;
    uint64_t window_ns, after_ns;      /* before a trigger, and after it */
    uint64_t memory_limit, disk_limit; /* in bytes. For these and the next, 0 is the default */
    uint64_t saves_per_hour;           /* for each trigger, and for each rule */
    /* Each is "FILTER" or "NAME: FILTER", and sees every event, whatever the pipeline's filter. Ends in NULL.
     */
    const char *const *triggers;
    void (*saved)(void *context, const struct sinsp_flight_save *save); /* called from the pipeline's loop */
    void *context;
};

struct sinsp_flight_stats {
    size_t size;
    uint64_t saves, failed_saves;
    uint64_t triggers, suppressed_triggers; /* the first counts the second too */
    uint64_t memory;                        /* bytes, with those of unfinished saves */
    uint64_t window_ns;                     /* how far back a save would reach now */
};

/* The pipeline owns it. Add it after any rules whose alerts are to trigger it. NULL on failure. */
SCAP_API struct sinsp_flight *sinsp_pipeline_add_flight(struct sinsp_pipeline *pipeline,
                                                        const struct sinsp_flight_options *options,
                                                        struct scap_error *error);
/* Replaces the options and keeps the window. A failure changes nothing. */
SCAP_API bool sinsp_flight_configure(struct sinsp_flight *flight, const struct sinsp_flight_options *options,
                                     struct scap_error *error);

/* Triggers it now, as a person would: the limit on saves does not apply. `name` is borrowed for good. */
SCAP_API void sinsp_flight_trigger(struct sinsp_flight *flight, const char *name);
/* For an alert's handler. It triggers unless the rules' `capture` keys say otherwise. */
SCAP_API void sinsp_flight_alert(struct sinsp_flight *flight, const struct sinsp_rule *rule,
                                 struct sinsp_event *event);

SCAP_API void sinsp_flight_stats(const struct sinsp_flight *flight, struct sinsp_flight_stats *stats);

#endif
