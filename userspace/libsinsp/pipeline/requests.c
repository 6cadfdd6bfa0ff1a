/* Gives the events of sockets to a tracker, and delivers the events that it makes of them. */
#include "model/requests/tracker.h"
#include "pipeline/pipeline.h"
#include "questions/plan/plan.h"

#include <inttypes.h>

static void on_made_event(void *context, struct sinsp_event *event)
{
    struct sinsp_pipeline *pipeline = context;
    if (pipeline->is_stopping || pipeline->has_failed)
        return;
    unsigned type = event->raw->type, findings = pipeline->findings;
    const struct audience *audience = pipeline->audiences[type];
    if (audience && audience->is_unknown && !pipeline_find_audience(pipeline, type))
        pipeline->has_failed = !scap_fail(pipeline->error, "out of memory");
    else if (pipeline->audiences[type])
        pipeline->has_failed = !pipeline_deliver_made_event(pipeline, event);
    pipeline->requests.untold_encrypted +=
        type == SCAP_ENCRYPTED_ENTER && !pipeline->requests.reads_encrypted;
    pipeline->findings = findings;
}

static bool on_event(void *context, struct sinsp_event *event, struct scap_error *error)
{
    struct sinsp_pipeline *pipeline = context;
    (void)error;
    tracker_take(pipeline->requests.tracker, event);
    return !pipeline->has_failed;
}

static bool is_read(const struct sinsp_plan *plan, unsigned type)
{
    const struct sinsp_reader *reader = plan->readers;
    while (reader && !reader_may_see(reader, type))
        reader = reader->next;
    return reader;
}

bool requests_plan(struct sinsp_pipeline *pipeline, struct scap_error *error)
{
    struct request_making *requests = &pipeline->requests;
    requests->reads_encrypted = is_read(pipeline->plan, SCAP_ENCRYPTED_ENTER);
    if (!requests->reads_encrypted && !is_read(pipeline->plan, SCAP_REQUEST_ENTER)) {
        tracker_free(requests->tracker);
        requests->tracker = NULL;
        return true;
    }
    requests->consumer = (struct sinsp_consumer){.calls = {.event = on_event},
                                                 .context = pipeline,
                                                 .pipeline = pipeline,
                                                 .intake = SINSP_UNFILTERED_EVENTS,
                                                 .takes = FOUND_UNSUPPRESSED};
    if (!requests->tracker && !(requests->tracker = tracker_new(pipeline->sinsp, on_made_event, pipeline)))
        return scap_fail(error, "out of memory");
    return !pipeline->is_live || sinsp_pipeline_ask_snap_length(pipeline, REQUEST_SNAP_LENGTH, error);
}

bool requests_take_type(const struct sinsp_pipeline *pipeline, const struct scap_type_info *info)
{
    return pipeline->requests.tracker && (type_carries_requests(info) || type_ends_conversations(info));
}

/* The time to report the open requests at, or 0 if the source was cut short by someone who has had enough. */
static uint64_t last_moment(const struct sinsp_pipeline *pipeline)
{
    const struct sinsp *sinsp = pipeline->sinsp;
    uint64_t time = sinsp_clock(sinsp) > sinsp->last_time ? sinsp_clock(sinsp) : sinsp->last_time;
    if (!pipeline->is_stopping)
        return time;
    uint64_t now = steady_clock_at(&pipeline->clock, time);
    if (now < pipeline->end_time || !pipeline->events_left)
        return 0;
    return pipeline->is_live ? time : time - (now - pipeline->end_time) - 1;
}

void requests_finish(struct sinsp_pipeline *pipeline)
{
    struct request_making *requests = &pipeline->requests;
    uint64_t time = requests->tracker ? last_moment(pipeline) : 0;
    if (time) {
        bool was_stopping = pipeline->is_stopping;
        pipeline->is_stopping = false;
        tracker_finish(requests->tracker, time);
        pipeline->is_stopping |= was_stopping;
    }
    if (requests->untold_encrypted)
        sinsp_notice(pipeline->sinsp,
                     "the requests on %" PRIu64 " encrypted %s cannot be read; evt.type=encrypted lists such",
                     requests->untold_encrypted,
                     requests->untold_encrypted == 1 ? "connection" : "connections");
    tracker_free(requests->tracker);
    *requests = (struct request_making){0};
}
