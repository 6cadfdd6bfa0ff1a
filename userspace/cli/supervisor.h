/* Whoever runs the command as a service: their signals, and what systemd is told. */
#ifndef CLI_SUPERVISOR_H
#define CLI_SUPERVISOR_H

#include <stdbool.h>

enum supervisor_request {
    REQUEST_SAVE,   /* SIGUSR1 */
    REQUEST_RELOAD, /* SIGHUP */
};

void supervisor_listen_for(enum supervisor_request request);
/* Whether it has come since the last call. */
bool supervisor_take(enum supervisor_request request);

/* Lines such as READY=1, as in sd_notify(3). It never waits, and does nothing without NOTIFY_SOCKET. */
void supervisor_tell(const char *state);

#endif
