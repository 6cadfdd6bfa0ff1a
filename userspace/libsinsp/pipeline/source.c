/* The life of one source in a pipeline: the order of starting and of ending, and what the stream tells. */
#include "model/requests/tracker.h"
#include "model/state/snapshot.h"
#include "pipeline/pipeline.h"

#include <sinsp/tables.h>

/* The stream cannot pass on a failure, so the loop looks for one after it has asked for an event. */
static void note_outcome(struct sinsp_pipeline *pipeline, bool succeeded)
{
    pipeline->has_failed |= !succeeded;
}

static void on_hidden_event(void *context, struct sinsp_event *event)
{
    struct sinsp_pipeline *pipeline = context;
    if (event->raw->type == SCAP_SPAN_ENTER && !pipeline->has_failed && !pipeline->is_stopping)
        note_outcome(pipeline, pipeline_run_timers(pipeline, event->raw->time, NULL));
    note_outcome(pipeline, pipeline_copy_earlier_events(pipeline));
    for (struct sinsp_consumer *each = pipeline->consumers; each && !pipeline->has_failed; each = each->next)
        if (each->calls.hidden_event)
            note_outcome(pipeline, each->calls.hidden_event(each->context, event, pipeline->error));
    /* A hidden read or write has lost its data, and may be all that a filter has left of its connection. */
    if (pipeline->requests.tracker && type_ends_conversations(event->info))
        tracker_take(pipeline->requests.tracker, event);
}

static void on_end_of_batch(void *context)
{
    struct sinsp_pipeline *pipeline = context;
    struct scap_error later_error;
    /* After a failure too, since a consumer may hold pointers into the batch. */
    for (struct sinsp_consumer *each = pipeline->consumers; each; each = each->next)
        if (each->calls.end_of_batch)
            note_outcome(pipeline, each->calls.end_of_batch(
                                       each->context, pipeline->has_failed ? &later_error : pipeline->error));
}

static void on_new_tables(void *context)
{
    struct sinsp_pipeline *pipeline = context;
    for (struct sinsp_consumer *each = pipeline->consumers; each && !pipeline->has_failed; each = each->next)
        if (each->calls.new_tables)
            note_outcome(pipeline, each->calls.new_tables(each->context, pipeline->error));
    requests_take_new_tables(pipeline);
}

static bool prepare_consumers(struct sinsp_pipeline *pipeline, struct scap_error *error)
{
    for (struct sinsp_consumer *consumer = pipeline->consumers; consumer; consumer = consumer->next)
        if (!consumer->has_started && consumer->calls.prepare &&
            !consumer->calls.prepare(consumer->context, error))
            return false;
    return true;
}

static bool prepare(struct sinsp_pipeline *pipeline, bool is_live, struct scap_error *error)
{
    pipeline->source = NULL;
    pipeline->is_live = is_live;
    pipeline->is_stopping = pipeline->is_timed = pipeline->has_failed = false;
    pipeline->accepted = pipeline->suppressed = 0;
    pipeline->events_left = pipeline->options.event_limit ? pipeline->options.event_limit : UINT64_MAX;
    pipeline->end_time = UINT64_MAX;
    pipeline->error = error;
    return prepare_consumers(pipeline, error);
}

static bool start_consumers(struct sinsp_pipeline *pipeline, struct scap_error *error)
{
    /* The tables may show that a pid in the filter is not alive. */
    pipeline->must_replan |= sinsp_plan_has_expired(pipeline->sinsp);
    for (struct sinsp_consumer *consumer = pipeline->consumers; consumer; consumer = consumer->next) {
        /* Before each, so that a consumer that starts last can count on nothing being missed from then on. */
        if (pipeline->must_replan && !pipeline_plan(pipeline, error))
            return false;
        if (!consumer->has_started && consumer->calls.start &&
            !consumer->calls.start(consumer->context, error))
            return false;
        consumer->has_started = true;
    }
    return true;
}

bool sinsp_pipeline_start_added(struct sinsp_pipeline *pipeline, struct scap_error *error)
{
    return prepare_consumers(pipeline, error) && start_consumers(pipeline, error);
}

static void end_consumers(struct sinsp_pipeline *pipeline)
{
    struct sinsp *sinsp = pipeline->sinsp;
    /* Live, the last event that was asked for may lie long before the end. */
    uint64_t time = sinsp_clock(sinsp) > sinsp_last_time(sinsp) ? sinsp_clock(sinsp) : sinsp_last_time(sinsp);
    steady_clock_advance(&pipeline->clock, time, time);
    uint64_t now = steady_clock_at(&pipeline->clock, time);

    struct scap_error later_error;
    for (struct sinsp_consumer *consumer = pipeline->consumers; consumer; consumer = consumer->next) {
        if (consumer->has_started && consumer->calls.end)
            note_outcome(pipeline,
                         consumer->calls.end(consumer->context, now, sinsp_time_row(sinsp, time),
                                             pipeline->has_failed ? &later_error : pipeline->error));
        consumer->has_started = false;
        consumer->timer = UINT64_MAX;
    }
}

static bool start_source(struct sinsp_pipeline *pipeline, struct scap_error *error)
{
    steady_clock_reset(&pipeline->clock, pipeline->is_live ? wall_clock() : 0);
    if (!sinsp_start(pipeline->sinsp, error))
        return false;
    if (pipeline->is_live) /* limits count from when the probes were attached */
        steady_clock_advance(&pipeline->clock, sinsp_first_time(pipeline->sinsp), 0);
    requests_take_new_tables(pipeline);
    return true;
}

static bool run_open_source(struct sinsp_pipeline *pipeline, const char *name, struct scap_error *error)
{
    struct sinsp *sinsp = pipeline->sinsp;
    pipeline->source = name;
    if ((pipeline->has_snap_length && !sinsp_pipeline_ask_snap_length(pipeline, 0, error)) ||
        !pipeline_plan(pipeline, error) || !start_source(pipeline, error)) {
        requests_finish(pipeline);
        return false;
    }

    pipeline->uncopied = NULL;
    pipeline->observer = (struct observer){pipeline, on_hidden_event, on_end_of_batch, on_new_tables, NULL};
    stream_add_observer(sinsp, &pipeline->observer);
    note_outcome(pipeline, start_consumers(pipeline, error) && pipeline_loop(pipeline));
    sinsp_stop(sinsp);
    requests_finish(pipeline);
    on_end_of_batch(pipeline);
    stream_remove_observer(sinsp, &pipeline->observer);
    end_consumers(pipeline);
    stream_follow_descriptors(sinsp, true);
    return !pipeline->has_failed;
}

bool sinsp_pipeline_run_file(struct sinsp_pipeline *pipeline, const char *path, struct scap_error *error)
{
    return prepare(pipeline, false, error) && sinsp_open_file(pipeline->sinsp, path, error) &&
           run_open_source(pipeline, path, error);
}

bool sinsp_pipeline_run_files(struct sinsp_pipeline *pipeline, const struct scap_files_options *options,
                              struct scap_error *error)
{
    return prepare(pipeline, false, error) && sinsp_open_files(pipeline->sinsp, options, error) &&
           run_open_source(pipeline, options->paths[0], error);
}

bool sinsp_pipeline_run_live(struct sinsp_pipeline *pipeline, const struct scap_live_options *options,
                             struct scap_error *error)
{
    return prepare(pipeline, true, error) && sinsp_open_live(pipeline->sinsp, options, error) &&
           run_open_source(pipeline, "", error);
}

bool sinsp_pipeline_explain(struct sinsp_pipeline *pipeline, struct sinsp_text *text,
                            struct scap_error *error)
{
    if (!prepare(pipeline, true, error))
        return false;
    if (!pipeline_declare(pipeline))
        return scap_fail(error, "out of memory");
    sinsp_plan_explain(pipeline->plan, text);
    return true;
}
