/* Addresses, networks and host names as constants. */
#ifndef SINSP_QUESTIONS_FILTER_ADDRESS_H
#define SINSP_QUESTIONS_FILTER_ADDRESS_H

#include "questions/filter/written.h"

/* Adds to the check what the text, which ends in a NUL, stands for: a host may have any number of addresses.
 */
bool add_addresses(struct parser *parser, struct check *check, struct scap_bytes text, size_t at);

#endif
