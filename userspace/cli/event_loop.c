#include "event_loop.h"

#include "chisel/chisel.h"
#include "output.h"
#include "platform.h"

#include <sinsp/tables.h>

/* A busy source is never idle, so the chores are also done after this many events. */
#define EVENTS_BETWEEN_CHORES 512
#define FLUSH_PERIOD_NS 25000000

struct loop {
    struct capture *capture;
    struct session *session;
    struct scap_error *error;
    const uint64_t *chisel_deadline;
    const bool *wanted_types; /* NULL if all are */
    uint64_t end_time;        /* of -M; UINT64_MAX while it is unknown */
    uint64_t flushed_at;
    uint64_t events_left; /* of -n */
    bool is_live, has_chisels, has_limits;
    bool sees_rejected; /* some consumer wants the events that fail the filter too */
};

static uint64_t end_time_from(const struct loop *loop, uint64_t start)
{
    uint64_t span = loop->session->options.seconds_limit * SCAP_NS_PER_SECOND;
    return span && start < UINT64_MAX - span ? start + span : UINT64_MAX;
}

static bool is_shown(const struct loop *loop, const struct sinsp_event *event)
{
    return !(sinsp_event_info(event)->flags & SCAP_TYPE_INTERNAL) || loop->session->options.debug;
}

/* Applies -n, -S and -M on a file. False if the event is past the end. */
static bool apply_limits(struct loop *loop, const struct sinsp_event *event)
{
    struct capture *capture = loop->capture;
    const struct scap_event *raw = sinsp_event_raw(event);
    if (capture->report.accepted == 0 && !loop->is_live)
        loop->end_time = end_time_from(loop, raw->time);
    if (raw->time >= loop->end_time) {
        loop->session->end_requested = true;
        return false;
    }
    if (capture->summary && !loop->has_chisels)
        capture->summary->counts[raw->type]++;
    if (is_shown(loop, event) && --loop->events_left == 0)
        loop->session->end_requested = true;
    return true;
}

static inline bool count_event(struct loop *loop, const struct sinsp_event *event)
{
    if (loop->has_limits && !apply_limits(loop, event))
        return false;
    loop->capture->report.accepted++;
    return true;
}

static bool record(struct loop *loop, struct sinsp_event *event, bool keep)
{
    struct sinsp_recorder *recorder = loop->capture->recorder;
    return !recorder || sinsp_recorder_event(recorder, event, keep, loop->error);
}

static bool flush(struct loop *loop)
{
    output_text(&loop->capture->printer.lines);
    return output_flush();
}

static bool on_accepted(struct loop *loop, struct sinsp_event *event)
{
    struct capture *capture = loop->capture;
    if (!count_event(loop, event))
        return true;
    if (capture->printer.format && is_shown(loop, event))
        printer_event(&capture->printer, event);
    bool keep = !capture->alerts.rules || alerts_event(&capture->alerts, event);
    if (!record(loop, event, keep) ||
        (loop->has_chisels && !chisels_event(loop->session->chisels, event, loop->error)))
        return false;
    if (loop->session->options.unbuffered)
        flush(loop);
    return true;
}

static bool on_rejected(struct loop *loop, struct sinsp_event *event)
{
    bool counted = loop->session->options.filter_only_display && count_event(loop, event);
    if (!record(loop, event, counted && !loop->capture->alerts.rules))
        return false;
    return !loop->has_chisels || sinsp_event_sides(event) < 2 ||
           chisels_rejected_event(loop->session->chisels, event, loop->error);
}

/* -M, live. */
static bool has_timed_out(struct loop *loop, uint64_t time)
{
    if (time < loop->end_time || !loop->is_live)
        return false;
    loop->session->end_requested = true;
    return true;
}

/* `event` is NULL when a live capture's clock has moved with none. */
static bool on_time(struct loop *loop, uint64_t time, struct sinsp_event *event)
{
    return has_timed_out(loop, time) || !loop->has_chisels || time < *loop->chisel_deadline ||
           chisels_tick(loop->session->chisels, time, event, loop->error);
}

/* Out of line, so that the loop which passes over most events has the registers to itself. */
static __attribute__((noinline)) bool on_event(struct loop *loop, struct sinsp_event *event, bool has_matched)
{
    struct session *session = loop->session;
    uint64_t time = sinsp_event_raw(event)->time;
    if (time >= *loop->chisel_deadline || time >= loop->end_time) {
        if (!on_time(loop, time, event))
            return false;
        if (session->end_requested)
            return true;
    }
    if (session->unsuppressed && !sinsp_filter_matches(session->unsuppressed, event)) {
        loop->capture->report.suppressed++;
        return record(loop, event, false);
    }
    if (has_matched || !session->filter || sinsp_filter_matches(session->filter, event))
        return on_accepted(loop, event);
    return !loop->sees_rejected || on_rejected(loop, event);
}

static bool do_chores(struct loop *loop, bool is_idle)
{
    struct capture *capture = loop->capture;
    struct session *session = loop->session;
    if (platform_stop_signal && loop->is_live)
        sinsp_stop(session->sinsp); /* and carry on, until the rings are empty */
    else if (platform_stop_signal)
        session->end_requested = true;
    if (is_idle && loop->is_live && !on_time(loop, sinsp_clock(session->sinsp), NULL))
        return false;

    uint64_t now = platform_monotonic_ns();
    if (now - loop->flushed_at < FLUSH_PERIOD_NS)
        return true;
    loop->flushed_at = now;
    if (!flush(loop))
        session->end_requested = true;
    session->plan_stale |= sinsp_plan_has_expired(session->sinsp);
    report_update(&capture->report, now);
    /* Flushing costs compression, so a file that is being copied at full speed is left alone. */
    return !capture->recorder || !(loop->is_live || is_idle) ||
           sinsp_recorder_flush(capture->recorder, loop->error);
}

static bool only_alerts(const struct loop *loop)
{
    const struct session *session = loop->session;
    return loop->capture->alerts.rules && !loop->capture->printer.format && !loop->sees_rejected &&
           !loop->has_limits && !session->unsuppressed && !session->options.unbuffered;
}

/* Gives SCAP_EVENTS if there may be more at once. */
static __attribute__((flatten, noinline)) enum scap_status run_burst(struct loop *loop)
{
    struct session *session = loop->session;
    struct sinsp *sinsp = session->sinsp;
    /* If nothing else wants what the filter rejects, it comes first. Only a chisel could change it. */
    struct sinsp_filter *sole_filter = loop->sees_rejected || session->unsuppressed ? NULL : session->filter;
    const bool skips_to_rules = only_alerts(loop);
    for (int i = 0; i < EVENTS_BETWEEN_CHORES; i++) {
        struct sinsp_event *event;
        enum scap_status status = sinsp_next(sinsp, &event, loop->error);
        if (status != SCAP_EVENTS)
            return status;
        if (sole_filter && !sinsp_filter_matches(sole_filter, event))
            continue;
        const struct scap_event *raw = sinsp_event_raw(event);
        if (skips_to_rules && raw->time < loop->end_time) {
            loop->capture->report.accepted++;
            alerts_event(&loop->capture->alerts, event);
            continue;
        }
        if (loop->wanted_types && !loop->wanted_types[raw->type] && raw->time < *loop->chisel_deadline)
            continue;
        if (!on_event(loop, event, sole_filter != NULL))
            return SCAP_ERROR;
        if (session->end_requested || session->plan_stale)
            break;
    }
    return SCAP_EVENTS;
}

static bool only_records(const struct loop *loop)
{
    const struct session *session = loop->session;
    return loop->capture->recorder && !session->filter && !session->unsuppressed && !loop->has_chisels &&
           !loop->has_limits && !loop->capture->alerts.rules;
}

bool event_loop_run(struct capture *capture, struct scap_error *error)
{
    struct session *session = capture->session;
    const struct options *options = &session->options;
    struct loop loop = {
        .capture = capture,
        .session = session,
        .error = error,
        .chisel_deadline = chisels_deadline(session->chisels),
        .wanted_types = capture_feeds_only_chisels(capture) ? chisels_wanted_types(session->chisels) : NULL,
        .events_left = options->event_limit ? options->event_limit : UINT64_MAX,
        .is_live = options_are_live(options),
        .has_chisels = chisels_count(session->chisels) > 0,
    };
    loop.end_time = loop.is_live ? end_time_from(&loop, sinsp_first_time(session->sinsp)) : UINT64_MAX;
    loop.has_limits = options->event_limit || options->summary || (options->seconds_limit && !loop.is_live);
    loop.sees_rejected = capture->recorder || loop.has_chisels || options->filter_only_display;

    while (!session->end_requested) {
        if (session->plan_stale && !capture_push_down(capture, error))
            return false;
        enum scap_status status = only_records(&loop) ? sinsp_recorder_copy(capture->recorder, loop.end_time,
                                                                            &capture->report.accepted, error)
                                                      : run_burst(&loop);
        if (status == SCAP_END)
            break;
        if (status == SCAP_ERROR || !do_chores(&loop, status == SCAP_IDLE))
            return false;
    }
    return true;
}
