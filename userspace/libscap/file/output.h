/* Where a capture's blocks go: a file or pipe, through a compressor if one was chosen. */
#ifndef SCAP_FILE_OUTPUT_H
#define SCAP_FILE_OUTPUT_H

#include <scap/writer.h>

struct file_output;

struct file_output *file_output_open(const char *path, enum scap_compression compression,
                                     struct scap_error *error);

/*
 * Takes whole blocks. After a failure, which leaves errno set, a plain file ends with the last block that it
 * took whole, and the output can only be closed.
 */
bool file_output_write(struct file_output *output, const uint8_t *blocks, size_t size,
                       struct scap_error *error);

/* Waits for the compressor. Then all blocks can be read from the file, with no more from us. */
bool file_output_flush(struct file_output *output, struct scap_error *error);

/*
 * The size that the file would have, were `pending` more bytes of blocks written; a guess if it is
 * compressed.
 */
uint64_t file_output_size(const struct file_output *output, size_t pending);

/* Ends the compressed stream, unless a write has failed, and frees the output whatever the result. */
bool file_output_close(struct file_output *output, struct scap_error *error);

#endif
