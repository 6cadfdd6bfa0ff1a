#include "state.h"
#include "top/cells.h"

#include <inttypes.h>
#include <math.h>

#define MESSAGE_LINE_LIMIT 5
#define NAME_ROOM 15
#define HISTORY_TITLE "HISTORY"

struct key_label {
    int key;
    const char *name, *label;
};

static const struct key_label TABLE_KEYS[] = {
    {KEY_F(1), "F1", "Help"},    {KEY_F(2), "F2", "Views"},     {KEY_F(4), "F4", "Filter"},
    {KEY_F(5), "F5", "Echo"},    {KEY_F(6), "F6", "Dig"},       {KEY_F(7), "F7", "Legend"},
    {KEY_F(8), "F8", "Actions"}, {KEY_F(9), "F9", "Sort"},      {'/', "/", "Find"},
    {'q', "q", "Quit"},          {KEY_F(12), "F12", "Spectro"}, {'p', "p", "Pause"},
    {'w', "w", "Save"},          {'=', "=", "Command"},         {0}};
static const struct key_label LINE_KEYS[] = {
    {KEY_F(1), "F1", "Help"}, {KEY_F(2), "F2", "Data as"},   {KEY_F(4), "F4", "Filter"},
    {'/', "/", "Find"},       {CONTROL('g'), "^G", "Go to"}, {KEY_BACKSPACE, "Bksp", "Back"},
    {'c', "c", "Clear"},      {'p', "p", "Pause"},           {'q', "q", "Quit"},
    {'w', "w", "Save"},       {'=', "=", "Command"},         {0}};

static const struct key_label *keys_of(struct screen *screen)
{
    return screen_level(screen)->view->type >= VIEW_ECHO ? LINE_KEYS : TABLE_KEYS;
}

static int width_of_key(const struct key_label *key)
{
    return (int)(strlen(key->name) + strlen(key->label)) + 1;
}

int draw_key_at(struct screen *screen, int x)
{
    for (const struct key_label *key = keys_of(screen); key->key; key++)
        if ((x -= width_of_key(key)) < 0)
            return key->key;
    return ERR;
}

static void draw_keys(struct screen *screen)
{
    int x = 0;
    terminal_fill(LINES - 1, 0, COLS, STYLE_BAR);
    for (const struct key_label *key = keys_of(screen); key->key && x + width_of_key(key) <= COLS + 1;
         key++) {
        x = terminal_printf(LINES - 1, x, STYLE_PLAIN, "%s", key->name);
        x = terminal_printf(LINES - 1, x, STYLE_BAR, "%s ", key->label);
    }
}

static int message_lines(const struct screen *screen)
{
    int lines = terminal_put_wrapped(0, 0, 0, 0, STYLE_PLAIN, &screen->message);
    bool has_sentences = screen->feed.view && screen->feed.view->type == VIEW_FINDINGS;
    int spare = LINES - 2 - LINE_FIRST_ROW; /* beside the keys and one row */
    int limit = spare > MESSAGE_LINE_LIMIT ? MESSAGE_LINE_LIMIT : spare > 1 ? spare : 1;
    return lines < limit && !has_sentences ? lines : limit;
}

int draw_row_room(const struct screen *screen)
{
    int room = LINES - 1 - LINE_FIRST_ROW - message_lines(screen);
    return room > 1 ? room : 1;
}

static void append_source(const struct screen *screen, struct sinsp_text *text)
{
    const struct words *inputs = screen->host->chisels->inputs;
    if (!inputs->count) {
        sinsp_text_printf(text, "live");
    } else if (inputs->count > 1) {
        sinsp_text_printf(text, "%zu files", inputs->count);
    } else {
        const char *slash = strrchr(inputs->items[0], '/');
        sinsp_text_printf(text, "%.30s", slash ? slash + 1 : inputs->items[0]);
    }
    if (screen->feed.is_ready && (inputs->count || screen->feed.type->clear) &&
        screen->feed.view->type != VIEW_SPECTROGRAM) {
        sinsp_text_printf(text, inputs->count ? ", " : ", last ");
        duration_append(text, (double)screen->feed.sheet.span);
    }
}

/* Whatever makes the rows less than the whole truth. */
static void append_warnings(const struct screen *screen, struct sinsp_text *text)
{
    const struct feed *feed = &screen->feed;
    if (!top_is_live(screen->host) && (screen->is_reading || screen->must_read))
        sinsp_text_printf(text, "reading %d%% (Esc stops)  ", screen->must_read ? 0 : (int)screen->progress);
    else if (screen->was_stopped || feed->is_full)
        sinsp_text_printf(text, "%sonly the first %d%%  ", feed->is_full ? "list full: " : "",
                          (int)screen->progress);
    if (feed->is_paused)
        sinsp_text_printf(text, "PAUSED  ");
    if (screen->dropped)
        sinsp_text_printf(text, "%" PRIu64 " events lost  ", screen->dropped);
    if (feed->left_out)
        sinsp_text_printf(text, "table full: %" PRIu64 " events left out  ", feed->left_out);
}

static void draw_title(struct screen *screen)
{
    const struct level *level = screen_level(screen);
    struct sinsp_text *text = &screen->scratch;
    int x = terminal_printf(LINE_TITLE, 0, STYLE_STRONG, "%s  ", level->view->name);
    text->size = 0;
    append_warnings(screen, text);
    x = terminal_put(LINE_TITLE, x, COLS, STYLE_WARNING, text->data, text->size);
    text->size = 0;
    append_source(screen, text);
    sinsp_text_printf(text, "  %zu/%zu", screen->cursor + (screen->row_count > 0), screen->row_count);
    if (level->text_filter.size)
        sinsp_text_printf(text, " with \"%.*s\"", (int)level->text_filter.size, level->text_filter.data);
    for (unsigned depth = 0; depth < screen->trail.depth; depth++)
        sinsp_text_printf(text, "%s%s", depth ? " > " : "  from ", screen->trail.levels[depth].view->name);
    terminal_put(LINE_TITLE, x, COLS, STYLE_PLAIN, text->data, text->size);

    text->size = 0;
    trail_append_filter(&screen->trail, text);
    x = terminal_printf(LINE_FILTER, 0, STYLE_STRONG, "Filter: ");
    if (!text->size)
        sinsp_text_printf(text, "none");
    /* Its end is the newest part. */
    size_t room = COLS > x + 3 ? (size_t)(COLS - x) : 3, cut = text->size > room ? text->size - room + 3 : 0;
    x = terminal_put(LINE_FILTER, x, COLS, STYLE_PLAIN, "...", cut ? 3 : 0);
    terminal_put(LINE_FILTER, x, COLS, STYLE_PLAIN, text->data + cut, text->size - cut);
}

static bool is_last_shown(const struct view *view, unsigned column)
{
    while (++column < view->column_count)
        if (!view->columns[column].is_hidden)
            return false;
    return true;
}

/* A column is as wide as its texts have been, so that 80 columns go far. Only text is cut, at `colsize`. */
static void widen_column(struct screen *screen, unsigned index, size_t end)
{
    const struct sheet *sheet = &screen->feed.sheet;
    const struct view_column *column = &sheet->view->columns[index];
    bool is_cut = !cells_are_numbers(sheet, index) && column->width && !is_last_shown(sheet->view, index);
    int *widest = &screen->widths[index], title = terminal_width_of(column->name, strlen(column->name));
    *widest = title > *widest ? title : *widest;
    for (size_t place = screen->first_shown; place < end; place++) {
        screen->scratch.size = 0;
        cell_append(&screen->scratch, sheet, screen->rows[place], index);
        int width = terminal_width_of(screen->scratch.data, screen->scratch.size);
        width = is_cut && width > column->width ? column->width : width;
        *widest = width > *widest ? width : *widest;
    }
}

/* Gives the column that the histories follow, or -1. They give way to the last column, which names the row.
 */
static int lay_out(struct screen *screen, size_t end)
{
    const struct sheet *sheet = &screen->feed.sheet;
    const struct view *view = sheet->view;
    int needed = HISTORY_LENGTH;
    for (unsigned i = 0; i < view->column_count; i++) {
        if (view->columns[i].is_hidden)
            continue;
        widen_column(screen, i, end);
        needed +=
            1 + (is_last_shown(view, i) && screen->widths[i] > NAME_ROOM ? NAME_ROOM : screen->widths[i]);
    }
    bool has_histories = sheet->history_length > (top_is_live(screen->host) ? 0 : 2) && needed <= COLS;
    int tracked = has_histories ? (int)view_sorting_column(view) : -1;
    for (int i = 0, x = -screen->shift; i < (int)view->column_count; i++) {
        screen->lefts[i] = x;
        if (!view->columns[i].is_hidden)
            x += screen->widths[i] + 1 + (i == tracked ? HISTORY_LENGTH + 1 : 0);
    }
    return tracked;
}

static void draw_cell(const struct screen *screen, int y, unsigned column, enum style style, const char *text,
                      size_t size)
{
    int left = screen->lefts[column], room = screen->widths[column], width = terminal_width_of(text, size);
    terminal_put(y, cells_are_numbers(&screen->feed.sheet, column) ? left + room - width : left, left + room,
                 style, text, size);
    if (width > room)
        terminal_put(y, left + room - 1, left + room, style, "~", 1);
}

/* All rows have one scale, so that they can be compared. */
static void draw_history(const struct row *row, unsigned length, float highest, int y, int x,
                         enum style style)
{
    static const char *const blocks[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const marks[] = {"_", ".", ",", "-", "=", "+", "*", "#"};
    for (unsigned i = 0; i < length; i++) {
        if (!(row->history[i] > 0))
            continue;
        int level = (int)ceilf(8 * row->history[i] / highest) - 1;
        terminal_printf(y, x + (int)i, style, "%s",
                        (terminal_has_blocks() ? blocks : marks)[level < 0   ? 0
                                                                 : level > 7 ? 7
                                                                             : level]);
    }
}

static float highest_history(const struct screen *screen, size_t end)
{
    float highest = 0;
    for (size_t place = screen->first_shown; place < end; place++)
        for (unsigned i = 0; i < screen->feed.sheet.history_length; i++)
            highest = fmaxf(highest, screen->rows[place]->history[i]);
    return highest;
}

static void draw_table(struct screen *screen, size_t end)
{
    const struct sheet *sheet = &screen->feed.sheet;
    const struct view *view = sheet->view;
    float highest = highest_history(screen, end);
    int tracked = lay_out(screen, end);
    for (unsigned i = 0; i < view->column_count; i++) {
        if (view->columns[i].is_hidden)
            continue;
        int history_x = screen->lefts[i] + screen->widths[i] + 1;
        bool is_sorted = i == screen_level(screen)->sorting_column && view->type != VIEW_LIST;
        enum style style = is_sorted ? STYLE_SORTED : STYLE_BAR;
        terminal_fill(LINE_HEADER, screen->lefts[i], screen->widths[i], style);
        draw_cell(screen, LINE_HEADER, i, style, view->columns[i].name, strlen(view->columns[i].name));
        if ((int)i == tracked)
            terminal_printf(LINE_HEADER, history_x, STYLE_BAR, HISTORY_TITLE);
        for (size_t place = screen->first_shown; place < end; place++) {
            int y = LINE_FIRST_ROW + (int)(place - screen->first_shown);
            style = place == screen->cursor ? STYLE_CURSOR : STYLE_PLAIN;
            screen->scratch.size = 0;
            cell_append(&screen->scratch, sheet, screen->rows[place], i);
            draw_cell(screen, y, i, style, screen->scratch.data, screen->scratch.size);
            if ((int)i == tracked)
                draw_history(screen->rows[place], sheet->history_length, highest, y, history_x, style);
        }
    }
}

static void draw_line(const struct screen *screen, size_t place, int y)
{
    static const enum style styles[] = {
        [TONE_PLAIN] = STYLE_PLAIN, [TONE_READ] = STYLE_READ, [TONE_WRITE] = STYLE_WRITE};
    const struct row *row = screen->rows[place];
    terminal_put(y, -screen->shift, COLS, place == screen->cursor ? STYLE_CURSOR : styles[row->tone],
                 row->cells[0].bytes.data, row->cells[0].bytes.size);
}

static const char *why_no_rows(struct screen *screen)
{
    const struct feed *feed = &screen->feed;
    if (feed->sheet.count)
        return "No row holds that text.";
    if (top_is_live(screen->host) && (!feed->is_ready || feed->type->appends))
        return "Waiting for events.";
    if (!feed->is_ready)
        return "";
    return feed->view->type == VIEW_FINDINGS ? "Nothing wrong has been found." : "Nothing matches this view.";
}

static void draw_rows(struct screen *screen)
{
    static const char *const data_forms[] = {[SINSP_BUFFER_DOTS] = "dotted ASCII",
                                             [SINSP_BUFFER_ASCII] = "printable ASCII",
                                             [SINSP_BUFFER_HEX] = "hex",
                                             [SINSP_BUFFER_HEX_ASCII] = "hex and ASCII",
                                             [SINSP_BUFFER_BASE64] = "base64"};
    enum view_type type = screen->feed.view->type;
    size_t room = (size_t)draw_row_room(screen),
           most = screen->row_count > room ? screen->row_count - room : 0;
    if (screen->first_shown + room <= screen->cursor)
        screen->first_shown = screen->cursor - room + 1;
    screen->first_shown = screen->first_shown < screen->cursor ? screen->first_shown : screen->cursor;
    screen->first_shown = screen->first_shown < most ? screen->first_shown : most;
    size_t end = screen->row_count > room ? screen->first_shown + room : screen->row_count;

    if (!screen->row_count)
        terminal_printf(LINE_FIRST_ROW, 0, STYLE_PLAIN, "%s", why_no_rows(screen));
    else if (type != VIEW_SPECTROGRAM)
        terminal_fill(LINE_FIRST_ROW + (int)(screen->cursor - screen->first_shown), 0, COLS, STYLE_CURSOR);
    if (type == VIEW_SPECTROGRAM)
        spectrogram_draw_header();
    else if (type >= VIEW_ECHO)
        terminal_printf(LINE_HEADER, 0, STYLE_BAR, "Data as %s",
                        data_forms[screen->host->chisels->display->rendering.buffer_mode]);
    else
        draw_table(screen, end);
    for (size_t place = screen->first_shown; place < end; place++) {
        int y = LINE_FIRST_ROW + (int)(place - screen->first_shown);
        if (type == VIEW_SPECTROGRAM)
            spectrogram_draw_row(screen->rows[place], y, place == screen->cursor);
        else if (type >= VIEW_ECHO)
            draw_line(screen, place, y);
    }
}

/* A finding is too long for its row, so the cursor's is also spelled out where messages go. */
static void draw_whole_finding(struct screen *screen, int y)
{
    const struct view *view = screen->feed.view;
    screen->scratch.size = 0;
    for (unsigned i = 0; i < view->column_count; i++) {
        if (view->columns[i].width || view->columns[i].is_hidden)
            continue;
        cell_append(&screen->scratch, &screen->feed.sheet, screen_row(screen), i);
        sinsp_text_append(&screen->scratch, "\n", 1);
    }
    terminal_put_wrapped(y, 0, y, LINES - 1, STYLE_STRONG, &screen->scratch);
}

void draw_screen(struct screen *screen)
{
    enum dialog_kind dialog = screen->dialog.kind;
    erase();
    draw_title(screen);
    terminal_fill(LINE_HEADER, 0, COLS, STYLE_BAR);
    if (screen->feed.view && dialog != DIALOG_MENU && dialog != DIALOG_PAGE && dialog != DIALOG_QUESTION)
        draw_rows(screen);
    int first = LINES - 1 - message_lines(screen);
    terminal_put_wrapped(first, 0, first, LINES - 1, STYLE_WARNING, &screen->message);
    if (!dialog && !screen->message.size && screen_row(screen) && screen->feed.view->type == VIEW_FINDINGS)
        draw_whole_finding(screen, first);
    if (dialog)
        dialog_draw(screen);
    else
        draw_keys(screen);
    curs_set(dialog == DIALOG_PROMPT);
    refresh();
}
