/* A build without live capture never reads the machine's accounts. */
#include "model/accounts/files.h"

struct account_reading *account_reading_start(const struct account_query *query)
{
    (void)query;
    return NULL;
}

const struct account_answer *account_reading_wait(struct account_reading *reading, uint64_t nanoseconds)
{
    (void)reading;
    (void)nanoseconds;
    return NULL;
}

void account_reading_free(struct account_reading *reading)
{
    (void)reading;
}
