#include "top/screen.h"

bool screen_run(struct top_host *host, struct views *views, const struct view *view, struct scap_error *error)
{
    (void)host, (void)views, (void)view;
    return scap_fail(error,
                     "this build has no ncursesw, and so no screen: add --raw or -j to print the view");
}
