/*
 * The latest part of a recording, in memory. It is a list of pieces, of which some are openings: they hold
 * the tables, so a replay can start there. The window grows at its new end, and loses a whole stretch from
 * one opening to the next at its old end. Times are on the pipeline's clock.
 */
#ifndef SINSP_CONSUMERS_FLIGHT_WINDOW_H
#define SINSP_CONSUMERS_FLIGHT_WINDOW_H

#include "consumers/recorder/recorder.h"

#include <scap/clip.h>

enum piece_kind {
    PIECE_EVENTS,
    PIECE_SECTION,    /* an opening where the source's tables were replaced, and the events after it */
    PIECE_CHECKPOINT, /* an opening that only repeats what the pieces before it give */
};

struct piece {
    struct piece *next, *next_opening;
    struct scap_clip *clip;
    enum piece_kind kind;
    uint64_t time;     /* of an opening */
    uint64_t position; /* the bytes that the window had taken before it */
    uint64_t size;
    unsigned references;
};

struct window {
    struct sinsp_recorder *recorder; /* whose writer is in memory */
    uint64_t span, memory_limit;

    struct piece *first, *last, *last_opening;
    uint64_t size;       /* of the pieces in the list */
    uint64_t lent_size;  /* of those that have left it, but that an excerpt still holds */
    uint64_t position;   /* the bytes that it has ever taken */
    uint64_t lost_until; /* the limit on memory has dropped what came before */
    uint64_t tables_size;
    uint64_t trimmed_at;
    enum piece_kind next_kind; /* of what the writer holds */
    uint64_t next_time;
};

/* The clips that a replay needs, which stay whatever becomes of the window. Another thread may read them. */
struct excerpt {
    struct piece **pieces;
    struct scap_clip **clips;
    size_t count;
};

/* Call it before the recorder starts a section. These three fail only when memory runs out. */
bool window_expect_section(struct window *window, uint64_t now, struct scap_error *error);
/* Between batches: takes in what has been recorded, and makes a checkpoint if one is due. */
bool window_grow(struct window *window, uint64_t now, uint64_t event_time, struct scap_error *error);
/* All that has been recorded, from the last opening that is before `time`, or else from the first. */
bool window_excerpt(struct window *window, uint64_t time, struct excerpt *excerpt, struct scap_error *error);
void window_release(struct window *window, struct excerpt *excerpt);

/* Drops what no excerpt from `time` on would need. */
void window_forget_before(struct window *window, uint64_t time);
/* Whether it is past its limit on memory, and has a stretch to drop. */
bool window_is_too_large(const struct window *window);
void window_shorten(struct window *window);
void window_clear(struct window *window);

#endif
