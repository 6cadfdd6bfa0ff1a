/* What goes to stderr about each source: -P, --stats, -v and losses. */
#include "consumers.h"
#include "output.h"
#include "platform.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

struct report {
    const struct session *session;
    clock_t cpu_at_start;
    uint64_t started_at, rates_at;
    struct scap_cpu_stats *cpus_before; /* as they were at `rates_at` */
    int percent_shown;
};

static struct scap_stats stats_of(const struct report *report)
{
    struct scap_stats stats = {.size = sizeof stats};
    sinsp_stats(report->session->sinsp, &stats);
    return stats;
}

static bool on_start(void *context, struct scap_error *error)
{
    struct report *report = context;
    const struct session *session = report->session;
    (void)error;
    uint64_t now = platform_monotonic_ns();
    *report =
        (struct report){.session = session, .cpu_at_start = clock(), .started_at = now, .rates_at = now};
    if (session->options.stats)
        report->cpus_before = calloc(stats_of(report).cpu_count, sizeof *report->cpus_before);
    return true;
}

static double per_second(uint64_t count, uint64_t ns)
{
    return ns ? (double)count * SCAP_NS_PER_SECOND / (double)ns : 0;
}

static void print_rates(struct report *report, uint64_t now)
{
    struct scap_stats stats = stats_of(report);
    struct sinsp_text line = {0};
    sinsp_text_printf(&line, "%5.0fs", (double)(now - report->started_at) / SCAP_NS_PER_SECOND);
    for (uint32_t cpu = 0; cpu < stats.cpu_count; cpu++) {
        const struct scap_cpu_stats *total = &stats.cpus[cpu];
        struct scap_cpu_stats *before = &report->cpus_before[cpu];
        if (total->delivered || total->dropped) /* many possible CPUs are never online */
            sinsp_text_printf(&line, "  cpu%" PRIu32 " %.0f events/s, %" PRIu64 " dropped", cpu,
                              per_second(total->delivered - before->delivered, now - report->rates_at),
                              total->dropped - before->dropped);
        *before = *total;
    }
    fprintf(stderr, "%.*s\n", (int)line.size, line.data ? line.data : "");
    sinsp_text_free(&line);
    report->rates_at = now;
}

static void print_totals(const struct report *report, const struct scap_stats *stats)
{
    uint64_t span = platform_monotonic_ns() - report->started_at;
    fprintf(stderr, "%-6s %14s %12s %14s\n", "CPU", "Events", "Events/s", "Dropped");
    for (uint32_t cpu = 0; cpu < stats->cpu_count; cpu++)
        fprintf(stderr, "%-6" PRIu32 " %14" PRIu64 " %12.0f %14" PRIu64 "\n", cpu, stats->cpus[cpu].delivered,
                per_second(stats->cpus[cpu].delivered, span), stats->cpus[cpu].dropped);
    fprintf(stderr, "%-6s %14" PRIu64 " %12.0f %14" PRIu64 "\n", "all", stats->delivered,
            per_second(stats->delivered, span), stats->dropped);
}

static void print_verbose(const struct report *report, const struct scap_stats *stats)
{
    uint64_t accepted, suppressed;
    sinsp_pipeline_counts(report->session->pipeline, &accepted, &suppressed);
    double seconds = (double)(clock() - report->cpu_at_start) / CLOCKS_PER_SEC;
    fprintf(stderr,
            "Driver Events:%" PRIu64 "\nDriver Drops:%" PRIu64 "\nSuppressed by Comm:%" PRIu64 "\n"
            "Elapsed time: %.3f, Captured Events: %" PRIu64 ", %.2f eps\n",
            stats->delivered + stats->dropped, stats->dropped, suppressed, seconds, accepted,
            seconds > 0 ? (double)accepted / seconds : 0);
}

static bool on_flush(void *context, bool is_idle, struct scap_error *error)
{
    struct report *report = context;
    (void)is_idle, (void)error;
    uint64_t now = platform_monotonic_ns();
    if (report->cpus_before && now - report->rates_at >= SCAP_NS_PER_SECOND)
        print_rates(report, now);
    if (report->session->options.progress) {
        double percent = stats_of(report).progress;
        if ((int)percent > report->percent_shown)
            fprintf(stderr, "\r%.2f", percent);
        report->percent_shown = (int)percent;
    }
    return true;
}

static bool on_end(void *context, uint64_t now, struct sinsp_event *row, struct scap_error *error)
{
    struct report *report = context;
    (void)now, (void)row, (void)error;
    const struct options *options = &report->session->options;
    struct scap_stats stats = stats_of(report);
    output_flush();
    if (options->progress)
        fprintf(stderr, "\r%.2f\n", stats.progress);
    if (options->stats)
        print_totals(report, &stats);
    if (options->verbose)
        print_verbose(report, &stats);
    if (stats.dropped)
        output_message("%" PRIu64 " of %" PRIu64 " events were dropped, so the results are incomplete%s",
                       stats.dropped, stats.delivered + stats.dropped,
                       stats.dropped > stats.skipped
                           ? ": narrow the filter, record with -w and analyse later, or raise --buffer-size"
                           : "");
    free(report->cpus_before);
    return true;
}

bool add_report(struct session *session, struct scap_error *error)
{
    static const struct sinsp_consumer_calls calls = {sizeof calls, .start = on_start, .flush = on_flush,
                                                      .end = on_end};
    static struct report report; /* one session runs at a time */
    report.session = session;
    return sinsp_pipeline_add(session->pipeline, &calls, &report, NULL, error);
}
