#include "streams.h"

#include "platform.h"

void streams_open(void)
{
    /* A replay can wait for its reader. */
}

void streams_guard(bool must_keep_up)
{
    (void)must_keep_up;
}

void streams_syslog(int severity, struct scap_bytes line)
{
    platform_syslog(severity, line);
}

bool streams_drain(struct scap_error *error)
{
    (void)error;
    return true;
}
