/* Menus, pages of text, prompts and questions. Whoever opens one says what accepting it does. */
#include "state.h"

#include <limits.h>

#define TYPED_LIMIT 4096

struct dialog *dialog_open(struct screen *screen, enum dialog_kind kind, const char *title)
{
    dialog_close(screen);
    screen->dialog = (struct dialog){.kind = kind, .title = title};
    return &screen->dialog;
}

void dialog_add_item(struct dialog *dialog, const char *item, const char *note)
{
    if (word_list_add(&dialog->notes, note, strlen(note)))
        word_list_add(&dialog->items, item, strlen(item));
}

void dialog_close(struct screen *screen)
{
    word_list_clear(&screen->dialog.items);
    word_list_clear(&screen->dialog.notes);
    sinsp_text_free(&screen->dialog.text);
    screen->dialog = (struct dialog){0};
}

static int room(void)
{
    return LINES - 1 > LINE_FIRST_ROW ? LINES - 1 - LINE_FIRST_ROW : 1;
}

static int first_item_shown(const struct dialog *dialog)
{
    return dialog->cursor / room() * room();
}

static void accept(struct screen *screen)
{
    struct dialog *dialog = &screen->dialog;
    enum dialog_kind kind = dialog->kind;
    /* It may open another. */
    if ((!dialog->accept || dialog->accept(screen)) && dialog->kind == kind)
        dialog_close(screen);
}

/* False if the key does not edit. */
static bool edit(struct sinsp_text *text, int key)
{
    if (key == KEY_BACKSPACE) {
        while (text->size && (text->data[--text->size] & 0xc0) == 0x80)
            continue;
    } else if (key == CONTROL('u')) {
        text->size = 0;
    } else if (key >= ' ' && key <= UCHAR_MAX) {
        sinsp_text_append(text, &(char){(char)key}, text->size < TYPED_LIMIT);
    } else {
        return false;
    }
    return true;
}

static void move_to_typed_item(struct dialog *dialog)
{
    for (size_t i = dialog->items.count; dialog->text.size && i-- > 0;)
        if (strncasecmp(dialog->items.items[i], dialog->text.data, dialog->text.size) == 0)
            dialog->cursor = (int)i;
}

static void move_cursor(struct dialog *dialog, int key)
{
    int last = dialog->kind == DIALOG_MENU
                   ? (int)dialog->items.count - 1
                   : terminal_put_wrapped(0, 0, 0, 0, STYLE_PLAIN, &dialog->text) - room();
    int place = key == KEY_UP      ? dialog->cursor - 1
                : key == KEY_DOWN  ? dialog->cursor + 1
                : key == KEY_PPAGE ? dialog->cursor - room()
                : key == KEY_NPAGE ? dialog->cursor + room()
                : key == KEY_HOME  ? 0
                : key == KEY_END   ? last
                                   : dialog->cursor;
    place = place < last ? place : last;
    dialog->cursor = place > 0 ? place : 0;
}

static int key_for_mouse(struct dialog *dialog)
{
    MEVENT event = terminal_mouse_event();
    if (event.bstate & (BUTTON4_PRESSED | BUTTON5_PRESSED))
        return event.bstate & BUTTON4_PRESSED ? KEY_UP : KEY_DOWN;
    int item = first_item_shown(dialog) + event.y - LINE_FIRST_ROW;
    if (!(event.bstate & BUTTON1_PRESSED))
        return ERR;
    if (event.y < LINE_FIRST_ROW || event.y == LINES - 1 || item >= (int)dialog->items.count)
        return KEY_ESCAPE;
    dialog->cursor = item;
    return KEY_ENTER;
}

void dialog_handle(struct screen *screen, int key)
{
    struct dialog *dialog = &screen->dialog;
    if (key == KEY_MOUSE && (key = key_for_mouse(dialog)) == ERR)
        return;
    if (dialog->kind == DIALOG_QUESTION)
        key = key == 'y' || key == 'Y' ? KEY_ENTER : KEY_ESCAPE;
    bool has_text = dialog->kind != DIALOG_PAGE && dialog->text.size;
    bool leaves = key == KEY_ESCAPE || key == KEY_F(10) || (dialog->kind == DIALOG_PAGE && key == 'q') ||
                  (dialog->kind != DIALOG_PROMPT && key == KEY_BACKSPACE && !has_text);
    if (leaves) {
        if (dialog->cancel)
            dialog->cancel(screen);
        dialog_close(screen);
    } else if (key == KEY_ENTER) {
        accept(screen);
    } else if (dialog->kind != DIALOG_PAGE && edit(&dialog->text, key)) {
        move_to_typed_item(dialog);
        if (dialog->change)
            dialog->change(screen);
    } else if (dialog->kind != DIALOG_PROMPT) {
        move_cursor(dialog, key);
    } else if (dialog->other_key) {
        dialog->other_key(screen, key);
    }
}

static void draw_menu(struct screen *screen)
{
    const struct dialog *dialog = &screen->dialog;
    int width = 0, first = first_item_shown(dialog);
    for (size_t i = 0; i < dialog->items.count; i++) {
        int item = terminal_width_of(dialog->items.items[i], strlen(dialog->items.items[i]));
        width = item > width ? item : width;
    }
    width = width < COLS / 2 ? width : COLS / 2;
    for (int i = first; i < (int)dialog->items.count && i < first + room(); i++) {
        enum style style = i == dialog->cursor ? STYLE_CURSOR : STYLE_PLAIN;
        terminal_fill(LINE_FIRST_ROW + i - first, 0, width, style);
        terminal_put(LINE_FIRST_ROW + i - first, 0, width, style, dialog->items.items[i],
                     strlen(dialog->items.items[i]));
    }
    screen->scratch.size = 0;
    if (dialog->items.count)
        sinsp_text_printf(&screen->scratch, "%s", dialog->notes.items[dialog->cursor]);
    terminal_put_wrapped(LINE_FIRST_ROW, width + 3, LINE_FIRST_ROW, LINES - 1, STYLE_PLAIN, &screen->scratch);
    int x = terminal_printf(LINES - 1, 0, STYLE_PLAIN,
                            "%d/%zu  Enter chooses, Esc goes back, and typing finds: ", dialog->cursor + 1,
                            dialog->items.count);
    terminal_put(LINES - 1, x, COLS, STYLE_STRONG, dialog->text.data, dialog->text.size);
}

static void draw_prompt(const struct dialog *dialog)
{
    int width = terminal_width_of(dialog->text.data, dialog->text.size),
        title = (int)strlen(dialog->title) + 2;
    int x = title + width < COLS ? 0 : COLS - 1 - title - width;
    x = terminal_printf(LINES - 1, x, STYLE_STRONG, "%s: ", dialog->title);
    move(LINES - 1, terminal_put(LINES - 1, x, COLS, STYLE_PLAIN, dialog->text.data, dialog->text.size));
}

void dialog_draw(struct screen *screen)
{
    const struct dialog *dialog = &screen->dialog;
    if (dialog->kind == DIALOG_PROMPT) {
        draw_prompt(dialog);
        return;
    }
    terminal_printf(LINE_HEADER, 0, STYLE_BAR, "%s", dialog->title);
    if (dialog->kind == DIALOG_MENU) {
        draw_menu(screen);
        return;
    }
    int lines = terminal_put_wrapped(LINE_FIRST_ROW - dialog->cursor, 0, LINE_FIRST_ROW, LINES - 1,
                                     STYLE_PLAIN, &dialog->text);
    terminal_printf(LINES - 1, 0, STYLE_STRONG, "%s",
                    dialog->kind == DIALOG_QUESTION ? "y runs it, and any other key does not"
                    : lines > room()                ? "Arrows scroll, and Esc goes back"
                                                    : "Esc goes back");
}
