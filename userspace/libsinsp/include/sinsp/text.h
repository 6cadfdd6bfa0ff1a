/* A growing run of bytes that output is built in. Start with all zero. */
#ifndef SINSP_TEXT_H
#define SINSP_TEXT_H

#include <scap/base.h>

struct sinsp_text {
    char *data; /* not NUL-terminated; set `size` to 0 to reuse the room */
    size_t size, capacity;
    bool failed; /* memory ran out, and something is missing */
};

SCAP_API void sinsp_text_append(struct sinsp_text *text, const void *bytes, size_t size);
SCAP_API void sinsp_text_printf(struct sinsp_text *text, const char *format, ...) SCAP_PRINTF(2, 3);
/* For a terminal: control characters and invalid UTF-8 become dots. */
SCAP_API void sinsp_text_append_printable(struct sinsp_text *text, const char *bytes, size_t size);
/* A JSON string, quotes included, that is valid whatever the bytes are. */
SCAP_API void sinsp_text_append_json(struct sinsp_text *text, const char *bytes, size_t size);
SCAP_API void sinsp_text_free(struct sinsp_text *text);

/* "Did you mean": set `word`, zero the rest, and offer every name that the word might be a mistyping of. */
struct sinsp_suggestion {
    struct scap_bytes word;
    const char *best; /* the nearest name so far, borrowed; NULL while none is near */
    unsigned distance;
};

SCAP_API void sinsp_suggest(struct sinsp_suggestion *suggestion, const char *name);

#endif
