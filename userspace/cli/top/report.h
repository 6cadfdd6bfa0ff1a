/* Views on standard output: --raw, and the JSON that Sysdig Inspect reads. */
#ifndef CLI_TOP_REPORT_H
#define CLI_TOP_REPORT_H

#include "host.h"
#include "views.h"

bool report_view(struct top_host *host, const struct view *view, struct scap_error *error);
void report_catalogue(const struct views *views);

#endif
