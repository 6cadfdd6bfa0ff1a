/* A recorder in a program that calls sinsp_next() itself. */
#include "consumers/recorder/recorder.h"

/* The stream cannot pass on a failure, so one in these three waits for the program's next call. */
static void on_hidden_event(void *context, struct sinsp_event *event)
{
    recorder_save(context, event, false, NULL);
}

static void on_end_of_batch(void *context)
{
    recorder_end_batch(context, NULL);
}

static void on_new_tables(void *context)
{
    recorder_save_tables(context, NULL);
}

void recorder_observe_stream(struct sinsp_recorder *recorder)
{
    recorder->observer = (struct observer){recorder, on_hidden_event, on_end_of_batch, on_new_tables, NULL};
    stream_add_observer(recorder->sinsp, &recorder->observer);
}

struct sinsp_recorder *sinsp_recorder_new(struct sinsp *sinsp, const struct sinsp_recorder_options *options,
                                          struct scap_error *error)
{
    if (!sinsp->has_tables) {
        scap_fail(error, "there is nothing to record yet: call sinsp_start() first");
        return NULL;
    }
    struct sinsp_recorder *recorder = recorder_new(sinsp, options, error);
    if (!recorder || !recorder_save_tables(recorder, error)) {
        sinsp_recorder_close(recorder, NULL);
        return NULL;
    }
    recorder_observe_stream(recorder);
    return recorder;
}

bool sinsp_recorder_event(struct sinsp_recorder *recorder, struct sinsp_event *event, bool keep,
                          struct scap_error *error)
{
    return !(keep || event_bears_on_tables(event) || recorder->has_failed) ||
           recorder_save(recorder, event, keep, error);
}

enum scap_status sinsp_recorder_copy(struct sinsp_recorder *recorder, uint64_t until, uint64_t *count,
                                     struct scap_error *error)
{
    const struct stream *stream = &recorder->sinsp->stream;
    do {
        struct sinsp_event *event;
        enum scap_status status = sinsp_next(recorder->sinsp, &event, error);
        if (status != SCAP_EVENTS)
            return status;
        if (event->raw->time >= until)
            return SCAP_END;
        if (!recorder_save(recorder, event, true, error))
            return SCAP_ERROR;
        ++*count;
    } while (stream->next != stream->end);
    return SCAP_EVENTS;
}
