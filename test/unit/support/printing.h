/* Prints events through format strings, for tests that state the expected text. */
#ifndef TEST_SUPPORT_PRINTING_H
#define TEST_SUPPORT_PRINTING_H

#include <sinsp/sinsp.h>

/* The line, until the next call of either; "(skipped)" if an absent field skips it. A bad format fails the
 * test. */
const char *printed(struct sinsp_event *event, const char *format);
const char *printed_json(struct sinsp_event *event, const char *format);

#endif
