/* Gathers snapshot items, in any order, into the blocks that open a section. */
#ifndef SCAP_FILE_METADATA_WRITER_H
#define SCAP_FILE_METADATA_WRITER_H

#include "amendment.h"
#include "output.h"

/* In the order of the file. */
enum metadata_part {
    PART_HEADER,
    PART_MACHINE,
    PART_INTERFACES,
    PART_ACCOUNTS,
    PART_THREADS,
    PART_FDS,
    PART_PRIVATE,
    PART_COUNT,
};

struct metadata_blocks {
    struct file_buffer buffer;
    size_t block_start;
    bool is_open;
};

struct metadata_writer {
    struct scap_snapshot_visitor visitor;
    struct metadata_blocks parts[PART_COUNT];
    int64_t fd_owner; /* of the open descriptor list */
    struct amendment_history histories[ITEM_KIND_COUNT];
};

/* Sets up `visitor`. The writer must not move afterwards. */
void metadata_writer_begin(struct metadata_writer *writer);
/* Writes the blocks, and frees them whatever the result. */
bool metadata_writer_end(struct metadata_writer *writer, struct file_output *output,
                         struct scap_error *error);
/* The same, into memory. */
bool metadata_writer_end_in(struct metadata_writer *writer, struct file_buffer *blocks,
                            struct scap_error *error);
void metadata_writer_discard(struct metadata_writer *writer);

#endif
