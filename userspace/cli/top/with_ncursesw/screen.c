/* The screen's life: the terminal, the source, and the view that is on. */
#include "top/screen.h"

#include "output.h"
#include "platform.h"
#include "state.h"

#include <errno.h>
#include <stdlib.h>

#define IDLE_WAIT_MS 200
/* Rows that keep coming are drawn no more often than this. */
#define DRAWING_PERIOD_NS (SCAP_NS_PER_SECOND / 5)
#define NOTICES_LIMIT 4096

static struct sinsp_pipeline *pipeline_of(const struct screen *screen)
{
    return screen->host->chisels->pipeline;
}

void screen_say(struct screen *screen, const char *format, ...)
{
    char message[sizeof(struct scap_error)];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    screen->message.size = 0;
    sinsp_text_append(&screen->message, message, strlen(message));
    screen->is_stale = true;
}

static void on_message(void *context, const char *message)
{
    struct screen *screen = context;
    struct sinsp_text *notices = &screen->notices;
    screen_say(screen, "%s", message);
    if (screen->log) {
        fprintf(screen->log, "%s\n", message);
        fflush(screen->log);
    }
    /* A file says the same each time that it is read. */
    size_t size = strlen(message) + 1;
    if (notices->size < NOTICES_LIMIT &&
        !(notices->size && memmem(notices->data, notices->size, message, size)))
        sinsp_text_append(notices, message, size);
}

static void close_feed(struct screen *screen)
{
    feed_close(&screen->feed);
    screen->row_count = screen->cursor = screen->first_shown = screen->forgotten = 0;
    screen->shift = 0;
    memset(screen->widths, 0, sizeof screen->widths);
    screen->is_stale = true;
}

static bool open_feed(struct screen *screen, struct scap_error *error)
{
    struct sinsp_text filter = {0};
    trail_append_filter(&screen->trail, &filter);
    screen->feed =
        (struct feed){.host = screen->host, .view = screen_level(screen)->view, .is_for_screen = true};
    bool is_open = (!filter.failed || scap_fail(error, "out of memory")) &&
                   sinsp_pipeline_replace_filter(pipeline_of(screen), filter.data, error) &&
                   feed_open(&screen->feed, error);
    sinsp_text_free(&filter);
    if (!is_open)
        feed_close(&screen->feed);
    screen->follows = is_open && top_is_live(screen->host) && screen->feed.type->appends;
    return is_open;
}

void screen_unload(struct screen *screen)
{
    close_feed(screen);
    if (screen->is_reading && !top_is_live(screen->host))
        sinsp_pipeline_stop(pipeline_of(screen));
}

void screen_load(struct screen *screen)
{
    struct scap_error error;
    screen_unload(screen);
    screen->must_read = !top_is_live(screen->host);
    if (!screen->must_read && !open_feed(screen, &error))
        screen_say(screen, "%s", error.message);
}

static void draw_if_due(struct screen *screen, bool had_key)
{
    uint64_t now = platform_monotonic_ns();
    if (!had_key && screen->is_reading && now - screen->drawn_at < DRAWING_PERIOD_NS)
        return;
    if (screen->feed.has_changed)
        rows_arrange(screen);
    if (!screen->is_stale)
        return;
    draw_screen(screen);
    screen->is_stale = false;
    screen->drawn_at = now;
}

/* Takes the keys that have come, after waiting this long for the first. */
static void attend(struct screen *screen, int milliseconds)
{
    if (screen->errand.is_away) {
        errand_attend(screen, milliseconds);
        return;
    }
    bool had_key = false;
    for (int key; !screen->is_quitting && !screen->errand.is_away && !screen->must_read &&
                  (key = terminal_key(had_key ? 0 : milliseconds)) != ERR;) {
        if (screen->feed.has_changed)
            rows_arrange(screen);
        keys_handle(screen, key);
        had_key = screen->is_stale = true;
    }
    screen->is_quitting |= terminal_has_hung_up();
    if (!screen->is_quitting && !screen->errand.is_away)
        draw_if_due(screen, had_key);
}

/* CPU times count from the sample before, so samples go on under the views that have no use for them. */
static enum sinsp_intake declare(void *context, struct sinsp_plan *plan)
{
    struct screen *screen = context;
    sinsp_reader_filter(sinsp_plan_reader(plan, "the screen"), screen->samples);
    return SINSP_UNFILTERED_EVENTS;
}

/* A pipeline in which no consumer takes events counts them all. */
static bool ignore_event(void *context, struct sinsp_event *event, struct scap_error *error)
{
    (void)context, (void)event, (void)error;
    return true;
}

/* Only now, so that a source which cannot be opened says so on an ordinary terminal. */
static bool on_start(void *context, struct scap_error *error)
{
    struct screen *screen = context;
    const struct top_host *host = screen->host;
    screen->progress = 0;
    screen->drawn_at = platform_monotonic_ns() - (top_is_live(host) ? DRAWING_PERIOD_NS : 0);
    screen->is_stale = true;
    if (screen->is_open)
        return true;
    screen->is_open = terminal_open(host->chisels->display->color, host->settings->plain_terminal, error);
    if (screen->is_open)
        output_divert_messages(on_message, screen);
    return screen->is_open;
}

static void note_progress(struct screen *screen)
{
    struct scap_stats stats = {.size = sizeof stats};
    sinsp_stats(screen->host->chisels->sinsp, &stats);
    screen->is_stale |= (int)stats.progress != (int)screen->progress || stats.dropped != screen->dropped;
    screen->progress = stats.progress;
    screen->dropped = stats.dropped;
}

static bool on_flush(void *context, bool is_idle, struct scap_error *error)
{
    struct screen *screen = context;
    (void)is_idle;
    note_progress(screen);
    attend(screen, 0);
    if (screen->is_quitting)
        sinsp_pipeline_stop(pipeline_of(screen));
    return sinsp_pipeline_start_added(pipeline_of(screen), error);
}

/* A file that is damaged part of the way through still has rows to look at. */
static bool read_source(struct screen *screen, struct scap_error *error)
{
    screen->must_read = screen->was_stopped = false;
    bool succeeded = open_feed(screen, error);
    if (succeeded) {
        screen->is_reading = true;
        succeeded = screen->host->read(screen->host->context, error);
        screen->is_reading = false;
        note_progress(screen);
        if (!succeeded)
            screen->failure = *error;
    }
    if (!screen->is_open || top_is_live(screen->host))
        return succeeded;
    screen->is_stale = true;
    if (!succeeded)
        screen_say(screen, "%s", error->message);
    return true;
}

static bool show(struct screen *screen, struct scap_error *error)
{
    if (!read_source(screen, error))
        return false;
    while (!top_is_live(screen->host) && screen->is_open && !screen->is_quitting && !platform_stop_signal) {
        if (screen->must_read)
            read_source(screen, error);
        else
            attend(screen, screen->is_stale && !screen->errand.is_away ? 0 : IDLE_WAIT_MS);
    }
    return !screen->failure.message[0] || scap_fail(error, "%s", screen->failure.message);
}

static void close_screen(struct screen *screen)
{
    errand_abandon(screen);
    terminal_close();
    output_divert_messages(NULL, NULL);
    for (size_t at = 0; !screen->notices.failed && at < screen->notices.size;
         at += strlen(screen->notices.data + at) + 1)
        output_message("%s", screen->notices.data + at);
    if (screen->log)
        fclose(screen->log);
    dialog_close(screen);
    feed_close(&screen->feed);
    trail_free(&screen->trail);
    sinsp_filter_free(screen->samples);
    free(screen->rows);
    sinsp_text_free(&screen->search);
    sinsp_text_free(&screen->message);
    sinsp_text_free(&screen->scratch);
    sinsp_text_free(&screen->notices);
}

bool screen_run(struct top_host *host, struct views *views, const struct view *view, struct scap_error *error)
{
    static const struct sinsp_consumer_calls calls = {sizeof calls, .declare = declare, .start = on_start,
                                                      .event = ignore_event, .flush = on_flush};
    const struct top_settings *settings = host->settings;
    if (!platform_is_terminal(STDIN_FILENO) || !platform_is_terminal(STDOUT_FILENO))
        return scap_fail(error, "the screen needs a terminal: add --raw or -j to print the view");
    struct screen screen = {.host = host, .views = views, .feed.host = host};
    if (settings->log_path && !(screen.log = fopen(settings->log_path, "ae")))
        return scap_fail(error, "cannot write to %s: %s; give --logfile another file", settings->log_path,
                         strerror(errno));
    trail_start(&screen.trail, view, sinsp_pipeline_filter_text(pipeline_of(&screen)));
    if (settings->sorting_column)
        screen_level(&screen)->sorting_column = (unsigned)view_shown_column(view, settings->sorting_column);
    struct sinsp_consumer *consumer = NULL;
    bool succeeded = (screen.samples = sinsp_filter_new(host->chisels->sinsp, "evt.type=procinfo", error)) &&
                     (consumer = sinsp_pipeline_add(pipeline_of(&screen), &calls, &screen, NULL, error)) &&
                     show(&screen, error);
    sinsp_consumer_remove(consumer);
    close_screen(&screen);
    return succeeded;
}
