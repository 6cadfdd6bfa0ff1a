/* How a writer fills a clip. */
#ifndef SCAP_FILE_CLIP_H
#define SCAP_FILE_CLIP_H

#include "metadata_writer.h"

#include <scap/clip.h>

struct scap_clip {
    struct file_buffer bytes; /* a section's metadata blocks as in a file, if it has any, and then events */
    size_t metadata_size;
};

/* NULL if memory ran out. */
struct scap_clip *clip_new(void);
bool clip_add_metadata(struct scap_clip *clip, struct metadata_writer *metadata, struct scap_error *error);
bool clip_add_events(struct scap_clip *clip, const struct scap_event *events, size_t count,
                     struct scap_error *error);
/* Moves all that it holds to a new clip, which has no room to spare. NULL on failure. */
struct scap_clip *clip_cut(struct scap_clip *clip, struct scap_error *error);

/* Turns packs back into events. linux/live/packs.c has it, and a build with no live capture needs none. */
struct unpacker;

/* NULL if memory ran out, and in such a build. */
struct unpacker *unpacker_new(void);
void unpacker_free(struct unpacker *unpacker);
/* It borrows the pack's bytes. False if memory ran out. */
bool unpacker_add(struct unpacker *unpacker, const struct scap_event *pack);
/*
 * Adds to a batch of `*count` events the calls that come before `next`, or all if that is NULL. True if those
 * are done and the batch has room for one more. Their bytes live until it is called for an empty batch.
 */
bool unpacker_take(struct unpacker *unpacker, const struct scap_event *next, struct scap_event *events,
                   size_t capacity, size_t *count);

#endif
