/* Clips, and the engine that reads them. An event is stored as its struct less the pointer, then its bytes.
 */
#include "clip.h"

#include "engine.h"
#include "metadata_reader.h"

#include <stdlib.h>

/* Under the size from which malloc() maps fresh pages, each of which would cost a fault. */
#define USUAL_ROOM (120U << 10)
#define BEFORE_POINTER offsetof(struct scap_event, params)
#define POINTER_END (BEFORE_POINTER + sizeof(const uint8_t *))
#define AFTER_POINTER (sizeof(struct scap_event) - POINTER_END)
#define HEAD_SIZE (BEFORE_POINTER + AFTER_POINTER)

struct scap_clip *clip_new(void)
{
    return calloc(1, sizeof(struct scap_clip));
}

void scap_clip_free(struct scap_clip *clip)
{
    if (clip)
        file_buffer_free(&clip->bytes);
    free(clip);
}

bool clip_add_metadata(struct scap_clip *clip, struct metadata_writer *metadata, struct scap_error *error)
{
    if (clip->bytes.size)
        return scap_fail(error, "a section has to start a clip: call scap_writer_cut() first");
    bool added = metadata_writer_end_in(metadata, &clip->bytes, error);
    clip->metadata_size = clip->bytes.size;
    return added;
}

bool clip_add_events(struct scap_clip *clip, const struct scap_event *events, size_t count,
                     struct scap_error *error)
{
    struct file_buffer *bytes = &clip->bytes;
    size_t size = count * HEAD_SIZE;
    for (size_t i = 0; i < count; i++)
        size += events[i].params_size;
    if (!file_buffer_reserve(bytes, bytes->data || size > USUAL_ROOM ? size : USUAL_ROOM))
        return scap_fail(error, "out of memory");
    uint8_t *at = bytes->data + bytes->size;
    bytes->size += size;
    for (const struct scap_event *event = events; event < events + count; event++) {
        memcpy(at, event, BEFORE_POINTER);
        memcpy(at + BEFORE_POINTER, (const uint8_t *)event + POINTER_END, AFTER_POINTER);
        if (event->params_size)
            memcpy(at + HEAD_SIZE, event->params, event->params_size);
        at += HEAD_SIZE + event->params_size;
    }
    return true;
}

struct scap_clip *clip_cut(struct scap_clip *clip, struct scap_error *error)
{
    struct scap_clip *cut = clip_new();
    if (!cut) {
        scap_fail(error, "out of memory");
        return NULL;
    }
    *cut = *clip;
    *clip = (struct scap_clip){0};
    uint8_t *fitted = cut->bytes.size ? realloc(cut->bytes.data, cut->bytes.size) : NULL;
    if (fitted)
        cut->bytes = (struct file_buffer){fitted, cut->bytes.size, cut->bytes.size, false};
    return cut;
}

struct clip_reader {
    struct scap scap;
    struct scap_clip *const *clip, *const *end;
    size_t offset;             /* in `*clip` */
    struct unpacker *unpacker; /* NULL until there is a pack */
};

static enum scap_status next(struct scap *scap, struct scap_event *events, size_t capacity, size_t *count,
                             struct scap_error *error)
{
    struct clip_reader *reader = (struct clip_reader *)scap;
    for (; reader->clip != reader->end && reader->offset == (*reader->clip)->bytes.size; reader->clip++)
        reader->offset = 0;
    if (reader->clip == reader->end) {
        if (reader->unpacker)
            unpacker_take(reader->unpacker, NULL, events, capacity, count);
        return *count ? SCAP_EVENTS : SCAP_END;
    }
    const struct scap_clip *clip = *reader->clip;
    if (reader->offset < clip->metadata_size) {
        reader->offset = clip->metadata_size;
        return SCAP_SNAPSHOT;
    }
    while (*count < capacity && reader->offset < clip->bytes.size) {
        struct scap_event event;
        const uint8_t *at = clip->bytes.data + reader->offset;
        memcpy(&event, at, BEFORE_POINTER);
        memcpy((uint8_t *)&event + POINTER_END, at + BEFORE_POINTER, AFTER_POINTER);
        event.params = at + HEAD_SIZE;
        if (reader->unpacker && !unpacker_take(reader->unpacker, &event, events, capacity, count))
            break;
        reader->offset += HEAD_SIZE + event.params_size;
        if (event.type != SCAP_PACK_ENTER) {
            events[(*count)++] = event;
        } else if (!(reader->unpacker || (reader->unpacker = unpacker_new())) ||
                   !unpacker_add(reader->unpacker, &event)) {
            scap_fail(error, "cannot unpack the calls in a clip");
            return SCAP_ERROR;
        }
    }
    return *count ? SCAP_EVENTS : SCAP_IDLE;
}

static bool snapshot(struct scap *scap, const struct scap_snapshot_visitor *visitor, struct scap_error *error)
{
    const struct clip_reader *reader = (struct clip_reader *)scap;
    if (reader->clip == reader->end || !reader->offset || reader->offset != (*reader->clip)->metadata_size)
        return scap_fail(error, "a clip gives its snapshot only straight after SCAP_SNAPSHOT");
    const uint8_t *damage;
    return metadata_visit((*reader->clip)->bytes.data, reader->offset, visitor, &damage) ||
           scap_fail(error, "out of memory");
}

static void stats(struct scap *scap, struct scap_stats *result)
{
    (void)scap;
    result->engine = "memory";
}

static void close_reader(struct scap *scap)
{
    unpacker_free(((struct clip_reader *)scap)->unpacker);
    free(scap);
}

struct scap *scap_open_clips(struct scap_clip *const *clips, size_t count, struct scap_error *error)
{
    static const struct scap_engine engine = {
        .next = next, .snapshot = snapshot, .stats = stats, .close = close_reader};
    if (!count || !clips[0]->metadata_size) {
        scap_fail(error, "the first clip must start with a section");
        return NULL;
    }
    struct clip_reader *reader = malloc(sizeof *reader);
    if (!reader) {
        scap_fail(error, "out of memory");
        return NULL;
    }
    *reader = (struct clip_reader){{&engine}, clips, clips + count, 0, NULL};
    return &reader->scap;
}
