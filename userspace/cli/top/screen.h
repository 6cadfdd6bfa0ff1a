#ifndef CLI_TOP_SCREEN_H
#define CLI_TOP_SCREEN_H

#include "host.h"
#include "views.h"

/* Takes the terminal, starts at `view`, and gives the terminal back when the user quits or a signal comes. */
bool screen_run(struct top_host *host, struct views *views, const struct view *view,
                struct scap_error *error);

#endif
