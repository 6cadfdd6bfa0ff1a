/* Reads one passwd or group file below a root that is not trusted. It may block. */
#ifndef SINSP_MODEL_ACCOUNTS_LINUX_LISTING_H
#define SINSP_MODEL_ACCOUNTS_LINUX_LISTING_H

#include "model/accounts/files.h"

/*
 * `listing` comes with the known stamp. `pid` is the process whose user namespace the file's ids belong to,
 * or 0 for the machine's own file, which has no limits. The listing stays as it is if the read fails.
 */
void account_listing_read(int root, int64_t pid, enum account_kind kind, struct account_listing *listing);
void account_listing_free(struct account_listing *listing);

#endif
