/* Reads the passwd and group files of this machine, or those that a container's process sees. */
#ifndef SINSP_MODEL_ACCOUNTS_FILES_H
#define SINSP_MODEL_ACCOUNTS_FILES_H

#include "model/state/users.h"

/* A container's file that is larger counts as missing, and so do its entries past the limit. */
#define ACCOUNT_FILE_LIMIT (4 << 20)
#define ACCOUNT_ENTRY_LIMIT 10000

struct account_listing {
    struct account_stamp stamp;
    bool is_new; /* the stamp differs from the known one; otherwise the file was not read */
    /* By id in the initial user namespace. A group too is a struct scap_user, with its id as both ids. */
    struct id_map entries;
};

struct account_query {
    int64_t pids[2];  /* the first that is alive has the root to look in; both 0 for the host's */
    bool may_be_host; /* otherwise a process that has the host's root is passed over */
    struct account_stamp known[ACCOUNT_KINDS];
};

struct account_answer {
    struct account_listing listings[ACCOUNT_KINDS];
};

/*
 * A process's files may be on a mount that never answers, so they are read on a thread of their own. NULL if
 * memory ran out or too many such threads are stuck.
 */
struct account_reading *account_reading_start(const struct account_query *query);
/* NULL if there is no answer after so many nanoseconds. The answer lies in the reading. */
const struct account_answer *account_reading_wait(struct account_reading *reading, uint64_t nanoseconds);
/* Never blocks, and takes NULL. */
void account_reading_free(struct account_reading *reading);

#endif
