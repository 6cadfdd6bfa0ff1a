/*
 * Bytes that grow. Once memory runs out a buffer is marked failed and takes no more, so one check follows
 * many puts.
 */
#ifndef SCAP_FILE_BUFFER_H
#define SCAP_FILE_BUFFER_H

#include <scap/base.h>

struct file_buffer {
    uint8_t *data;
    size_t size, capacity;
    bool failed;
};

void file_buffer_free(struct file_buffer *buffer);
/* Makes room for `size` more bytes. */
bool file_buffer_reserve(struct file_buffer *buffer, size_t size);

void file_buffer_put(struct file_buffer *buffer, const void *data, size_t size);
void file_buffer_put8(struct file_buffer *buffer, uint8_t value);
void file_buffer_put16(struct file_buffer *buffer, uint16_t value);
void file_buffer_put32(struct file_buffer *buffer, uint32_t value);
void file_buffer_put64(struct file_buffer *buffer, uint64_t value);
/* Fills in a length that was not known when its place was put. */
void file_buffer_patch32(struct file_buffer *buffer, size_t at, size_t value);

/* Gives where the block starts, which its end needs. */
size_t file_buffer_begin_block(struct file_buffer *buffer, uint32_t type);
void file_buffer_end_block(struct file_buffer *buffer, size_t start);

#endif
