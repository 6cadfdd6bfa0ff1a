/* Pages of text: the keys, a view's legend, and the command line that equals what is on the screen. */
#include "state.h"
#include "top/action.h"

static const char HELP[] =
    "Arrows PgUp PgDn Home End   Move, and scroll sideways\n"
    "Enter, Backspace            Drill down into the row; go back\n"
    "F2                          Choose a view. In echo and dig: the form of data\n"
    "F5 e, F6 d                  Echo the row's data; dig into its events\n"
    "F12, Shift-F12              Spectrogram of its calls; of its file calls\n"
    "/ Ctrl-F, F3                Search as you type; next match\n"
    "F4 \\                        Keep rows by text. F2 there: the filter language\n"
    "F9 >, Shift-1 to Shift-9    Sort by a column; again reverses it\n"
    "F7                          What this view's columns mean\n"
    "F8                          Run a program on the row, such as lsof or kill\n"
    "w                           Save the row's events as a capture\n"
    "=                           Show the equal command line\n"
    "Ctrl-G                      Go to a line\n"
    "p, c Del                    Pause; empty a list\n"
    "Esc                         Stop reading a long file\n"
    "q F10                       Quit\n"
    "\n"
    "Click a title to sort, the filter to edit it, or a key below to press it. A double "
    "click drills down. In a spectrogram, drag a rectangle to see its calls.";

void page_help(struct screen *screen)
{
    sinsp_text_printf(&dialog_open(screen, DIALOG_PAGE, "Keys")->text, "%s", HELP);
}

void page_legend(struct screen *screen)
{
    const struct view *view = screen_level(screen)->view;
    struct sinsp_text *text = &dialog_open(screen, DIALOG_PAGE, "Legend")->text;
    sinsp_text_printf(text, "%s\n\n", view->description);
    for (unsigned i = 0; i < view->column_count && view->type < VIEW_ECHO; i++)
        if (!view->columns[i].is_hidden)
            sinsp_text_printf(text, "%-10s %s\n", view->columns[i].name, view->columns[i].description);
    if (screen->feed.sheet.history_length)
        sinsp_text_printf(text, "%-10s The column before it, %s, on one scale for all rows.\n", "HISTORY",
                          top_is_live(screen->host) ? "in the last intervals" : "through the file");
    for (size_t i = 0; i < view->tips.count; i++)
        sinsp_text_printf(text, "\n%s\n", view->tips.items[i]);
    sinsp_text_printf(text, "\nId: %s\nEvents: %s\n", view->id, *view->filter ? view->filter : "all");
}

void shell_append_word(struct sinsp_text *text, const char *word)
{
    if (action_value_is_plain(word, strlen(word))) {
        sinsp_text_printf(text, " %s", word);
        return;
    }
    sinsp_text_printf(text, " '");
    for (; *word; word++)
        sinsp_text_printf(text, *word == '\'' ? "%c\\''" : "%c", *word);
    sinsp_text_printf(text, "'");
}

static void append_command(struct screen *screen, const char *purpose, const char *options,
                           struct sinsp_text *filter)
{
    static const char *const data_options[] = {[SINSP_BUFFER_DOTS] = "",
                                               [SINSP_BUFFER_ASCII] = " -A",
                                               [SINSP_BUFFER_HEX] = " -x",
                                               [SINSP_BUFFER_HEX_ASCII] = " -X",
                                               [SINSP_BUFFER_BASE64] = " -b"};
    const struct display *display = screen->host->chisels->display;
    struct sinsp_text *text = &screen->dialog.text;
    sinsp_text_printf(text, "%s\n\nsysdrill", purpose);
    for (size_t i = 0; i < screen->host->source_words.count; i++)
        shell_append_word(text, screen->host->source_words.items[i]);
    sinsp_text_printf(text, "%s%s%s", display->line_style == LINE_PLAIN ? "" : " -pc",
                      data_options[display->rendering.buffer_mode], options);
    if (filter->size && !filter->failed)
        shell_append_word(text, filter->data);
    sinsp_text_printf(text, "\n\n");
    sinsp_text_free(filter);
}

void page_command_line(struct screen *screen)
{
    struct sinsp_text level = {0}, selection = {0};
    char options[256];
    snprintf(options, sizeof options, " --view %s --raw", screen_level(screen)->view->id);
    dialog_open(screen, DIALOG_PAGE, "Command lines");
    trail_append_filter(&screen->trail, &level);
    append_command(screen, "These rows. Without --raw it opens this screen, and -j gives JSON:", options,
                   &level);
    selection_append_filter(screen, &selection);
    append_command(screen, "The events of the selected row:", "", &selection);
}
