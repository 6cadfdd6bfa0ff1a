/* The `frames` of a stack event: for each, three texts with their NULs. */
#ifndef SINSP_MODEL_STACKS_FRAMES_H
#define SINSP_MODEL_STACKS_FRAMES_H

#include "ground/bytes.h"

/* In place of a function. */
#define FRAME_CUT "[cut]"           /* the callers could not be found */
#define FRAME_LEFT_OUT "[left out]" /* the whole stack, which was past the rate */
#define FRAME_SIGNAL "[signal]"     /* the frame before it is a handler's, and the next was interrupted */
#define FRAME_UNKNOWN "[unknown]"

/* Any of these may be empty. */
struct frame {
    struct scap_bytes function;
    struct scap_bytes source; /* FILE:LINE */
    struct scap_bytes place;  /* BINARY+0xADDRESS */
};

/* Takes the first frame off the list. False when none is left. */
static inline bool frames_next(struct scap_bytes *frames, struct frame *frame)
{
    return bytes_next_item(frames, '\0', &frame->function) && bytes_next_item(frames, '\0', &frame->source) &&
           bytes_next_item(frames, '\0', &frame->place);
}

#endif
