#include "consumers/flight/save.h"

#include <stdio.h>

#define WINDOW_NOTIFICATION "sysdrill.window"

static double seconds_between(uint64_t from, uint64_t to)
{
    return to > from ? (double)(to - from) / SCAP_NS_PER_SECOND : 0;
}

static bool end_file(struct sinsp_recorder *recorder, const struct sinsp_flight_save *outcome,
                     struct scap_error *error)
{
    const struct scap_event end = {.time = outcome->end, .tid = -1};
    char text[160];
    snprintf(text, sizeof text,
             "the limit on memory shortened this capture to %.3f s before its trigger and %.3f s after",
             seconds_between(outcome->start, outcome->time), seconds_between(outcome->time, outcome->end));
    return (!outcome->is_shortened || recorder_save_note(recorder, &end, WINDOW_NOTIFICATION, text, error)) &&
           recorder_save_span(recorder, outcome->end, error);
}

/* A clip that holds only packs gives nothing at first. The last packs can run on past the end. */
static enum scap_status next_event(struct sinsp *sinsp, uint64_t end, struct sinsp_event **event,
                                   struct scap_error *error)
{
    enum scap_status status;
    while ((status = sinsp_next(sinsp, event, error)) == SCAP_IDLE)
        continue;
    return status == SCAP_EVENTS && (*event)->raw->time > end ? SCAP_END : status;
}

/* The events before the start only bring the tables up to it. */
static bool copy_events(struct save *save, struct sinsp *sinsp, struct sinsp_recorder **recorder)
{
    struct sinsp_flight_save *outcome = &save->outcome;
    struct scap_error *error = &save->failure;
    struct sinsp_event *event;
    enum scap_status status;
    uint64_t end = save->has_packs && outcome->start ? outcome->end : UINT64_MAX;
    while ((status = next_event(sinsp, end, &event, error)) == SCAP_EVENTS &&
           event->raw->time < outcome->start)
        continue;
    if (status != SCAP_EVENTS)
        return status != SCAP_ERROR && scap_fail(error, "the window holds no event");
    if (!outcome->start)
        outcome->start = event->raw->time;

    struct sinsp_recorder_options options = save->recording;
    options.path = save->draft.path;
    options.trigger = save->cause;
    options.file_limit = 0;
    options.inputs = NULL; /* a draft is new */
    if (!(*recorder = recorder_new(sinsp, &options, error)))
        return false;
    (*recorder)->began = save->began;
    recorder_observe_stream(*recorder);
    if (!recorder_start_at(*recorder, outcome->start, event, error))
        return false;
    do {
        if (sinsp->shedding.stated > outcome->shedding)
            outcome->shedding = sinsp->shedding.stated;
        outcome->event_count += !(event->info->flags & SCAP_TYPE_INTERNAL);
        if (!recorder_save(*recorder, event, true, error))
            return false;
    } while ((status = next_event(sinsp, end, &event, error)) == SCAP_EVENTS);
    return status == SCAP_END && end_file(*recorder, outcome, error);
}

static bool write_draft(struct save *save)
{
    struct scap_error *error = &save->failure;
    struct sinsp *sinsp = sinsp_new(NULL, error);
    struct sinsp_recorder *recorder = NULL;
    bool written =
        sinsp && sinsp_open(sinsp, scap_open_clips(save->excerpt.clips, save->excerpt.count, error), error) &&
        sinsp_start(sinsp, error) && copy_events(save, sinsp, &recorder);
    written = sinsp_recorder_close(recorder, written ? error : NULL) && written;
    sinsp_free(sinsp);
    return written;
}

/* The writer's own words name the draft and call it readable, but it is gone. */
static void reword_failure(struct save *save)
{
    char *path = strstr(save->failure.message, save->draft.path);
    if (!path)
        return;
    const char *cause = path + strlen(save->draft.path);
    scap_fail(&save->failure, "cannot write in %s%.*s", save->folder, (int)strcspn(cause, "."), cause);
}

static bool make_file(struct save *save)
{
    if (!draft_create(&save->draft, save->folder, &save->failure))
        return false;
    if (!write_draft(save)) {
        reword_failure(save);
        draft_discard(&save->draft);
        return false;
    }
    return draft_publish(&save->draft, &save->recording, save->outcome.time, save->name, &save->outcome.size,
                         &save->failure);
}

static void *run(void *context)
{
    struct save *save = context;
    save->recording.path = save->folder;
    save->outcome.trigger = save->name;
    if (make_file(save)) {
        save->outcome.path = save->draft.path;
        folder_prune(&save->recording, save->disk_limit, save->draft.path);
    } else {
        save->outcome.failure = save->failure.message;
    }
    __atomic_store_n(&save->is_done, true, __ATOMIC_RELAXED);
    return NULL;
}

void save_start(struct save *save)
{
    if (!save->has_thread)
        save->has_thread = pthread_create(&save->thread, NULL, run, save) == 0;
}

bool save_would_wait(const struct save *save)
{
    return save->has_thread && !__atomic_load_n(&save->is_done, __ATOMIC_RELAXED);
}

void save_finish(struct save *save)
{
    if (save->has_thread)
        pthread_join(save->thread, NULL);
    else
        run(save);
}
