/*
 * The contents of private blocks. An amendment sets one member of one snapshot item, where the item's entry
 * in the common format would read back as something else.
 */
#ifndef SCAP_FILE_AMENDMENT_H
#define SCAP_FILE_AMENDMENT_H

#include "items.h"

/* u8 item kind, u8 member, u32 the item's place among those of its kind, u32 size; then the value. */
#define AMENDMENT_HEADER_SIZE 10

#define AMENDMENT_MEMBER_LIMIT 32

struct amendment {
    uint8_t kind, member;
    uint32_t ordinal;
    bool repeats; /* the value is that of the member's latest amendment: threads share long environments */
    struct scap_bytes value;
};

/* What a writer has said of one kind of item. */
struct amendment_history {
    uint32_t ordinal; /* of the next item */
    struct {
        size_t at, size; /* in the buffer of private blocks */
    } latest[AMENDMENT_MEMBER_LIMIT];
};

/* False if it overruns the block. */
bool amendment_parse(struct cursor *body, struct amendment *amendment);
/*
 * `latest` holds the values given so far for this kind. A member that a later release has added is ignored.
 */
void amendment_apply(const struct amendment *amendment, struct scap_bytes latest[AMENDMENT_MEMBER_LIMIT],
                     struct item *item);
/* Appends those that turn `read_back` into `item`. */
void amendment_encode_all(const struct item *item, const struct item *read_back,
                          struct amendment_history *history, struct file_buffer *blocks);

#endif
