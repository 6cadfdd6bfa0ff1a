/* The bytes of a capture, with compression undone. Plain, gzip and zstd parts may follow one another. */
#ifndef SCAP_FILE_INPUT_H
#define SCAP_FILE_INPUT_H

#include <scap/base.h>

struct file_input;

enum file_input_status {
    FILE_INPUT_DATA,
    FILE_INPUT_WAITING, /* a pipe has nothing yet; only the second time in a row does the call sleep */
    FILE_INPUT_END,
    FILE_INPUT_FAILED,
};

struct file_input *file_input_open(const char *path, struct scap_error *error);
void file_input_close(struct file_input *input);

/* With FILE_INPUT_DATA, `*size` is above 0. A failure's message is a clause that does not name the file. */
enum file_input_status file_input_read(struct file_input *input, uint8_t *to, size_t capacity, size_t *size,
                                       struct scap_error *error);

/*
 * A plain part has no end of its own. If these last bytes read, at least four, turn out to start a compressed
 * part, this takes them back and returns true.
 */
bool file_input_take_back(struct file_input *input, const uint8_t *data, size_t size);

const char *file_input_name(const struct file_input *input);
bool file_input_is_regular(const struct file_input *input);
bool file_input_was_compressed(const struct file_input *input);
/* The percentage of the file behind a reader that has used `used` of the bytes given to it. */
double file_input_progress(const struct file_input *input, uint64_t used);

#endif
