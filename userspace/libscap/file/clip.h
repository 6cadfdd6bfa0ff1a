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

#endif
