/* How results are shown. The command line sets it, and a chisel may read it and change the form of data. */
#ifndef CLI_DISPLAY_H
#define CLI_DISPLAY_H

#include <sinsp/sinsp.h>

/* The line that -pc, -pk and -pm choose. Any but the plain one also gives chisels their container columns. */
enum line_style {
    LINE_PLAIN,
    LINE_CONTAINER,
    LINE_KUBERNETES,
};

enum log_level {
    LOG_LEVEL_TRACE,
    LOG_LEVEL_DEBUG,
    LOG_LEVEL_INFO,
    LOG_LEVEL_NOTICE,
    LOG_LEVEL_WARNING,
    LOG_LEVEL_ERROR,
    LOG_LEVEL_CRITICAL,
    LOG_LEVEL_FATAL,
    LOG_LEVEL_OFF,
};

struct display {
    struct sinsp_options rendering; /* call sinsp_configure() after changing it */
    enum line_style line_style;
    enum log_level log_level; /* the least that is logged to stderr */
    const char *stack_filter; /* of --stacks, or NULL */
    bool json;
    bool is_terminal; /* stdout is */
    bool color;       /* stdout gets colour */
};

/* The format of the standard line. */
const char *display_standard_line(const struct display *display);

/* The format of what comes before each call under --strace. */
const char *display_call_prefix(const struct display *display, bool with_time);

/* A line on stderr, if -D or --log-level asks for this level. */
void display_log(const struct display *display, enum log_level level, const char *message);

#endif
