/* A capture that is held in memory, in clips that can be dropped, shared between threads and read back. */
#ifndef SCAP_CLIP_H
#define SCAP_CLIP_H

#include <scap/scap.h>
#include <scap/writer.h>

/* A run of events, perhaps with the snapshot that they start from. It never changes. */
struct scap_clip;

/*
 * A writer that only copies what it is given, which costs much less than encoding it. scap_writer_size() is
 * the memory that it has taken since the last cut. NULL on failure.
 */
SCAP_API struct scap_writer *scap_writer_open_memory(struct scap_error *error);
/* Takes what such a writer has been given since the last cut. Cut before each section. NULL on failure. */
SCAP_API struct scap_clip *scap_writer_cut(struct scap_writer *writer, struct scap_error *error);

SCAP_API void scap_clip_free(struct scap_clip *clip);

/* Reads clips as one file. The first has a snapshot. The list and the clips are borrowed. NULL on failure. */
SCAP_API struct scap *scap_open_clips(struct scap_clip *const *clips, size_t count, struct scap_error *error);

/*
 * Live, spares the decoding of calls that go only into clips. A whole call that took less than its enter
 * type's entry in `quick_ns`, and whose arguments show no change to a descriptor, may then come with others
 * of its CPU in a pack event. Give those to no other writer. Reading the clips gives their calls, in order.
 * NULL ends this.
 */
SCAP_API void scap_pack_calls(struct scap *scap, const uint64_t quick_ns[SCAP_TYPE_LIMIT]);

typedef void scap_io_visitor(void *context, int64_t tid, int64_t fd, int64_t result);
/* Visits the reads and writes in a pack. */
SCAP_API void scap_pack_visit_io(const struct scap_event *event, scap_io_visitor *visit, void *context);

#endif
