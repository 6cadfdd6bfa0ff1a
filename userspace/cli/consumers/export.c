/* --export */
#include "consumers.h"

#include <sinsp/export.h>

bool add_export(struct session *session, struct scap_error *error)
{
    const struct options *options = &session->options;
    if (!options->export_folder)
        return true;
    if (options->recording.redaction)
        return scap_fail(
            error, "--redact does not cover --export: write a redacted capture with -w, and export that");
    return sinsp_pipeline_add_export(session->pipeline, options->export_folder, error);
}
