/* What -cl and -i print. */
#ifndef CLI_CHISEL_LISTING_H
#define CLI_CHISEL_LISTING_H

#include "session.h"

bool listing_print_all(struct session *session, struct scap_error *error);
bool listing_print_one(struct session *session, const char *name, struct scap_error *error);

#endif
