/* Brings out promptly what the others have printed, and ends the run once stdout can take no more. */
#include "consumers.h"
#include "output.h"

static bool on_flush(void *pipeline, bool is_idle, struct scap_error *error)
{
    (void)is_idle, (void)error;
    if (!output_flush())
        sinsp_pipeline_stop(pipeline);
    return true;
}

bool add_standard_output(struct session *session, struct scap_error *error)
{
    static const struct sinsp_consumer_calls calls = {sizeof calls, .flush = on_flush};
    if (session->options.unbuffered)
        output_stop_buffering();
    return sinsp_pipeline_add(session->pipeline, &calls, session->pipeline, NULL, error);
}
