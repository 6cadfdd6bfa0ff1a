#include "display.h"

#include "output.h"

void display_log(const struct display *display, enum log_level level, const char *message)
{
    if (level >= display->log_level)
        output_message("%s", message);
}

#define LINE(who, type) "*%evt.num %evt.outputtime %evt.cpu " who " %evt.dir " type " %evt.info"
#define IN_CONTAINER " (%container.id) %proc.name (%thread.tid:%thread.vtid)"
#define BOLD(color, text) "\\e[01;" color "m" text "\\e[00m"

const char *display_standard_line(const struct display *display)
{
    if (display->line_style == LINE_CONTAINER)
        return LINE("%container.name" IN_CONTAINER, "%evt.type");
    if (display->line_style == LINE_KUBERNETES)
        return LINE("%k8s.pod.name" IN_CONTAINER, "%evt.type");
    if (display->color && !display->json)
        return LINE(BOLD("32", "%proc.name") " (" BOLD("36", "%proc.pid") ".%thread.tid)",
                    BOLD("34", "%evt.type"));
    if (display->is_terminal)
        return LINE("%proc.name (%proc.pid.%thread.tid)", "%evt.type");
    return LINE("%proc.name (%thread.tid)", "%evt.type");
}

#define CALL_PREFIX(with_time, where)                                                                        \
    ((with_time) ? "*%evt.outputtime " where "%thread.tid<%proc.name>" : "*" where "%thread.tid<%proc.name>")

const char *display_call_prefix(const struct display *display, bool with_time)
{
    if (display->line_style == LINE_CONTAINER)
        return CALL_PREFIX(with_time, "%container.name ");
    if (display->line_style == LINE_KUBERNETES)
        return CALL_PREFIX(with_time, "%k8s.pod.name ");
    return CALL_PREFIX(with_time, "");
}
