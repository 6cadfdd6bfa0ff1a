/* What a recorder does, for the two ways of driving one: consumer.c and own_loop.c. */
#ifndef SINSP_CONSUMERS_RECORDER_RECORDER_H
#define SINSP_CONSUMERS_RECORDER_RECORDER_H

#include "model/built_event.h"
#include "model/handle.h"

#include <sinsp/recorder.h>

struct sinsp_recorder {
    struct sinsp *sinsp;
    struct sinsp_recorder_options options;
    struct file_names *names;
    struct redactor *redactor;  /* or NULL */
    struct scap_writer *writer; /* NULL before the first section, and after a failure */
    bool has_failed;
    struct scap_error failure;
    /* Events of the batch that are saved as they are, but not yet written: the writer is cheapest on a run.
     */
    const struct scap_event *run, *run_end;

    bool rotates;
    bool is_selective;                  /* it leaves events out; see bystanders.h */
    struct sinsp_filter *const *filter; /* where to find what chooses its events, if that is a filter alone */
    char *const *filter_text;           /* where to find the filter that its files state; or NULL */
    uint64_t began;                     /* the time of its first section */
    uint16_t bit;                       /* its own among the handle's recorder_bits */
    bool has_kept;                      /* any event of a thread, if it is selective */
    bool has_event;                     /* in this file */
    uint64_t kept_count;                /* in this file */
    uint64_t period_start, period_end;  /* in whole seconds */
    uint64_t size_limit; /* of this file: rotate_bytes past its tables. 0 until the tables' size is known */
    int64_t room; /* bytes by which the file stays below that, run included. Negative if that is not known */
    uint64_t section_number;  /* of the last event before this section */
    uint64_t last_raw_number; /* every event of the section up to this one has been saved */

    struct sinsp_consumer *consumer; /* in a pipeline */
    enum sinsp_intake intake;
    struct observer observer; /* outside one */
};

/* It makes no file yet. NULL on failure. sinsp_recorder_close() frees it. */
struct sinsp_recorder *recorder_new(struct sinsp *sinsp, const struct sinsp_recorder_options *given,
                                    struct scap_error *error);

/* Outside a pipeline: has the stream give it hidden events, new tables and the ends of batches. */
void recorder_observe_stream(struct sinsp_recorder *recorder);

/* Writes and frees the event, where NULL means that memory ran out. False with the cause in `failure`. */
bool recorder_write_built(struct sinsp_recorder *recorder, struct built_event *built);

/* Once one of these has failed, all do, with that same error. */

/* Saves the tables as they now are, as the start of a section. The first call makes the first file. */
bool recorder_save_tables(struct sinsp_recorder *recorder, struct scap_error *error);
/* In place of that first call, when the tables already show what the first event did. */
bool recorder_start_at(struct sinsp_recorder *recorder, uint64_t time, struct sinsp_event *first_event,
                       struct scap_error *error);
/*
 * Between batches: saves the tables and the calls in progress, as a section from which a replay can start.
 * One that started earlier may leave it out, since nothing that is saved later depends on it.
 */
bool recorder_save_checkpoint(struct sinsp_recorder *recorder, uint64_t time, struct scap_error *error);
/* Saves a notification, which a replay shows, with the time, thread and CPU of `about`. */
bool recorder_save_note(struct sinsp_recorder *recorder, const struct scap_event *about, const char *id,
                        const char *text, struct scap_error *error);
/* With `keep` a replay shows the event, and without it only applies it. */
bool recorder_save(struct sinsp_recorder *recorder, struct sinsp_event *event, bool keep,
                   struct scap_error *error);
/* For a recorder that keeps every event and does not rotate. Each exit's enter has come in this section. */
bool recorder_save_raw(struct sinsp_recorder *recorder, const struct scap_event *events, size_t count,
                       struct scap_error *error);
/* Marks that the source ran at this time, so that a replay spans what it did. */
bool recorder_save_span(struct sinsp_recorder *recorder, uint64_t time, struct scap_error *error);
/* Has to come while the batch's events are still there. */
bool recorder_end_batch(struct sinsp_recorder *recorder, struct scap_error *error);

#endif
