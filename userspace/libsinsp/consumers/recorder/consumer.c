/* A recorder in a pipeline. */
#include "consumers/recorder/recorder.h"
#include "pipeline/pipeline.h"

#include <sinsp/tables.h>

/* The private types that a recording keeps unasked, so that later questions can be answered from it. */
static const uint16_t KEPT_TYPES[] = {
    SCAP_DEATH_ENTER,
    SCAP_BLOCKED_ENTER,
    SCAP_UNBLOCKED_ENTER,
};

static void add_reader(struct sinsp_plan *plan)
{
    struct sinsp_reader *reader = sinsp_plan_reader(plan, "the recording");
    for (size_t i = 0; i < sizeof KEPT_TYPES / sizeof *KEPT_TYPES; i++)
        sinsp_reader_ask_for(reader, KEPT_TYPES[i]);
}

static enum sinsp_intake declare(void *context, struct sinsp_plan *plan)
{
    struct sinsp_recorder *recorder = context;
    struct sinsp_pipeline *pipeline = recorder->consumer->pipeline;
    recorder->is_selective |= pipeline->unsuppressed || recorder->intake == SINSP_MARKED_EVENTS ||
                              (pipeline->filter && recorder->intake != SINSP_UNFILTERED_EVENTS);
    recorder->filter =
        recorder->intake == SINSP_ANY_SIDE && !pipeline->unsuppressed ? &pipeline->filter : NULL;
    if (recorder->intake != SINSP_UNFILTERED_EVENTS)
        recorder->filter_text = &pipeline->filter_text.data;
    if (recorder->intake != SINSP_MARKED_EVENTS)
        add_reader(plan);
    sinsp_plan_recording(plan);
    return recorder->intake;
}

static bool on_tables(void *context, struct scap_error *error)
{
    return recorder_save_tables(context, error);
}

/* A recorder that leaves events out would also lose when the source began and ended, on which rates depend.
 */
static bool mark_time(void *context, uint64_t now, struct sinsp_event *event, struct scap_error *error)
{
    struct sinsp_recorder *recorder = context;
    (void)now;
    return !recorder->is_selective || recorder_save_span(recorder, event->raw->time, error);
}

/*
 * Intervals end at the first event of a second, kept or not, so that is marked too. Not live, where the file
 * of a quiet filter would then grow without end.
 */
static bool on_tick(void *context, uint64_t now, struct sinsp_event *event, struct scap_error *error)
{
    struct sinsp_recorder *recorder = context;
    if (recorder->is_selective)
        sinsp_consumer_set_timer(recorder->consumer, now - now % SCAP_NS_PER_SECOND + SCAP_NS_PER_SECOND);
    /* With no event, the time is that of the source's own mark, which is saved as any hidden event is. */
    return (event->marks & EVENT_OF_TABLES) || mark_time(context, now, event, error);
}

static bool on_start(void *context, struct scap_error *error)
{
    struct sinsp_recorder *recorder = context;
    if (!recorder_save_tables(recorder, error))
        return false;
    if (sinsp_is_live(recorder->sinsp))
        return mark_time(recorder, 0, sinsp_time_row(recorder->sinsp, sinsp_first_time(recorder->sinsp)),
                         error);
    sinsp_consumer_set_timer(recorder->consumer, 0);
    return true;
}

static __attribute__((flatten)) bool on_event(void *context, struct sinsp_event *event,
                                              struct scap_error *error)
{
    struct sinsp_recorder *recorder = context;
    if (!(event->marks & EVENT_MADE))
        return recorder_save(recorder, event, true, error);
    /* Where nothing is left out, a replay makes it again. But a trigger's may have begun before the window.
     */
    if (!recorder->is_selective && !(recorder->consumer->pipeline->findings & FOUND_MARKED))
        return true;
    return recorder_save(recorder, event, true, error) && recorder_end_batch(recorder, error);
}

static bool on_hidden_event(void *context, struct sinsp_event *event, struct scap_error *error)
{
    return recorder_save(context, event, false, error);
}

static bool on_raw_events(void *context, const struct scap_event *events, size_t count,
                          struct scap_error *error)
{
    return recorder_save_raw(context, events, count, error);
}

static bool on_end_of_batch(void *context, struct scap_error *error)
{
    return recorder_end_batch(context, error);
}

/* Flushing costs compression, so a file that is being copied at full speed is left alone. */
static bool on_flush(void *context, bool is_idle, struct scap_error *error)
{
    struct sinsp_recorder *recorder = context;
    return !(is_idle || sinsp_is_live(recorder->sinsp)) || sinsp_recorder_flush(recorder, error);
}

static bool on_close(void *context, struct scap_error *error)
{
    return sinsp_recorder_close(context, error);
}

struct sinsp_consumer *sinsp_pipeline_add_recorder(struct sinsp_pipeline *pipeline,
                                                   const struct sinsp_recorder_options *options,
                                                   enum sinsp_intake intake, struct scap_error *error)
{
    struct sinsp_recorder *recorder = recorder_new(pipeline->sinsp, options, error);
    if (!recorder)
        return NULL;
    /* A later question about either descriptor of a transfer needs the whole event, once. */
    recorder->intake = intake == SINSP_PASSING_EVENTS || intake == SINSP_EACH_SIDE ? SINSP_ANY_SIDE : intake;
    const struct sinsp_consumer_calls calls = {
        .size = sizeof calls,
        .declare = declare,
        .start = on_start,
        .event = on_event,
        .hidden_event = on_hidden_event,
        /* Each rotated file starts from the tables, so those have to be kept whole. */
        .raw_events = recorder->rotates ? NULL : on_raw_events,
        .end_of_batch = on_end_of_batch,
        .new_tables = on_tables,
        .tick = on_tick,
        .end = mark_time,
        .flush = on_flush,
        .close = on_close,
    };
    struct sinsp_consumer *consumer = recorder->consumer =
        sinsp_pipeline_add(pipeline, &calls, recorder, NULL, error);
    if (!consumer)
        sinsp_recorder_close(recorder, NULL);
    return consumer;
}
