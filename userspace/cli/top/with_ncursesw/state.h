/*
 * What the screen's files share. Nothing here waits for the user: a live capture has to go on being read, so
 * keys are taken as they come, in the pipeline's flush.
 */
#ifndef CLI_TOP_STATE_H
#define CLI_TOP_STATE_H

#include "terminal.h"
#include "top/feed.h"
#include "top/trail.h"

#include <sys/types.h>

/* The lines above the rows. The last line holds the keys, or a prompt. */
enum line {
    LINE_TITLE,
    LINE_FILTER,
    LINE_HEADER,
    LINE_FIRST_ROW
};
/* The times beside a spectrogram. */
#define SPECTRUM_MARGIN 11

struct screen;

enum dialog_kind {
    DIALOG_NONE,
    DIALOG_MENU,
    DIALOG_PAGE,
    DIALOG_PROMPT,
    DIALOG_QUESTION,
};

struct dialog {
    enum dialog_kind kind;
    const char *title;
    struct word_list items, notes; /* of a menu; a note is shown beside its item */
    int cursor;                    /* the chosen item, or a page's first line */
    struct sinsp_text text;        /* what has been typed; or the page, or the question */
    /* Any may be NULL. The dialog closes unless `accept` gives false. */
    bool (*accept)(struct screen *screen);
    void (*change)(struct screen *screen);
    void (*cancel)(struct screen *screen);
    void (*other_key)(struct screen *screen, int key);
};

/* A program that has the terminal for now. */
struct errand {
    struct word_list words;
    pid_t pid; /* 0 once it has ended */
    bool is_away, waits;
    struct sigaction interrupt, quit, stop; /* as they were */
};

struct screen {
    struct top_host *host;
    struct views *views;
    struct trail trail;
    struct feed feed;
    bool is_open, is_quitting, is_stale; /* the last: it has to be drawn again */
    bool is_reading;
    uint64_t drawn_at, dropped;
    struct sinsp_filter *samples;

    /* Of a file. */
    bool must_read, was_stopped;
    double progress; /* percent */
    struct scap_error failure;

    struct row **rows; /* those of the sheet that pass the text filter, in order */
    size_t row_count, cursor, first_shown;
    uint64_t forgotten; /* the feed's count, when `rows` was made */
    bool follows;       /* the cursor keeps to the newest row */
    int shift;          /* how far the rows are scrolled to the right */
    int widths[VIEW_COLUMN_LIMIT], lefts[VIEW_COLUMN_LIMIT];
    MEVENT press;
    uint64_t pressed_at;

    struct sinsp_text search, message, scratch;
    struct sinsp_text notices; /* for stderr, once the terminal has been given back */
    FILE *log;
    struct dialog dialog;
    struct errand errand;
};

static inline struct level *screen_level(struct screen *screen)
{
    return trail_level(&screen->trail);
}

static inline struct row *screen_row(const struct screen *screen)
{
    return screen->cursor < screen->row_count ? screen->rows[screen->cursor] : NULL;
}

/* screen.c */

/* Starts the present level's view afresh. */
void screen_load(struct screen *screen);
/* Asks the source for no more than the screen itself needs, until the next load. */
void screen_unload(struct screen *screen);
/* Shown until the next key. */
void screen_say(struct screen *screen, const char *format, ...) SCAP_PRINTF(2, 3);

/* rows.c */

/* Makes `rows` from the sheet, and finds the cursor's row again. */
void rows_arrange(struct screen *screen);
void rows_move_to(struct screen *screen, int64_t place);
/* Moves to the first row from `start` on, and round again, that holds the text being searched for. */
bool rows_search(struct screen *screen, size_t start);
/* Appends the test that picks out the cursor's row, if it has one. */
void selection_append_test(struct screen *screen, struct sinsp_text *text);
/* Appends the whole filter for the events of the cursor's row, and a NUL that `size` leaves out. */
void selection_append_filter(struct screen *screen, struct sinsp_text *text);

/* draw.c */

void draw_screen(struct screen *screen);
int draw_row_room(const struct screen *screen);
/* The key that the last line names at this column, or ERR. */
int draw_key_at(struct screen *screen, int x);

/* spectrogram.c */

void spectrogram_draw_header(void);
void spectrogram_draw_row(const struct row *row, int y, bool has_cursor);
/* Appends a filter for the calls in a rectangle, whose right column is included. */
void spectrogram_append_test(const struct screen *screen, struct sinsp_text *text, size_t first_row,
                             size_t last_row, int left, int right);

/* keys.c */

void keys_handle(struct screen *screen, int key);

/* dialog.c */

/* Replaces any that is open. */
struct dialog *dialog_open(struct screen *screen, enum dialog_kind kind, const char *title);
void dialog_add_item(struct dialog *dialog, const char *item, const char *note);
void dialog_close(struct screen *screen);
void dialog_handle(struct screen *screen, int key);
void dialog_draw(struct screen *screen);

/* pages.c */

void page_help(struct screen *screen);
void page_legend(struct screen *screen);
void page_command_line(struct screen *screen);
/* Appends a word as a shell would need it, after a space. */
void shell_append_word(struct sinsp_text *text, const char *word);

/* errand.c */

void errand_run_action(struct screen *screen, const struct view_action *action);
void errand_ask_to_save(struct screen *screen);
/* While one is away, in place of taking keys. */
void errand_attend(struct screen *screen, int milliseconds);
void errand_abandon(struct screen *screen);

#endif
