#include "metrics_server.h"

struct metrics_server *metrics_server_start(const char *address, struct scap_error *error)
{
    (void)address;
    scap_fail(error, "this program was built without libmicrohttpd, so it cannot serve metrics: install "
                     "libmicrohttpd-dev and build it again");
    return NULL;
}

void metrics_server_publish(struct metrics_server *server, struct sinsp_text *page)
{
    (void)server, (void)page;
}

void metrics_server_stop(struct metrics_server *server)
{
    (void)server;
}
