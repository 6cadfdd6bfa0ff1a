/* What -cl and -i print. */
#ifndef CLI_CHISEL_LISTING_H
#define CLI_CHISEL_LISTING_H

#include "host.h"

bool listing_print_all(struct chisel_host *host, struct scap_error *error);
bool listing_print_one(struct chisel_host *host, const char *name, struct scap_error *error);

#endif
