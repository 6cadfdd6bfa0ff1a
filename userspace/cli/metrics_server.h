/* Serves the latest page of metrics over HTTP from a thread of its own, so that no client delays the capture.
 */
#ifndef CLI_METRICS_SERVER_H
#define CLI_METRICS_SERVER_H

#include <sinsp/text.h>

struct metrics_server;

/* `address` is PORT, HOST:PORT or [HOST]:PORT. NULL on failure. */
struct metrics_server *metrics_server_start(const char *address, struct scap_error *error);
/* Takes the page, and leaves the one before in its place. */
void metrics_server_publish(struct metrics_server *server, struct sinsp_text *page);
void metrics_server_stop(struct metrics_server *server);

#endif
