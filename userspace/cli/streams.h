/*
 * Keeps a reader of stdout, stderr or syslog that has stalled from holding up a live capture. Until
 * streams_guard() is called, and where there is no live capture, writing blocks as it always does.
 */
#ifndef CLI_STREAMS_H
#define CLI_STREAMS_H

#include <scap/base.h>

/* Comes before any use of stdout and stderr, since it may replace them. */
void streams_open(void);

/*
 * From now on a stop signal ends any wait for a reader. With `must_keep_up` there is no wait at all, since
 * some other output would suffer: what a reader has not taken is queued up to a limit, and then lost.
 */
void streams_guard(bool must_keep_up);

/* `severity` is syslog's: 0 for an emergency to 7 for debugging. */
void streams_syslog(int severity, struct scap_bytes line);

/* Waits for what is queued, for as long as the readers take some. False if anything was lost, and why. */
bool streams_drain(struct scap_error *error);

#endif
