/* --metrics: the library's totals and the capture's own, as a page that is served or printed. */
#include "consumers.h"
#include "metrics_server.h"
#include "output.h"
#include "platform.h"

#include <sinsp/flight.h>
#include <sinsp/metrics.h>

struct page_maker {
    const struct session *session;
    struct metrics_server *server; /* NULL if the page is printed at the end */
    struct sinsp_text page;
    uint64_t made_at;
};

static double seconds(uint64_t nanoseconds)
{
    return (double)nanoseconds / SCAP_NS_PER_SECOND;
}

#define RENDER(name, value, help) sinsp_metrics_render_one(page, "sysdrill_" name, help, (double)(value))

static void render_capture(const struct session *session, struct sinsp_text *page)
{
    struct scap_stats stats = {.size = sizeof stats};
    struct sinsp_budget_stats cost = {.size = sizeof cost};
    sinsp_stats(session->sinsp, &stats);
    sinsp_budget_stats(session->budget, &cost);
    RENDER("events_total", stats.delivered, "Events that the kernel delivered.");
    RENDER("dropped_events_total", stats.dropped, "Events that were lost, and so are in no total.");
    RENDER("cpu_seconds_total", seconds(cost.cpu_ns), "The processor time of sysdrill's process.");
    RENDER("probe_seconds_total", seconds(cost.probe_ns),
           "An estimate of the time that the probes added to traced threads.");
    RENDER("budget_step", cost.step, "How much --budget is shedding; 0 is nothing.");
}

static void render_flight(const struct sinsp_flight *flight, struct sinsp_text *page)
{
    struct sinsp_flight_stats stats = {.size = sizeof stats};
    sinsp_flight_stats(flight, &stats);
    RENDER("flight_saves_total", stats.saves, "Captures that the flight recorder saved.");
    RENDER("flight_failed_saves_total", stats.failed_saves, "Saves that failed.");
    RENDER("flight_triggers_total", stats.triggers, "Triggers.");
    RENDER("flight_suppressed_triggers_total", stats.suppressed_triggers,
           "Triggers that came too often, and saved nothing.");
    RENDER("flight_memory_bytes", stats.memory, "The memory of the window and of unfinished saves.");
    RENDER("flight_window_seconds", seconds(stats.window_ns), "How far back a save would reach now.");
}

static bool make_page(struct page_maker *maker, struct scap_error *error)
{
    const struct session *session = maker->session;
    maker->page.size = 0;
    sinsp_metrics_render(session->metrics, &maker->page);
    if (options_are_live(&session->options))
        render_capture(session, &maker->page);
    if (session->flight)
        render_flight(session->flight, &maker->page);
    maker->made_at = platform_monotonic_ns();
    return !maker->page.failed || scap_fail(error, "out of memory for the metrics");
}

static bool is_printed(const struct options *options)
{
    return strcmp(options->metrics_address, "-") == 0;
}

static bool on_prepare(void *context, struct scap_error *error)
{
    struct page_maker *maker = context;
    const struct options *options = &maker->session->options;
    return is_printed(options) || options->action != ACTION_CAPTURE ||
           (maker->server = metrics_server_start(options->metrics_address, error));
}

static bool on_flush(void *context, bool is_idle, struct scap_error *error)
{
    struct page_maker *maker = context;
    (void)is_idle;
    if (platform_monotonic_ns() - maker->made_at < SCAP_NS_PER_SECOND)
        return true;
    if (!make_page(maker, error))
        return false;
    if (maker->server)
        metrics_server_publish(maker->server, &maker->page);
    return true;
}

static bool on_end(void *context, uint64_t now, struct sinsp_event *row, struct scap_error *error)
{
    struct page_maker *maker = context;
    (void)now, (void)row;
    return maker->server || make_page(maker, error);
}

static bool on_close(void *context, struct scap_error *error)
{
    struct page_maker *maker = context;
    (void)error;
    if (!maker->server)
        output_text(&maker->page);
    metrics_server_stop(maker->server);
    sinsp_text_free(&maker->page);
    return true;
}

bool add_metrics(struct session *session, struct scap_error *error)
{
    static const struct sinsp_consumer_calls calls = {sizeof calls, .prepare = on_prepare, .flush = on_flush,
                                                      .end = on_end, .close = on_close};
    static struct page_maker maker; /* one session runs at a time */
    const struct options *options = &session->options;
    struct sinsp_metrics_options wishes = options->metrics;
    if (!options->metrics_address)
        return !(wishes.subjects || wishes.labels || wishes.series_limit || options->has_metric_subjects) ||
               scap_fail(error, "--metrics-of, --metrics-by and --metrics-limit need --metrics: add it");
    if (!options_are_live(options) && !is_printed(options))
        return scap_fail(error,
                         "a file ends before anybody can fetch its metrics: print them with --metrics -");
    wishes.size = sizeof wishes;
    if (!options->has_metric_subjects)
        wishes.subjects = SINSP_METRICS_OF_NETWORK;
    maker = (struct page_maker){.session = session};
    return (session->metrics = sinsp_pipeline_add_metrics(session->pipeline, &wishes, error)) &&
           sinsp_pipeline_add(session->pipeline, &calls, &maker, NULL, error);
}
