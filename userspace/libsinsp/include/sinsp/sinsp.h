/* libsinsp: events with the processes, descriptors, users and containers behind them. One thread per handle.
 */
#ifndef SINSP_SINSP_H
#define SINSP_SINSP_H

#include <scap/scap.h>

struct sinsp;
struct sinsp_event;

/* How I/O data is rendered. */
enum sinsp_buffer_mode {
    SINSP_BUFFER_DOTS,
    SINSP_BUFFER_ASCII,
    SINSP_BUFFER_HEX,
    SINSP_BUFFER_HEX_ASCII,
    SINSP_BUFFER_BASE64,
};

/* What evt.outputtime means. */
enum sinsp_time_mode {
    SINSP_TIME_OF_DAY,
    SINSP_TIME_EPOCH,
    SINSP_TIME_SINCE_START,
    SINSP_TIME_LATENCY,
    SINSP_TIME_SINCE_PREVIOUS,
};

struct sinsp_options {
    size_t size;
    uint32_t buffer_mode; /* enum sinsp_buffer_mode */
    uint32_t time_mode;   /* enum sinsp_time_mode */
    bool whole_buffers;   /* do not shorten rendered data to 80 characters */
    bool resolve_ports;   /* service names for port numbers */
    bool exclude_users;   /* load no user or group table */
    /* Told what the user should know, such as lost events: one line, no newline. */
    void (*notice)(void *context, const char *message);
    void *notice_context;
};

/* NULL on failure. Fields, filters and formats are made for one handle, and outlive the sources it opens. */
SCAP_API struct sinsp *sinsp_new(const struct sinsp_options *options, struct scap_error *error);
SCAP_API void sinsp_free(struct sinsp *sinsp);
/* Replaces the options, at any time. */
SCAP_API bool sinsp_configure(struct sinsp *sinsp, const struct sinsp_options *options,
                              struct scap_error *error);

/* Opening closes the source before and forgets its state. The rest mean what libscap's calls do. */
SCAP_API bool sinsp_open_file(struct sinsp *sinsp, const char *path, struct scap_error *error);
SCAP_API bool sinsp_open_files(struct sinsp *sinsp, const struct scap_files_options *options,
                               struct scap_error *error);
SCAP_API bool sinsp_open_live(struct sinsp *sinsp, const struct scap_live_options *options,
                              struct scap_error *error);
SCAP_API bool sinsp_set_snap_length(struct sinsp *sinsp, uint32_t bytes, struct scap_error *error);
/* Starts the capture, then loads the tables. */
SCAP_API bool sinsp_start(struct sinsp *sinsp, struct scap_error *error);
SCAP_API void sinsp_stop(struct sinsp *sinsp);
SCAP_API bool sinsp_is_live(const struct sinsp *sinsp);
SCAP_API void sinsp_stats(struct sinsp *sinsp, struct scap_stats *stats);
SCAP_API uint64_t sinsp_clock(const struct sinsp *sinsp);

/*
 * The next event, with state brought up to it; it lives until the next call. Gives SCAP_EVENTS, SCAP_IDLE,
 * SCAP_END or SCAP_ERROR. Events that only carry state are consumed here.
 */
SCAP_API enum scap_status sinsp_next(struct sinsp *sinsp, struct sinsp_event **event,
                                     struct scap_error *error);

SCAP_API const struct scap_event *sinsp_event_raw(const struct sinsp_event *event);
SCAP_API const struct scap_type_info *sinsp_event_info(const struct sinsp_event *event);
SCAP_API uint64_t sinsp_event_number(const struct sinsp_event *event);

/* A call such as sendfile reads one descriptor and writes another, and can be looked at as either. */
enum sinsp_side {
    SINSP_SIDE_USUAL,
    SINSP_SIDE_READ,
    SINSP_SIDE_WRITE,
};

/* 2 for the exit of such a call, otherwise 1. */
SCAP_API unsigned sinsp_event_sides(const struct sinsp_event *event);
/* Makes an event with two sides a read of its source, or a write to its target, until it is set back. */
SCAP_API void sinsp_event_view(struct sinsp_event *event, enum sinsp_side side);

/* NULL until the tables are loaded. */
SCAP_API const struct scap_machine *sinsp_machine(const struct sinsp *sinsp);
/* Of the open source, hidden events included; 0 before there is one. Live, the first is the start. */
SCAP_API uint64_t sinsp_first_time(const struct sinsp *sinsp);
SCAP_API uint64_t sinsp_last_time(const struct sinsp *sinsp);

#endif
