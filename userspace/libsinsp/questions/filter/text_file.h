/* Text files as people save them: with a BOM, in UTF-16 or Windows-1252, with CRLF or CR, or gzipped. */
#ifndef SINSP_QUESTIONS_FILTER_TEXT_FILE_H
#define SINSP_QUESTIONS_FILTER_TEXT_FILE_H

#include <sinsp/text.h>

/* Both append UTF-8 with LF line ends and no NUL. `limit` bounds the size before and after unpacking. */
bool text_file_read(const char *path, size_t limit, struct sinsp_text *text, struct scap_error *error);
bool text_file_decode(const char *name, struct scap_bytes contents, size_t limit, struct sinsp_text *text,
                      struct scap_error *error);

#endif
