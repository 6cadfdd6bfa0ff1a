/*
 * An event as other readers need it: an older type if they lack the true one, and no value empty or too big.
 */
#ifndef SCAP_FILE_PLAIN_EVENT_H
#define SCAP_FILE_PLAIN_EVENT_H

#include "params.h"

#include <scap/schema.h>

/* What other readers accept of an ordinary event. */
#define PLAIN_LENGTH_LIMIT 64999
/* sysdig 0.29.3 can crash on a generic event with a later id. */
#define PLAIN_SYSCALL_ID_LIMIT 329

struct plain_event {
    uint16_t type;
    bool is_large;
    bool is_exact; /* reading it back gives the true type and parameters */
    struct param_list params;
};

/*
 * Whether the type is written as FILE_TYPE_BLANK. The format has no form for our private types, nor for the
 * enters of the calls that it gained after it had dropped enter events.
 */
static inline bool type_is_written_blank(unsigned type)
{
    return type >= SCAP_PRIVATE_BASE ||
           (!scap_type_is_exit(type) && type >= SCAP_CLOSE_RANGE_ENTER && type < SCAP_GENERIC_BASE);
}

bool plain_param_needs_value(const struct scap_param_info *param);

/* The values are borrowed from `params`, or constant. */
void plain_event_make(struct plain_event *plain, unsigned type, const struct param_list *params);

#endif
