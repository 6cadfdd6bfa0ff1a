/* Views, as their Lua files declare them. docs/screen.md lists the keys. */
#ifndef CLI_TOP_VIEWS_H
#define CLI_TOP_VIEWS_H

#include "chisel/host.h"

#include <sinsp/top.h>

#define VIEW_COLUMN_LIMIT SINSP_TOP_COLUMN_LIMIT
#define VIEW_ACTION_LIMIT 32

enum view_type {
    VIEW_TABLE,
    VIEW_LIST,
    VIEW_SPECTROGRAM,
    VIEW_FINDINGS,
    VIEW_WAITS,
    VIEW_REQUESTS,
    /* The last two are built in. */
    VIEW_ECHO,
    VIEW_DIG,
};

/* How a column's total is related to the time that the table covers. */
enum column_rate {
    RATE_NONE,
    RATE_PER_SECOND,
    RATE_PERCENT, /* the total is nanoseconds */
};

struct view_column {
    const char *name, *description, *field;
    const char *filter;       /* or NULL */
    const char *filter_field; /* what a key is called in the filter of a drill-down */
    int width;                /* 0 for the rest of the line */
    enum sinsp_aggregation aggregation, merging;
    enum column_rate rate;
    bool is_key, is_group, is_hidden, is_sorting, is_sampled, is_required, is_for_child_only;
};

struct view_action {
    char hotkey;
    const char *command, *description;
    bool asks, waits;
};

struct view {
    const char *id, *name, *description;
    const char *filter, *target; /* "" for none */
    struct words tips, tags, applies_to;
    enum view_type type;
    bool uses_defaults, propagates_filter, is_root;
    struct view_column columns[VIEW_COLUMN_LIMIT]; /* without those that -pc, or its absence, leaves out */
    unsigned column_count;
    struct view_action actions[VIEW_ACTION_LIMIT];
    unsigned action_count;

    struct word_list texts; /* which all of the above borrow */
    struct view *next;
};

/* Set the host, and zero the rest. Files are read only as far as is needed. */
struct views {
    struct chisel_host *host;
    struct view *first; /* in the order of the search, and no id twice */
    struct word_list paths_read;
};

extern const struct view ECHO_VIEW, DIG_VIEW;

/* The places of ECHO_VIEW's columns. */
enum echo_column {
    ECHO_DIRECTION,
    ECHO_FD,
    ECHO_FD_NAME,
    ECHO_FD_TYPE,
    ECHO_SIZE,
    ECHO_PROCESS,
    ECHO_PID,
    ECHO_TIME,
    ECHO_RAW_TIME,
    ECHO_RELATIVE_TIME,
    ECHO_DATA,
    ECHO_COLUMN_COUNT,
};

/* A file that cannot be read is reported with output_message(), and passed over. */
void views_load_all(struct views *views);
/* NULL if there is no such view, or if it cannot run. */
const struct view *views_find(struct views *views, const char *id, struct scap_error *error);
void views_free(struct views *views);

/* Whether it is for people to choose: it can run, and no tag hides it. */
bool view_is_offered(const struct views *views, const struct view *view);
bool view_applies_to(const struct view *view, const char *field);
/* Whether each row is an event, as against a total. */
bool view_lists_events(const struct view *view);
/* Whether the column tells the rows apart, once they have been grouped. */
bool view_is_row_key(const struct view *view, unsigned column);
/* These give a column's index, or -1: of the first such key, and of the nth that is shown, from 1. */
int view_key_column(const struct view *view);
int view_shown_column(const struct view *view, uint64_t nth);
unsigned view_sorting_column(const struct view *view);

/* view_file.c: gives the file's views as a list. False on a mistake, with those that came before it. */
bool view_file_read(struct chisel_host *host, const char *path, bool is_stock, struct view **list,
                    struct scap_error *error);
void view_free(struct view *view);

#endif
