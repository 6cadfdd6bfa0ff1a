/* Values as strace writes them. All that these append is ASCII without control characters. */
#ifndef SINSP_QUESTIONS_FORMAT_CALL_VALUES_H
#define SINSP_QUESTIONS_FORMAT_CALL_VALUES_H

#include "ground/text/append.h"
#include "questions/format/signature.h"

#define UNKNOWN_VALUE "?"
#define CUT_MARK "..."

/* By its parameter's type alone. */
void render_plain_value(const struct call_value *value);

/* With bars between them, and any other bits in hex. Nothing for no bits, unless that has a name. */
void render_names(struct sinsp_text *text, const struct name_set *set, uint64_t bits);
/* The same, with 0 for no bits. */
void render_flags_or_zero(struct sinsp_text *text, const struct name_set *set, uint64_t bits);

void render_hex(struct sinsp_text *text, uint64_t number);
void render_octal(struct sinsp_text *text, uint64_t number);
void render_pointer(struct sinsp_text *text, uint64_t address);
/* With C's escapes. */
void render_escaped(struct sinsp_text *text, struct scap_bytes bytes);
void render_quoted(struct sinsp_text *text, struct scap_bytes bytes);
void render_signal(struct sinsp_text *text, int64_t number);
/* Like [INT TERM], or ~[KILL] for all but those. */
void render_signal_set(struct sinsp_text *text, uint64_t bits);
/* Like 3</etc/hosts>. */
void render_descriptor(struct sinsp_event *event, struct sinsp_text *text, int64_t number);
/* An address, or one end of a tuple. */
void render_socket_address(const struct call_value *value, bool is_destination);

#endif
