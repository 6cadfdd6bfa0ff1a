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

/* Whether the events of the type pass or fail by their process and socket alone. */
static bool goes_by_tables(const struct expr *expr, unsigned type)
{
    if (expr_verdict(expr, type) != VERDICT_MAYBE)
        return true;
    if (expr->kind == EXPR_CHECK)
        return expr->check.field->row->flags & FIELD_OF_TABLES;
    for (uint32_t i = 0; i < expr->child_count; i++)
        if (!goes_by_tables(expr->children[i], type))
            return false;
    return true;
}

/* Whether the source was recorded under a filter that can part a request from its reply. */
static bool lacks_calls(struct sinsp *sinsp)
{
    const struct scap_event *origin = sinsp->origin.stated ? &sinsp->origin.stated->event : NULL;
    int64_t is_selective;
    if (!origin || !scap_event_integer(origin, SCAP_ORIGIN_ENTER_is_selective, &is_selective) ||
        !is_selective)
        return false;
    struct scap_bytes text = scap_event_param(origin, SCAP_ORIGIN_ENTER_filter);
    struct sinsp_filter *filter =
        text.size > 1 && !text.data[text.size - 1] ? sinsp_filter_new(sinsp, text.data, NULL) : NULL;
    bool keeps_all = filter != NULL;
    for (unsigned type = 0; keeps_all && type < SCAP_TYPE_LIMIT; type++)
        if (plan_has_type(type) && type_carries_requests(scap_type_info(type)))
            keeps_all = expr_verdict(filter_expr(filter), type) != VERDICT_NEVER &&
                        goes_by_tables(filter_expr(filter), type);
    sinsp_filter_free(filter);
    return !keeps_all;
}

void requests_take_new_tables(struct sinsp_pipeline *pipeline)
{
    struct request_making *requests = &pipeline->requests;
    if (!requests->tracker)
        return;
    bool is_lacking = lacks_calls(pipeline->sinsp);
    requests->has_lacked_calls |= is_lacking;
    tracker_take_new_tables(requests->tracker, is_lacking);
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
                     "the requests on %" PRIu64 " encrypted %s cannot be read; see evt.type=encrypted",
                     requests->untold_encrypted,
                     requests->untold_encrypted == 1 ? "connection" : "connections");
    if (requests->has_lacked_calls)
        sinsp_notice(pipeline->sinsp,
                     "this file was recorded under a filter on events, so requests may be missing");
    tracker_free(requests->tracker);
    *requests = (struct request_making){0};
}
