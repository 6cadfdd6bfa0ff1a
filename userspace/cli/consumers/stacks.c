/* --stacks and --stack-rate, and what stderr is told of stacks that are missing. */
#include "consumers.h"
#include "output.h"

#include <sinsp/stacks.h>

#include <inttypes.h>

static bool on_end(void *context, uint64_t now, struct sinsp_event *row, struct scap_error *error)
{
    const struct session *session = context;
    const struct options *options = &session->options;
    (void)now, (void)row, (void)error;
    uint64_t taken, left_out;
    sinsp_stack_counts(session->sinsp, &taken, &left_out);
    output_flush();
    if (left_out)
        output_message("%" PRIu64 " of %" PRIu64 " stacks were left out, past the rate or for lack of room: "
                       "narrow the capture by call, process, latency or failure, or raise --stack-rate and "
                       "--buffer-size",
                       left_out, taken + left_out);
    else if (!taken && options->display.stack_filter && !options_are_live(options))
        output_message(
            "none of these events has a stack: a capture holds only those that --stacks chose when "
            "it was recorded");
    return true;
}

bool add_stacks(struct session *session, struct scap_error *error)
{
    static const struct sinsp_consumer_calls calls = {sizeof calls, .end = on_end};
    const struct options *options = &session->options;
    const struct sinsp_stack_options choice = {sizeof choice, options->display.stack_filter,
                                               (uint32_t)options->stack_rate};
    if (!sinsp_choose_stacks(session->sinsp, &choice, error))
        return scap_fail(error, "--stacks: %s", error->message);
    return sinsp_pipeline_add(session->pipeline, &calls, session, NULL, error);
}
