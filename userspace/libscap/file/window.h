/* A window on a capture's bytes that grows to hold whole blocks, and checks their frames. */
#ifndef SCAP_FILE_WINDOW_H
#define SCAP_FILE_WINDOW_H

#include "input.h"

/* Few system calls, and yet the bytes are still in the CPU's cache when their events are read. */
#define WINDOW_CAPACITY ((size_t)256 << 10)

struct file_window {
    struct file_input *input;
    uint8_t *data;
    size_t start, end, capacity; /* the bytes from `start` to `end` have not been consumed */
    uint64_t data_offset;        /* of `data` in the capture, after decompression */
    /* If set, consumed bytes are still in use, and the next read trades `data` for this buffer. Both have
    the usual capacity; NULL stands for a new one. */
    uint8_t **spare;
};

bool file_window_open(struct file_window *window, const char *path, struct scap_error *error);
void file_window_close(struct file_window *window);

static inline const uint8_t *file_window_bytes(const struct file_window *window)
{
    return window->data + window->start;
}

static inline size_t file_window_size(const struct file_window *window)
{
    return window->end - window->start;
}

static inline uint64_t file_window_offset(const struct file_window *window)
{
    return window->data_offset + window->start;
}

/* Reads until `size` bytes are unconsumed. It may move them. A failure's message is a clause. */
enum file_input_status file_window_fill(struct file_window *window, size_t size, struct scap_error *error);

/*
 * The same, until a well-framed block lies whole `ahead` of the first unconsumed byte, which is 0 unless
 * metadata is being gathered. FILE_INPUT_END means that the capture ends cleanly there.
 */
enum file_input_status file_window_fill_block(struct file_window *window, size_t ahead,
                                              struct scap_error *error);

/* Whether such a block is first in the window already, so that no byte need move. */
bool file_window_has_block(const struct file_window *window);

#endif
