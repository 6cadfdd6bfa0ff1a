/*
 * A consumer of one's own: prints the slowest call of each second, among those that pass a filter.
 *
 *     cc slowest_calls.c $(pkg-config --cflags --libs sysdrill-sinsp) -o slowest_calls
 *     ./slowest_calls out.scap fd.type=file
 */
#include <sinsp/pipeline.h>

#include <stdio.h>

struct slowest {
    struct sinsp_consumer *consumer;
    struct sinsp_field *latency;
    struct sinsp_format *format;
    int64_t longest; /* in this second */
    struct sinsp_text line;
};

/* Live, the kernel is asked only for what is named here. */
static enum sinsp_intake declare(void *context, struct sinsp_plan *plan)
{
    struct slowest *slowest = context;
    struct sinsp_reader *reader = sinsp_plan_reader(plan, "the slowest calls");
    sinsp_reader_field(reader, slowest->latency);
    sinsp_reader_format(reader, slowest->format);
    return SINSP_PASSING_EVENTS;
}

static bool on_start(void *context, struct scap_error *error)
{
    struct slowest *slowest = context;
    (void)error;
    sinsp_consumer_set_timer(slowest->consumer, 0);
    return true;
}

static bool on_event(void *context, struct sinsp_event *event, struct scap_error *error)
{
    struct slowest *slowest = context;
    struct sinsp_value latency;
    if (sinsp_field_value(slowest->latency, event, &latency) && latency.number > slowest->longest) {
        slowest->longest = latency.number;
        slowest->line.size = 0;
        sinsp_format_event(slowest->format, event, &slowest->line);
    }
    return !slowest->line.failed || scap_fail(error, "out of memory");
}

static bool on_second(void *context, uint64_t now, struct sinsp_event *event, struct scap_error *error)
{
    struct slowest *slowest = context;
    (void)event, (void)error;
    if (slowest->longest)
        printf("%.*s\n", (int)slowest->line.size, slowest->line.data);
    slowest->longest = 0;
    sinsp_consumer_set_timer(slowest->consumer, now - now % SCAP_NS_PER_SECOND + SCAP_NS_PER_SECOND);
    return true;
}

static const struct sinsp_consumer_calls calls = {
    .size = sizeof calls,
    .declare = declare,
    .start = on_start,
    .event = on_event,
    .tick = on_second,
    .end = on_second,
};

int main(int argc, char **argv)
{
    if (argc != 3) {
        fprintf(stderr, "usage: slowest_calls FILE FILTER\n");
        return 1;
    }
    struct scap_error error;
    struct slowest slowest = {0};
    struct sinsp *sinsp = sinsp_new(NULL, &error);
    struct sinsp_pipeline *pipeline = sinsp ? sinsp_pipeline_new(sinsp, &error) : NULL;
    bool succeeded = pipeline && (slowest.latency = sinsp_field(sinsp, "evt.latency", &error)) &&
                     (slowest.format = sinsp_format_new(
                          sinsp, "*%evt.rawtime.s %evt.latency %proc.name %evt.type", false, &error)) &&
                     (slowest.consumer = sinsp_pipeline_add(pipeline, &calls, &slowest, NULL, &error)) &&
                     sinsp_pipeline_add_filter(pipeline, argv[2], &error) &&
                     sinsp_pipeline_run_file(pipeline, argv[1], &error);
    if (!succeeded)
        fprintf(stderr, "slowest_calls: %s\n", error.message);
    sinsp_pipeline_close(pipeline, NULL);
    sinsp_format_free(slowest.format);
    sinsp_text_free(&slowest.line);
    sinsp_free(sinsp);
    return !succeeded;
}
