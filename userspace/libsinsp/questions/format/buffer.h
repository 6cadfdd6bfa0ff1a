/* I/O data as text. */
#ifndef SINSP_QUESTIONS_FORMAT_BUFFER_H
#define SINSP_QUESTIONS_FORMAT_BUFFER_H

#include <sinsp/sinsp.h>
#include <sinsp/text.h>

#define BUFFER_CUT_MARK "..."

/* Appends the bytes in the given mode. True if it shortened them, which only dots do, and not when `whole`.
 */
bool buffer_render(struct sinsp_text *text, struct scap_bytes bytes, enum sinsp_buffer_mode mode, bool whole);

#endif
