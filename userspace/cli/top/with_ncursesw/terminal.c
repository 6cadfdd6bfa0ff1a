#include "terminal.h"

#include <fcntl.h>
#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

#define CLICK_LIMIT 8
#define TAB_WIDTH 4
#define ESCAPE_DELAY_MS 50

static const int FATAL_SIGNALS[] = {SIGQUIT, SIGILL, SIGABRT, SIGFPE, SIGSEGV, SIGBUS, SIGXCPU};

static struct {
    SCREEN *screen;
    FILE *output;
    attr_t styles[STYLE_HEAT + HEAT_LEVELS];
    bool has_blocks;
    MEVENT clicks[CLICK_LIMIT]; /* newest first */
    int click_count;
} terminal;

static void on_fatal_signal(int number)
{
    endwin(); /* NOLINT(bugprone-signal-handler): the process is lost, and the user's terminal need not be */
    signal(number, SIG_DFL);
    raise(number);
}

static void handle_fatal_signals(void (*handler)(int))
{
    for (size_t i = 0; i < sizeof FATAL_SIGNALS / sizeof *FATAL_SIGNALS; i++)
        signal(FATAL_SIGNALS[i], handler);
}

static void set_color(int style, short foreground, short background, attr_t attributes)
{
    init_pair((short)style, foreground, background);
    terminal.styles[style] = COLOR_PAIR(style) | attributes;
}

static void choose_styles(bool with_color)
{
    /* From dark green through yellow to red, among xterm's 256. */
    static const short heat[HEAT_LEVELS] = {22, 28, 34, 40, 76, 112, 148, 184, 220, 214, 208, 202, 196, 160};
    terminal.styles[STYLE_STRONG] = terminal.styles[STYLE_WARNING] = terminal.styles[STYLE_WRITE] = A_BOLD;
    terminal.styles[STYLE_BAR] = terminal.styles[STYLE_CURSOR] = A_REVERSE;
    terminal.styles[STYLE_SORTED] = A_REVERSE | A_BOLD | A_UNDERLINE;
    if (!with_color || !has_colors() || start_color() == ERR || use_default_colors() == ERR)
        return;
    set_color(STYLE_BAR, COLOR_BLACK, COLOR_GREEN, 0);
    set_color(STYLE_SORTED, COLOR_BLACK, COLOR_CYAN, 0);
    set_color(STYLE_CURSOR, COLOR_BLACK, COLOR_CYAN, 0);
    set_color(STYLE_WARNING, COLOR_YELLOW, -1, A_BOLD);
    set_color(STYLE_READ, COLOR_RED, -1, 0);
    set_color(STYLE_WRITE, COLOR_CYAN, -1, 0);
    for (int level = 0; level < HEAT_LEVELS && COLORS >= 256; level++)
        set_color(STYLE_HEAT + level, COLOR_BLACK, heat[level], 0);
}

bool terminal_open(bool with_color, bool is_plain, struct scap_error *error)
{
    if (!is_plain)
        setlocale(LC_CTYPE, "");
    /* The program's own stdout is a stream with no descriptor. */
    if (!(terminal.output = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "w")))
        return scap_fail(error, "cannot open the terminal: add --raw or -j to print the view");
    terminal.screen = newterm(NULL, terminal.output, stdin);
    if (!terminal.screen || !tigetstr("cup")) {
        terminal_close();
        return scap_fail(error, "TERM=%s names no terminal that can hold a screen: try TERM=xterm, or --raw",
                         getenv("TERM") ? getenv("TERM") : "");
    }
    handle_fatal_signals(on_fatal_signal);
    terminal.has_blocks = strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
    cbreak();
    noecho();
    keypad(stdscr, TRUE);
    set_escdelay(ESCAPE_DELAY_MS);
    choose_styles(with_color);
    mouseinterval(0);
    if (!is_plain)
        mousemask(BUTTON1_PRESSED | BUTTON1_RELEASED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
    return true;
}

void terminal_close(void)
{
    if (terminal.screen) {
        endwin();
        delscreen(terminal.screen);
        handle_fatal_signals(SIG_DFL);
    }
    if (terminal.output)
        fclose(terminal.output);
    memset(&terminal, 0, sizeof terminal);
}

bool terminal_has_blocks(void)
{
    return terminal.has_blocks;
}

bool terminal_has_hung_up(void)
{
    struct pollfd input = {.fd = STDIN_FILENO};
    return poll(&input, 1, 0) > 0;
}

int terminal_key(int milliseconds)
{
    if (terminal.click_count && --terminal.click_count)
        return KEY_MOUSE;
    timeout(milliseconds);
    int key = getch();
    /* Mouse events that come together are one key, and ncurses hands them out backwards. */
    while (key == KEY_MOUSE && terminal.click_count < CLICK_LIMIT &&
           getmouse(&terminal.clicks[terminal.click_count]) == OK)
        terminal.click_count++;
    if (key == '\n' || key == '\r')
        return KEY_ENTER;
    return key == 0x7f || key == CONTROL('h') ? KEY_BACKSPACE : key;
}

MEVENT terminal_mouse_event(void)
{
    return terminal.click_count ? terminal.clicks[terminal.click_count - 1] : (MEVENT){0};
}

/* Takes one character. One that is a control, or that the locale cannot show, becomes a dot. */
static int next_character(const char **text, const char *end, wchar_t *character)
{
    mbstate_t state = {0};
    size_t size = mbrtowc(character, *text, (size_t)(end - *text), &state);
    bool is_valid = size > 0 && size <= (size_t)(end - *text);
    int width = is_valid ? wcwidth(*character) : -1;
    *text += is_valid ? size : 1;
    if (is_valid && *character == '\t') {
        *character = ' ';
        return TAB_WIDTH;
    }
    if (width > 0)
        return width;
    *character = '.';
    return 1;
}

int terminal_width_of(const char *text, size_t size)
{
    return terminal_put(0, 0, 0, STYLE_PLAIN, text, size);
}

int terminal_put(int y, int x, int limit, enum style style, const char *text, size_t size)
{
    limit = limit < COLS ? limit : COLS;
    attrset(terminal.styles[style]);
    for (const char *end = size ? text + size : text; text < end;) {
        wchar_t character;
        int width = next_character(&text, end, &character);
        if (x >= 0 && x + width <= limit)
            mvaddnwstr(y, x, &character, 1);
        x += width;
    }
    return x;
}

int terminal_printf(int y, int x, enum style style, const char *format, ...)
{
    char text[1024];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    return terminal_put(y, x, COLS, style, text, strlen(text));
}

void terminal_fill(int y, int x, int width, enum style style)
{
    attrset(terminal.styles[style]);
    for (int at = x < 0 ? 0 : x; at < x + width && at < COLS; at++)
        mvaddch(y, at, ' ');
}

/* Where the line that starts at `text` ends: at a line break, or else at the last space that fits. */
static const char *end_of_line(const char *text, const char *end, int room)
{
    const char *space = NULL;
    for (const char *at = text; at < end;) {
        const char *before = at;
        wchar_t character;
        if (*at == '\n')
            return at;
        if (*at == ' ' && at > text)
            space = at;
        room -= next_character(&at, end, &character);
        if (room < 0 && before > text)
            return space ? space : before;
    }
    return end;
}

int terminal_put_wrapped(int y, int x, int top, int bottom, enum style style, const struct sinsp_text *text)
{
    int lines = 0;
    for (const char *at = text->data, *end = text->size ? at + text->size : at; at < end; lines++) {
        const char *stop = end_of_line(at, end, COLS - x);
        if (y + lines >= top && y + lines < bottom)
            terminal_put(y + lines, x, COLS, style, at, (size_t)(stop - at));
        at = stop + (stop < end && (*stop == '\n' || *stop == ' '));
    }
    return lines;
}
