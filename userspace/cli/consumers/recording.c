/* -w */
#include "consumers.h"

bool add_recording(struct session *session, struct scap_error *error)
{
    const struct options *options = &session->options;
    struct sinsp_recorder_options recording = options->recording;
    if (!recording.path || session->flight)
        return true;
    const char *filter = sinsp_pipeline_filter_text(session->pipeline);
    if (options->filter_process_list && *filter) {
        recording.thread_filter = session->process_filter = sinsp_filter_new(session->sinsp, filter, error);
        if (!recording.thread_filter)
            return false;
    }
    enum sinsp_intake intake = options->filter_only_display ? SINSP_UNFILTERED_EVENTS
                               : options->rule_paths.count  ? SINSP_MARKED_EVENTS
                                                            : SINSP_PASSING_EVENTS;
    return sinsp_pipeline_add_recorder(session->pipeline, &recording, intake, error);
}
