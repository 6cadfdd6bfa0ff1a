/* --rules: loads the rule set and prints its alerts. */
#ifndef CLI_ALERTS_H
#define CLI_ALERTS_H

#include "session.h"

#include <sinsp/rules.h>

struct alerts {
    struct sinsp_rules *rules; /* NULL without --rules */
    const struct options *options;
    struct sinsp_text line;
};

/* Close them whatever the result. */
bool alerts_open(struct alerts *alerts, const struct session *session, struct scap_error *error);
void alerts_close(struct alerts *alerts);

/* True if any rule matched. */
bool alerts_event(struct alerts *alerts, struct sinsp_event *event);

/* --validate */
bool alerts_validate(const struct session *session, struct scap_error *error);

#endif
