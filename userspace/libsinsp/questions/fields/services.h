/* The names of well-known ports. */
#ifndef SINSP_QUESTIONS_FIELDS_SERVICES_H
#define SINSP_QUESTIONS_FIELDS_SERVICES_H

#include <sinsp/sinsp.h>

/* NULL if the port has no name. With a protocol other than TCP or UDP, either will do. */
const char *service_name(struct sinsp *sinsp, unsigned port, enum scap_protocol protocol);

/* False if no service has this name or alias. */
bool service_port(struct sinsp *sinsp, struct scap_bytes name, uint16_t *port);

struct service_table;
void service_table_free(struct service_table *table);

#endif
