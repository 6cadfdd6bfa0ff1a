/* Any bytes as an owner-only zstd file, which a thread of its own compresses as it does a capture. */
#ifndef SCAP_PACKED_FILE_H
#define SCAP_PACKED_FILE_H

#include <scap/base.h>

struct scap_packed_file;

/* NULL on failure. */
SCAP_API struct scap_packed_file *scap_packed_file_open(const char *path, struct scap_error *error);
/* After a failure it can only be closed. */
SCAP_API bool scap_packed_file_write(struct scap_packed_file *file, struct scap_bytes bytes,
                                     struct scap_error *error);
/* Finishes the file and frees it, whatever the result. */
SCAP_API bool scap_packed_file_close(struct scap_packed_file *file, struct scap_error *error);

#endif
