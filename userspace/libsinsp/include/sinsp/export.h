/* Events, connections, requests and processes as JSON Lines, for a query engine. docs/fleet.md has the
 * schema. */
#ifndef SINSP_EXPORT_H
#define SINSP_EXPORT_H

#include <sinsp/pipeline.h>

/* Writes what passes the pipeline's filter below `folder`, which it makes, and borrows. */
SCAP_API bool sinsp_pipeline_add_export(struct sinsp_pipeline *pipeline, const char *folder,
                                        struct scap_error *error);

#endif
