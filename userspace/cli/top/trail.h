/* The levels that drilling down has passed through, and the filter that they add up to. */
#ifndef CLI_TOP_TRAIL_H
#define CLI_TOP_TRAIL_H

#include "sheet.h"

#define TRAIL_DEPTH_LIMIT 32

/* Its texts hold no NUL at the end. */
struct level {
    const struct view *view;
    unsigned sorting_column;
    bool is_reversed;
    struct sinsp_text selected; /* the test for the row under the cursor, by which it is found again */
    struct sinsp_text text_filter, typed_filter;

    /* What led here. */
    const char *key_field;     /* "" at the top */
    const char *parent_filter; /* or "" */
    struct sinsp_text test;
    bool test_ends_here;
};

struct trail {
    struct level levels[TRAIL_DEPTH_LIMIT];
    unsigned depth; /* the index of the present level */
};

static inline struct level *trail_level(struct trail *trail)
{
    return &trail->levels[trail->depth];
}

/* The command line's filter is the top level's test. */
void trail_start(struct trail *trail, const struct view *view, const char *filter);
/* Replaces the present level's view. */
void trail_show(struct trail *trail, const struct view *view);
/* Adds a level for what passes `test` in the present view. False at the limit. */
bool trail_push(struct trail *trail, const struct view *view, const struct sinsp_text *test);
void trail_pop(struct trail *trail);
void trail_free(struct trail *trail);

/* Appends the filter in force, without the present view's own, and a NUL that `size` leaves out. */
void trail_append_filter(const struct trail *trail, struct sinsp_text *text);
/* Appends a filter for the row's key, which is fit for a terminal whatever the key holds. */
void row_append_test(struct sinsp_text *text, const struct view *view, const struct row *row);

#endif
