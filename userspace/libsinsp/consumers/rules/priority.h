/* A rule's priority is one of syslog's severities. */
#ifndef SINSP_CONSUMERS_RULES_PRIORITY_H
#define SINSP_CONSUMERS_RULES_PRIORITY_H

#include <scap/base.h>

#define SEVERITY_DEBUG 7

/* As alerts spell it. */
const char *priority_name(unsigned severity);
bool priority_parse(struct scap_bytes name, unsigned *severity, struct scap_error *error);

#endif
