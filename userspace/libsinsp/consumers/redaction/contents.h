/* What each parameter of an event holds. */
#ifndef SINSP_CONSUMERS_REDACTION_CONTENTS_H
#define SINSP_CONSUMERS_REDACTION_CONTENTS_H

#include <scap/schema.h>

enum content {
    HOLDS_UNKNOWN,
    HOLDS_NOTHING_SECRET,
    HOLDS_PAYLOAD,
    HOLDS_CONTROL_DATA, /* of a message: anything, and often addresses */
    HOLDS_ENVIRONMENT,
    HOLDS_ARGUMENTS,
    HOLDS_COMMAND, /* the first argument, which a program may set to anything */
    HOLDS_PATH,
    HOLDS_NAME,
    HOLDS_CONTAINER_ID,
    HOLDS_CGROUPS,
    HOLDS_ADDRESS,
    HOLDS_TUPLE,
    HOLDS_PASSED_DESCRIPTORS,
    HOLDS_MESSAGES,
    HOLDS_CONTAINER, /* its description, in JSON */
    HOLDS_NUMBER_OR_PAYLOAD,
    HOLDS_FRAMES, /* of a stack: the names of functions, and paths */
};

enum content content_of(const struct scap_type_info *info, unsigned index);
/* For the few types that carry anything: what this one event's parameter holds, or else `usual`. */
enum content content_in(const struct scap_event *event, unsigned index, enum content usual);

#endif
