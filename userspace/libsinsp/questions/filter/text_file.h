/* Reads the files that hold filters and rules. Each function appends to `text`; `limit` bounds the unpacked
 * size. */
#ifndef SINSP_QUESTIONS_FILTER_TEXT_FILE_H
#define SINSP_QUESTIONS_FILTER_TEXT_FILE_H

#include <sinsp/text.h>

#define UTF8_MARK "\xef\xbb\xbf"

/* The bytes of a file, which may be gzipped. */
bool text_file_read_bytes(const char *path, size_t limit, struct sinsp_text *text, struct scap_error *error);
/* The same for contents that the caller has read. */
bool text_file_unpack(const char *name, struct scap_bytes contents, size_t limit, struct sinsp_text *text,
                      struct scap_error *error);

/* A file that must be UTF-8 with no NUL. Its byte order mark is dropped, and its lines end in LF. */
bool text_file_read(const char *path, size_t limit, struct sinsp_text *text, struct scap_error *error);

#endif
