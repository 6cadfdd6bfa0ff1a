#include "feed.h"

#include <stdlib.h>

#define NS_PER_MS 1000000
#define TABLE_PERIOD (2 * SCAP_NS_PER_SECOND)
#define SPECTRUM_PERIOD (SCAP_NS_PER_SECOND / 2)
/* The rows of a list on the screen. Live, the oldest go. */
#define LIVE_LIST_LIMIT 10000
#define FILE_LIST_LIMIT 200000
/* A file's histories take a copy of the table at each step, which past this many rows would slow the reading.
 */
#define HISTORY_ROW_LIMIT 10000

static struct sinsp_pipeline *pipeline_of(const struct feed *feed)
{
    return feed->host->chisels->pipeline;
}

static enum sinsp_intake declare(void *context, struct sinsp_plan *plan)
{
    struct feed *feed = context;
    struct sinsp_reader *reader = sinsp_plan_reader(plan, feed->view->id);
    sinsp_reader_filter(reader, feed->filter);
    feed->type->declare(feed, reader);
    return feed->view->type == VIEW_ECHO ? SINSP_EACH_SIDE : SINSP_ANY_SIDE;
}

static void limit_rows(struct feed *feed)
{
    if (!feed->is_for_screen || !feed->type->appends)
        return;
    if (top_is_live(feed->host) && feed->sheet.count > LIVE_LIST_LIMIT) {
        sheet_drop_first(&feed->sheet, LIVE_LIST_LIMIT / 10);
        feed->forgotten += LIVE_LIST_LIMIT / 10;
    } else if (feed->sheet.count >= FILE_LIST_LIMIT) {
        feed->is_full = true;
        sinsp_pipeline_stop(pipeline_of(feed));
    }
}

static bool on_event(void *context, struct sinsp_event *event, struct scap_error *error)
{
    struct feed *feed = context;
    if (feed->is_paused || (feed->filter && !sinsp_filter_matches(feed->filter, event)))
        return true;
    size_t before = feed->sheet.count;
    feed->type->event(feed, event);
    feed->has_changed |= feed->sheet.count != before;
    limit_rows(feed);
    return !feed->sheet.failed || scap_fail(error, "out of memory");
}

static bool replace_rows(struct feed *feed, bool is_final)
{
    struct sheet before = feed->sheet;
    feed->sheet.rows = NULL;
    feed->sheet.count = feed->sheet.capacity = feed->sheet.history_length = 0;
    bool is_live = top_is_live(feed->host), collected = feed->type->collect(feed, is_final);
    feed->has_histories &= is_live || feed->sheet.count <= HISTORY_ROW_LIMIT;
    if (feed->has_histories && sheet_extend_histories(&feed->sheet, &before, !is_live))
        feed->period *= 2;
    sheet_free(&before);
    return collected;
}

static bool collect(struct feed *feed, uint64_t now, const struct sinsp_event *event, bool is_final,
                    struct scap_error *error)
{
    if (feed->is_paused)
        return true;
    feed->has_changed = true;
    feed->end_time = sinsp_event_raw(event)->time;
    feed->sheet.span = feed->start && now > feed->start ? now - feed->start : 0;
    bool collected = !feed->type->collect || (feed->type->appends ? feed->type->collect(feed, is_final)
                                                                  : replace_rows(feed, is_final));
    if (!collected || feed->sheet.failed)
        return scap_fail(error, "out of memory");
    limit_rows(feed);
    feed->is_ready |= is_final;
    if (is_final && feed->on_sheet)
        feed->on_sheet(feed->context);
    return true;
}

static bool on_start(void *context, struct scap_error *error)
{
    struct feed *feed = context;
    (void)error;
    sinsp_consumer_set_timer(feed->consumer, 0);
    return true;
}

static void begin_interval(struct feed *feed, uint64_t now, const struct sinsp_event *event)
{
    feed->start = now;
    feed->start_time = sinsp_event_raw(event)->time;
    if (feed->type->clear)
        feed->type->clear(feed);
}

static bool on_tick(void *context, uint64_t now, struct sinsp_event *event, struct scap_error *error)
{
    struct feed *feed = context;
    bool is_live = top_is_live(feed->host), is_first = !feed->start;
    bool has_intervals = is_live || feed->type == &SPECTRUM_FEED;
    if (!is_first && !collect(feed, now, event, is_live, error))
        return false;
    if (is_first || has_intervals)
        begin_interval(feed, now, event);
    feed->awaits_tables &= is_first;
    /* Nobody should wait long for the first rows. */
    bool hurries = is_first && is_live && feed->is_for_screen && feed->period > SCAP_NS_PER_SECOND;
    if (has_intervals || feed->has_histories)
        sinsp_consumer_set_timer(feed->consumer, now + (hurries ? SCAP_NS_PER_SECOND : feed->period));
    return true;
}

/*
 * What the view before did not need has gone stale, and /proc is scanned again for it. The rows so far may
 * have stale names.
 */
static bool on_new_tables(void *context, struct scap_error *error)
{
    struct feed *feed = context;
    if (!feed->awaits_tables)
        return true;
    feed->awaits_tables = false;
    feed->start = 0;
    sheet_drop_first(&feed->sheet, feed->sheet.count);
    feed->has_changed = true;
    return on_start(feed, error);
}

static bool on_end(void *context, uint64_t now, struct sinsp_event *row, struct scap_error *error)
{
    return collect(context, now, row, true, error);
}

static const struct feed_type *type_of(const struct feed *feed)
{
    switch (feed->view->type) {
    case VIEW_TABLE:
        return &TABLE_FEED;
    case VIEW_SPECTROGRAM:
        return feed->is_for_screen ? &SPECTRUM_FEED : &TABLE_FEED;
    case VIEW_FINDINGS:
        return &FINDINGS_FEED;
    case VIEW_WAITS:
        return &WAITS_FEED;
    case VIEW_REQUESTS:
        return &REQUESTS_FEED;
    default:
        return &EVENT_FEED;
    }
}

static void choose_period(struct feed *feed)
{
    const struct view *view = feed->view;
    unsigned column = view_sorting_column(view);
    bool is_live = top_is_live(feed->host);
    enum sinsp_kind kind = feed->sheet.kinds[column];
    feed->has_histories =
        feed->is_for_screen && !feed->type->appends && view->type != VIEW_FINDINGS &&
        (view->columns[column].aggregation == SINSP_SUM ||
         (is_live && view->columns[column].aggregation != SINSP_FIRST && kind != SINSP_STRING));
    if (!is_live && feed->has_histories)
        feed->period = SCAP_NS_PER_SECOND;
    else if (feed->host->settings->delay_ms)
        feed->period = feed->host->settings->delay_ms * NS_PER_MS;
    else
        feed->period = view->type == VIEW_SPECTROGRAM ? SPECTRUM_PERIOD : TABLE_PERIOD;
}

bool feed_open(struct feed *feed, struct scap_error *error)
{
    struct chisel_host *host = feed->host->chisels;
    const struct view *view = feed->view;
    struct sinsp_consumer_calls calls = {sizeof calls, .start = on_start, .tick = on_tick,
                                         .new_tables = on_new_tables, .end = on_end};
    feed->sheet.view = view;
    feed->type = type_of(feed);
    feed->awaits_tables = top_is_live(feed->host) && sinsp_pipeline_source(host->pipeline);
    host->display->rendering.whole_buffers = view->type != VIEW_DIG || host->display->json;
    if (!sinsp_configure(host->sinsp, &host->display->rendering, error) || !feed->type->open(feed, error))
        return scap_fail(error, "the view %s cannot run: %s", view->id, error->message);
    choose_period(feed);
    if (feed->type->event) {
        calls.declare = declare;
        calls.event = on_event;
        if (*view->filter && !(feed->filter = sinsp_filter_new(host->sinsp, view->filter, error)))
            return false;
    }
    feed->consumer = sinsp_pipeline_add(host->pipeline, &calls, feed, NULL, error);
    return feed->consumer != NULL;
}

void feed_close(struct feed *feed)
{
    sinsp_consumer_remove(feed->consumer);
    if (feed->state)
        feed->type->close(feed);
    sinsp_filter_free(feed->filter);
    sheet_free(&feed->sheet);
    *feed = (struct feed){.host = feed->host};
}
