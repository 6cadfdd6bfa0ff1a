/* Seeded events in which a few threads keep changing their names, users, parents and descriptors. */
#ifndef TEST_SUPPORT_BUSTLE_H
#define TEST_SUPPORT_BUSTLE_H

#include "support/script.h"

/* The same steps give the same events. Step 0 loads the threads. NULL if the handle hid the event. */
struct sinsp_event *bustle_event(struct script *script, unsigned step);

#endif
