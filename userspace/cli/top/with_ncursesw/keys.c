/* What each key and click does. */
#include "platform.h"
#include "state.h"

#include <stdlib.h>

#define SIDEWAYS_STEP 16
#define WHEEL_STEP 3
#define DOUBLE_CLICK_NS (SCAP_NS_PER_SECOND * 4 / 10)
#define KEY_SHIFT_F12 KEY_F(24)

static void copy_text(struct sinsp_text *to, const struct sinsp_text *from)
{
    to->size = 0;
    sinsp_text_append(to, from->data, from->size);
}

static void descend(struct screen *screen, const struct view *view, struct sinsp_text *test)
{
    if (trail_push(&screen->trail, view, test))
        screen_load(screen);
    else
        screen_say(screen, "There are at most %d levels: go back first.", TRAIL_DEPTH_LIMIT);
    sinsp_text_free(test);
}

/* Opens a view of the cursor's row, or of the whole level if there is none. */
static void open_selection(struct screen *screen, const struct view *view)
{
    struct sinsp_text test = {0};
    rows_move_to(screen, (int64_t)screen->cursor);
    selection_append_test(screen, &test);
    descend(screen, view, &test);
}

static void open_selection_in(struct screen *screen, const char *id)
{
    struct scap_error error;
    const struct view *view = views_find(screen->views, id, &error);
    if (view)
        open_selection(screen, view);
    else
        screen_say(screen, "%s", error.message);
}

static const struct view *first_view_for(struct screen *screen, const char *field)
{
    views_load_all(screen->views);
    for (const struct view *view = screen->views->first; view; view = view->next)
        if (view_applies_to(view, field) && view_is_offered(screen->views, view))
            return view;
    return NULL;
}

static void drill_down(struct screen *screen)
{
    const struct view *view = screen_level(screen)->view;
    if (!screen_row(screen) || view_key_column(view) < 0)
        return;
    if (*view->target) {
        open_selection_in(screen, view->target);
        return;
    }
    const struct view *next = view->type == VIEW_SPECTROGRAM
                                  ? NULL
                                  : first_view_for(screen, view->columns[view_key_column(view)].field);
    open_selection(screen, next ? next : &DIG_VIEW);
}

static void go_back(struct screen *screen)
{
    if (!screen->trail.depth)
        return;
    trail_pop(&screen->trail);
    screen_load(screen);
}

static bool accept_view(struct screen *screen)
{
    const struct dialog *menu = &screen->dialog;
    struct scap_error error;
    const struct view *view = views_find(screen->views, menu->items.items[menu->cursor], &error);
    if (view) {
        trail_show(&screen->trail, view);
        screen_load(screen);
    }
    return true;
}

static void add_views_for(struct screen *screen, const char *field)
{
    struct dialog *menu = &screen->dialog;
    for (const struct view *view = screen->views->first; view; view = view->next) {
        if (!view_applies_to(view, field) || !view_is_offered(screen->views, view))
            continue;
        if (view == screen_level(screen)->view)
            menu->cursor = (int)menu->items.count;
        screen->scratch.size = 0;
        sinsp_text_printf(&screen->scratch, "%s\n\n%s%c", view->name, view->description, '\0');
        dialog_add_item(menu, view->id, screen->scratch.failed ? "" : screen->scratch.data);
    }
}

static void choose_view(struct screen *screen)
{
    views_load_all(screen->views);
    struct dialog *menu = dialog_open(screen, DIALOG_MENU, "Views");
    menu->accept = accept_view;
    add_views_for(screen, screen_level(screen)->key_field);
    if (!menu->items.count) /* a key that no view knows of is just one more filter */
        add_views_for(screen, "");
    if (!menu->items.count)
        dialog_close(screen);
}

static void change_data_form(struct screen *screen)
{
    uint32_t *mode = &screen->host->chisels->display->rendering.buffer_mode;
    *mode = *mode == SINSP_BUFFER_DOTS    ? SINSP_BUFFER_ASCII
            : *mode == SINSP_BUFFER_ASCII ? SINSP_BUFFER_HEX_ASCII
                                          : SINSP_BUFFER_DOTS;
    screen_load(screen);
}

static bool can_sort(struct screen *screen)
{
    const struct view *view = screen_level(screen)->view;
    bool is_in_time_order = view_lists_events(view) || view->type == VIEW_SPECTROGRAM;
    if (is_in_time_order)
        screen_say(screen, "These rows are in order of time.");
    return !is_in_time_order;
}

static void sort_by(struct screen *screen, int column)
{
    struct level *level = screen_level(screen);
    if (column < 0 || !can_sort(screen))
        return;
    level->is_reversed = level->sorting_column == (unsigned)column && !level->is_reversed;
    level->sorting_column = (unsigned)column;
    level->selected.size = screen->cursor = 0;
    rows_arrange(screen);
}

static bool accept_sorting(struct screen *screen)
{
    sort_by(screen, view_shown_column(screen_level(screen)->view, (uint64_t)screen->dialog.cursor + 1));
    return true;
}

static void choose_sorting(struct screen *screen)
{
    const struct level *level = screen_level(screen);
    if (!can_sort(screen))
        return;
    struct dialog *menu = dialog_open(screen, DIALOG_MENU, "Sort by");
    menu->accept = accept_sorting;
    for (unsigned i = 0; i < level->view->column_count; i++) {
        if (i == level->sorting_column)
            menu->cursor = (int)menu->items.count;
        if (!level->view->columns[i].is_hidden)
            dialog_add_item(menu, level->view->columns[i].name, level->view->columns[i].description);
    }
}

static bool accept_action(struct screen *screen)
{
    errand_run_action(screen, &screen_level(screen)->view->actions[screen->dialog.cursor]);
    return true;
}

/* The rows are out of sight in the menu, so the cursor has to keep to its own. */
static void choose_action(struct screen *screen)
{
    const struct view *view = screen_level(screen)->view;
    if (!view->action_count) {
        screen_say(screen, "This view has no actions.");
        return;
    }
    rows_move_to(screen, (int64_t)screen->cursor);
    struct dialog *menu = dialog_open(screen, DIALOG_MENU, "Actions");
    menu->accept = accept_action;
    for (const struct view_action *action = view->actions; action < view->actions + view->action_count;
         action++) {
        char item[128];
        snprintf(item, sizeof item, "%c  %s", action->hotkey ? action->hotkey : ' ', action->description);
        dialog_add_item(menu, item, action->command);
    }
}

static void search_from(struct screen *screen, size_t start)
{
    if (screen->search.size && !rows_search(screen, start))
        screen_say(screen, "No row holds that text.");
}

static void change_search(struct screen *screen)
{
    copy_text(&screen->search, &screen->dialog.text);
    search_from(screen, screen->cursor);
}

static void search_on(struct screen *screen, int key)
{
    if (key == KEY_F(3))
        search_from(screen, screen->cursor + 1);
}

static void ask_for_search(struct screen *screen)
{
    struct dialog *prompt = dialog_open(screen, DIALOG_PROMPT, "Find (F3 for the next)");
    prompt->change = change_search;
    prompt->other_key = search_on;
}

static void change_text_filter(struct screen *screen)
{
    copy_text(&screen_level(screen)->text_filter, &screen->dialog.text);
    rows_arrange(screen);
}

static void drop_text_filter(struct screen *screen)
{
    screen->dialog.text.size = 0;
    change_text_filter(screen);
}

static bool accept_filter(struct screen *screen)
{
    struct sinsp_text *text = &screen->dialog.text;
    struct scap_error error = {"out of memory"};
    while (text->size && text->data[text->size - 1] == ' ')
        text->size--;
    if (text->size) {
        sinsp_text_append(text, "", 1);
        text->size -= !text->failed;
        struct sinsp_filter *filter =
            text->failed ? NULL : sinsp_filter_new(screen->host->chisels->sinsp, text->data, &error);
        sinsp_filter_free(filter);
        if (!filter) {
            screen_say(screen, "%s", error.message);
            return false;
        }
    }
    copy_text(&screen_level(screen)->typed_filter, text);
    screen_load(screen);
    return true;
}

static void ask_for_filter(struct screen *screen, bool is_language);

static void switch_filter_kind(struct screen *screen, int key)
{
    if (key == KEY_F(2))
        ask_for_filter(screen, screen->dialog.accept != accept_filter);
}

static void ask_for_filter(struct screen *screen, bool is_language)
{
    const struct level *level = screen_level(screen);
    struct dialog *prompt =
        dialog_open(screen, DIALOG_PROMPT, is_language ? "Filter (F2 for text)" : "Text (F2 for a filter)");
    copy_text(&prompt->text, is_language ? &level->typed_filter : &level->text_filter);
    prompt->other_key = switch_filter_kind;
    prompt->accept = is_language ? accept_filter : NULL;
    prompt->change = is_language ? NULL : change_text_filter;
    prompt->cancel = is_language ? NULL : drop_text_filter;
}

static bool accept_line(struct screen *screen)
{
    const struct sinsp_text *text = &screen->dialog.text;
    char digits[16], *end;
    snprintf(digits, sizeof digits, "%.*s", (int)text->size, text->size ? text->data : "");
    int64_t line = strtoll(digits, &end, 10);
    if (*end || end == digits) {
        screen_say(screen, "Give the number of a line.");
        return false;
    }
    rows_move_to(screen, line - 1);
    return true;
}

static void pause_or_resume(struct screen *screen)
{
    if (top_is_live(screen->host))
        screen->feed.is_paused = !screen->feed.is_paused;
}

static void clear_list(struct screen *screen)
{
    if (!screen->feed.view || !screen->feed.type->appends)
        return;
    sheet_drop_first(&screen->feed.sheet, screen->feed.sheet.count);
    screen->follows = top_is_live(screen->host);
    rows_arrange(screen);
}

static void stop_reading(struct screen *screen)
{
    if (!screen->is_reading || top_is_live(screen->host))
        return;
    screen->was_stopped = true;
    sinsp_pipeline_stop(screen->host->chisels->pipeline);
}

static void click_header(struct screen *screen, int x)
{
    const struct view *view = screen_level(screen)->view;
    int found = -1;
    for (unsigned i = 0; i < view->column_count; i++)
        if (!view->columns[i].is_hidden && screen->lefts[i] <= x)
            found = (int)i;
    sort_by(screen, found);
}

static size_t row_at(const struct screen *screen, int y)
{
    size_t place = screen->first_shown + (size_t)(y > LINE_FIRST_ROW ? y - LINE_FIRST_ROW : 0);
    return place < screen->row_count ? place : screen->row_count - 1;
}

static void end_drag(struct screen *screen, const MEVENT *release)
{
    const MEVENT *press = &screen->press;
    if (screen_level(screen)->view->type != VIEW_SPECTROGRAM || !screen->row_count ||
        press->y < LINE_FIRST_ROW || (press->x == release->x && press->y == release->y))
        return;
    struct sinsp_text test = {0};
    spectrogram_append_test(screen, &test, row_at(screen, press->y < release->y ? press->y : release->y),
                            row_at(screen, press->y < release->y ? release->y : press->y),
                            press->x < release->x ? press->x : release->x,
                            press->x < release->x ? release->x : press->x);
    descend(screen, &DIG_VIEW, &test);
}

/* Gives the key that the click stands for, or ERR. */
static int handle_mouse(struct screen *screen)
{
    MEVENT event = terminal_mouse_event();
    if (event.bstate & (BUTTON4_PRESSED | BUTTON5_PRESSED))
        rows_move_to(screen,
                     (int64_t)screen->cursor + (event.bstate & BUTTON4_PRESSED ? -WHEEL_STEP : WHEEL_STEP));
    if (event.bstate & BUTTON1_RELEASED)
        end_drag(screen, &event);
    if (!(event.bstate & BUTTON1_PRESSED))
        return ERR;
    uint64_t now = platform_monotonic_ns();
    bool is_double = event.y == screen->press.y && now - screen->pressed_at < DOUBLE_CLICK_NS;
    screen->press = event;
    screen->pressed_at = is_double ? 0 : now;
    if (event.y == LINES - 1) {
        screen->press.y = 0; /* it starts no drag */
        return draw_key_at(screen, event.x);
    }
    if (event.y == LINE_FILTER) {
        ask_for_filter(screen, true);
    } else if (event.y == LINE_HEADER) {
        click_header(screen, event.x);
    } else if (event.y >= LINE_FIRST_ROW && screen->row_count) {
        if (is_double)
            return KEY_ENTER;
        rows_move_to(screen, (int64_t)row_at(screen, event.y));
    }
    return ERR;
}

/* False if the key moves nothing. */
static bool handle_movement(struct screen *screen, int key)
{
    int64_t place = (int64_t)screen->cursor, page = draw_row_room(screen);
    if (key == KEY_UP || key == KEY_DOWN)
        rows_move_to(screen, place + (key == KEY_UP ? -1 : 1));
    else if (key == KEY_PPAGE || key == KEY_NPAGE)
        rows_move_to(screen, place + (key == KEY_PPAGE ? -page : page));
    else if (key == KEY_HOME || key == KEY_END)
        rows_move_to(screen, key == KEY_HOME ? 0 : INT64_MAX);
    else if (key == KEY_LEFT || key == KEY_RIGHT)
        screen->shift += key == KEY_RIGHT ? SIDEWAYS_STEP : screen->shift ? -SIDEWAYS_STEP : 0;
    else
        return false;
    return true;
}

static void choose_view_or_form(struct screen *screen)
{
    if (screen_level(screen)->view->type >= VIEW_ECHO)
        change_data_form(screen);
    else
        choose_view(screen);
}

static void search_next(struct screen *screen)
{
    search_on(screen, KEY_F(3));
}

static void ask_for_text(struct screen *screen)
{
    ask_for_filter(screen, false);
}

static void ask_for_line(struct screen *screen)
{
    dialog_open(screen, DIALOG_PROMPT, "Go to line")->accept = accept_line;
}

static void quit(struct screen *screen)
{
    screen->is_quitting = true;
}

/* Each either runs a function, or opens a view of the selection. */
static const struct binding {
    int keys[3];
    void (*run)(struct screen *screen);
    const char *view;
} BINDINGS[] = {
    {{KEY_ENTER}, drill_down, NULL},
    {{KEY_BACKSPACE}, go_back, NULL},
    {{KEY_F(1), 'h', '?'}, page_help, NULL},
    {{KEY_F(2)}, choose_view_or_form, NULL},
    {{'/', CONTROL('f')}, ask_for_search, NULL},
    {{KEY_F(3)}, search_next, NULL},
    {{KEY_F(4), '\\'}, ask_for_text, NULL},
    {{KEY_F(5), 'e'}, NULL, "echo"},
    {{KEY_F(6), 'd'}, NULL, "dig"},
    {{KEY_F(7)}, page_legend, NULL},
    {{KEY_F(8)}, choose_action, NULL},
    {{KEY_F(9), '>'}, choose_sorting, NULL},
    {{KEY_F(10), 'q'}, quit, NULL},
    {{KEY_F(12)}, NULL, "spectro_all"},
    {{KEY_SHIFT_F12}, NULL, "spectro_file"},
    {{CONTROL('g')}, ask_for_line, NULL},
    {{'p'}, pause_or_resume, NULL},
    {{KEY_DC, 'c'}, clear_list, NULL},
    {{'w'}, errand_ask_to_save, NULL},
    {{'='}, page_command_line, NULL},
    {{KEY_ESCAPE}, stop_reading, NULL},
};

static const struct binding *binding_of(int key)
{
    for (const struct binding *each = BINDINGS; each < BINDINGS + sizeof BINDINGS / sizeof *BINDINGS; each++)
        if (each->keys[0] == key || each->keys[1] == key || each->keys[2] == key)
            return each;
    return NULL;
}

/* The screen's own keys come before a view's hotkeys, so that none of them ever runs a program. */
void keys_handle(struct screen *screen, int key)
{
    static const char shifted_digits[] = "!@#$%^&*(";
    const struct view *view = screen_level(screen)->view;
    if (key == KEY_RESIZE || key == 0)
        return;
    if (key != KEY_MOUSE)
        screen->message.size = 0;
    if (screen->dialog.kind) {
        dialog_handle(screen, key);
        return;
    }
    if ((key == KEY_MOUSE && (key = handle_mouse(screen)) == ERR) || handle_movement(screen, key))
        return;
    const struct binding *binding = binding_of(key);
    const char *digit = key < KEY_MIN ? strchr(shifted_digits, key) : NULL;
    if (binding && binding->run)
        binding->run(screen);
    else if (binding)
        open_selection_in(screen, binding->view);
    else if (digit)
        sort_by(screen, view_shown_column(view, (uint64_t)(digit - shifted_digits) + 1));
    for (unsigned i = 0; i < view->action_count && !binding && !digit; i++) {
        if (view->actions[i].hotkey == key) {
            errand_run_action(screen, &view->actions[i]);
            return;
        }
    }
}
