/* Opens the engine that the options ask for, with rings that the machine can afford. */
#ifndef SCAP_LIVE_CHOICE_H
#define SCAP_LIVE_CHOICE_H

#include "driver.h"

#include <scap/scap.h>

struct driver *choose_driver(const struct scap_live_options *options, struct scap_error *error);

#endif
