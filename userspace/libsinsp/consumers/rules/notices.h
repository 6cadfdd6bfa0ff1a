/* What a rule set has to tell, gathered so that each kind of notice is told once. Start with all zero. */
#ifndef SINSP_CONSUMERS_RULES_NOTICES_H
#define SINSP_CONSUMERS_RULES_NOTICES_H

#include "consumers/rules/source.h"
#include "ground/map.h"

#include <sinsp/sinsp.h>

struct notices {
    struct arena arena;
    struct text_map by_kind;
    struct notice *first, *last;
    size_t untold; /* of kinds past the limit */
    bool muted;    /* while what will never run is being checked */
};

/*
 * Notices are of one kind if they have the same `kind`, or with NULL the same text, wherever they stand.
 * Without the memory for it, a notice is lost.
 */
void notices_add(struct notices *notices, const char *kind, const struct node *place, struct subject subject,
                 const char *format, ...) SCAP_PRINTF(5, 6);
/* The same for a message that already says where it is. */
void notices_add_placed(struct notices *notices, const char *kind, const char *message);

/* Tells the handle the first of each kind, with how many others there were. */
void notices_tell(const struct notices *notices, struct sinsp *sinsp);
/* Leaves it as at the start. */
void notices_clear(struct notices *notices);

#endif
