#include <scap/packed_file.h>

#include "output.h"

struct scap_packed_file *scap_packed_file_open(const char *path, struct scap_error *error)
{
    return (struct scap_packed_file *)file_output_open(path, SCAP_ZSTD, error);
}

bool scap_packed_file_write(struct scap_packed_file *file, struct scap_bytes bytes, struct scap_error *error)
{
    return file_output_write((struct file_output *)file, (const uint8_t *)bytes.data, bytes.size, error);
}

bool scap_packed_file_close(struct scap_packed_file *file, struct scap_error *error)
{
    return file_output_close((struct file_output *)file, error);
}
