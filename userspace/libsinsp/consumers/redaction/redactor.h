/* Goes through all that a capture holds, notes which kinds of sensitive data it meets, and treats those
 * chosen. */
#ifndef SINSP_CONSUMERS_REDACTION_REDACTOR_H
#define SINSP_CONSUMERS_REDACTION_REDACTOR_H

#include "consumers/redaction/contents.h"
#include "consumers/redaction/stand_ins.h"

#include <scap/writer.h>
#include <sinsp/redaction.h>

struct redactor {
    struct scap_editor editor; /* for a writer */
    unsigned chosen, found;    /* enum sinsp_sensitive */
    struct stand_in_key key;

    struct sinsp_text values; /* of the latest event or item */
    struct built_event *built;
    struct scap_snapshot_visitor visitor;
    const struct scap_snapshot_visitor *next;

    bool knows[SCAP_TYPE_LIMIT];
    uint8_t contents[SCAP_TYPE_LIMIT][SCAP_PARAM_LIMIT]; /* enum content */
};

/* With nothing chosen it only finds. NULL if memory ran out. */
struct redactor *redactor_new(unsigned chosen, struct scap_bytes secret);
void redactor_free(struct redactor *redactor);

/* Notes that a value of these kinds has been met, and says whether it has to be treated. */
static inline bool redactor_meets(struct redactor *redactor, unsigned kinds)
{
    redactor->found |= kinds;
    return redactor->chosen & kinds;
}

/* values.c: appends what may be saved of a value, which is the value itself unless its kind is chosen. */
void redact_value(struct redactor *redactor, enum content content, struct scap_bytes value,
                  struct sinsp_text *out);
/* In place. */
void redact_address(struct redactor *redactor, uint8_t *address, bool is_ipv6);
/* descriptions.c */
void redact_description(struct redactor *redactor, struct scap_bytes json, struct sinsp_text *out);

#endif
