/*
 * The engine for capture files: sections, their metadata and batches of events. A worker reads, unpacks and
 * checks the next batches of a regular file while the caller uses this one.
 */
#include "engine.h"
#include "event_reader.h"
#include "metadata_reader.h"
#include "window.h"
#include "worker.h"

#include <inttypes.h>
#include <stdlib.h>

#define BATCH_CAPACITY 4096 /* a window of usual events */
#define LZ4_MAGIC 0x184D2204u
#define PCAPNG_INTERFACE_BLOCK 1

enum phase {
    PHASE_HEADER,   /* a section header comes next */
    PHASE_METADATA, /* its blocks gather in the window, because our private block amends those before it */
    PHASE_SNAPSHOT, /* the caller may ask for them */
    PHASE_EVENTS,
    PHASE_OVER,
};

struct batch {
    enum scap_status status; /* SCAP_END stands for a failure too */
    size_t count;
    bool has_worker_go_on; /* the worker reads the next batch, and otherwise the caller does */
    double progress;       /* at its end */
    struct scap_event *events;
    struct event_memory memory;
    uint8_t *old_window; /* what this batch's window replaced: earlier batches point into it */
};

struct file_reader {
    struct scap scap;
    struct worker *worker;
    struct batch *batch; /* the one that the caller is being given */
    size_t given;        /* of its events */
    double progress_before;

    /* The rest is the worker's, which rests after any batch that is not SCAP_EVENTS. */
    struct batch batches[WORKER_SLOTS];
    bool is_ahead; /* the caller may still be using earlier batches */
    struct file_window window;
    struct event_reader events;
    enum phase phase;
    size_t metadata_size;
    bool failed;
    /* Damage inside a block whose frame is sound costs that block alone, and is reported at the end. */
    uint64_t damaged_blocks, first_damage;
    struct scap_error failure;
};

static const char *name_of(const struct file_reader *reader)
{
    return file_input_name(reader->window.input);
}

static const char *offset_note(const struct file_reader *reader)
{
    return file_input_was_compressed(reader->window.input) ? " of the unpacked data" : "";
}

static void note_damage(struct file_reader *reader, const uint8_t *at)
{
    if (!reader->damaged_blocks++)
        reader->first_damage = reader->window.data_offset + (uint64_t)(at - reader->window.data);
}

/* Ends the capture for the reason in `failure`, which is a clause. */
static void stop_at(struct file_reader *reader, size_t ahead)
{
    reader->failed = true;
    scap_fail(&reader->failure,
              "%s: reading stopped at offset %" PRIu64 "%s: %s. All events before that were read",
              name_of(reader), file_window_offset(&reader->window) + ahead, offset_note(reader),
              reader->failure.message);
}

static enum scap_status finish(const struct file_reader *reader, struct scap_error *error)
{
    if (!reader->failed && !reader->damaged_blocks)
        return SCAP_END;
    if (!reader->damaged_blocks)
        scap_fail(error, "%s", reader->failure.message);
    else
        scap_fail(error, "%s is damaged at offset %" PRIu64 "%s: %" PRIu64 " unreadable %s left out%s%s",
                  name_of(reader), reader->first_damage, offset_note(reader), reader->damaged_blocks,
                  reader->damaged_blocks == 1 ? "record was" : "records were", reader->failed ? "\n" : "",
                  reader->failed ? reader->failure.message : "");
    return SCAP_ERROR;
}

/* Refuses what is no capture of ours, before its lengths are believed. */
static bool check_section_start(const struct file_reader *reader, struct scap_error *error)
{
    const uint8_t *bytes = file_window_bytes(&reader->window);
    size_t size = file_window_size(&reader->window);
    const char *name = name_of(reader);
    if (!size)
        return scap_fail(error, "%s is empty: it holds no capture", name);
    if (size >= 4 && load32(bytes) == LZ4_MAGIC)
        return scap_fail(error, "%s is compressed with LZ4: unpack it with `lz4 -d` first", name);
    if (size < 4 || load32(bytes) != BLOCK_SECTION)
        return scap_fail(
            error, "%s is not a capture: give a .scap file, plain or compressed with gzip or zstd", name);
    if (size < SECTION_HEADER_SIZE)
        return true;
    uint32_t magic = load32(bytes + BLOCK_HEAD_SIZE);
    unsigned major = load16(bytes + BLOCK_HEAD_SIZE + sizeof magic);
    if (magic == SECTION_MAGIC_SWAPPED)
        return scap_fail(
            error, "%s was written in the opposite byte order: read it on a machine of that kind", name);
    if (magic != SECTION_MAGIC || block_total(bytes) < SECTION_HEADER_SIZE)
        return scap_fail(error, "%s has a damaged section header at offset %" PRIu64 "%s", name,
                         file_window_offset(&reader->window), offset_note(reader));
    if (major > SECTION_MAJOR)
        return scap_fail(error,
                         "%s is in version %u of the format, and this release reads version %u: upgrade",
                         name, major, SECTION_MAJOR);
    return true;
}

/* This and the next return false while a pipe has no more to give. */
static bool read_header(struct file_reader *reader)
{
    struct file_window *window = &reader->window;
    enum file_input_status status = file_window_fill(window, SECTION_HEADER_SIZE, &reader->failure);
    if (status == FILE_INPUT_WAITING)
        return false;
    if (status != FILE_INPUT_FAILED && !check_section_start(reader, &reader->failure)) {
        reader->failed = true;
        reader->phase = PHASE_OVER;
        return true;
    }
    if (status != FILE_INPUT_FAILED)
        status = file_window_fill_block(window, 0, &reader->failure);
    if (status == FILE_INPUT_WAITING)
        return false;
    if (status != FILE_INPUT_DATA) {
        stop_at(reader, 0);
        reader->phase = PHASE_OVER;
        return true;
    }
    reader->metadata_size = block_total(file_window_bytes(window));
    event_reader_start_section(&reader->events);
    reader->phase = PHASE_METADATA;
    return true;
}

static bool check_metadata_block(struct file_reader *reader, const uint8_t *block)
{
    uint32_t version = metadata_private_version(block);
    if (version > PRIVATE_VERSION)
        return scap_fail(&reader->failure,
                         "a later sysdrill wrote it, with version %u of the extension: upgrade", version);
    bool is_first = reader->metadata_size == block_total(file_window_bytes(&reader->window));
    if (is_first && load32(block) == PCAPNG_INTERFACE_BLOCK)
        return scap_fail(&reader->failure,
                         "it holds network packets, not system calls: open it with Wireshark");
    reader->events.extended |= version != 0;
    return true;
}

static bool read_metadata(struct file_reader *reader)
{
    for (;;) {
        size_t ahead = reader->metadata_size;
        enum file_input_status status = file_window_fill_block(&reader->window, ahead, &reader->failure);
        if (status == FILE_INPUT_WAITING)
            return false;
        if (status == FILE_INPUT_END)
            return true;
        const uint8_t *block = file_window_bytes(&reader->window) + ahead;
        if (status == FILE_INPUT_FAILED || !check_metadata_block(reader, block)) {
            stop_at(reader, ahead);
            return true;
        }
        if (block_is_event(load32(block)) || load32(block) == BLOCK_SECTION)
            return true;
        reader->metadata_size += block_total(block);
    }
}

static void leave_metadata(struct file_reader *reader)
{
    reader->window.start += reader->metadata_size;
    reader->metadata_size = 0;
    reader->phase = reader->failed ? PHASE_OVER : PHASE_EVENTS;
}

/* Takes the whole block that is first in the window. False if the batch ends before it. */
static bool read_block(struct file_reader *reader, struct scap_event *events, size_t *count)
{
    const uint8_t *block = file_window_bytes(&reader->window);
    if (load32(block) == BLOCK_SECTION) {
        reader->phase = PHASE_HEADER;
        return false;
    }
    enum event_outcome outcome = block_is_event(load32(block))
                                     ? event_reader_read(&reader->events, block, *count == 0, &events[*count])
                                     : EVENT_SKIPPED;
    if (outcome == EVENT_POSTPONED)
        return false;
    if (outcome == EVENT_NO_MEMORY) {
        scap_fail(&reader->failure, "out of memory");
        stop_at(reader, 0);
        reader->phase = PHASE_OVER;
        return false;
    }
    if (outcome == EVENT_DAMAGED)
        note_damage(reader, block);
    *count += outcome == EVENT_READ;
    reader->window.start += block_total(block);
    return true;
}

/* A batch is what the window holds: its events point into it, so it is refilled only for an empty batch. */
static bool read_events(struct file_reader *reader, struct scap_event *events, size_t capacity, size_t *count)
{
    struct file_window *window = &reader->window;
    do {
        const uint8_t *at = file_window_bytes(window);
        *count += event_reader_run(&reader->events, &at, window->data + window->end, events + *count,
                                   capacity - *count);
        window->start = (size_t)(at - window->data);
        if (*count == capacity)
            return true;
        if (file_window_has_block(window))
            continue;
        if (*count)
            return true;
        enum file_input_status status = file_window_fill_block(window, 0, &reader->failure);
        if (status == FILE_INPUT_WAITING)
            return false;
        if (status == FILE_INPUT_FAILED)
            stop_at(reader, 0);
        if (status != FILE_INPUT_DATA) {
            reader->phase = PHASE_OVER;
            return true;
        }
    } while (read_block(reader, events, count));
    return true;
}

static enum scap_status advance(struct file_reader *reader, struct scap_event *events, size_t capacity,
                                size_t *count)
{
    for (;;) {
        switch (reader->phase) {
        case PHASE_HEADER:
            if (!read_header(reader))
                return SCAP_IDLE;
            break;
        case PHASE_METADATA:
            if (!read_metadata(reader))
                return SCAP_IDLE;
            reader->phase = PHASE_SNAPSHOT;
            return SCAP_SNAPSHOT;
        case PHASE_SNAPSHOT:
            leave_metadata(reader);
            break;
        case PHASE_EVENTS:
            if (!capacity || !read_events(reader, events, capacity, count))
                return SCAP_IDLE;
            if (*count)
                return SCAP_EVENTS;
            break;
        case PHASE_OVER:
            return SCAP_END;
        }
    }
}

/*
 * Only unpacking pays for a second thread. A pipe can block, a small file is over too soon, and only one
 * window at a time may be big.
 */
static bool may_read_ahead(const struct file_window *window)
{
    return file_input_was_compressed(window->input) && file_input_is_regular(window->input) &&
           window->data_offset && window->capacity == WINDOW_CAPACITY;
}

static void fill_batch(struct file_reader *reader, struct batch *batch, struct scap_event *events,
                       size_t capacity)
{
    struct file_window *window = &reader->window;
    window->spare = reader->is_ahead ? &batch->old_window : NULL;
    event_reader_start_batch(&reader->events, &batch->memory);
    batch->count = 0;
    batch->status = advance(reader, events, capacity, &batch->count);
    batch->progress = file_input_progress(window->input, file_window_offset(window));
    batch->has_worker_go_on = batch->status == SCAP_EVENTS && may_read_ahead(window);
}

static bool read_batch(void *context, size_t slot)
{
    struct file_reader *reader = context;
    struct batch *batch = &reader->batches[slot];
    fill_batch(reader, batch, batch->events, BATCH_CAPACITY);
    return reader->is_ahead = batch->has_worker_go_on;
}

static void take_batch(struct file_reader *reader)
{
    reader->progress_before = reader->batch->progress;
    /* Slots go back several at a time, since it costs a system call to wake the worker. */
    size_t backlog = worker_backlog(reader->worker);
    if (backlog <= WORKER_SLOTS / 2)
        worker_add(reader->worker, WORKER_SLOTS - backlog);
    reader->batch = &reader->batches[worker_collect(reader->worker)];
    reader->given = 0;
}

static enum scap_status next(struct scap *scap, struct scap_event *events, size_t capacity, size_t *count,
                             struct scap_error *error)
{
    struct file_reader *reader = (struct file_reader *)scap;
    struct batch *batch = reader->batch;
    if (reader->given == batch->count && !batch->has_worker_go_on) {
        /* With nothing read ahead, the events go straight to the caller. */
        fill_batch(reader, batch, events, capacity);
        reader->given = *count = batch->count;
        return batch->status == SCAP_END ? finish(reader, error) : batch->status;
    }
    if (reader->given == batch->count)
        take_batch(reader);
    batch = reader->batch;
    if (batch->status != SCAP_EVENTS)
        return batch->status == SCAP_END ? finish(reader, error) : batch->status;
    size_t left = batch->count - reader->given;
    *count = left < capacity ? left : capacity;
    if (!*count)
        return SCAP_IDLE;
    const struct scap_event *from = batch->events + reader->given;
    for (const struct scap_event *end = from + *count; from < end; from++) {
        *events++ = *from;
        __builtin_prefetch(from->params); /* they are in the cache of the worker's CPU */
    }
    reader->given += *count;
    return SCAP_EVENTS;
}

static bool snapshot(struct scap *scap, const struct scap_snapshot_visitor *visitor, struct scap_error *error)
{
    struct file_reader *reader = (struct file_reader *)scap;
    if (reader->batch->status != SCAP_SNAPSHOT || reader->phase != PHASE_SNAPSHOT)
        return scap_fail(error, "a file gives its snapshot only once, straight after SCAP_SNAPSHOT");
    const uint8_t *damage;
    bool whole = metadata_visit(file_window_bytes(&reader->window), reader->metadata_size, visitor, &damage);
    if (damage)
        note_damage(reader, damage);
    leave_metadata(reader);
    return whole || scap_fail(error, "out of memory while loading the processes of %s", name_of(reader));
}

static void stats(struct scap *scap, struct scap_stats *result)
{
    const struct file_reader *reader = (struct file_reader *)scap;
    const struct batch *batch = reader->batch;
    double share_left = batch->count ? (double)(batch->count - reader->given) / (double)batch->count : 0;
    result->engine = "file";
    result->progress = batch->progress - share_left * (batch->progress - reader->progress_before);
}

static void close_reader(struct scap *scap)
{
    struct file_reader *reader = (struct file_reader *)scap;
    worker_free(reader->worker);
    for (size_t slot = 0; slot < WORKER_SLOTS; slot++) {
        free(reader->batches[slot].events);
        event_memory_free(&reader->batches[slot].memory);
        free(reader->batches[slot].old_window);
    }
    event_reader_free(&reader->events);
    file_window_close(&reader->window);
    free(reader);
}

static const struct scap_engine file_engine = {
    .next = next,
    .snapshot = snapshot,
    .stats = stats,
    .close = close_reader,
};

/* The wrong file is refused at once; a pipe may be slow to start, and is judged when it speaks. */
static bool check_start(struct file_reader *reader, struct scap_error *error)
{
    if (file_input_is_regular(reader->window.input))
        read_header(reader);
    return !reader->failed || scap_fail(error, "%s", reader->failure.message);
}

static bool prepare_batches(struct file_reader *reader, struct scap_error *error)
{
    reader->batch = reader->batches;
    for (size_t slot = 0; slot < WORKER_SLOTS; slot++)
        if (!(reader->batches[slot].events = malloc(BATCH_CAPACITY * sizeof(struct scap_event))))
            return scap_fail(error, "out of memory");
    reader->worker = worker_new(read_batch, reader);
    return reader->worker || scap_fail(error, "out of memory");
}

struct scap *scap_open_file(const char *path, struct scap_error *error)
{
    struct file_reader *reader = calloc(1, sizeof *reader);
    if (!reader) {
        scap_fail(error, "out of memory");
        return NULL;
    }
    reader->scap.engine = &file_engine;
    event_reader_init(&reader->events);
    if (file_window_open(&reader->window, path, error) && check_start(reader, error) &&
        prepare_batches(reader, error))
        return &reader->scap;
    close_reader(&reader->scap);
    return NULL;
}
