/* Windows only converts captures, and runs no service. */
#include "supervisor.h"

void supervisor_listen_for(enum supervisor_request request)
{
    (void)request;
}

bool supervisor_take(enum supervisor_request request)
{
    (void)request;
    return false;
}

void supervisor_tell(const char *state)
{
    (void)state;
}
