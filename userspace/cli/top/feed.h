/* A view as consumers of the pipeline, which fill its sheet: live at each interval, and from a file at its
 * end. */
#ifndef CLI_TOP_FEED_H
#define CLI_TOP_FEED_H

#include "host.h"
#include "sheet.h"

/* Of a live table. A file's is SINSP_TOP_ENTRY_LIMIT. */
#define LIVE_ROW_LIMIT 100000

/* A row of a spectrogram on the screen. Its counts are a string of uint32_t, by log10 of the latency. */
enum spectrum_cell {
    SPECTRUM_START,
    SPECTRUM_SPAN,
    SPECTRUM_COUNTS,
    SPECTRUM_CELL_COUNT
};
#define SPECTRUM_DECADES 11
#define SPECTRUM_BINS (10 * SPECTRUM_DECADES)

struct feed;

/* What one type of view does. Only `open` and `close` are needed. `close` also follows a failed `open`. */
struct feed_type {
    bool (*open)(struct feed *feed, struct scap_error *error);
    void (*close)(struct feed *feed);
    /* Adds the rows so far. `is_final` unless a file is only part read. False if memory ran out. */
    bool (*collect)(struct feed *feed, bool is_final);
    /* Starts a live interval from nothing. */
    void (*clear)(struct feed *feed);
    /* For one that takes events itself: those that pass the view's filter. */
    void (*declare)(struct feed *feed, struct sinsp_reader *reader);
    void (*event)(struct feed *feed, struct sinsp_event *event);
    bool appends; /* its rows stay, and are in order of time */
};

extern const struct feed_type TABLE_FEED, EVENT_FEED, SPECTRUM_FEED, FINDINGS_FEED, WAITS_FEED, REQUESTS_FEED;

/* The caller sets the first part, and zeroes the rest. */
struct feed {
    struct top_host *host;
    const struct view *view;
    bool is_for_screen; /* it keeps histories, limits its rows, and makes lines of echo */
    bool is_paused;     /* the sheet stays as it is */
    /* Optional: called once the sheet is whole, for a live interval or for the file. */
    void (*on_sheet)(void *context);
    void *context;

    struct sheet sheet;
    bool is_ready;      /* the sheet has been whole */
    bool has_changed;   /* for the caller to reset */
    uint64_t left_out;  /* events for which a table had no room */
    uint64_t forgotten; /* the oldest rows of a live list */
    bool is_full;       /* a list has ended the reading of a file */

    const struct feed_type *type;
    void *state; /* the type's */
    struct sinsp_consumer *consumer;
    struct sinsp_filter *filter; /* the view's, if the type takes events */
    uint64_t period;
    uint64_t start, start_time,
        end_time; /* of the interval: on the pipeline's clock, and then on the events' */
    bool awaits_tables, has_histories;
};

/* Close it whatever the result, and before the pipeline. */
bool feed_open(struct feed *feed, struct scap_error *error);
void feed_close(struct feed *feed);

#endif
