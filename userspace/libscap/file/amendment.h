/*
 * The contents of private blocks. An amendment sets one member of one snapshot item, where the item's entry
 * in the common format would read back as something else.
 */
#ifndef SCAP_FILE_AMENDMENT_H
#define SCAP_FILE_AMENDMENT_H

#include "items.h"

/* u8 item kind, u8 member, u32 the item's place among those of its kind, u32 size; then the value. */
#define AMENDMENT_HEADER_SIZE 10

struct amendment {
    uint8_t kind, member;
    uint32_t ordinal;
    struct scap_bytes value;
};

/* False if it overruns the block. */
bool amendment_parse(struct cursor *body, struct amendment *amendment);
/* Does nothing for a member that a later release has added. */
void amendment_apply(const struct amendment *amendment, struct item *item);
/* Appends those that turn `read_back` into `item`. */
void amendment_encode_all(const struct item *item, const struct item *read_back, uint32_t ordinal,
                          struct file_buffer *body);

#endif
