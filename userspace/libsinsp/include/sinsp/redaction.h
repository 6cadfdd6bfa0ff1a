/* The kinds of sensitive data in a capture: finding them, and leaving them out of a recording. */
#ifndef SINSP_REDACTION_H
#define SINSP_REDACTION_H

#include <sinsp/text.h>

enum sinsp_sensitive {
    /* Redaction leaves these out. */
    SINSP_PAYLOADS = 1 << 0,
    SINSP_ENVIRONMENTS = 1 << 1,
    SINSP_ARGUMENTS = 1 << 2,
    /* And replaces these with stand-ins. */
    SINSP_PATHS = 1 << 3,
    SINSP_ADDRESSES = 1 << 4,
    SINSP_NAMES = 1 << 5,
    /* Text that is not known to be safe or of another kind. Any redaction leaves it out. */
    SINSP_OTHER_TEXT = 1 << 6,
};

#define SINSP_KINDS_WITH_STAND_INS (SINSP_PATHS | SINSP_ADDRESSES | SINSP_NAMES)

/* "payloads" for bit 0, and so on. NULL past the last. */
SCAP_API const char *sinsp_sensitive_name(unsigned bit);

/*
 * Appends what a capture file is and holds, as lines for people or as one line of JSON. For a damaged file it
 * describes what could be read, and then fails.
 */
SCAP_API bool sinsp_file_info(const char *path, bool as_json, struct sinsp_text *text,
                              struct scap_error *error);

#endif
