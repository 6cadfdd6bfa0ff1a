/* The terminal under ncurses: taking it, giving it back, and drawing traced text on it. */
#ifndef CLI_TOP_TERMINAL_H
#define CLI_TOP_TERMINAL_H

#include <sinsp/text.h>

#define NCURSES_NOMACROS 1
#include <curses.h>

#define CONTROL(letter) ((letter)&0x1f)
#define KEY_ESCAPE 27
#define HEAT_LEVELS 14

enum style {
    STYLE_PLAIN,
    STYLE_STRONG,
    STYLE_BAR,
    STYLE_SORTED,
    STYLE_CURSOR,
    STYLE_WARNING,
    STYLE_READ,
    STYLE_WRITE,
    STYLE_HEAT, /* the first of HEAT_LEVELS */
};

/* A plain terminal gets no mouse, and only ASCII. */
bool terminal_open(bool with_color, bool is_plain, struct scap_error *error);
void terminal_close(void);
bool terminal_has_blocks(void);
bool terminal_has_hung_up(void);

/* The next key, or ERR if none comes in time. Each of Enter and Backspace has one code. */
int terminal_key(int milliseconds);
/* What the latest KEY_MOUSE stands for. */
MEVENT terminal_mouse_event(void);

/* How many columns text takes. What could drive a terminal is drawn as dots. */
int terminal_width_of(const char *text, size_t size);
/* Draws what lies between column 0 and `limit`, and gives the column after the text. `x` may be negative. */
int terminal_put(int y, int x, int limit, enum style style, const char *text, size_t size);
int terminal_printf(int y, int x, enum style style, const char *format, ...) SCAP_PRINTF(4, 5);
void terminal_fill(int y, int x, int width, enum style style);
/* Breaks text into lines, and draws those of them that lie from `top` to before `bottom`. Gives their number.
 */
int terminal_put_wrapped(int y, int x, int top, int bottom, enum style style, const struct sinsp_text *text);

#endif
