/* Saves events to files that each stand alone, however they are filtered or rotated. */
#ifndef SINSP_RECORDER_H
#define SINSP_RECORDER_H

#include <scap/writer.h>
#include <sinsp/pipeline.h>

struct sinsp_recorder;

struct sinsp_recorder_options {
    size_t size;
    const char *path;     /* "-" is standard output */
    uint32_t compression; /* enum scap_compression */
    uint32_t file_limit;  /* keep a ring of this many rotated files */
    uint64_t rotate_bytes, rotate_seconds, rotate_events;
    struct sinsp_filter *thread_filter; /* save only the processes that match it or have an event kept */
    const char *const *inputs;          /* files being read, which no output may overwrite; ends in NULL */
    const char *trigger;                /* why the files were made, for them to say; or NULL */
    uint32_t redaction; /* enum sinsp_sensitive of sinsp/redaction.h: the kinds to keep out of them */
    struct scap_bytes redaction_key; /* a secret, from which the stand-ins follow */
};

/*
 * A recorder saves the events that it takes and, hidden, whatever state those need. It goes on into any
 * further source. A handle has up to 16.
 */

/* It makes its first file when the first source starts. A transfer is kept if any side passes. NULL on
 * failure. */
SCAP_API struct sinsp_consumer *sinsp_pipeline_add_recorder(struct sinsp_pipeline *pipeline,
                                                            const struct sinsp_recorder_options *options,
                                                            enum sinsp_intake intake,
                                                            struct scap_error *error);

/* The rest is for a program that has a loop of its own, and costs more. Call this after sinsp_start(). */
SCAP_API struct sinsp_recorder *sinsp_recorder_new(struct sinsp *sinsp,
                                                   const struct sinsp_recorder_options *options,
                                                   struct scap_error *error);

/* Give it every event of sinsp_next(), with whether the user wants to see it again. */
SCAP_API bool sinsp_recorder_event(struct sinsp_recorder *recorder, struct sinsp_event *event, bool keep,
                                   struct scap_error *error);
/*
 * To save everything, call this in place of sinsp_next() and sinsp_recorder_event(). It saves some events,
 * adds their number to `*count`, and gives what sinsp_next() would, or SCAP_END at the first event whose time
 * is `until` or later.
 */
SCAP_API enum scap_status sinsp_recorder_copy(struct sinsp_recorder *recorder, uint64_t until,
                                              uint64_t *count, struct scap_error *error);
SCAP_API bool sinsp_recorder_flush(struct sinsp_recorder *recorder, struct scap_error *error);
/* Finishes the file and frees the recorder, whatever the result. */
SCAP_API bool sinsp_recorder_close(struct sinsp_recorder *recorder, struct scap_error *error);

#endif
