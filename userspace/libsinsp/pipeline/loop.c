/* The path of each event: timers, the filter, limits, and the calls to its audience. */
#include "model/requests/tracker.h"
#include "pipeline/pipeline.h"
#include "questions/plan/asking.h"

#include <sinsp/tables.h>

#include <inttypes.h>

/* A busy source is never idle, so the chores are also done after this many events. */
#define EVENTS_BETWEEN_CHORES 512
#define FLUSH_PERIOD_NS 25000000

static uint64_t end_time_from(const struct sinsp_pipeline *pipeline, uint64_t start)
{
    uint64_t seconds = pipeline->options.seconds_limit;
    return seconds && seconds < (UINT64_MAX - start) / SCAP_NS_PER_SECOND
               ? start + seconds * SCAP_NS_PER_SECOND
               : UINT64_MAX;
}

/* In a file, the limit in seconds waits for an event that passes the filter. */
static uint64_t next_timer(const struct sinsp_pipeline *pipeline)
{
    uint64_t due = pipeline->is_live ? pipeline->end_time : UINT64_MAX;
    for (const struct sinsp_consumer *consumer = pipeline->consumers; consumer; consumer = consumer->next)
        if (consumer->timer < due)
            due = consumer->timer;
    return due;
}

static void advance_clock(struct sinsp_pipeline *pipeline, uint64_t time)
{
    const struct stream *stream = &pipeline->sinsp->stream;
    int64_t step =
        steady_clock_advance(&pipeline->clock, time, stream->next != stream->end ? stream->next->time : 0);
    if (step && pipeline->is_timed)
        sinsp_notice(pipeline->sinsp,
                     "the events' time steps by %+.0f s at event %" PRIu64
                     "; intervals and limits go on as if it had not",
                     (double)step / SCAP_NS_PER_SECOND, pipeline->sinsp->event.number);
}

bool pipeline_run_timers(struct sinsp_pipeline *pipeline, uint64_t time, struct sinsp_event *event)
{
    advance_clock(pipeline, time);
    uint64_t now = pipeline->clock.now;
    if (pipeline->is_live && now >= pipeline->end_time) {
        sinsp_pipeline_stop(pipeline);
        return true;
    }
    for (struct sinsp_consumer *consumer = pipeline->consumers; consumer; consumer = consumer->next) {
        if (consumer->timer > now || !time || !consumer->calls.tick)
            continue;
        consumer->timer = UINT64_MAX;
        if (!consumer->calls.tick(consumer->context, now,
                                  event ? event : sinsp_time_row(pipeline->sinsp, time), pipeline->error))
            return false;
    }
    uint64_t due = next_timer(pipeline);
    pipeline->is_timed = due != UINT64_MAX || pipeline->options.seconds_limit;
    steady_clock_watch(&pipeline->clock, due);
    return true;
}

/* False if the event is past the end. */
static bool apply_limits(struct sinsp_pipeline *pipeline, const struct sinsp_event *event)
{
    if (!pipeline->is_live && pipeline->options.seconds_limit) {
        uint64_t now = steady_clock_at(&pipeline->clock, event->raw->time);
        if (pipeline->accepted == 0)
            pipeline->end_time = end_time_from(pipeline, now);
        if (now >= pipeline->end_time) {
            sinsp_pipeline_stop(pipeline);
            return false;
        }
    }
    bool counts = !(event->info->flags & SCAP_TYPE_INTERNAL) || pipeline->options.limits_count_internal;
    /* A private event that only a recording or a chisel has asked for is not one that the user counts. */
    if ((event->info->flags & SCAP_TYPE_PRIVATE) && !(event->info->flags & SCAP_TYPE_INTERNAL))
        counts = pipeline->filter && filter_asks_for(filter_expr(pipeline->filter), event->raw->type);
    if (counts && --pipeline->events_left == 0)
        sinsp_pipeline_stop(pipeline);
    return true;
}

static bool side_passes(struct sinsp_pipeline *pipeline, struct sinsp_event *event, enum sinsp_side side)
{
    if (!pipeline->filter)
        return true;
    sinsp_event_view(event, side);
    bool passes = sinsp_filter_matches(pipeline->filter, event);
    sinsp_event_view(event, SINSP_SIDE_USUAL);
    return passes;
}

static unsigned findings_of_transfer(struct sinsp_pipeline *pipeline, const struct audience *audience,
                                     struct sinsp_event *event, unsigned findings)
{
    if (findings & FOUND_PASSING)
        findings ^= FOUND_PASSING | FOUND_PASSING_TRANSFER;
    if (!audience->needs_sides || !findings)
        return findings;
    return findings | (side_passes(pipeline, event, SINSP_SIDE_READ) ? FOUND_READ_SIDE : 0) |
           (side_passes(pipeline, event, SINSP_SIDE_WRITE) ? FOUND_WRITE_SIDE : 0);
}

static bool give_side(struct sinsp_consumer *consumer, struct sinsp_event *event, enum sinsp_side side)
{
    sinsp_event_view(event, side);
    bool succeeded = consumer->calls.event(consumer->context, event, consumer->pipeline->error);
    sinsp_event_view(event, SINSP_SIDE_USUAL);
    return succeeded;
}

/* For an event that the consumer does not take as it is. */
static __attribute__((noinline)) bool give_otherwise(struct sinsp_consumer *consumer,
                                                     struct sinsp_event *event, unsigned findings)
{
    if (consumer->intake == SINSP_EACH_SIDE && consumer->takes &&
        (findings & (FOUND_READ_SIDE | FOUND_WRITE_SIDE)))
        return (!(findings & FOUND_READ_SIDE) || give_side(consumer, event, SINSP_SIDE_READ)) &&
               (!(findings & FOUND_WRITE_SIDE) || give_side(consumer, event, SINSP_SIDE_WRITE));
    return !consumer->calls.hidden_event || !event_bears_on_tables(event) ||
           consumer->calls.hidden_event(consumer->context, event, consumer->pipeline->error);
}

/* Gives the copiers the events of the batch that have gone by, up to `end`. */
static __attribute__((noinline)) bool copy_until(struct sinsp_pipeline *pipeline,
                                                 const struct scap_event *end)
{
    const struct scap_event *first = pipeline->uncopied;
    size_t count = (size_t)(end - first);
    pipeline->accepted += count;
    for (struct sinsp_consumer *const *each = pipeline->copiers->consumers; count && *each; each++)
        if (!(*each)->calls.raw_events((*each)->context, first, count, pipeline->error))
            return false;
    return true;
}

static inline bool call_consumers(struct sinsp_pipeline *pipeline, const struct audience *audience,
                                  struct sinsp_event *event, unsigned findings)
{
    pipeline->findings = findings;
    for (struct sinsp_consumer *const *each = audience->consumers; *each; each++) {
        struct sinsp_consumer *consumer = *each;
        if (SCAP_LIKELY(pipeline->findings & consumer->takes)) {
            if (!consumer->calls.event(consumer->context, event, pipeline->error))
                return false;
        } else if (!give_otherwise(consumer, event, pipeline->findings)) {
            return false;
        }
    }
    return true;
}

/* All that can happen to an event that has passed its audience's screen. */
static __attribute__((noinline)) bool examine_and_deliver(struct sinsp_pipeline *pipeline,
                                                          const struct audience *audience,
                                                          struct sinsp_event *event)
{
    bool is_of_source = !(event->marks & EVENT_MADE);
    if (is_of_source && pipeline->copiers && !copy_until(pipeline, event->raw))
        return false;
    if (is_of_source)
        pipeline->uncopied = event->raw + 1;

    unsigned findings = FOUND_UNSUPPRESSED;
    if (pipeline->unsuppressed && !sinsp_filter_matches(pipeline->unsuppressed, event)) {
        pipeline->suppressed++;
        findings = 0;
    } else if (audience->screen == pipeline->filter || sinsp_filter_matches(pipeline->filter, event)) {
        findings |= FOUND_PASSING;
    }
    if (audience->is_unknown) {
        if (!pipeline_find_audience(pipeline, event->raw->type))
            return scap_fail(pipeline->error, "out of memory");
        audience = pipeline->audiences[event->raw->type];
        if (!audience && !(audience = pipeline->copiers))
            return true;
    }
    if (audience->may_repeat && is_of_source && tracker_has_made(pipeline->requests.tracker, event))
        return true;
    if ((findings & FOUND_PASSING) || (findings && pipeline->options.limits_ignore_filter)) {
        if (pipeline->has_limits && !apply_limits(pipeline, event))
            return true;
        pipeline->accepted++;
    }
    if (audience->is_transfer)
        findings = findings_of_transfer(pipeline, audience, event, findings);
    return call_consumers(pipeline, audience, event, findings);
}

static inline bool deliver(struct sinsp_pipeline *pipeline, const struct audience *audience,
                           struct sinsp_event *event)
{
    if (SCAP_LIKELY(audience->screen && !sinsp_filter_matches(audience->screen, event)))
        return true;
    if (!audience->is_plain)
        return examine_and_deliver(pipeline, audience, event);
    pipeline->accepted++;
    return call_consumers(pipeline, audience, event, FOUND_UNSUPPRESSED | FOUND_PASSING);
}

bool pipeline_deliver_made_event(struct sinsp_pipeline *pipeline, struct sinsp_event *event)
{
    return deliver(pipeline, pipeline->audiences[event->raw->type], event);
}

/* Interrupts the stream at the first event that the clock has to see. */
static void watch_clock(struct sinsp_pipeline *pipeline)
{
    struct stream *stream = &pipeline->sinsp->stream;
    const struct scap_event *raw = stream->next;
    while (raw != stream->stop && steady_clock_covers(&pipeline->clock, raw->time))
        raw++;
    stream->stop = raw;
}

static inline bool is_only_for_copiers(const struct audience *audience, const struct sinsp_event *event)
{
    return !SCAP_LIKELY(!audience->least_latency) && event_latency(event) < audience->least_latency &&
           !stream_lacks_enter(event);
}

/* Takes events until the stream has work to do before the next. */
static __attribute__((flatten, noinline)) bool take_ready_events(struct sinsp_pipeline *pipeline)
{
    struct sinsp *sinsp = pipeline->sinsp;
    pipeline->uncopied = sinsp->stream.next;
    for (const struct scap_event *raw; (raw = stream_peek(sinsp));) {
        const struct audience *audience = pipeline->audiences[raw->type];
        if (SCAP_LIKELY(audience)) {
            struct sinsp_event *event = stream_take(sinsp, raw);
            if (!is_only_for_copiers(audience, event) && !deliver(pipeline, audience, event))
                return false;
        } else if (!stream_skip_call(sinsp, raw)) {
            struct sinsp_event *event = stream_take(sinsp, raw);
            if (pipeline->copiers && stream_lacks_enter(event) &&
                !examine_and_deliver(pipeline, pipeline->copiers, event))
                return false;
        }
    }
    bool copied = !pipeline->copiers || copy_until(pipeline, sinsp->stream.next);
    pipeline->uncopied = NULL;
    return copied;
}

bool pipeline_copy_earlier_events(struct sinsp_pipeline *pipeline)
{
    if (!pipeline->copiers || !pipeline->uncopied)
        return true;
    bool copied = copy_until(pipeline, pipeline->sinsp->event.raw);
    pipeline->uncopied = pipeline->sinsp->event.raw;
    return copied;
}

/* Takes one event, whatever has to be done first, and those that are ready after it. */
static enum scap_status take_events(struct sinsp_pipeline *pipeline)
{
    struct sinsp_event *event;
    enum scap_status status = sinsp_next(pipeline->sinsp, &event, pipeline->error);
    if (status != SCAP_EVENTS)
        return status;
    if (pipeline->is_stopping)
        return SCAP_EVENTS;
    if (pipeline->has_failed || (!steady_clock_covers(&pipeline->clock, event->raw->time) &&
                                 !pipeline_run_timers(pipeline, event->raw->time, event)))
        return SCAP_ERROR;
    if (pipeline->is_stopping)
        return SCAP_EVENTS;
    if (pipeline->must_replan && !pipeline_plan(pipeline, pipeline->error))
        return SCAP_ERROR;
    const struct audience *audience = pipeline->audiences[event->raw->type];
    pipeline->uncopied = event->raw;
    if (!audience)
        audience = pipeline->copiers;
    if (audience && !deliver(pipeline, audience, event))
        return SCAP_ERROR;

    if (pipeline->is_timed)
        watch_clock(pipeline);
    uint64_t number = event->number;
    if (!take_ready_events(pipeline))
        return SCAP_ERROR;
    /* With nothing timed, it is enough that the clock sees the first and the last of these events. */
    if (!pipeline->is_timed && event->number != number)
        advance_clock(pipeline, pipeline->sinsp->last_time);
    return SCAP_EVENTS;
}

static bool do_chores(struct sinsp_pipeline *pipeline, bool is_idle)
{
    struct sinsp *sinsp = pipeline->sinsp;
    if (pipeline->options.interrupted && *pipeline->options.interrupted) {
        if (pipeline->is_live)
            sinsp_stop(sinsp); /* and carry on, until the rings are empty */
        else
            sinsp_pipeline_stop(pipeline);
    }
    if (is_idle && pipeline->is_live && !pipeline_run_timers(pipeline, sinsp_clock(sinsp), NULL))
        return false;
    if (is_idle && pipeline->is_live && pipeline->requests.tracker)
        tracker_pass_time(pipeline->requests.tracker, sinsp_clock(sinsp));

    uint64_t now = monotonic_clock();
    if (now - pipeline->flushed_at < FLUSH_PERIOD_NS)
        return true;
    pipeline->flushed_at = now;
    pipeline->must_replan |= sinsp_plan_has_expired(sinsp);
    for (struct sinsp_consumer *consumer = pipeline->consumers; consumer; consumer = consumer->next)
        if (consumer->calls.flush && !consumer->calls.flush(consumer->context, is_idle, pipeline->error))
            return false;
    return true;
}

bool pipeline_loop(struct sinsp_pipeline *pipeline)
{
    const struct sinsp_event *event = &pipeline->sinsp->event;
    if (pipeline->is_live)
        pipeline->end_time =
            end_time_from(pipeline, pipeline->clock.now - pipeline->clock.now % SCAP_SUM_SPAN_NS);
    uint64_t chores_number = event->number;
    while (!pipeline->is_stopping) {
        if (pipeline->must_replan && !pipeline_plan(pipeline, pipeline->error))
            return false;
        enum scap_status status = take_events(pipeline);
        if (status == SCAP_ERROR || status == SCAP_END || pipeline->has_failed)
            return status == SCAP_END && !pipeline->has_failed;
        if (status == SCAP_EVENTS && event->number - chores_number < EVENTS_BETWEEN_CHORES)
            continue;
        chores_number = event->number;
        if (!do_chores(pipeline, status == SCAP_IDLE))
            return false;
    }
    return true;
}
