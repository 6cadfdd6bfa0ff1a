/* Processes whose descriptors pile up. It takes no stacks, which are for the command that goes deeper. */
#include "consumers/findings/finder.h"

#include <sinsp/leaks.h>

#include <inttypes.h>

#define LEAST_UNCLOSED 25

static void tell(void *context, const struct sinsp_leak *leak)
{
    struct report *report = context;
    const struct subject subject = {leak->pid, leak->process, leak->container_name};
    if (leak->most < LEAST_UNCLOSED || leak->unclosed < leak->opened / 4)
        return;
    /* Connections may just be in use, and what has ended leaks no more. */
    bool is_mild = leak->has_ended || bytes_start_with(leak->call, bytes_of("accept")) ||
                   bytes_equal(leak->call, bytes_of("socket"));
    report_subject(report, &subject);
    sinsp_text_printf(&report->text, " %s %" PRIu64 " descriptors with %.*s that it %s",
                      leak->has_ended ? "made" : "has made", leak->most, PRINTED(leak->call),
                      leak->has_ended ? "never closed" : "has not closed");
    if (leak->oldest_name.size)
        sinsp_text_printf(&report->text, ". The oldest is %.*s", PRINTED(leak->oldest_name));
    report_add(report, FINDING_LEAK, is_mild ? SINSP_NOTE : SINSP_WARNING, &subject, (double)leak->most,
               NULL);
}

static bool find(void *leaks, struct report *report)
{
    return sinsp_leaks_visit(leaks, tell, report);
}

static void *open_finder(struct sinsp_pipeline *pipeline, struct sinsp_consumer *before,
                         struct scap_error *error)
{
    return sinsp_pipeline_add_leaks(pipeline, false, before, error);
}

static void close_finder(void *leaks)
{
    sinsp_leaks_remove(leaks);
}

const struct finder LEAK_FINDER = {.open = open_finder, .close = close_finder, .find = find};
