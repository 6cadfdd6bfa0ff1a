/* Which rows are on the screen, in which order, and where the cursor is among them. */
#include "state.h"
#include "top/cells.h"

#include <stdlib.h>

static bool text_holds(struct sinsp_text *text, const struct sinsp_text *wanted)
{
    for (size_t at = 0; at + wanted->size <= text->size; at++)
        if (strncasecmp(text->data + at, wanted->data, wanted->size) == 0)
            return true;
    return false;
}

/* By its text as it is shown, in either case. */
static bool row_holds(struct screen *screen, const struct row *row, const struct sinsp_text *wanted)
{
    const struct view *view = screen_level(screen)->view;
    struct sinsp_text *text = &screen->scratch;
    if (!wanted->size || view->type == VIEW_SPECTROGRAM)
        return true;
    text->size = 0;
    if (view->type >= VIEW_ECHO)
        cell_append_exact(text, &row->cells[0]);
    for (unsigned i = 0; i < view->column_count && view->type < VIEW_ECHO; i++) {
        if (!view->columns[i].is_hidden)
            cell_append(text, &screen->feed.sheet, row, i);
        sinsp_text_append(text, " ", 1);
    }
    return text_holds(text, wanted);
}

static bool is_selected(struct screen *screen, size_t place)
{
    const struct sinsp_text *selected = &screen_level(screen)->selected;
    screen->scratch.size = 0;
    row_append_test(&screen->scratch, screen->feed.view, screen->rows[place]);
    return screen->scratch.size == selected->size &&
           memcmp(screen->scratch.data, selected->data, selected->size) == 0;
}

/* Until the user moves it, it stays on the first row. If its row has gone, it keeps its place. */
static void find_cursor(struct screen *screen)
{
    if (screen_level(screen)->selected.size && !(screen_row(screen) && is_selected(screen, screen->cursor)))
        for (size_t i = 0; i < screen->row_count; i++)
            if (is_selected(screen, i))
                screen->cursor = i;
    if (screen->follows || screen->cursor >= screen->row_count)
        screen->cursor = screen->row_count ? screen->row_count - 1 : 0;
}

void rows_arrange(struct screen *screen)
{
    struct feed *feed = &screen->feed;
    const struct level *level = screen_level(screen);
    struct row **rows = realloc(screen->rows, (feed->sheet.count + 1) * sizeof(struct row *));
    feed->has_changed = false;
    screen->is_stale = true;
    screen->row_count = 0;
    if (!rows) {
        screen_say(screen, "out of memory");
        return;
    }
    screen->rows = rows;
    if (feed->view && !feed->type->appends)
        sheet_sort(&feed->sheet, level->sorting_column, level->is_reversed);
    for (size_t i = 0; i < feed->sheet.count; i++)
        if (row_holds(screen, feed->sheet.rows[i], &level->text_filter))
            rows[screen->row_count++] = feed->sheet.rows[i];

    size_t gone = (size_t)(feed->forgotten - screen->forgotten);
    screen->forgotten = feed->forgotten;
    screen->cursor -= gone < screen->cursor ? gone : screen->cursor;
    screen->first_shown -= gone < screen->first_shown ? gone : screen->first_shown;
    find_cursor(screen);
}

void rows_move_to(struct screen *screen, int64_t place)
{
    struct sinsp_text *selected = &screen_level(screen)->selected;
    if (!screen->row_count)
        return;
    size_t last = screen->row_count - 1;
    screen->cursor = place < 0 ? 0 : (uint64_t)place > last ? last : (size_t)place;
    screen->follows = screen->cursor == last && screen->feed.type->appends && top_is_live(screen->host);
    selected->size = 0;
    if (!screen->feed.type->appends)
        row_append_test(selected, screen->feed.view, screen_row(screen));
}

bool rows_search(struct screen *screen, size_t start)
{
    for (size_t i = 0; i < screen->row_count; i++) {
        size_t place = (start + i) % screen->row_count;
        if (row_holds(screen, screen->rows[place], &screen->search)) {
            rows_move_to(screen, (int64_t)place);
            return true;
        }
    }
    return false;
}

void selection_append_test(struct screen *screen, struct sinsp_text *text)
{
    const struct view *view = screen_level(screen)->view;
    if (screen_row(screen) && view->type == VIEW_SPECTROGRAM)
        spectrogram_append_test(screen, text, screen->cursor, screen->cursor, 0, COLS - 1);
    else if (screen_row(screen))
        row_append_test(text, view, screen_row(screen));
}

void selection_append_filter(struct screen *screen, struct sinsp_text *text)
{
    struct sinsp_text test = {0};
    selection_append_test(screen, &test);
    bool is_pushed = trail_push(&screen->trail, &DIG_VIEW, &test);
    trail_append_filter(&screen->trail, text);
    text->failed |= test.failed || !is_pushed;
    if (is_pushed)
        trail_pop(&screen->trail);
    sinsp_text_free(&test);
}
