/*
 * Lays out an event's parameters, one put_ for each, in order. Nothing here checks for room: each put_ keeps
 * to twice the size of the items that it reads, or to a stated limit, which SCAP_DECODE_ROOM allows for.
 */
#ifndef SCAP_DECODE_PARAMS_H
#define SCAP_DECODE_PARAMS_H

#include <scap/schema.h>

#include "linux/decode/items.h"

struct params {
    uint8_t *lengths;
    uint8_t *cursor; /* where the next value goes */
    unsigned index;
    uint32_t truncated;
};

DECODER_STEP size_t at_most(size_t size, size_t limit)
{
    return size < limit ? size : limit;
}

DECODER_STEP uint8_t *append(uint8_t *cursor, const void *bytes, size_t size)
{
    memcpy(cursor, bytes, size);
    return cursor + size;
}

DECODER_STEP struct params start_params(uint8_t *room, unsigned count)
{
    return (struct params){room, room + count * sizeof(uint16_t), 0, 0};
}

DECODER_STEP void finish_params(const struct params *params, struct scap_event *event)
{
    event->params = params->lengths;
    event->params_size = (uint32_t)(params->cursor - params->lengths);
    event->truncated = params->truncated;
    event->param_count = (uint16_t)params->index;
}

/*
 * Leaves out our own parameters if all are empty, as a file stores such an event far more cheaply. `format`
 * is the state after the format's parameters. Their lengths move up to meet the values.
 */
DECODER_STEP void drop_empty_params(struct params *params, const struct params *format)
{
    if (params->cursor != format->cursor)
        return;
    uint8_t lengths[SCAP_PARAM_LIMIT * sizeof(uint16_t)];
    uint8_t *start = params->lengths + (params->index - format->index) * sizeof(uint16_t);
    memcpy(lengths, format->lengths, format->index * sizeof(uint16_t));
    memcpy(start, lengths, format->index * sizeof(uint16_t));
    *params = *format;
    params->lengths = start;
}

/* The value is what has been written from the cursor up to `end`. */
DECODER_STEP void put_up_to(struct params *params, uint8_t *end)
{
    uint16_t length = (uint16_t)(end - params->cursor);
    memcpy(params->lengths + params->index++ * sizeof length, &length, sizeof length);
    params->cursor = end;
}

/* Of the parameter that is put next. An event has marks for its first 32. */
DECODER_STEP void mark_truncated(struct params *params, bool is_truncated)
{
    params->truncated |= (uint32_t)((uint64_t)is_truncated << params->index);
}

DECODER_STEP void put_absent(struct params *params)
{
    put_up_to(params, params->cursor);
}

DECODER_STEP void put_bytes(struct params *params, const void *bytes, size_t size)
{
    put_up_to(params, append(params->cursor, bytes, size));
}

DECODER_STEP void put_8(struct params *params, uint64_t value)
{
    put_bytes(params, &(uint8_t){(uint8_t)value}, sizeof(uint8_t));
}

DECODER_STEP void put_16(struct params *params, uint64_t value)
{
    put_bytes(params, &(uint16_t){(uint16_t)value}, sizeof(uint16_t));
}

DECODER_STEP void put_32(struct params *params, uint64_t value)
{
    put_bytes(params, &(uint32_t){(uint32_t)value}, sizeof(uint32_t));
}

DECODER_STEP void put_64(struct params *params, uint64_t value)
{
    put_bytes(params, &value, sizeof value);
}

DECODER_STEP void put_nonzero_32(struct params *params, uint64_t value)
{
    if ((uint32_t)value)
        put_32(params, value);
    else
        put_absent(params);
}

DECODER_STEP void put_nonzero_64(struct params *params, uint64_t value)
{
    if (value)
        put_64(params, value);
    else
        put_absent(params);
}

DECODER_STEP void put_item(struct params *params, const struct sd_item *item)
{
    mark_truncated(params, item->marks & SD_TRUNCATED);
    put_bytes(params, bytes_of(item), item->size);
}

/* No more than `size` bytes of it. A write is cut to its result, and so not at all if it failed. */
DECODER_STEP void put_cut_to(struct params *params, const struct sd_item *item, uint64_t size)
{
    if (size <= item->size)
        put_bytes(params, bytes_of(item), size);
    else
        put_item(params, item);
}

/* Text that ends at its first NUL, or at `size` if it has none. */
DECODER_STEP uint8_t *append_text(uint8_t *cursor, const void *text, size_t size)
{
    cursor = append(cursor, text, strnlen(text, at_most(size, SD_TEXT_LIMIT)));
    *cursor = '\0';
    return cursor + 1;
}

DECODER_STEP void put_bounded_text(struct params *params, const char *text, size_t size)
{
    put_up_to(params, append_text(params->cursor, text, size));
}

/* Bytes that the kernel did not end with a NUL, as text. */
DECODER_STEP void put_text(struct params *params, const struct sd_item *item)
{
    mark_truncated(params, item->marks & SD_TRUNCATED);
    put_up_to(params, item->size ? append_text(params->cursor, bytes_of(item), item->size) : params->cursor);
}

/* A member of a struct that is an array of characters. */
DECODER_STEP void put_text_at(struct params *params, const struct sd_item *item, size_t offset, size_t size)
{
    if (offset + size <= item->size)
        put_up_to(params, append_text(params->cursor, bytes_of(item) + offset, size));
    else
        put_absent(params);
}

DECODER_STEP void put_empty_text(struct params *params)
{
    put_bytes(params, "", 1);
}

/* An SCAP_DYN. */
DECODER_STEP void put_variant(struct params *params, uint8_t selector, const void *value, size_t size)
{
    *params->cursor = selector;
    put_up_to(params, append(params->cursor + 1, value, size));
}

#endif
