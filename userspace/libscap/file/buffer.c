#include "buffer.h"

#include "layout.h"

#include <stdlib.h>

#define FIRST_CAPACITY 4096

void file_buffer_free(struct file_buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct file_buffer){0};
}

bool file_buffer_reserve(struct file_buffer *buffer, size_t size)
{
    if (buffer->failed)
        return false;
    if (buffer->data && size <= buffer->capacity - buffer->size)
        return true;
    size_t capacity = buffer->capacity ? 2 * buffer->capacity : FIRST_CAPACITY;
    if (capacity < buffer->size + size)
        capacity = buffer->size + size;
    uint8_t *data = realloc(buffer->data, capacity);
    if (!data) {
        buffer->failed = true;
        return false;
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

void file_buffer_put(struct file_buffer *buffer, const void *data, size_t size)
{
    if (!size || !file_buffer_reserve(buffer, size))
        return;
    memcpy(buffer->data + buffer->size, data, size);
    buffer->size += size;
}

void file_buffer_put8(struct file_buffer *buffer, uint8_t value)
{
    file_buffer_put(buffer, &value, sizeof value);
}

void file_buffer_put16(struct file_buffer *buffer, uint16_t value)
{
    file_buffer_put(buffer, &value, sizeof value);
}

void file_buffer_put32(struct file_buffer *buffer, uint32_t value)
{
    file_buffer_put(buffer, &value, sizeof value);
}

void file_buffer_put64(struct file_buffer *buffer, uint64_t value)
{
    file_buffer_put(buffer, &value, sizeof value);
}

void file_buffer_patch32(struct file_buffer *buffer, size_t at, size_t value)
{
    if (!buffer->failed)
        store32(buffer->data + at, (uint32_t)value);
}

size_t file_buffer_begin_block(struct file_buffer *buffer, uint32_t type)
{
    size_t start = buffer->size;
    file_buffer_put32(buffer, type);
    file_buffer_put32(buffer, 0);
    return start;
}

void file_buffer_end_block(struct file_buffer *buffer, size_t start)
{
    static const uint8_t zeros[3];
    file_buffer_put(buffer, zeros, padded(buffer->size) - buffer->size);
    size_t total = buffer->size + sizeof(uint32_t) - start;
    file_buffer_put32(buffer, (uint32_t)total);
    file_buffer_patch32(buffer, start + sizeof(uint32_t), total);
}
