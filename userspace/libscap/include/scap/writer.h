/* Writes .scap files that sysdig, Falco's libraries and Wireshark open, and that libscap reads back whole. */
#ifndef SCAP_WRITER_H
#define SCAP_WRITER_H

#include <scap/event.h>
#include <scap/snapshot.h>

struct scap_writer;

enum scap_compression {
    SCAP_PLAIN,
    SCAP_GZIP,
    SCAP_ZSTD,
};

/* Creates an owner-only file; "-" is standard output. NULL on failure. */
SCAP_API struct scap_writer *scap_writer_open(const char *path, enum scap_compression compression,
                                              struct scap_error *error);

/* Stands between a writer and all that it saves, even the events that the writer makes up. */
struct scap_editor {
    size_t size; /* sizeof the struct, so that it can grow */
    void *context;
    /* What to save in place of the event, valid until the next call. NULL if memory ran out. */
    const struct scap_event *(*event)(void *context, const struct scap_event *event);
    /* A visitor that gives `next` what to save of each item. */
    const struct scap_snapshot_visitor *(*snapshot)(void *context, const struct scap_snapshot_visitor *next);
};

/* Before the first section. The writer borrows the editor. */
SCAP_API void scap_writer_edit(struct scap_writer *writer, const struct scap_editor *editor);

/*
 * Starts a section, as every file must before its first event. Give the snapshot's items to the visitor that
 * this returns, in any order but each thread before its descriptors; the next event or flush ends it.
 */
SCAP_API const struct scap_snapshot_visitor *scap_writer_section(struct scap_writer *writer);

SCAP_API bool scap_writer_event(struct scap_writer *writer, const struct scap_event *event,
                                struct scap_error *error);
/* The same for each in turn, up to the first failure, at a fraction of the cost. */
SCAP_API bool scap_writer_events(struct scap_writer *writer, const struct scap_event *events, size_t count,
                                 struct scap_error *error);

/*
 * Other readers need an enter before each exit. Call this first for an exit whose enter is not in this
 * section; it writes one marked SCAP_EVENT_INVENTED, unless the exit is of a kind that has none.
 */
SCAP_API bool scap_writer_invent_enter(struct scap_writer *writer, const struct scap_event *exit,
                                       struct scap_error *error);

/* Makes all that has been written so far readable, even if the process is then killed. */
SCAP_API bool scap_writer_flush(struct scap_writer *writer, struct scap_error *error);

/* The size that the file has reached, after compression. */
SCAP_API uint64_t scap_writer_size(const struct scap_writer *writer);

/* Finishes the file and frees the writer, whatever the result. */
SCAP_API bool scap_writer_close(struct scap_writer *writer, struct scap_error *error);

#endif
